"""Prompts and replies, to and from pydantic-ai's messages."""

from __future__ import annotations

import itertools
import json
from typing import Any

from pydantic_ai import messages as wire
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from hoptrail.models.chat.prompt import ChatReply, Prompt, StopReason, Tokens, ToolCall, UserTurn

_STOPS: dict[str | None, StopReason] = {"length": "max_tokens", "content_filter": "refusal"}


def parameters_of(prompt: Prompt, client: Model) -> ModelRequestParameters:
    if prompt.shape and client.profile.get("supports_json_schema_output"):
        shape = OutputObjectDefinition(prompt.shape.model_json_schema(), name=prompt.shape.__name__)
        return ModelRequestParameters(output_mode="native", output_object=shape)
    tools = [
        ToolDefinition(name=one.name, description=one.description, parameters_json_schema=one.schema, strict=False)
        for one in prompt.tools
    ]
    return ModelRequestParameters(function_tools=tools)


def messages_of(prompt: Prompt) -> list[wire.ModelMessage]:
    """User turns in a row become one, since some chat templates want the roles to alternate."""
    messages: list[wire.ModelMessage] = []
    parts: list[wire.ModelRequestPart] = [wire.SystemPromptPart(prompt.system)]
    for _, group in itertools.groupby(prompt.turns, type):
        turns = list(group)
        said = [turn for turn in turns if isinstance(turn, UserTurn)]
        parts += [wire.ToolReturnPart(one.call.name, one.text, one.call.id) for turn in said for one in turn.returns]
        if text := "\n".join(turn.text for turn in said if turn.text):
            parts.append(wire.UserPromptPart(text))
        messages += [wire.ModelRequest(parts)] if parts else []
        messages += wire.ModelMessagesTypeAdapter.validate_python(
            [one.raw for one in turns if isinstance(one, ChatReply)]
        )
        parts = []
    return messages


def reply_of(response: wire.ModelResponse) -> ChatReply:
    used = response.usage
    cached = {"written": used.cache_write_tokens, "read": used.cache_read_tokens}
    return ChatReply(
        text=response.text or "",
        calls=[ToolCall(id=one.tool_call_id, name=one.tool_name, arguments=_read(one)) for one in response.tool_calls],
        stop_reason=_STOPS.get(response.finish_reason, "done"),
        tokens=Tokens(fresh=max(used.input_tokens - sum(cached.values()), 0), output=used.output_tokens, **cached),
        raw=wire.ModelMessagesTypeAdapter.dump_python([response], mode="json")[0],
    )


def _read(call: wire.ToolCallPart) -> Any:
    try:
        return json.loads(call.args) if isinstance(call.args, str) and call.args.strip() else call.args or {}
    except ValueError:
        return call.args  # the model is told that they do not fit the tool
