import json

import pytest
from ingestion.faults.states import clean_state, stake, stakes, state

from hoptrail.ingestion.workers.executor import BYTES_AHEAD, JOBS_AHEAD, in_order
from hoptrail.ingestion.writer import Writer


@pytest.fixture
def small_steps(monkeypatch):
    for name, value in {
        "sources.finding.CHARACTERS_AHEAD": 1000,
        "pipeline.DOCUMENTS_PER_JOB": 2,
        "workers.reading.DOCUMENTS_PER_JOB": 2,
        "stages.CHUNKS_PER_JOB": 2,
        "llm.enrichment.CHUNKS_PER_COMMIT": 4,
    }.items():
        monkeypatch.setattr(f"hoptrail.ingestion.{name}", value)


def test_a_generator_is_taken_only_as_it_is_committed(kb, tmp_path, small_steps, monkeypatch):
    committed, leads, commit = [], [], Writer.commit

    def counted(writer, entries, **options):
        commit(writer, entries, **options)
        committed.extend(entries)

    monkeypatch.setattr(Writer, "commit", counted)

    def documents():
        for number, document in enumerate(stakes(range(24))):
            leads.append(number - len(committed))
            yield document

    assert len(kb.ingest(documents(), dry_run=True).added) == 24
    leads.clear()
    assert len(kb.ingest(documents(), workers=1).added) == 24
    assert max(leads) < 10
    assert state(kb) == clean_state(tmp_path / "clean", stakes(range(24)))


def test_a_generators_own_error_is_raised_once_what_it_gave_is_in(kb, small_steps):
    def documents():
        yield from stakes(range(5))
        raise FileNotFoundError("the archive has gone")

    with pytest.raises(FileNotFoundError, match="the archive has gone"):
        kb.ingest(documents(), workers=1)
    assert len(kb.documents()) == 5


def test_a_long_jsonl_file_goes_in_parts_and_keeps_reporting_a_late_clash(kb, room, small_steps):
    kb.ingest(stakes([6]))
    (room / "many.jsonl").write_text("\n".join(json.dumps({"id": f"d{n}", "text": stake(n + 10)}) for n in range(7)))
    first, second = kb.ingest(room), kb.ingest(room)
    assert first.added == second.unchanged == [f"d{n}" for n in range(6)]
    assert [one.source for one in first.failed] == [one.source for one in second.failed] == ["d6"]


@pytest.mark.parametrize(("weight", "lead"), [(0, 2 * JOBS_AHEAD), (BYTES_AHEAD // 3, 3)])
def test_jobs_start_only_as_results_are_taken(weight, lead):
    started = []

    def start(item):
        started.append(item)
        return lambda: -item

    results = in_order(start, ((n, n) for n in range(50)), lambda: 2, lambda _: weight)
    assert (next(results), len(started)) == ((0, 0), lead + 1)
    assert list(results) == [(n, -n) for n in range(1, 50)]
