"""OpenAI and the servers that speak its protocol, Ollama, Azure and Bedrock, through pydantic-ai."""

from __future__ import annotations

import asyncio
import os
import queue
import re
import threading
from collections.abc import Generator
from functools import cache, cached_property
from typing import Any

import httpx2
import openai
from pydantic_ai import exceptions as errors
from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.azure import AzureProvider
from pydantic_ai.providers.ollama import OllamaProvider
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.settings import ModelSettings

from hoptrail.core.errors import ModelError
from hoptrail.models.chat.model import HOW_TO_RAISE_CONTEXT, UNKNOWN_CONTEXT, Failure
from hoptrail.models.chat.options import FREE, ModelOptions, Price
from hoptrail.models.chat.prices import listed_price
from hoptrail.models.chat.prompt import ChatReply, Prompt
from hoptrail.models.chat.provider_messages import messages_of, parameters_of, reply_of
from hoptrail.models.chat.servers import Served, Server, is_loopback

_URLS = {
    "openai": ("OPENAI_BASE_URL", "https://api.openai.com/v1"),
    "ollama": ("OLLAMA_BASE_URL", "http://localhost:11434/v1"),
}

_KEYS = {
    "openai": "OPENAI_API_KEY",
    "ollama": "OLLAMA_API_KEY",
    "azure": "AZURE_OPENAI_API_KEY",
    "bedrock": "your AWS credentials",
}

_PASSING = errors.ModelRateLimitError | errors.ModelUnavailableError | errors.ModelServerError

_BROKEN = errors.ModelEmptyResponseError | errors.ModelInvalidResponseError

_POLL_SECONDS = 0.1


class ProviderModel:
    def __init__(self, provider: str, model: str, options: ModelOptions) -> None:
        self.name = f"{provider}:{model}"
        self._provider, self._model, self._options = provider, model, options
        variable, self._default_url = _URLS.get(provider, ("", ""))
        self._url = os.environ.get(variable) or self._default_url
        if provider == "ollama":
            host = os.environ.get(variable) or os.environ.get("OLLAMA_HOST") or self._url
            host = host if "://" in host else f"http://{host}" + ("" if ":" in host else ":11434")
            self._url = f"{host.rstrip('/').removesuffix('/v1')}/v1"
        is_users = provider == "ollama" or self._url != self._default_url
        self._server = Server(self._url, model, os.environ.get(_KEYS[provider])) if is_users else None

    @property
    def price(self) -> Price | None:
        if given := self._options.prices.get(self.name) or self._options.prices.get(self._model):
            return given
        return FREE if self._served.has_weights else self._listed_price

    @cached_property
    def _listed_price(self) -> Price | None:
        if self._provider == "ollama":
            return None
        if self._provider == "openai" and not is_loopback(self._url):
            return listed_price(self._model, provider_api_url=self._url)
        return listed_price(self._model, provider_id="aws" if self._provider == "bedrock" else self._provider)

    @property
    def context_tokens(self) -> int:
        stated = [one for one in (self._options.context_tokens, self._served.context_tokens) if one]
        return min(stated, default=None) or self._client.context_window or UNKNOWN_CONTEXT

    @property
    def is_local(self) -> bool:
        return self._server is not None and self._server.is_local

    @property
    def _served(self) -> Served:
        return self._server.served if self._server else Served()

    @cached_property
    def _client(self) -> Model:
        try:
            if self._provider == "bedrock":
                return _bedrock(self._model, self._options.timeout or 120)
            if self._provider == "azure":
                return OpenAIChatModel(self._model, provider=AzureProvider())
            # A proxy that the environment names would take a local model's prompts off the machine.
            direct = httpx2.AsyncClient(trust_env=False) if is_loopback(self._url) else None
            if self._provider == "ollama":
                return OpenAIChatModel(self._model, provider=OllamaProvider(self._url, http_client=direct))
            url = None if self._url == self._default_url else self._url
            return OpenAIChatModel(self._model, provider=OpenAIProvider(url, http_client=direct))
        except (errors.UserError, openai.OpenAIError) as error:
            variables = " and ".join(dict.fromkeys(re.findall(r"\b[A-Z]+(?:_[A-Z]+)+\b", str(error))))
            raise ModelError(
                f"{self.name} needs {variables}. Set it, and ask again." if variables else str(error)
            ) from None

    def connect(self) -> None:
        self._client  # noqa: B018

    def count(self, prompt: Prompt, timeout: float) -> int | None:
        return None

    def send(self, prompt: Prompt, max_tokens: int, timeout: float) -> Generator[str, None, ChatReply]:
        settings = ModelSettings(max_tokens=max_tokens, cache=True)
        if self._provider != "bedrock":  # whose client is made with these
            settings |= ModelSettings(timeout=timeout, max_retries=0)
        written: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        request = asyncio.wait_for(self._request(self._client, prompt, settings, written), timeout)
        future = asyncio.run_coroutine_threadsafe(request, _event_loop())
        future.add_done_callback(lambda _: written.put(None))
        try:
            arguments: str | None = ""
            while arguments is not None:
                yield arguments  # also while nothing comes, so that the caller can stop
                try:
                    arguments = written.get(timeout=_POLL_SECONDS)
                except queue.Empty:
                    continue
            return reply_of(future.result())
        except errors.ContentFilterError:
            return ChatReply(stop_reason="refusal")
        except (errors.AgentRunError, errors.UserError, openai.OpenAIError, httpx2.HTTPError, TimeoutError) as error:
            raise self._failure(error) from None
        finally:
            future.cancel()

    @staticmethod
    async def _request(
        client: Model, prompt: Prompt, settings: ModelSettings, written: queue.SimpleQueue[str | None]
    ) -> wire.ModelResponse:
        given: dict[str, Any] = {"model_settings": settings, "instrument": False}
        given["model_request_parameters"] = parameters_of(prompt, client)
        if not prompt.tools:
            return await model_request(client, messages_of(prompt), **given)
        async with model_request_stream(client, messages_of(prompt), **given) as stream:
            async for _ in stream:
                if (calls := stream.get().tool_calls) and isinstance(calls[-1].args, str):
                    written.put(calls[-1].args)
        if not (response := stream.get()).finish_reason and not response.usage.output_tokens:
            raise errors.UnexpectedModelBehavior("The stream ended early.")
        return response

    def _failure(self, error: Exception) -> Failure:
        if isinstance(error, errors.ModelAuthenticationError):
            # Not the server's own words, which may repeat the key.
            return Failure(f"The server of {self.name} refused the key.", f"Check {_KEYS[self._provider]}.")
        if isinstance(error, errors.ModelContextWindowExceededError):
            return Failure(f"The prompt does not fit the context of {self.name}.", HOW_TO_RAISE_CONTEXT)
        if isinstance(error, errors.ModelConnectionError) and error.phase in ("pool", "connect"):
            return Failure(f"The server of {self.name} cannot be reached{{tries}}.", is_passing=True)
        if isinstance(error, errors.ModelTimeoutError | errors.ModelRequestTimeout | TimeoutError):
            advice = "Try later, or raise ModelOptions.timeout."
            return Failure(f"{self.name} timed out{{tries}}.", advice, is_passing=True, may_be_billed=True)
        if isinstance(error, _BROKEN | errors.ModelConnectionError | errors.UnexpectedModelBehavior | httpx2.HTTPError):
            return Failure(f"The reply of {self.name} broke off{{tries}}.", is_passing=True, may_be_billed=True)
        said = str(getattr(error, "body", None) or error)
        if key := os.environ.get(_KEYS[self._provider], "").strip():
            said = said.replace(key, "...") if len(key) > 8 else said
        return Failure(
            f"{self.name} failed{{tries}} ({getattr(error, 'status_code', 'error')}: {said:.300}).",
            is_passing=isinstance(error, _PASSING) or getattr(error, "status_code", 0) in (408, 409),
            may_be_billed=bool(getattr(error, "in_stream", False)),
            asked_wait=getattr(error, "retry_after", None) or 0.0,
        )


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """The library is asynchronous, and the caller's thread may have a loop of its own running, as Jupyter's has."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="hoptrail-chat", daemon=True).start()
    return loop


_event_loop()  # now, so that two threads cannot each start one


def _bedrock(model: str, timeout: float) -> Model:
    try:
        import boto3
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError
        from pydantic_ai.models.bedrock import BedrockConverseModel
        from pydantic_ai.providers.bedrock import BedrockProvider
    except ImportError:
        raise ModelError('Bedrock needs the bedrock extra: run `pip install ".[bedrock]"` in a clone.') from None
    config = Config(retries={"total_max_attempts": 1}, read_timeout=timeout)  # each attempt has to pass the meter
    try:
        session = boto3.Session(region_name=os.environ.get("AWS_REGION"))
        client = session.client("bedrock-runtime", config=config)
        if not os.environ.get("AWS_BEARER_TOKEN_BEDROCK") and session.get_credentials() is None:
            raise ModelError("Bedrock needs AWS credentials. Set AWS_PROFILE, or the AWS_* variables of a key.")
    except BotoCoreError as error:
        raise ModelError(f"Bedrock cannot be used: {error} Check AWS_REGION and AWS_PROFILE.") from None
    return BedrockConverseModel(model, provider=BedrockProvider(bedrock_client=client))
