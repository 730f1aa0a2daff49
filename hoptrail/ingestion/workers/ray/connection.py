"""Joins a running Ray cluster, or says quickly why it cannot. It never starts one."""

from __future__ import annotations

import logging
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from hoptrail.core.errors import HoptrailError

CONNECT_SECONDS = 5.0
_ONE_ATTEMPT = "RAY_gcs_server_port_wait_time_s"  # or Ray tries twenty times
_REMEDY = (
    "Check the address with `ray status`, and that this machine is a node (`hoptrail ray-start --address=HOST:PORT`)."
)


@contextmanager
def joined(address: str) -> Iterator[None]:
    """A connection that the caller has made already is used, and left open."""
    endpoint = _endpoint(address)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError as error:
        raise HoptrailError("To ingest on Ray, install hoptrail with its `ray` extra.") from error
    if ray.is_initialized():
        if endpoint and "://" not in address:
            _check_same(address, endpoint, ray.get_runtime_context().gcs_address)
        yield
        return
    if endpoint:
        try:
            socket.create_connection(endpoint, CONNECT_SECONDS).close()
        except OSError as error:
            raise HoptrailError(f"No Ray cluster answers at {address} ({error.strerror or error}). {_REMEDY}") from None
    on_sigterm, attempts = signal.getsignal(signal.SIGTERM), os.environ.get(_ONE_ATTEMPT)
    try:
        os.environ.setdefault(_ONE_ATTEMPT, "1")
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except Exception as error:  # Ray raises built-in errors of many kinds here
            cause = str(error).strip().partition("\n")[0]
            raise HoptrailError(f"Cannot join the Ray cluster at {address} ({cause}). {_REMEDY}") from error
        yield
    finally:
        ray.shutdown()
        if attempts is None:
            os.environ.pop(_ONE_ATTEMPT, None)
        if on_sigterm is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)  # Ray puts its own in


def _endpoint(address: str) -> tuple[str, int] | None:
    if address == "auto":
        return None
    if isinstance(address, str):
        with suppress(ValueError):
            parts = urlsplit(address if "://" in address else f"ray://{address}")
            if parts.scheme == "ray" and parts.hostname and parts.port and "@" not in parts.netloc and not parts.path:
                return parts.hostname, parts.port
    raise HoptrailError("The Ray address must be HOST:PORT, ray://HOST:PORT or 'auto'.")


def _check_same(address: str, endpoint: tuple[str, int], current: str) -> None:
    def hosts(name: str) -> set[object]:
        try:
            return {found[4][0] for found in socket.getaddrinfo(name, None)}
        except OSError:
            return {name}

    host, port = endpoint
    head = urlsplit(f"ray://{current}")
    is_local = host in ("localhost", "127.0.0.1", "::1")  # which Ray replaces with the node's own address
    if port != head.port or not (is_local or hosts(host) & hosts(head.hostname or "")):
        raise HoptrailError(
            f"This process is connected to the Ray cluster at {current}, not {address}. "
            "Give ray='auto' to use that one, or call ray.shutdown() first."
        )
