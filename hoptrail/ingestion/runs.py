"""An ingest or an upgrade from end to end: the documents, and then a model's rulings on the graph that they make."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hoptrail.errors import HoptrailError
from hoptrail.ingestion.cluster import RayExecutor
from hoptrail.ingestion.pipeline import Ingestion
from hoptrail.ingestion.progress import Progress, showing
from hoptrail.ingestion.sources import Sources
from hoptrail.ingestion.writer import Writer
from hoptrail.types import IngestReport

if TYPE_CHECKING:
    from hoptrail.ingestion.purchases import Purchases


@dataclass(frozen=True)
class Run:
    writing: Callable[[], AbstractContextManager[Writer]]
    purchases: Purchases | None
    progress: bool | Progress

    def ingest(
        self, sources: Sources, metadata: Mapping[str, Any], *, prune: bool, workers: int | None, ray: str | None = None
    ) -> IngestReport:
        if workers is not None and workers < 1:
            raise HoptrailError(f"workers must be at least 1, not {workers}.")
        if workers is not None and ray is not None:
            raise HoptrailError("Give either workers or ray: on a cluster, every CPU is a worker.")
        with nullcontext() if ray is None else closing(RayExecutor(ray)) as cluster:
            report = self._run(
                lambda writer, show: Ingestion(writer, metadata, show, self.purchases).run(
                    sources, prune=prune, workers=workers, cluster=cluster
                )
            )
        if sources.error:
            raise sources.error
        return report

    def upgrade(self) -> IngestReport:
        return self._run(lambda writer, show: Ingestion(writer, {}, show, self.purchases).upgrade())

    def _run(self, change: Callable[[Writer, Progress], IngestReport]) -> IngestReport:
        started = time.perf_counter()
        with showing(self.progress) as show, self.writing() as writer:
            if self.purchases:
                self.purchases.session.models.check(["extractor"], local_only=writer.settings.local_only)
                self.purchases.session.check_key("extractor")
            report = change(writer, show)
        if self.purchases:
            from hoptrail.ingestion.merge_rulings import rule_on_merges

            with self.writing() as writer:
                self.purchases.session.models.check(["extractor"], local_only=writer.settings.local_only)
                report.warnings.extend(rule_on_merges(writer, self.purchases.session))
            report = report.model_copy(update={"usage": self.purchases.session.meter.usage()})
        return report.model_copy(update={"seconds": time.perf_counter() - started})
