"""All that is known so far about one question."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from hoptrail.agent.local.grader import Graders, Signals
from hoptrail.agent.local.plan import Anchor, Step
from hoptrail.agent.protocol import ChunkQuote, Computed, Question, Spending
from hoptrail.core.answers import Pause
from hoptrail.core.entities import Entity
from hoptrail.models.network import Floats
from hoptrail.models.span_reader import ReaderOutput, SpanReader
from hoptrail.retrieval.search import Hit
from hoptrail.retrieval.snapshot import Snapshot
from hoptrail.retrieval.terms import terms


@dataclass
class CandidateAnswer:
    """A possible answer to one sub-question, with its evidence and the findings that it builds on."""

    goal: str
    text: str
    quotes: Sequence[ChunkQuote]
    score: float = 0.0  # that it is right, given that its premises are
    entities: tuple[Entity, ...] = ()
    premises: Sequence[CandidateAnswer] = ()
    members: Sequence[CandidateAnswer] = ()  # when the answer is a list
    by_rule: bool = False  # a fact of the graph or a cell of a table, not a span that was read
    objection: str | None = None
    is_final: bool = True  # it would answer the user's question, and is no step towards that
    hop: int | None = None
    step: Step | None = None
    signals: Signals = field(default_factory=dict)
    inputs: Sequence[tuple[str, ChunkQuote]] = ()  # what each cell behind a figure is
    calculation: Computed | None = None

    @property
    def is_checked(self) -> bool:
        """Whether it has passed hard checks, so that its own score is its confidence."""
        return self.by_rule or bool(self.signals.get("business"))

    @property
    def chain(self) -> list[CandidateAnswer]:
        return [*(link for premise in self.premises for link in premise.chain), self]

    @property
    def probability(self) -> float:
        product = self.score
        for premise in self.premises:
            product *= premise.probability
        return product

    @property
    def weakest(self) -> float:
        """The lowest score along its chain."""
        return min(link.score for link in self.chain)

    @property
    def chunk_ids(self) -> list[str]:
        return list(dict.fromkeys(quote.chunk.id for link in self.chain for quote in link.quotes))

    def as_anchor(self) -> Anchor:
        return Anchor(self.text, self.entities)


@dataclass
class CandidatePassage:
    """A passage that some hop came across, with the signals that will rank it."""

    hit: Hit
    signals: Signals = field(default_factory=dict)

    def raise_to(self, **signals: float) -> None:
        for name, value in signals.items():
            self.signals[name] = max(float(value), self.signals.get(name, float("-inf")))


@dataclass
class QuestionState:
    question: Question
    anchors: list[Anchor]
    snapshot: Snapshot
    spending: Spending
    reader: SpanReader
    graders: Graders
    verbs: frozenset[str] = frozenset()  # the terms of the question's verbs
    candidates: dict[str, CandidatePassage] = field(default_factory=dict)
    findings: list[CandidateAnswer] = field(default_factory=list)  # every span that was graded
    held: list[CandidateAnswer] = field(default_factory=list)  # the best finding of each sub-question that has one
    ranked: list[tuple[Hit, Signals]] = field(default_factory=list)  # the best of each search in business documents
    gaps: list[str] = field(default_factory=list)
    doubt: Pause | None = None
    leads: list[CandidateAnswer] = field(default_factory=list)  # those with an objection
    ruled_out: bool = False  # the graph shows that the question has no answer, so no passage may supply one
    figures_asked: set[tuple[str, bool]] = field(default_factory=set)  # each text, and whether of the statements
    contracts_asked: set[str] = field(default_factory=set)
    lacks_statement: bool = False  # it asks for a standard item that the statements do not give
    _vectors: dict[str, Floats] = field(default_factory=dict)
    _spans: dict[tuple[str, str], ReaderOutput] = field(default_factory=dict)
    _ranks: dict[tuple[str, str], float] = field(default_factory=dict)

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(self.question.text)

    def last_objection(self, goal: str) -> str | None:
        best = max(
            (one for one in self.leads if one.goal == goal and not one.by_rule), key=lambda one: one.score, default=None
        )
        return f"{best.text!r} was read, but {best.objection}" if best else None

    def rule_out(self, gap: str) -> None:
        self.gaps.insert(0, gap)
        self.ruled_out = True

    def candidate(self, hit: Hit) -> CandidatePassage:
        return self.candidates.setdefault(hit.chunk.id, CandidatePassage(hit))

    def coverage(self, wanted: frozenset[str], found: frozenset[str]) -> float:
        return self.snapshot.rarity.coverage(wanted, found)

    def borne_out(self, conditions: frozenset[str], found: frozenset[str]) -> float:
        """Like `coverage`, but no one word decides it, and verbs count least: they are what people reword most."""
        weights = {
            term: min(max(self.snapshot.rarity.weight([term]), 0.3), 0.5) * (0.35 if term in self.verbs else 1)
            for term in conditions
        }
        return math.fsum(weights[term] for term in conditions & found) / math.fsum(weights.values()) if weights else 1.0

    def similarity(self, query: str, hit: Hit) -> float:
        is_embedded = hit.vector.any()
        return float(self._vector(query) @ (hit.vector if is_embedded else self._vector(hit.chunk.indexed_text)))

    def likeness(self, first: str, second: str) -> float:
        return float(self._vector(first) @ self._vector(second))

    def _vector(self, text: str) -> Floats:
        if text not in self._vectors:
            self._vectors[text] = self.snapshot.searcher.embedder.embed(text)
        return self._vectors[text]

    def read(self, pairs: Sequence[tuple[str, str]]) -> list[ReaderOutput]:
        """The reader's spans for each (question, text), computed once."""
        new = [pair for pair in dict.fromkeys(pairs) if pair not in self._spans]
        self._spans.update(zip(new, self.reader.read(new), strict=True))
        return [self._spans[pair] for pair in pairs]

    def rank(self, pairs: Sequence[tuple[str, Hit]]) -> list[float]:
        return self.rank_texts([(query, hit.chunk.indexed_text) for query, hit in pairs])

    def rank_texts(self, keys: Sequence[tuple[str, str]]) -> list[float]:
        """The cross-encoder's logit for each (query, text), computed once."""
        new = [key for key in dict.fromkeys(keys) if key not in self._ranks]
        self._ranks.update(zip(new, self.snapshot.searcher.reranker.score(new), strict=True))
        return [self._ranks[key] for key in keys]
