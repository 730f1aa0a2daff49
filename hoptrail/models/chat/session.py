"""Calls to models under one budget. Each attempt passes the meter, so retries are made here and by no library."""

from __future__ import annotations

import itertools
import re
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from hoptrail.core.errors import ModelError
from hoptrail.core.usage import Usage
from hoptrail.core.values import digest
from hoptrail.models.chat.meter import Meter
from hoptrail.models.chat.model import HOW_TO_RAISE_CONTEXT, ChatModel, Failure
from hoptrail.models.chat.options import SEARCH_FEE, Role
from hoptrail.models.chat.prompt import (
    MORE_ROOM,
    ChatReply,
    InvalidModelReply,
    Prompt,
    Shape,
    Tokens,
    UserTurn,
    size,
    text_of,
    with_complaint,
)
from hoptrail.models.chat.roles import Models

Item = TypeVar("Item")
Result = TypeVar("Result")

LEAST_OUTPUT = 400  # tokens; with less room, a call is not worth making
COUNT_MARGIN = 1.05  # a provider calls its own count an estimate
SEARCH_PASSES = 10  # how often Anthropic may run the model within one request that has a tool of its own
_LEAST_CONTEXT = 256  # a server that reports fewer tokens than this is not counting


@dataclass
class Tally:
    """What some calls came to, failed ones included."""

    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class Session:
    """Replies go into `journal`; those in `earlier` are used again, for nothing."""

    models: Models
    meter: Meter
    earlier: Mapping[str, Any] = field(default_factory=dict)
    journal: dict[str, Any] | None = None
    ahead: set[str] = field(default_factory=set)  # those of `earlier` that the run has yet to come to again

    @property
    def share_left(self) -> float:
        """Of the budget, as it was at this point before a pause, so that the run goes the same way again."""
        later = (Usage.model_validate(self.earlier[key]["usage"]) for key in self.ahead)
        return self.meter.share_left(less=list(later))

    def check_key(self, role: Role) -> None:
        """Fail now on a bad key or an unknown model, where a free request that holds nothing of the user's tells."""
        self.models[role].count(Prompt(role, ".", [UserTurn(".")]), 10.0)

    def each(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`work` on every item, side by side. On a failure, what has begun is waited for and the rest is dropped."""
        if len(items) < 2:
            return [work(item) for item in items]
        pool = ThreadPoolExecutor(self.models.options.concurrency)
        try:
            futures = [pool.submit(copy_context().run, work, item) for item in items]
            return [future.result() for future in futures]
        finally:
            pool.shutdown(cancel_futures=True)

    def send(self, prompt: Prompt, tally: Tally | None = None) -> ChatReply:
        steps = self.stream(prompt, tally)
        try:
            while True:
                next(steps)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]

    def ask(self, prompt: Prompt, shape: type[Shape], tally: Tally | None = None) -> Shape:
        """A reply of this shape. Raises `InvalidModelReply` if two tries give none."""
        prompt = replace(prompt, shape=shape)
        reply = self.send(prompt, tally)
        try:
            return reply.parse(shape)
        except InvalidModelReply as fault:
            if fault.is_final or reply.stop_reason == "max_tokens":
                raise
            again = with_complaint(prompt, fault)
        return self.send(again, tally).parse(shape)

    def stream(self, prompt: Prompt, tally: Tally | None = None) -> Generator[str, None, ChatReply]:
        """`send`, which yields the arguments of a tool call as they are written. After a retry it starts afresh."""
        model, tally = self.models[prompt.role], tally or Tally()
        key = digest(model.name, prompt.as_text())
        if known := self.earlier.get(key):
            self.ahead.discard(key)
            tally.usage += Usage.model_validate(known["usage"])
            return ChatReply.model_validate(known["message"])
        self.ahead.clear()
        if (room := model.context_tokens - prompt.likely_tokens()) < LEAST_OUTPUT:
            raise ModelError(
                f"A prompt of about {prompt.likely_tokens():,} tokens and its reply do not fit the context of "
                f"{model.name}, which has {model.context_tokens:,}. {HOW_TO_RAISE_CONTEXT}"
            )
        reply = yield from self._persist(model, prompt, min(prompt.max_tokens, room), tally)
        is_cut = reply.stop_reason == "max_tokens" and not _repeats_itself(reply)
        if is_cut and room > prompt.max_tokens and not prompt.web_search:
            reply = yield from self._persist(model, prompt, min(MORE_ROOM * prompt.max_tokens, room), tally)
        if not self.models.is_anthropic(prompt.role) or model.is_local:  # Anthropic refuses what does not fit
            _check_read_whole(model, prompt, reply)
        if self.journal is not None:
            used = reply.tokens.usage(model.price)
            self.journal[key] = {"message": reply.model_dump(mode="json"), "usage": used.model_dump()}
        return reply

    def worst_case(self, prompt: Prompt, max_tokens: int) -> tuple[int, int, float]:
        """The most input and output tokens that a call can be billed for, and its fee."""
        model = self.models[prompt.role]
        if prompt.web_search:
            # Every pass but the first may read pages, which nothing bounds but the model's context.
            most_read = prompt.most_tokens() + (SEARCH_PASSES - 1) * model.context_tokens
            return most_read, SEARCH_PASSES * max_tokens, SEARCH_FEE
        bound, meter = prompt.most_tokens(), self.meter
        # The bound by bytes is several times too high, so near a cap the provider is asked to count.
        is_near = not meter.affords(model.price, bound, max_tokens) and meter.affords(model.price, 0, LEAST_OUTPUT)
        if is_near and meter.seconds_left > 0 and (counted := model.count(prompt, min(meter.seconds_left, 10))):
            bound = min(bound, int(counted * COUNT_MARGIN) + 50)
        return bound, max_tokens, 0.0

    def _persist(
        self, model: ChatModel, prompt: Prompt, max_tokens: int, tally: Tally
    ) -> Generator[str, None, ChatReply]:
        meter, price = self.meter, model.price
        bound, most, fee = self.worst_case(prompt, max_tokens)
        for attempt in itertools.count(1):
            hold = meter.hold(price, bound, most, most if prompt.web_search else min(LEAST_OUTPUT, most), fee)
            started = time.perf_counter()
            # A reply that is lost may still be billed, so it counts at its worst.
            worst = Tokens(written=bound, output=hold.output_tokens, searches=bool(fee))
            used = worst.usage(price)
            try:
                timeout = max(min(self.models.timeout(prompt.role), meter.seconds_left), 0.001)
                reply = yield from self._in_time(model.send(prompt, min(hold.output_tokens, max_tokens), timeout))
                tokens = reply.tokens if reply.tokens.input else _estimated(prompt, reply)
                used = tokens.usage(price, time.perf_counter() - started)
                return reply
            except Failure as failure:
                used = used if failure.may_be_billed else Usage()
                if meter.seconds_left <= 0:
                    raise meter.out_of_time() from None
                wait = failure.wait_before_retry(attempt)
            finally:
                meter.settle(hold, prompt.role, used)
                tally.usage += used
            if wait >= meter.seconds_left:
                raise meter.out_of_time(f"the API, which asks for a wait of {wait:.0f} s, could be tried again.")
            time.sleep(wait)
        raise AssertionError

    def _in_time(self, steps: Generator[str, None, ChatReply]) -> Generator[str, None, ChatReply]:
        with closing(steps):
            try:
                while self.meter.seconds_left > 0:
                    yield next(steps)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
        raise self.meter.out_of_time()


def _estimated(prompt: Prompt, reply: ChatReply) -> Tokens:
    """For a server that reports no usage, so that the caps still bind."""
    return Tokens(fresh=prompt.likely_tokens(), output=size(text_of(reply)) // 2)


def _check_read_whole(model: ChatModel, prompt: Prompt, reply: ChatReply) -> None:
    """Some servers drop part of a long prompt and say nothing. Their own count gives them away."""
    counted, least, written = reply.tokens.input, 0, 0
    for turn in [UserTurn(prompt.system), *prompt.turns]:
        if isinstance(turn, ChatReply):
            # A chat template may drop the model's earlier thinking, and a request for a shape goes without the tools.
            least = least if prompt.shape else max(least, turn.tokens.input - written)
            written += turn.tokens.output
        else:
            least += int(0.9 * len(re.findall(r"[^\W_]+", text_of(turn))))  # a word is a token or more
    # Ollama tells the size of its context only once the model is loaded, and cuts a prompt down to just that.
    is_full = counted >= model.context_tokens - 8
    if counted >= _LEAST_CONTEXT and (counted < least or is_full):
        raise ModelError(
            f"The server of {model.name} read only {counted:,} tokens of a longer prompt, so its reply is not used. "
            + HOW_TO_RAISE_CONTEXT
        )


def _repeats_itself(reply: ChatReply) -> bool:
    """A model in a loop would only fill more room with more of it."""
    lines = [line for line in reply.text.splitlines() if len(line) > 40]
    lines += [f"{call.name} {call.arguments}" for call in reply.calls]
    return len(lines) - len(set(lines)) > 1
