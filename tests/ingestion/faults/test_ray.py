import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import docx
import psutil
import pytest
from ingestion.faults import ray_nodes
from ingestion.faults.states import clean_state, stake, stakes, state, stop_at

from hoptrail import HoptrailError


@pytest.fixture(scope="module", autouse=True)
def ray():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in ray_nodes.ENVIRONMENT.items():
            patch.setenv(name, value)
        ray = pytest.importorskip("ray")
        assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER  # it is read on import
        yield ray


@pytest.fixture(scope="module")
def cluster(ray):
    # Not under pytest's folder, whose path is too long for Ray's sockets.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        command = [sys.executable, ray_nodes.__file__, folder]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as nodes:
            address = next(line.split()[1] for line in nodes.stdout if line.startswith("address "))
            yield SimpleNamespace(
                address=address,
                caches={node: Path(folder) / node for node in ("first", "second")},
                kill_second=lambda: print(file=nodes.stdin, flush=True),
            )


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    room = tmp_path_factory.mktemp("room")
    (room / "a.txt").write_text(stake(1001))
    (room / "b.html").write_text(f"<html><body><p>{stake(1002)}</p></body></html>")
    (room / "broken.pdf").write_bytes(b"%PDF-1.7\n1 0 obj\n")
    letter = docx.Document()
    letter.add_paragraph(stake(1003))
    letter.save(room / "c.docx")
    sources = [room, *stakes(range(100))]
    return SimpleNamespace(sources=sources, local=clean_state(tmp_path_factory.mktemp("local") / "kb", sources))


def occupy(ray, node):
    """Take the node's one CPU, and return what frees it. Left to itself, Ray may give every job to either node."""

    @ray.remote(num_cpus=1, resources={node: 1})
    class Idler:
        def is_there(self):
            return True

    idler = Idler.remote()
    assert ray.get(idler.is_there.remote(), timeout=120)
    return lambda: ray.kill(idler)


def has_model(cache):
    return any(cache.glob("sent-*/model.onnx"))


def test_two_nodes_give_the_same_knowledge_base_as_one_process(kb, cluster, corpus, ray):
    report = kb.ingest(corpus.sources, ray=cluster.address)
    assert (len(report.added), [Path(one.source).name for one in report.failed]) == (103, ["broken.pdf"])
    assert state(kb) == corpus.local
    assert not ray.is_initialized()


def test_a_run_that_is_stopped_at_each_stage_in_turn_gives_the_same(kb, cluster, corpus, ray, monkeypatch):
    monkeypatch.setattr("hoptrail.ingestion.pipeline.BYTES_WORTH_STAGES", 0)
    with ray.init(cluster.address, log_to_driver=False):
        for stage, counts in (("unread", [104, 0, 0]), ("text", [0, 103, 103]), ("vectors", [0, 0, 103])):
            stop_at(stage, kb, corpus.sources, monkeypatch, ray="auto")
            assert [len(ids) for _, ids in kb.unfinished()] == counts
        kb.ingest(corpus.sources, ray="auto")
    assert state(kb) == corpus.local


def test_each_node_does_a_half_with_the_models_that_it_is_sent(kb, cluster, corpus, ray):
    for cache in cluster.caches.values():
        shutil.rmtree(cache, ignore_errors=True)
    halves = {("first", "second"): corpus.sources[:50], ("second", "first"): corpus.sources[50:]}
    with ray.init(cluster.address, log_to_driver=False):
        for (working, idle), half in halves.items():
            free = occupy(ray, idle)
            assert not has_model(cluster.caches[working])
            kb.ingest(half, ray="auto")
            assert has_model(cluster.caches[working])
            free()
    assert state(kb) == corpus.local


def test_a_node_is_killed_in_the_middle_of_a_job(kb, cluster, corpus, ray, monkeypatch):
    shutil.rmtree(cluster.caches["second"], ignore_errors=True)
    done = threading.Event()

    def kill_once_it_has_a_job(free_first):
        while not done.wait(0.01):
            if cluster.caches["second"].exists():
                cluster.kill_second()
                free_first()
                return

    with ray.init(cluster.address, log_to_driver=False):
        threading.Thread(target=kill_once_it_has_a_job, args=[occupy(ray, "first")], daemon=True).start()
        try:
            kb.ingest(corpus.sources, ray="auto")
        finally:
            done.set()
        assert state(kb) == corpus.local
        deadline = time.monotonic() + 60  # the head takes some missed heartbeats to declare a node dead
        while all(node["Alive"] for node in ray.nodes()) and time.monotonic() < deadline:
            time.sleep(0.2)
        assert sorted(node["Alive"] for node in ray.nodes()) == [False, True]  # on our connection, still open

        with pytest.raises(HoptrailError, match="is connected to the Ray cluster at"):
            kb.ingest([], ray="127.0.0.1:1")
        monkeypatch.setattr("hoptrail.ingestion.workers.ray.executor.installation", lambda: "hoptrail 99")
        with pytest.raises(HoptrailError, match=r"node .* has hoptrail .* this machine has hoptrail 99"):
            kb.ingest(stakes([500]), ray=cluster.address)


def test_an_unreachable_cluster_is_named(kb):
    with socket.socket() as deaf, pytest.raises(HoptrailError, match=r"No Ray cluster answers at 127\.0\.0\.1"):
        deaf.bind(("127.0.0.1", 0))
        kb.ingest(stakes([1]), ray=f"127.0.0.1:{deaf.getsockname()[1]}")


@pytest.mark.parametrize("address", ["", "local", "127.0.0.1", "127.0.0.1:port", "http://127.0.0.1:1", True])
def test_what_is_no_address_starts_no_cluster(kb, address):
    with pytest.raises(HoptrailError, match="must be HOST:PORT"):
        kb.ingest([], ray=address)


def test_a_missing_extra_is_named(kb, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(HoptrailError, match="`ray` extra"):
        kb.ingest([], ray="auto")


def test_our_command_starts_a_head_without_the_server_that_reports(monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        options = ["--head", "--block", "--node-ip-address=127.0.0.1", f"--port={port}", f"--temp-dir={folder}"]
        command = [Path(sys.executable).with_name("hoptrail"), "ray-start", "--num-cpus=0", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as head:
            try:
                assert any("Ray runtime started" in line for line in head.stdout)
                started = psutil.Process(head.pid).children(recursive=True)
                programs = " ".join(part for process in started for part in process.cmdline()[:3])
            finally:
                for process in [*psutil.Process(head.pid).children(recursive=True), head]:
                    process.kill()
    assert "gcs_server" in programs and "raylet" in programs and "dashboard.py" not in programs
