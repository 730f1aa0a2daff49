"""The little of CSS that says what a piece of HTML is: hidden, emphasised, a block, or the start of a page."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

_LENGTH = re.compile(r"(?<![\d.])(\d{1,4}(?:\.\d{1,9})?|\.\d{1,9})(pt|px|em|rem|%|in)")
_POINTS = {"pt": 1.0, "px": 0.75, "em": 12.0, "rem": 12.0, "%": 0.12, "in": 72.0}
_NEW_PAGE = ("always", "page", "left", "right")


class Style(NamedTuple):
    """None means that the property is inherited."""

    hidden: bool = False
    bold: bool | None = None
    marked: bool | None = None
    size: float | None = None
    inline: bool | None = None
    raised: bool = False
    spaced: bool = False  # set apart from its neighbours by padding, in place of a space
    page_before: bool = False
    page_after: bool = False


def _points(value: str) -> float | None:
    found = _LENGTH.search(value)
    return float(found[1]) * _POINTS[found[2]] if found else None


@lru_cache(maxsize=4096)
def parse_style(css: str) -> Style:
    rules = {name.strip(): value.strip() for name, _, value in (rule.partition(":") for rule in css.lower().split(";"))}
    font, display = rules.get("font", ""), rules.get("display", "")
    weight = rules.get("font-weight") or ("bold" if "bold" in font else "")
    marks = f"{font} {rules.get('font-style', '')} {rules.get('text-decoration', '')}"
    gaps = (_points(rules.get(name, "")) or 0 for name in ("padding-left", "margin-left", "padding-right"))
    return Style(
        hidden=display.startswith("none") or rules.get("visibility") == "hidden",
        bold=weight.startswith(("bold", "6", "7", "8", "9")) if weight else None,
        marked=True if "italic" in marks or "underline" in marks else None,
        size=_points(rules.get("font-size", font)),
        inline=display.startswith("inline") if display else None,
        raised=rules.get("vertical-align") == "super" or rules.get("top", "").startswith("-"),
        spaced=max(gaps) > 2 or display == "inline-block",
        page_before=rules.get("page-break-before", rules.get("break-before")) in _NEW_PAGE,
        page_after=rules.get("page-break-after", rules.get("break-after")) in _NEW_PAGE,
    )
