"""The local reasoner: follows the question's plan, and explores the graph when the plan does not hold."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hoptrail.agent.local import business_signals, conclusion, exploration
from hoptrail.agent.local.contract_lookup import ask_contract
from hoptrail.agent.local.exploration import Path
from hoptrail.agent.local.figures import ask_figures
from hoptrail.agent.local.grader import Graders, Signals, shipped_graders
from hoptrail.agent.local.graph_query import demand_of
from hoptrail.agent.local.leads import leads
from hoptrail.agent.local.operators import combine
from hoptrail.agent.local.overview import Overview, asks_for_themes
from hoptrail.agent.local.plan import SLOT, Anchor, Combination, Step
from hoptrail.agent.local.planner import make_plan
from hoptrail.agent.local.question_state import CandidateAnswer, QuestionState
from hoptrail.agent.local.reading import read
from hoptrail.agent.local.steps import is_of_business, look_up, search_and_read, solve
from hoptrail.agent.local.sub_question import SubQuestion
from hoptrail.agent.local.syntax import read_question, shape, slots_of, verbs_of
from hoptrail.agent.lookups import Read
from hoptrail.agent.protocol import ChunkQuote, Conclusion, Grade, Moves, Question, Spending, ToolStep
from hoptrail.core.errors import HoptrailError
from hoptrail.models.span_reader import SpanReader
from hoptrail.retrieval import document_first
from hoptrail.retrieval.snapshot import Snapshot
from hoptrail.retrieval.terms import terms

PASSAGES = 10
HOLDS = 0.5  # a chain this likely needs no second opinion
WEAKEST_DIRECT_LINK = 0.4
COVERED = 0.8  # one passage with this share of the question's words leaves no gap
ANSWERED = 0.5
WORTH_SHOWING = 0.15
READ_FIRST = 3
READ_LAST = 4
READ_BRIDGED = 2


def _stands(finding: CandidateAnswer) -> bool:
    if any(link.signals.get("business") and link.score < business_signals.SURE for link in finding.chain):
        return False
    if finding.is_checked:
        return finding.weakest >= ANSWERED
    # When each passage is about the very entity that led to it, there is nowhere better to look.
    is_direct = all(link.signals.get("about_anchor") or link.by_rule for link in finding.chain)
    return finding.probability >= HOLDS or (is_direct and finding.weakest >= WEAKEST_DIRECT_LINK)


def _support(chain: list[CandidateAnswer]) -> list[tuple[str, str, Sequence[ChunkQuote]]]:
    steps: list[tuple[str, str, Sequence[ChunkQuote]]] = []
    for link in {id(link): link for link in chain}.values():
        steps += [("", text, [quote]) for text, quote in link.inputs]
        steps += [] if link.inputs else [(link.goal, link.text, link.quotes)]
    return steps


@dataclass(frozen=True)
class LocalReasoner:
    reader: SpanReader
    graders: Graders | None = None
    name = "local"

    def begin(self, question: Question, snapshot: Snapshot, spending: Spending) -> LocalRun | Overview:
        if question.whole:
            raise HoptrailError("Answering from one prompt of all the documents needs a model as the reasoner.")
        if asks_for_themes(question.text):
            return Overview(question)

        def run_for(text: str) -> LocalRun:
            plain = " ".join(text.replace(SLOT, " ").split()) or "?"
            return LocalRun(replace(question, text=plain), snapshot, spending, self)

        # It cannot take advice, so what a person says of the plan is taken as the question to ask.
        reasoning = run_for(question.steering.guidance or question.text)
        instead = question.steering.redirects.get(reasoning.goal)
        return run_for(instead) if instead else reasoning


class LocalRun:
    def __init__(self, question: Question, snapshot: Snapshot, spending: Spending, reasoner: LocalReasoner) -> None:
        words = read_question(question.text, snapshot.catalog, question.steering.meanings)
        anchors = [slot for slot in slots_of(words) if isinstance(slot, Anchor)]
        verbs = terms(" ".join(verbs_of(words)))
        self.state = QuestionState(
            question, anchors, snapshot, spending, reasoner.reader, reasoner.graders or shipped_graders(), verbs
        )
        self.agenda = make_plan(words)
        self._whole = SubQuestion(shape(words), anchors, is_whole=True)
        if isinstance(self.agenda, Step) and self.agenda.size == 1:
            self._whole = replace(self._whole, template=self.agenda.template)
        self._planned: list[CandidateAnswer] = []  # answers that the plan led to
        self._direct: list[CandidateAnswer] = []  # answers read for the whole question
        self.contenders: list[conclusion.Contender] = []

    @property
    def goal(self) -> str:
        return self._whole.text

    def plan(self) -> str:
        return str(self.agenda)

    def moves(self) -> Moves[None]:
        state, whole = self.state, self._whole
        needs_graph = self._needs_the_graph()
        stated = None if needs_graph else (yield from ask_contract(state, whole))
        stated = (yield from ask_figures(state, whole, standard_only=needs_graph)) if stated is None else stated
        if stated is not None:
            self._planned, self.agenda = stated, Step(whole.template, tuple(whole.anchors))
            return
        if isinstance(self.agenda, Combination):
            if result := (yield from combine(state, self.agenda)):
                self._planned = [result]
                return
            if self.agenda.operator == "common":  # what two things share may be said outright
                self.agenda, state.gaps = Step(whole.template, tuple(whole.anchors)), []
        elif self.agenda.size > 1 or whole.is_plain:
            self._planned = yield from solve(state, self.agenda)
            if self._planned and _stands(self._planned[0]):
                return
        elif (settled := (yield from look_up(state, whole))) is not None:
            self._planned = settled
            return
        is_nested = isinstance(self.agenda, Step) and self.agenda.size > 1
        if (state.question.steering.redirects and is_nested) or (state.ruled_out and not self._planned):
            return  # after a redirection, exploring would go back to the question as it was
        if is_of_business(state, whole):
            if isinstance(self.agenda, Step) and (is_nested or not whole.is_plain):
                self._direct = yield from search_and_read(state, whole, set(), is_business=True)
            # Shared names lead from one article to the next, but in filings they lead everywhere.
            kinds = [state.snapshot.manifest(hit.chunk.document_id).kind for hit, _ in state.ranked]
            if all(kinds) or not is_nested or any(map(_stands, self._direct)):
                return
        yield from self._explore()

    def _needs_the_graph(self) -> bool:
        """Whether the question, or a description in it, is about a relation of a name that the graph knows."""
        branches = self.agenda.branches if isinstance(self.agenda, Combination) else (self.agenda,)
        for branch in branches:
            for step in (one for one in branch.steps if not one.inputs):
                anchors = [slot for slot in step.slots if isinstance(slot, Anchor)]
                query = demand_of(self.state, SubQuestion(step.template, anchors))
                if query and any(query.starts) and (branch.size > 1 or not query.conditions):
                    return True
        return False

    def _explore(self) -> Moves[None]:
        state = self.state
        conclusion.note_chains(state, self._planned)
        hits, linked = yield ToolStep(self._whole.text, exploration.first_search(state, self._whole))
        starts = exploration.starting_points(state, self._whole, hits, linked)
        if not starts:
            yield Grade("prune", 0.0, "no passage matches")
            return
        is_simple = isinstance(self.agenda, Step) and self.agenda.size == 1
        found = self._read(starts[:READ_FIRST]) if is_simple else []
        if (
            found
            and found[0].score >= HOLDS
            and (found[0].signals["business"] or found[0].signals["question_here"] >= COVERED)
        ):
            yield Grade("keep", found[0].score, "one passage answers all of it", found[0].quotes, found[0].text)
            return
        best = starts[0].hits[0]
        coverage = state.coverage(state.terms, best.terms)
        quote = exploration.best_sentence(state, best, state.terms)
        hop = yield Grade("keep", coverage, f"the best passage has {coverage:.0%} of the question's words", [quote])
        starts = [replace(path, hop=hop) for path in starts]
        starts += yield from exploration.search_clauses(state, self.agenda)
        paths = yield from exploration.expand(state, starts, deep=not is_simple)
        if isinstance(self.agenda, Step):
            yield from self._read_the_best(self.agenda, starts, paths)

    def _read_the_best(self, plan: Step, starts: list[Path], paths: list[Path]) -> Moves[None]:
        # A passage is reached by a strong path if it has one, and else is taken as the search found it.
        by_preference = [*(path for path in paths if path.score > -1), *starts, *paths]
        routes = {path.hits[-1].chunk.id: path for path in reversed(by_preference)}
        conclusion.note_chains(self.state, self._planned)
        grades = conclusion.grade_passages(self.state)
        ranked = [routes[one] for one in sorted(routes, key=lambda one: -grades[one])]
        chosen = ranked[:READ_LAST]
        bridged = [path for path in ranked if path.links and len(plan.inputs) == 1][:READ_BRIDGED]
        passages = {path.hits[-1].chunk.id: path.hits[-1] for path in chosen + bridged}
        parents = [path.hop for path in chosen + bridged]
        yield ToolStep(self._whole.text, Read(self._whole.text, tuple(passages.values())), parents)
        self._read(chosen)
        for path in bridged:
            self._read([path], self._last_step(plan, path))
        best, confidence = next(iter(self._ranked(conclusion.grade_passages(self.state))), (None, 0.0))
        if best is None or confidence < WORTH_SHOWING:
            yield Grade("prune", confidence, self.state.last_objection(self._whole.text) or "none of them answers it")
        else:
            quotes = [quote for link in best.chain for quote in link.quotes]
            yield Grade(
                "keep", confidence, f"the likeliest answer, after reading {len(passages)} passages", quotes, best.text
            )

    def _last_step(self, plan: Step, path: Path) -> SubQuestion:
        """The plan's last question, about the name that led to a passage. A reader copes better with that."""
        bridge = path.links[-1].as_anchor()
        return SubQuestion(
            plan.template, [slot if isinstance(slot, Anchor) else bridge for slot in plan.slots], is_whole=True
        )

    def _read(self, paths: list[Path], sub_question: SubQuestion | None = None) -> list[CandidateAnswer]:
        """Read the last passage of each path for the answer to the whole question."""
        state, sub_question = self.state, sub_question or self._whole
        extra: list[Signals] = [
            {
                "path": math.exp(path.score),
                "reached": len(path.hits) > 1,
                "path_here": state.coverage(state.terms, path.terms),
                "bridged": sub_question is not self._whole,
                "plan_steps": min(self.agenda.size - 1, 3) / 2 if isinstance(self.agenda, Step) else 0.0,
            }
            for path in paths
        ]
        before = len(state.findings)
        # A name that the question itself gives is no step of reasoning.
        links = [[link for link in path.links if not terms(link.text) <= state.terms] for path in paths]
        prefaces = [
            one[-1].quotes[0].text if one and sub_question is self._whole and not sub_question.is_plain else ""
            for one in links
        ]
        best = read(state, sub_question, [path.hits[-1] for path in paths], extra, prefaces)
        by_chunk = {path.hits[-1].chunk.id: one for path, one in zip(paths, links, strict=True)}
        for finding in state.findings[before:]:
            finding.premises = by_chunk[finding.quotes[0].chunk.id]
        stale = [one.goal == sub_question.text and one.quotes[0].chunk.id in by_chunk for one in self._direct]
        self._direct = [one for one, old in zip(self._direct, stale, strict=True) if not old] + state.findings[before:]
        return best

    def conclude(self) -> Conclusion:
        state = self.state
        conclusion.note_chains(state, self._planned)
        if len(state.candidates) < PASSAGES or not any("first" in one.signals for one in state.candidates.values()):
            for place, hit in enumerate(document_first.search(state.snapshot, state.question.text, PASSAGES)):
                state.candidate(hit).raise_to(searched=1 / (place + 1))
        conclusion.note_alternatives(state)
        grades = conclusion.grade_passages(state)
        ranked = self._ranked(grades)
        best, confidence = ranked[0] if ranked else (None, 0.0)
        if best and confidence >= ANSWERED and (not best.is_checked or _stands(best)):
            return self._conclusion(grades, best.chain, [one.text for one in best.members] or best.text, confidence, [])
        held = [
            link
            for finding in state.held
            if finding.probability >= HOLDS and _stands(finding)
            for link in finding.chain
        ]
        gaps = state.gaps[:1] or [f"No passage establishes: {self._whole.text}"]
        cited = best.chain if best and confidence >= WORTH_SHOWING else []
        return replace(
            self._conclusion(grades, cited or held, None, confidence * bool(cited), gaps),
            support=_support([link for link in held if link is not best]),
            leads=[] if state.doubt else leads(state, ranked),
            doubt=state.doubt,
        )

    def _ranked(self, grades: dict[str, float]) -> list[tuple[CandidateAnswer, float]]:
        """Each possible answer that nothing objects to, with its confidence. The best comes first."""
        if isinstance(self.agenda, Combination):
            return [(one, one.weakest) for one in self._planned]
        planned, direct = ([one for one in found if not one.is_checked] for found in (self._planned, self._direct))
        self.contenders = conclusion.contenders(self.state, planned, direct, grades, self.agenda.size)
        checked = [(one, one.weakest) for one in [*self._planned, *self._direct] if one.is_checked]
        ranked = [*checked, *((one.finding, one.confidence) for one in self.contenders)]
        return sorted(ranked, key=lambda pair: (not (pair[0].is_checked and _stands(pair[0])), -pair[1]))

    def _conclusion(
        self,
        grades: dict[str, float],
        chain: list[CandidateAnswer],
        short: str | list[str] | None,
        confidence: float,
        gaps: list[str],
    ) -> Conclusion:
        cited = [quote.chunk for link in chain for quote in link.quotes]
        passages = conclusion.rank_passages(self.state, grades, cited, confidence)
        kept = {chunk.id for chunk in cited}
        searcher, question = self.state.snapshot.searcher, self.state.question.text
        if searcher.choose(question).groups:
            # The passage grader was fitted on short articles, and spreads its choice over documents.
            first = [pair for pair in passages if pair[0].id in kept and not gaps]
            found = [(hit.chunk, hit.score) for hit in document_first.search(self.state.snapshot, question, PASSAGES)]
            order = {chunk.id: chunk for chunk, _ in (*first, *found, *passages)}
            passages = [(chunk, 1 / place) for place, chunk in enumerate(order.values(), 1)]
        passages = [pair for place, pair in enumerate(passages) if place < 2 * PASSAGES or pair[0].id in kept]
        calculations = [link.calculation for link in chain if link.calculation and short is not None]
        return Conclusion(passages, short, confidence, _support(chain), gaps, calculations=calculations)
