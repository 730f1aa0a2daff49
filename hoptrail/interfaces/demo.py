"""Ingests the fictional data room that ships with the package, and asks it questions."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hoptrail.api.knowledge_base import KnowledgeBase
from hoptrail.core.answers import Answer

CORPUS = Path(__file__).with_name("demo_corpus")
QUESTIONS = (
    "Who audits the parent of Brightwater Sensors?",
    "Where was the founder of Brightwater Sensors born?",
    "Who is the CEO of the company that bought Brightwater Sensors for $310 million?",
    "Which of Harrowgate's subsidiaries are incorporated in Ireland?",
    "Who is older, Imogen Thackeray or Tobias Lindqvist?",
    "When did Harrowgate complete its acquisition of Larkspur Optics?",
)


@contextmanager
def demo_room(keep: Path | None) -> Iterator[KnowledgeBase]:
    with tempfile.TemporaryDirectory() as scratch, KnowledgeBase(keep or Path(scratch) / "demo.kb") as kb:
        kb.ingest(CORPUS)
        yield kb


def run_demo(keep: Path | None) -> Iterator[Answer]:
    with demo_room(keep) as kb:
        yield from map(kb.ask, QUESTIONS)
