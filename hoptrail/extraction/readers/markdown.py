"""Markdown, by way of HTML, since it may hold any."""

from __future__ import annotations

import re
from itertools import pairwise

from markdown_it import MarkdownIt

from hoptrail.extraction.readers.characters import repair
from hoptrail.extraction.readers.content import Content
from hoptrail.extraction.readers.debris import split_at_debris
from hoptrail.extraction.readers.drafts import continues
from hoptrail.extraction.readers.html import read_html

_FRONT_MATTER = re.compile(r"---\n((?:[\w-]+:.*\n(?:[ \t-].*\n){0,50}?){1,50})---\n")
_SCALAR = re.compile(r"^([\w-]+):[ \t]*(\S.*)$", re.M)

_AUTHORITY = re.compile(r"(?i)united states$|(?:united states )?securities and exchange commission|form \d+-\w$")


def read_markdown(text: str) -> Content:
    text = repair(text)
    metadata = {}
    if front := _FRONT_MATTER.match(text):
        metadata = {key: value.strip().strip("\"'") for key, value in _SCALAR.findall(front[1])}
        text = text[front.end() :]
    source = "".join(
        page + (" " if continues(page.rpartition("\n")[2], following) and following[0].islower() else "\n\n")
        for page, following in pairwise([*split_at_debris(text), ""])
    )
    content = read_html(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source))
    opening = content.blocks[0].text if content.blocks and source.lstrip().startswith("# ") else ""
    if _AUTHORITY.match(opening):
        opening = ""
    return Content(content.blocks, metadata.pop("title", opening), metadata, content.warnings)
