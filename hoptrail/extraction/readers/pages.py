"""What pagination does to a text: running headers and footers, and paragraphs and tables cut in two."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import TypeVar

from hoptrail.extraction.blocks import Block
from hoptrail.extraction.readers.characters import LineJoiner
from hoptrail.extraction.readers.drafts import StyledBlock, continues, join_split_headings, mark_headings, to_blocks

Item = TypeVar("Item")

PAGE_NUMBER = re.compile(
    r"(?:[Pp]age |PAGE )?[-–—\[]? ?(?:[A-Z]{1,3} ?- ?)?(?:\d{1,3}|[ivx]{1,5})(?: ?(?:of|/) ?\d{1,4})? ?[-–—\]]?"
)
_NAVIGATION = re.compile(r"(?:back to |return to )?(?:table of )?contents|.{0,100}\(continued\)", re.I)
_NUMBER = re.compile(r"\d{1,9}")
EDGE = 4  # how many lines at the top and at the foot of a page can be furniture
MAX_FURNITURE_CHARACTERS = 200
MAX_JOINED_CHARACTERS = 50_000  # keeps the copying linear
NEARBY_PAGES = 2  # headers may alternate between left and right pages


def _signatures(text: str, page: int) -> Iterator[Hashable]:
    """What a running line shares with its like on other pages: all its text, or all but a number that counts pages."""
    yield text
    for found in list(_NUMBER.finditer(text))[-8:]:
        yield text[: found.start()], int(found[0]) - page, text[found.end() :]


def strip_furniture(
    pages: list[list[Item]], text_of: Callable[[Item], str], is_tabular: Callable[[list[Item], int], bool]
) -> list[list[Item]]:
    """The pages without page numbers, and without lines that recur at the edge of neighbouring pages.

    Items are in order from top to foot. A running header stays where it first appears, since it may be the only place
    that names the company or the section. Rows of a table stay too: its header recurs, but is no furniture.
    """
    if len(pages) < 2:
        return pages

    def edge(items: list[Item], at_top: bool) -> Iterator[tuple[int, str]]:
        indexes = range(len(items))
        for index in indexes[:EDGE] if at_top else indexes[::-1][:EDGE]:
            text = text_of(items[index])
            if len(text) > MAX_FURNITURE_CHARACTERS or is_tabular(items, index):
                return
            yield index, text

    seen: dict[Hashable, set[int]] = defaultdict(set)
    for number, items in enumerate(pages):
        for at_top in (True, False):
            for _, text in edge(items, at_top):
                for signature in _signatures(text, number):
                    seen[at_top, signature].add(number)

    def recurs(on: set[int], number: int) -> bool:
        nearby = sum(number + step in on for step in range(-NEARBY_PAGES, NEARBY_PAGES + 1))
        return len(on) >= min(3, len(pages)) and nearby > 1

    kept: list[list[Item]] = []
    introduced: set[str] = set()
    for number, items in enumerate(pages):
        dropped = set()
        for at_top in (False, True):
            numbered = False
            for index, text in edge(items, at_top):
                if PAGE_NUMBER.fullmatch(text) and not numbered:
                    numbered = True
                elif not _NAVIGATION.fullmatch(text):
                    if not any(recurs(seen[at_top, signature], number) for signature in _signatures(text, number)):
                        break
                    opens_text = not kept or not kept[-1] or not text_of(kept[-1][-1]).removesuffix("-")[-1:].islower()
                    if at_top and opens_text and text not in introduced and len(seen[True, text]) > 1:
                        introduced.add(text)
                        dropped.discard(index)
                        continue
                dropped.add(index)
        # A page that would be left empty is a short form filled in again and again, not a header above a footer.
        if len(dropped) == len(items):
            dropped = {index for index in dropped if PAGE_NUMBER.fullmatch(text_of(items[index]))}
        kept.append([item for index, item in enumerate(items) if index not in dropped])
    return kept


def _open_block(drafts: list[StyledBlock]) -> StyledBlock | None:
    """The last block of the body, which the page's footnotes may follow."""
    return next((draft for draft in reversed(drafts[-12:]) if not draft.footnote), None)


def assemble(pages: list[list[StyledBlock]], joiner: LineJoiner, *, numbered: bool) -> list[Block]:
    """One run of blocks, with paragraphs rejoined across page breaks."""
    drafts: list[StyledBlock] = []
    for number, page in enumerate(pages, 1):
        for draft in page:
            draft.page = number if numbered else None
        last = _open_block(drafts)
        if last and page:
            first = page[0]
            if (
                last.kind == first.kind == "paragraph"
                and last.bold == first.bold
                and len(last.text) < MAX_JOINED_CHARACTERS
                and continues(last.text, first.text)
            ):
                last.text = joiner.before(last.text, first.text)
                if numbered:
                    last.page_breaks.append((len(last.text), number))
                last.text += first.text
                page = page[1:]
            elif last.header_rows and first.rows and not first.header_rows and len(first.rows[0]) == len(last.rows[0]):
                # The table runs on. It stays a block of its own, to keep its page.
                first.rows[:0], first.header_rows = last.rows[: last.header_rows], last.header_rows
        drafts.extend(page)
    mark_headings(drafts)
    return to_blocks(join_split_headings(drafts))
