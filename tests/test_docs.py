"""Every Python example in the manual runs as it is written, and prints what its comments say. Every link leads on."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from claude_script import AUDITOR
from mcp.client import stdio
from openpyxl import Workbook

from hoptrail import KnowledgeBase
from hoptrail.interfaces.demo import CORPUS

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path for path in (*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md"))}
NEO4J = "neo4j://localhost:7687"
# For the examples that ask a model, by a word in them: the call that it makes, and the quote that must be printed.
CALLS = {
    "SqlDatabase": ("sql", {"query": "SELECT * FROM balances"}, "Harrowgate Holdings, Inc. | dollars_owed: 1500"),
    "open_ticket": ("open_ticket", {"title": "Review the limit"}, "Opened: Review the limit"),
    "McpServer": ("archive_owners", {"name": "Tidewell Charts GmbH"}, "Harrowgate Holdings, Inc."),
}


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", PAGES[page].read_text())


@pytest.fixture
def folder(demo, tmp_path, monkeypatch):
    """A reader's folder after the getting-started page, with the other files that the examples name."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(demo.path, "demo.kb")
    shutil.copytree(CORPUS, "filings")
    shutil.copytree(ROOT / "notebooks" / "reports", "reports")
    shutil.copytree(ROOT / "notebooks" / "agreements", "agreements")
    Path("contracts").mkdir()
    Path("contracts/licence.txt").write_text("Orlin Marine Ltd licenses technology to Tarn Nets Ltd.")
    Path("offshore.cypher").write_text(blocks("audit.md", "cypher")[0])
    questions = Workbook()
    questions.active["A1"], questions.active["A2"] = "question", "Who audits Harrowgate Holdings?"
    questions.save("questions.xlsx")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    # An MCP server has to find the models where this test run keeps them.
    caches = [name for name in os.environ if name.startswith(("HF_", "XDG_", "HOPTRAIL_", "SSL_"))]
    monkeypatch.setattr(stdio, "DEFAULT_INHERITED_ENV_VARS", [*stdio.DEFAULT_INHERITED_ENV_VARS, *caches])
    with KnowledgeBase("deals.kb") as kb:
        kb.ingest("filings/")


@pytest.mark.parametrize("page", sorted(page for page in PAGES if blocks(page, "python")))
def test_the_examples_run(page, folder, one_call, server, capfd, request):
    for code in blocks(page, "python"):
        promised = re.findall(r"print\(.*\)  # (.*)", code)
        for word, call in CALLS.items():
            if word in code:
                one_call(*call)
                promised.append(call[2])
        if f'"{NEO4J}"' in code.partition("#")[0]:
            request.getfixturevalue("neo4j")
            owner = json.loads(Path("deals.kb/hoptrail.json").read_text())["id"]
            code = code.replace(NEO4J, os.environ["NEO4J_URI"]).replace("the id in the error message", owner)
        with KnowledgeBase("deals.kb") as kb:
            names = {"kb": kb, "KnowledgeBase": KnowledgeBase, "input": lambda _: "yes"}
            exec(code, names)
            names["kb"].close()
        printed = capfd.readouterr().out
        assert all(line in printed for line in promised), printed
    assert page != "models.md" or AUDITOR in json.dumps([one.body for one in server.requests])


@pytest.mark.parametrize("page", sorted(PAGES))
def test_each_link_leads_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", PAGES[page].read_text()):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], target
