"""Lays a trail out from left to right: each hop stands one column after its deepest parent."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from hoptrail.core.answers import Hop

BOX_WIDTH, BOX_HEIGHT = 244, 86
COLUMN_GAP, ROW_GAP = 40, 14
MARGIN = 44  # left of the first column, for the dot that stands for the question
QUESTION = -1


@dataclass(frozen=True)
class Box:
    hop: Hop
    x: int
    y: int
    arrows: list[str]  # an SVG path from each parent


@dataclass(frozen=True)
class Drawing:
    boxes: list[Box]
    width: int
    height: int
    box_width: int = BOX_WIDTH
    box_height: int = BOX_HEIGHT


def draw(hops: Sequence[Hop]) -> Drawing:
    parents = [[one for one in hop.parents if 0 <= one < index] or [QUESTION] for index, hop in enumerate(hops)]
    corners = _corners(parents)
    boxes = [
        Box(hop, *corners[index], [_arrow(corners.get(parent), corners[index]) for parent in parents[index]])
        for index, hop in enumerate(hops)
    ]
    width = max((box.x for box in boxes), default=0) + BOX_WIDTH + 1
    return Drawing(boxes, width, max((box.y for box in boxes), default=0) + BOX_HEIGHT + ROW_GAP)


def _corners(parents: Sequence[Sequence[int]]) -> dict[int, tuple[int, int]]:
    columns, children = {QUESTION: -1}, defaultdict(list)
    for index, own in enumerate(parents):
        deepest = max(own, key=columns.__getitem__)
        columns[index] = columns[deepest] + 1
        children[deepest].append(index)
    corners, row, waiting = {}, 0, children[QUESTION][::-1]
    while waiting:
        index = waiting.pop()
        corners[index] = (MARGIN + columns[index] * (BOX_WIDTH + COLUMN_GAP), 1 + row * (BOX_HEIGHT + ROW_GAP))
        waiting += children[index][::-1]
        row += not children[index]  # a first child shares its parent's row
    return corners


def _arrow(parent: tuple[int, int] | None, child: tuple[int, int]) -> str:
    """Arrows keep to the gaps between boxes."""
    start_x, start_y = (parent[0] + BOX_WIDTH, parent[1]) if parent else (16, 1)
    end_x, end_y = child[0] - 1, child[1] + BOX_HEIGHT // 2
    turn = end_x - COLUMN_GAP // 2
    path = f"M{start_x} {start_y + BOX_HEIGHT // 2}"
    if end_x - start_x > COLUMN_GAP:
        path += f"h{COLUMN_GAP // 4}V{child[1] + BOX_HEIGHT + ROW_GAP // 2}"
    return f"{path}H{turn}V{end_y}H{end_x}m-6 -4l6 4l-6 4"
