"""Plain text, whether it has one paragraph to a line or was wrapped for a terminal."""

from __future__ import annotations

import re
from itertools import groupby, pairwise

from hoptrail.extraction.blocks import Block
from hoptrail.extraction.readers.characters import LineJoiner, blank_leaders, printable, repair, squeeze, unify_newlines
from hoptrail.extraction.readers.debris import split_at_debris, strip_star_pages
from hoptrail.extraction.readers.drafts import (
    ITEM_START,
    MARKER,
    StyledBlock,
    ends_sentence,
    ends_with_company,
    with_bullet,
)
from hoptrail.extraction.readers.limits import MAX_PAGES, check_count
from hoptrail.extraction.readers.pages import assemble, strip_furniture
from hoptrail.extraction.readers.tables import PlacedCell, build_table

_RULE = re.compile(r"[-_=*~+| \t]{3,}")
_CELL = re.compile(r"\S+(?:(?: |(?<=[.:])  )\S+)*")
_FIELD = re.compile(r"[A-Z][\w-]{1,15}(?: \w{1,15})?:\s|/s/")
# Converters that put a whole page on one line leave a run of spaces where a paragraph ended.
_LOST_BREAK = re.compile(
    r"(?:(?<=[a-z)”][.;:])|(?<=\.[”)])|(?<=; and)|(?<=; or))(?<!By:)(?<!Name:)(?<!Title:)\s{3,}"
    r"|(?<=[A-Z]{4})\s{3,}(?=[A-Z][a-z]|\d\.\d)|(?<=[a-z]{2})\s{3,}(?=[A-Z]{4})"
    r"|(?<=[a-z]\.)\s{2}(?=\([a-z]{1,3}\) |Section \d)"
)
LONG_LINE = 300
_MARGINS = range(60, 133)  # the widths at which people wrap text
SHORT_TEXT = 3_000  # given text up to this length is a passage: it has no pages and no headings


def _wrap_width(text: str) -> int | None:
    """The width at which the text was wrapped, if enough of its lines stop in mid-sentence."""
    lines = [line.strip() for line in text.split("\n")]
    pairs = [(line, following) for line, following in pairwise(lines) if len(line) > 30 and following]
    cut = sorted(
        len(line)
        for line, following in pairs
        if not ends_sentence(line) and (following[0].islower() or line.rpartition(" ")[2].islower())
        if not ITEM_START.match(following)
    )
    lower = sum(following[0].islower() for _, following in pairs)
    return cut[len(cut) // 2] if cut and lower and len(cut) >= len(pairs) / 4 else _width_by_margin(text)


def _width_by_margin(text: str) -> int | None:
    """The width of a short text whose every wrap falls before a capital: its prose runs up to one margin."""
    lines = [line.strip() for line in text.split("\n")]
    margin = max(map(len, lines))
    if margin not in _MARGINS or len(text) > SHORT_TEXT:
        return None
    for index, (line, following) in enumerate(pairwise(lines)):
        is_full = len(line) + len(following.partition(" ")[0]) >= margin
        is_prose = len(re.findall(r" [a-z]+\b", line)) > 3 and not re.search(r"\t|   ", line)
        is_headline = not index and ". " not in line
        is_cut = not ends_sentence(line) and ends_sentence(following) and not ITEM_START.match(following)
        if is_full and is_prose and is_cut and not is_headline:
            return margin
    return None


def _cells(line: str) -> list[PlacedCell]:
    if "\t" in line.strip():
        return [PlacedCell(squeeze(text), at, at + 1) for at, text in enumerate(line.split("\t")) if text.strip()]
    spaced = blank_leaders(line)
    return [PlacedCell(squeeze(found[0]), found.start(), found.end()) for found in _CELL.finditer(spaced)]


def _as_table(lines: list[str]) -> list[StyledBlock]:
    """The lines as a table if most of them have gaps, and the gaps line up."""
    if len(lines) < 2 or max(map(len, lines)) > LONG_LINE:
        return []
    rows = [_cells(line) for line in lines]
    split = [row for row in rows if len(row) > 2 or (len(row) == 2 and not MARKER.fullmatch(row[0].text))]
    in_line = sum(
        a[0].right <= b[1].left and b[0].right <= a[1].left and a[-1].left < b[-1].right and b[-1].left < a[-1].right
        for a, b in pairwise(split)
    )
    wide = any("   " in line.strip() or "\t" in line.strip() or "...." in line for line in lines)
    return build_table(rows) if wide and 2 * len(split) > len(rows) and 2 * in_line >= len(split) else []


def _paragraphs(lines: list[str], width: int | None, joiner: LineJoiner) -> list[str]:
    parts: list[list[str]] = []
    last = ""
    for line in lines:
        text = squeeze(line)
        fits = width is None or len(last) + len(text.partition(" ")[0]) < 0.85 * min(width, 90)
        closed = ends_sentence(last) and not ends_with_company(last)
        item = ITEM_START.match(text) and (fits or ends_sentence(last) or text[0] in "•-*")
        if not last or item or (fits and closed and len(last) > 40 and not text[0].islower()):
            parts.append([])
        elif width and not _FIELD.match(text) and (not fits or text[0].islower() or len(last) < 6):
            parts[-1][-1] = joiner.before(parts[-1][-1], text)
        elif max(len(last), len(text)) > 100 or (last.isupper() and len(parts[-1]) == 1 and ends_sentence(text)):
            parts.append([])
        else:
            parts[-1].append("\n")
        pieces = _LOST_BREAK.split(line.strip()) if len(line) > LONG_LINE or "/s/" in line else [line]
        parts[-1].append(squeeze(pieces[0]))
        parts.extend([squeeze(piece)] for piece in pieces[1:])
        last = text
    return ["".join(part) for part in parts]


def _drafts(page: str, width: int | None, joiner: LineJoiner) -> list[StyledBlock]:
    lines = (line for line in page.split("\n") if not (line.strip() and _RULE.fullmatch(line)))
    drafts: list[StyledBlock] = []
    for filled, group in groupby(lines, key=lambda line: bool(line.strip())):
        if filled:
            run = list(group)
            drafts += _as_table(run) or [
                StyledBlock("paragraph", with_bullet(text)) for text in _paragraphs(run, width, joiner)
            ]
    return drafts


def _is_tabular(lines: list[str], index: int) -> bool:
    return sum(len(_cells(line)) > 1 for line in lines[max(index - 1, 0) : index + 2]) > 1 and (
        len(_cells(lines[index])) > 1
    )


def _without_furniture(pages: list[str]) -> list[str]:
    # Blank lines ride on the line before them, so that they neither count as a page's edge nor get lost.
    lines = [re.findall(r"^.*\S.*(?:\n[^\S\n]*$)*", page, flags=re.M) for page in map(_trim_lines, pages)]
    return ["\n".join(page) for page in strip_furniture(lines, squeeze, _is_tabular)]


def _trim_lines(page: str) -> str:
    return "\n".join(line.rstrip() for line in page.split("\n"))


def read_text(text: str) -> list[Block]:
    """The blocks of a text file. Form feeds, if it has any, give page numbers."""
    text = strip_star_pages(repair(text)).replace("\xa0", " ")
    check_count(text.count("\f"), MAX_PAGES, "pages")
    numbered = "\f" in text.strip()
    pages = _without_furniture(text.split("\f")) if numbered else split_at_debris(text)
    width, joiner = _wrap_width(text), LineJoiner(text)
    return assemble([_drafts(page, width, joiner) for page in pages], joiner, numbered=numbered)


def read_given_text(text: str) -> list[Block]:
    """The blocks of text that a user gave directly. A passage keeps its wording, and has only paragraphs."""
    text = printable(unify_newlines(text))
    if "\n" in text and len(text) > SHORT_TEXT:
        return read_text(text)
    if "\n" in text and (width := _wrap_width(text)):
        runs = groupby(text.split("\n"), key=lambda line: bool(line.strip()))
        joiner = LineJoiner(text)
        paragraphs = [part for filled, run in runs if filled for part in _paragraphs(list(run), width, joiner)]
    else:
        paragraphs = [squeeze(line) for line in text.split("\n")]
    return [Block("paragraph", paragraph) for paragraph in paragraphs if paragraph]
