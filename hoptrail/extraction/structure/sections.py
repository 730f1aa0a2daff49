"""Which section each block of a document is in."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from hoptrail.extraction.blocks import Block
from hoptrail.extraction.structure.captions import is_table_label, statement_titled

SEPARATOR = " > "
CONTENTS = "Table of contents"
LONGEST_HEADING = 300

# A heading's rank is ten times its level, which leaves room for the divisions that no typeface tells apart.
_PART_RANK, _ITEM_RANK, _NOTE_RANK, _STATEMENT_RANK, _CLAUSE_RANK, _SUBCLAUSE_RANK = 10, 20, 25, 30, 70, 80
_DIVISION = re.compile(r"(?i)(part|item|article|section|note|exhibit|annex|schedule|appendix) ([\dA-Z][\dA-Z.()-]*)")
_TITLE_WORD = r"[A-Z\d“(][\w’'”()&/-]*[,;]?"
_SMALL_WORD = r"(?:of|the|and|or|an?|to|in|for|by|with|as|at|on|from|upon|under|after|before|not|etc|&)[,;]?"
_TITLE = rf"[A-Z][\w’'&/-]*[,;]?(?: (?:{_TITLE_WORD}|{_SMALL_WORD})){{0,15}}"
_CLAUSE = re.compile(
    rf"(?:^|(?<=[a-z)”][.:] )|(?<=\.[”)] )|(?<=[A-Z]{{3}} ))"
    rf"((?:(?:Section|SECTION) )?\d{{1,2}}\.\d{{1,2}}\.? {_TITLE})(?:\.(?= |$)|$)"
)
_SUBCLAUSE = re.compile(rf"(\([a-z]\) {_TITLE})\.(?= |$)")
_LETTERED = re.compile(r"\((?![ivx]\))[a-z]\) ")
_DEFINITION = re.compile(
    r"(?:\(\w{1,4}\) )?(?:An? |The term )?[“\"]([A-Za-z][^“”\"]{1,60})[”\"][^.;:]{0,90}?"
    r"\b(?:means?|ha(?:s|ve) the meaning|shall be deemed)\b"
)
_CONTENTS_HEADING = re.compile(r"(?i)(?:table of )?contents|index(?: to [\w ]{1,50})?")
_ATTACHMENT = re.compile(r"(?i)(?:exhibit|annex|schedule|appendix) ")
_PAGE = re.compile(r"(?:[A-Z]-)?\d{1,3}")
_RUN_ON_ENTRY = re.compile(r"[a-zA-Z.] (?:[A-Z]-)?\d{1,3} (?=(?i:section|article|item) |\d{1,2}\.\d)")
_ENTRY = re.compile(r"(?i)(?:part|item|article|section|note) \S+ [^\n]{0,120}[a-z)][ .]+(?:[A-Z]-)?\d{1,3}")
_SHORT_LINE = 120
_FEWEST_ENTRIES = 3


def split_at_clauses(blocks: Sequence[Block]) -> list[Block]:
    """A converter may have run numbered clauses into one paragraph. Each then starts its own."""
    return [part for block in blocks for part in (_parts(block) if block.kind == "paragraph" else [block])]


def _parts(block: Block) -> Iterator[Block]:
    starts = [0, *(found.start() for found in _CLAUSE.finditer(block.text) if found.start())]
    for start, end in zip(starts, [*starts[1:], len(block.text)], strict=True):
        page = next((page for at, page in reversed(block.page_breaks) if at <= start), block.page)
        breaks = [(at - start, page) for at, page in block.page_breaks if start < at < end]
        yield replace(block, text=block.text[start:end].rstrip(), page=page, page_breaks=breaks)


class Outline:
    """The open headings, as a document is read from its start."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._contents = _contents(blocks)
        self._open: list[tuple[int, str]] = []
        self._last: Block | None = None
        self.section = ""

    def is_contents(self, index: int) -> bool:
        return index in self._contents

    def restart(self) -> None:
        self._open = []

    def enter(self, index: int, block: Block) -> None:
        if index in self._contents:
            self.section = CONTENTS
            return
        if block.kind == "heading":
            self._enter_heading(block)
        elif block.kind == "paragraph":
            self._enter_paragraph(block.text)
        elif block.rows and block.rows[0]:
            self._enter_table(block.rows[0][0])
        self._last = block
        self.section = SEPARATOR.join(text for _, text in self._open)

    def _enter_heading(self, block: Block) -> None:
        text, rank = textwrap.shorten(block.text, LONGEST_HEADING, placeholder=" …"), block.level * 10
        if is_table_label(text) or (self._last is None and _ATTACHMENT.match(text)):  # the latter labels the whole file
            return
        if both := re.match(r"(?i)(part \w{1,4})\W+(item \d.*)", text):
            self._push(_PART_RANK, both[1])
            text, rank = both[2], _ITEM_RANK
        if division := _DIVISION.match(text):
            if division.end() == len(text) and any(_label(one) == _label(text) for _, one in self._open):
                return  # a running header
            is_inner = division[1].lower() == "note" or re.match(r"\d+\.\d", division[2]) or self._is_in("article")
            if is_inner and rank == _ITEM_RANK and division[1].lower() in ("note", "section"):
                rank = _NOTE_RANK
        elif (
            self._open and self._last and self._last.text == self._open[-1][1] and _DIVISION.fullmatch(self._last.text)
        ):
            # "ARTICLE VI", with its title on the next line.
            self._open[-1] = self._open[-1][0], f"{self._last.text} {text}"
            return
        self._push(rank, text)

    def _enter_table(self, corner: str) -> None:
        """A statement's title may be set so close to its columns that it is read as their first cell."""
        if re.search(r"(?i)consolidated", corner) and (kind := statement_titled(corner)):
            rank, heading = self._open[-1] if self._open else (0, "")
            if statement_titled(heading) != kind or kind == "other":
                self._push(max(rank, _STATEMENT_RANK), re.split(r" ?\(", corner)[0])

    def _enter_paragraph(self, text: str) -> None:
        if clause := _CLAUSE.match(text):
            # One document may set some of its clauses' titles as headings, and run others into their text.
            self._open = [(rank, one) for rank, one in self._open if not re.match(r"(?i)(?:section )?\d+\.\d", one)]
            self._push(_CLAUSE_RANK, clause[1])
            text = text[clause.end() :].lstrip()
        if defined := _DEFINITION.match(text):
            self._push(_SUBCLAUSE_RANK, f"“{defined[1].strip(' ,')}”")
        elif self._open and (subclause := _SUBCLAUSE.match(text)):
            self._push(_SUBCLAUSE_RANK, subclause[1])
        elif self._open and _LETTERED.match(text) and self._open[-1][1].startswith("("):
            self._open.pop()

    def _is_in(self, division: str) -> bool:
        return any(text.lower().startswith(division) for _, text in self._open)

    def _push(self, rank: int, text: str) -> None:
        self._open = [*(heading for heading in self._open if heading[0] < rank), (rank, text)]


def _label(heading: str) -> str:
    division = _DIVISION.match(heading)
    return division[0].lower().rstrip(".") if division else ""


def _contents(blocks: Sequence[Block]) -> set[int]:
    """The blocks that list sections with their pages, and the headings among them."""
    found = _lines_with_pages(blocks)
    start: int | None = None  # of the run of headings and short lines that leads up to here
    for index, block in enumerate(blocks):
        start = index if start is None else start
        if _lists_pages(block):
            lead = range(start, index)
            titled = [at for at in lead if _CONTENTS_HEADING.fullmatch(blocks[at].text)]
            if start - 1 in found:
                found.update(range(start, index + 1))
            elif titled or _lists_divisions(block):
                above = index - 1 if lead and _DIVISION.match(blocks[index - 1].text) else index
                found.update(range(titled[-1] if titled else above, index + 1))
            start = None
        elif start - 1 in found and index - start < 3 and _ATTACHMENT.match(block.text):
            found.update(range(start, index + 1))  # these are listed without pages
            start = None
        elif block.kind == "table" or (block.kind == "paragraph" and len(block.text) > _SHORT_LINE):
            start = None
    return found


def _lines_with_pages(blocks: Sequence[Block]) -> set[int]:
    """Contents that are set a line to a block, with the heading above them."""
    found: set[int] = set()
    for is_entry, group in groupby(range(len(blocks)), lambda at: bool(_ENTRY.fullmatch(blocks[at].text))):
        if is_entry and len(run := list(group)) >= _FEWEST_ENTRIES:
            is_titled = run[0] and _CONTENTS_HEADING.fullmatch(blocks[run[0] - 1].text)
            found.update(run, [run[0] - 1] if is_titled else [])
    return found


def _lists_pages(block: Block) -> bool:
    if block.kind != "table":
        return len(_RUN_ON_ENTRY.findall(block.text)) >= max(_FEWEST_ENTRIES, len(block.text) // 200)
    rows = [[cell for cell in row if cell] for row in block.rows]
    paged = [row for row in rows if len(row) > 1 and _PAGE.fullmatch(row[-1]) and re.search(r"[a-zA-Z]{3}", row[-2])]
    pages = [int(row[-1]) for row in paged if row[-1].isdigit()]
    return 2 * len(paged) > len(rows) and pages == sorted(pages)


def _lists_divisions(block: Block) -> bool:
    entries = [" ".join(row).strip() for row in block.rows]
    return block.kind != "table" or sum(map(bool, map(_DIVISION.match, entries))) >= _FEWEST_ENTRIES
