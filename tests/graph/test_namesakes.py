"""Names that are the same, and what keeps their bearers apart. All names are fiction."""

import pytest

from hoptrail import Document


def lease(first, second):
    return f"LEASE AGREEMENT\n\nThis Lease Agreement is made as of June 1, 2021 between {first} and {second}."


@pytest.mark.parametrize(
    ("name", "texts", "entities"),
    [
        ("Lease Agreement", [lease("Alder Ltd", "Brook plc"), lease("Cove Ltd", "Dale plc")], 2),
        ("Lease Agreement", [lease("Alder Ltd", "Brook plc"), lease("Alder Ltd", "Dale plc")], 2),
        ("Lease Agreement", [lease("Alder Ltd", "Brook plc"), lease("Brook plc", "Alder Ltd")], 1),
        ("Tern Ltd", ["Tern Ltd (company number 0441122) makes rope.", "Tern Ltd (company no. 9900113) sells tea."], 2),
        ("Tern Ltd", ["Tern Ltd (company number 0441122) makes rope.", "Tern Ltd (company no. 441122) sells tea."], 1),
        ("Tern Ltd", ["Tern Ltd is incorporated in Kenya.", "Tern Ltd is incorporated in Malta."], 2),
        ("Tern Ltd", ["Tern Ltd is incorporated in Scotland.", "Tern Ltd is incorporated in the United Kingdom."], 1),
        ("David Jones", ["David Jones is a director of Alder Ltd.", "David Jones is the CFO of Brook plc."], 2),
        ("David Jones", ["David Jones is a director of Alder Ltd.", "David Jones is the CFO of Alder Ltd."], 1),
        ("Ysolde Marrack", ["Ysolde Marrack is a director of Alder Ltd.", "Ysolde Marrack is CFO of Brook plc."], 1),
        (
            "Ysolde Marrack",
            ["Ysolde Marrack, born in 1951, is a director of Alder Ltd.", "Ysolde Marrack (born 1988) owns Brook plc."],
            2,
        ),
    ],
)
def test_namesakes_are_one_entity_unless_something_tells_them_apart(kb, name, texts, entities):
    for number, text in enumerate(texts):
        kb.ingest(Document(id=str(number), text=text))
    assert list(kb.entities().name).count(name) == entities
    assert not kb.check()
