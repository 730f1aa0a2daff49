"""Word documents, read from their XML: content controls, text boxes, footnotes and tracked insertions included."""

from __future__ import annotations

import re
from collections.abc import Iterator
from zipfile import ZipFile

from lxml.etree import _Element as Element

from hoptrail.extraction.readers.characters import tidy
from hoptrail.extraction.readers.content import Content
from hoptrail.extraction.readers.drafts import Draft
from hoptrail.extraction.readers.flow import Flow, Grid, Look, finish
from hoptrail.extraction.readers.limits import MAX_PART_BYTES
from hoptrail.extraction.readers.packages import local_name, parse_xml, unpack

MAIN_PART = re.compile(r"word/document\d*\.xml")
_HEADING_STYLE = re.compile(r"heading ([1-9])|title", re.I)
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Text that was deleted or moved away, properties, and the second copy of a drawing.
_SKIPPED = frozenset({"del", "moveFrom", "Fallback", "pPr", "sdtPr", "tblPr", "tcPr", "trPr", "sectPr"})
_OFF = ("0", "false", "off", "none")
_ROMAN = (("x", 10), ("ix", 9), ("v", 5), ("iv", 4), ("i", 1))

Properties = dict[str, str]


def _attribute(element: Element, name: str) -> str:
    return element.get(element.tag[: element.tag.find("}") + 1] + name, "")


def _properties(element: Element | None) -> Properties:
    """The settings below a properties element, by name, however they are nested."""
    return {} if element is None else {local_name(child): _attribute(child, "val") for child in element.iter("{*}*")}


def _integer(text: str, default: int) -> int:
    return int(text) if text.isdecimal() else default


def _children(element: Element, *names: str) -> Iterator[Element]:
    """The nearest descendants with one of the names, through any wrappers."""
    for child in element:
        name = local_name(child)
        if name in names:
            yield child
        elif name not in _SKIPPED:
            yield from _children(child, *names)


def _spell(number: int, style: str) -> str:
    text = str(number)
    if style.endswith("Letter"):
        text = chr(ord("a") + (number - 1) % 26)
    elif style.endswith("Roman") and number < 40:
        text = ""
        for letters, value in _ROMAN:
            count, number = divmod(number, value)
            text += letters * count
    return text.upper() if style.startswith("upper") else text


class _Numbering:
    """The labels of numbered clauses, which Word computes and does not store."""

    def __init__(self, root: Element | None) -> None:
        self._levels: dict[str, list[Properties]] = {}
        self._counts: dict[str, list[int]] = {}
        if root is not None:
            abstract = {
                _attribute(scheme, "abstractNumId"): [_properties(level) for level in scheme.iterfind("{*}lvl")][:9]
                for scheme in root.iterfind("{*}abstractNum")
            }
            for instance in root.iterfind("{*}num"):
                scheme_id = _properties(instance).get("abstractNumId", "")
                self._levels[_attribute(instance, "numId")] = abstract.get(scheme_id, [])

    def next_label(self, paragraph: Properties) -> str:
        list_id, depth = paragraph.get("numId", ""), _integer(paragraph.get("ilvl", ""), 0)
        levels = self._levels.get(list_id, [])
        if depth >= len(levels):
            return ""
        if levels[depth].get("numFmt") == "bullet":
            return "• "
        counts = self._counts.setdefault(list_id, [0] * len(levels))
        counts[depth:] = [counts[depth] + 1] + [0] * (len(levels) - depth - 1)
        label = levels[depth].get("lvlText", "")[:40]
        for index, level in enumerate(levels[: depth + 1]):
            number = max(counts[index], 1) + _integer(level.get("start", ""), 1) - 1
            label = label.replace(f"%{index + 1}", _spell(number, level.get("numFmt", "")))
        return f"{label} " if label.strip() else ""


class _Reader:
    def __init__(self, styles: Element | None, numbering: Element | None) -> None:
        self._numbering = _Numbering(numbering)
        self._styles: dict[str, Properties] = {}
        self._defaults: Properties = {}
        if styles is not None:
            self._defaults = _properties(styles.find("{*}docDefaults"))
            self._styles = {_attribute(style, "styleId"): _properties(style) for style in styles.iterfind("{*}style")}

    def _style(self, style_id: str) -> Properties:
        merged: Properties = {}
        for _ in range(10):  # styles may be based on each other in a circle
            if style_id not in self._styles:
                break
            merged = self._styles[style_id] | merged
            style_id = self._styles[style_id].get("basedOn", "")
        return merged

    def read(self, container: Element) -> list[Draft]:
        flow = Flow()
        for child in _children(container, "p", "tbl"):
            if local_name(child) == "p":
                self._paragraph(child, flow)
            else:
                flow.drafts += self._table(child)
        return flow.drafts

    def _paragraph(self, paragraph: Element, flow: Flow) -> None:
        runs = list(_children(paragraph, "r"))
        if not runs:
            return
        own = _properties(paragraph.find("{*}pPr"))
        style = self._defaults | self._style(own.get("pStyle", "Normal"))
        boxes: list[Element] = []
        for run in runs:
            direct = _properties(run.find("{*}rPr"))
            settings = style | self._style(direct.get("rStyle", "")) | direct
            bold, italic, underlined, hidden = (settings.get(key, "0") not in _OFF for key in ("b", "i", "u", "vanish"))
            size = _integer(settings.get("sz", ""), 20) / 2
            look = Look(bold, italic or underlined, size, settings.get("vertAlign") == "superscript")
            for part in () if hidden else run:
                name = local_name(part)
                if name == "t" or name in _CHARACTERS:
                    flow.add(_CHARACTERS.get(name) or part.text or "", look)
                elif name == "footnoteReference":
                    flow.add(f" ({_attribute(part, 'id')})", look._replace(raised=True))
                elif name != "rPr":
                    boxes += _children(part, "txbxContent")
        flow.bullet = self._numbering.next_label(style | own) or flow.bullet
        heading = _HEADING_STYLE.fullmatch(style.get("name", ""))
        flow.end_paragraph(int(heading[1] or 1) if heading else 0)
        for box in boxes:
            flow.drafts += self.read(box)

    def _table(self, table: Element) -> list[Draft]:
        grid = Grid()
        above: list[Draft] = []
        for row in _children(table, "tr"):
            grid.start_row()
            settings = _properties(row.find("{*}trPr"))
            if settings.get("tblHeader", "0") not in _OFF and grid.header_rows == len(grid.rows) - 1:
                grid.header_rows += 1
            if skipped := _integer(settings.get("gridBefore", ""), 0):
                grid.add_cell([], skipped)
            for index, cell in enumerate(_children(row, "tc")):
                settings, content = _properties(cell.find("{*}tcPr")), self.read(cell)
                if index == 0:  # a merged first cell is the subject of each row that it spans
                    merged = settings.get("vMerge") in ("", "continue") and len(above) == 1 and len(above[0].text) < 100
                    content = above = above if merged else content
                grid.add_cell(content, _integer(settings.get("gridSpan", ""), 1))
        return grid.to_drafts()


def read_word(archive: ZipFile) -> Content:
    names = archive.namelist()

    def part(name: str) -> Element | None:
        return parse_xml(unpack(archive, archive.getinfo(name), MAX_PART_BYTES)) if name in names else None

    reader = _Reader(part("word/styles.xml"), part("word/numbering.xml"))
    body = part(next(filter(MAIN_PART.fullmatch, names)))
    drafts = [] if body is None else reader.read(body)
    for notes in (part("word/footnotes.xml"), part("word/endnotes.xml")):
        for note in () if notes is None else notes:
            if text := " ".join(draft.text for draft in reader.read(note)).strip():
                drafts.append(Draft("paragraph", f"({_attribute(note, 'id')}) {text}"))
    core = part("docProps/core.xml")
    title = "" if core is None else tidy(core.findtext("{*}title") or "")
    return Content(finish([drafts], numbered=False), file_title=title)
