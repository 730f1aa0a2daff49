"""Page debris in text that has lost its pages: numbers, rules and running lines, found by how they recur."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import accumulate, pairwise
from statistics import median

from hoptrail.extraction.readers.characters import squeeze
from hoptrail.extraction.readers.drafts import ITEM_START, ends_sentence
from hoptrail.extraction.readers.pages import MAX_FURNITURE_CHARACTERS, PAGE_NUMBER

_DIGITS = re.compile(r"\d{1,9}")
_TRAILING_NUMBER = re.compile(r"\s(\d{1,3})$")
_TRAILING_FOLIO = re.compile(r"\s- ?(?:\d{1,3}|[ivx]{1,5}) ?-$")
_DIVISION = re.compile(r"[|#]|(?:article|section|item|note|exhibit|schedule|chapter|part)\b", re.I)
_STAR_PAGE = re.compile(r"\[\*{1,3}\d{1,5}\] ?")
MIN_RECURRENCES = 3
PAGE_CHARACTERS = (200, 15_000)  # how far apart page breaks can plausibly be
NEIGHBOURHOOD = 16  # lines


def strip_star_pages(text: str) -> str:
    """Without the marks ("[*7]") by which court reports cite their pages."""
    return _STAR_PAGE.sub("", text) if "[*" in text else text


def _counts_pages(texts: list[str]) -> bool:
    if len(texts) < 4 or not (PAGE_NUMBER.fullmatch(texts[0]) or len(texts[0].split()) > 3) or ends_sentence(texts[0]):
        return False
    steps = (
        any(int(b) - int(a) == 1 for a, b in zip(_DIGITS.findall(x)[-2:], _DIGITS.findall(y)[-2:], strict=False))
        for x, y in pairwise(texts)
    )
    return sum(steps) > 0.6 * len(texts)


def _find(lines: list[str]) -> set[int]:
    offsets = list(accumulate(map(len, lines)))
    groups: dict[str, list[int]] = defaultdict(list)
    texts = [squeeze(line) for line in lines]
    for index, text in enumerate(texts):
        if PAGE_NUMBER.fullmatch(text):
            groups["#"].append(index)
        elif 0 < len(text) <= MAX_FURNITURE_CHARACTERS and not _DIVISION.match(text) and not ITEM_START.match(text):
            key = _DIGITS.sub("#", text)
            if "#" in key or not key.islower():
                groups[key].append(index)
    low, high = PAGE_CHARACTERS
    spaced = [
        indexes
        for indexes in groups.values()
        if len(indexes) >= MIN_RECURRENCES
        and low <= median(offsets[b - 1] - offsets[a] for a, b in pairwise(indexes)) <= high
    ]
    candidates = {index for indexes in spaced for index in indexes}

    def neighbour(index: int, step: int) -> str:
        near = range(index + step, min(max(index + step * NEIGHBOURHOOD, -1), len(lines)), step)
        return next((texts[other] for other in near if texts[other] and other not in candidates), "")

    def interrupts(index: int) -> bool:
        # A line of the sentence itself is as long as its neighbours, and is not set off from them.
        before, after, text = neighbour(index, -1), neighbour(index, 1), texts[index]
        set_off = not all(texts[max(index - 1, 0) : index + 2]) or len(text) < 0.7 * len(before)
        return set_off and len(before) > 30 and not ends_sentence(before) and after[:1].islower()

    debris: set[int] = set()
    for indexes in spaced:
        inside = sum(map(interrupts, indexes))
        if inside >= max(2, len(indexes) / 10) or _counts_pages([texts[index] for index in indexes]):
            debris.update(indexes)
    # What nearly always comes with debris is debris too.
    for indexes in spaced:
        beside = sum(any(index + step in debris for step in range(-NEIGHBOURHOOD // 2, 9)) for index in indexes)
        if len(indexes) >= 8 and beside > 0.9 * len(indexes):
            debris.update(indexes)
    return debris


def split_at_debris(text: str) -> list[str]:
    """The stretches of text between the debris of page breaks."""
    lines = text.split("\n")
    debris = _find(lines)
    stretches: list[list[str]] = [[]]
    for index, line in enumerate(lines):
        if index in debris:
            stretches.append([])
        else:
            stretches[-1].append(line)
    pages = [page for stretch in stretches if (page := "\n".join(stretch).rstrip().lstrip("\n"))]
    # A page number may have been run into the page's last line.
    if debris:
        pages = [_TRAILING_FOLIO.sub("", page).rstrip() for page in pages]
    numbers = [int(found[1]) if (found := _TRAILING_NUMBER.search(page[-8:])) else -9 for page in pages]
    padded = [-9, *numbers, -9]
    return [
        page.removesuffix(str(number)).rstrip() if before + 1 == number or number == after - 1 else page
        for page, before, number, after in zip(pages, padded, numbers, padded[2:], strict=False)
    ]
