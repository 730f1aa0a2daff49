"""From a question to a plan: comparisons become parallel branches, and nested descriptions a chain."""

from __future__ import annotations

from hoptrail.agent.local.comparisons import Wording, about_both, choice, is_yes_or_no
from hoptrail.agent.local.descriptions import decompose
from hoptrail.agent.local.plan import Combination, Plan
from hoptrail.agent.local.syntax import Word, shape, slots_of


def make_plan(words: list[Word]) -> Plan:
    wording = Wording(shape(words), slots_of(words))
    if plan := choice(wording) or about_both(wording):
        return plan
    if is_yes_or_no(wording.text):
        return Combination("all", ("",), (decompose(words),))
    return decompose(words)
