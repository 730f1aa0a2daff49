"""Runs checks on a case, and turns their flags into findings with stable ids."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import get_args

from hoptrail.audit.case import Case, Check, Claim, Flag, Quote
from hoptrail.core.errors import HoptrailError
from hoptrail.core.findings import Finding, Severity
from hoptrail.core.passages import Citation
from hoptrail.core.values import digest

SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # the mildest first
MOST_QUOTES = 20
_ID_LENGTH = 12


def rank(severity: str) -> int:
    if severity not in SEVERITIES:
        raise HoptrailError(f"{severity!r} is not a severity. Use one of: {', '.join(SEVERITIES)}.")
    return SEVERITIES.index(severity)


def run_checks(
    case: Case,
    checks: Mapping[str, Check],
    cite: Callable[[Iterable[Quote]], Mapping[Quote, Citation]],
    mentions: Callable[[set[str]], Mapping[str, Quote]],
) -> list[Finding]:
    """The findings, the gravest first. `mentions` gives a quote for entities that a flag has no evidence on."""
    flags: dict[str, tuple[str, Flag]] = {}
    for name, check in checks.items():
        for flag in sorted(check(case), key=lambda flag: (-rank(flag.severity), flag.message)):
            claims = (one for one in flag.evidence if isinstance(one, Claim))
            ids = list(
                dict.fromkeys(flag.entity_ids or (end for one in claims for end in (one.subject_id, one.object_id)))
            )
            key = digest(name, *map(str, flag.key or ids or [flag.message]))[:_ID_LENGTH]
            if key in flags and not flag.key and flags[key][1].message != flag.message:
                key = digest(key, flag.message)[:_ID_LENGTH]
            flags.setdefault(key, (name, replace(flag, entity_ids=ids)))
    bare = {one: _unquoted(flag) for one, (_, flag) in flags.items()}
    mentioned = mentions({entity for entities in bare.values() for entity in entities})
    quotes = {
        one: _quotes([*flag.evidence, *(mentioned[entity] for entity in bare[one] if entity in mentioned)])
        for one, (_, flag) in flags.items()
    }
    citations = cite(quote for own in quotes.values() for quote in own)
    findings = [
        Finding(
            id=one,
            check=name,
            severity=flag.severity,
            message=flag.message
            + (f" The first {MOST_QUOTES} are quoted." if len(flag.evidence) > MOST_QUOTES else ""),
            entities=[case.names[entity] for entity in flag.entity_ids],
            entity_ids=list(flag.entity_ids),
            citations=[citations[quote] for quote in quotes[one]],
        )
        for one, (name, flag) in flags.items()
    ]
    order = {name: place for place, name in enumerate(checks)}
    return sorted(findings, key=lambda one: (-rank(one.severity), order[one.check], one.message, one.id))


def _unquoted(flag: Flag) -> list[str]:
    if len(flag.evidence) > 1 or any(isinstance(one, Quote) for one in flag.evidence):
        return []
    quoted = {end for one in flag.evidence if isinstance(one, Claim) for end in (one.subject_id, one.object_id)}
    return [one for one in flag.entity_ids[:MOST_QUOTES] if one not in quoted]


def _quotes(evidence: Sequence[Claim | Quote]) -> list[Quote]:
    best = (one.quotes[0] if isinstance(one, Claim) else one for one in evidence[:MOST_QUOTES])
    return list({(quote.chunk_id, quote.text): quote for quote in best}.values())
