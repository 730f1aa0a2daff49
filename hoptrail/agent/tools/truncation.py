"""Keeps a tool's result within a size, and says what was left out."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json


def bounded(result: dict[str, Any], room: int) -> dict[str, Any]:
    """As plain JSON of about `room` bytes. Small fields stay whole, large ones share the rest, and each cut is told."""
    plain: dict[str, Any] = json.loads(to_json(result, fallback=str, inf_nan_mode="null", bytes_mode="hex"))
    earlier, cuts = plain.pop("cut_short", ""), []
    for done, name in enumerate(sorted(plain, key=lambda name: _size(plain[name]))):
        value, share = plain[name], room // (len(plain) - done)
        if isinstance(value, list | str) and _size(value) > share:
            plain[name] = value[: _fitting(value, share)]
            unit = " characters" if isinstance(value, str) else ""
            cuts.append(f"{name} has the first {len(plain[name])} of {len(value)}{unit}")
        room -= _size(plain[name])
    told = f"{earlier} {'; '.join(cuts)}. Ask for less.".strip() if cuts else earlier
    return {"cut_short": told, **plain} if told else plain


def _fitting(items: Sequence[Any], room: int) -> int:
    for count, item in enumerate(items):
        room -= _size(item) + (-2 if isinstance(items, str) else 1)
        if room < 2:
            return count
    return len(items)


def _size(value: Any) -> int:
    return len(to_json(value))
