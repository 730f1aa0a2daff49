"""The Message Batches API: half the price, for replies that may take up to a day."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import anthropic
from anthropic.types.messages import MessageBatchResult

from hoptrail.core.errors import ClaudeError
from hoptrail.core.usage import Usage
from hoptrail.models.chat.anthropic_api import AnthropicModel, reply_of
from hoptrail.models.chat.anthropic_errors import FAILURES, failure
from hoptrail.models.chat.meter import Hold
from hoptrail.models.chat.options import Role
from hoptrail.models.chat.prompt import ChatReply, Prompt
from hoptrail.models.chat.session import Session

Result = TypeVar("Result")

MOST_REQUESTS = 10_000  # the API takes 100,000 or 256 MB, and this many keep under the second
FIRST_POLL, LONGEST_POLL = 0.25, 60.0


class BatchGone(Exception):
    """Results are kept for 29 days, and only for the workspace that asked."""


class Batches:
    def __init__(self, session: Session, role: Role) -> None:
        model = session.models[role]
        assert isinstance(model, AnthropicModel)
        self._model, self._meter, self._role = model, session.meter, role
        self._price = model.price and model.price.batched()
        self._holds: dict[str, Hold] = {}

    def submit(self, prompts: Mapping[str, Prompt]) -> tuple[str, list[str]]:
        """Send as many as the cap allows at their worst. Returns the batch's id and the keys that are in it."""
        requests: list[Any] = []
        for key, prompt in itertools.islice(prompts.items(), MOST_REQUESTS):
            bound, most = prompt.most_tokens(), prompt.max_tokens
            if requests and not self._meter.affords(self._price, bound, most):
                break
            self._holds[key] = self._meter.hold(self._price, bound, most, most)
            requests.append({"custom_id": key, "params": self._model.body(prompt) | {"max_tokens": most}})
        batch = _retrying(lambda: self._model.api.messages.batches.create(requests=requests), repeatable=False)
        return batch.id, [request["custom_id"] for request in requests]

    def collect(self, batch_id: str, on_wait: Callable[[], None]) -> Iterator[tuple[str, ChatReply | str]]:
        """Wait for a batch, and give each request's reply or why it has none. One with none is not billed."""
        try:
            for key, result in self._results(batch_id, on_wait):
                if result.type == "succeeded":
                    reply = reply_of(result.message)
                    self._meter.settle(self._holds.pop(key, None), self._role, reply.tokens.usage(self._price))
                    yield key, reply
                elif result.type == "errored":
                    yield key, f"failed in the batch ({result.error.error.type}: {result.error.error.message:.300})"
                else:
                    yield key, f"{'expired' if result.type == 'expired' else 'was cancelled'} in the batch"
        finally:
            while self._holds:
                self._meter.settle(self._holds.popitem()[1], self._role, Usage())

    def _results(self, batch_id: str, on_wait: Callable[[], None]) -> list[tuple[str, MessageBatchResult]]:
        batches, wait = self._model.api.messages.batches, FIRST_POLL
        while _retrying(lambda: batches.retrieve(batch_id)).processing_status != "ended":
            on_wait()
            time.sleep(wait := min(1.5 * wait, LONGEST_POLL))
        return _retrying(lambda: [(one.custom_id, one.result) for one in batches.results(batch_id)])


def _retrying(call: Callable[[], Result], *, repeatable: bool = True) -> Result:
    for attempt in itertools.count(1):
        try:
            return call()
        except FAILURES as error:
            if repeatable and isinstance(error, anthropic.NotFoundError):
                raise BatchGone from None
            if not repeatable and failure(error).may_be_billed:
                raise ClaudeError(
                    "The reply to a new batch was lost, so it may be running. Cancel it in the Claude Console before "
                    "you run again, or it is paid for twice."
                ) from None
            time.sleep(failure(error).wait_before_retry(attempt))
    raise AssertionError
