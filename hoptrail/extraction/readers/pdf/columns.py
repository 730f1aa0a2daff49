"""Columns of prose that a file draws, or OCR finds, row by row across the page."""

from __future__ import annotations

from itertools import pairwise

from hoptrail.extraction.readers.drafts import ends_sentence
from hoptrail.extraction.readers.pdf.text import Segment

FEWEST_WORDS = 4  # in a line of a column
RUN_ON_SHARE = 0.3


def _lines(segments: list[Segment]) -> list[list[Segment]]:
    lines: list[list[Segment]] = []
    for segment in segments:
        if not lines or abs(segment.y - lines[-1][-1].y) > segment.size * 0.7:
            lines.append([])
        lines[-1].append(segment)
    return [sorted(line, key=lambda one: one.left) for line in lines]


def _is_prose(column: list[Segment]) -> bool:
    """Whether its sentences run on from full lines, as those of a table's rows do not."""
    lines = _lines(column)
    left, right = min(one.left for one in column), max(line[0].right for line in lines)
    running = sum(
        above[0].right - left > 0.7 * (right - left)
        and above[0].text.count(" ") + 1 >= FEWEST_WORDS
        and not ends_sentence(above[0].text)
        and line[0].text[0].islower()
        for above, line in pairwise(lines)
    )
    return running >= max(1, RUN_ON_SHARE * (len(lines) - 1))


def by_column(segments: list[Segment]) -> list[Segment]:
    """The segments in the same order, except that such columns come one after the other."""
    lines = _lines(segments)
    order = {id(segment): index for index, segment in enumerate(segments)}
    ordered: list[Segment] = []
    done = start = 0
    while start < len(lines):
        line, end = lines[start], start + 1
        if len(line) > 1 and all(one.text.count(" ") + 1 >= FEWEST_WORDS for one in line[:2]):
            gutter = (line[0].right + 3 * line[1].left) / 4
            gutter = max(gutter, line[1].left - 3 * line[1].size)
            while end < len(lines) and lines[end][0].y > line[0].y and _is_clear(lines[end], gutter):
                end += 1
            while start > done and len(lines[start - 1]) == len(line) and _is_clear(lines[start - 1], gutter):
                start -= 1  # the columns' headings
            run = [one for members in lines[start:end] for one in members]
            left, right = [one for one in run if one.left < gutter], [one for one in run if one.left >= gutter]
            if _is_prose(left) and _is_prose(right):
                ordered += sorted((one for old in lines[done:start] for one in old), key=lambda one: order[id(one)])
                right[0].opens_column = True
                ordered += left + by_column(right)
                done = end
        start = end
    return ordered + sorted((one for old in lines[done:] for one in old), key=lambda one: order[id(one)])


def _is_clear(line: list[Segment], gutter: float) -> bool:
    return not any(one.left < gutter < one.right for one in line)
