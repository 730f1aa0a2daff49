"""Answers a chain of sub-questions, carrying each answer into the next and backing out of dead ends."""

from __future__ import annotations

import math
from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import product

from hoptrail.agent.local import business
from hoptrail.agent.local.casefile import Casefile, Finding
from hoptrail.agent.local.graph_hops import ask_graph
from hoptrail.agent.local.inquest import Inquest, is_about, presence
from hoptrail.agent.local.mail_header import read_header
from hoptrail.agent.local.plan import Anchor, Step
from hoptrail.agent.local.planner import make_plan
from hoptrail.agent.local.reading import distinct, read, read_tables
from hoptrail.agent.local.syntax import read_question, shape, slots_of
from hoptrail.agent.local.vocabulary import spelled_out
from hoptrail.agent.lookups import HUB_CHUNKS, ChunksOf, Search
from hoptrail.agent.moves import Act, Grade, Moves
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


def solve(case: Casefile, step: Step, *, is_bridge: bool = False) -> Moves[list[Finding]]:
    """The likeliest answers to a step, best first."""
    inputs = []
    for earlier in step.inputs:
        inputs.append((yield from solve(case, earlier, is_bridge=True)))
        if not inputs[-1]:
            return []
    found: list[Finding] = []
    routes = sorted(product(*inputs), key=lambda premises: -_likelihood(premises))
    for premises in routes[:ALTERNATIVES]:
        # An alternative is tried only while it could still beat the best so far.
        if found and found[0].probability >= _likelihood(premises) * SURE:
            break
        answers = iter(premises)
        anchors = [slot if isinstance(slot, Anchor) else next(answers).as_anchor() for slot in step.slots]
        inquest = Inquest(step.template, anchors, premises, is_bridge)
        found = distinct(found + (yield from _answer(case, inquest)))
        if not found and premises is routes[0]:
            case.gaps.append(f"Nothing was found for: {inquest.text}")
    if found:
        found[0].step = step
        case.held.append(found[0])
    return _rivals(found)[:ALTERNATIVES] if is_bridge else found[:CONTENDERS]


def _rivals(findings: list[Finding]) -> list[Finding]:
    """Drop each finding that is only another wording of a better one."""
    rivals: list[Finding] = []
    for finding in findings:
        own = terms(finding.text)
        if finding.by_rule or not any(own <= terms(one.text) or terms(one.text) <= own for one in rivals):
            rivals.append(finding)
    return rivals


def _likelihood(premises: Sequence[Finding]) -> float:
    return math.prod(premise.probability for premise in premises)


def _answer(case: Casefile, inquest: Inquest, *, may_turn: bool = True) -> Moves[list[Finding]]:
    """Try the cheapest tool first, and the next while the result is weak: facts, passages about the name, search."""
    steering = case.question.steering
    if may_turn and (instead := steering.redirects.get(inquest.text)):
        words = read_question(instead, case.snapshot.catalog, steering.meanings)
        if isinstance(plan := make_plan(words), Step) and plan.size > 1:
            return (yield from solve(case, plan, is_bridge=inquest.is_bridge))
        anchors = [slot for slot in slots_of(words) if isinstance(slot, Anchor)]
        return (yield from _answer(case, replace(inquest, template=shape(words), anchors=anchors), may_turn=False))
    settled = yield from ask_graph(case, inquest)
    if settled is not None:
        return settled
    counts = {one: case.snapshot.catalog.chunk_counts(one) for one in inquest.entity_ids}
    found: list[Finding] = []
    seen: set[str] = set()
    is_business = is_of_business(case, inquest)
    if 0 < sum(about for _, about in counts.values()) <= FEW_ABOUT and not is_business:
        linked = yield Act(inquest.text, ChunksOf(inquest.entity_ids, (), inquest.text), inquest.parents)
        hits = _most_promising(case, inquest, list(linked.hits.values()))[:2]
        seen = {hit.chunk.id for hit in hits}
        cells = read_tables(case, inquest, list(linked.hits.values()))
        found = yield from judged(case, inquest, cells or read(case, inquest, hits), may_retry=True)
        if found and found[0].score >= SURE:
            return found
    return distinct(found + (yield from search_and_read(case, inquest, seen, is_business=is_business)))


def is_of_business(case: Casefile, inquest: Inquest) -> bool:
    """Whether a question names a filer or a party, or most of its best passages are in filings and contracts."""
    searcher = case.snapshot.searcher
    if not searcher.index.manifests or searcher.choose(inquest.text).groups:
        return bool(searcher.index.manifests)
    hits = searcher.ranked(inquest.text, READ)
    return 2 * sum(bool(case.snapshot.manifest(hit.chunk.document_id).kind) for hit in hits) > len(hits)


def search_and_read(case: Casefile, inquest: Inquest, seen: Set[str], *, is_business: bool) -> Moves[list[Finding]]:
    rare = tuple(one for one in inquest.entity_ids if case.snapshot.catalog.chunk_counts(one)[0] <= HUB_CHUNKS)
    about = () if is_business else inquest.entity_ids
    search = Search(spelled_out(inquest.text), BUSINESS_SEARCH_DEPTH if is_business else SEARCH_DEPTH, about, rare)
    hits, linked = yield Act(inquest.text, search, inquest.parents)
    pool = [hit for hit in ({hit.chunk.id: hit for hit in hits} | linked.hits).values() if hit.chunk.id not in seen]
    if not (found := read_tables(case, inquest, pool) or read_header(case, inquest, pool)):
        places = {hit.chunk.id: place for place, hit in enumerate(hits)}
        best = (
            business.best_passages(case, inquest, pool, places) if is_business else _best_passages(case, inquest, pool)
        )
        found = read(case, inquest, best)
    return (yield from judged(case, inquest, found, may_retry=False))


def _best_passages(case: Casefile, inquest: Inquest, pool: list[Hit]) -> list[Hit]:
    pool = _most_promising(case, inquest, pool)[:RANKED]
    ranks = case.rank([(inquest.text, hit) for hit in pool])
    for hit, rank in zip(pool, ranks, strict=True):
        case.candidate(hit).raise_to(step_rank=max(rank + 10, 0) / 10 * _likelihood(inquest.premises) ** 0.3)
    order = {hit.chunk.id: rank / 3 + _promise(case, inquest, hit) for hit, rank in zip(pool, ranks, strict=True)}
    return sorted(pool, key=lambda hit: -order[hit.chunk.id])[:READ]


def _promise(case: Casefile, inquest: Inquest, hit: Hit) -> float:
    """A cheap guess at whether a passage answers, to pick the few that the models look at."""
    named = sum(presence(case, anchor, hit.terms) for anchor in inquest.anchors) / max(len(inquest.anchors), 1)
    qualifiers = terms(" ".join(anchor.text for anchor in inquest.anchors))
    about = any(is_about(case, hit, anchor) for anchor in inquest.anchors)
    first_choice = any(is_about(case, hit, Anchor("", anchor.entities[:1])) for anchor in inquest.anchors)
    return (
        3 * case.similarity(inquest.text, hit)
        + 1.5 * named
        + 1.5 * case.coverage(inquest.topic, hit.terms)
        + case.coverage(qualifiers, hit.terms)
        + 0.7 * case.coverage(case.terms, hit.terms)
        + 0.4 * (about + first_choice + (about and not hit.chunk.position))
    )


def _most_promising(case: Casefile, inquest: Inquest, hits: list[Hit]) -> list[Hit]:
    case.snapshot.manifests_of({hit.chunk.document_id for hit in hits})  # in one read, not one each
    if len(hits) > 1:
        hits = sorted(hits, key=lambda hit: -_promise(case, inquest, hit))
    likelihood = _likelihood(inquest.premises)
    for place, hit in enumerate(hits[:RANKED]):
        about = any(is_about(case, hit, anchor) for anchor in inquest.anchors)
        case.candidate(hit).raise_to(step_seen=likelihood / (place + 1), step_about=likelihood * about / (place + 1))
    return hits


def judged(case: Casefile, inquest: Inquest, findings: list[Finding], *, may_retry: bool) -> Moves[list[Finding]]:
    """Grade the hop that led to these findings, and keep those worth building on."""
    kept = [finding for finding in findings if finding.score >= WORTH_KEEPING]
    if kept:
        best = kept[0]
        weak = may_retry and best.score < SURE
        reason = _reason(best) + (f"; next best: {kept[1].text}" if len(kept) > 1 else "")
        hop = yield Grade("retry" if weak else "keep", best.score, reason, best.quotes, best.text)
    else:
        reason = "no passage answers this" + (f"; the closest was {findings[0].text!r}" if findings else "")
        reason = reason if findings else case.last_objection(inquest.text) or reason
        hop = yield Grade("retry" if may_retry else "prune", findings[0].score if findings else 0.0, reason)
    for finding in kept:
        finding.hop = hop
    return kept


def _reason(finding: Finding) -> str:
    signals = finding.signals
    if finding.by_rule:
        return "the row and column, or the field, fit all of the question"
    if signals.get("about_anchor"):
        passage = "the passage is about the entity asked for"
    else:
        passage = "the passage " + (
            "lacks a name that was asked for" if signals["anchor_absent"] > 0.5 else "is on topic"
        )
    if signals["kind_fits"] or signals["kind_clashes"]:
        return f"{passage}, and the answer is {'' if signals['kind_fits'] else 'not '}of the kind wanted"
    return passage
