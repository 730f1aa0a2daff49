import json

import pytest
from typer.testing import CliRunner

from hoptrail import HoptrailError, KnowledgeBase
from hoptrail.audit import Flag
from hoptrail.core.errors import StateDBError
from hoptrail.interfaces.cli.main import app

EXCESS = ["Ash Ltd,OWNS,Elm Ltd,60", "Bay Ltd,OWNS,Elm Ltd,60"]
CYCLE = ["Yin Ltd,OWNS,Yang Ltd,20", "Yang Ltd,OWNS,Yin Ltd,20"]
REGISTER = "\n".join(EXCESS + CYCLE)
MAJORITIES = "// severity: low\nMATCH (a:Entity)-[r:OWNS]->(b:Entity) WHERE r.percent > 50 RETURN a.name, b, r"


def test_runs_are_compared_and_removal_erases_a_findings_text(plant, registered):
    kb = plant(EXCESS[::-1], "excess.csv")
    [first] = kb.audit().open
    assert first.is_new
    assert first.id in set(registered.audit().findings.id)
    plant(CYCLE, "cycle.csv")
    for options in ({"only": "weak_fact"}, {"as_of": "2020"}, {"where": {"id": "register:cycle.csv"}}):
        assert kb.audit(**options).resolved == []
    assert [one.check for one in kb.audit(where={"id": "register:cycle.csv"}).open] == ["ownership_cycle"]
    assert {one.id == first.id: one.is_new for one in kb.audit().open} == {True: False, False: True}
    kb.remove("register:excess.csv")
    assert b"Elm Ltd" not in (kb.path / "desk.sqlite").read_bytes()
    assert [one.id for one in kb.audit(remember=False).resolved] == [first.id]
    assert [one.id for one in kb.audit().resolved] == [first.id]
    assert kb.audit().resolved == []


def test_a_dismissal_lasts_until_it_is_taken_back(registered):
    finding = registered.audit().open[0].id
    for wrong, reason, cause in (("nothing", "why", "No finding"), (finding, " ", "needs a reason")):
        with pytest.raises(HoptrailError, match=cause):
            registered.dismiss(wrong, reason=reason)
    registered.dismiss(finding, reason="Known")
    with KnowledgeBase(registered.path) as again:
        audit = again.audit()
    assert [(one.id, one.dismissal) for one in audit.dismissed] == [(finding, "Known")]
    assert finding not in set(audit.findings.id)
    registered.reopen(finding)
    assert finding in set(registered.audit().findings.id)
    with pytest.raises(HoptrailError, match="No dismissed"):
        registered.reopen(finding)


def test_an_audit_that_cannot_be_stored_still_reports(registered, monkeypatch):
    def refuse(*_, **__):
        raise StateDBError("Read-only.")

    monkeypatch.setattr("hoptrail.storage.state_db.StateDB.put", refuse)
    with pytest.warns(UserWarning, match="not remembered"):
        assert len(registered.audit().open) == 2


def test_users_checks(registered):
    def check_small(case):
        return (Flag("Small", "info", evidence=[claim]) for claim in case.holding("OWNS") if claim.percent < 50)

    audit = registered.audit(checks={"majority": MAJORITIES, "small": check_small}, only=["majority", "small"])
    assert [(one.severity, one.entities, len(one.quotes)) for one in audit.open[:2]] == [
        ("low", ["Ash Ltd", "Elm Ltd"], 1),
        ("low", ["Bay Ltd", "Elm Ltd"], 1),
    ]
    assert [one.check for one in audit.open[2:]] == ["small", "small"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"checks": ["MATCH (e:Entity) DELETE e"]}, "failed"),
        ({"checks": [lambda case: 1 / 0]}, "ZeroDivisionError"),
        ({"checks": [lambda case: ["text"]]}, "Flag"),
        ({"checks": [lambda case: [Flag("x", "dire")]]}, "not a severity"),
        ({"checks": "missing.cypher"}, "Cannot read"),
        ({"checks": "missing.py"}, "Cannot load"),
        ({"checks": 3}, "A check is"),
        ({"only": "nothing"}, "The checks are"),
    ],
)
def test_a_bad_check_is_named(registered, options, cause):
    with pytest.raises(HoptrailError, match=cause):
        registered.audit(**options)


def test_the_commands(registered, tmp_path):
    def run(command, *arguments):
        return CliRunner().invoke(app, [command, str(registered.path), *map(str, arguments)])

    (tmp_path / "majority.cypher").write_text(MAJORITIES)
    (tmp_path / "mine.py").write_text(
        "from hoptrail.audit import Flag\ndef check_names(case):\n    yield Flag('Named', 'low', [min(case.names)])"
    )
    own = "--check", tmp_path / "majority.cypher", "--check", tmp_path / "mine.py"
    result = run("audit", "--json", "--fail-on", "high", *own)
    findings = json.loads(result.stdout)["findings"]
    assert result.exit_code == 3
    assert {one["check"] for one in findings} == {"ownership_cycle", "stakes_over_100", "majority", "names"}
    assert all(one["quotes"] for one in findings)
    grave = [one["id"] for one in findings if one["severity"] == "high"]
    assert run("dismiss", *grave, "--reason", "Known").exit_code == 0
    assert run("audit", "--fail-on", "high", *own).exit_code == 0
    assert run("reopen", *grave).exit_code == 0
    assert "add up to 120%" in run("audit").stdout
    assert "60%  Ash Ltd (direct)" in run("owners", "Elm Ltd").stdout
    assert json.loads(run("owners", "Yin Ltd", "--json").stdout)[-1]["percent"] == 80
