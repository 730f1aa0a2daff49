"""What each column of a table is headed by, where a heading stands over several."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hoptrail.extraction.context.profile import named_in
from hoptrail.extraction.tables.periods import dates_in, without_period
from hoptrail.extraction.tables.units import NOTE_MARKS, printed, scale_in

_CHANGE = re.compile(r"(?i)\b(?:change|variance|increase|decrease)\b")
_YEAR = re.compile(r"(?:19[7-9]\d|20[0-6]\d)(?:\d|\W*\(\w\))?")
_UNIT_ONLY = re.compile(
    r"(?i)(?:[\W\d]|\b(?:in|of|and|amounts?|dollars?|euros?|US|U\.S|USD|EUR|GBP|RMB|[A-Z]{1,2}(?=\$)|thousands?|millions?"
    r"|billions?|m|bn|000s?|unaudited|except\b[^)]*)\b)*"
)
_AND_ITS_GROUP = re.compile(r"(?i)\W*(?:and (?:its |consolidated )?subsidiar\w+(?: companies)?)?\W*")


def company_in(line: str) -> str:
    """The company that a line names, if it says nothing else."""
    name = named_in(line) if 4 < len(line) < 100 and line[0].isalnum() else ""
    return name if name and _AND_ITS_GROUP.fullmatch(line.replace(name, "")) else ""


def is_figure(text: str) -> bool:
    return printed(text) is not None and not _YEAR.fullmatch(text)


def is_unit_label(text: str) -> bool:
    return (
        len(text) < 120
        and "%" not in text
        and not dates_in(text)
        and bool(_UNIT_ONLY.fullmatch(text))
        and (bool(scale_in(text)) or not re.search(r"\d", text))
    )


def column_paths(lines: Sequence[Sequence[str]], columns: Sequence[int]) -> dict[int, tuple[str, ...]]:
    """For each column of figures, its headings from the top down."""
    paths: dict[int, tuple[str, ...]] = dict.fromkeys(columns, ())
    for line in reversed(lines):
        texts = {at: text for at, text in enumerate(line) if at and text}
        if len(texts) == 1 and any(paths.values()) and company_in(*texts.values()):
            continue  # the page's head
        if texts and _spans(texts, paths):
            spread = _spread(texts, columns, paths)
            # A column of changes is of no one year.
            texts = {
                at: text
                for at, text in spread.items()
                if at in texts or not (dates_in(text) and _CHANGE.search(" ".join(paths[at])))
            }
        paths = {at: (*filter(None, [NOTE_MARKS.sub("", texts.get(at, ""))]), *path) for at, path in paths.items()}
    return {at: tuple(dict.fromkeys(path)) for at, path in paths.items()}


def _spans(texts: dict[int, str], below: dict[int, tuple[str, ...]]) -> bool:
    """A heading with blanks beside it is over those too if it is a period or a unit, or if they need telling apart."""
    if all(at in texts for at in below):
        return False
    is_general = all(not without_period(text) or is_unit_label(text) for text in texts.values())
    if not any(below.values()):
        return is_general and len(set(texts.values())) == 1
    is_dated = any(not without_period(text) for text in texts.values())
    is_over_dates = len(texts) == 1 and all(path and not without_period(" ".join(path)) for path in below.values())
    return is_dated or is_over_dates or is_general or len(set(below.values())) < len(below)


def _spread(texts: dict[int, str], columns: Sequence[int], below: dict[int, tuple[str, ...]]) -> dict[int, str]:
    runs = [(at, text) for at, text in texts.items() if texts.get(at - 1) != text]
    # The headings below repeat under each one above: "2023, 2022, 2023, 2022".
    groups: list[list[int]] = [[]]
    for at in columns:
        if any(below[at] == below[other] for other in groups[-1]):
            groups.append([])
        groups[-1].append(at)
    if len(groups) == len(runs):
        return {at: text for group, (_, text) in zip(groups, runs, strict=True) for at in group}
    size, left = divmod(len(columns), len(runs))
    if not left and all(columns[n * size] - 1 <= at <= columns[(n + 1) * size - 1] for n, (at, _) in enumerate(runs)):
        return {at: runs[n // size][1] for n, at in enumerate(columns)}
    return {at: next((text for start, text in reversed(runs) if start <= at), runs[0][1]) for at in columns}
