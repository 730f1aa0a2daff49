"""The settings of Word's styles, paragraphs, runs and lists."""

from __future__ import annotations

from lxml.etree import _Element as Element

from hoptrail.extraction.readers.packages import local_name

OFF = ("0", "false", "off", "none")

Properties = dict[str, str]


def attribute(element: Element, name: str) -> str:
    return element.get(element.tag[: element.tag.find("}") + 1] + name, "")


def properties(element: Element | None) -> Properties:
    """The settings below an element, by name, however they are nested."""
    found: Properties = {}
    for child in () if element is None else element:
        name = local_name(child)
        # A tracked change holds the settings as they were, and a table style those of single rows and columns.
        if not name.endswith("Change") and name != "tblStylePr":
            found |= {name: attribute(child, "val")} | properties(child)
    return found


def integer(text: str, default: int) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else default
