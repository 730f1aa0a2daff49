from pathlib import Path

import nbformat
import pytest
from lxml import html
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[2] / "notebooks"
# What each notebook's prose promises, by the class of the element that shows it.
EXPECTED = {
    "quick_start": {
        "ht-lead": ["Pemberton & Vale LLP", "Whitby", "No answer was found."],
        "ht-verdict": ["kept", "retried"],
        "ht-kind": ["Entity"],
        "ht-badge": ["sources stand"],
    },
    "due_diligence": {
        "ht-lead": ["Daniel Rooke", "$12 million"],
        "ht-badge": ["15% unexplained", "a cycle"],
        "ht-name": ["Edmund Vasey"],
        "ht-quote": ["change of control of Buyer", "change of control of Borrower", "laws of Norway"],
    },
    "contract_review": {
        "ht-lead": ["$135,000"],
        "ht-badge": ["confirmed by Reviewer A", "corrected by Reviewer A"],
        "ht-words": ["Sweden", "Oregon", "England", "yes"],
    },
    "spreads": {
        "ht-folded": ["$1,042.6m", "Revenue | $388.2", "Capex 2024 / Revenue 2024"],
        "ht-legend": ["Ostrander Marine Corporation"],
        "ht-lead": ["9.91%"],
    },
    "batch_audit": {
        "ht-title": ["110%", "Whitlock Grange LLP"],
        "ht-heading": ["Resolved", "Dismissed"],
        "ht-badge": ["a source is gone"],
    },
}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_what_it_promises(path, kernel_options):
    notebook, files = nbformat.read(path, as_version=4), set(FOLDER.rglob("*"))
    assert not any(cell.get("outputs") for cell in notebook.cells), "notebooks are stored without outputs"
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": FOLDER}}, **kernel_options).execute()
    assert set(FOLDER.rglob("*")) == files
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    page = html.fromstring("".join(output.get("data", {}).get("text/html", "") for output in outputs))
    for name, phrases in EXPECTED[path.stem].items():
        shown = " ".join(element.text_content() for element in page.find_class(name))
        assert [phrase for phrase in phrases if phrase not in shown] == []
