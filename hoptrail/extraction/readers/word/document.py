"""Word documents, read from their XML: content controls, text boxes, footnotes and tracked insertions included."""

from __future__ import annotations

import re
from collections.abc import Iterator
from zipfile import ZipFile

from lxml.etree import _Element as Element

from hoptrail.extraction.readers.characters import tidy
from hoptrail.extraction.readers.content import STRUCK, Content
from hoptrail.extraction.readers.drafts import StyledBlock
from hoptrail.extraction.readers.flow import Flow, Look, MarkupTable, finish
from hoptrail.extraction.readers.limits import MAX_PART_BYTES
from hoptrail.extraction.readers.numerals import spell
from hoptrail.extraction.readers.packages import WORD_PART, local_name, parse_xml, unpack
from hoptrail.extraction.readers.word.numbering import Numbering
from hoptrail.extraction.readers.word.properties import OFF, Properties, attribute, integer, properties

_HEADING_STYLE = re.compile(r"heading ([1-9])|title", re.I)
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Text that was deleted or moved away, properties, and the second copy of a drawing.
_SKIPPED = frozenset({"del", "moveFrom", "Fallback", "pPr", "sdtPr", "tblPr", "tcPr", "trPr", "sectPr"})
_TICK_BOXES = {"F0A8": "☐", "F06F": "☐", "F071": "☐", "F0FE": "☒", "F0FD": "☒", "F078": "☒", "F0FC": "✓"}  # Wingdings
_TICK_BOXES_2 = {"F0A3": "☐", "F02A": "☐", "F052": "☒", "F053": "☒", "F054": "☒", "F051": "☒", "F050": "✓"}


def _children(element: Element, *names: str) -> Iterator[Element]:
    """The nearest descendants with one of the names, through any wrappers."""
    for child in element:
        name = local_name(child)
        if name in names:
            yield child
        elif name not in _SKIPPED:
            yield from _children(child, *names)


def _symbol(element: Element) -> str:
    """A character of a symbol font. Only tick boxes change what a text says."""
    boxes = {"wingdings": _TICK_BOXES, "wingdings 2": _TICK_BOXES_2}.get(attribute(element, "font").lower(), {})
    return boxes.get("F0" + attribute(element, "char")[-2:].upper(), "")


def _form_field(element: Element) -> str:
    """What a tick box or a list of Word's older forms shows. Neither has any text."""
    if (box := element.find("{*}ffData/{*}checkBox")) is not None:
        state = properties(box)
        return " ☐ " if state.get("checked", state.get("default", "0")) in OFF else " ☒ "
    if (choices := element.find("{*}ffData/{*}ddList")) is not None:
        entries = [attribute(entry, "val") for entry in choices.iterfind("{*}listEntry")]
        state = properties(choices)
        return "".join(entries[integer(state.get("result", state.get("default", "")), 0) :][:1])
    return ""


class _WordReader:
    def __init__(self, styles: Element | None, numbering: Element | None) -> None:
        self.has_struck = False
        self._styles: dict[str, Properties] = {}
        self._defaults: Properties = {}
        if styles is not None:
            self._defaults = properties(styles.find("{*}docDefaults"))
            self._styles = {attribute(style, "styleId"): properties(style) for style in styles.iterfind("{*}style")}
        self._numbering = Numbering(numbering)
        self._notes: dict[str, dict[str, str]] = {"footnote": {}, "endnote": {}}  # the label for each id, in order

    def _style(self, style_id: str) -> Properties:
        merged: Properties = {}
        for _ in range(10):  # styles may be based on each other in a circle
            if style_id not in self._styles:
                break
            merged = self._styles[style_id] | merged
            style_id = self._styles[style_id].get("basedOn", "")
        return merged

    def read(self, container: Element) -> list[StyledBlock]:
        flow = Flow()
        for child in _children(container, "p", "tbl"):
            if local_name(child) == "p":
                self._paragraph(child, flow)
            else:
                flow.end_paragraph()
                flow.drafts += self._table(child)
        flow.end_paragraph()
        return flow.drafts

    def _note_label(self, reference: Element) -> str:
        kind = local_name(reference).removesuffix("Reference")
        labels = self._notes[kind]
        label = spell(len(labels) + 1, "decimal" if kind == "footnote" else "lowerRoman")
        return labels.setdefault(attribute(reference, "id"), label)

    def read_notes(self, root: Element) -> Iterator[StyledBlock]:
        """Those that the text still refers to."""
        for note in root:
            label = self._notes.get(local_name(note), {}).get(attribute(note, "id"))
            if label and (text := " ".join(draft.text for draft in self.read(note)).strip()):
                yield StyledBlock("paragraph", f"({label}) {text}")

    def _paragraph(self, paragraph: Element, flow: Flow) -> None:
        runs = list(_children(paragraph, "r"))
        own = properties(paragraph.find("{*}pPr"))
        style = self._defaults | self._style(own.get("pStyle", "Normal"))
        is_removed = "del" in own or "moveFrom" in own  # its mark is, so what is left of it joins the next paragraph
        boxes: list[Element] = []
        for run in runs:
            direct = properties(run.find("{*}rPr"))
            settings = style | self._style(direct.get("rStyle", "")) | direct
            bold, italic, underlined, hidden = (settings.get(key, "0") not in OFF for key in ("b", "i", "u", "vanish"))
            size = integer(settings.get("sz", ""), 20) / 2
            struck = any(settings.get(key, "0") not in OFF for key in ("strike", "dstrike"))
            look = Look(bold, italic or underlined, size, settings.get("vertAlign") == "superscript")
            self.has_struck |= struck and not hidden and bool((run.findtext("{*}t") or "").strip())
            for part in () if hidden or struck else run:
                name = local_name(part)
                if name == "t" or name in _CHARACTERS:
                    flow.add(_CHARACTERS.get(name) or part.text or "", look)
                elif name in ("footnoteReference", "endnoteReference"):
                    flow.add(f" ({self._note_label(part)})", look._replace(raised=True))
                elif name in ("sym", "fldChar"):
                    flow.add(_symbol(part) if name == "sym" else _form_field(part), look)
                elif name != "rPr":
                    boxes += _children(part, "txbxContent")
        if not is_removed:
            label = self._numbering.next_label(style | own, own.get("pStyle", ""))
            flow.bullet = label or flow.bullet
            heading = _HEADING_STYLE.fullmatch(style.get("name", ""))
            flow.end_paragraph(int(heading[1] or 1) if heading else 0)
            flow.bullet = "" if label else flow.bullet  # an empty clause keeps its number to itself
        for box in boxes:
            flow.drafts += self.read(box)

    def _table(self, table: Element) -> list[StyledBlock]:
        grid = MarkupTable()
        above: list[StyledBlock] = []
        for row in _children(table, "tr"):
            settings = properties(row.find("{*}trPr"))
            if "del" in settings:
                continue
            grid.start_row()
            if settings.get("tblHeader", "0") not in OFF and grid.header_rows == len(grid.rows) - 1:
                grid.header_rows += 1
            if skipped := integer(settings.get("gridBefore", ""), 0):
                grid.add_cell([], skipped)
            for index, cell in enumerate(_children(row, "tc")):
                settings, content = properties(cell.find("{*}tcPr")), self.read(cell)
                if index == 0:  # a merged first cell is the subject of each row that it spans
                    merged = settings.get("vMerge") in ("", "continue") and len(above) == 1 and len(above[0].text) < 100
                    content = above = above if merged else content
                grid.add_cell(content, integer(settings.get("gridSpan", ""), 1))
        return grid.to_drafts()


def read_word(archive: ZipFile) -> Content:
    names = archive.namelist()

    def part(name: str) -> Element | None:
        return parse_xml(unpack(archive, archive.getinfo(name), MAX_PART_BYTES)) if name in names else None

    reader = _WordReader(part("word/styles.xml"), part("word/numbering.xml"))
    body = part(next(filter(WORD_PART.fullmatch, names)))
    drafts = [] if body is None else reader.read(body)
    for notes in (part("word/footnotes.xml"), part("word/endnotes.xml")):
        drafts += () if notes is None else reader.read_notes(notes)
    core = part("docProps/core.xml")
    title = "" if core is None else tidy(core.findtext("{*}title") or "")
    return Content(finish([drafts]), warnings=[STRUCK] * reader.has_struck, file_title=title)
