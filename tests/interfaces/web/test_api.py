"""The JSON API, over a real socket."""

import io
import os
import re
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from hoptrail import Answer, KnowledgeBase

QUESTION = {"question": "Who audits the parent of Brightwater Sensors?"}
MAY_BE_READ_ONLY = {"/session", "/ask", "/questions", "/replies", "/reviews", "/audits", "/jobs/x/stop"}


def test_a_question_is_answered_at_once_or_as_events(served):
    assert Answer(**served.read.post("/ask", json=QUESTION).json()).short == "Pemberton & Vale LLP"
    job = served.finished(served.full.post("/questions", json=QUESTION))
    assert job["result"]["short"] == "Pemberton & Vale LLP"
    names = re.findall(r"event: (\w+)", served.full.get(f"/jobs/{job['id']}/events").text)
    assert (names[0], set(names[1:-1]), names[-1]) == ("plan", {"hop"}, "end")
    rest = served.full.get(f"/jobs/{job['id']}/events", headers={"Last-Event-ID": "1"}).text
    assert re.findall(r"event: (\w+)", rest) == names[1:]
    assert served.read.get(f"/jobs/{job['id']}").status_code == 404


def test_every_route_needs_a_token_and_every_change_the_full_one(served):
    paths = served.full.get(f"{served.url}/openapi.json").json()["paths"]
    assert {"/api/ask", "/api/documents"} <= set(paths)
    for template, methods in paths.items():
        path = re.sub(r"{\w+}", "x", template.removeprefix("/api"))
        for method in methods:
            assert served.full.request(method, path, headers={"Authorization": "Bearer wrong"}).status_code == 401
            if method == "post" and path not in MAY_BE_READ_ONLY:
                assert served.read.post(path, json={}).status_code == 403, path


def test_other_hosts_origins_fields_and_sizes_are_refused(served):
    for headers in ({"Host": "other.example"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
        assert served.full.get("/documents", headers=headers).status_code == 403
    assert served.full.post("/ask", json=QUESTION | {"reasoner": "claude"}).status_code == 422
    assert served.full.post("/ask", json={"question": "x" * 2**20}).status_code == 413
    assert served.full.post("/ask", json={"question": " "}).status_code == 400
    assert served.full.post("/reviews", json={"questions": "questions.xlsx"}).status_code == 422
    assert served.full.get("/source", params={"document_id": "../hoptrail.json"}).status_code == 400
    saved = served.read.get("/source/original", params={"document_id": "demo_corpus/brightwater_profile.html"})
    assert saved.headers["content-type"] == "application/octet-stream"
    assert "default-src 'none'" in saved.headers["content-security-policy"]


def test_an_upload_names_no_path_and_replaces_no_other_file(kb, serve):
    served = serve(kb)
    for name in ("../out.txt", "/out.txt", "a/../../out.txt", "a/" * 40 + "deep.txt", "n" * 300):
        assert served.upload({"fine.txt": b"Fine.", name: b"Text."}).status_code == 400, name
    assert not list(kb.uploads_folder.glob("*"))
    assert served.finished(served.upload({"deal/a.txt": b"The first."}))["result"]["added"] == ["deal/a.txt"]
    (failure,) = served.finished(served.upload({"deal/a.txt": b"Another."}))["result"]["failed"]
    assert "rename" in failure["reason"] and str(kb.path) not in failure["reason"]
    assert served.full.get("/failures").json() == [failure]
    served.finished(served.full.post("/failures/dismiss", json={"ids": ["deal/a.txt"]}))
    assert kb.failures() == []
    assert kb.read("deal/a.txt")[0].text == "The first."
    assert not list(kb.uploads_folder.glob("*"))


def test_a_second_archive_of_one_name_removes_nothing(kb, serve):
    served = serve(kb)
    for name in ("a.txt", "b.txt"):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr("nda.txt", "The same in both.")
            archive.writestr(name, f"Only {name} says this.")
        assert not served.finished(served.upload({"files.zip": packed.getvalue()}))["result"]["removed"]
    assert list(kb.documents().id) == ["files.zip/a.txt", "files.zip/b.txt", "files.zip/nda.txt"]


def test_a_failed_upload_is_kept_but_brings_back_nothing_that_is_removed(kb, serve, monkeypatch):
    served = serve(kb)
    monkeypatch.setattr("hoptrail.storage.folder.LOCK_WAIT_SECONDS", 0.1)
    with KnowledgeBase(kb.path) as other, other._connection.folder.locked():
        assert served.finished(served.upload({"a.txt": b"One.", "b.txt": b"Two."}))["status"] == "failed"
    served.finished(served.upload({"a.txt": b"One."}))
    served.finished(served.full.post("/documents/remove", json={"ids": ["a.txt"]}))
    (job,) = served.full.post("/uploads/retry").json()
    served.full.get(f"/jobs/{job['id']}/events")
    assert list(kb.documents().id) == ["b.txt"]
    served.full.post("/uploads/discard")
    assert {one["status"] for one in served.full.get("/jobs").json()} == {"done"}


def test_a_removal_erases_past_answers_and_each_token_has_its_own(served):
    question = {"question": "Who audits Tarn Nets Ltd?", "conversation": "one"}
    job = served.finished(served.full.post("/questions", json=question))
    assert served.full.get("/answers?conversation=one").json()[0]["answer"]["short"] == "Holm & Reed LLP"
    assert served.read.get("/answers?conversation=one").json() == served.read.get("/conversations").json() == []
    served.kb.tag("tarn.pdf", add="kept")
    assert served.full.get(f"/jobs/{job['id']}").json()["result"]
    served.kb.remove("tarn.pdf")  # not through the server
    assert served.full.get("/answers?conversation=one").json() == [{"question": question["question"], "answer": None}]
    assert served.full.get(f"/jobs/{job['id']}").status_code == 404
    assert b"Holm & Reed" not in (served.kb.path / "desk.sqlite").read_bytes()
    served.kb.clear_log()
    assert served.full.get("/conversations").json() == []


def test_a_run_is_stopped(served, monkeypatch):
    begun, released, begin = threading.Event(), threading.Event(), type(served.kb._local).begin

    def held(*arguments):
        begun.set()
        released.wait(60)
        return begin(*arguments)

    monkeypatch.setattr(type(served.kb._local), "begin", held)
    started = served.full.post("/questions", json=QUESTION)
    assert begun.wait(60)
    served.full.post(f"/jobs/{started.json()['id']}/stop")
    assert served.finished(started)["status"] == "stopped"
    released.set()


def test_the_status_says_where_text_goes(claude, serve):
    status = serve(claude).read.get("/status").json()
    assert (status["reasoner"], status["access"]) == ("claude", "read")
    assert status["hosted_models"] == claude.hosted_models() != []


def test_twenty_clients_ask_during_an_ingest(served):
    started = served.upload({f"{n}.txt": f"Firm{n} Ltd owns {n + 1}% of Tarn Nets Ltd.".encode() for n in range(40)})

    def ask_until_done(_):
        shorts = set()
        while not shorts or served.full.get(f"/jobs/{started.json()['id']}").json()["status"] in ("waiting", "running"):
            shorts.add(served.read.post("/ask", json=QUESTION).raise_for_status().json()["short"])
        return shorts

    with ThreadPoolExecutor(20) as clients:
        assert set().union(*clients.map(ask_until_done, range(20))) == {"Pemberton & Vale LLP"}
    assert len(served.finished(started)["result"]["added"]) == 40


def test_a_confirmed_upload_outlasts_a_kill(tmp_path, serve, report_pdf):
    command = [sys.executable, "-m", "hoptrail", "serve", tmp_path / "new.kb", "--port", "0"]
    environment = os.environ | {"HOPTRAIL_TOKEN": "chosen-by-the-user"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            line = next(line for line in process.stderr if line.startswith("Open:"))
            assert "chosen-by-the-user" not in line
            headers, files = {"Authorization": "Bearer chosen-by-the-user"}, {"files": ("tarn.pdf", report_pdf)}
            reply = httpx2.post(
                f"{line.split()[1]}api/uploads", headers=headers, files=files, timeout=60, trust_env=False
            )
        finally:
            process.kill()
    assert reply.status_code == 202
    with KnowledgeBase(tmp_path / "new.kb") as kb:
        served = serve(kb)
        (job,) = served.full.get("/jobs").json()
        served.full.get(f"/jobs/{job['id']}/events")
        assert kb.original("tarn.pdf") == report_pdf


@pytest.mark.parametrize("tags", [[""], ["x" * 81]])
def test_a_failed_change_says_why(served, tags):
    job = served.finished(served.full.post("/documents/tag", json={"ids": ["tarn.pdf"], "add": tags}))
    assert (job["status"], job["error"]) == ("failed", "A tag is text of 1 to 80 characters.")
