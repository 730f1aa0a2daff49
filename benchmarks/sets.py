"""The benchmark sets: where their files are, and a knowledge base for each."""

import argparse
import json
from pathlib import Path

from hoptrail import Document, KnowledgeBase
from hoptrail.evaluation.runner import LabelledQuestion, load_questions

WIKIPEDIA = ("2wiki", "musique", "hotpotqa", "2wiki-untitled")
FILINGS = ("filings", "filings-tuning", "filings-further")
ROOMS = ("filings", "financebench", "maud", "cuad")
SETS = (*WIKIPEDIA, "multihoprag", *FILINGS)


def arguments(description: str, needs_work: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds benchmarks/ and filings/")
    if needs_work:
        parser.add_argument("work", type=Path, help="where the knowledge bases are built, and kept for the next run")
    return parser


def questions(name: str, data: Path, half: str = "all") -> list[LabelledQuestion]:
    """Of a public set, the graders see every other question ("fitted"), and are scored on the rest ("held-out")."""
    if name == "filings":
        return load_questions(data / "filings" / "questions.jsonl")
    if name in FILINGS:
        return load_questions(Path(__file__).parent / "questions" / f"{name.replace('-', '_')}.jsonl")
    cases = load_questions(data / "benchmarks" / name.removesuffix("-untitled") / "dev.jsonl")
    return {"all": cases, "fitted": cases[0::2], "held-out": cases[1::2]}[half]


def analyst_questions(name: str, data: Path, part: str) -> list[dict]:
    """Of a set in `analyst/`. Every third document, by name, is "held_out" from "tuning"."""
    folder = data / "analyst" / name
    held_out = {path.name for path in sorted((folder / "docs").iterdir())[2::3]}
    rows = map(json.loads, (folder / "questions.jsonl").read_bytes().splitlines())
    return [row for row in rows if part == "all" or (row["file"] in held_out) == (part == "held_out")]


def labels(kind: str, part: str, room: str) -> list[dict]:
    """The "analyst" questions or the "facts" of a room. Every third document, by name, is "held_out" from "tuning"."""
    lines = (Path(__file__).parent / "questions" / f"{kind}_{part}.jsonl").read_bytes().splitlines()
    return [row for row in map(json.loads, lines) if row["room"] == room]


def knowledge_base(name: str, data: Path, work: Path, **options) -> KnowledgeBase:
    """Built on first use. Delete its folder to build it again."""
    kb = KnowledgeBase(work / ("filings" if name in FILINGS else name), **options)
    if kb.documents().empty:
        corpus = data / "benchmarks" / name.removesuffix("-untitled") / "corpus.jsonl"
        if name.endswith("-untitled"):
            rows = map(json.loads, corpus.read_bytes().splitlines())
            kb.ingest(Document(id=row["id"], text=row["text"]) for row in rows)
        elif name in ROOMS[1:]:
            kb.ingest(sorted((data / "analyst" / name / "docs").iterdir())[:: 3 if name == "cuad" else 1])
        else:
            kb.ingest(data / "filings" / "docs" if name in FILINGS else corpus)
    return kb


def whole_set(name: str, data: Path, work: Path) -> KnowledgeBase:
    """All of a set in `analyst/`, under the ids that its scorer expects."""
    kb = KnowledgeBase(work / f"{name}-all", log=False)
    if kb.documents().empty:
        kb.ingest(data / "analyst" / name / "docs")
    return kb
