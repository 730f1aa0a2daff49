"""The answers to a list of questions, kept in a file so that a rerun goes on where it stopped."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hoptrail.agent.batch.reply_cache import discard, reply_cache_of
from hoptrail.agent.runs import Run
from hoptrail.core.answers import Answer
from hoptrail.core.errors import HoptrailError
from hoptrail.core.values import digest
from hoptrail.storage.state_db import StateDB

ANSWER_COLUMNS = "question status short confidence quotes locations gaps dollars answer"

_UNFINISHED = ("budget_spent", "paused")


class AnswerFile:
    """A file of answers as JSON lines, which grows by one as each is found. With no path, nothing is kept."""

    def __init__(self, path: str | os.PathLike[str] | None, setting: Sequence[Any]) -> None:
        self._path = Path(path).expanduser() if path else None
        self._setting = json.dumps(setting, sort_keys=True, default=str)
        self._known = dict(self._load())

    def get(self, run: Run, ask: Callable[[Run], Answer], state_db: StateDB | None) -> Answer:
        """Until a question is finished, the state database keeps the replies already paid for."""
        key = digest(run.question, self._setting)
        if key in self._known and self._known[key].status not in _UNFINISHED:
            return self._known[key]
        paid = digest("answer", str(self._path and self._path.absolute()), run.question)
        with reply_cache_of(state_db, paid, run) if state_db and self._path else nullcontext():
            self._known[key] = answer = ask(run)
            self._append(json.dumps({"key": key, "answer": answer.model_dump(mode="json")}) + "\n")
        if state_db and self._path and answer.status not in _UNFINISHED:
            discard(state_db, paid)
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
