"""Many questions under one cap: a file of them, resumably, or a few of them put to every document."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hoptrail.agent import loop
from hoptrail.agent.local.clauses import ClauseReasoner
from hoptrail.agent.local.reasoner import LocalReasoner
from hoptrail.agent.receipts import discard, receipt_of
from hoptrail.agent.runs import Run, Runner
from hoptrail.desk import Desk
from hoptrail.errors import HoptrailError
from hoptrail.models.chat.meter import TOKENS_A_DOLLAR, charge
from hoptrail.results import Cell, Review
from hoptrail.snapshot import Snapshot
from hoptrail.types import Answer, Budget, Event, Manifest, Notice, Usage, digest

ANSWER_COLUMNS = "question status short confidence quotes locations gaps dollars answer"
_UNFINISHED = ("budget_spent", "paused")
_READ_WHOLE = 20  # chunks; a model reads a document this short in one call
_OF_ONE = " (Answer for the one document in scope. If this asks which documents, say whether it is one.)"


@dataclass
class Purse:
    """Each question's budget, cut down to what is left of the cap on them all."""

    each: Budget
    dollars: float
    usage: Usage = field(default_factory=Usage)

    def __post_init__(self) -> None:
        Budget(dollars=self.dollars)

    def spend(self, run: Run, play: Callable[[Run], Iterator[Event]]) -> Answer:
        left = max(self.dollars - charge(self.usage), 0)
        run.budget = self.each.model_copy(update={"dollars": min(self.each.dollars, left)})
        if self.usage.dollars is None and self.each.tokens:  # which would else take the place of both caps
            run.budget = run.budget.model_copy(update={"tokens": min(self.each.tokens, int(left * TOKENS_A_DOLLAR))})
        try:
            return loop.last(play(run))
        finally:
            self.usage += run.usage  # also when it fails, since a new revision starts a review again


def review(
    snapshot: Snapshot,
    runner: Runner,
    questions: Sequence[str],
    purse: Purse,
    tell: Callable[[float, str], None],
    *,
    fresh: bool,
) -> Review:
    manifests = [one for name, one in sorted(snapshot.manifests().items()) if snapshot.searcher.allows(name)]
    readable = [one for one in manifests if one.chunks]
    empty = [
        Notice(source=one.id, reason=" ".join(one.warnings) or "It has no text.") for one in manifests if not one.chunks
    ]
    if is_local := isinstance(runner.reasoner, LocalReasoner):
        runner = replace(runner, reasoner=ClauseReasoner(runner.reasoner))
    cells = []
    for number, manifest in enumerate(readable):
        tell(number / len(readable), manifest.id)
        play = partial(runner.stream, snapshot=snapshot.only([manifest.id]))
        for question in questions:
            if is_local:
                cells.append(_cell(manifest, question, purse.spend(Run(question=question), play)))
            else:
                cells.append(_paid_cell(manifest, question, runner, purse, play, fresh))
    return Review(
        questions=list(questions),
        examined=[one.id for one in readable],
        # A file that failed has no metadata, so `where` cannot rule it out.
        unreadable=[*snapshot.searcher.record.failures(), *empty],
        warnings=[Notice(source=one.id, reason=reason) for one in readable for reason in one.warnings],
        cells=cells,
        usage=purse.usage,
    )


def _paid_cell(
    manifest: Manifest, question: str, runner: Runner, purse: Purse, play: Callable[[Run], Iterator[Event]], fresh: bool
) -> Cell:
    """A finished cell is used as it is. Any other is asked again, with the replies that were bought for it."""
    run = Run(question=question + _OF_ONE, whole=runner.uses_model and manifest.chunks <= _READ_WHOLE)
    run.journal.read.add(manifest.id)
    recipe = getattr(runner.reasoner, "recipe", None)
    setting = digest(str(recipe), manifest.model_dump_json(), purse.each.model_dump_json())
    with receipt_of(runner.desk, digest("cell", manifest.id, question), run, fresh=fresh) as receipt:
        if receipt.cell and receipt.setting == setting:
            return Cell.model_validate(receipt.cell)
        receipt.cell = None
        cell = _cell(manifest, question, purse.spend(run, play))
        is_finished = cell.status == "answered" or (
            cell.status != "budget_spent" and run.budget.dollars == purse.each.dollars
        )
        if recipe and is_finished:
            receipt.cell, receipt.setting = cell.model_dump(mode="json"), setting
        return cell


def _cell(manifest: Manifest, question: str, answer: Answer) -> Cell:
    short = "; ".join(answer.short) if isinstance(answer.short, list) else answer.short
    found = {"status": answer.status, "short": short, "citations": answer.citations}
    return Cell.model_validate({"document_id": manifest.id, "question": question} | found)


class Answers:
    """A file of answers as JSON lines, which grows by one as each is found. With no path, nothing is kept."""

    def __init__(self, path: str | os.PathLike[str] | None, setting: Sequence[Any]) -> None:
        self._path = Path(path).expanduser() if path else None
        self._setting = json.dumps(setting, sort_keys=True, default=str)
        self._known = dict(self._load())

    def get(self, run: Run, ask: Callable[[Run], Answer], desk: Desk | None) -> Answer:
        """Until a question is finished, `desk` keeps the replies that were bought for it."""
        key = digest(run.question, self._setting)
        if key in self._known and self._known[key].status not in _UNFINISHED:
            return self._known[key]
        paid = digest("answer", str(self._path and self._path.absolute()), run.question)
        with receipt_of(desk, paid, run) if desk and self._path else nullcontext():
            self._known[key] = answer = ask(run)
            self._append(json.dumps({"key": key, "answer": answer.model_dump(mode="json")}) + "\n")
        if desk and self._path and answer.status not in _UNFINISHED:
            discard(desk, paid)
        return answer

    def _load(self) -> Iterator[tuple[str, Answer]]:
        if self._path is None:
            return
        self._append("")  # an unwritable path fails before any work
        *lines, unfinished = self._path.read_bytes().split(b"\n")
        try:
            yield from (
                (row["key"], Answer.model_validate(row["answer"]))
                for row in map(json.loads, filter(bytes.strip, lines))
            )
            if unfinished[:8] != b'{"key": '[: len(unfinished)]:
                raise ValueError
        except (ValueError, KeyError, TypeError, ValidationError) as error:
            raise HoptrailError(
                f"{self._path} is not a file of answers. Name another, so that it is not spoilt."
            ) from error
        if unfinished:  # a kill cut it short
            os.truncate(self._path, sum(len(line) + 1 for line in lines))

    def _append(self, line: str) -> None:
        try:
            if self._path:
                with self._path.open("a", encoding="utf-8") as file:
                    file.write(line)
        except OSError as error:
            raise HoptrailError(f"Cannot write {self._path}: {error.strerror}.") from error


def answer_row(answer: Answer) -> dict[str, Any]:
    cited = {"quotes": [one.quote for one in answer.citations], "locations": [one.location for one in answer.citations]}
    return dict(answer) | cited | {"dollars": answer.usage.dollars, "answer": answer}
