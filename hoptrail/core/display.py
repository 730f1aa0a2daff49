"""How a value draws itself in Jupyter and saves itself. `reporting` fills in the functions that do it."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

LONGEST_PLAIN_TEXT = 5000


class Renderers:
    to_html: Callable[[Any], str]
    export: Callable[[Any, str | os.PathLike[str]], Path]


RENDERERS = Renderers()


class Displayed:
    """A result that renders in a notebook and can be saved."""

    def _repr_html_(self) -> str:
        return RENDERERS.to_html(self)

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        """A notebook also stores each output as plain text, which for a large result would run to megabytes."""
        if hasattr(self, "_repr_pretty_") or len(text := repr(self)) <= LONGEST_PLAIN_TEXT:
            return {}
        return {"text/plain": f"{text[:LONGEST_PLAIN_TEXT]} … ({len(text) - LONGEST_PLAIN_TEXT:,} more characters)"}

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write it in the format that the file's suffix names."""
        return RENDERERS.export(self, path)
