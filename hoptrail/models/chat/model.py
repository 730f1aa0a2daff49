"""What every provider's model has to offer, and what is done when a call to one fails."""

from __future__ import annotations

import random
from collections.abc import Generator
from typing import Protocol

from hoptrail.core.errors import ModelError
from hoptrail.models.chat.options import Price
from hoptrail.models.chat.prompt import ChatReply, Prompt

ATTEMPTS = 5
FIRST_WAIT = 0.5
LONGEST_WAIT = 8.0
LONGEST_ASKED_WAIT = 300.0
UNKNOWN_CONTEXT = 128_000  # tokens, assumed of a model of which nothing is known
HOW_TO_RAISE_CONTEXT = (
    "Give the server a context of 16,000 tokens or more (Ollama: OLLAMA_CONTEXT_LENGTH; llama-server: --ctx-size; "
    "vLLM: --max-model-len). If it does not report its size, state it with ModelOptions(context_tokens=) or --context."
)


class ChatModel(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def price(self) -> Price | None:
        """None if it is not known."""

    @property
    def context_tokens(self) -> int: ...

    @property
    def is_local(self) -> bool:
        """Whether it runs on this machine, as far as its server tells."""

    def connect(self) -> None:
        """Raise `ModelError` if a key or an address is missing. Nothing is sent."""

    def count(self, prompt: Prompt, timeout: float) -> int | None:
        """The provider's own count of the input, if it gives one for free."""

    def send(self, prompt: Prompt, max_tokens: int, timeout: float) -> Generator[str, None, ChatReply]:
        """One attempt, which raises `Failure`. It yields the arguments of the tool call that is being written."""


class Failure(Exception):
    """One attempt failed. `cause` has a place, {tries}, for how many were made."""

    def __init__(
        self,
        cause: str,
        advice: str = "",
        *,
        is_passing: bool = False,
        may_be_billed: bool = False,
        asked_wait: float = 0.0,
        error: type[ModelError] = ModelError,
    ) -> None:
        super().__init__(cause)
        self.may_be_billed = may_be_billed  # the model may have done the work, though its reply was lost
        self._advice, self._is_passing, self._asked_wait, self._error = advice, is_passing, asked_wait, error

    def wait_before_retry(self, attempt: int) -> float:
        """Seconds to wait after this attempt, counted from 1. Raises `ModelError` if there is to be no other."""
        if attempt >= ATTEMPTS or not self._is_passing or self._asked_wait > LONGEST_ASKED_WAIT:
            cause = str(self).replace("{tries}", f" after {attempt} tries" if attempt > 1 else "", 1)
            raise self._error(f"{cause} {self._advice}".strip()) from None
        return self._asked_wait or min(FIRST_WAIT * 2.0 ** (attempt - 1), LONGEST_WAIT) * random.uniform(0.75, 1)
