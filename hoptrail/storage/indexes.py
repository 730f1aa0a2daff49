"""When the record is compacted and which indexes it has. LanceDB scans the rows that an index has not seen."""

from __future__ import annotations

import math
from datetime import datetime, timedelta
from typing import Any

from lancedb.index import FTS, Bitmap, BTree, IvfSq

# Readers that began before an addition may finish on the version that they opened.
OLD_VERSIONS_KEPT = timedelta(hours=2)
SMALL = 2000  # rows; up to here everything is always brought up to date, and a scan is as quick as a lookup
VECTOR_INDEX_FROM = 20_000
MOST_UNINDEXED = 500
MOST_SMALL_FILES = 32  # each commit leaves one, which every scan has to open
ROWS_A_FILE = 100_000  # a removal rewrites the files that it touches
_RETRAIN_FACTOR = 4


def tend(table: Any, *, erase: bool, published: int | None) -> None:
    """Compact the table and bring its indexes up to date, if that pays. `erase` rewrites whatever holds deleted text.

    The `published` version is kept however old it is, since readers are on it until the next is published.
    """
    rows, indexes = table.count_rows(), {index.columns[0]: index for index in table.list_indices()}
    wanted = _wanted(rows)
    # The vector index's name says how many rows it was trained on.
    outgrown = "vector" in indexes and rows > _RETRAIN_FACTOR * int(indexes["vector"].name.rpartition("_")[2])
    if not (erase or outgrown or rows <= SMALL or wanted.keys() - indexes.keys() or _is_behind(table, indexes)):
        return
    for column in list(indexes) if erase else ["vector"] if outgrown else []:
        table.drop_index(indexes.pop(column).name)
    made = [one["timestamp"] for one in table.list_versions() if one["version"] == published]
    age = datetime.now(made[0].tzinfo) - made[0] if made else timedelta(0)
    options = {"materialize_deletions_threshold": 0.0, "target_rows_per_fragment": ROWS_A_FILE}
    table.optimize(cleanup_older_than=max(age, timedelta(0)) + OLD_VERSIONS_KEPT, compaction_options=options)
    for column in wanted.keys() - indexes.keys():
        table.create_index(column, config=wanted[column], name=f"vector_{rows}" if column == "vector" else None)


def _wanted(rows: int) -> dict[str, Any]:
    wanted: dict[str, Any] = {"indexed_text": FTS(stem=True, remove_stop_words=True), "id": BTree()}
    if rows > SMALL:
        wanted |= {"document_id": BTree(), "key": BTree(), "row": Bitmap()}
    if rows >= VECTOR_INDEX_FROM:
        partitions = math.isqrt(rows) // 2
        wanted["vector"] = IvfSq(distance_type="dot", num_partitions=partitions, sample_rate=64, max_iterations=20)
    return wanted


def _is_behind(table: Any, indexes: dict[str, Any]) -> bool:
    if table.index_stats(indexes["id"].name).num_unindexed_rows > MOST_UNINDEXED:
        return True
    return bool(table.stats()["fragment_stats"]["num_fragments"] > MOST_SMALL_FILES + table.count_rows() // 25_000)
