"""Ingestion and a cold start, against an earlier commit. It must be run in a git checkout, on Linux.

Each version ingests the folder from its own command line while this process watches. The time to the first search runs
until a search here has found text in a knowledge base that holds every document.
"""

import argparse
import compileall
import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
import warnings
from pathlib import Path

import psutil

from hoptrail import KnowledgeBase

ROOT = Path(__file__).parents[1]
QUESTIONS = (
    "Who audits Corning?",
    "How many employees did Adobe have in 2022?",
    "What was Netflix's revenue in 2017?",
    "Which company did Microsoft agree to acquire in 2016?",
    "Where is Costco incorporated?",
)


def checked_out(commit, folder):
    archive = subprocess.run(["git", "archive", commit, "hoptrail"], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def start(source, *arguments):
    command, settings = [sys.executable, "-m", "hoptrail", *map(str, arguments)], {"PYTHONPATH": str(source)}
    return psutil.Popen(command, cwd=source, env=os.environ | settings, stdout=subprocess.DEVNULL)


def seconds_for(source, *arguments):
    started = time.perf_counter()
    if start(source, *arguments).wait():
        sys.exit(f"{arguments} failed in {source}")
    return time.perf_counter() - started


def memory_of(process):
    """Resident, of a process and all its workers together."""
    try:
        return sum(one.memory_info().rss for one in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess:  # one has just ended
        return 0


def ingest(source, path, documents, watch=None):
    started, peak = time.perf_counter(), 0
    process = start(source, "ingest", path, documents)
    while process.poll() is None:
        peak = max(peak, memory_of(process))
        if watch:
            watch(started)
        time.sleep(0.5)
    if process.returncode:
        sys.exit(f"The ingest failed in {source}")
    return time.perf_counter() - started, peak / 1e9


def staged_ingest(path, documents):
    """Also when all the text could first be searched, and when all the vectors."""
    reached = {}

    def watch(started):
        missing = kb.unfinished()
        if missing.without_graph and not missing.unread:
            if "text" not in reached and kb.search("revenue"):
                reached["text"] = time.perf_counter() - started
            if not missing.without_vectors:
                reached.setdefault("vectors", time.perf_counter() - started)

    with KnowledgeBase(path) as kb, warnings.catch_warnings(action="ignore"):
        return *ingest(ROOT, path, documents, watch), reached, kb.documents()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", type=Path, help="a folder of documents, of more than 1 MB")
    parser.add_argument("--against", default="01e099d", help="a commit")
    parser.add_argument("--keep", type=Path, help="build the knowledge bases in this new folder, and keep them")
    options = parser.parse_args()
    documents = options.documents.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        work, old = (options.keep or Path(scratch)).resolve(), checked_out(options.against, Path(scratch) / "source")
        kbs = {old: work / "before", ROOT: work / "now"}
        for source in kbs:
            compileall.compile_dir(source / "hoptrail", quiet=1)  # as pip does
            seconds_for(source, "demo")  # fetches the models

        before, old_peak = ingest(old, kbs[old], documents)
        now, peak, reached, listed = staged_ingest(kbs[ROOT], documents)
        print(f"{len(listed)} documents, {listed.chunks.sum()} chunks")
        print(f"{options.against}: {before:.0f} s, peak memory {old_peak:.2f} GB; now, peak memory {peak:.2f} GB")
        for stage, seconds in (reached | {"all": now}).items():
            print(f"{stage}: {seconds:.0f} s, {seconds / before:.0%}")
        print(f"the unchanged folder again: {seconds_for(ROOT, 'ingest', kbs[ROOT], documents):.1f} s")

        turns = [[seconds_for(source, "ask", kb, one) for source, kb in kbs.items()] for one in QUESTIONS * 3]
        old_ask, ask = map(statistics.median, zip(*turns, strict=True))
        old_help, new_help = (statistics.median(seconds_for(one, "--help") for _ in range(9)) for one in kbs)
        print(f"a cold ask: {ask:.1f} s against {old_ask:.1f} s, {ask / old_ask:.0%}")
        print(f"--help: {new_help:.2f} s against {old_help:.2f} s, {new_help / old_ask:.1%} of the earlier ask")


if __name__ == "__main__":
    main()
