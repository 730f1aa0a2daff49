import pytest

from hoptrail import Document, KnowledgeBase

CHECKS = (
    "restatement material_weakness going_concern material_litigation change_of_control_default officer_change "
    "auditor_change"
)
FLAGGED = {
    "restatement": [
        "Item 4.02 Non-Reliance.\n\nOn May 3, 2031, the Audit Committee concluded that the financial "
        "statements for 2030 should no longer be relied upon.",
        "We have restated our 2030 results to correct an error in the timing of rebates.",
    ],
    "material_weakness": [
        "Management has identified a material weakness in the control of journal entries, which could lead "
        "to further errors.",
        "Our internal control was not effective because of the material weaknesses described below.",
    ],
    "going_concern": [
        "These losses raise substantial doubt about our ability to continue as a going concern.",
        "A material uncertainty exists that may cast significant doubt on the Group's ability to continue "
        "as a going concern.",
    ],
    "material_litigation": [
        "In March a jury awarded damages against the Company of $48 million for patent infringement."
    ],
    "change_of_control_default": ["A change of control of the Company is an event of default under the term loan."],
    "officer_change": [
        "Item 5.02 Departure of Directors or Certain Officers.\n\nOn May 3, 2031, Pia Holm, who has led "
        "finance for six years, told the Board that she will step down as Chief Financial Officer."
    ],
    "auditor_change": [
        "Item 4.01 Changes in Registrant's Certifying Accountant.\n\nOn May 3, 2031, after a tender, the "
        "Audit Committee approved the dismissal of the firm that had served since 2020."
    ],
}
BOILERPLATE = [
    "If we were to find a material weakness, we may have to restate our financial statements because of errors.",
    "Management identified no material weakness in internal control.",
    "We have not identified any material weaknesses.",
    "A material weakness is a deficiency such that there is a reasonable possibility of a misstatement.",
    "The Amended and Restated Bylaws correct an error in numbering.",
    "The directors have no substantial doubt about the Company's ability to continue as a going concern.",
    "A jury could award damages against the Company of $10 million or more.",
    "Item 5.02 Departure of Directors or Certain Officers; Compensatory Arrangements.\n\nOn May 3, 2031, "
    "the Board raised the salary of the Chief Financial Officer by four percent.",
]


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    texts = [*(text for own in FLAGGED.values() for text in own), *BOILERPLATE]
    metadata = {"form": "8-K", "company": "Orrin Pumps, Inc.", "date": "2021-05-05"}
    with KnowledgeBase(tmp_path_factory.mktemp("flags") / "kb") as kb:
        kb.ingest(Document(id=str(at), text=text, metadata=metadata) for at, text in enumerate(texts))
        found = kb.audit(only=CHECKS.split()).open
    return {
        text: [one.check for one in found if one.citations[0].document_id == str(at)] for at, text in enumerate(texts)
    }


@pytest.mark.parametrize(("check", "text"), [(check, text) for check, own in FLAGGED.items() for text in own])
def test_a_disclosure_is_flagged(findings, check, text):
    assert findings[text] == [check]


@pytest.mark.parametrize("text", BOILERPLATE)
def test_what_is_supposed_or_denied_is_not(findings, text):
    assert findings[text] == []
