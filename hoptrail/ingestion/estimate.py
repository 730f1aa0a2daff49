"""A dry run: what an ingest would change and what a model would cost, with nothing written and nothing sent."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING

from hoptrail.extraction.llm import ModelExtractor
from hoptrail.ingestion.enrichment import unread
from hoptrail.ingestion.isolation import Reader, read_seconds
from hoptrail.ingestion.reading import Harvest, cut_documents
from hoptrail.ingestion.sources import Sources
from hoptrail.retrieval.record import Record
from hoptrail.types import Chunk, Extraction, IngestReport, Relation, Usage

if TYPE_CHECKING:
    from hoptrail.ingestion.purchases import Purchases


def estimate(
    record: Record, ontology: Sequence[Relation], sources: Sources | None, purchases: Purchases | None
) -> IngestReport:
    """With no `sources`, it is of upgrading every stored document."""
    stored, report, usage = record.documents(), IngestReport(), Usage()
    extractor = ModelExtractor(ontology, purchases.model if purchases else "")

    def cost(chunks: Iterable[Chunk]) -> Usage:
        keyed = {extractor.key(chunk): chunk for chunk in chunks if purchases}
        for paid in record.paid([chunk.id for chunk in keyed.values()]).values():
            keyed.pop(paid.key, None)
        prompts = {key: extractor.prompt(chunk, Extraction()) for key, chunk in keyed.items()}
        return purchases.estimate(prompts) if purchases else Usage()

    if sources is None:
        report.updated.extend(one.manifest.id for one in unread(stored.values(), extractor))
        usage = sum((cost(record.chunks([one])) for one in report.updated), Usage())
    else:
        for harvest in _harvests(sources):
            report.failed.extend(harvest.failed)
            for document in harvest.documents:
                usage += (extra := cost(document.chunks))
                old = stored.get(document.manifest.id)
                is_same = old is not None and old.manifest.hash == document.manifest.hash and not extra.calls
                (report.unchanged if is_same else report.updated if old else report.added).append(document.manifest.id)
        report.failed[:0] = sources.failed
    return report.model_copy(update={"usage": usage})


def _harvests(sources: Sources) -> Iterator[Harvest]:
    with closing(Reader()) as reader:
        for source in chain(sources.items, sources.rest or ()):
            yield (harvest := reader.read(source, read_seconds()))
            yield from (cut_documents([document]) for document in harvest.uncut)
