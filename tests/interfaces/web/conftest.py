import shutil
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2
import pytest

from hoptrail import Budget, KnowledgeBase
from hoptrail.interfaces.demo import CORPUS
from hoptrail.interfaces.listening import listen, server_for
from hoptrail.interfaces.web.app import build_app
from hoptrail.interfaces.web.guard import Tokens

NOTEBOOKS = Path(__file__).parents[3] / "notebooks"
FICTION = {
    "stakes.txt": "Dunmore Capital LLC owns 60% of Elm Foods Inc. "
    "Fenwick Partners LP holds a 60% stake in Elm Foods Inc.",
    "namesakes.txt": "Marlow Shipping Ltd is audited by Quill & Dane LLP. "
    "Marlow Foods Inc. is audited by Roe & Lamb LLP.",
}


class Served:
    """A running server, and a client for each token."""

    def __init__(self, kb, url, tokens):
        self.kb, self.url, self.tokens = kb, url, tokens
        self.full, self.read = (
            httpx2.Client(
                base_url=f"{url}/api", headers={"Authorization": f"Bearer {one}"}, timeout=120, trust_env=False
            )
            for one in (tokens.full, tokens.read)
        )

    def finished(self, started):
        assert started.status_code == 202, started.text
        self.full.get(f"/jobs/{started.json()['id']}/events")
        return self.full.get(f"/jobs/{started.json()['id']}").json()

    def upload(self, files):
        return self.full.post("/uploads", files=[("files", one) for one in files.items()])


@contextmanager
def serving(kb):
    tokens = Tokens()
    server = server_for(build_app(kb, tokens, Budget()))
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        try:
            yield Served(kb, url, tokens)
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda kb: stack.enter_context(serving(kb))


@pytest.fixture(scope="session")
def report_pdf(make_pdf):
    rows = [("", "2031", "2030"), ("Revenue", "4,180", "3,905"), ("Cost of sales", "2,300", "2,210")]
    rows += [("Operating income", "910", "820"), ("Net income", "640", "575")]
    statement = [(72, 70, "Consolidated Statements of Income", "B", 13), (72, 92, "(In millions of dollars)")]
    statement += [
        (x, 120 + 18 * at, text) for at, row in enumerate(rows) for x, text in zip((72, 360, 460), row, strict=True)
    ]
    cover = [(72, 80, "Tarn Nets Ltd", "B", 18), (72, 110, "Annual Report for the fiscal year ended December 31, 2031")]
    prose = [
        (72, 300, "Tarn Nets Ltd makes fishing nets in two factories. Tarn Nets Ltd is audited by"),
        (72, 312, "Holm & Reed LLP."),
    ]
    return make_pdf([cover, prose, statement])


@pytest.fixture(scope="session")
def stored_room(tmp_path_factory, report_pdf):
    """Fiction in several formats. Tests change only copies of it."""
    folder = tmp_path_factory.mktemp("web")
    for name, content in {**{name: text.encode() for name, text in FICTION.items()}, "tarn.pdf": report_pdf}.items():
        (folder / name).write_bytes(content)
    with KnowledgeBase(folder / "room.kb") as kb:
        files = [folder / name for name in (*FICTION, "tarn.pdf")]
        assert not kb.ingest([CORPUS, NOTEBOOKS / "agreements", *files], progress=False).failed
    return folder / "room.kb"


@pytest.fixture
def served(stored_room, tmp_path):
    with KnowledgeBase(shutil.copytree(stored_room, tmp_path / "room.kb")) as kb, serving(kb) as server:
        yield server
