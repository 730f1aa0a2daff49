"""A document's sections, and the chunks of a page, a section or a neighbourhood."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from hoptrail.core.documents import Chunk, Manifest
from hoptrail.core.errors import HoptrailError

NEIGHBOURS = 2  # chunks on each side of the one that is read around


class SectionStart(NamedTuple):
    section: str
    page: int | None
    chunk_id: str


def outline(manifest: Manifest, chunks: Sequence[Chunk], within: str | None = None) -> list[SectionStart]:
    """Where each section starts, in the order of reading; or each part of the section `within`."""
    headings: list[SectionStart] = []
    for chunk in chunks:
        for offset, section in _sections(manifest, chunk):
            if not headings or headings[-1].section != section:
                headings.append(SectionStart(section, chunk.page_at(offset), chunk.id))
    if within is None:
        return headings
    if not (paths := _paths_named(within, {one.section for one in headings})):
        raise HoptrailError(f"{manifest.id} has no section {within!r:.80}. Its outline lists them.")
    return [one for one in headings if one.section in paths]


def select_chunks(
    manifest: Manifest, chunks: Sequence[Chunk], page: int | None, section: str | None, around: str | None
) -> list[Chunk]:
    """Those that meet every condition that is given."""
    chosen = list(chunks)
    if around is not None:
        place = next((at for at, chunk in enumerate(chunks) if around and chunk.id.startswith(around)), None)
        if place is None:
            raise HoptrailError(f"{manifest.id} has no chunk {around!r:.80}.")
        chosen = chosen[max(place - NEIGHBOURS, 0) : place + NEIGHBOURS + 1]
    if page is not None:
        last = max((one for chunk in chunks for one in chunk.pages), default=None)
        if last is None:
            raise HoptrailError(f"{manifest.id} has no pages. Read it by section.")
        if not isinstance(page, int) or not 1 <= page <= last:
            raise HoptrailError(f"{manifest.id} has text on pages 1 to {last}, and no page {page!r:.20}.")
        chosen = [chunk for chunk in chosen if page in chunk.pages]
    if section is not None:
        paths = {one.section for one in outline(manifest, chunks, section)}
        chosen = [chunk for chunk in chosen if any(path in paths for _, path in _sections(manifest, chunk))]
    return chosen


def _sections(manifest: Manifest, chunk: Chunk) -> list[tuple[int, str]]:
    return [(0, chunk.section), *manifest.section_breaks.get(chunk.id, [])]


def _paths_named(name: str, paths: set[str]) -> set[str]:
    """The section of that whole path, or else those with these words in theirs, each with its subsections."""
    if name in paths:
        return {path for path in paths if path == name or path.startswith(f"{name} > ")}
    # A PDF may have gaps inside words. "Item 1" is not in "Item 1A", nor "7.1" in "7.10".
    letters = r"\s*".join(map(re.escape, "".join(name.split()).rstrip(".")))
    words = re.compile(rf"(?<!\w)(?<!\d\.){letters}s?(?!\w)", re.IGNORECASE)
    return {path for path in paths if letters and words.search(path)}
