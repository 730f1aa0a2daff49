"""One cap on the cost of many questions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from hoptrail.agent import loop
from hoptrail.agent.runs import Run
from hoptrail.core.answers import Answer, Event
from hoptrail.core.usage import Budget, Usage
from hoptrail.models.chat.meter import TOKENS_A_DOLLAR, charge


@dataclass
class BatchBudget:
    """Each question's budget, cut down to what is left of the cap on them all."""

    each: Budget
    dollars: float
    usage: Usage = field(default_factory=Usage)

    def __post_init__(self) -> None:
        Budget(dollars=self.dollars)

    def spend(self, run: Run, play: Callable[[Run], Iterator[Event]]) -> Answer:
        left = max(self.dollars - charge(self.usage), 0)
        run.budget = self.each.model_copy(update={"dollars": min(self.each.dollars, left)})
        if self.usage.dollars is None and self.each.tokens:  # which would else take the place of both caps
            run.budget = run.budget.model_copy(update={"tokens": min(self.each.tokens, int(left * TOKENS_A_DOLLAR))})
        try:
            return loop.last(play(run))
        finally:
            self.usage += run.usage  # also when it fails, since a new revision starts a review again
