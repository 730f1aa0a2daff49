"""A memo with numbered citations, in Markdown or for Word."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from hoptrail.reporting.exports.contents import cards_of
from hoptrail.reporting.exports.prose import Paragraph, Part, Rows, memo
from hoptrail.reporting.rendering.characters import printable

if TYPE_CHECKING:
    from docx.document import Document

MARKUP = re.compile(
    r"""(?P<marker>\[\d+\](?![(:]))      # a citation, which is not a link
    | [\\`*\[\]<>|$~\#] | (?<![^\W_])_ | _(?![^\W_]) | &(?=\#?\w+;)
    | :(?=//) | (?<=www)\. | @             # what would become a link by itself
    | ^[-+=]                               # a list or a rule""",
    re.VERBOSE | re.IGNORECASE,
)
NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")


def markdown(results: Sequence[Any], title: str) -> bytes:
    return ("\n\n".join(_markdown(part) for part in memo(cards_of(results), title)) + "\n").encode()


def _markdown(part: Part) -> str:
    if not isinstance(part, Paragraph):
        header, *rows = ([_escaped(cell.replace("\n", " · ")) for cell in row] for row in part)
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
    if not (text := _escaped(part.text)):
        return ""
    return {
        "heading": f"{'#' * (part.level + 1)} {text}",
        "plain": text,
        "strong": f"**{text}**",
        "note": f"*{text}*",
        "item": f"{'  ' * part.level}- {text}",
        "quote": f"> {text}",
    }[part.style]


def _escaped(text: str) -> str:
    line = MARKUP.sub(lambda found: found["marker"] or f"\\{found[0]}", " ".join(printable(text).split()))
    return NUMBERED.sub(r"\1\\\2", line)


def word(results: Sequence[Any], title: str) -> bytes:
    import docx
    from docx.shared import Inches, Pt

    document = docx.Document()
    properties = document.core_properties
    properties.title, properties.author, properties.comments = printable(title)[:255], "hoptrail", ""
    properties.created = properties.modified = datetime.now(UTC)
    document.sections[0].left_margin = document.sections[0].right_margin = Inches(1)
    document.styles["Normal"].font.name, document.styles["Normal"].font.size = "Calibri", Pt(10.5)
    document.styles["Quote"].paragraph_format.left_indent = Inches(0.3)
    # python-docx searches the whole body for each paragraph that is appended, and all styles for each that is styled.
    end = document.add_paragraph()
    styles = {style.name: style.style_id for style in document.styles}
    for part in memo(cards_of(results), title):
        paragraph = end.insert_paragraph_before()
        if not isinstance(part, Paragraph):
            paragraph._p.addprevious(_word_table(document, part))
            continue
        run = paragraph.add_run(printable(part.text))
        run.bold, run.italic = part.style == "strong" or None, part.style == "note" or None
        heading = f"Heading {part.level}" if part.level else "Title"
        if name := {"heading": heading, "item": "List Bullet", "quote": "Quote"}.get(part.style):
            paragraph._p.style = styles[name]
        if part.style == "item":
            paragraph.paragraph_format.left_indent = Inches(0.25 * (part.level + 1))
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


def _word_table(document: Document, rows: Rows) -> Any:
    table = document.add_table(len(rows), len(rows[0]), "Light List Accent 1")
    table._tbl.tblPr.xpath("w:tblLook")[0].set(f"{{{table._tbl.nsmap['w']}}}firstColumn", "0")
    for row, texts in zip(table.rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = printable(text)
    return table._tbl
