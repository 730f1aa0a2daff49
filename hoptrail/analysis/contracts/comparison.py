"""What changed between two versions of a document, section by section."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz, process

from hoptrail.extraction.contracts.contract import Contract
from hoptrail.extraction.structure.sections import SEPARATOR
from hoptrail.extraction.text.amounts import amounts
from hoptrail.extraction.text.dates import FULL_DATE
from hoptrail.extraction.text.sentences import sentence_spans

ALIKE = 62  # out of 100, for two sentences to be one that was edited
NEAREST = 200  # sentences, among which an edited one's earlier form is looked for
CHANGES = ("figure", "changed", "added", "removed")
_NUMBERING = re.compile(
    r"^(?:(?i:section|clause|article) )?(?:\d{1,2}(?:\.\d{1,2})+\.?|\d{1,2}\.|\(\w{1,4}\))(?:\s+|$)"
)
_CITED = re.compile(r"(?i)\b(?:section|clause|article|note|page)s? [\d.]+")


class Line(NamedTuple):
    """A sentence, or a row of a table."""

    key: str  # without its number, so that renumbering is no change
    text: str
    section: str
    page: int | None


class Change(NamedTuple):
    change: str
    before: Line | None
    after: Line | None


def changes(old: Contract, new: Contract, *, is_numbered: bool) -> list[Change]:
    """Changed figures first, and otherwise in the order of the text. Text that has only moved is left out."""
    before, after = (list(_lines(one, is_numbered)) for one in (old, new))
    places: dict[str, list[int]] = defaultdict(list)
    for at, line in enumerate(before):
        places[line.key].append(at)
    anchors = [places[line.key].pop(0) if places[line.key] else None for line in after]
    left = {at: before[at].key for own in places.values() for at in own}
    found, near = [], 0
    for line, anchor in zip(after, anchors, strict=True):
        if anchor is not None:
            near = anchor
            continue
        nearby = {at: left[at] for at in range(max(near - NEAREST, 0), near + NEAREST) if at in left}
        if best := process.extractOne(line.key, nearby, scorer=fuzz.ratio, score_cutoff=ALIKE):
            near = best[2]
            del left[near]
            found.append(
                Change(
                    "figure" if _figures_differ(before[near].key, line.key, is_numbered) else "changed",
                    before[near],
                    line,
                )
            )
        else:
            found.append(Change("added", None, line))
    found += [Change("removed", before[at], None) for at in sorted(left)]
    return sorted(found, key=lambda one: one.change != "figure")


def _lines(contract: Contract, is_numbered: bool) -> Iterator[Line]:
    for part in contract.parts(0, len(contract.text)):
        for row in re.finditer(r".+", part.text) if " | " in part.text else re.finditer(r"(?s).+", part.text):
            for start, end in [(0, len(row[0]))] if " | " in row[0] else sentence_spans(row[0]):
                text = row[0][start:end].strip()
                if key := " ".join(_NUMBERING.sub("", text).replace("’", "'").split()):
                    clauses = contract.clauses_at(part.start + row.start() + end - 1) if is_numbered else []
                    title = next((one.title for one in reversed(clauses) if one.title), "")
                    section = (
                        f"{clauses[-1].number} {title}".strip()
                        if clauses
                        else SEPARATOR.join(part.chunk.section.split(SEPARATOR)[-2:])
                    )
                    yield Line(key, text, section, part.chunk.page_of(text))


def _figures_differ(before: str, after: str, is_numbered: bool) -> bool:
    """A report's date that has only moved on, or a clause that is cited by a new number, is no figure."""

    def figures(text: str) -> Sequence[object]:
        found = amounts(_CITED.sub("", text if is_numbered else re.sub(FULL_DATE, "", text)))
        return [
            (one.digits, one.scale, one.signs[0]) for one in found if not (one.is_bare and 1900 < one.digits < 2100)
        ]

    return figures(before) != figures(after)
