"""Outlines of spreads, and where the points of a chart go."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from hoptrail.core.figures import SpreadChart, SpreadEntry, SpreadSheet
from hoptrail.core.spreads import Spread
from hoptrail.reporting.rendering.outline import Block, Card, Chart, Heading, Table, Text

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 640, 220, 70, 40, 14, 26
_ACRONYMS = {"ebitda": "EBITDA", "eps": "EPS", "ppe": "PP&E"}


def spread_card(spread: Spread) -> Card:
    sheet = spread.sheet
    blocks: list[Block] = list(_charts(sheet)[:1]) if len(sheet.periods) > 1 else []
    for company in sheet.companies:
        own = {item: row for (name, item), row in sheet.rows.items() if name == company}
        rows = [[Text(item_name(item)), *(_cell(row.get(one)) for one in sheet.periods)] for item, row in own.items()]
        blocks += [*[Heading(company)] * (len(sheet.companies) > 1), Table(["", *sheet.periods], rows, is_whole=True)]
    return Card("Spread", "; ".join(sheet.companies) or "No figures", blocks, details=["Click a figure for its source"])


def chart_card(chart: SpreadChart) -> Card:
    return Card("Chart", "; ".join(chart.companies), _charts(chart))


def item_name(item: str) -> str:
    name = " ".join(_ACRONYMS.get(word, word) for word in item.split("_"))
    return name[0].upper() + name[1:]


def _cell(entry: SpreadEntry | None) -> Text:
    if entry is None:
        return Text("", style="number")
    formula = entry.formula.format(*(f"{item_name(item)} {period}" for item, period, _ in entry.inputs))
    text = entry.text.replace(" million", "m").replace(" billion", "bn").replace(" thousand", "k")
    return Text(text + "*" * bool(entry.note), entry.citations, "number", folded=f"{formula} {entry.note}".strip())


def _charts(sheet: SpreadSheet) -> list[Chart]:
    rows = sheet.rows
    return [
        Chart(
            item_name(item),
            sheet.periods,
            {
                company: [(row[one].value, row[one].text) if one in row else None for one in sheet.periods]
                for (company, own), row in rows.items()
                if own == item
            },
            "%" if next(one.unit for one in sheet.entries if one.item == item) == "percent" else "",
        )
        for item in dict.fromkeys(item for _, item in rows)
    ]


class Plot(NamedTuple):
    columns: list[tuple[float, str]]
    levels: list[tuple[float, str]]
    lines: dict[str, list[tuple[float, float, str]]]
    width: int = WIDTH
    height: int = HEIGHT
    left: int = LEFT


def plot(chart: Chart) -> Plot:
    values = [point[0] for line in chart.lines.values() for point in line if point]
    levels = _levels(min(0.0, *values), max(0.0, *values))
    step = (WIDTH - LEFT - 2 * RIGHT) / max(len(chart.periods) - 1, 1)
    xs = [round(LEFT + RIGHT + at * step, 1) for at in range(len(chart.periods))]

    def y(value: float) -> float:
        return round(TOP + (HEIGHT - TOP - BOTTOM) * (levels[-1] - value) / (levels[-1] - levels[0]), 1)

    lines = {
        name: [
            (x, y(point[0]), f"{name}, {period}: {point[1]}")
            for x, period, point in zip(xs, chart.periods, line, strict=True)
            if point
        ]
        for name, line in chart.lines.items()
    }
    return Plot(
        list(zip(xs, chart.periods, strict=True)), [(y(one), _short(one) + chart.suffix) for one in levels], lines
    )


def _levels(low: float, high: float) -> Sequence[float]:
    """Round numbers that take in the range, in at most five steps."""
    step = next(
        size * 10.0**power
        for power in range(-4, 40)
        for size in (1, 2, 5)
        if size * 10.0**power * 5 >= (high - low or 1)
    )
    return [step * count for count in range(int(low // step), max(-int(-high // step), 1) + 1)]


def _short(value: float) -> str:
    size, suffix = next(
        ((size, suffix) for size, suffix in ((1e9, "bn"), (1e6, "m"), (1e3, "k")) if abs(value) >= size), (1, "")
    )
    return f"{value / size:g}{suffix}"
