"""`KnowledgeBase`, which users call. It wires the parts together; its methods are in the files beside this one."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from hoptrail.agent.external.registry import Given, ToolRegistry
from hoptrail.agent.local.reasoner import LocalReasoner
from hoptrail.agent.reasoners import choose_reasoner
from hoptrail.agent.runs import Runner
from hoptrail.analysis.figures.formulas import check_ratios
from hoptrail.api.analyse import AnalyseMethods
from hoptrail.api.audit import AuditMethods
from hoptrail.api.batch import BatchMethods
from hoptrail.api.browse import BrowseMethods
from hoptrail.api.connection import Connection, Options, open_folder
from hoptrail.api.contracts import ContractMethods
from hoptrail.api.figures import FigureMethods
from hoptrail.api.ingest import IngestMethods
from hoptrail.api.inspect import InspectMethods
from hoptrail.api.memory import MemoryMethods
from hoptrail.core.errors import HoptrailError
from hoptrail.core.facts import Relation
from hoptrail.core.figures import Ratio
from hoptrail.models.chat.options import ClaudeOptions, ModelOptions
from hoptrail.models.chat.roles import Models
from hoptrail.models.encoders import DEFAULT_RERANKER, Reranker
from hoptrail.models.span_reader import DEFAULT_READER, SpanReader

if TYPE_CHECKING:
    from hoptrail.agent.protocol import Reasoner


class KnowledgeBase(
    IngestMethods,
    BatchMethods,
    InspectMethods,
    AuditMethods,
    AnalyseMethods,
    FigureMethods,
    ContractMethods,
    MemoryMethods,
    BrowseMethods,
):
    """A folder that holds documents, the graph extracted from them, and the indexes to search both.

    `path` may also be "s3://bucket/prefix", with credentials in the AWS_* variables.
    `graph` is a Neo4j URI or "embedded"; it is remembered, as are `embedder` and `ontology`. Models are named by their
    Hugging Face id or their folder. Neo4j credentials default to NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE.
    `reasoner` and `extractor` are "local", "claude" or "PROVIDER:MODEL", such as "ollama:qwen3:8b". Text leaves the
    machine only for a hosted model that they name, which `local_only`, once set, rules out.
    `tools` are other sources for a model. `memory` recalls across conversations. `log=False` keeps no run log.
    `ratios` are financial ratios of your own.

    >>> with KnowledgeBase("deals.kb") as kb:
    ...     kb.ingest("filings/")
    ...     print(kb.ask("Who audits the parent of Acme Ltd?"))
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        graph: str | None = None,
        reasoner: str | Reasoner | None = None,
        extractor: str = "local",
        create: bool = True,
        ontology: Sequence[Relation] = (),
        ratios: Sequence[Ratio] = (),
        embedder: str | None = None,
        reranker: str = DEFAULT_RERANKER,
        reader: str = DEFAULT_READER,
        neo4j_username: str | None = None,
        neo4j_password: str | None = None,
        neo4j_database: str | None = None,
        models: ModelOptions | None = None,
        claude: ClaudeOptions | None = None,
        local_only: bool | None = None,
        tools: Sequence[Given] = (),
        memory: bool = False,
        log: bool | None = None,
    ) -> None:
        if not isinstance(claude, ClaudeOptions | None) or not isinstance(models, ModelOptions | None):
            raise HoptrailError("`claude` must be a hoptrail.ClaudeOptions, and `models` a hoptrail.ModelOptions.")
        if claude and models:
            raise HoptrailError("Give `claude` or `models`, not both: ClaudeOptions has all that ModelOptions has.")
        check_ratios(ratios)
        models = models or claude or ModelOptions()
        self._extractor = None if extractor == "local" else Models(extractor, models, "extractor")
        self._tools, folder = ToolRegistry(tools), open_folder(path)
        self._latest = threading.local()
        self._local = LocalReasoner(SpanReader(reader))
        chosen = choose_reasoner(reasoner, self._local, models, self._tools)
        logs = os.environ.get("HOPTRAIL_LOG") != "0" if log is None else log
        self._runner = Runner(chosen, folder.state_db, logs, memory, bool(self._tools))
        login = neo4j_database, neo4j_username, neo4j_password
        options = Options(graph, embedder, Reranker(reranker), ontology, *login, local_only, tuple(ratios))
        self._connection = Connection(folder, options, create=create)
        self.path = self._connection.folder.path

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"KnowledgeBase({str(self.path)!r})"

    def close(self) -> None:
        self._connection.close()
        self._tools.close()
