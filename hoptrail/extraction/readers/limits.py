"""How much a file may hold. Each limit is checked before the work that it guards."""

from __future__ import annotations

from dataclasses import dataclass

from hoptrail.core.errors import ReadError

MEGABYTE = 1 << 20

MAX_FILE_BYTES = 200 * MEGABYTE
MAX_EXPANDED_BYTES = 500 * MEGABYTE  # all that one file unpacks to, at every depth together
MAX_PART_BYTES = 100 * MEGABYTE  # one XML tree in memory
MAX_MEMBERS = 10_000
MAX_NESTING = 3
MAX_PAGES = 5_000
MAX_OCR_PAGES = 200
MAX_PIXELS = 150_000_000
MAX_ANNOTATIONS = 5_000
MAX_CELLS = 2_000_000
MAX_COLUMNS = 1_000


def check_size(size: int, limit: int, what: str = "The file") -> None:
    if size > limit:
        raise ReadError(f"{what} is {size / MEGABYTE:,.0f} MB; the limit is {limit // MEGABYTE} MB. Split it.")


def check_count(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise ReadError(f"The file is past the limit of {limit:,} {unit}. Split it.")


@dataclass
class Allowance:
    """What one file has unpacked so far. Nested archives share it, so nesting cannot multiply the limits."""

    size: int = 0
    members: int = 0

    def spend(self, size: int, members: int) -> None:
        check_size(self.size + size, MAX_EXPANDED_BYTES, "Unpacked, the file")
        check_count(self.members + members, MAX_MEMBERS, "members")
        self.size += size
        self.members += members
