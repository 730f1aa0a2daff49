"""Answers a chain of sub-questions, carrying each answer into the next and backing out of dead ends."""

from __future__ import annotations

import math
from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import product

from hoptrail.agent.local import business_signals
from hoptrail.agent.local.contract_lookup import ask_contract, outdated
from hoptrail.agent.local.figures import ask_figures
from hoptrail.agent.local.graph_hops import ask_graph
from hoptrail.agent.local.mail_header import read_header
from hoptrail.agent.local.plan import Anchor, Step
from hoptrail.agent.local.planner import make_plan
from hoptrail.agent.local.question_state import CandidateAnswer, QuestionState
from hoptrail.agent.local.reading import distinct, read
from hoptrail.agent.local.sub_question import SubQuestion, is_about, presence
from hoptrail.agent.local.syntax import read_question, shape, slots_of
from hoptrail.agent.local.vocabulary import spelled_out
from hoptrail.agent.lookups import HUB_CHUNKS, ChunksOf, Search
from hoptrail.agent.protocol import Grade, Moves, ToolStep
from hoptrail.retrieval.search import Hit
from hoptrail.retrieval.terms import terms

SURE = 0.5  # a finding this likely ends the search for it
WORTH_KEEPING = 0.08
ALTERNATIVES = 2
CONTENDERS = 4
FEW_ABOUT = 12  # more chunks than this about one entity are a long document, which needs searching
SEARCH_DEPTH = 24
BUSINESS_SEARCH_DEPTH = 40
RANKED = 6
READ = 3


def solve(state: QuestionState, step: Step, *, is_bridge: bool = False) -> Moves[list[CandidateAnswer]]:
    """The likeliest answers to a step, best first."""
    inputs = []
    for earlier in step.inputs:
        inputs.append((yield from solve(state, earlier, is_bridge=True)))
        if not inputs[-1]:
            return []
    found: list[CandidateAnswer] = []
    routes = sorted(product(*inputs), key=lambda premises: -_likelihood(premises))
    for premises in routes[:ALTERNATIVES]:
        # An alternative is tried only while it could still beat the best so far.
        if found and found[0].probability >= _likelihood(premises) * SURE:
            break
        answers = iter(premises)
        anchors = [slot if isinstance(slot, Anchor) else next(answers).as_anchor() for slot in step.slots]
        sub_question = SubQuestion(step.template, anchors, premises, is_bridge)
        found = distinct(found + (yield from _answer(state, sub_question)))
        if not found and premises is routes[0]:
            state.gaps.append(f"Nothing was found for: {sub_question.text}")
    if found:
        found[0].step = step
        state.held.append(found[0])
    return _rivals(found)[:ALTERNATIVES] if is_bridge else found[:CONTENDERS]


def _rivals(findings: list[CandidateAnswer]) -> list[CandidateAnswer]:
    """Drop each finding that is only another wording of a better one."""
    rivals: list[CandidateAnswer] = []
    for finding in findings:
        own = terms(finding.text)
        if finding.by_rule or not any(own <= terms(one.text) or terms(one.text) <= own for one in rivals):
            rivals.append(finding)
    return rivals


def _likelihood(premises: Sequence[CandidateAnswer]) -> float:
    return math.prod(premise.probability for premise in premises)


def _answer(state: QuestionState, sub_question: SubQuestion, *, may_turn: bool = True) -> Moves[list[CandidateAnswer]]:
    """Try the cheapest tool first, and the next while the result is weak: facts, passages about the name, search."""
    steering = state.question.steering
    if may_turn and (instead := steering.redirects.get(sub_question.text)):
        words = read_question(instead, state.snapshot.catalog, steering.meanings)
        if isinstance(plan := make_plan(words), Step) and plan.size > 1:
            return (yield from solve(state, plan, is_bridge=sub_question.is_bridge))
        anchors = [slot for slot in slots_of(words) if isinstance(slot, Anchor)]
        return (
            yield from _answer(state, replace(sub_question, template=shape(words), anchors=anchors), may_turn=False)
        )
    if (settled := (yield from look_up(state, sub_question))) is not None:
        return settled
    counts = {one: state.snapshot.catalog.chunk_counts(one) for one in sub_question.entity_ids}
    found: list[CandidateAnswer] = []
    seen: set[str] = set()
    is_business = is_of_business(state, sub_question)
    if 0 < sum(about for _, about in counts.values()) <= FEW_ABOUT and not is_business:
        linked = yield ToolStep(
            sub_question.text, ChunksOf(sub_question.entity_ids, (), sub_question.text), sub_question.parents
        )
        hits = _most_promising(state, sub_question, list(linked.hits.values()))[:2]
        seen = {hit.chunk.id for hit in hits}
        found = yield from judged(state, sub_question, read(state, sub_question, hits), may_retry=True)
        if found and found[0].score >= SURE:
            return found
    return distinct(found + (yield from search_and_read(state, sub_question, seen, is_business=is_business)))


def look_up(state: QuestionState, sub_question: SubQuestion) -> Moves[list[CandidateAnswer] | None]:
    """In the graph, in a contract's terms, and in the tables. None if nothing there settles it."""
    for ask in (ask_graph, ask_contract, ask_figures):
        if (settled := (yield from ask(state, sub_question))) is not None:
            return settled
    return None


def is_of_business(state: QuestionState, sub_question: SubQuestion) -> bool:
    """Whether a question names a filer or a party, or most of its best passages are in filings and contracts."""
    searcher = state.snapshot.searcher
    if not searcher.index.manifests or searcher.choose(sub_question.text).groups:
        return bool(searcher.index.manifests)
    hits = searcher.ranked(sub_question.text, READ)
    return 2 * sum(bool(state.snapshot.manifest(hit.chunk.document_id).kind) for hit in hits) > len(hits)


def search_and_read(
    state: QuestionState, sub_question: SubQuestion, seen: Set[str], *, is_business: bool
) -> Moves[list[CandidateAnswer]]:
    rare = tuple(one for one in sub_question.entity_ids if state.snapshot.catalog.chunk_counts(one)[0] <= HUB_CHUNKS)
    about = () if is_business else sub_question.entity_ids
    search = Search(spelled_out(sub_question.text), BUSINESS_SEARCH_DEPTH if is_business else SEARCH_DEPTH, about, rare)
    hits, linked = yield ToolStep(sub_question.text, search, sub_question.parents)
    pool = [hit for hit in ({hit.chunk.id: hit for hit in hits} | linked.hits).values() if hit.chunk.id not in seen]
    if not (found := read_header(state, sub_question, pool)):
        places = {hit.chunk.id: place for place, hit in enumerate(hits)}
        best = (
            business_signals.best_passages(state, sub_question, pool, places)
            if is_business
            else _best_passages(state, sub_question, pool)
        )
        found = read(state, sub_question, best)
    return (yield from judged(state, sub_question, found, may_retry=False))


def _best_passages(state: QuestionState, sub_question: SubQuestion, pool: list[Hit]) -> list[Hit]:
    pool = _most_promising(state, sub_question, pool)[:RANKED]
    ranks = state.rank([(sub_question.text, hit) for hit in pool])
    for hit, rank in zip(pool, ranks, strict=True):
        state.candidate(hit).raise_to(step_rank=max(rank + 10, 0) / 10 * _likelihood(sub_question.premises) ** 0.3)
    order = {hit.chunk.id: rank / 3 + _promise(state, sub_question, hit) for hit, rank in zip(pool, ranks, strict=True)}
    return sorted(pool, key=lambda hit: -order[hit.chunk.id])[:READ]


def _promise(state: QuestionState, sub_question: SubQuestion, hit: Hit) -> float:
    """A cheap guess at whether a passage answers, to pick the few that the models look at."""
    named = sum(presence(state, anchor, hit.terms) for anchor in sub_question.anchors) / max(
        len(sub_question.anchors), 1
    )
    qualifiers = terms(" ".join(anchor.text for anchor in sub_question.anchors))
    about = any(is_about(state, hit, anchor) for anchor in sub_question.anchors)
    first_choice = any(is_about(state, hit, Anchor("", anchor.entities[:1])) for anchor in sub_question.anchors)
    return (
        3 * state.similarity(sub_question.text, hit)
        + 1.5 * named
        + 1.5 * state.coverage(sub_question.topic, hit.terms)
        + state.coverage(qualifiers, hit.terms)
        + 0.7 * state.coverage(state.terms, hit.terms)
        + 0.4 * (about + first_choice + (about and not hit.chunk.position))
    )


def _most_promising(state: QuestionState, sub_question: SubQuestion, hits: list[Hit]) -> list[Hit]:
    state.snapshot.manifests_of({hit.chunk.document_id for hit in hits})  # in one read, not one each
    if len(hits) > 1:
        hits = sorted(hits, key=lambda hit: -_promise(state, sub_question, hit))
    likelihood = _likelihood(sub_question.premises)
    for place, hit in enumerate(hits[:RANKED]):
        about = any(is_about(state, hit, anchor) for anchor in sub_question.anchors)
        state.candidate(hit).raise_to(step_seen=likelihood / (place + 1), step_about=likelihood * about / (place + 1))
    return hits


def judged(
    state: QuestionState, sub_question: SubQuestion, findings: list[CandidateAnswer], *, may_retry: bool
) -> Moves[list[CandidateAnswer]]:
    """Grade the hop that led to these findings, and keep those worth building on."""
    for finding in findings:
        finding.objection = finding.objection or outdated(state, sub_question, finding)
    state.leads += [finding for finding in findings if finding.objection]
    kept = [finding for finding in findings if finding.score >= WORTH_KEEPING and not finding.objection]
    if kept:
        best = kept[0]
        weak = may_retry and best.score < SURE
        reason = _reason(best) + (f"; next best: {kept[1].text}" if len(kept) > 1 else "")
        hop = yield Grade("retry" if weak else "keep", best.score, reason, best.quotes, best.text)
    else:
        reason = "no passage answers this" + (f"; the closest was {findings[0].text!r}" if findings else "")
        reason = reason if findings else state.last_objection(sub_question.text) or reason
        hop = yield Grade("retry" if may_retry else "prune", findings[0].score if findings else 0.0, reason)
    for finding in kept:
        finding.hop = hop
    return kept


def _reason(finding: CandidateAnswer) -> str:
    signals = finding.signals
    if finding.by_rule:
        return "the field fits all of the question"
    if signals.get("about_anchor"):
        passage = "the passage is about the entity asked for"
    else:
        passage = "the passage " + (
            "lacks a name that was asked for" if signals["anchor_absent"] > 0.5 else "is on topic"
        )
    if signals["kind_fits"] or signals["kind_clashes"]:
        return f"{passage}, and the answer is {'' if signals['kind_fits'] else 'not '}of the kind wanted"
    return passage
