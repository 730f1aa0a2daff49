import select
import socket
import socketserver
import threading
import time
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from ingestion.faults.states import clean_state, stakes, state
from neo4j import GraphDatabase

from hoptrail import GraphError, KnowledgeBase


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        proxy, opened = self.server, time.monotonic()
        with suppress(ConnectionError), socket.create_connection(proxy.target) as server:
            other = {self.request: server, server: self.request}
            while not proxy.is_down:
                for end in select.select(list(other), [], [], 0.1)[0]:
                    if not (data := end.recv(1 << 16)):
                        return
                    if proxy.forgotten > opened:
                        return
                    if end is self.request and b"UNWIND" in data:
                        proxy.writes_left -= 1
                        if proxy.writes_left == 0:
                            proxy.is_down = proxy.stays_down
                            return
                    other[end].sendall(data)


@pytest.fixture
def proxy(neo4j):
    """Stands before the server, and drops its connections at the write that `writes_left` counts down to."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        target = urlsplit(neo4j.uri)
        proxy.target, proxy.uri = (target.hostname, target.port), f"bolt://127.0.0.1:{proxy.server_address[1]}"
        proxy.writes_left, proxy.is_down, proxy.stays_down = -1, False, False
        proxy.forgotten = 0  # connections older than this are dropped at their next use, as a firewall does
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield proxy
        proxy.is_down = True
        proxy.shutdown()


def test_neo4j_goes_away_in_the_middle_of_a_write(proxy, tmp_path, monkeypatch):
    with KnowledgeBase(tmp_path / "kb", graph=proxy.uri) as kb:
        proxy.writes_left = 3
        kb.ingest(stakes(range(2)))
        assert proxy.writes_left < 0  # a short outage is waited out
        before = kb.facts()

        # Only the retries are cut short. A short time to connect could end the ingest before the outage.
        connect, soon = GraphDatabase.driver, {"max_transaction_retry_time": 1.0}
        proxy.writes_left, proxy.stays_down = 3, True
        with monkeypatch.context() as patch, pytest.raises(GraphError, match=r"Neo4j at .* cannot be reached"):
            patch.setattr(GraphDatabase, "driver", lambda uri, **settings: connect(uri, **settings | soon))
            kb.ingest(stakes(range(4)))
        proxy.is_down = False
        assert kb.facts().equals(before)
        with pytest.raises(GraphError, match="interrupted"):
            kb.cypher("MATCH (d:Document) RETURN count(d)")

        kb.ingest(stakes(range(4)))
        assert state(kb) == clean_state(tmp_path / "clean", stakes(range(4)))


def test_the_first_question_after_an_idle_connection_was_dropped(proxy, tmp_path):
    with KnowledgeBase(tmp_path / "kb", graph=proxy.uri) as kb:
        kb.ingest(stakes(range(2)))
        count = "MATCH (d:Document) RETURN count(d) AS n"
        assert kb.cypher(count).n[0] == 2
        proxy.forgotten = time.monotonic()
        assert kb.cypher(count).n[0] == 2
