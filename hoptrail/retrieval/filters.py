"""A user's `where=`, over the documents' fields and metadata."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import Any

from hoptrail.core.documents import Manifest
from hoptrail.core.errors import HoptrailError

Where = Mapping[str, Any]
BUILT_IN_FIELDS = ("id", "title", "source", "subject", "kind", "date", "period_end", "fiscal_year", "quarter")
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def select_documents(manifests: Iterable[Manifest], where: Where) -> frozenset[str]:
    """The ids of the documents that meet every condition.

    A condition is a value, a list of values of which one must match, or comparisons such as `{">=": "2020"}`.
    """
    if not isinstance(where, Mapping):
        raise HoptrailError(f"`where` must map fields to values, such as {{'kind': '10-K'}}, not {where!r}.")
    documents = {item.id: {name: getattr(item, name) for name in BUILT_IN_FIELDS} | item.metadata for item in manifests}
    known = set(BUILT_IN_FIELDS).union(*documents.values())
    for name in where:
        if name not in known:
            raise HoptrailError(f"No document has the field {name!r}. The fields are: {', '.join(sorted(known))}.")
    return frozenset(
        document_id
        for document_id, fields in documents.items()
        if all(_meets(fields.get(name), condition, name) for name, condition in where.items())
    )


def _meets(value: Any, condition: Any, field: str) -> bool:
    held = value if isinstance(value, list) else [value]
    for sign, bounds in (condition if isinstance(condition, Mapping) else {"=": condition}).items():
        listed = bounds if isinstance(bounds, list | tuple | set | frozenset) else [bounds]
        if not (any if sign == "=" else all)(_compare(one, sign, bound, field) for one in held for bound in listed):
            return False
    return True


def _compare(value: Any, sign: str, bound: Any, field: str) -> bool:
    if sign not in COMPARISONS:
        raise HoptrailError(f"Unknown comparison {sign!r} in `where`. Use one of: {' '.join(COMPARISONS)}.")
    if value is None or bound is None:
        return sign in ("=", "!=") and COMPARISONS[sign](value, bound)
    if isinstance(bound, date):
        bound = bound.isoformat()
    if isinstance(value, str) != isinstance(bound, str):
        # The command line gives text, and a spreadsheet's year may be either.
        try:
            value, bound = float(value), float(bound)
        except (TypeError, ValueError):
            value, bound = str(value).lower(), str(bound).lower()
    if field in ("date", "period_end") and isinstance(value, str):
        value = value[: len(bound)]  # so that "2020" means the whole year
    try:
        return COMPARISONS[sign](value, bound)
    except TypeError:
        raise HoptrailError(f"Cannot compare {field} = {value!r} with {sign} {bound!r}.") from None
