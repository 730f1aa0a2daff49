"""Results as HTML, Markdown, DOCX, XLSX and drawings. The libraries for those load when one is first needed."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from hoptrail.core.display import RENDERERS


def to_html(value: object) -> str:
    """A result as a notebook shows it. Long lists are shortened, and say so."""
    from hoptrail.reporting.rendering.cards import card_of
    from hoptrail.reporting.rendering.html import fragment

    return fragment(card_of(value))


def export(results: Any, path: str | os.PathLike[str], *, title: str = "") -> Path:
    """Write a result, a table, a graph or a list of them, in the format that the file's suffix names."""
    from hoptrail.reporting.exports.writing import write

    return write(results, Path(path).expanduser(), title)


RENDERERS.to_html, RENDERERS.export = to_html, export
