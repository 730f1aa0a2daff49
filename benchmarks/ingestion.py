"""Ingestion's time and peak memory, against spaCy and the embedder alone on the same text and the same cores."""

import argparse
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import psutil

from hoptrail import KnowledgeBase
from hoptrail.ingestion.pipeline import CHUNKS_PER_JOB
from hoptrail.ingestion.workers.executor import LocalExecutor, default_workers
from hoptrail.models.encoders import Embedder
from hoptrail.models.language import load_language
from hoptrail.storage.record import Record


def models_alone(rows):
    parsed = list(load_language().pipe([row["text"] for row in rows], batch_size=CHUNKS_PER_JOB))
    return len(parsed) + len([Embedder().embed(row["indexed_text"]) for row in rows])


def watch_memory(peaks, done):
    """The resident memory of this process and its workers together."""
    while not done.wait(0.25):
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        peaks.append(sum(info.rss for one in processes if (info := one.as_dict(["memory_info"])["memory_info"])))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", type=Path, help="a folder of documents")
    parser.add_argument("--keep", type=Path, help="build the knowledge base in this new folder, and keep it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, KnowledgeBase(options.keep or Path(scratch) / "kb") as kb:
        peaks, done = [], threading.Event()
        threading.Thread(target=watch_memory, args=(peaks, done), daemon=True).start()
        first = kb.ingest(options.documents)
        done.set()
        again = kb.ingest(options.documents)
        rows = Record(kb.path / "record").select("row = 'chunk'", ["text", "indexed_text"]).to_pylist()

    started = time.perf_counter()
    jobs = ((None, rows[at : at + CHUNKS_PER_JOB]) for at in range(0, len(rows), CHUNKS_PER_JOB))
    with closing(LocalExecutor(default_workers())) as executor:
        list(executor.map(models_alone, jobs))
    alone = time.perf_counter() - started

    print(f"{len(first.added)} documents, {len(rows)} chunks, {sum(len(row['text'].split()) for row in rows)} words")
    print(*(f"failed: {one.source}: {one.reason}" for one in first.failed), sep="\n")
    print(f"ingest {first.seconds:.1f} s; models alone {alone:.1f} s; ratio {first.seconds / alone:.2f}")
    print(
        f"unchanged {again.seconds:.2f} s, {again.seconds / first.seconds:.2%}; peak memory {max(peaks) / 1e9:.2f} GB"
    )


if __name__ == "__main__":
    main()
