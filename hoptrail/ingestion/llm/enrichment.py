"""Lays a model's reading of documents on top of the local one: new, or carried over from the record."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from hoptrail.core.documents import Chunk, IngestReport, Notice
from hoptrail.core.facts import Analysis, CachedReply, Extraction
from hoptrail.extraction.llm import ModelExtractor
from hoptrail.extraction.local import without_history
from hoptrail.ingestion.writer import Writer
from hoptrail.storage.record import Entry, StoredDocument, glossed

if TYPE_CHECKING:
    from hoptrail.ingestion.llm.llm_extraction import LlmExtraction

CHUNKS_PER_COMMIT = 2000
CHUNKS_PER_BATCH = 10_000
PART = "part"


def unread(documents: Iterable[StoredDocument], extractor: ModelExtractor) -> list[StoredDocument]:
    """A register is the user's own word, which no model adds to."""
    return [one for one in documents if one.read_by != extractor.version and not one.is_register]


class Enrichment:
    """With no `llm_extraction`, it only keeps what was paid for before."""

    def __init__(
        self, writer: Writer, llm_extraction: LlmExtraction | None, report: IngestReport, tell: Callable[[str], None]
    ) -> None:
        self._writer, self._llm_extraction, self._report, self._tell = writer, llm_extraction, report, tell
        self._extractor = ModelExtractor(writer.ontology, llm_extraction.model if llm_extraction else "")
        self.chunks_per_commit = CHUNKS_PER_BATCH if llm_extraction and llm_extraction.batch else CHUNKS_PER_COMMIT

    def enrich(self, entries: Sequence[Entry]) -> None:
        self._enrich([entry for entry in entries if self._llm_extraction or entry.document.read_by])

    def upgrade(self, document_ids: Collection[str]) -> list[str]:
        """Have the model read those of these stored documents that it has not. Returns the ones that gained by it."""
        if self._llm_extraction is None:
            return []
        upgraded = []
        for group in self.groups(unread((self._writer.documents[one] for one in document_ids), self._extractor)):
            if changed := self._enrich(self._writer.record.entries(group)):
                self._writer.commit(changed)
                upgraded += [entry.document.manifest.id for entry in changed]
        return upgraded

    def groups(self, documents: list[StoredDocument]) -> Iterator[list[StoredDocument]]:
        group, size = [], 0
        for document in documents:
            group.append(document)
            if (size := size + document.manifest.chunks) >= self.chunks_per_commit:
                yield group
                group, size = [], 0
        if group:
            yield group

    def _enrich(self, entries: Sequence[Entry]) -> list[Entry]:
        """Changes the entries in place, and returns those that changed."""
        if not entries:
            return []
        extractions = {
            chunk.id: (chunk, Extraction.model_validate_json(analysis.extraction))
            for entry in entries
            for chunk, analysis in zip(entry.chunks, entry.analyses, strict=True)
        }
        paid = self._writer.record.paid(extractions) | {one: e.paid for one, (_, e) in extractions.items() if e.paid}
        if self._llm_extraction:
            paid |= self._buy(self._llm_extraction, extractions.values(), paid)
        changed = []
        for entry in entries:
            before = entry.document, [analysis.extraction for analysis in entry.analyses]
            for place, chunk in enumerate(entry.chunks):
                if (reply := paid.get(chunk.id)) and reply != (extraction := extractions[chunk.id][1]).paid:
                    entry.analyses[place] = self._laid_on(chunk, extraction, reply, entry.analyses[place].key)
            entry.document = entry.document.model_copy(update={"read_by": self._read_by(entry, paid)})
            if before != (entry.document, [analysis.extraction for analysis in entry.analyses]):
                changed.append(entry)
        return changed

    def _buy(
        self, llm_extraction: LlmExtraction, chunks: Iterable[tuple[Chunk, Extraction]], paid: dict[str, CachedReply]
    ) -> dict[str, CachedReply]:
        keyed = [(self._extractor.key(chunk), chunk, extraction) for chunk, extraction in chunks]
        wanted = [row for row in keyed if row[1].id not in paid or paid[row[1].id].key != row[0]]
        orders = {key: (chunk.document_id, self._extractor.prompt(chunk, local)) for key, chunk, local in wanted}
        llm_extraction.request(orders, self._writer.pending_replies, self._tell)
        replies = self._writer.pending_replies.replies()
        unmet = ((chunk, llm_extraction.faults.get(key)) for key, chunk, _ in wanted if not replies.get(key))
        missed = Counter((chunk.document_id, why) for chunk, why in unmet if why)
        for (source, why), count in missed.items():
            reason = f"{count} of its chunks have the local extraction only. {why}"
            self._report.warnings.append(Notice(source=source, reason=reason))
        return {
            chunk.id: CachedReply(key=key, reply=replies[key], by=llm_extraction.session.models.choice)
            for key, chunk, _ in wanted
            if key in replies
        }

    def _laid_on(self, chunk: Chunk, extraction: Extraction, paid: CachedReply, key: str) -> Analysis:
        laid, gloss = self._extractor.lay_on(chunk, extraction, paid)
        laid = without_history(laid, chunk)
        if laid.paid and laid.paid.dropped and self._llm_extraction:
            reason = f"{laid.paid.dropped} of the model's facts were dropped: chunk {chunk.id} does not bear them out."
            self._report.warnings.append(Notice(source=chunk.document_id, reason=reason))
        vector = self._writer.embedder.embed(glossed(chunk, gloss))
        return Analysis(key, laid.model_dump_json(exclude_defaults=True), vector, gloss)

    def _read_by(self, entry: Entry, paid: dict[str, CachedReply]) -> str:
        keys = [paid[chunk.id].key if chunk.id in paid else None for chunk in entry.chunks]
        if self._llm_extraction and keys == [self._extractor.key(chunk) for chunk in entry.chunks]:
            return self._extractor.version
        return PART if any(keys) else ""
