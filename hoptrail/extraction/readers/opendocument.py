"""OpenDocument texts, presentations and spreadsheets, read from their XML (OASIS OpenDocument 1.3, part 3)."""

from __future__ import annotations

from collections.abc import Iterator
from zipfile import ZipFile

from lxml.etree import _Element as Element

from hoptrail.core.errors import ReadError
from hoptrail.extraction.readers.content import STRUCK, Content
from hoptrail.extraction.readers.drafts import StyledBlock
from hoptrail.extraction.readers.flow import Flow, Look, MarkupTable, finish, finish_slides
from hoptrail.extraction.readers.limits import MAX_CELLS, MAX_PART_BYTES, check_count
from hoptrail.extraction.readers.numerals import spell
from hoptrail.extraction.readers.packages import ENCRYPTED, OPENDOCUMENT_MANIFEST, local_name, parse_xml, unpack
from hoptrail.extraction.readers.spreadsheets.cell_formats import show
from hoptrail.extraction.readers.spreadsheets.sheets import UNSAVED, MergedCells, Sheet, to_content

_SKIPPED = frozenset({"tracked-changes", "annotation", "forms", "title", "desc", "page-number", "index-title-template"})
_CHARACTERS = {"s": " ", "tab": " ", "line-break": "\n"}
_NUMERALS = {"": "none", "a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_OUTLINE = "Outline"

Settings = dict[str, str]


def _settings(element: Element) -> Settings:
    return {str(key).rpartition("}")[2]: str(value) for key, value in element.items()}


def _count(settings: Settings, name: str) -> int:
    return int(settings.get(name) or 1)


def _rows(table: Element) -> Iterator[Element]:
    for child in table:
        if local_name(child) == "table-row":
            yield child
        elif local_name(child) in ("table-header-rows", "table-rows", "table-row-group"):
            yield from _rows(child)


class _OpenDocumentReader:
    def __init__(self, archive: ZipFile) -> None:
        def part(name: str) -> bytes:
            return unpack(archive, archive.getinfo(name), MAX_PART_BYTES)

        if b"encryption-data" in part(OPENDOCUMENT_MANIFEST):
            raise ReadError(ENCRYPTED)
        roots = [parse_xml(part(name)) for name in ("styles.xml", "content.xml") if name in archive.namelist()]
        self.body = next(iter(next(roots[-1].iterfind("{*}body"))))
        self.has_struck = False
        self.notes: list[StyledBlock] = []
        self._styles: dict[str, Settings] = {}
        self._lists: dict[str, list[Settings]] = {}
        self._counts: dict[str, dict[int, int]] = {}
        for style in (one for root in roots for one in root.iter("{*}style", "{*}list-style", "{*}outline-style")):
            name = _settings(style).get("name", "")
            if local_name(style) == "style":
                self._styles[name] = {key: value for one in style.iter() for key, value in _settings(one).items()}
            else:
                self._lists[_OUTLINE if local_name(style) == "outline-style" else name] = list(map(_settings, style))

    def style(self, element: Element, default: str = "") -> Settings:
        merged: Settings = {}
        name = _settings(element).get("style-name", default)
        for _ in range(10):  # styles may be based on each other in a circle
            merged = self._styles.get(name, {}) | merged
            name = self._styles.get(name, {}).get("parent-style-name", "")
        return merged

    def _label(self, style: str, depth: int, start: str | None = None) -> str:
        levels, counts = self._lists.get(style, []), self._counts.setdefault(style, {})
        if depth >= len(levels) or "num-format" not in levels[depth]:
            return "" if style == _OUTLINE else "• "
        level = levels[depth]
        counts[depth] = int(start or counts.get(depth, _count(level, "start-value") - 1) + 1)
        for deeper in [one for one in counts if one > depth]:
            del counts[deeper]
        numbers = (
            spell(
                counts.get(index, _count(levels[index], "start-value")),
                "" if level.get("is-legal") == "true" else _NUMERALS.get(form, "decimalZero" * form.startswith("01")),
            )
            for index in range(max(depth + 1 - _count(level, "display-levels"), 0), depth + 1)
            for form in [levels[index].get("num-format", "")]
        )
        label = level.get("num-prefix", "") + ".".join(filter(None, numbers)) + level.get("num-suffix", "")
        return f"{label} " if label.strip() else ""

    def read(self, container: Element, inherited: Settings | None = None) -> list[StyledBlock]:
        flow = Flow()
        self._blocks(container, flow, inherited or {}, ("", -1))
        return flow.drafts

    def _blocks(self, parent: Element, flow: Flow, inherited: Settings, within: tuple[str, int]) -> None:
        """`within` is the style and the depth of the list that they are in."""
        for child in parent:
            name, own = local_name(child), _settings(child)
            if name in ("p", "h"):
                level = _count(own, "outline-level") if name == "h" else 0
                if level and within[1] < 0 and own.get("is-list-header") != "true":
                    flow.bullet = self._label(_OUTLINE, level - 1)
                frames: list[Element] = []
                self._runs(child, flow, inherited | self.style(child), frames)
                flow.end_paragraph(level or int(inherited.get("class") == "title"))
                flow.bullet = ""
                flow.drafts += [draft for frame in frames for draft in self.read(frame)]
            elif name == "table":
                flow.drafts += self._table(child)
            elif name == "list":
                style = own.get("style-name", within[0])
                if within[1] < 0 and own.get("continue-numbering") != "true" and "continue-list" not in own:
                    self._counts.pop(style, None)
                self._blocks(child, flow, inherited, (style, within[1] + 1))
            elif name not in _SKIPPED and own.get("display") != "none":
                if name == "list-item" and len(child) and local_name(child[0]) != "list":
                    flow.bullet = self._label(*within, own.get("start-value"))
                self._blocks(child, flow, inherited | {"class": own["class"]} if "class" in own else inherited, within)

    def _runs(self, element: Element, flow: Flow, style: Settings, frames: list[Element]) -> None:
        position, size = style.get("text-position", "0"), style.get("font-size", "")
        look = Look(
            style.get("font-weight", "").startswith(("bold", "6", "7", "8", "9")),
            style.get("font-style") == "italic" or style.get("text-underline-style", "none") != "none",
            float(size[:-2]) if size.endswith("pt") else 12.0,
            not position.startswith(("0", "-", "sub")),
            style.get("text-line-through-style", "none") != "none",
        )

        def add(text: str | None) -> None:
            if text and style.get("display") != "none":
                self.has_struck |= look.struck and bool(text.strip())
                flow.add(text, look)

        add(element.text and element.text.replace("\n", " "))
        for child in element:
            name = local_name(child)
            if name in _CHARACTERS:
                add(_CHARACTERS[name])
            elif name == "note" and not look.struck:
                add(f" ({(label := child.findtext('{*}note-citation'))})")
                self.notes.append(
                    StyledBlock("paragraph", " ".join([f"({label})", *(one.text for one in self.read(child))]))
                )
            elif name in ("frame", "custom-shape", "g"):
                frames.append(child)
            elif name not in _SKIPPED:
                self._runs(child, flow, style | self.style(child), frames)
            add(child.tail and child.tail.replace("\n", " "))

    def _table(self, table: Element) -> list[StyledBlock]:
        grid = MarkupTable()
        for row in _rows(table):
            grid.start_row()
            if row.getparent() is not table and grid.header_rows == len(grid.rows) - 1:
                grid.header_rows += 1
            for cell in row.iterfind("{*}table-cell"):
                own = _settings(cell)
                grid.add_cell(
                    self.read(cell), _count(own, "number-columns-spanned"), _count(own, "number-rows-spanned")
                )
        return grid.to_drafts()

    def _cell_text(self, cell: Element, column_style: str, exact: bool) -> str:
        own = _settings(cell)
        shown = " ".join(draft.text for draft in self.read(cell, self.style(cell, column_style)))
        kind = own.get("value-type")
        if shown and kind == "date":
            return own["date-value"].removesuffix("T00:00:00").replace("T", " ")
        if shown and (kind == "percentage" or (exact and kind in ("float", "currency") and not shown.isdecimal())):
            return show(float(own["value"]), "0%" if kind == "percentage" else "", exact=exact)
        return UNSAVED if "formula" in own and not kind and not len(cell) else shown

    def sheets(self, exact: bool) -> Iterator[Sheet]:
        cells = 0
        for table in self.body.iterfind("{*}table"):
            if self.style(table).get("display") == "false":
                continue
            sheet = Sheet(_settings(table).get("name", ""), [])
            styles = [
                own.get("default-cell-style-name", "")
                for own in map(_settings, table.iter("{*}table-column"))
                for _ in range(min(_count(own, "number-columns-repeated"), 1 << 14))
            ]
            for element in _rows(table):
                row: list[str] = []
                column = 0
                for cell in element:
                    own = _settings(cell)
                    repeats = _count(own, "number-columns-repeated")
                    is_shown = local_name(cell) == "table-cell"
                    if text := is_shown and self._cell_text(cell, "".join(styles[column : column + 1]), exact):
                        check_count(cells + column + repeats, MAX_CELLS, "cells")
                        row += [""] * (column - len(row)) + [text] * repeats
                        down, across = _count(own, "number-rows-spanned"), _count(own, "number-columns-spanned")
                        span = MergedCells(len(sheet.rows), len(sheet.rows) + down, column, column + across)
                        sheet.merged += [span] * (down * across > 1)
                    column += repeats
                repeats = _count(_settings(element), "number-rows-repeated")
                check_count(cells := cells + len(row) * repeats, MAX_CELLS, "cells")
                sheet.rows += [row] * (repeats if row else min(repeats, 100))  # empty rows run to the sheet's end
            sheet.has_struck = self.has_struck
            yield sheet


def read_ods(archive: ZipFile, *, exact: bool) -> list[Sheet]:
    reader = _OpenDocumentReader(archive)
    if local_name(reader.body) != "spreadsheet":
        raise ReadError("The file is not a table. Save it as CSV or XLSX.")
    return list(reader.sheets(exact))


def read_opendocument(archive: ZipFile) -> Content:
    reader = _OpenDocumentReader(archive)
    if local_name(reader.body) == "spreadsheet":
        return to_content(list(reader.sheets(exact=False)))
    slides = reader.body.findall("{*}page")
    pages = [[] if reader.style(one).get("visibility") == "hidden" else reader.read(one) for one in slides]
    blocks = finish_slides(pages) if slides else finish([reader.read(reader.body) + reader.notes])
    return Content(blocks, warnings=[STRUCK] * reader.has_struck)
