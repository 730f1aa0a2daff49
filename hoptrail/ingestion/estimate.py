"""A dry run: what an ingest would change and what a model would cost, with nothing written and nothing sent."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING

from hoptrail.core.documents import Chunk, IngestReport
from hoptrail.core.facts import Extraction, Relation
from hoptrail.core.usage import Usage
from hoptrail.extraction.llm import ModelExtractor
from hoptrail.ingestion.llm.enrichment import unread
from hoptrail.ingestion.sources.finding import FoundSources
from hoptrail.ingestion.workers.isolation import IsolatedReader, read_seconds
from hoptrail.ingestion.workers.reading import ReadResult, cut_documents
from hoptrail.storage.record import Record

if TYPE_CHECKING:
    from hoptrail.ingestion.llm.llm_extraction import LlmExtraction


def estimate(
    record: Record, ontology: Sequence[Relation], sources: FoundSources | None, llm_extraction: LlmExtraction | None
) -> IngestReport:
    """With no `sources`, it is of upgrading every stored document."""
    stored, report, usage = record.documents(), IngestReport(), Usage()
    extractor = ModelExtractor(ontology, llm_extraction.model if llm_extraction else "")

    def cost(chunks: Iterable[Chunk]) -> Usage:
        keyed = {extractor.key(chunk): chunk for chunk in chunks if llm_extraction}
        for paid in record.paid([chunk.id for chunk in keyed.values()]).values():
            keyed.pop(paid.key, None)
        prompts = {key: extractor.prompt(chunk, Extraction()) for key, chunk in keyed.items()}
        return llm_extraction.estimate(prompts) if llm_extraction else Usage()

    if sources is None:
        report.updated.extend(one.manifest.id for one in unread(stored.values(), extractor))
        usage = sum((cost(record.chunks([one])) for one in report.updated), Usage())
    else:
        for result in _harvests(sources):
            report.failed.extend(result.failed)
            for document in result.documents:
                usage += (extra := cost(document.chunks))
                old = stored.get(document.manifest.id)
                is_same = old is not None and old.manifest.hash == document.manifest.hash and not extra.calls
                (report.unchanged if is_same else report.updated if old else report.added).append(document.manifest.id)
        report.failed[:0] = sources.failed
    return report.model_copy(update={"usage": usage})


def _harvests(sources: FoundSources) -> Iterator[ReadResult]:
    with closing(IsolatedReader()) as reader:
        for source in chain(sources.items, sources.rest or ()):
            yield (result := reader.read(source, read_seconds()))
            yield from (cut_documents([document]) for document in result.uncut)
