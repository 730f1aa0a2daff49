"""What memory brings to a question, and what it keeps of the answer. It gives context, and never an answer."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from hoptrail.agent.memory import follow_ups, store
from hoptrail.agent.memory.store import RECENT_TURNS, Item
from hoptrail.analysis.figures.formulas import ratios_of
from hoptrail.core.answers import Answer
from hoptrail.core.entities import Entity
from hoptrail.core.errors import StateDBError
from hoptrail.models.network import Floats
from hoptrail.retrieval.snapshot import Snapshot
from hoptrail.storage.state_db import ANY_DOCUMENT, StateDB

HALF_LIFE = 30 * 86_400  # seconds
RELEVANT, SIMILAR = 0.3, 0.5  # cosines
RECALLED = 3
_NO_REFERENT = "It is not clear what {!r} refers to, or the answer that it refers to has changed. Use the name."
_WITHHELD = "(an answer from documents that are now out of scope)"


class Recalled(BaseModel):
    question: str  # as the reasoner is to take it
    referent: str | None = None
    notes: list[str] = []
    context: dict[str, Any] = {}  # for a model
    warnings: list[str] = []
    doubt: str | None = None  # why it is not known whom the question is about
    inherited: set[str] = set()  # the documents behind the names that were taken from the last turn
    documents: set[str] = set()  # those behind any earlier answer that the reasoner is given


def most_relevant(items: Sequence[Item], vector: Floats, least: float) -> list[Item]:
    """Of those that are near enough, the best by nearness halved for each month of age."""
    now = time.time()
    near = [(item, cosine) for item in items if (cosine := float(item.vector @ vector)) >= least]
    near.sort(key=lambda pair: -pair[1] * 0.5 ** ((now - pair[0].time) / HALF_LIFE))
    return [item for item, _ in near[:RECALLED]]


@dataclass(frozen=True)
class Memory:
    state_db: StateDB
    snapshot: Snapshot
    conversation: str | None
    is_shared: bool

    def recall(self, question: str, *, rewrites: bool) -> Recalled:
        """`rewrites` is for a reasoner that cannot be given a conversation, only a question."""
        try:
            items = store.load(self.state_db, None if self.is_shared else [None, self.conversation])
        except StateDBError as error:
            return Recalled(question=question, warnings=[f"Memory was not used. {error}"])
        # A note with no conversation was made for every question; a turn with none is only for those who share.
        items = [item for item in items if self.is_shared or item.conversation or item.kind == "note"]
        if not items:
            return self._standing_alone(question, None) if rewrites else Recalled(question=question)
        notes = sorted((item for item in items if item.kind == "note"), key=self._precedence)
        turns = [item for item in items if item.kind == "turn"]
        own = [turn for turn in turns if turn.conversation == self.conversation]
        defined = follow_ups.with_definitions(question, [note.text for note in notes])
        alone = self._standing_alone(defined, own[-1] if own else None)
        vector = self.snapshot.searcher.embedder.embed(alone.question)
        # A model may find a referent where the rules find none, but not in an answer that has been erased.
        lost = alone.warnings if own and own[-1].found is None else []
        recalled = alone if rewrites else Recalled(question=defined, referent=alone.referent, warnings=lost)
        recalled.inherited = alone.inherited
        told = [] if rewrites else [_behind(turn.found) for turn in turns if turn.found]
        recalled.documents = alone.inherited.union(*told)
        recalled.notes = [note.text for note in most_relevant(notes, vector, RELEVANT)]
        turns, own = list(map(self._in_scope, turns)), list(map(self._in_scope, own))
        context = (
            {"users_notes": recalled.notes} | self._history(turns, own, vector) | self._methods(turns, alone, vector)
        )
        recalled.context = {name: value for name, value in context.items() if value}
        return recalled

    def keep(self, answer: Answer, recalled: Recalled, method: list[dict[str, Any]]) -> None:
        if self.conversation is None and not self.is_shared:
            return
        catalog, question = self.snapshot.catalog, recalled.question
        short = "; ".join(answer.short) if isinstance(answer.short, list) else answer.short
        named = [
            one for start, end, entities in catalog.spot(question) for one in _focal(question[start:end], entities)
        ]
        given, meant = (_focal(name, catalog.lookup(name)) if name else [] for name in (short, recalled.referent))
        method = method if answer.status == "answered" else []
        documents = {one.document_id for one in answer.citations or answer.passages}
        if any(one.tool in ("cypher", "owners") for one in answer.citations):  # these draw on the whole graph
            documents.add(ANY_DOCUMENT)
        if method:  # its steps may name what any hop found
            documents |= {one.document_id for hop in answer.trail for one in hop.evidence}
        found: dict[str, Any] = {"question": question, "short": short, "method": method, "documents": sorted(documents)}
        # Whom "it" meant last time, it means again; otherwise it means the answer.
        found |= {"focus": list(dict.fromkeys([*meant, *given, *named])), "given": given}
        found["is_several"] = isinstance(answer.short, list) and len(answer.short) > 1
        vector = self.snapshot.searcher.embedder.embed(question)
        found["inherited"] = sorted(recalled.inherited - documents)
        store.add(self.state_db, "turn", self.conversation, answer.question, vector, found, _behind(found))

    def _precedence(self, note: Item) -> tuple[bool, float]:
        """A conversation's own notes come before all others, and then the newest."""
        return note.conversation != self.conversation, -note.time

    def _in_scope(self, turn: Item) -> Item:
        """Without what it found in documents that `where` leaves out."""
        if not turn.found or all(map(self.snapshot.searcher.allows, turn.found.get("documents", [ANY_DOCUMENT]))):
            return turn
        return replace(turn, found={"question": turn.text, "short": _WITHHELD, "method": []})

    def _standing_alone(self, question: str, last: Item | None) -> Recalled:
        catalog = self.snapshot.catalog
        if last and (pointer := follow_ups.pointer_in(question, catalog)):
            if last.found and (named := follow_ups.with_referent(question, pointer, last.found)):
                return Recalled(question=named[0], referent=named[1], inherited=_behind(last.found))
            return _in_doubt(question, pointer[0])
        # Under `where`, and in a review, "it" may be the document.
        if self.snapshot.searcher.scope is None and (pronoun := follow_ups.dangling(question, catalog)):
            return _in_doubt(question, pronoun)
        earlier = (last.found or {}).get("question", last.text) if last else None
        if last and earlier and (again := follow_ups.in_another_year(question, earlier)):
            return Recalled(question=again, inherited=_behind(last.found) if last.found else set())
        if last and earlier and (again := follow_ups.about_another_item(question, earlier, ratios_of(self.snapshot))):
            return Recalled(question=again, inherited=_behind(last.found) if last.found else set())
        return Recalled(question=(earlier and follow_ups.about_another(question, earlier, catalog)) or question)

    def _history(self, turns: list[Item], own: list[Item], vector: Floats) -> dict[str, list[str]]:
        """The latest turns in full. Of the rest, the summaries that bear on the question, and their best turns."""
        recent, summaries = own[-RECENT_TURNS:], store.summaries(turns)
        opened = most_relevant(summaries, vector, 0.0)
        hidden = {turn.id for one in summaries for turn in one.turns} - {t.id for one in opened for t in one.turns}
        hidden |= {turn.id for turn in recent}
        details = most_relevant([turn for turn in turns if turn.id not in hidden], vector, RELEVANT)
        return {"earlier": [item.told() for item in (*opened, *details)], "conversation": [t.told() for t in recent]}

    def _methods(self, turns: list[Item], asked: Recalled, vector: Floats) -> dict[str, Any]:
        """The steps that answered the same question of other names, to take first; and those of similar questions."""
        worked = [(turn, turn.found) for turn in turns if turn.found and turn.found["method"]]
        shape, names = self._shape(asked.question)
        for _, found in reversed(worked):
            old_shape, old_names = self._shape(found["question"])
            if old_shape == shape and names and not any(mark in name for name in names for mark in "'\"\\`"):
                return {"method": _renamed(found["method"], dict(zip(old_names, names, strict=True)))}
        similar = most_relevant([turn for turn, _ in worked], vector, SIMILAR)
        return {"worked_before": [turn.found["method"] for turn in similar if turn.found]}

    def _shape(self, question: str) -> tuple[list[str], list[str]]:
        """The words between the names, and each name as written and in full."""
        spots = self.snapshot.catalog.spot(question)
        edges = [0, *(edge for spot in spots for edge in spot[:2]), len(question)]
        between = [
            question[start:end].casefold().strip(" ?.") for start, end in zip(edges[::2], edges[1::2], strict=True)
        ]
        return between, [name for spot in spots for name in (spot.entities[0].name, question[spot.start : spot.end])]


def _in_doubt(question: str, pointer: str) -> Recalled:
    doubt = _NO_REFERENT.format(pointer)
    return Recalled(question=question, warnings=[doubt], doubt=doubt)


def _behind(found: dict[str, Any]) -> set[str]:
    return {*found.get("documents", [ANY_DOCUMENT]), *found.get("inherited", ())}


def _focal(written: str, entities: Sequence[Entity]) -> list[tuple[str, str]]:
    """A name that fits several entities stays as it was written, so that a follow-up does not pick one unasked."""
    return [(entity.name if len(entities) == 1 else written, entity.type) for entity in entities[:1]]


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, str):
        pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        return re.sub(rf"(?<!\w)(?:{pattern})(?!\w)", lambda found: names[found[0]], value)
    if isinstance(value, dict):
        return {key: _renamed(item, names) for key, item in value.items()}
    return [_renamed(item, names) for item in value] if isinstance(value, list) else value
