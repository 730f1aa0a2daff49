"""The spend meter. A call holds its worst case before it is sent, so calls in parallel cannot pass a cap together."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass

from hoptrail.core.usage import Budget, Usage
from hoptrail.models.chat.options import FREE, Price

TOKENS_A_DOLLAR = 1_000_000  # what a dollar of a cap allows a model whose price is not known


class BudgetSpent(Exception):
    """A cap would be passed. It ends the work early and is reported in the result, so it is no error."""

    def __init__(self, cap: str, before: str = "") -> None:
        super().__init__(f"The budget of {cap} ran out" + (f" before: {before}" if before else "."))


class Cancelled(BaseException):
    """Whoever asked has stopped waiting. Like an interrupt, no handler of errors may hold it up."""


@dataclass(frozen=True, eq=False)
class Hold:
    """The most that one call can come to."""

    input_tokens: int
    output_tokens: int
    dollars: float


def charge(usage: Usage) -> float:
    """What counts against a cap on dollars."""
    if usage.dollars is not None:
        return usage.dollars
    return math.fsum(map(charge, usage.roles.values())) if usage.roles else usage.tokens / TOKENS_A_DOLLAR


class Meter:
    def __init__(self, budget: Budget, spent: Usage | None = None, cancel: threading.Event | None = None) -> None:
        """`spent` is what a run used before it paused. Its seconds start afresh."""
        self.budget = budget
        self._started = time.perf_counter()
        self._cancel = cancel or threading.Event()
        self._total = (spent or Usage()).model_copy(update={"roles": {}})
        self._roles = dict(spent.roles if spent else {})
        self._holds: set[Hold] = set()
        self._held_tokens = 0
        self._held_dollars = 0.0
        self._changed = threading.Condition()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    @property
    def seconds_left(self) -> float:
        """Every step asks this first, so it is also where a run that was cancelled ends."""
        if self._cancel.is_set():
            raise Cancelled
        return self.budget.seconds - self.seconds

    def share_left(self, less: list[Usage]) -> float:
        """Of whichever is scarcest: seconds, tokens or dollars. `less` is not counted as spent."""
        budget, tokens = self.budget, self._total.tokens - sum(one.tokens for one in less)
        dollars = self._charged(self._roles.values()) - self._charged(less)
        pairs = ((self.seconds, budget.seconds), (tokens, budget.tokens), (dollars, budget.dollars))
        return min((1 - used / cap for used, cap in pairs if cap), default=1.0)

    def usage(self) -> Usage:
        with self._changed:
            return self._total.model_copy(update={"seconds": self.seconds, "roles": dict(self._roles)})

    def out_of_time(self, before: str = "") -> BudgetSpent:
        return BudgetSpent(f"{self.budget.seconds:g} seconds", before)

    def affords(self, price: Price | None, input_tokens: int, output_tokens: int, fee: float = 0.0) -> bool:
        with self._changed:
            return min(self._output_left(price, input_tokens, fee)) >= output_tokens

    def hold(self, price: Price | None, input_tokens: int, most: int, least: int, fee: float = 0.0) -> Hold:
        """Room for `most` output tokens, or else for at least `least` once the calls in flight have settled."""
        with self._changed:
            while self.seconds_left > 0:
                by_tokens, by_dollars = self._output_left(price, input_tokens, fee)
                if (room := min(by_tokens, by_dollars, most)) >= (most if self._holds else least):
                    hold = Hold(input_tokens, int(room), self._cost(price, input_tokens, int(room)) + fee)
                    self._count(hold, 1)
                    self._holds.add(hold)
                    return hold
                if not self._holds:
                    raise BudgetSpent(f"{self.budget.tokens} tokens" if by_tokens < least else self._dollar_cap(price))
                self._changed.wait(min(self.seconds_left, 1))
        raise self.out_of_time()

    def settle(self, hold: Hold | None, role: str, used: Usage) -> None:
        with self._changed:
            if hold:
                self._holds.remove(hold)
                self._count(hold, -1)
            if used.calls:
                self._total += used
                self._roles[role] = self._roles.get(role, Usage()) + used
            self._changed.notify_all()

    def _dollar_cap(self, price: Price | None) -> str:
        if price:
            return f"${self.budget.dollars:g}"
        return f"{self.budget.dollars * TOKENS_A_DOLLAR:,.0f} tokens, for a model with no known price,"

    def _count(self, hold: Hold, sign: int) -> None:
        self._held_tokens += sign * (hold.input_tokens + hold.output_tokens)
        self._held_dollars += sign * hold.dollars

    def _charged(self, usages: Iterable[Usage]) -> float:
        """A cap on tokens that the user gave takes the place of the one that the dollars stand for."""
        return math.fsum(charge(one) for one in usages if one.dollars is not None or self.budget.tokens is None)

    def _cost(self, price: Price | None, input_tokens: int, output_tokens: int) -> float:
        if price is None and self.budget.tokens is None:
            return (input_tokens + output_tokens) / TOKENS_A_DOLLAR
        return (price or FREE).of(output=output_tokens, written=input_tokens)

    def _output_left(self, price: Price | None, input_tokens: int, fee: float) -> tuple[float, float]:
        """How many output tokens the cap on tokens leaves after this input, and how many the cap on dollars does."""
        tokens = math.inf if self.budget.tokens is None else self.budget.tokens
        for_input = self._cost(price, input_tokens, 0)
        each = self._cost(price, input_tokens, 1) - for_input
        dollars = self.budget.dollars - self._charged(self._roles.values()) - self._held_dollars - for_input - fee
        by_dollars = dollars / each if each else math.inf if dollars >= 0 else -1
        return tokens - self._total.tokens - self._held_tokens - input_tokens, by_dollars
