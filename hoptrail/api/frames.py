"""A query's rows as a table that has every digit of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

_EXACT = 2**53  # a float holds every integer up to this


def exact_frame(rows: Sequence[Sequence[Any]], columns: Sequence[str]) -> pd.DataFrame:
    """pandas makes floats of integers that stand beside a null or a float."""
    table = pd.DataFrame(rows, columns=list(columns))
    for place in [place for place, dtype in enumerate(table.dtypes) if dtype == "float64"]:
        values = [row[place] for row in rows]
        integers = [value for value in values if isinstance(value, int)]
        largest = max(map(abs, integers), default=0)
        is_whole = len(integers) + values.count(None) == len(values)
        if is_whole or largest > _EXACT:
            table.isetitem(place, pd.array(values, dtype="Int64" if is_whole and largest < 2**63 else object))
    return table
