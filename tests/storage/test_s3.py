"""Knowledge bases in a bucket, as their users see them."""

import json
import os
import socket
import sys

import pytest

from hoptrail import Document, HoptrailError, KnowledgeBase
from hoptrail.core.errors import BusyError
from hoptrail.interfaces.cli.main import main
from hoptrail.storage.s3.access import Access
from hoptrail.storage.s3.bucket import Bucket
from hoptrail.storage.s3.mirror import Mirror

QUESTION = "Who audits the parent of Tarnwick Docks Ltd?"
OWNER = Document(id="owner", text="Quillon Marine plc owns 80% of Tarnwick Docks Ltd.")


def audit(firm):
    return Document(id="audit-letter", text=f"Quillon Marine plc is audited by {firm} LLP.")


def holders(word, uri, *homes):
    """The objects and local files that hold a word."""
    bucket = Bucket(Access.of(uri))
    contents = {key: bucket.get(key).content for key in bucket.listing()}
    for folder in (folder for home in homes for folder in (home / "cache" / "s3", home / "data")):
        contents |= {str(path): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    return [name for name, content in contents.items() if word.lower().encode() in content.lower()]


def test_two_machines_share_a_knowledge_base_beside_neo4j(s3, neo4j, machine):
    first = machine("first")
    with KnowledgeBase(s3, graph=neo4j.uri) as writer:
        assert not writer.ingest([OWNER, audit("Ashgrove Pike")], workers=1).failed
        second = machine("second")
        with KnowledgeBase(s3, create=False) as reader:
            assert reader.path == s3
            assert reader.ask(QUESTION).short == "Ashgrove Pike LLP"
            found = holders("ashgrove", s3, second)
            assert all(any(place in name for name in found) for place in ("record/", "cache/s3", "desk.sqlite"))

            writer.ingest(audit("Crewe Halden"), workers=1)
            assert reader.ask(QUESTION).short == "Crewe Halden LLP"
            assert holders("ashgrove", s3, first, second) == []
            assert reader.check() == []

        writer.remove("audit-letter")
    with KnowledgeBase(s3, create=False) as reader:  # opening is enough
        for word in ("halden", "audit-letter"):
            assert holders(word, s3, first) == []
        assert holders("halden", s3, second) == []
        assert list(reader.documents().id) == ["owner"]
        assert len(reader.runs()) == 2
    assert neo4j.run("MATCH (d:Document) RETURN d.id") == [["owner"]]
    for secret in (os.environ["AWS_SECRET_ACCESS_KEY"], os.environ["AWS_ACCESS_KEY_ID"], neo4j.password):
        assert holders(secret, s3, first, second) == []


def test_the_command_line_takes_an_address_and_the_embedded_graph_travels(s3, machine, room, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hoptrail", *map(str, arguments), "--json"])
        try:
            main()
        except SystemExit as stop:
            assert not stop.code, capsys.readouterr().err
        return json.loads(capsys.readouterr().out)

    monkeypatch.chdir(room)
    (room / "a.txt").write_text(f"{OWNER.text} {audit('Ashgrove Pike').text}")
    bucket = Bucket(Access.of(s3))
    run("ingest", s3, "a.txt", "--dry-run")
    assert not list(bucket.listing())
    run("ingest", s3, "a.txt", "--workers", 1)
    machine("second")
    assert run("ask", s3, QUESTION)["short"] == "Ashgrove Pike LLP"
    assert [path.name for path in room.iterdir()] == ["a.txt"]

    bucket.delete(list(bucket.listing("generations")))
    machine("third")
    with KnowledgeBase(s3) as kb:
        with pytest.raises(HoptrailError, match="rebuild"):
            kb.entities()
        assert kb.check(repair=True) == []


def test_an_ingest_that_loses_its_lease_shows_nothing_and_a_rerun_finishes_it(s3, monkeypatch):
    bucket, upload = Bucket(Access.of(s3)), Mirror.upload

    def overtaken(*arguments):
        bucket.put("state.json", json.dumps(json.loads(bucket.get("state.json").content) | {"claim": None}).encode())
        return upload(*arguments)

    with KnowledgeBase(s3) as kb:
        with monkeypatch.context() as patch, pytest.raises(BusyError, match="lost its lease"):
            patch.setattr(Mirror, "upload", overtaken)
            kb.ingest(OWNER, workers=1)
        assert kb.documents().empty
        kb.ingest(OWNER, workers=1)
        assert list(kb.facts().relation) == ["OWNS"] and kb.check() == []
    assert not list(bucket.listing("pending"))


def test_a_prefix_of_other_objects_is_left_alone(s3):
    bucket = Bucket(Access.of(s3))
    with pytest.raises(HoptrailError, match="no knowledge base"):
        KnowledgeBase(s3, create=False)
    bucket.put("a.txt", b"mine")
    with pytest.raises(HoptrailError, match="is not a knowledge base"):
        KnowledgeBase(s3)
    assert list(bucket.listing()) == ["a.txt"]


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"format": 99, "novelty": 1}, r"format 99.*Upgrade"),
        ({"generations": {"1": {"name": "1-a", "files": {"../a": {"key": "a", "size": 1}}}}}, "damaged"),
    ],
)
def test_a_newer_or_damaged_state_is_refused(s3, state, message):
    Bucket(Access.of(s3)).put("state.json", json.dumps(state).encode())
    with pytest.raises(HoptrailError, match=message):
        KnowledgeBase(s3)


def test_missing_keys_are_refused_before_any_client_is_made(s3, monkeypatch):
    monkeypatch.setattr("hoptrail.storage.s3.folder.Bucket", lambda access: pytest.fail("a client was made"))
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(HoptrailError, match=r"no credentials.*AWS_SECRET_ACCESS_KEY.*HOPTRAIL_S3_ROLE"):
        KnowledgeBase(s3)
    monkeypatch.setenv("HOPTRAIL_S3_ROLE", "1")
    assert "aws_secret_access_key" not in Access.of(s3).options


def test_a_wrong_key_a_wrong_bucket_and_a_silent_server_are_named(s3, monkeypatch):
    with pytest.raises(HoptrailError, match="no bucket 'typo'"):
        KnowledgeBase("s3://typo/kb")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
    with pytest.raises(HoptrailError, match=r"refused access.*AWS_ACCESS_KEY_ID") as refusal:
        KnowledgeBase(s3)
    assert "hunter2" not in str(refusal.value)
    monkeypatch.setattr("hoptrail.storage.s3.bucket.RETRIES", 0)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(HoptrailError, match="cannot be reached"):
            KnowledgeBase(s3)


@pytest.mark.parametrize("uri", ["s3://", "s3:/deals/kb", "s3://key:hunter2@deals/kb", "s3://deals/../kb"])
def test_a_bad_address_is_refused_and_not_repeated(s3, uri):
    with pytest.raises(HoptrailError, match="like s3://bucket/prefix") as refusal:
        KnowledgeBase(uri)
    assert "hunter2" not in str(refusal.value)
