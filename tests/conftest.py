import os
import shutil

import pytest
from browser_fixture import browser  # noqa: F401
from claude_script import *  # noqa: F403
from neo4j_fixture import *  # noqa: F403
from pdf_fixture import make_pdf  # noqa: F401
from provider_api import server  # noqa: F401

from hoptrail import KnowledgeBase
from hoptrail.interfaces.demo import CORPUS


@pytest.fixture(autouse=True)
def _local_reasoner(monkeypatch):
    monkeypatch.delenv("HOPTRAIL_REASONER", raising=False)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The shipped fictional corpus. Tests must not change it."""
    with KnowledgeBase(tmp_path_factory.mktemp("demo") / "demo.kb") as kb:
        assert not kb.ingest(CORPUS).failed
        yield kb


@pytest.fixture(scope="session")
def soffice(tmp_path_factory):
    """The start of a command that runs LibreOffice."""
    if not shutil.which("soffice"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("LibreOffice is not installed")
    return ["soffice", f"-env:UserInstallation={tmp_path_factory.mktemp('profile').as_uri()}", "--headless"]


@pytest.fixture
def kb(tmp_path):
    with KnowledgeBase(tmp_path / "test.kb") as kb:
        yield kb


@pytest.fixture
def room(tmp_path):
    folder = tmp_path / "room"
    folder.mkdir()
    return folder


@pytest.fixture
def claude(demo, api):
    """The demo, with Claude's reasoner on the loopback API."""
    with KnowledgeBase(demo.path, reasoner="claude") as kb:
        yield kb
