"""The turns of one conversation, kept within the model's context."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hoptrail.agent.llm import instructions
from hoptrail.models.chat.options import Role
from hoptrail.models.chat.prompt import (
    DENSE_BYTES_PER_TOKEN,
    ChatReply,
    Prompt,
    Tokens,
    ToolCall,
    ToolReturn,
    ToolSpec,
    UserTurn,
    as_json,
)

RESULT_BYTES = 30_000
_LEAST_RESULT = 4000
_MAX_TOKENS = 4000
_DROPPED = as_json({"dropped": "This was dropped to make room. Your quotes from it still hold."})


class Transcript:
    def __init__(self, role: Role, tools: Sequence[ToolSpec], opening: Sequence[UserTurn], context_tokens: int) -> None:
        self._role, self._tools, self._context = role, tools, context_tokens
        self._turns: list[UserTurn | ChatReply] = list(opening)
        self._opening = len(opening)
        self._returns: list[ToolReturn] = []
        self._said: dict[str, Any] = {}

    def prompt(self) -> Prompt:
        """With all that has been given back or said since the last reply."""
        waiting = [UserTurn(as_json(self._said) if self._said else "", tuple(self._returns))]
        turns = [*self._turns, *(waiting if self._said or self._returns else [])]
        max_tokens = min(_MAX_TOKENS, self._context // 6)
        return Prompt(self._role, instructions.RESEARCHER, turns, tools=self._tools, max_tokens=max_tokens)

    def add(self, reply: ChatReply) -> None:
        self._turns = [*self.prompt().turns, *([reply] if reply.text.strip() or reply.calls else [])]
        self._returns, self._said = [], {}

    def give_back(self, call: ToolCall, *, is_error: bool = False, **fields: Any) -> None:
        """A call with no id is unknown to the provider, so its result goes in as the user's."""
        if call.id:
            self._returns.append(ToolReturn(call, as_json(fields), is_error))
        else:
            asked = {"arguments": call.arguments} if "hop" in fields else {}
            self._said.setdefault("results", []).append({"tool": call.name} | asked | fields)

    def say(self, **fields: Any) -> None:
        self._said |= fields

    def room_for(self, results: int) -> int:
        """The bytes that each of so many results may have. If they are too few, the oldest results make way."""
        for place in range(self._opening, len(self._turns)):
            turn = self._turns[place]
            if self._room() < results * _LEAST_RESULT and isinstance(turn, UserTurn):
                returns = [replace(one, text=_DROPPED) if len(one.text) > 500 else one for one in turn.returns]
                self._turns[place] = UserTurn(_DROPPED if len(turn.text) > 2000 else turn.text, returns)
                # What the provider counted is no longer what it is sent.
                self._turns = [
                    one.model_copy(update={"tokens": Tokens()}) if isinstance(one, ChatReply) else one
                    for one in self._turns
                ]
        return max(min(RESULT_BYTES, int(0.9 * self._room()) // results), _LEAST_RESULT // 2)

    def _room(self) -> int:
        prompt = self.prompt()
        return (self._context - prompt.likely_tokens() - prompt.max_tokens) * DENSE_BYTES_PER_TOKEN
