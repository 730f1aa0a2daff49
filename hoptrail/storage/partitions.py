"""Keeps the record in partitions: one data file each, with a segment of every index that covers that file alone.

Erasing a document's text then rewrites only its partition. Lance scans the rows that no segment has seen.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import Any

import lance

from hoptrail.storage.table import Table

# Readers that began before an addition may finish on the version that they opened.
OLD_VERSIONS_KEPT = timedelta(hours=2)
# An erasure costs in step with a partition's rows, and a search with the number of partitions. So both grow.
LEAST_ROWS, MOST_ROWS, PARTITIONS = 16_000, 25_000, 40
SMALL = 2000  # rows; up to here everything is always brought up to date, and a scan is as quick as a lookup
VECTOR_INDEX_FROM = 20_000  # rows in all; a partition then has the index if it has a tenth as many vectors
MOST_UNINDEXED = 500
MOST_SMALL_FILES = 32  # each commit leaves one, which every scan has to open
MOST_DELETED = 0.1  # of a partition's rows


def tend(table: Table, *, erase: bool, rebuild: bool = False, published: int | None = None) -> None:
    """Merge small partitions and index new ones, if that pays. `erase` rewrites whatever holds deleted rows.

    The `published` version is kept however old it is, since readers are on it until the next is published.
    """
    fragments = {one.fragment_id: one.metadata for one in table.dataset.get_fragments()}
    rows = sum(one.num_rows for one in fragments.values())
    indexed = {one for column, segment in _segments(table) if column == "id" for one in segment.fragment_ids}
    loose = [one.num_rows for number, one in fragments.items() if number not in indexed]
    if not (erase or rows <= SMALL or sum(loose) > MOST_UNINDEXED or len(loose) > MOST_SMALL_FILES):
        return
    full = min(max(LEAST_ROWS, rows // PARTITIONS), MOST_ROWS)
    for group in _to_rewrite(fragments, indexed, erase, full):
        _rewrite(table, group, full)
    _index(table, rows, rebuild)
    if not erase:  # which drops them all, once it is published
        made = [one["timestamp"] for one in table.dataset.versions() if one["version"] == published]
        age = datetime.now(made[0].tzinfo) - made[0] if made else timedelta(0)
        table.drop_old_versions(max(age, timedelta(0)) + OLD_VERSIONS_KEPT)


def _to_rewrite(fragments: dict[int, Any], indexed: Collection[int], erase: bool, full: int) -> Iterator[list[int]]:
    """Groups of fragments. One that is indexed is merged only with as many rows again, so each row is seldom moved."""
    size = {number: one.num_rows for number, one in fragments.items()}
    worn = {
        number
        for number, one in fragments.items()
        if one.num_deletions > (0 if erase else MOST_DELETED * one.physical_rows)
        or one.num_rows > (MOST_ROWS if number in indexed else full)  # as a table shrinks, its partitions may stay
    }
    small = sorted((number for number in fragments if size[number] <= full // 2), key=size.__getitem__)
    merged = [number for number in small if number in worn or number not in indexed]
    total = sum(size[number] for number in merged)
    for number in small if merged else ():
        if number not in merged and size[number] <= max(SMALL, 2 * total):
            merged.append(number)
            total += size[number]
    yield from ([number] for number in worn.difference(merged))
    if len(merged) > 1 or worn.intersection(merged):
        yield sorted(merged)


def _rewrite(table: Table, group: list[int], full: int) -> None:
    fragments = list(map(table.dataset.get_fragment, group))
    rows = sum(one.metadata.num_rows for one in fragments)
    source = table.dataset.scanner(fragments=fragments, fragment_readahead=1)
    written = table.write(source.to_reader(), math.ceil(rows / math.ceil(rows / full)))
    table.commit(lance.LanceOperation.Update(removed_fragment_ids=group, new_fragments=written))


def _index(table: Table, rows: int, rebuild: bool) -> None:
    """Drop each segment that is not of one present partition, and build those that are missing."""
    fragments = {one.fragment_id: one for one in table.dataset.get_fragments()}
    stale, covered = [], set()
    for column, segment in _segments(table):
        ids = list(segment.fragment_ids)
        if not rebuild and len(ids) == 1 and ids[0] in fragments and segment.name == f"{column}_idx":
            covered.add((column, ids[0]))
        else:
            stale.append(segment)
    if stale:
        table.commit(lance.LanceOperation.CreateIndex([], stale))
    for column in _columns(rows):
        name, create = f"{column}_idx", table.dataset.create_index_uncommitted
        built = [
            create(column, name=name, replace=True, fragment_ids=[number], **options)
            for number, fragment in fragments.items()
            if (column, number) not in covered and (options := _options(column, fragment))
        ]
        if built:
            table.dataset = table.dataset.commit_existing_index_segments(name, column, built)


def _columns(rows: int) -> list[str]:
    """The ids come last, since their index is taken to show that a partition has the others."""
    lookups = ["document_id", "key", "row"] if rows > SMALL else []
    return ["indexed_text", *(["vector"] if rows >= VECTOR_INDEX_FROM else []), *lookups, "id"]


def _options(column: str, fragment: Any) -> dict[str, Any] | None:
    if column == "indexed_text":
        return {"index_type": "INVERTED", "stem": True, "remove_stop_words": True}
    if column != "vector":
        return {"index_type": "BITMAP" if column == "row" else "BTREE"}
    least = VECTOR_INDEX_FROM // 10
    if (vectors := fragment.physical_rows - fragment.to_table(columns=["vector"])["vector"].null_count) < least:
        return None
    lists = max(math.isqrt(vectors) // 2, 1)
    return {"index_type": "IVF_SQ", "metric": "dot", "num_partitions": lists, "sample_rate": 64, "max_iters": 20}


def _segments(table: Table) -> Iterator[tuple[str, lance.Index]]:
    for index in table.dataset.describe_indices():
        for one in index.segments:
            version = one.dataset_version_at_last_update
            yield (
                index.field_names[0],
                lance.Index(one.uuid, index.name, index.fields, version, one.fragment_ids, one.index_version),
            )
