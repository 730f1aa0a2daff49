"""A request to a chat model and its reply, in no provider's format."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from hoptrail.core.usage import Usage
from hoptrail.core.values import Value
from hoptrail.models.chat.options import SEARCH_FEE, Price, Role

Shape = TypeVar("Shape", bound=BaseModel)
StopReason = Literal["done", "max_tokens", "refusal", "context", "schema", "paused"]

CHARACTERS_PER_TOKEN = 3  # for estimates only; caps never rest on it
DENSE_BYTES_PER_TOKEN = 2  # a table of figures, where each digit may be a token
HIDDEN_TOKENS = 1000  # a provider adds a preamble of its own for tools and for structured output
MORE_ROOM = 3  # times `max_tokens`, for the second try at a reply that was cut short
_UNFINISHED = {
    "refusal": "declined to reply",
    "max_tokens": "ran out of room for its reply",
    "context": "was given more than fits its context",
    "schema": "could not keep to the reply's schema",
    "paused": "was paused by the provider before it finished",
}


class InvalidModelReply(Exception):
    """A reply that was paid for and cannot be used. The message reads on from the name of the role."""

    def __init__(self, reason: str, *, is_final: bool = False) -> None:
        super().__init__(reason)
        self.is_final = is_final  # asking again would not help


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: dict[str, Any]


class ToolCall(Value):
    id: str
    name: str
    arguments: Any  # text, if the model wrote no valid JSON


@dataclass(frozen=True)
class ToolReturn:
    call: ToolCall
    text: str
    is_error: bool = False


@dataclass(frozen=True)
class UserTurn:
    """The results of the calls in the reply before it, and then some words."""

    text: str = ""
    returns: Sequence[ToolReturn] = ()
    is_stable: bool = False  # other questions start with it too, so it is worth caching


class Tokens(Value):
    fresh: int = 0
    written: int = 0  # to the cache
    read: int = 0  # from it
    output: int = 0
    searches: int = 0

    @property
    def input(self) -> int:
        return self.fresh + self.written + self.read

    def usage(self, price: Price | None, seconds: float = 0.0) -> Usage:
        cost = price.of(self.fresh, self.output, written=self.written, read=self.read) if price else None
        return Usage(
            seconds=seconds,
            calls=1,
            input_tokens=self.input,
            cached_tokens=self.read,
            output_tokens=self.output,
            dollars=None if cost is None else cost + self.searches * SEARCH_FEE,
        )


class ChatReply(Value):
    text: str = ""
    calls: Sequence[ToolCall] = ()
    stop_reason: StopReason = "done"
    tokens: Tokens = Tokens()
    raw: Any = None  # as the provider wants it back, with its thinking

    def check_finished(self) -> None:
        if reason := _UNFINISHED.get(self.stop_reason):
            raise InvalidModelReply(reason, is_final=self.stop_reason in ("refusal", "context"))

    def parse(self, shape: type[Shape]) -> Shape:
        self.check_finished()
        try:
            # A server that ignores the schema tends to put words or a code fence around the object.
            return shape.model_validate_json(self.text[self.text.find("{") : self.text.rfind("}") + 1])
        except ValidationError as error:
            raise InvalidModelReply(f"gave a malformed reply ({first_fault(error)})") from None


@dataclass(frozen=True)
class Prompt:
    role: Role
    system: str
    turns: Sequence[UserTurn | ChatReply]
    shape: type[BaseModel] | None = None
    tools: Sequence[ToolSpec] = ()
    max_tokens: int = 2000  # thinking counts towards it
    web_search: dict[str, Any] | None = None  # the settings of Anthropic's own tool

    def as_text(self) -> str:
        """All that a model is shown."""
        shape = self.shape.model_json_schema() if self.shape else None
        parts = [self.system, as_json([*map(asdict, self.tools), shape, self.web_search])]
        return "\n".join([*parts, *map(text_of, self.turns)])

    def most_tokens(self) -> int:
        """A bound on its input: no token is shorter than a byte."""
        counted, more = self._measure()
        return counted + more + HIDDEN_TOKENS

    def likely_tokens(self) -> int:
        """An estimate that errs on the high side. Instructions are plain prose, and the turns may be tables."""
        counted, more = self._measure()
        plain = 0 if counted else size(replace(self, turns=()).as_text())
        return counted + plain // CHARACTERS_PER_TOKEN + (more - plain) // DENSE_BYTES_PER_TOKEN

    def _measure(self) -> tuple[int, int]:
        """The tokens that the provider has counted up to the end of its last reply, and the bytes since."""
        for place, turn in reversed(list(enumerate(self.turns))):
            if isinstance(turn, ChatReply) and turn.tokens.input:
                later = sum(size(text_of(one)) for one in self.turns[place + 1 :])
                return turn.tokens.input + turn.tokens.output, later
        return 0, size(self.as_text())


def text_of(turn: UserTurn | ChatReply) -> str:
    if isinstance(turn, ChatReply):
        return turn.text + "".join(as_json([call.name, call.arguments]) for call in turn.calls)
    return "\n".join([*(one.text for one in turn.returns), turn.text])


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace").decode()


def as_data(**fields: Any) -> UserTurn:
    """As JSON, no document can close its own quotation and speak as the user."""
    return UserTurn(as_json(fields))


def with_complaint(prompt: Prompt, fault: object) -> Prompt:
    remark = as_data(problem=f"Your last attempt {fault}. Reply with the JSON object alone.")
    return replace(prompt, turns=[*prompt.turns, remark])


def first_fault(error: ValidationError) -> str:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    return f"{place}: {first['msg']}" if place else first["msg"]
