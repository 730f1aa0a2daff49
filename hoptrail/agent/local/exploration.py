"""Gathers evidence for a question that has no usable plan: search, then follow the graph from what was kept."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hoptrail.agent.local.grader import Signals
from hoptrail.agent.local.plan import Anchor, Plan, Step
from hoptrail.agent.local.question_state import CandidateAnswer, QuestionState
from hoptrail.agent.local.resolved_text import sentences_around
from hoptrail.agent.local.sub_question import SubQuestion, presence, subjects
from hoptrail.agent.local.vocabulary import spelled_out
from hoptrail.agent.lookups import HUB_CHUNKS, ChunksOf, Linked, Search
from hoptrail.agent.protocol import ChunkQuote, Grade, Moves, ToolStep
from hoptrail.core.entities import Entity
from hoptrail.extraction.text.sentences import sentence_spans
from hoptrail.retrieval.search import Hit
from hoptrail.retrieval.terms import terms

SEARCH_DEPTH = 30
FIRST_RANKED = 10
BEAM = (3, 2)  # paths expanded in the second and the third round
RANKED = (5, 4)  # neighbours of each that the cross-encoder scores
FALLEN_BEHIND = 3.0  # a path this far below the best is pruned
RARE = 0.55
LONG_QUESTION = 28  # words
CLAUSE_BREAK = re.compile(
    r"[;,]? (?:while|whereas|compared to|in contrast to|but)\b|[;,] (?:and )?| and (?=the |is |also |an? )"
)
MAX_CLAUSES = 4
CLAUSE_DEPTH = 5
SETTLED = 0.3
TELLING = 1.4  # the weight of about three uncommon words


@dataclass(frozen=True)
class Path:
    """Passages joined by the entities that they share."""

    hits: tuple[Hit, ...]
    score: float
    hop: int = 0
    links: tuple[CandidateAnswer, ...] = ()  # how each passage led to the next
    signals: Signals = field(default_factory=dict)

    @property
    def terms(self) -> frozenset[str]:
        return frozenset().union(*(hit.terms for hit in self.hits))


@dataclass(frozen=True)
class Bridge:
    name: str
    sentence: str
    relevance: float  # of that sentence to the question
    is_subject: bool
    entity: Entity


def first_search(state: QuestionState, sub_question: SubQuestion) -> Search:
    return Search(spelled_out(sub_question.text), SEARCH_DEPTH, sub_question.entity_ids)


def starting_points(state: QuestionState, sub_question: SubQuestion, hits: list[Hit], linked: Linked) -> list[Path]:
    """The first search's passages, best first."""
    named: dict[str, Hit] = {}
    for anchor in sub_question.anchors:
        ids = {entity.id for entity in anchor.entities}
        about = [hit for one, hit in linked.hits.items() if ids.intersection(linked.about.get(one, ()))]
        about.sort(key=lambda hit: -state.coverage(state.terms, hit.terms) - state.similarity(sub_question.text, hit))
        named |= {hit.chunk.id: hit for hit in about[:2]}
    state.snapshot.manifests_of({hit.chunk.document_id for hit in [*hits, *named.values()]})  # in one read
    pool = list(({hit.chunk.id: hit for hit in hits[:FIRST_RANKED]} | named).values())
    ranks = state.rank([(sub_question.text, hit) for hit in pool])
    paths = []
    for place, (hit, rank) in enumerate(zip(pool, ranks, strict=True)):
        is_named = hit.chunk.id in named
        score = rank / 3 + 1.5 * is_named + 1.5 * subject_asked(state, hit) + 2 * state.coverage(state.terms, hit.terms)
        score += 1.5 * state.candidate(hit).signals.get("step_best", 0)
        state.candidate(hit).raise_to(named=is_named, searched=1 / (place + 1), first_rank=rank / 5)
        state.candidate(hit).raise_to(first_rank_relative=(rank - max(ranks)) / 5)
        paths.append(Path((hit,), score))
    return _ranked(state, paths, "first")


def subject_asked(state: QuestionState, hit: Hit) -> float:
    """How much of the name of a passage's subject is in the question."""
    return max((state.coverage(terms(name.text), state.terms) for name in hit.extraction.about), default=0.0)


def _ranked(state: QuestionState, paths: list[Path], stage: str) -> list[Path]:
    paths = sorted(paths, key=lambda path: -path.score)
    ranked = [Path(one.hits, one.score - paths[0].score, one.hop, one.links, one.signals) for one in paths]
    for path in ranked:
        signals = state.candidate(path.hits[-1]).signals
        if stage not in signals:
            signals |= {stage: 1.0, f"{stage}_relative": max(path.score, -8) / 2, f"{stage}_best": path is ranked[0]}
            signals |= {f"{stage}_{name}": value for name, value in path.signals.items()}
    return ranked


def planned_path(state: QuestionState) -> list[Path]:
    """The passages of the longest chain that held, so that exploring goes on from where the plan broke."""
    held = [one for one in state.held if one.probability >= SETTLED and one.hop is not None and one.premises]
    if not held:
        return []
    last = max(held, key=lambda finding: (len(finding.chain), finding.probability))
    hits = tuple(state.candidates[one].hit for one in last.chunk_ids if one in state.candidates)
    return [Path(hits, -0.5, last.hop or 0, tuple(last.premises))] if hits else []


def expand(state: QuestionState, starts: list[Path], *, deep: bool) -> Moves[list[Path]]:
    """Paths of two passages, and of three if `deep`, best first within each length."""
    frontier, paths = starts, []
    for round_, (beam, width) in enumerate(zip(BEAM[: 1 + deep], RANKED, strict=False)):
        longer: list[Path] = []
        for path in frontier[:beam] + ([] if round_ else planned_path(state)):
            if path.score > -FALLEN_BEHIND and state.spending.hops_left > 1:  # the last is for reading
                longer += yield from _follow(state, path, width)
        frontier = _ranked(state, longer, f"hop{round_ + 2}")
        for path in frontier[:3]:
            state.candidate(path.hits[-2]).raise_to(**{f"leads{round_ + 2}": math.exp(path.score)})
        paths += frontier
    return paths


def _gap(state: QuestionState, path: Path) -> str:
    """The question, less the names and rare words that the path already covers."""
    covered, rarity = path.terms, state.snapshot.rarity
    return " ".join(
        word
        for word in state.question.text.split()
        if not ((own := terms(word)) and own <= covered and (not word.islower() or rarity.weight(own) > RARE))
    )


def _bridges(state: QuestionState, hit: Hit) -> dict[str, Bridge]:
    catalog, text = state.snapshot.catalog, hit.chunk.text
    found = [(spot.start, spot.end, spot.entities) for spot in catalog.spot(text)]
    for mention in hit.extraction.mentions:
        if (start := text.find(mention.surface)) >= 0:
            found.append((start, start + len(mention.surface), catalog.lookup(mention.name.text)[:4]))
    sentences = [
        (start, end, state.coverage(state.terms, terms(text[start:end]))) for start, end in sentence_spans(text)
    ]
    opening = sentences_around(text, 0, 1)
    own = subjects(state, hit)
    bridges = {
        entity.id: Bridge(entity.name, opening, state.coverage(state.terms, hit.terms), True, entity) for entity in own
    }
    for start, end, entities in found:
        relevance = next((score for first, last, score in sentences if first <= start < last), 0.0)
        for entity in entities:
            if entity.id not in bridges or (relevance > bridges[entity.id].relevance and entity not in own):
                bridges[entity.id] = Bridge(
                    text[start:end], sentences_around(text, start, end), relevance, False, entity
                )
    return bridges


def _follow(state: QuestionState, path: Path, width: int) -> Moves[list[Path]]:
    last, gap = path.hits[-1], _gap(state, path)
    bridges = _bridges(state, last)
    counts = {one: state.snapshot.catalog.chunk_counts(one) for one in sorted(bridges)}
    about = tuple(one for one, (_, chunks) in counts.items() if 0 < chunks <= HUB_CHUNKS)
    mentioning = tuple(one for one, (chunks, _) in counts.items() if 1 < chunks <= HUB_CHUNKS)
    if not about and not mentioning:
        return []
    label = last.extraction.about[0].text if last.extraction.about else last.chunk.document_id
    linked = yield ToolStep(f"Follow the names in {label}", ChunksOf(about, mentioning, gap), [path.hop])

    wanted = state.terms - path.terms
    options = sorted(_neighbours(state, path, linked, bridges, gap), key=lambda option: -option[0])[:width]
    ranks = state.rank([(f"{gap} {bridge.name}", hit) for _, hit, bridge, _ in options])
    scored = []
    for (promise, hit, bridge, signals), rank in zip(options, ranks, strict=True):
        gain = state.coverage(state.terms, wanted & hit.terms)
        signals |= {
            "rank": rank / 5,
            "gain": gain,
            "parent": path.score / 2,
            "parent_named": subject_asked(state, last),
        }
        scored.append((0.5 * promise + rank / 4 + 2 * gain, hit, bridge, signals))
    if not scored:
        yield Grade("prune", 0.0, "no other passage shares a name with it")
        return []
    step, hit, bridge, _ = max(scored, key=lambda option: option[0])
    evidence = [ChunkQuote(last.chunk, bridge.sentence), best_sentence(state, hit, wanted | terms(bridge.name))]
    score = 1 / (1 + math.exp(1.5 - step))
    hop = yield Grade(
        "keep", score, f"the best of {len(linked.hits)} linked passages shares this name", evidence, bridge.name
    )
    longer = []
    for step, hit, bridge, signals in scored:
        link = CandidateAnswer(
            f"{label} mentions", bridge.name, [ChunkQuote(last.chunk, bridge.sentence)], 1.0, (bridge.entity,), hop=hop
        )
        longer.append(Path((*path.hits, hit), path.score + step, hop, (*path.links, link), signals))
    return longer


def _neighbours(
    state: QuestionState, path: Path, linked: Linked, bridges: dict[str, Bridge], gap: str
) -> Iterator[tuple[float, Hit, Bridge, Signals]]:
    """Each linked passage, by its best bridge: a rare name, in a sentence on topic, that the passage is about."""
    wanted, visited = state.terms - path.terms, {hit.chunk.id for hit in path.hits}
    for chunk_id, hit in linked.hits.items():
        if chunk_id in visited:
            continue
        shared = {"words": state.snapshot.rarity.weight(wanted & hit.terms), "similarity": state.similarity(gap, hit)}
        routes = []
        for entity_id in linked.about.get(chunk_id, []) + linked.mentions.get(chunk_id, []):
            bridge = bridges[entity_id]
            signals = shared | {
                "about": entity_id in linked.about.get(chunk_id, ()),
                "own": bridge.is_subject,
                "spread": math.log1p(max(state.snapshot.catalog.chunk_counts(entity_id))) / 3,
                "asked": terms(bridge.name) <= state.terms,
                "sentence": bridge.relevance,
            }
            promise = 2.5 * signals["about"] + 0.8 * signals["own"] - 1.8 * signals["spread"] - 1.5 * signals["asked"]
            promise += 1.5 * signals["words"] + 4 * signals["similarity"] + 2 * signals["sentence"]
            routes.append((promise, hit, bridge, signals))
        yield max(routes, key=lambda route: route[0])


def best_sentence(state: QuestionState, hit: Hit, wanted: frozenset[str]) -> ChunkQuote:
    text = hit.chunk.text
    start, end = max(sentence_spans(text), key=lambda span: state.coverage(wanted, terms(text[slice(*span)])))
    return ChunkQuote(hit.chunk, sentences_around(text, start, end))


def _clauses(state: QuestionState, plan: Plan) -> list[str]:
    """The parts of a question that one search for all of it would drown out."""
    clauses = [""]
    if len(state.question.text.split()) >= LONG_QUESTION:
        for part in CLAUSE_BREAK.split(state.question.text):
            if len(terms(clauses[-1])) >= 7 and len(terms(part)) >= 4:
                clauses.append("")
            clauses[-1] = f"{clauses[-1]} {part}".strip()
    if len(clauses) > 1:
        return clauses[:MAX_CLAUSES]
    # A sub-question that the chain did not settle may be telling enough without the name that it waited for.
    settled = [finding.step for finding in state.held if finding.probability >= SETTLED]
    open_steps = [
        step for step in (plan.steps if isinstance(plan, Step) else []) if step.inputs and step not in settled
    ]
    worded = [
        step.worded([slot.text if isinstance(slot, Anchor) else "it" for slot in step.slots]) for step in open_steps
    ]
    return [text for text in worded if state.snapshot.rarity.weight(terms(text)) >= TELLING][-2:]


def search_clauses(state: QuestionState, plan: Plan) -> Moves[list[Path]]:
    """Search for each part of the question. Returns the best passage of each."""
    found = []
    for clause in _clauses(state, plan)[: max(state.spending.hops_left - 2, 0)]:
        hits, _ = yield ToolStep(f"Find: {clause}", Search(clause, CLAUSE_DEPTH))
        ranks = state.rank([(clause, hit) for hit in hits])
        for place, (hit, rank) in enumerate(zip(hits, ranks, strict=True)):
            state.candidate(hit).raise_to(clause=math.exp((rank - max(ranks)) / 3), clause_searched=1 / (place + 1))
            state.candidate(hit).raise_to(
                clause_rank=max(rank + 10, 0) / 10, clause_words=state.coverage(terms(clause), hit.terms)
            )
        if not hits:
            yield Grade("prune", 0.0, "no passage matches")
            continue
        rank, best = max(zip(ranks, hits, strict=True), key=lambda pair: pair[0])
        score = 1 / (1 + math.exp(-rank))
        quote = best_sentence(state, best, terms(clause))
        found.append(
            Path((best,), -1.0, (yield Grade("keep", score, "the passage that best matches this part", [quote])))
        )
    return found


def names_covered(state: QuestionState, found: frozenset[str]) -> list[float]:
    return [presence(state, anchor, found) for anchor in state.anchors]
