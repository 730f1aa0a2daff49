"""A citation names the section of its own quote, though its chunk may have several."""

import pytest

NOTES = """# Notes to the accounts

## Auditor

Acme Ltd is audited by Vale LLP.

## Holdings

Acme Ltd owns 60% of Wyke Ltd. Wyke Ltd owns 30% of Acme Ltd.

## Officers

Mara Quill is the Chief Executive Officer of Acme Ltd.
"""


@pytest.mark.parametrize("padding", ["", "\n## Other matters\n\n" + "The weather was mild all year. " * 60])
def test_each_quote_is_placed_under_its_own_heading(kb, tmp_path, padding):
    (tmp_path / "notes.md").write_text(NOTES + padding)
    kb.ingest(tmp_path / "notes.md")
    (cycle,) = kb.audit(only="ownership_cycle").open
    cited = {
        "Auditor": kb.ask("Who audits Acme Ltd?").citations[0],
        "Holdings": cycle.citations[0],
        "Officers": kb.ask("Who is the CEO of Acme Ltd?").citations[0],
    }
    for heading, citation in cited.items():
        assert citation.location == f"notes.md, Notes to the accounts > {heading}"
