"""Users' own checks, in Cypher or in Python."""

from __future__ import annotations

import os
import re
import runpy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from hoptrail.audit.case import Case, Check, Claim, Flag, Quote, grouped
from hoptrail.audit.checks import BUILT_IN
from hoptrail.audit.findings import rank
from hoptrail.core.errors import HoptrailError, QueryError
from hoptrail.core.findings import Severity
from hoptrail.core.values import digest

Source = Check | str | os.PathLike[str]
Sources = Source | Sequence[Source] | Mapping[str, Source]
Query = Callable[[str, dict[str, Any]], list[dict[str, Any]]]
_CYPHER = re.compile(r"(?is)\s*(?://|/\*|(?:MATCH|OPTIONAL|WITH|UNWIND|RETURN|CALL)[\s({])")
_SEVERITY = re.compile(r"(?im)^\s*//\s*severity:\s*(\S+)")


def choose_checks(given: Sources, only: str | Iterable[str] | None, query: Query) -> dict[str, Check]:
    """The built-in checks and the user's, or those of them that `only` names."""
    checks = dict(BUILT_IN)
    if isinstance(given, Mapping):
        named: Iterable[tuple[str, Source]] = given.items()
    else:
        named = (("", one) for one in (given if isinstance(given, list | tuple) else [cast(Source, given)]))
    for label, source in named:
        for name, check in _load(label, source, query):
            if name in checks:
                raise HoptrailError(f"Two checks are called {name!r}. Rename one, or pass checks={{name: check}}.")
            checks[name] = check
    if only is None:
        return checks
    wanted = {only} if isinstance(only, str) else set(only)
    if unknown := wanted - checks.keys():
        raise HoptrailError(f"There is no check {min(unknown)!r}. The checks are: {', '.join(checks)}.")
    return {name: check for name, check in checks.items() if name in wanted}


def _load(label: str, source: Source, query: Query) -> Iterator[tuple[str, Check]]:
    if callable(source):
        name = label or str(getattr(source, "__name__", "custom")).removeprefix("check_")
        yield name, _guarded(name, source)
    elif isinstance(source, str) and _CYPHER.match(source):
        name = label or f"cypher_{digest(source)[:6]}"
        yield name, _cypher(name, source, query)
    elif not isinstance(source, str | os.PathLike) or Path(source).suffix not in (".cypher", ".py"):
        raise HoptrailError(f"A check is a function, a Cypher query, or a .cypher or .py file, not {source!r:.80}.")
    elif (path := Path(source).expanduser()).suffix == ".cypher":
        try:
            yield label or path.stem, _cypher(label or path.stem, path.read_text("utf-8-sig"), query)
        except (OSError, UnicodeError) as error:
            raise HoptrailError(f"Cannot read the check {path}: {error}.") from error
    else:
        try:
            defined = runpy.run_path(str(path))
        except Exception as error:
            raise HoptrailError(f"Cannot load the checks in {path}: {type(error).__name__}: {error}") from error
        functions = {name: one for name, one in defined.items() if re.match("check(_|$)", name) and callable(one)}
        if not functions:
            raise HoptrailError(f"{path} has no function called check or check_<name>.")
        for name, function in functions.items():
            yield from _load(name.removeprefix("check").lstrip("_") or label or path.stem, function, query)


def _guarded(name: str, function: Check) -> Check:
    def check(case: Case) -> list[Flag]:
        try:
            flags = list(function(case) or ())
        except Exception as error:
            raise HoptrailError(f"The check {name!r} failed: {type(error).__name__}: {error}") from error
        for flag in flags:
            if not isinstance(flag, Flag) or not isinstance(flag.message, str):
                raise HoptrailError(f"The check {name!r} must give hoptrail.audit.Flag values, not {flag!r:.80}.")
            if not isinstance(flag.evidence, list | tuple) or not all(
                isinstance(one, Claim | Quote) for one in flag.evidence
            ):
                raise HoptrailError(
                    f"The evidence of the check {name!r} must be a list of the case's claims or quotes."
                )
            if unknown := [one for one in flag.entity_ids if one not in case.names]:
                raise HoptrailError(f"The check {name!r} gave {unknown[0]!r}, which is not an entity's id.")
        return flags

    return check


def _cypher(name: str, text: str, query: Query) -> Check:
    """Each row is a flag. Its entities and evidence are the nodes, edges, ids, names and quotes that it returns."""
    default = found[1].lower() if (found := _SEVERITY.search(text)) else "medium"
    rank(default)

    def check(case: Case) -> Iterator[Flag]:
        try:
            rows = query(text, {"as_of": case.as_of or case.today} if "$as_of" in text else {})
        except QueryError as error:
            raise QueryError(f"The check {name!r} failed: {error}") from error
        claims = {claim.id: claim for claim in case.claims}
        quotes = {quote.text: quote for claim in case.claims for quote in claim.quotes}
        by_name = grouped(case.names, case.names.__getitem__)
        for row in rows:
            severity = cast(Severity, str(row.pop("severity", None) or default).lower())
            message, key = row.pop("message", None), row.pop("key", None)
            cells = list(_cells(list(row.values())))
            values = [cell["id"] if isinstance(cell, dict) else str(cell) for cell in cells]
            if any(isinstance(cell, dict) and "_type" in cell and cell["id"] not in claims for cell in cells):
                continue  # an edge of documents outside the audit
            evidence = [one for value in values if (one := claims.get(value) or quotes.get(value))]
            entities = [value if value in case.names else by_name.get(value, [""])[0] for value in values]
            shown = (case.names.get(one, one) for one in values if one not in claims and one not in quotes)
            message = str(message or f"{name.replace('_', ' ').capitalize()}: {', '.join(shown)}")
            stable = [str(key)] if key is not None else [message, *(one for one in values if one not in quotes)]
            yield Flag(message, severity, list(filter(None, entities)), evidence, stable)

    return check


def _cells(value: Any) -> Iterator[Any]:
    """The nodes, edges and plain values in a row, with lists and paths laid flat."""
    if isinstance(value, dict) and "id" in value:
        yield value
    elif isinstance(value, dict | list):
        for one in value.values() if isinstance(value, dict) else value:
            yield from _cells(one)
    elif value is not None:
        yield value
