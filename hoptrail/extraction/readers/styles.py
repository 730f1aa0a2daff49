"""The little of CSS that says what a piece of HTML is: hidden, struck, emphasised, a block, or the start of a page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

_LENGTH = re.compile(r"(?<![\d.])(\d{1,4}(?:\.\d{1,9})?|\.\d{1,9})(pt|px|em|rem|%|in)")
_POINTS = {"pt": 1.0, "px": 0.75, "em": 12.0, "rem": 12.0, "%": 0.12, "in": 72.0}
_COMMENT = re.compile(r"/\*.*?(?:\*/|$)|<!--|-->", re.S)
_CLASS_SELECTOR = re.compile(r"\s*([a-zA-Z]\w*)?\.([\w-]+)\s*")
_NEW_PAGE = ("always", "page", "left", "right")


class Style(NamedTuple):
    """None means that the property is inherited."""

    hidden: bool = False
    bold: bool | None = None
    marked: bool | None = None
    size: float | None = None
    inline: bool | None = None
    raised: bool = False
    struck: bool = False
    spaced: bool = False  # set apart from its neighbours by padding, in place of a space
    page_before: bool = False
    page_after: bool = False


def _points(value: str) -> float | None:
    found = _LENGTH.search(value)
    return float(found[1]) * _POINTS[found[2]] if found else None


def class_rules(sheet: str) -> Iterator[tuple[str, str]]:
    """The rules of a style sheet for "tag.class" or ".class". Those inside `@media` and the like hold only at times."""
    depth, selectors, above = 0, "", ""
    for part in re.split(r"([{}])", _COMMENT.sub("", sheet)):
        if part == "{" and (depth := depth + 1) == 1:
            selectors = above.rpartition(";")[2]
        elif part == "}" and (depth := max(depth - 1, 0)) == 0:
            for found in filter(None, map(_CLASS_SELECTOR.fullmatch, selectors.split(","))):
                yield f"{(found[1] or '').lower()}.{found[2]}", above
        above = part


@lru_cache(maxsize=4096)
def parse_style(css: str) -> Style:
    rules = {name.strip(): value.strip() for name, _, value in (rule.partition(":") for rule in css.lower().split(";"))}
    font, display = rules.get("font", ""), rules.get("display", "")
    weight = rules.get("font-weight") or ("bold" if "bold" in font else "")
    marks = f"{font} {rules.get('font-style', '')} {rules.get('text-decoration', '')}"
    marks += rules.get("text-decoration-line", "")
    gaps = (_points(rules.get(name, "")) or 0 for name in ("padding-left", "margin-left", "padding-right"))
    return Style(
        hidden=display.startswith("none") or rules.get("visibility") == "hidden",
        bold=weight.startswith(("bold", "6", "7", "8", "9")) if weight else None,
        marked=True if "italic" in marks or "underline" in marks else None,
        size=_points(rules.get("font-size", font)),
        inline=display.startswith("inline") if display else None,
        raised=rules.get("vertical-align") == "super" or rules.get("top", "").startswith("-"),
        struck="line-through" in marks,
        spaced=max(gaps) > 2 or display == "inline-block",
        page_before=rules.get("page-break-before", rules.get("break-before")) in _NEW_PAGE,
        page_after=rules.get("page-break-after", rules.get("break-after")) in _NEW_PAGE,
    )
