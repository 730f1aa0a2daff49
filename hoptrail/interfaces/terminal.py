"""Results as text for a terminal, and conditions as they are typed in one."""

from __future__ import annotations

import re
import shutil
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from pydantic_core import to_json

from hoptrail.core.answers import Answer, Event
from hoptrail.core.documents import IngestReport, Notice
from hoptrail.core.errors import HoptrailError
from hoptrail.core.passages import Passage, Passages, describe_place
from hoptrail.core.usage import Usage

if TYPE_CHECKING:
    import pandas as pd

CONDITION = re.compile(r"([^=<>!]+)(!=|<=|>=|=|<|>)(.*)", re.DOTALL)
# A document must not be able to send escape sequences to the terminal.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def parse_conditions(given: Sequence[str] | None) -> dict[str, Any] | None:
    """`kind=10-K kind=10-Q` means either kind; other conditions must all hold."""
    where: dict[str, dict[str, Any]] = {}
    for item in given or []:
        if not (match := CONDITION.fullmatch(item)):
            raise HoptrailError(f"--where takes a condition such as kind=10-K or date>=2020, not {item!r}.")
        field, sign, value = (part.strip() for part in match.groups())
        signs = where.setdefault(field, {})
        signs[sign] = [*signs.get(sign, []), value]
    return where or None


def print_wrapped(text: str, indent: str = "", hanging: str | None = None) -> None:
    width = min(shutil.get_terminal_size((120, 24)).columns, 120)
    for line in CONTROL_CHARACTERS.sub(" ", text).split("\n"):
        following = indent if hanging is None else hanging
        wrapped = textwrap.wrap(
            line,
            width,
            initial_indent=indent,
            subsequent_indent=following,
            break_long_words=False,
            break_on_hyphens=False,
        )
        print("\n".join(wrapped))


def print_json(value: object) -> None:
    print(to_json(value, indent=2, ensure_ascii=True).decode())


def print_answer(answer: Answer, *, with_question: bool = False) -> None:
    if with_question:
        print_wrapped(f"\n=== {answer.question}")
    print_wrapped(answer.text, hanging="  ")
    if answer.pause:
        print(f"To go on: hoptrail resume KB {answer.run_id} REPLY")
    if answer.citations:
        print("\nSources")
    for number, citation in enumerate(answer.citations, 1):
        print_wrapped(f"[{number}] {citation.location}", "  ", "      ")
        print_wrapped(f'"{citation.quote}"', "      ")
    if answer.leads:
        print("\nThe quotes of these leads")
    for lead in answer.leads:
        print_wrapped(lead.text, "  ")
        for citation in lead.citations:
            print_wrapped(f'{citation.location}: "{citation.quote}"', "      ")
    print(f"\nTrail ({answer.status}, confidence {answer.confidence:.2f}, {answer.usage.seconds:.1f} s)")
    for number, hop in enumerate(answer.trail, 1):
        after = f" (after {', '.join(str(parent + 1) for parent in hop.parents)})" if hop.parents else ""
        print_wrapped(f"{number}. {hop.goal}{after}" + (f" -> {hop.finding}" if hop.finding else ""), "  ", "     ")
        print_wrapped(f"{hop.verdict} {hop.score:.2f}, by {hop.tool}: {hop.reason}", "     ")
    if answer.usage.calls:
        print(f"\nModel: {_spending(answer.usage)}")
    for role, usage in answer.usage.roles.items():
        print(f"  {role}: {_spending(usage)}")


def _spending(usage: Usage) -> str:
    return f"{usage.calls:,} calls, {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out, {usage.cost}"


def follow(events: Iterable[Event]) -> Answer:
    """The answer. Meanwhile a terminal shows the latest hop or draft on stderr, and then clears it."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=True)
    with Live(console=console, transient=True) if console.is_terminal else nullcontext() as live:
        for event in events:
            if live:
                live.update(Text(CONTROL_CHARACTERS.sub(" ", f"{event.kind}: {event.message}"), style="dim"))
    assert event.answer is not None
    return event.answer


def print_passages(passages: Sequence[Passage], *, with_scores: bool = True) -> None:
    if isinstance(passages, Passages):
        for name in passages.absent:
            print_wrapped(f"No passage has the name {name!r}.")
        if passages.total:
            print(f"Passages with these words: {passages.total:,}\n")
    if not passages:
        print("No passage matches.")
    for number, passage in enumerate(passages, 1):
        place = describe_place(passage.document_id, passage.page, passage.section)
        print_wrapped(f"{number}. {place}" + f" ({passage.score:.3f})" * with_scores)
        print_wrapped(passage.text + "\n", "   ")


def print_report(report: IngestReport, *, is_estimate: bool = False) -> None:
    outcomes = ("added", "updated", "unchanged", "removed", "failed")
    print(", ".join(f"{len(getattr(report, outcome))} {outcome}" for outcome in outcomes))
    if report.usage.calls:
        print(f"Model{', by estimate' if is_estimate else ''}: {_spending(report.usage)}")
    if is_estimate:
        print("This was a dry run: nothing was changed or sent.")
    print_notices("failed", report.failed)
    print_notices("warning", report.warnings)


def print_notices(label: str, notices: Sequence[Notice]) -> None:
    for notice in notices:
        print_wrapped(f"{label}: {notice.source}: {notice.reason}", hanging="  ")


def print_records(table: pd.DataFrame) -> None:
    """A paragraph for each row, since quotes are too long for columns."""
    if table.empty:
        print("No rows.")
    for row in table.astype(object).where(table.notna(), None).to_dict("records"):
        for name, value in row.items():
            if value not in (None, "", []):
                print_wrapped(
                    f"{name}: {'; '.join(map(str, value)) if isinstance(value, list) else value}", hanging="  "
                )
        print()


def print_table(table: pd.DataFrame, as_json: bool) -> None:
    if as_json:
        print(table.to_json(orient="records", indent=2, date_format="iso"))
    else:
        print("No rows." if table.empty else CONTROL_CHARACTERS.sub(" ", table.to_string(index=False, na_rep="-")))
