"""The sets of review columns that ship with hoptrail. Each is a text file with one column a line."""

from __future__ import annotations

from pathlib import Path

from hoptrail.core.errors import HoptrailError


def playbook_names() -> list[str]:
    return sorted(path.stem for path in Path(__file__).parent.glob("*.txt"))


def playbook(name: str) -> list[str]:
    """The columns for "commercial" contracts, an "nda", or a "credit" or "merger" agreement."""
    if name not in playbook_names():
        raise HoptrailError(f"There is no playbook {name!r:.80}. There are: {', '.join(playbook_names())}.")
    return Path(__file__).with_name(f"{name}.txt").read_text("utf-8").splitlines()
