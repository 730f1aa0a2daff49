"""An ingest or an upgrade from end to end: the documents, and then a model's rulings on the graph that they make."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hoptrail.core.documents import IngestReport
from hoptrail.core.errors import HoptrailError
from hoptrail.ingestion.pipeline import Ingestion
from hoptrail.ingestion.progress import Progress, showing
from hoptrail.ingestion.sources.finding import FoundSources
from hoptrail.ingestion.workers.ray.executor import RayExecutor
from hoptrail.ingestion.writer import Writer

if TYPE_CHECKING:
    from hoptrail.ingestion.llm.llm_extraction import LlmExtraction


@dataclass(frozen=True)
class IngestRun:
    writing: Callable[[], AbstractContextManager[Writer]]
    llm_extraction: LlmExtraction | None
    progress: bool | Progress

    def ingest(
        self,
        sources: FoundSources,
        metadata: Mapping[str, Any],
        *,
        prune: bool,
        workers: int | None,
        ray: str | None = None,
    ) -> IngestReport:
        if workers is not None and workers < 1:
            raise HoptrailError(f"workers must be at least 1, not {workers}.")
        if workers is not None and ray is not None:
            raise HoptrailError("Give either workers or ray: on a cluster, every CPU is a worker.")
        with nullcontext() if ray is None else closing(RayExecutor(ray)) as cluster:
            report = self._run(
                lambda writer, show: Ingestion(writer, metadata, show, self.llm_extraction).run(
                    sources, prune=prune, workers=workers, cluster=cluster
                )
            )
        if sources.error:
            raise sources.error
        return report

    def upgrade(self) -> IngestReport:
        return self._run(lambda writer, show: Ingestion(writer, {}, show, self.llm_extraction).upgrade())

    def _run(self, change: Callable[[Writer, Progress], IngestReport]) -> IngestReport:
        started = time.perf_counter()
        with showing(self.progress) as show, self.writing() as writer:
            if self.llm_extraction:
                self.llm_extraction.session.models.check(["extractor"], local_only=writer.settings.local_only)
                self.llm_extraction.session.check_key("extractor")
            report = change(writer, show)
        if self.llm_extraction:
            from hoptrail.ingestion.llm.merge_rulings import rule_on_merges

            with self.writing() as writer:
                self.llm_extraction.session.models.check(["extractor"], local_only=writer.settings.local_only)
                report.warnings.extend(rule_on_merges(writer, self.llm_extraction.session))
            report = report.model_copy(update={"usage": self.llm_extraction.session.meter.usage()})
        return report.model_copy(update={"seconds": time.perf_counter() - started})
