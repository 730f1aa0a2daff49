"""Operators over the answers of parallel branches: compare, same or different, what is shared, yes or no."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hoptrail.agent.local.graph_hops import ask_graph
from hoptrail.agent.local.nouns import countries
from hoptrail.agent.local.plan import Anchor, Combination, Step
from hoptrail.agent.local.quantities import amount_in, date_in, years
from hoptrail.agent.local.question_state import CandidateAnswer, QuestionState
from hoptrail.agent.local.rewording import NATIONALITY
from hoptrail.agent.local.statements import judge_statements
from hoptrail.agent.local.steps import solve
from hoptrail.agent.local.sub_question import SubQuestion
from hoptrail.agent.protocol import Moves
from hoptrail.retrieval.terms import terms


def combine(state: QuestionState, plan: Combination) -> Moves[CandidateAnswer | None]:
    if plan.operator in ("fits", "all"):
        return (yield from judge_statements(state, plan))
    if plan.operator == "common":
        return (yield from _intersect(state, plan))
    results = []
    for branch in plan.branches:
        results.append((yield from solve(state, branch)))
    if plan.operator in ("same", "different"):
        is_settled = all(found and not found[0].members for found in results)
        return _same(plan, [found[0] for found in results]) if is_settled else None
    measured = [_measured(state, branch, found) for branch, found in zip(plan.branches, results, strict=True)]
    if not all(measured):
        return None
    findings, values = zip(*filter(None, measured), strict=True)
    scaled = [bool(re.search(r"illion|thousand", finding.text)) for finding in findings]
    if (
        plan.branches[0].kind == "number"
        and any(scaled)
        and any(one.by_rule and not has for one, has in zip(findings, scaled, strict=True))
    ):
        state.gaps.append("One figure is from a table whose unit was not found, so the two cannot be compared.")
        return None
    if plan.operator in ("shortest", "longest"):
        values = (values[1] - values[0], values[3] - values[2])
    if values[0] == values[1]:
        state.gaps.append(f"The documents give the same value, {findings[0].text}, for both.")
        return None
    pick = min if plan.operator in ("least", "shortest") else max
    winner = plan.options[values.index(pick(values))]
    return conclusion("Comparing these:", winner, findings)


def _intersect(state: QuestionState, plan: Combination) -> Moves[CandidateAnswer | None]:
    """The members that the graph's lists for both branches have."""
    lists = []
    for branch in plan.branches:
        anchors = [slot for slot in branch.slots if isinstance(slot, Anchor)]
        found = (
            None
            if branch.inputs
            else (yield from ask_graph(state, SubQuestion(branch.template, anchors), as_list=True))
        )
        if not found:
            return None
        lists.append({member.text: member for member in found[0].members})
    shared = [name for name in lists[0] if name in lists[1]]
    if not shared:
        state.gaps.append("The graph's lists for the two have no member in common.")
        return None
    premises = [members[name] for members in lists for name in shared]
    members = [lists[0][name] for name in shared] if len(shared) > 1 else []
    return CandidateAnswer("In both:", "; ".join(shared), (), 1.0, premises=premises, members=members)


def conclusion(goal: str, text: str, premises: Sequence[CandidateAnswer]) -> CandidateAnswer:
    return CandidateAnswer(goal, text, (), 1.0, premises=premises)


def _measured(state: QuestionState, branch: Step, found: list[CandidateAnswer]) -> tuple[CandidateAnswer, float] | None:
    for finding in found:
        if branch.kind == "number":
            value = amount_in(finding.text)
        else:
            value = years(date) if (date := date_in(finding.text)) else None
        if value is not None:
            return finding, value
    if found:
        state.gaps.append(f"No {'amount' if branch.kind == 'number' else 'date'} was found for: {found[0].goal}")
    return None


def _same(plan: Combination, findings: list[CandidateAnswer]) -> CandidateAnswer:
    template = plan.branches[0].template
    first, second = findings
    if template == NATIONALITY or re.search(r"\bcountry\b", template):
        # Where an answer is only a town or a region, its sentence goes on to name the country.
        keys = [countries(one.text if template == NATIONALITY else _place_named(one)) for one in findings]
        same = bool(keys[0] & keys[1])
    else:
        same = bool(set(_ids(first)) & set(_ids(second))) or terms(first.text) == terms(second.text)
    return conclusion("Comparing these:", "yes" if same == (plan.operator == "same") else "no", findings)


def _ids(finding: CandidateAnswer) -> list[str]:
    return [entity.id for entity in finding.entities[:1]]


def _place_named(finding: CandidateAnswer) -> str:
    quote = finding.quotes[0].text
    tail = re.match(r"(?:,? (?:in |the )*[A-Z][\w.]*)*", quote.partition(finding.text)[2])
    return (finding.text + (tail[0] if tail else "")).split(",")[-1]
