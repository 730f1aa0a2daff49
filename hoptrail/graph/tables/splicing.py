"""Small changes to large Arrow tables, which leave most of their batches as they are."""

from __future__ import annotations

import hashlib
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from functools import reduce
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_MANY_ROWS, _FEW_VALUES = 50_000, 4  # to compare with each of so few is quicker than to hash every row
_ROWS_A_SLICE = 500  # each further batch slows a scan by about as much as copying so many rows takes
_SORT_SHARE = 100  # with more new rows than one in this many, sorting them all is quicker than placing each


def number(*parts: str) -> int:
    """A 64-bit digest. Columns of these are scanned several times as fast as text."""
    content = "\x1f".join(parts).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), "little", signed=True)


def is_among(rows: pa.Table, column: str, values: Collection[Any] | pa.ChunkedArray) -> pa.ChunkedArray:
    wanted = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else pa.array(values, rows[column].type)
    if len(rows) >= _MANY_ROWS and len(wanted) <= _FEW_VALUES and not wanted.null_count:
        if not len(wanted):
            return pa.chunked_array([pa.repeat(False, len(rows))])
        return reduce(pc.or_, (pc.equal(rows[column], value) for value in wanted)).fill_null(False)
    return pc.is_in(rows[column], value_set=wanted)


def among(rows: pa.Table, column: str, values: Collection[Any] | pa.ChunkedArray) -> pa.Table:
    return rows.filter(is_among(rows, column, values)) if len(values) else rows.slice(0, 0)


def parted(rows: pa.Table, column: str, values: Collection[Any] | pa.ChunkedArray) -> tuple[pa.Table, pa.Table]:
    """The rows that have one of these values, and the rest."""
    return _parted_by(rows, is_among(rows, column, values)) if len(values) else (rows.slice(0, 0), rows)


def _parted_by(rows: pa.Table, mask: pa.ChunkedArray) -> tuple[pa.Table, pa.Table]:
    """A batch that loses few rows or none is not copied."""
    if not pc.any(mask).as_py():
        return rows.slice(0, 0), rows
    taken, rest, start = [], [], 0
    for batch in rows.to_batches():
        own = mask.slice(start, len(batch)).combine_chunks()
        start += len(batch)
        if not own.true_count:
            rest.append(batch)
            continue
        taken.append(batch.filter(own))
        if own.true_count * _ROWS_A_SLICE > len(batch):
            rest.append(batch.filter(pc.invert(own)))
        else:
            cuts = pairwise([-1, *pc.indices_nonzero(own).to_pylist(), len(batch)])
            rest += [batch.slice(low + 1, high - low - 1) for low, high in cuts if high > low + 1]
    return pa.Table.from_batches(taken, rows.schema), pa.Table.from_batches(rest, rows.schema)


def without_pairs(rows: pa.Table, others: pa.Table, columns: tuple[str, str]) -> pa.Table:
    """Less the rows that equal one of `others` in both these text columns."""

    def pairs(some: pa.Table) -> pa.Array:
        return pc.binary_join_element_wise(*(some[column] for column in columns), "\x1f").combine_chunks()

    is_near = is_among(rows, columns[1], others[columns[1]]).combine_chunks()
    is_same = pc.is_in(pairs(rows.select(columns).filter(is_near)), value_set=pairs(others))
    return _parted_by(rows, pa.chunked_array([pc.replace_with_mask(is_near, is_near, is_same)]))[1]


def joined(*tables: pa.Table) -> pa.Table:
    return pa.concat_tables([table for table in tables if len(table)] or tables[:1])


def take(rows: pa.Table, places: NDArray[np.int64]) -> pa.Table:
    """These rows, whose places are in order. Arrow's own `take` would first copy every batch into one."""
    taken, start = [], 0
    for batch in rows.to_batches():
        low, high = places.searchsorted([start, start + len(batch)])
        taken += [batch.take(places[low:high] - start)] if high > low else []
        start += len(batch)
    return pa.Table.from_batches(taken, rows.schema)


def tuples(rows: pa.Table, columns: str) -> list[tuple[Any, ...]]:
    return list(zip(*(rows[name].to_pylist() for name in columns.split()), strict=True))


def spliced(old: pa.Table, new: pa.Table, keys: Sequence[str], ties: Sequence[tuple[str, str]] = ()) -> pa.Table:
    """`old`, which is sorted by `keys` and then `ties`, with `new` in their places. Equal rows keep their order."""
    order = [*((key, "ascending") for key in keys), *ties]
    if len(new) * _SORT_SHARE > len(old):
        return joined(old, new).sort_by(order)
    new, columns = new.sort_by(order), [old[key] for key in keys]

    def key_at(row: int) -> tuple[Any, ...]:
        return tuple(column[row].as_py() for column in columns)

    parts, done, taken, rows = [], 0, 0, range(len(old))
    for key, group in groupby(tuples(new, " ".join(keys))):
        start = bisect_left(rows, key, done, key=key_at)
        end, count = bisect_right(rows, key, start, key=key_at), len(list(group))
        placed = joined(old.slice(start, end - start), new.slice(taken, count))
        parts += [old.slice(done, start - done), placed.sort_by(order) if end > start else placed]
        done, taken = end, taken + count
    return joined(*parts, old.slice(done))
