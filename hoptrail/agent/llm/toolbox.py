"""Turns a model's tool call into a hop. Only a listed tool runs, and only with arguments that fit it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from hoptrail.agent.llm.evidence import ToolResult, passage, present
from hoptrail.agent.llm.external_tools import LONGEST_RESULT, ExternalTools, written
from hoptrail.agent.protocol import ExternalPassage, Question, Reasoner
from hoptrail.agent.tools import TOOLS, Result, ToolContext
from hoptrail.core.errors import GraphError, HoptrailError, ModelError
from hoptrail.models.chat.prompt import as_json
from hoptrail.models.chat.session import Tally
from hoptrail.retrieval.snapshot import Snapshot

PASSAGES_OF_ROWS = 8
_ID = re.compile(r"\b[0-9a-f]{20}\b")
_LITERAL = r"""(?:-?\b\d[\d.]*|'[^']*'|"[^"]*"|\$\w+|\])"""
_RETURNS_ITS_OWN_WORDS = re.compile(rf"(?i)(?:\b(?:RETURN|WITH|UNWIND)|,)[\s(\[]*{_LITERAL}[\s)\]]*(?:AS\b|;|$)")


@dataclass(frozen=True)
class Call:
    """A tool as the loop runs it. A mistake in the call is a result, for the model to mend."""

    name: str
    query: str
    parameters: dict[str, Any]
    work: Callable[[Snapshot, float], ToolResult]

    @property
    def goal(self) -> str:
        if self.name in ("search", "investigate") and self.query:
            return self.query
        details = [self.query, *(f"{name} {value}" for name, value in self.parameters.items())]
        return f"{self.name}: {', '.join(filter(None, details))}".removesuffix(": ")

    def run(self, snapshot: Snapshot, timeout: float) -> ToolResult:
        try:
            return self.work(snapshot, timeout)
        except (GraphError, ModelError):
            raise  # no other call would fare better
        except HoptrailError as error:
            return ToolResult(error=f"{error!s:.2000}")


class Toolbox:
    def __init__(self, snapshot: Snapshot, question: Question, local: Reasoner, outside: ExternalTools) -> None:
        self.outside = outside
        self._question, self._local = question, local
        # A query sees the whole graph, so under `where` there is no Cypher.
        withheld = () if snapshot.searcher.scope is None else ("cypher", "schema")
        names = ["calculate"] if question.whole else [name for name in TOOLS if name not in withheld]
        self._own = {name: TOOLS[name] for name in names}
        self.specs = [*(tool.spec for tool in self._own.values()), *outside.specs]

    def call(self, name: str, arguments: Any, tally: Tally) -> Call:
        reason = None
        if name not in self._own and name not in self.outside:
            reason = f"There is no such tool. The tools are: {', '.join(one.name for one in self.specs)}."
        elif not isinstance(arguments, dict):
            reason = "The arguments do not fit the tool: they must be a JSON object."
        elif name in self.outside:
            reason = self.outside.objection(name, arguments)
        if reason:
            refusal = ToolResult(error=reason)
            return Call(f"{self.outside.own_name(name):.64}", f"{written(arguments):.1000}", {}, lambda *_: refusal)
        if name in self._own:
            others = {key: value for key, value in arguments.items() if value is not None}
            first = next((one.name for one in self._own[name].parameters), "")
            return Call(name, str(others.pop(first, "")), others, partial(self._look_up, name, arguments))
        only = next(iter(arguments.values())) if len(arguments) == 1 else None
        query = only if isinstance(only, str) else written(arguments)
        work = partial(self.outside.run, name, arguments, query, tally)
        return Call(self.outside.own_name(name), query, {} if query is only else arguments, work)

    def _look_up(self, name: str, arguments: dict[str, Any], snapshot: Snapshot, seconds: float) -> ToolResult:
        result = self._own[name].run(ToolContext(snapshot, seconds, self._local, self._question), arguments)
        if name == "cypher" and result["rows"]:
            return _citable_rows(result, arguments, snapshot)
        found = present(result, snapshot)
        if name == "owners" and result["owners"]:  # the stakes that are multiplied along chains are in no document
            lines = [f"{one.owner} holds {one.percent:g}%" for one in result["owners"] if one.percent is not None]
            text = "\n".join([f"Of {result['entity']}, directly or through others:", *lines])
            traced = ExternalPassage.of(name, arguments["name"], f"owners: {result['entity']}", text[:LONGEST_RESULT])
            return ToolResult(found.shown | {"traced": passage(traced)}, [*found.chunks, traced])
        return found


def _citable_rows(result: Result, arguments: dict[str, Any], snapshot: Snapshot) -> ToolResult:
    """The rows as one passage, with the first of the passages whose ids are in them."""
    query, rows = arguments["query"], result["rows"]
    if _RETURNS_ITS_OWN_WORDS.search(query) or not re.search(r"(?i)\bMATCH\b", query):
        return ToolResult(result | {"note": "These rows cannot be cited, since the query itself supplies a value."})
    lines, room = [f"{len(rows)} rows"] if len(rows) > 1 else [], LONGEST_RESULT
    for done, row in enumerate(rows):
        cells = (cell if isinstance(cell, str) else as_json(cell) for cell in row)
        line = " | ".join(f"{column}: {cell}" for column, cell in zip(result["columns"], cells, strict=True))
        if (room := room - len(line) - 1) < 0:
            lines.append(f"CUT SHORT: {len(rows) - done} more rows do not fit. Return less.")
            break
        lines.append(line)
    place = " ".join(["cypher:", query, *([written(given)] if (given := arguments.get("parameters")) else [])])
    table = ExternalPassage.of("cypher", query, place, text := "\n".join(lines))
    hits = snapshot.searcher.fetch(list(dict.fromkeys(_ID.findall(text))))[:PASSAGES_OF_ROWS]
    chunks = [one for one in (table, *(hit.chunk for hit in hits)) if one.id not in snapshot.searcher.struck]
    note = {"note": result["note"]} if "note" in result else {}
    return ToolResult(note | {"passages": [passage(one) for one in chunks]}, chunks)
