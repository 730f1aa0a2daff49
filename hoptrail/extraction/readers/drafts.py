"""Blocks that still carry their looks, and the rules that turn looks into headings and list items."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from hoptrail.extraction.blocks import Block
from hoptrail.extraction.text.legal_forms import COMMON_FORM

BULLETS = "•●○◦▪■□◼◾‣⁃·∙♦◆❖➢➤►▶✓✔\uf0b7\uf0a7\uf0d8\uf0fc\uf076\uf06e"
_CHECK_BOXES = "☐☑☒oxýþ¨ÈÍ‘"  # the letters are what symbol fonts leave of them
_BULLET = re.compile(rf"(?:[{BULLETS}]\s*|[-*–]\s+(?=\d{{0,3}}[^\W\d]))")
_ENUMERATOR = (
    r"\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{1,5}|[IVX]{1,5})\)|(?:\d{1,3}|[a-zA-Z]|[IVX]{1,5})\.|\d{1,2}(?:\.\d{1,2})+\.?"
)
_DIVISION = r"(?i:part|item|article|section|note|exhibit|annex|schedule|appendix) [\dA-Z][\dA-Z.()-]{0,9}"
MARKER = re.compile(rf"[{BULLETS}{_CHECK_BOXES}§]|[*†‡]{{1,4}}|[-–]|{_ENUMERATOR}|{_DIVISION}:?")
ITEM_START = re.compile(rf"[{BULLETS}]|(?:[-*]|{_ENUMERATOR})\s")
_DIVISION_HEADING = re.compile(rf"{_DIVISION}(?:$|[\s:—–-]+[A-Z\[])")
_TOP_DIVISIONS = ("part ", "exhibit ", "annex ", "appendix ")
_DANGLING = re.compile(r"\b(?:of|the|and|or|an?|to|in|for|by|with|as|at|on|from|that|its|our|Mrs?\.|Ms\.|Dr\.|No\.)$")
_SENTENCE_END = re.compile(r"[.!?:;][)\]”’\"']*$")
_SIGNED_OR_FIELD = re.compile(r"/s/|^(?:by|name|title|its|date|dated|attn|attention)\s*:|^[(•☐☑☒$]", re.I)
_COMPANY_NAME = re.compile(rf"\b{COMMON_FORM}\.?$")
_WORD = re.compile(r"[^\W\d_]{3}")

MAX_HEADING_CHARACTERS = 160
MAX_SENTENCE_HEADING_WORDS = 7  # longer, with a full stop, it is an emphasised sentence
LARGER = 1.15


@dataclass
class StyledBlock(Block):
    size: float = 0.0  # of the font; 0 where unknown
    bold: bool = False
    marked: bool = False  # italic or underlined throughout
    footnote: bool = False


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-6:])) and not dangles(text)


def dangles(text: str) -> bool:
    """Whether the text stops on a word that cannot end a sentence or a heading."""
    return bool(_DANGLING.search(text[-6:])) and not text.endswith(("; and", "; or"))


def ends_with_company(text: str) -> bool:
    return bool(_COMPANY_NAME.search(text[-14:]))


def continues(text: str, following: str) -> bool:
    """Whether a page break between the two fell inside a sentence."""
    if not text or not following:
        return False
    if following[0].islower() and not ITEM_START.match(following):
        return True
    if ends_sentence(text) or len(text) < 60 or _DIVISION_HEADING.match(following):
        return False
    if text.endswith(("; and", "; or")) or following[0] in BULLETS or following.isupper() != text[-60:].isupper():
        return False
    last = text[-40:].split()[-1]
    return last.islower() or last.endswith(",") or (len(text) > 200 and not ITEM_START.match(following))


def _heading_level(draft: StyledBlock, body_size: float, body_bold: bool) -> int | None:
    text = draft.text
    if len(text) > MAX_HEADING_CHARACTERS or text.count("\n") > 2 or text.endswith((",", ";")):
        return None
    if text[0].islower() or not _WORD.search(text) or _SIGNED_OR_FIELD.search(text) or ends_with_company(text):
        return None
    words = text.split()
    bold, larger = draft.bold and not body_bold, draft.size > body_size * LARGER > 0
    titled = sum(word.islower() and len(word) > 4 for word in words) < 2
    if _DIVISION_HEADING.match(text) and (bold or larger or titled):
        return 1 if text.lower().startswith(_TOP_DIVISIONS) else 2
    if text.endswith((".", ":")) and (len(words) > MAX_SENTENCE_HEADING_WORDS or not (bold or larger)):
        return None
    if larger or (text.isupper() and (bold or ("\n" not in text and len(words) <= 12))):
        return 3
    if bold:
        return 5 if draft.marked else 4
    return 5 if draft.marked and len(words) <= 10 else None


def mark_headings(drafts: list[StyledBlock]) -> None:
    """Make headings of the short paragraphs that stand out from the body by weight, size, capitals or numbering."""
    paragraphs = [draft for draft in drafts if draft.kind == "paragraph"]
    looks: Counter[tuple[float, bool]] = Counter()
    for draft in paragraphs:
        looks[round(draft.size, 1), draft.bold] += len(draft.text)
    body_size, body_bold = max(looks, key=looks.__getitem__, default=(0.0, False))
    for draft in paragraphs:
        if draft is not drafts[-1] and (level := _heading_level(draft, body_size, body_bold)):
            draft.kind, draft.level, draft.text = "heading", level, draft.text.replace("\n", " ")


def join_split_headings(drafts: list[StyledBlock]) -> list[StyledBlock]:
    """ "Subsidiaries of" and the name on the next line are one heading."""
    joined: list[StyledBlock] = []
    for draft in drafts:
        last = joined[-1] if joined else None
        unfinished = last and last.kind == "heading" and last.text.lower().endswith((" of", " and", " the", " to"))
        if last and unfinished and draft.text and len(last.text) + len(draft.text) < MAX_HEADING_CHARACTERS:
            last.text += " " + draft.text.replace("\n", " ")
        else:
            joined.append(draft)
    return joined


def with_bullet(text: str) -> str:
    """The text with its bullet, of whatever shape, as "• "."""
    found = _BULLET.match(text)
    return "• " + text[found.end() :].replace("\n", " ") if found and found.end() < len(text) else text


def to_blocks(drafts: list[StyledBlock]) -> list[Block]:
    return [
        Block(draft.kind, draft.text, draft.level, draft.page, draft.page_breaks, draft.rows, draft.header_rows)
        for draft in drafts
    ]
