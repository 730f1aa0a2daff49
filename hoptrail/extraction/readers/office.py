"""PowerPoint files and Word's older format, from the tree of elements that office-oxide makes of them."""

from __future__ import annotations

from typing import Any, Literal

from office_oxide import Document, OfficeOxideError

from hoptrail.core.errors import ReadError
from hoptrail.extraction.readers.content import STRUCK, Content
from hoptrail.extraction.readers.drafts import StyledBlock
from hoptrail.extraction.readers.flow import Flow, Look, MarkupTable, finish, finish_slides
from hoptrail.extraction.readers.packages import ENCRYPTED

UNNUMBERED = "The automatic numbers of a .doc file's clauses are not read. Save it as .docx to have them."

Node = dict[str, Any]


class _OfficeReader:
    def __init__(self) -> None:
        self.has_struck = False
        self.has_numbers = False

    def read(self, nodes: list[Node]) -> list[StyledBlock]:
        flow = Flow()
        for node in nodes:
            self._add(node, flow)
        return flow.drafts

    def _add(self, node: Node, flow: Flow) -> None:
        kind = node["type"]
        if kind in ("heading", "paragraph"):
            for run in node["content"]:
                self._add_run(run, flow)
            flow.end_paragraph(node["level"] if kind == "heading" else 0)
        elif kind == "list":
            self.has_numbers |= bool(node.get("ordered"))
            for item in node["items"]:
                flow.bullet = "• "
                for part in item["content"] + ([item["nested"] | {"type": "list"}] if item.get("nested") else []):
                    self._add(part, flow)
                flow.bullet = ""
        elif kind == "table":
            flow.drafts += self._table(node["rows"])
        elif kind in ("text_box", "footnote", "endnote") and node.get("marker") != "comment":
            flow.drafts += self.read(node["content"])

    def _add_run(self, run: Node, flow: Flow) -> None:
        look = Look(
            bool(run.get("bold")),
            bool(run.get("italic")),
            raised=run.get("vertical_align") == "superscript",
            struck=bool(run.get("strikethrough")),
        )
        text = "\n" if run["type"] == "line_break" else run.get("text", "")
        self.has_struck |= look.struck and bool(text.strip())
        flow.add(text, look)

    def _table(self, rows: list[Node]) -> list[StyledBlock]:
        grid = MarkupTable()
        for row in rows:
            grid.start_row()
            grid.header_rows += bool(row.get("is_header")) and grid.header_rows == len(grid.rows) - 1
            for cell in row["cells"]:
                grid.add_cell(self.read(cell["content"]), cell["col_span"], cell["row_span"])
        return grid.to_drafts()


def read_office(data: bytes, kind: Literal["doc", "ppt", "pptx"]) -> Content:
    """A slide is a page."""
    try:
        sections = Document.from_bytes(data, kind).to_ir()["sections"]
    except OfficeOxideError as error:
        if "encrypted" in str(error).lower():
            raise ReadError(ENCRYPTED) from None
        raise
    reader = _OfficeReader()
    pages = [[] if one.get("hidden") else reader.read(one["elements"] + _notes(one)) for one in sections]
    is_text = kind == "doc"
    blocks = finish([[draft for page in pages for draft in page]]) if is_text else finish_slides(pages)
    return Content(blocks, warnings=[STRUCK] * reader.has_struck + [UNNUMBERED] * (is_text and reader.has_numbers))


def _notes(slide: Node) -> list[Node]:
    notes = slide.get("speaker_notes")
    return [{"type": "paragraph", "content": [{"type": "text", "text": "Speaker's notes:"}]}, *notes] if notes else []
