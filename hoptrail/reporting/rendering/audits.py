"""Outlines of audits and their findings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from hoptrail.core.findings import Audit, Finding
from hoptrail.reporting.rendering.outline import Badge, Block, Card, Series, Text, Tone, counted, section

SEVERITY_TONES: dict[str, Tone] = {"high": "bad", "medium": "warn", "low": "plain", "info": "plain"}


def finding_card(finding: Finding, kind: str = "Finding", *, is_open: bool = True) -> Card:
    badges = [Badge(finding.severity, SEVERITY_TONES[finding.severity])]
    blocks: list[Block] = []
    if finding.dismissal is not None:
        blocks.append(Text(finding.dismissal, badge=Badge("dismissed")))
    elif finding.is_new and is_open:
        badges.append(Badge("new"))
    if unnamed := [name for name in finding.entities if name not in finding.message]:
        blocks.append(Text(f"Also concerns: {'; '.join(unnamed)}"))
    if finding.citations:
        blocks.append(Text(citations=finding.citations))
    return Card(kind, finding.message, blocks, badges, [finding.check, f"id {finding.id}"])


def audit_card(audit: Audit) -> Card:
    counts = Counter[str](finding.severity for finding in audit.open)
    badges = [Badge(f"{counts[level]:,} {level}", tone) for level, tone in SEVERITY_TONES.items() if counts[level]]
    badges += [Badge("unfinished", "warn")] if audit.unfinished else []
    blocks = [
        *([Text(audit.unfinished, style="warning")] if audit.unfinished else []),
        _series(audit.open, is_open=True),
        *section("Resolved since the run before", _series(audit.resolved, is_open=False), audit.resolved),
        *section("Dismissed", _series(audit.dismissed, is_open=False), audit.dismissed),
        Text(f"Checks run: {', '.join(audit.checks) or 'none'}", style="note"),
    ]
    details = [counted(audit.documents, "document"), f"revision {audit.revision}"]
    details += [f"as of {audit.as_of}"] if audit.as_of else []
    return Card("Audit", counted(len(audit.open), "open finding"), blocks, badges, details)


def _series(findings: Sequence[Finding], *, is_open: bool) -> Series:
    return Series("finding", [finding_card(finding, "", is_open=is_open) for finding in findings])
