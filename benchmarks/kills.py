"""Kills writers with SIGKILL at random moments, and checks that nothing is lost. Linux only; the text is fiction.

After each kill the knowledge base must open and show the state before the change, the state after it, or a stage that
says what it lacks. Running the change again must give what a run that was never killed gives. Every process is forked
from this one, which has loaded the libraries and models and opened no database, so the moments fall in the real work.
"""

import argparse
import json
import multiprocessing
import random
import shutil
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import ladybug  # noqa: F401
import pandas  # noqa: F401

from hoptrail import KnowledgeBase
from hoptrail.ingestion import pipeline, stages
from hoptrail.ingestion.llm import enrichment
from hoptrail.models.encoders import Embedder
from hoptrail.models.language import load_language
from hoptrail.storage.record import Record

FORK = multiprocessing.get_context("fork")
REMOVED = ["room/1.txt", "line2"]
OPTIONS = {}


def stake(number, percent):
    return f"Globex Corporation owns {percent}% of Holdco {number} Ltd. Vale LLP audits Holdco {number} Ltd."


def files(numbers, lines, percent):
    """Text files and one JSONL file, in which every other stake has this size."""
    texts = {f"{n}.txt": stake(n, percent if n % 2 else 50) for n in numbers}
    rows = [{"id": f"line{n}", "text": stake(100 + n, percent if n % 2 else 50)} for n in lines]
    return texts | {"more.jsonl": "\n".join(map(json.dumps, rows))}


def ingest(kb, room):
    report = kb.ingest(room, prune=True, progress=False, **OPTIONS)
    assert not report.failed, report.failed


def remove(kb, room):
    kb.remove([one for one in REMOVED if one in set(kb.documents().id)])


# Each starts from the one before: its name, the folder's files, and the change.
CHANGES = [
    ("ingest", files(range(4), range(7), 10), ingest),
    ("edit", files(range(1, 6), range(1, 9), 20), ingest),
    ("remove", files(range(1, 6), range(1, 9), 20), remove),
    ("add", files(range(1, 12), range(1, 9), 20), ingest),
]


def state(kb):
    record = Record(kb.path / "record", kb._connection.folder.published().record_version)
    rows = record.select("row = 'chunk'", ["id", "text", "vector"]).sort_by("id").to_pylist()
    graph = kb.cypher("MATCH (a:Entity)-[r]->(b:Entity) RETURN a.id, b.id ORDER BY a.id, b.id")
    return [rows, record.failures(), *(one.to_csv() for one in (kb.documents(), kb.entities(), kb.facts(), graph))]


def apart(work, *arguments, kill_after=None):
    """What `work` returns in a forked process, or None if it was killed first."""
    ours, theirs = FORK.Pipe()
    process = FORK.Process(target=lambda: theirs.send(work(*arguments)))
    process.start()
    theirs.close()
    try:
        return ours.recv() if ours.poll(kill_after) else None
    finally:
        process.kill()
        process.join()


def timed(change, path, room):
    started = time.perf_counter()
    with KnowledgeBase(path) as kb:
        change(kb, room)
    return time.perf_counter() - started


def look(path):
    with KnowledgeBase(path) as kb:
        return state(kb)


def recover(change, path, room, before, after):
    """Where the kill fell, and what was lost."""
    was_writing = (path / "unfinished").exists()
    with KnowledgeBase(path) as kb:
        shown, losses, missing = state(kb), kb.check(), kb.unfinished()
        if shown not in (before, after) and not missing:
            losses.append("it shows a state that was never published")
        change(kb, room)
        if state(kb) != after:
            losses.append("the rerun differs from a clean run")
        losses += kb.check()
    lacks = {"reading": missing.unread, "embedding": missing.without_vectors, "extracting": missing.without_graph}
    stage = next((f"while {name}" for name, ids in lacks.items() if ids), "while writing" if was_writing else "")
    return stage or ("after publishing" if shown == after else "before writing"), losses


def restore(path, copy):
    shutil.rmtree(path, ignore_errors=True)
    if copy.exists():
        shutil.copytree(copy, path)


def trials(scratch, kills, chance):
    path, room, start, end = (scratch / name for name in ("kb", "room", "start", "end"))
    before = apart(look, scratch / "empty")
    for place, (name, texts, change) in enumerate(CHANGES[:kills]):
        shutil.rmtree(room, ignore_errors=True)
        room.mkdir()
        for file, text in texts.items():
            (room / file).write_text(text)
        restore(path, start)
        seconds, after = apart(timed, change, path, room), apart(look, path)
        assert after != before
        restore(end, path)
        for _ in range(place, kills, len(CHANGES)):
            share = chance.random()
            restore(path, start)
            while finished := apart(timed, change, path, room, kill_after=share * seconds):
                seconds = min(finished, 0.9 * seconds)  # it outran the kill, which does not count
                restore(path, start)
            try:
                yield name, share, *apart(recover, change, path, room, before, after)
            except EOFError:
                yield name, share, "unknown", ["recovery raised the error above"]
        restore(start, end)
        before = after


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--ray", help="the address of a Ray cluster to ingest on")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", ".*fork")  # Lance has not been used yet, so it has no threads to lose
    warnings.filterwarnings("ignore", "The knowledge base is unfinished")
    stages.CHUNKS_PER_JOB, enrichment.CHUNKS_PER_COMMIT = 2, 4  # so that a small corpus takes several commits
    pipeline.BYTES_WORTH_STAGES, OPTIONS["ray" if options.ray else "workers"] = 0, options.ray or 1
    load_language()(stake(0, 1))
    Embedder().embed(stake(0, 1))
    moments, lost = Counter(), 0
    with tempfile.TemporaryDirectory() as scratch:
        for name, share, stage, losses in trials(Path(scratch), options.kills, random.Random(options.seed)):
            print(f"{name:6} killed at {share:4.0%}, {stage}: {losses or 'nothing lost'}", flush=True)
            moments[stage] += 1
            lost += bool(losses)
    print(f"{moments.total()} kills, {lost} with a loss ({', '.join(f'{n} {one}' for one, n in moments.items())})")
    sys.exit(bool(lost))


if __name__ == "__main__":
    main()
