"""A message's own words, and then under headings the earlier or forwarded messages that it quotes."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Any

import lxml.html

from hoptrail.extraction.blocks import EARLIER_MESSAGE, FORWARDED_MESSAGE, Block
from hoptrail.extraction.readers.characters import squeeze
from hoptrail.extraction.readers.content import Content
from hoptrail.extraction.readers.html import read_html
from hoptrail.extraction.readers.plain import read_text

_WROTE = r"On (?=[^\n]{0,60}\d)(?P<wrote>[^\n]{6,200}?(?:\n[^\n]{0,200}?)?)\s?wrote:[ \t]*$"
_RULE = r"(?:-{2,40} ?(?:Original Message|Forwarded [^\n]{0,150}?) ?-{2,40}|Begin forwarded message:)"
_FIELDS = (
    r"From:[ \t]*(?P<sender>[^\n]{1,200})\n(?:[^\n]{1,500}\n){0,3}?[ \t]*(?:Sent|Date):[ \t]*(?P<date>[^\n]{1,80})"
)
_OPENING = re.compile(rf"^[ \t]{{0,20}}(?:{_WROTE}|(?:{_RULE}\s{{1,50}})?{_FIELDS}|{_RULE})", re.M)
_QUOTE_MARKS = re.compile(r"(?:> ?)+")
_FORWARDING = re.compile(r"(?i)fwd?:")
_QUOTATIONS = "//blockquote[not(ancestor::blockquote)][@type='cite' or contains(@class, 'quote')]"

Part = tuple[re.Match[str] | None, list[Block]]  # the line that opens a message, and its text


def _text_parts(text: str) -> list[Part]:
    openings = list(_OPENING.finditer(text))
    bounds = pairwise([0, *(one.start() for one in openings), len(text)])
    return [
        (opening, read_text(text[opening.end() if opening and opening["wrote"] else start : end]))
        for opening, (start, end) in zip([None, *openings], bounds, strict=True)
    ]


def _block_parts(blocks: list[Block]) -> list[Part]:
    parts: list[Part] = [(None, [])]
    for index, block in enumerate(blocks):
        following = blocks[index : index + 4]  # the fields may be paragraphs of their own, or a table
        opening = _OPENING.match("\n".join(one.text or "\n".join(map(" ".join, one.rows)) for one in following))
        last, so_far = parts[-1]
        if opening and not (last and len(so_far) == 1 and last["sender"] and last["sender"] == opening["sender"]):
            parts.append((opening, []))
        if opening and opening["wrote"]:
            block = Block("paragraph", block.text[opening.end() :].strip())
        parts[-1][1].extend([block] if block.text or block.rows else [])
    return parts


def _heading(opening: re.Match[str] | None, is_forwarded: bool) -> Block:
    kind = FORWARDED_MESSAGE if is_forwarded or (opening and "orwarded" in opening[0]) else EARLIER_MESSAGE
    about = opening and (opening["wrote"] or (opening["sender"] and f"{opening['date']}, {opening['sender']}"))
    return Block("heading", f"{kind} of {squeeze(about).rstrip(',')}" if about else kind)


def _arrange(own: list[Part], quoted: list[Part], subject: str) -> list[Block]:
    (_, blocks), *history = own
    if any(text for _, text in quoted):
        # The quotation is marked, so what follows "... wrote:" outside it is the reply, set below or between.
        marked = [(opening, text) for opening, text in history if opening and opening["wrote"]]
        blocks += [block for _, text in marked for block in text]
        history = [(opening, text) for opening, text in history if not (opening and opening["wrote"])]
        history += [(marked[0][0] if marked else None, quoted[0][1]), *quoted[1:]]
    for index, (opening, text) in enumerate(part for part in history if part[1]):
        for block in text:
            block.level += block.kind == "heading"
        blocks += [_heading(opening, not index and bool(_FORWARDING.match(subject))), *text]
    return blocks


def read_plain_body(text: str, subject: str) -> Content:
    own, quoted = [], []
    for line in text.split("\n"):
        marks = _QUOTE_MARKS.match(line)
        # ">5%" is a figure, and a mailbox writes ">From" for a line that starts with that word.
        if marks and not re.match(r">(?:From |[\d$£€=])", line):
            quoted.append(line[marks.end() :])
        else:
            own.append(line[line.startswith(">From ") :])
            quoted += [""] if quoted[-1:] != [""] else []
    return Content(_arrange(_text_parts("\n".join(own)), _text_parts("\n".join(quoted)), subject))


def read_html_body(markup: str, subject: str) -> Content:
    quoted = ""
    if "<blockquote" in markup.lower():
        root: Any = lxml.html.document_fromstring(
            markup.encode(errors="replace"), lxml.html.HTMLParser(encoding="utf-8")
        )
        for element in root.xpath(_QUOTATIONS):
            quoted += lxml.html.tostring(element, encoding="unicode", with_tail=False)
            element.clear(keep_tail=True)
        markup = lxml.html.tostring(root, encoding="unicode")
    own, history = read_html(markup), read_html(quoted)
    blocks = _arrange(_block_parts(own.blocks), _block_parts(history.blocks), subject)
    return Content(blocks, warnings=own.warnings + history.warnings)
