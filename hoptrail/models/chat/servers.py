"""What a user's own server says of a model: the size of its context, and whether it runs the model itself."""

from __future__ import annotations

import ipaddress
import math
import re
import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2

from hoptrail.core.errors import ModelError

_SECONDS = 5.0
_FRESH_SECONDS = 10.0
_OWN_WEIGHTS = ("llamacpp", "vllm")  # as these servers fill in a model's "owned_by"


@dataclass(frozen=True)
class Served:
    context_tokens: int | None = None
    has_weights: bool = False
    is_forwarded: bool = False


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


class Server:
    """Asked when a model is first used, and again from time to time, since it may be restarted with another context."""

    def __init__(self, base_url: str, model: str, key: str | None = None) -> None:
        self._url, self._model, self._key = base_url, model, key
        self._asked: tuple[float, Served] | None = None

    @property
    def place(self) -> str:
        return urlsplit(self._url).netloc.rpartition("@")[2]

    @property
    def is_local(self) -> bool:
        return is_loopback(self._url) and not self.served.is_forwarded

    @property
    def served(self) -> Served:
        if self._asked is None or time.monotonic() > self._asked[0]:
            try:
                served = _ask(self._url, self._model, self._key)
            except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
                if self._asked is None:
                    cause = type(error).__name__
                    raise ModelError(
                        f"The server of {self._model} cannot be reached at {self.place} ({cause})."
                    ) from None
                served = self._asked[1]  # the call itself will meet the fault, and retry or report it
            is_users = served.has_weights or is_loopback(self._url)
            self._asked = time.monotonic() + (_FRESH_SECONDS if is_users else math.inf), served
        return self._asked[1]


def _ask(base_url: str, model: str, key: str | None) -> Served:
    """It sends the model's name and nothing else. Ollama is known by its replies, whatever the user called it."""
    if re.search(r"[-:]cloud$", model, re.IGNORECASE):
        return Served(is_forwarded=True)
    root = base_url.rstrip("/").removesuffix("/v1")
    headers = {"authorization": f"Bearer {key.strip()}"} if key else {}
    with httpx2.Client(timeout=_SECONDS, headers=headers, trust_env=not is_loopback(root)) as client:

        def read(url: str, body: dict[str, str] | None = None) -> dict[str, Any]:
            response = client.post(url, json=body) if body else client.get(url)
            is_json = response.is_success and "json" in response.headers.get("content-type", "")
            return found if is_json and isinstance(found := response.json(), dict) else {}

        listed = _entries(read(f"{base_url.rstrip('/')}/models"), "data")
        entry = next((one for one in listed if one.get("id") == model), listed[0] if len(listed) == 1 else {})
        if entry.get("owned_by") == "llamacpp":
            return Served(_whole(read(f"{root}/props").get("default_generation_settings", {}).get("n_ctx")), True)
        running = read(f"{root}/api/ps")
        if entry.get("owned_by") in _OWN_WEIGHTS or not ("models" in running or read(f"{root}/api/tags")):
            return Served(_whole(entry.get("max_model_len")), entry.get("owned_by") in _OWN_WEIGHTS)
        shown = read(f"{root}/api/show", {"model": model})
    if shown.get("remote_host") or shown.get("remote_model"):
        return Served(is_forwarded=True)
    loaded = [one for one in _entries(running, "models") if one.get("name") in (model, f"{model}:latest")]
    stated = re.search(r"num_ctx\s+(\d+)", str(shown.get("parameters")))
    return Served(int(stated[1]) if stated else _whole(loaded[0].get("context_length")) if loaded else None, True)


def _entries(reply: dict[str, Any], name: str) -> list[dict[str, Any]]:
    return [one for one in reply.get(name) or () if isinstance(one, dict)]


def _whole(value: Any) -> int | None:
    return value if isinstance(value, int) and value > 0 else None
