"""HTML, including inline XBRL. It is read as a stream of events, so that unclosed tags cannot nest too deeply."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lxml import etree

from hoptrail.extraction.readers.characters import repair, squeeze
from hoptrail.extraction.readers.content import STRUCK, Content, iso_date
from hoptrail.extraction.readers.drafts import StyledBlock
from hoptrail.extraction.readers.flow import Flow, Look, MarkupTable, finish
from hoptrail.extraction.readers.plain import read_text
from hoptrail.extraction.readers.styles import Style, class_rules, parse_style

_HIDDEN = frozenset({"script", "style", "title", "template", "noscript", "svg", "nav", "select", "ix:header", "xml"})
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = frozenset(
    {"p", "div", "li", "ul", "ol", "dl", "dt", "dd", "hr", "pre", "center", "blockquote", "address", "caption", "body"}
    | {"table", "tr", "td", "th", "section", "article", "header", "footer", "main", "aside", "figcaption", *_HEADINGS}
)
_BOLD = frozenset({"b", "strong", "th"})
_MARKED = frozenset({"i", "em", "u"})
_STRUCK = frozenset({"s", "del", "strike"})
_FONT_SIZES = {"1": 7.5, "2": 10.0, "3": 12.0, "4": 13.5, "5": 18.0, "6": 24.0, "7": 36.0}
_COVER_FACTS = {
    "dei:entityregistrantname": "company",
    "dei:entitycentralindexkey": "cik",
    "dei:documenttype": "form",
    "dei:documentperiodenddate": "period",
    "dei:documentfiscalyearfocus": "fiscal_year",
    "dei:documentfiscalperiodfocus": "fiscal_period",
}
# Filing software puts a file name or nothing useful in <title>.
_NO_TITLE = re.compile(r"(?i:document|untitled.*|unassociated document)|\S*[\d_.]\S*")
_NO_STYLE = Style()
MAX_RULE_CHARACTERS = 2_000


@dataclass(slots=True)
class _Element:
    tag: str
    look: Look
    hidden: bool = False
    level: int = 0
    block: bool = False
    style: Style = _NO_STYLE
    span: tuple[int, int] | None = None  # of a cell
    capture: str | None = None  # the key under which its text is wanted
    items: int | None = None  # of a numbered list: the last number


def _number(text: str | None) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 7 else 1


def _field(attributes: Mapping[str, str]) -> str:
    """What a field of a form shows."""
    kind = attributes.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return " ☒ " if "checked" in attributes else " ☐ "
    return f" {attributes.get('value', '')} " if kind in ("text", "number", "date", "email", "tel") else ""


class _HtmlReader:
    """A parser target for lxml."""

    def __init__(self) -> None:
        self.pages: list[list[StyledBlock]] = []
        self.captured: dict[str, list[str]] = {}
        self.has_struck = False
        self._classes: dict[str, str] = {}
        self._sheet: list[str] = []
        self._capturing: list[str] = []
        self._open = [_Element("", Look(size=12.0))]
        self._flows = [Flow()]  # the page, then the open cells
        self._grids: list[MarkupTable] = []
        self._preformatted: list[str] | None = None

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        parent = self._open[-1]
        style = self._style(tag, attributes)
        look = Look(
            parent.look.bold or tag in _BOLD if style.bold is None else style.bold,
            parent.look.marked or tag in _MARKED or bool(style.marked),
            style.size or (tag == "font" and _FONT_SIZES.get(attributes.get("size", ""))) or parent.look.size,
            parent.look.raised or tag == "sup" or (style.raised and tag not in _BLOCKS),
            parent.look.struck or tag in _STRUCK or style.struck,
        )
        hidden = parent.hidden or style.hidden or tag in _HIDDEN or "hidden" in attributes
        element = _Element(tag, look, hidden, _HEADINGS.get(tag, parent.level), style=style)
        self._open.append(element)
        if tag == "ix:nonnumeric" or (tag == "title" and not parent.hidden):
            key = tag if tag == "title" else _COVER_FACTS.get(attributes.get("name", "").lower())
            if key and key not in self.captured:
                element.capture, self.captured[key] = key, []
                self._capturing.append(key)
        if hidden:
            return
        element.block = tag in _BLOCKS and not (style.inline and tag in ("div", "p"))
        if element.block:
            self._flows[-1].end_paragraph(parent.level)
        elif tag == "br":
            self.data("\n", verbatim=True)
        elif tag == "input":
            self.data(_field(attributes))
        elif style.spaced:
            self.data(" ")
        if style.page_before:
            self._end_page()
        if element.block:
            self._start_block(element, parent, attributes)

    def _style(self, tag: str, attributes: Mapping[str, str]) -> Style:
        names = attributes.get("class", "").split()[:20] if self._classes else []
        rules = [self._classes.get(f"{prefix}.{name}") for prefix in ("", tag) for name in names]
        css = ";".join(filter(None, [*rules, attributes.get("style")]))
        return parse_style(css) if css else _NO_STYLE

    def _start_block(self, element: _Element, parent: _Element, attributes: Mapping[str, str]) -> None:
        tag = element.tag
        if tag == "table":
            self._grids.append(MarkupTable())
        elif tag == "tr" and self._grids:
            grid = self._grids[-1]
            grid.start_row()
            if parent.tag == "thead":
                grid.header_rows = len(grid.rows)
        elif tag in ("td", "th") and self._grids:
            element.span = _number(attributes.get("colspan")), _number(attributes.get("rowspan"))
            self._flows.append(Flow())
        elif tag == "ol":
            element.items = _number(attributes.get("start")) - 1
        elif tag == "li" and parent.items is not None:
            parent.items += 1
            self._flows[-1].bullet = f"{parent.items}. "
        elif tag == "li":
            self._flows[-1].bullet = "• "
        elif tag == "pre" and self._preformatted is None:
            self._preformatted = []

    def data(self, text: str, verbatim: bool = False) -> None:
        element = self._open[-1]
        for key in self._capturing:
            self.captured[key].append(text)
        if element.tag == "style":
            self._sheet.append(text)
        if element.hidden:
            return
        if element.look.struck:
            self.has_struck |= bool(text.strip())
        elif self._preformatted is not None:
            self._preformatted.append(text)
        else:
            self._flows[-1].add(text if verbatim else text.replace("\n", " "), element.look)

    def end(self, _tag: str) -> None:
        element = self._open.pop()
        if element.capture:
            self._capturing.pop()
        if element.tag == "style":
            for selector, css in class_rules("".join(self._sheet)):
                self._classes[selector] = f"{self._classes.get(selector, '')};{css}"[-MAX_RULE_CHARACTERS:]
            self._sheet = []
        if element.hidden:
            return
        if element.block:
            self._flows[-1].end_paragraph(element.level)
        elif element.style.spaced:
            self.data(" ")
        if element.span:
            self._grids[-1].add_cell(self._flows.pop().drafts, *element.span)
        elif element.tag == "table":
            self._flows[-1].drafts += self._grids.pop().to_drafts()
        elif element.tag == "li":
            self._flows[-1].bullet = ""
        elif element.tag == "pre" and self._preformatted is not None:
            blocks, self._preformatted = read_text("".join(self._preformatted)), None
            self._flows[-1].drafts += [
                StyledBlock(b.kind, b.text, b.level, rows=b.rows, header_rows=b.header_rows) for b in blocks
            ]
        if element.style.page_after:
            self._end_page()

    def _end_page(self) -> None:
        page = self._flows[0]
        if not self._grids:
            page.end_paragraph()
            if page.drafts:
                self.pages.append(page.drafts)
                self._flows[0] = Flow()

    def close(self) -> None:
        while len(self._open) > 1:
            self.end("")
        self._end_page()


def read_html(markup: str) -> Content:
    reader = _HtmlReader()
    target: Any = reader
    parser = etree.HTMLParser(target=target, encoding="utf-8", no_network=True, huge_tree=True)
    # The parser would ignore whatever follows a stray closing tag of the page.
    parser.feed(re.sub(r"(?i)</(?:html|body)\s*>", "", markup).encode(errors="replace") or b" ")
    parser.close()
    metadata = {key: text for key, runs in reader.captured.items() if (text := squeeze(repair("".join(runs))))}
    title = metadata.pop("title", "")
    if "period" in metadata:
        metadata["period"] = iso_date(metadata["period"]) or metadata["period"]
    if "cik" in metadata:
        metadata["cik"] = metadata["cik"].lstrip("0")
    blocks = finish(reader.pages)
    return Content(
        blocks, "", metadata, [STRUCK] * reader.has_struck, file_title="" if _NO_TITLE.fullmatch(title) else title
    )
