"""Values as a pandas table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def frame(rows: Sequence[Any], columns: str) -> pd.DataFrame:
    """A table that has its columns even when it has no rows. A row is a value with those fields, or a dict."""
    import pandas as pd

    names = columns.split()
    cells = [[row[name] if isinstance(row, dict) else getattr(row, name) for name in names] for row in rows]
    return pd.DataFrame(cells, columns=names)
