"""Search and Cypher."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd

from hoptrail.api.base import Base
from hoptrail.api.frames import exact_frame
from hoptrail.core.passages import Passages, SearchMode
from hoptrail.retrieval.filters import Where


class QueryMethods(Base):
    def search(
        self, query: str, *, k: int = 10, mode: SearchMode = "hybrid", rerank: bool = False, where: Where | None = None
    ) -> Passages:
        """The `k` passages that best match the query, which is plain text whatever its punctuation.

        The documents that it names by company, period or party come first. Mode "phrase" finds the exact words.
        """

        return self._connection.survey(lambda snapshot: snapshot.search(query, k, mode, rerank), where)

    def cypher(
        self,
        query: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        timeout: float = 30.0,
        max_rows: int = 100_000,
    ) -> pd.DataFrame:
        """Run a read-only query. Past `timeout` seconds or `max_rows` it is an error, never a shortened table.

        A column of integers with nulls is Int64.
        """
        columns, rows = self._connection.survey(
            lambda snapshot: snapshot.cypher(query, parameters, timeout=timeout, max_rows=max_rows)
        )
        return exact_frame(rows, columns)
