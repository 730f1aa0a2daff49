"""Starts a Ray node that reports to nobody."""

from __future__ import annotations

import os
from collections.abc import Sequence

from hoptrail.core.errors import HoptrailError


def silence_ray() -> None:
    """For the nodes that this process starts."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        from ray._private.node import Node
    except ImportError as error:
        raise HoptrailError("To start Ray, install hoptrail with its `ray` extra.") from error
    if not hasattr(Node, "start_api_server"):
        raise HoptrailError("This version of Ray cannot be kept from reporting its use. Install Ray 2.61.")
    # Even with the dashboard and statistics off, this server asks cloud metadata addresses, and reports that they are.
    Node.start_api_server = lambda *_, **__: None  # type: ignore[method-assign]


def start_node(options: Sequence[str]) -> None:
    """`options` are those of `ray start`."""
    silence_ray()
    from ray.scripts.scripts import start

    # On a machine that seems to have TPUs, Ray would ask a cloud metadata address about them.
    start.main(['--resources={"TPU": 0}', "--include-dashboard=false", *options], prog_name="hoptrail ray-start")
