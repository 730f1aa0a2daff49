"""Outlines of answers: finished, under way, and checked again later."""

from __future__ import annotations

from collections.abc import Sequence

from hoptrail.core.answers import Answer, Event, Hop
from hoptrail.core.documents import Notice
from hoptrail.core.reviews import UNSETTLED, Cell, Review
from hoptrail.core.usage import Usage
from hoptrail.core.verification import Verification
from hoptrail.reporting.rendering.outline import (
    Badge,
    Block,
    Card,
    Heading,
    Sources,
    Table,
    Text,
    Tone,
    Trail,
    counted,
    section,
)

STATUS_TONES: dict[str, Tone] = {"answered": "good", "not_found": "plain"}
STANDING_TONES: dict[str, Tone] = {"unchanged": "good", "moved": "good", "edited": "warn", "gone": "bad"}
VERDICTS = {"keep": Badge("kept", "good"), "retry": Badge("retried", "warn"), "prune": Badge("pruned")}


def status_badge(status: str) -> Badge:
    return Badge(status.replace("_", " "), STATUS_TONES.get(status, "warn"))


def answer_card(answer: Answer) -> Card:
    lead, *rest = answer.text.split("\n")
    blocks: list[Block] = [Text(lead, style="lead", has_markers=True), *(_line(line) for line in rest if line.strip())]
    blocks += [Text(f"Gap: {gap}", style="warning") for gap in answer.gaps if gap not in answer.text]
    blocks += section("Sources", Sources(answer.citations, answer.passages), answer.citations)
    leads = [Text(one.text, one.citations) for one in answer.leads]
    blocks += [Heading("The quotes of these leads"), *leads] if leads else []
    details = [f"confidence {answer.confidence:.2f}"] if answer.short is not None else []
    details += [f"{answer.reasoner} reasoner", f"{answer.usage.seconds:.1f} s", f"revision {answer.revision}"]
    blocks += [*_trail(answer.trail), *_usage(answer.usage)]
    return Card("Answer", answer.question, blocks, [status_badge(answer.status)], details)


def progress_card(question: str, hops: Sequence[Hop], latest: Sequence[Event], state: str) -> Card:
    """A question that has no answer yet. `latest` has the last plan, partial answer and draft."""
    labels = {"plan": "Plan", "partial": "So far", "draft": "Draft, not yet checked"}
    blocks: list[Block] = []
    for event in latest:
        blocks.append(Text(f"{labels.get(event.kind, event.kind)}: {event.message}"))
        blocks += [Text(f"Still open: {gap}", style="warning") for gap in event.gaps]
    badge = Badge(state, "plain" if state == "working" else "warn")
    return Card("Question", question, [*blocks, *_trail(hops)], [badge])


def verification_card(verification: Verification) -> Card:
    rows = []
    for number, source in enumerate(verification.sources, 1):
        has_moved = source.now is not None and source.now.location != source.citation.location
        quote = Text(f"It was at {source.citation.location}." if has_moved else "", [source.now or source.citation])
        rows.append(
            [Text(str(number)), Text(badge=Badge(source.state, STANDING_TONES.get(source.state, "plain"))), quote]
        )
    blocks: list[Block] = [Table(["Source", "State", "Quote"], rows)] if rows else []
    if any(source.state == "external" for source in verification.sources):
        blocks.append(Text("Sources outside the knowledge base were not checked.", style="warning"))
    if verification.has_changed:
        changed = "The knowledge base has changed since this answer. A newer document may say otherwise."
        blocks.append(Text(changed, style="warning"))
    badge = Badge("sources stand", "good") if verification.stands else Badge("a source is gone", "bad")
    return Card("Verification", verification.question, blocks, [badge if rows else Badge("no sources to check")])


def review_card(review: Review) -> Card:
    texts = {(cell.document_id, cell.question): _review_cell(cell) for cell in review.cells}
    rows = [[Text(one), *(texts[one, asked] for asked in review.questions)] for one in review.examined]
    blocks = [
        *([Text(review.unfinished, style="warning")] if review.unfinished else []),
        Table(["Document", *review.questions], rows),
        *section("Unreadable", _notices(review.unreadable), review.unreadable),
        *section("Warnings", _notices(review.warnings), review.warnings),
        *_usage(review.usage),
    ]
    return Card("Review", review.summary, blocks, details=[counted(len(review.questions), "question")])


def _review_cell(cell: Cell) -> Text:
    citations = cell.citations if cell.status != "not_found" else []
    if cell.sign_offs:
        return Text(cell.value, citations, badge=Badge(cell.sign_off, "warn" if cell.is_stale else "good"))
    if cell.status in UNSETTLED and not cell.short:
        return Text("", citations, badge=Badge(cell.value, "warn"))
    return Text(cell.value, citations, "plain" if cell.short else "note")


def _line(line: str) -> Text:
    if line.startswith("- "):
        return Text(line[2:], style="item", has_markers=True)
    return Text(line, style="warning" if line.startswith("Gap: ") else "plain", has_markers=True)


def _notices(notices: Sequence[Notice]) -> Table:
    return Table(["Document", "Reason"], [[Text(notice.source), Text(notice.reason)] for notice in notices])


def _trail(hops: Sequence[Hop]) -> list[Block]:
    verdicts = [hop.verdict for hop in hops]
    counts = [f"{verdicts.count(verdict)} {badge.text}" for verdict, badge in VERDICTS.items() if verdict in verdicts]
    return section(f"Trail: {', '.join(counts)}", Trail(hops), hops)


def _usage(usage: Usage) -> list[Block]:
    if not usage.calls:
        return []
    rows = []
    for role, used in [*usage.roles.items(), ("total", usage)]:
        counts = (used.calls, used.input_tokens, used.cached_tokens, used.output_tokens)
        figures = [*(f"{count:,}" for count in counts), used.cost]
        rows.append([Text(role), *(Text(figure, style="number") for figure in figures)])
    return [
        Heading("The model's usage"),
        Table(["Role", "Calls", "Tokens in", "Of them cached", "Tokens out", "Cost"], rows),
    ]
