"""Runs that end early, and readers that carry on meanwhile."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from ingestion.faults.states import clean_state, stake, stakes, state

from hoptrail import Document
from hoptrail.ingestion.writer import Writer

KILLS = Path(__file__).parents[3] / "benchmarks" / "kills.py"
# Every version gives each of three stakes the same size, so a mixture of versions shows.
LOOK = """
def look(kb):
    facts = kb.facts()
    return [
        list(facts[facts.relation == "OWNS"].quote),
        [passage.text for passage in kb.search("Globex Corporation owns", k=10)],
        list(kb.cypher("MATCH ()-[r:OWNS]->() RETURN r.quote AS quote").quote),
    ]
"""
READER = f"""{LOOK}
import json, select, sys, hoptrail
with hoptrail.KnowledgeBase(sys.argv[1]) as kb:
    while not select.select([sys.stdin], [], [], 0.05)[0]:
        print(json.dumps(look(kb)), flush=True)
    print(json.dumps(look(kb)))
"""


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.mark.skipif(sys.platform != "linux", reason="It forks a process that has its models loaded.")
def test_three_kills_lose_nothing():
    run = subprocess.run([sys.executable, KILLS, "--kills", "3"], capture_output=True, text=True, timeout=600)
    assert "3 kills, 0 with a loss" in run.stdout, run.stdout + run.stderr


def test_a_file_that_was_interrupted_between_commits_is_finished(kb, room, tmp_path, monkeypatch):
    (room / "many.jsonl").write_text("\n".join(json.dumps({"id": n, "text": stake(n)}) for n in range(6)))
    commit = Writer.commit
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("hoptrail.ingestion.stages.CHUNKS_PER_JOB", 1)
        patch.setattr("hoptrail.ingestion.llm.enrichment.CHUNKS_PER_COMMIT", 2)
        patch.setattr(Writer, "commit", lambda *given, **options: interrupt(commit(*given, **options)))
        kb.ingest(room)
    report = kb.ingest(room)
    assert (report.unchanged, report.added) == (["0", "1"], ["2", "3", "4", "5"])
    assert state(kb) == clean_state(tmp_path / "clean", room)
    monkeypatch.setattr("hoptrail.ingestion.workers.reading.read_file", None)
    assert len(kb.ingest(room).unchanged) == 6


def test_a_removal_that_was_interrupted_can_be_run_again(kb, monkeypatch):
    kb.ingest(stakes(range(2)))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Writer, "publish", interrupt)
        kb.remove("d0")
    assert kb.remove("d0") == ["d0"]
    assert list(kb.documents().id) == ["d1"]


@pytest.mark.skipif(sys.platform == "win32", reason="The other process selects on a pipe.")
def test_readers_see_one_whole_version_at_a_time(kb):
    def version(percent):
        return [Document(id=n, text=f"Globex Corporation owns {percent}% of {n} Ltd.") for n in ("Acme", "Oak", "Elm")]

    def keep_looking(seen):
        while not done.wait(0.05):
            seen.append(names["look"](kb))
        return [*seen, names["look"](kb)]

    names, done = {}, threading.Event()
    exec(LOOK, names)
    kb.ingest(version(10))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", READER, kb.path], **pipes) as other, ThreadPoolExecutor() as threads:
        first, our_first = other.stdout.readline(), names["look"](kb)  # both before anything changes
        printed, looked = threads.submit(other.stdout.readlines), threads.submit(keep_looking, [our_first])
        try:
            for percent in (20, 30):
                kb.ingest(version(percent))
        finally:
            done.set()
            other.stdin.close()
        for looks in (looked.result(), [json.loads(line) for line in (first, *printed.result())]):
            percents = [[text.split()[3] for text in answer] for look in looks for answer in look]
            assert all(len(one) == 3 and len(set(one)) == 1 for one in percents), percents
            assert percents == sorted(percents)
            assert (percents[0][0], percents[-1][0]) == ("10%", "30%")
    assert other.returncode == 0
