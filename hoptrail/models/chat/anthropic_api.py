"""Anthropic's models, through its own SDK, which also has batches, web search and a count of tokens."""

from __future__ import annotations

import os
from collections.abc import Generator
from functools import cached_property
from typing import Any

import anthropic
from anthropic.types import Message

from hoptrail.core.errors import ClaudeError
from hoptrail.models.chat.anthropic_errors import FAILURES, BrokenReply, as_failure, failure
from hoptrail.models.chat.model import UNKNOWN_CONTEXT
from hoptrail.models.chat.options import PRICES, ClaudeOptions, ModelOptions, Price
from hoptrail.models.chat.prices import listed_price
from hoptrail.models.chat.prompt import ChatReply, Prompt, StopReason, Tokens, ToolCall, UserTurn
from hoptrail.models.chat.servers import Server

_CONTEXT, _OLDER_CONTEXT = 1_000_000, 200_000

_CACHED = {"cache_control": {"type": "ephemeral"}}

_STOPS: dict[str | None, StopReason] = {
    "max_tokens": "max_tokens",
    "refusal": "refusal",
    "model_context_window_exceeded": "context",
    "schema_enforcement_failed": "schema",
    "pause_turn": "paused",
}


class AnthropicModel:
    def __init__(self, model: str, options: ModelOptions) -> None:
        self.name = model
        self._options = options if isinstance(options, ClaudeOptions) else ClaudeOptions(**dict(options))
        self._server = Server(self._options.base_url or os.environ.get("ANTHROPIC_BASE_URL", ""), model)

    @cached_property
    def price(self) -> Price | None:
        prices = PRICES | self._options.prices
        given = prices.get(f"anthropic:{self.name}") or prices.get(self.name)
        return given or listed_price(self.name, provider_id="anthropic")

    @property
    def context_tokens(self) -> int:
        known = _CONTEXT if self.name in PRICES else _OLDER_CONTEXT if self._is_claude else UNKNOWN_CONTEXT
        return self._options.context_tokens or known

    @property
    def is_local(self) -> bool:
        """Claude itself is always forwarded, whatever the address."""
        return not self._is_claude and self._server.is_local

    @property
    def _is_claude(self) -> bool:
        return "claude" in self.name.lower()

    @cached_property
    def api(self) -> anthropic.Anthropic:
        options = self._options
        key = options.api_key.get_secret_value() if options.api_key else None
        direct = anthropic.DefaultHttpxClient(trust_env=False) if self.is_local else None  # past any proxy
        try:
            api = anthropic.Anthropic(
                api_key=key,
                base_url=options.base_url,
                max_retries=0,
                timeout=options.timeout or 120,
                http_client=direct,
            )
        except anthropic.AnthropicError as error:
            raise ClaudeError(f"Claude's credentials cannot be loaded: {error}") from None
        if not (api.api_key or api.auth_token or api.credentials):
            raise ClaudeError("Claude needs an API key. Set ANTHROPIC_API_KEY, or use 'local', which needs none.")
        api.api_key = api.api_key.strip() if api.api_key else None
        if api.api_key and not (api.api_key.isascii() and api.api_key.isprintable()):
            raise ClaudeError("ANTHROPIC_API_KEY holds characters that no key has. Copy it again.")
        return api

    def connect(self) -> None:
        self.api  # noqa: B018

    def count(self, prompt: Prompt, timeout: float) -> int | None:
        try:
            counted = self.api.messages.count_tokens(**self.body(prompt), timeout=timeout)
        except FAILURES as error:
            # A server that lacks the endpoint also gives a 404, but does not name the model.
            is_unknown = isinstance(error, anthropic.NotFoundError) and self.name in (error.api_message or "")
            refusals = anthropic.AuthenticationError | anthropic.PermissionDeniedError | anthropic.CredentialsError
            if is_unknown or isinstance(error, refusals):
                failure(error).wait_before_retry(1)  # raises
            return None  # the call itself will meet the fault, and retry or report it
        tokens = getattr(counted, "input_tokens", None)
        return tokens if isinstance(tokens, int) else None

    def send(self, prompt: Prompt, max_tokens: int, timeout: float) -> Generator[str, None, ChatReply]:
        request: dict[str, Any] = self.body(prompt) | {"max_tokens": max_tokens, "timeout": timeout}
        with as_failure():
            if not prompt.tools:
                return reply_of(self.api.messages.create(**request))
            with self.api.messages.stream(**request) as stream:
                arguments = ""
                for event in stream:
                    if event.type == "message_stop":
                        return reply_of(event.message)
                    arguments = "" if event.type == "content_block_start" else arguments
                    arguments += event.partial_json if event.type == "input_json" else ""
                    yield arguments
            raise BrokenReply

    def body(self, prompt: Prompt) -> dict[str, Any]:
        """The request without `max_tokens`, which the meter has the last word on."""
        config: dict[str, Any] = {}
        if prompt.shape:
            config["format"] = {"type": "json_schema", "schema": anthropic.transform_schema(prompt.shape)}
        if self.name in PRICES:  # an older model, or another server's, may refuse it
            config["effort"] = "medium" if prompt.role in ("synthesiser", "expert") else "low"
        tools = [{"name": one.name, "description": one.description, "input_schema": one.schema} for one in prompt.tools]
        messages = [_message(turn) for turn in prompt.turns]
        if prompt.tools:  # the next call of the conversation starts with all of this one
            messages[-1]["content"][-1] |= _CACHED
        optional = {"tools": [prompt.web_search] if prompt.web_search else tools, "output_config": config}
        body = {"model": self.name, "system": [{"type": "text", "text": prompt.system} | _CACHED], "messages": messages}
        return body | {name: value for name, value in optional.items() if value}


def _message(turn: UserTurn | ChatReply) -> dict[str, Any]:
    if isinstance(turn, ChatReply):
        return {"role": "assistant", "content": turn.raw}
    blocks: list[dict[str, Any]] = [
        {"type": "tool_result", "tool_use_id": one.call.id, "content": one.text, "is_error": one.is_error}
        for one in turn.returns
    ]
    blocks += [{"type": "text", "text": turn.text, **(_CACHED if turn.is_stable else {})}] if turn.text else []
    return {"role": "user", "content": blocks}


def reply_of(message: object) -> ChatReply:
    # The SDK passes on whatever a server sends, such as a proxy's page.
    if not isinstance(message, Message) or not isinstance(message.content, list) or not message.usage:
        raise BrokenReply
    used, blocks = message.usage, message.content
    return ChatReply(
        text="".join(one.text for one in blocks if one.type == "text"),
        calls=[ToolCall(id=one.id, name=one.name, arguments=one.input) for one in blocks if one.type == "tool_use"],
        stop_reason=_STOPS.get(message.stop_reason, "done"),
        tokens=Tokens(
            fresh=used.input_tokens or 0,
            written=used.cache_creation_input_tokens or 0,
            read=used.cache_read_input_tokens or 0,
            output=used.output_tokens or 0,
            searches=used.server_tool_use.web_search_requests if used.server_tool_use else 0,
        ),
        raw=[
            one.model_dump(mode="json", exclude_unset=True, exclude={"parsed_output"}, warnings=False) for one in blocks
        ],
    )
