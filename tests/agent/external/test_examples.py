"""The examples in the manual, run as they are written."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from claude_script import AUDITOR
from mcp.client import stdio


@pytest.fixture
def example(demo, tmp_path, monkeypatch, capfd):
    shutil.copytree(demo.path, tmp_path / "demo.kb")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    # The server has to find the models where this test run keeps them.
    caches = [name for name in os.environ if name.startswith(("HF_", "XDG_", "HOPTRAIL_", "SSL_"))]
    monkeypatch.setattr(stdio, "DEFAULT_INHERITED_ENV_VARS", [*stdio.DEFAULT_INHERITED_ENV_VARS, *caches])

    def run(page, number):
        text = (Path(__file__).parents[3] / "docs" / page).read_text()
        exec(re.findall(r"(?s)```python\n(.*?)```", text)[number], {"input": lambda _: "yes"})
        return capfd.readouterr().out

    return run


def test_sql(example, one_call):
    row = "customer: Harrowgate Holdings, Inc. | dollars_owed: 1500"
    one_call("sql", {"query": "SELECT * FROM balances"}, row)
    assert f"sql SELECT * FROM balances {row}" in example("tools.md", 0)


def test_approval(example, one_call):
    one_call("open_ticket", {"title": "Review the limit"}, "Opened: Review the limit")
    assert "Opened: Review the limit" in example("tools.md", 1)


def test_the_server(example):
    assert AUDITOR in example("mcp.md", 0)


def test_another_server(example, one_call):
    one_call("archive_owners", {"name": "Tidewell Charts GmbH"}, "Harrowgate Holdings, Inc.")
    assert "Harrowgate Holdings, Inc. [1]" in example("mcp.md", 1)
