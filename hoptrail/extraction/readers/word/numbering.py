"""The labels of numbered clauses, which Word computes and does not store (ECMA-376, part 1, 17.9)."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass

from lxml.etree import _Element as Element

from hoptrail.extraction.readers.numerals import spell
from hoptrail.extraction.readers.word.properties import OFF, Properties, attribute, integer, properties


@dataclass
class _List:
    scheme: str  # lists of one scheme count on from each other
    levels: dict[int, Properties]
    restarts: dict[int, int]  # the number at which a level starts anew when this list is first used


def _by_level(parent: Element, name: str) -> dict[int, Properties]:
    return {integer(attribute(level, "ilvl"), 0): properties(level) for level in parent.iterfind("{*}" + name)}


class Numbering:
    def __init__(self, root: Element | None) -> None:
        self._lists: dict[str, _List] = {}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        if root is None:
            return
        schemes = {attribute(one, "abstractNumId"): one for one in root.iterfind("{*}abstractNum")}
        levels = {key: _by_level(scheme, "lvl") for key, scheme in schemes.items()}
        settings = {key: properties(scheme) for key, scheme in schemes.items()}
        of_style = {one["styleLink"]: key for key, one in settings.items() if one.get("styleLink")}
        for instance in root.iterfind("{*}num"):
            key, scheme = attribute(instance, "numId"), properties(instance).get("abstractNumId", "")
            scheme = of_style.get(settings.get(scheme, {}).get("numStyleLink", ""), scheme)
            overrides = _by_level(instance, "lvlOverride")
            own = {depth: level for depth, level in overrides.items() if "lvl" in level}
            starts = {depth: level["startOverride"] for depth, level in overrides.items() if "startOverride" in level}
            restarts = {depth: integer(start, 1) for depth, start in starts.items()}
            self._lists[key] = _List(scheme, levels.get(scheme, {}) | own, restarts)

    def next_label(self, paragraph: Properties, style_id: str) -> str:
        used = self._lists.get(paragraph.get("numId", ""))
        if used is None:
            return ""
        of_style = next((depth for depth, level in used.levels.items() if level.get("pStyle") == style_id), 0)
        depth = integer(paragraph.get("ilvl", ""), of_style)
        level = used.levels.get(depth)
        if level is None:
            return ""
        if level.get("numFmt") == "bullet":
            return "• "
        counts = self._count(used, depth)
        is_legal = level.get("isLgl", "0") not in OFF

        def number(found: re.Match[str]) -> str:
            index = int(found[1]) - 1
            style = used.levels.get(index, {}).get("numFmt", "")
            style = "decimal" if is_legal and style != "decimalZero" else style
            return spell(counts[index], style) if index in counts else ""

        label = re.sub(r"%([1-9])", number, level.get("lvlText", "")[:60])
        return f"{label} " if label.strip() else ""

    def _count(self, used: _List, depth: int) -> dict[int, int]:
        counts = self._counts[used.scheme]
        for index, level in used.levels.items():
            start = integer(level.get("start", ""), 1)
            if index == depth:
                counts[index] = used.restarts.pop(index, counts.get(index, start - 1) + 1)
            elif index < depth:
                counts[index] = used.restarts.pop(index, counts.get(index, start))
            elif depth < integer(level.get("lvlRestart", ""), index):
                counts.pop(index, None)
        return counts
