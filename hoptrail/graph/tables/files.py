"""An Arrow table on disk as files of one batch each. A generation shares its unchanged parts with the last."""

from __future__ import annotations

import math
import shutil
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import pyarrow as pa

PART_ROWS = 16_384  # at least
NARROW_FACTOR = 8  # a table of a few ids has so many times as many


def save(rows: pa.Table, folder: Path, name: str, earlier: tuple[pa.Table, Path] | None) -> int:
    """`earlier` is a table as it was loaded, and its folder. Returns the number of parts."""
    # A small part is written again with its neighbours, or each update would leave one more.
    batches = enumerate(earlier[0].to_batches()) if earlier else ()
    most = _part_rows(rows)
    stored = {_identity(batch): place for place, batch in batches if len(batch) >= most // 4}
    count = 0
    for count, part in enumerate(_parts(rows, stored, most), 1):
        target = _path(folder, name, count - 1)
        if isinstance(part, int) and earlier:
            _share(_path(earlier[1], name, part), target)
            continue
        with pa.OSFile(str(target), "wb") as file, pa.ipc.new_file(file, rows.schema) as writer:
            writer.write_table(part)
    return count


def load(folder: Path, name: str, count: int) -> pa.Table:
    """Mapped into memory, which reads next to nothing until it is used."""
    parts = []
    for place in range(count):
        with pa.memory_map(str(_path(folder, name, place))) as file:
            parts.append(pa.ipc.open_file(file).read_all())
    return pa.concat_tables(parts)


def _part_rows(rows: pa.Table) -> int:
    """A change writes a part or two, and opens and links all the others. So their size and number grow alike."""
    least = PART_ROWS * (NARROW_FACTOR if rows.num_columns <= 3 else 1)
    return max(least, math.isqrt(len(rows) * least // 8))


def _parts(rows: pa.Table, stored: dict[object, int], most: int) -> Iterator[pa.Table | int]:
    """Each as its rows, or as the number of the stored part that it is."""
    if not len(rows):
        yield rows
    placed = ((stored.get(_identity(batch)), batch) for batch in rows.to_batches() if len(batch))
    for place, run in groupby(placed, key=lambda pair: pair[0]):
        if place is not None:
            yield place
            continue
        fresh = pa.Table.from_batches([batch for _, batch in run])
        size = -(-len(fresh) // -(-len(fresh) // most))  # equal parts, so that the last is not a sliver
        yield from (fresh.slice(start, size).combine_chunks() for start in range(0, len(fresh), size))


def _identity(batch: pa.RecordBatch) -> object:
    """Equal only for batches that are the very same memory."""
    places = [(column.offset, *(buffer.address for buffer in column.buffers() if buffer)) for column in batch.columns]
    return len(batch), *places


def _share(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:  # not every file system has hard links
        shutil.copyfile(source, target)


def _path(folder: Path, name: str, place: int) -> Path:
    return folder / (f"{name}.{place}.arrow" if place else f"{name}.arrow")
