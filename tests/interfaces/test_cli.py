import json
import sys

import pytest

from hoptrail.interfaces.cli.main import main


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hoptrail", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


def test_the_demo_answers_and_declines(run):
    status, out, _ = run("demo")
    assert status == 0
    assert "Pemberton & Vale LLP [1][2]" in out
    assert "No answer was found." in out


def test_ingest_ask_and_remove(run, room, tmp_path):
    kb = tmp_path / "kb"
    (room / "a.txt").write_text("Acme Ltd is audited by Vale LLP, of Leeds.")
    (room / "bad.pdf").write_bytes(b"%PDF-1.7\n")
    status, out, _ = run("ingest", kb, room, "--meta", "deal=oak")
    assert (status, out.splitlines()[0]) == (0, "1 added, 0 updated, 0 unchanged, 0 removed, 1 failed")
    assert "room/bad.pdf" in out
    answer = json.loads(run("ask", kb, "Who audits Acme?", "--where", "deal=oak", "--json")[1])
    assert (answer["short"], answer["citations"][0]["document_id"]) == ("Vale LLP", "room/a.txt")
    assert json.loads(run("ask", kb, "Who audits Acme?", "--where", "deal=elm", "--json")[1])["short"] is None
    assert json.loads(run("remove", kb, "room/a.txt", "--json")[1]) == {"removed": ["room/a.txt"]}
    assert json.loads(run("documents", kb, "--json")[1]) == []


def test_search_and_cypher(run, demo):
    assert "sonar" in json.loads(run("search", demo.path, "sonar", "-k", 1, "--json")[1])[0]["text"]
    query = "MATCH (e:Entity {name: $name}) RETURN e.type AS type"
    out = run("cypher", demo.path, query, "--param", "name=Imogen Thackeray", "--json")[1]
    assert json.loads(out) == [{"type": "person"}]


def test_eval_reports_the_baselines_beside_the_agent(run, demo, tmp_path):
    rows = [
        {"question": "Where was Anneliese Varga born?", "answer": "Szeged", "supporting_ids": ["people/varga"]},
        {"question": "Who audits Quillon Castings?", "answer": None},
    ]
    (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-16")
    table = {row["method"]: row for row in json.loads(run("eval", demo.path, tmp_path / "q.jsonl", "--json")[1])}
    assert list(table) == ["bm25", "vector", "hybrid", "hybrid+rerank", "hoptrail"]
    scores = [table["hoptrail"][name] for name in ("recall@2", "em", "f1", "abstained", "null_abstained")]
    assert scores == [100, 100, 100, 50, 100]
    assert table["bm25"]["f1"] is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", "MISSING", "Who?"], "no knowledge base"),
        (["ingest", "MISSING", "no/such/folder"], "no file or folder"),
        (["cypher", "KB", "MATCH (e) DELETE e"], "DELETE"),
        (["ask", "KB", "Who?", "--as-of", "last year"], "not a date"),
        (["ask", "KB", "Who?", "--hops", "-1"], "Invalid Budget"),
        (["search", "KB", "x", "--where", "nonsense"], "--where takes"),
        (["eval", "KB", "no-such.jsonl"], "Cannot read the questions"),
    ],
)
def test_a_users_error_is_one_line(run, demo, tmp_path, arguments, message):
    status, out, err = run(*({"KB": demo.path, "MISSING": tmp_path / "kb"}.get(one, one) for one in arguments))
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert not (tmp_path / "kb").exists()
