"""RTF. striprtf decodes the text but keeps no formatting, so marks for that are put into the text beforehand."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from striprtf.striprtf import remove_pict_groups, rtf_to_text, specialchars

from hoptrail.core.errors import ReadError
from hoptrail.extraction.readers.content import STRUCK, Content
from hoptrail.extraction.readers.drafts import StyledBlock
from hoptrail.extraction.readers.flow import Flow, Look, MarkupTable, finish

# A character's code and the stand-in that follows it must stay together, as must the bytes of one character.
_TOKEN = re.compile(
    r"(?P<text>(?:\\u-?\d+ ?|\\'[0-9a-fA-F]{2}|\\[{}\\~_-]|[^\\{}])+)"
    r"|(?:\\\*\s*(?=\\footnote|\\shpinst))?\\(?P<word>[a-zA-Z]+)(?P<value>-?\d{1,9})? ?|\\.|.",
    re.S,
)
_FIRST_MARK = 0xF0000  # a plane for private use
_MARKED = re.compile("([\U000f0000-\U0010fffd])")
_SWITCHES = {"b": "bold", "i": "marked", "ul": "marked", "strike": "struck", "striked": "struck", "super": "raised"}
_BREAKS = {"par": "par", "sect": "par", "page": "par", "nestcell": "par", "cell": "cell", "row": "row"}
_LIFTED = ("footnote", "pntext", "shp", "shpinst", "shptxt", "shpgrp")  # groups whose text striprtf would drop


class _State(NamedTuple):
    look: Look = Look(size=12.0)
    hidden: frozenset[str] = frozenset()
    level: int = 0
    in_table: bool = False
    in_note: bool = False
    event: str = ""


def _changed(state: _State, word: str, value: int | None) -> _State:
    if word in _SWITCHES or word in ("ulnone", "nosupersub"):
        name = _SWITCHES.get(word) or ("marked" if word == "ulnone" else "raised")
        switch: dict[str, bool] = {name: word in _SWITCHES and value != 0}
        return state._replace(look=Look(**state.look._asdict() | switch))
    if word in ("v", "deleted"):
        return state._replace(hidden=state.hidden - {word} if value == 0 else state.hidden | {word})
    match word:
        case "fs":
            return state._replace(look=state.look._replace(size=(value or 24) / 2))
        case "plain":
            return state._replace(look=_State().look, hidden=frozenset())
        case "pard":
            return state._replace(level=0, in_table=False)
        case "outlinelevel":
            return state._replace(level=(value or 0) + 1 if (value or 0) < 9 else 0)
        case "intbl":
            return state._replace(in_table=True)
        case "footnote":
            return state._replace(in_note=True, look=_State().look)
    return state


def _runs(source: str) -> Iterator[tuple[_State, str]]:
    states: dict[_State, int] = {}
    stack, marked = [_State()], []

    def mark(state: _State) -> str:
        return chr(_FIRST_MARK + states.setdefault(state, len(states)))

    for token in _TOKEN.finditer(remove_pict_groups(source)):
        text, word = token[0], token["word"] or ("par" if token[0] in ("\\\n", "\\\r") else "")
        if word in _BREAKS or word == "chftn":
            text = mark(stack[-1]._replace(event=_BREAKS.get(word, "note")))
        elif (token["text"] and text.strip("\r\n")) or word in specialchars:
            text = mark(stack[-1]) + text
        elif word:
            stack[-1] = _changed(stack[-1], word, int(token["value"]) if token["value"] else None)
            text = "" if word in _LIFTED else "\\object " if word == "fldinst" else text
        elif text == "{":
            stack.append(stack[-1])
        elif text == "}":
            stack.pop()
        marked.append(text)
        if len(stack) == 1 and text == "}":
            break
    else:
        raise ReadError("The RTF file is truncated. Get a complete copy.")
    known = list(states)
    text = rtf_to_text("".join(marked), errors="replace")
    parts = _MARKED.split(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    for code, run in zip(parts[1::2], parts[2::2], strict=True):
        if (index := ord(code) - _FIRST_MARK) < len(known):
            yield known[index], run


def read_rtf(data: bytes) -> Content:
    body, cell, notes, grid = Flow(), Flow(), Flow(), MarkupTable()
    has_struck, numbered = False, 0
    for state, text in _runs(data.decode("cp1252", errors="replace")):
        if state.hidden:
            continue
        flow = notes if state.in_note else cell if state.in_table else body
        if flow is body and grid.rows and state.event != "row":
            body.drafts += grid.to_drafts()
            grid = MarkupTable()
        has_struck |= state.look.struck and bool(text.strip())
        if state.event == "note":
            numbered += not state.in_note
            notes.end_paragraph()
            flow.add(f" ({numbered}) " if state.in_note else f" ({numbered})", state.look)
        elif state.event == "row":
            grid.start_row()
        elif state.event:
            flow.end_paragraph(state.level)
        if state.event == "cell":
            grid.add_cell(cell.drafts)
            cell = Flow()
        flow.add(text, state.look)
    for flow in (body, cell, notes):
        flow.end_paragraph()
    drafts: list[StyledBlock] = [*body.drafts, *grid.to_drafts(), *cell.drafts, *notes.drafts]
    return Content(finish([drafts]), warnings=[STRUCK] * has_struck)
