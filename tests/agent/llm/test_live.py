"""Against the real API, when a key is set. It costs a few cents."""

import os

import pytest
from claude_script import AUDITOR, QUESTION

from hoptrail import Document, KnowledgeBase

pytestmark = pytest.mark.skipif(not os.environ.get("ANTHROPIC_API_KEY"), reason="needs ANTHROPIC_API_KEY")


@pytest.mark.parametrize("whole", [False, True])
def test_claude_answers_and_declines(demo, whole):
    with KnowledgeBase(demo.path, reasoner="claude") as kb:
        answer = kb.ask(QUESTION, whole=whole)
        assert answer.status == "answered" and AUDITOR[:9] in answer.short and 0 < answer.usage.dollars <= 0.25
        assert kb.ask("Who audits Quillon Castings Ltd?", whole=whole).short is None


def test_claude_extracts_what_no_rule_reads(tmp_path):
    with KnowledgeBase(tmp_path / "kb", extractor="claude") as kb:
        kb.ingest(Document(id="a", text="Every loan that Acme Ltd has came from one place: Birch Bank plc."))
        assert "LENDER_TO" in set(kb.facts().relation)
