"""When a fact holds. Dates are ISO text of mixed precision, and "2016" means any time in 2016."""

from __future__ import annotations

import datetime
import re
from collections.abc import Mapping
from typing import Any

from hoptrail.core.errors import HoptrailError
from hoptrail.graph.roles import role_keys

__all__ = ["holds_at", "is_before", "optional_date", "parse_date", "role_keys"]

_ISO_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:[T ]\d\d:[\d:.+Z-]+)?)?)?", re.ASCII)
_DAY = len("2021-03-09")


def parse_date(value: str | datetime.date) -> str:
    """A user's date as ISO text, at the precision given."""
    text = value.isoformat() if isinstance(value, datetime.date) else str(value).strip()
    cause = "give a year, a month or a day, as in '2021', '2021-03' or '2021-03-09'"
    if match := _ISO_DATE.fullmatch(text):
        try:
            datetime.date(*(int(part or 1) for part in match.groups()))
        except ValueError as error:
            cause = f"{error}; {cause}"
        else:
            return text[:_DAY]
    raise HoptrailError(f"{value!r} is not a date: {cause}.")


def optional_date(value: str | datetime.date | None) -> str | None:
    return parse_date(value) if value else None


def is_before(a: str | None, b: str | None) -> bool:
    """Whether all of `a` comes before all of `b`. An unknown date is before nothing and after nothing."""
    return a is not None and b is not None and a[: len(b)] < b[: len(a)]


def start_of(valid_from: str | None, valid_to: str | None, first_seen: str | None) -> str | None:
    """When a fact is first known to hold. A document that reports it as already over says nothing of its start."""
    if valid_from or (valid_to and not is_before(first_seen, valid_to)):
        return valid_from
    return first_seen


def holds_at(claim: Mapping[str, Any], date: str) -> bool:
    """Whether a row of facts, or an edge, is asserted to hold at some time within `date`.

    A fact with no `valid_from` holds from its `first_seen`, and with neither it holds from any time. One that ends on
    a given day no longer holds on that day, so the day of a handover has one holder.
    """
    if claim.get("modality", "asserted") != "asserted":
        return False
    # A missing value in a DataFrame's row is NaN.
    valid_from, end, first_seen = (
        value if isinstance(value := claim.get(key), str) and value else None
        for key in ("valid_from", "valid_to", "first_seen")
    )
    if is_before(date, start_of(valid_from, end, first_seen)) or is_before(end, date):
        return False
    return end is None or end == valid_from or end != (date + "-01-01")[:_DAY]
