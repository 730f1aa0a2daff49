"""The lines above a table that say what it shows, for when, and in what unit."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hoptrail.extraction.blocks import Block
from hoptrail.extraction.text.lexicon import MONTHS
from hoptrail.extraction.text.sentences import sentence_spans

CAPTION_WORDS = 60
_LINE_WORDS = 32
_UNIT = re.compile(r"(?i)(?:\bin |\()(?:thousands|millions|billions)\b|[$£€] ?(?:['’]?000|m|bn)\b")
_MONTH = "|".join(MONTHS)
_PERIOD = re.compile(
    r"(?i)(?:for the |as (?:of|at) |at )?(?:(?:fiscal )?(?:years?|quarters?|\w+ (?:months|weeks)) end(?:ed|ing))?"
    rf"(?:[ ,]*(?:(?:{_MONTH}) \d\d?|and|\d{{4}}))*[ ,:]*"
)
_BRACKETED = re.compile(r"(?:\([^()]*\) ?)+")
_POINTS_AT_TABLE = re.compile(r"(?i):$|\btables?\b|\bfollow|\bbelow\b")
_STATEMENT = re.compile(
    r"(?:.{0,70}?(?:subsidiaries|companies|company|corporation|inc|plc|limited|ltd|group)\W*)?"
    r"(?:condensed|consolidated|combined|unaudited|interim)*(?:statements?of(?:consolidated)?(?:"
    r"(?P<income>income|operations|earnings|profit|loss)|(?P<position>financial(?:position|condition))|(?P<cash>cashflow)"
    r"|comprehensive|(?:changesin)?(?:\w+holders\W*)?equity)|(?P<income2>incomestatement|profitandlossaccount)"
    r"|(?P<position2>balancesheet)|(?P<cash2>cashflows?statement))"
)


def statement_titled(line: str) -> str | None:
    """Of a financial statement's title: "income", "position", "cash" or "other". A PDF may have gaps inside words."""
    if len(line) > 200 or line.endswith(".") or not (title := _STATEMENT.match("".join(line.lower().split()))):
        return None
    return (title.lastgroup or "other").rstrip("2")


def states_unit(text: str) -> bool:
    return bool(_UNIT.search(text))


def is_table_label(text: str) -> bool:
    """Whether a line gives only a period or a unit. It may be set in bold, but it opens no section."""
    return (not text.isdigit() and bool(_PERIOD.fullmatch(text))) or bool(
        _BRACKETED.fullmatch(text) and states_unit(text)
    )


def count_caption_blocks(above: Sequence[Block], page: int | None) -> int:
    """How many of the last of these blocks are, all of them, the caption of the table that follows."""
    count = words = 0
    has_heading = False
    for block in reversed(above):
        size = len(block.text.split())
        words += size
        if block.kind == "table" or words > CAPTION_WORDS:
            break
        is_sentence = block.text.endswith((".", ";")) and block.text.split()[-1].islower()
        is_prose = (is_sentence or size > _LINE_WORDS) and not _POINTS_AT_TABLE.search(block.text)
        if block.kind == "heading":
            has_heading = has_heading or not is_table_label(block.text)
        elif has_heading or is_prose or block.text.startswith("• ") or (count and block.page != page):
            break
        count += 1
    return count


def lead_in(paragraph: str) -> str:
    """The last sentence of a paragraph, if it introduces a table."""
    start, end = list(sentence_spans(paragraph))[-1]
    sentence = paragraph[start:end].strip()
    is_apt = _POINTS_AT_TABLE.search(sentence) or states_unit(sentence)
    return sentence if is_apt and len(sentence.split()) <= CAPTION_WORDS else ""
