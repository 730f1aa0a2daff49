"""A LanceDB table, through Lance itself: only that can index a part of a table, and it loads in a third of the time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from datetime import timedelta
from pathlib import Path
from typing import Any

import lance
import pyarrow as pa
from lance.fragment import FragmentMetadata, write_fragments
from lance.lance import _Session

from hoptrail.storage.folder import RemoteRecord

_OFFSET_BITS = 32  # a row's address is its fragment's id, then its offset in that


Cache = _Session  # what Lance exports as Session, and its stubs do not


def new_cache() -> Cache:
    """Of the indexes' pages. Most partitions outlast a change, so each version of a table need not read them anew."""
    return Cache(index_cache_size_bytes=1 << 30, metadata_cache_size_bytes=256 << 20)


def sql_in(column: str, values: Iterable[str]) -> str:
    listed = ", ".join("'" + value.replace("'", "''") + "'" for value in values)
    return f"{column} IN ({listed})" if listed else "false"


def _address(folder: Path | RemoteRecord, name: str) -> tuple[str, dict[str, str] | None]:
    return f"{folder}/{name}.lance", folder.options if isinstance(folder, RemoteRecord) else None


class Table:
    """At one version, which moves only when it is changed through this object."""

    def __init__(
        self, folder: Path | RemoteRecord, name: str, version: int | None = None, cache: Cache | None = None
    ) -> None:
        uri, self._options = _address(folder, name)
        self.dataset: Any = lance.dataset(uri, version, storage_options=self._options, session=cache)

    @staticmethod
    def ensure(folder: Path | RemoteRecord, name: str, schema: pa.Schema) -> None:
        """Make it, unless a writer that died before its first publication has."""
        uri, options = _address(folder, name)
        try:
            lance.write_dataset(schema.empty_table(), uri, storage_options=options)
        except OSError as error:
            if "already exists" not in str(error):
                raise

    def at(self, version: int) -> Table:
        earlier = copy(self)
        earlier.dataset = self.dataset.checkout_version(version)
        return earlier

    def select(self, condition: str | None, columns: list[str], **options: Any) -> pa.Table:
        return self.dataset.scanner(columns, condition, **options).to_table()

    def stream(self, condition: str, columns: list[str], batch_size: int | None = None) -> Iterator[pa.RecordBatch]:
        yield from self.dataset.scanner(columns, condition, batch_size=batch_size).to_batches()

    def count(self, condition: str | None) -> int:
        return int(self.dataset.count_rows(condition))

    def replace(self, condition: str | None, rows: list[dict[str, Any]]) -> None:
        """Delete the rows that meet a condition and add these, in one commit. Lance's own merge scans the table."""
        offsets = defaultdict(list)
        for address in self.select(condition, ["_rowaddr"])["_rowaddr"].to_pylist() if condition else ():
            offsets[address >> _OFFSET_BITS].append(address & (1 << _OFFSET_BITS) - 1)
        left = {one: self.dataset.get_fragment(one).delete_rows(some) for one, some in offsets.items()}
        added = self.write(pa.Table.from_pylist(rows, schema=self.dataset.schema), len(rows)) if rows else []
        emptied = [one for one, fragment in left.items() if fragment is None]
        self.commit(lance.LanceOperation.Update(emptied, list(filter(None, left.values())), added))

    def write(self, rows: pa.Table | pa.RecordBatchReader, rows_a_fragment: int) -> list[FragmentMetadata]:
        """Files that are no part of the table until they are committed."""
        return write_fragments(rows, self.dataset, max_rows_per_file=rows_a_fragment, storage_options=self._options)

    def commit(self, operation: lance.LanceOperation.BaseOperation) -> None:
        self.dataset = lance.LanceDataset.commit(
            self.dataset, operation, read_version=self.dataset.version, storage_options=self._options
        )

    def drop_old_versions(self, older_than: timedelta | None = None) -> None:
        """With no age, every file that this version does not use goes, even one that was never committed."""
        self.dataset.cleanup_old_versions(older_than or timedelta(0), delete_unverified=older_than is None)
