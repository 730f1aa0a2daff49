"""Runs a set of questions through `ask` and the search baselines."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from hoptrail.core.answers import Answer
from hoptrail.core.errors import HoptrailError
from hoptrail.core.passages import Passage
from hoptrail.evaluation.metrics import exact_match, f1, recall_at
from hoptrail.extraction.readers.characters import decode

DEPTHS = (2, 5, 10)
BASELINES: dict[str, dict[str, Any]] = {
    "bm25": {"mode": "text"},
    "vector": {"mode": "vector"},
    "hybrid": {"mode": "hybrid"},
    "hybrid+rerank": {"mode": "hybrid", "rerank": True},
}
SPENDING = ["calls", "input_tokens", "output_tokens", "dollars"]
AGENT = "hoptrail"


@dataclass(frozen=True)
class LabelledQuestion:
    question: str
    accepted: list[str] | None  # empty when the question has no answer; None when the file does not say
    supporting: list[str]
    kind: str = ""


def load_questions(path: str | os.PathLike[str]) -> list[LabelledQuestion]:
    """Read JSON lines of `question` and, as far as known, `answer`, `aliases`, and `supporting_ids` or `evidence`."""
    try:
        lines = decode(Path(path).read_bytes()).split("\n")
    except OSError as error:
        raise HoptrailError(f"Cannot read the questions {path}: {error.strerror}.") from error
    cases = []
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                cases.append(_case(json.loads(line)))
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise HoptrailError(f"{path}, line {number}: expected a JSON object with a 'question'.") from error
    if not cases:
        raise HoptrailError(f"{path} holds no questions.")
    return cases


def _case(row: dict[str, Any]) -> LabelledQuestion:
    answer = row.get("answer")
    accepted = [] if answer is None else [_as_text(one) for one in (answer, *(row.get("aliases") or []))]
    supporting = row.get("supporting_ids") or [item["file"] for item in row.get("evidence") or []]
    kind = str(row.get("type", ""))
    return LabelledQuestion(
        row["question"].strip(), accepted if "answer" in row else None, list(map(str, supporting)), kind
    )


def _as_text(answer: object) -> str:
    return ", ".join(sorted(map(str, answer))) if isinstance(answer, list) else str(answer)


def evaluate(
    ask: Callable[[str], Answer],
    search: Callable[..., list[Passage]],
    cases: Sequence[LabelledQuestion],
    baselines: Sequence[str] = tuple(BASELINES),
) -> pd.DataFrame:
    """One row for each question and method. The methods take turns, so a busy machine slows them alike."""
    if not cases:
        raise HoptrailError("There are no questions to evaluate.")
    # Loading the models is no question's latency.
    first = ask(cases[0].question)
    search(cases[0].question, rerank=True)
    rows = []
    for number, case in enumerate(cases, 1):
        for method in (*baselines, AGENT):
            started = time.perf_counter()
            is_paid_for = number == 1 and first.usage.calls
            answer = None if method != AGENT else first if is_paid_for else ask(case.question)
            passages = answer.passages if answer else search(case.question, k=max(DEPTHS), **BASELINES[method])
            row: dict[str, Any] = {"method": method, "question": case.question, "type": case.kind}
            row |= {"seconds": time.perf_counter() - started} | _recalls(case, passages)
            if answer and answer.usage.calls:
                row |= answer.usage.model_dump(include={"seconds", *SPENDING})
            rows.append(row | _answer_scores(case, answer) if answer else row)
        if number % 50 == 0:
            print(f"Evaluated {number} of {len(cases)} questions", file=sys.stderr)
    return pd.DataFrame(rows)


def _recalls(case: LabelledQuestion, passages: list[Passage]) -> dict[str, Any]:
    # A label may name a file without the folder that it was ingested from.
    ranked = [one.document_id for one in passages]
    ranked = [name if name in case.supporting else name.partition("/")[2] for name in ranked]
    return {f"recall@{k}": recall_at(k, ranked, case.supporting) for k in DEPTHS if case.supporting}


def _answer_scores(case: LabelledQuestion, answer: Answer) -> dict[str, Any]:
    given = "" if answer.short is None else _as_text(answer.short)
    scores: dict[str, Any] = {"answer": given, "status": answer.status, "confidence": answer.confidence}
    scores |= {"hops": len(answer.trail), "abstained": float(not given)}
    if case.accepted:
        scores["f1_with_lead"] = f1(given or answer.best_guess or "", case.accepted)
        return scores | {"em": exact_match(given, case.accepted), "f1": f1(given, case.accepted)}
    return scores if case.accepted is None else scores | {"null_abstained": float(not given)}


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """Percentages and latency by method. EM and F1 are over the answerable questions, where no answer scores 0."""
    shares = [*(f"recall@{k}" for k in DEPTHS), "em", "f1", "f1_with_lead", "abstained", "null_abstained"]
    groups = rows.reindex(columns=["method", "seconds", *shares]).groupby("method", sort=False)
    table = groups[shares].mean() * 100
    table.insert(0, "questions", groups.size())
    table["p50_ms"] = groups["seconds"].quantile(0.5) * 1000
    table["p95_ms"] = groups["seconds"].quantile(0.95) * 1000
    table = table.round(1)
    if "calls" in rows:
        table[SPENDING] = rows.groupby("method", sort=False)[SPENDING].mean().round(4)
    return table.reset_index()
