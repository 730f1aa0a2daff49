"""The days that a contract's terms fix: expiries, maturities, and last days for notice."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from hoptrail.analysis.contracts.amendments import InForce
from hoptrail.analysis.contracts.terms import ContractTerm
from hoptrail.analysis.contracts.values import Duration

_FIXED = {"maturity": "Maturity", "outside_date": "Outside date"}


class Deadline(NamedTuple):
    day: date
    event: str
    term: ContractTerm
    working: str = ""


def deadlines(in_force: Mapping[str, Sequence[InForce]], today: date) -> Iterator[Deadline]:
    """A contract that renews by itself is taken to have done so, up to the period that `today` is in."""
    terms = {name: own[0].term for name, own in in_force.items()}
    yield from (
        Deadline(day, event, terms[name])
        for name, event in _FIXED.items()
        if name in terms and isinstance(day := terms[name].value, date)
    )
    if not (expiry := terms.get("expiry")) or not isinstance(end := expiry.value, date):
        return
    working = f"The term is {terms['term'].value} from the start." if expiry.basis and "term" in terms else ""
    renewal, notice = terms.get("renewal"), terms.get("renewal_notice")
    is_automatic = renewal and any(word in renewal.provision.text.lower() for word in ("automatic", "unless"))
    if renewal and is_automatic and isinstance(period := renewal.value, Duration) and period.length and end < today:
        first, one_day = end, timedelta(days=1)
        end = next(
            last for times in range(1, 10**6) if (last := period.after(first + one_day, times) - one_day) >= today
        )
        working = f"It first ended on {first}, and renews for {period} at a time unless notice was given."
    yield Deadline(end, "End of term, unless it renews" if is_automatic else "Expiry", expiry, working)
    if notice and isinstance(notice.value, Duration):
        event = "Last day for notice not to renew" if is_automatic else "Last day for notice on renewal"
        yield Deadline(notice.value.after(end, -1), event, notice, f"{notice.value} before {end}.")
