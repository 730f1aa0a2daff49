"""Brings what is derived from the record up to date: from the last generation if it can, else from nothing."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hoptrail.core.documents import Manifest
from hoptrail.core.errors import GraphError
from hoptrail.core.facts import Relation
from hoptrail.core.values import digest
from hoptrail.graph.projection.update import RULES_VERSION, Derived, documents_ruled_on, update
from hoptrail.graph.resolution.rulings import named_documents
from hoptrail.graph.tables.schemas import Delta, IncrementalState, Projection
from hoptrail.graph.tables.splicing import among
from hoptrail.retrieval.terms import Rarity
from hoptrail.storage.record import Record, StoredDocument

RARITY_SAMPLE = 20_000
# Each batch copies the tables once, so batches grow with them; the most bounds the Python objects alive at a time.
LEAST_BATCH, MOST_BATCH = 20_000, 100_000
_BASIS = "basis.json"


@dataclass(frozen=True)
class Generation:
    derived: Derived
    rarity: Rarity
    recipe: str  # of the rules and the ontology
    decisions: int  # how many it shows
    record: Record  # at the version that it was derived from

    def save(self, folder: Path, last: tuple[Generation, Path] | None) -> None:
        self.derived.projection.save(folder, last and (last[0].derived.projection, last[1]))
        self.derived.incremental.save(folder, last and (last[0].derived.incremental, last[1]))
        self.rarity.save(folder)
        (folder / _BASIS).write_text(json.dumps([self.recipe, self.decisions]))

    @classmethod
    def load(cls, folder: Path, record: Record) -> Generation | None:
        """None if it is damaged, or is of format 1, which kept no incremental state. Deriving it again mends both."""
        try:
            recipe, decisions = json.loads((folder / _BASIS).read_bytes())
            derived = Derived(Projection.load(folder), IncrementalState.load(folder))
            return cls(derived, Rarity.load(folder), recipe, decisions, record)
        except (GraphError, OSError, ValueError, TypeError):
            return None


def derive(
    record: Record,
    documents: Mapping[str, StoredDocument],
    ontology: Sequence[Relation],
    last: Generation | None = None,
    changed: Collection[str] = (),
) -> tuple[Generation, list[Delta] | None]:
    """The next generation, with the steps that lead to it from `last` if it was built on that."""
    recipe = digest(RULES_VERSION, *(relation.model_dump_json() for relation in ontology))
    decisions = record.decisions()
    if last is None or last.recipe != recipe:
        last, derived, wanted = None, Derived.empty(ontology), set(documents)
    else:
        # A ruling on a name in one document follows that document's content when the document goes.
        touched = [one for one in decisions[: last.decisions] if not named_documents([one]).isdisjoint(changed)]
        derived = last.derived
        wanted = {*changed, *documents_ruled_on(derived.incremental, [*touched, *decisions[last.decisions :]])}
    present = [documents[one].manifest for one in sorted(wanted) if one in documents]
    removed, deltas = wanted - {one.id for one in present}, []
    for batch in _batches(present, len(derived.projection.chunks)) if wanted else ():
        chunks = record.extractions([one.id for one in batch])
        derived, delta = update(derived, removed, batch, chunks, decisions, ontology)
        deltas += [delta] if last else []
        removed = set()
    rarity = _rarity(record, last, changed, len(derived.projection.chunks))
    return Generation(derived, rarity, recipe, len(decisions), record), deltas if last else None


def _batches(manifests: list[Manifest], chunks: int) -> Iterator[list[Manifest]]:
    """At least one, though it be empty."""
    batch: list[Manifest] = []
    size = 0
    for manifest in manifests:
        if size >= min(max(LEAST_BATCH, chunks // 3), MOST_BATCH):
            yield batch
            batch, chunks, size = [], chunks + size, 0
        batch.append(manifest)
        size += manifest.chunks + 1
    yield batch


def _rarity(record: Record, last: Generation | None, changed: Collection[str], chunks: int) -> Rarity:
    share = _share(chunks)
    if last and _share(len(last.derived.projection.chunks)) == share:
        replaced = among(last.derived.projection.documents, "id", set(changed))["id"].to_pylist()
        gone = last.record.sample_texts(share, replaced) if replaced else []
        return last.rarity.changed(gone, record.sample_texts(share, changed))
    return Rarity.measure(record.sample_texts(share))


def _share(chunks: int) -> float:
    """A power of a half, so that the sample changes only when the corpus has doubled."""
    return 0.5 ** (max(chunks - 1, 0) // RARITY_SAMPLE).bit_length()
