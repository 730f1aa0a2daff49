import random
from itertools import combinations

import pytest
from lxml import html

from hoptrail import Citation, Entity, Hop
from hoptrail.core.findings import Audit
from hoptrail.core.links import Link, Ownership
from hoptrail.reporting.rendering.trail_layout import draw


def shown(value):
    return html.fromstring(value._repr_html_())


def texts(value, name):
    return [" ".join(element.text_content().split()) for element in shown(value).find_class(name)]


def test_a_real_answer_marks_each_quote_inside_its_passage(demo):
    answer = demo.ask("Who audits the parent of Brightwater Sensors?")
    marks = shown(answer).findall(".//mark")
    assert [mark.text for mark in marks] == [citation.quote for citation in answer.citations]
    assert "Anneliese Varga" in marks[0].getprevious().text
    assert len(texts(answer, "ht-hop")) == len(answer.trail)
    assert "usage" not in shown(answer).text_content()


def test_an_answer_shows_verdicts_and_what_claude_cost(results):
    assert texts(results["Answer"], "ht-heading")[1] == "Trail: 2 kept, 1 retried, 1 pruned"
    assert texts(results["Answer"], "ht-number")[-5:] == ["2", "1,200", "0", "30", "$0.0123"]


@pytest.mark.parametrize("status", ["paused", "interrupted", "a_later_status"])
def test_any_status_and_a_citation_with_no_passage_render(results, status):
    outside = Citation(document_id="sql", document_hash="", chunk_id="", quote="42", location="SELECT 42")
    answer = results["Answer"].model_copy(update={"status": status, "text": "Which Acme?", "citations": [outside]})
    assert texts(answer, "ht-badge")[0] == status.replace("_", " ")
    assert texts(answer, "ht-lead") == ["Which Acme?"]
    assert texts(answer, "ht-passage") == ["42"]


def test_hops_never_overlap_and_stand_after_their_parents():
    dice = random.Random(6)
    step = {"goal": "", "tool": "", "query": "", "reason": "", "score": 0, "verdict": "keep"}
    for _ in range(50):
        hops = [Hop(**step, parents=dice.sample(range(n), min(n, dice.randrange(3)))) for n in range(15)]
        drawing = draw(hops)
        for one, other in combinations(drawing.boxes, 2):
            assert abs(one.x - other.x) > drawing.box_width or abs(one.y - other.y) > drawing.box_height
        for box in drawing.boxes:
            assert all(drawing.boxes[parent].x < box.x for parent in box.hop.parents)
            assert len(box.arrows) == max(len(box.hop.parents), 1)


def test_an_ownership_tree_shows_its_cycle_and_remainders(results):
    _, holder, cycle, *remainders = texts(results["Ownership"], "ht-branch")
    assert holder.startswith("60% Bee Ltd")
    assert "a cycle" in cycle
    assert [line.split()[0] for line in remainders] == ["90%", "40%"]


def test_dense_cross_holdings_list_each_stake_once():
    names = [f"Firm {number}" for number in range(40)]
    pairs = [(one, other) for one in names for other in names if one != other]
    stakes = [
        Link(id=a + b, subject=a, subject_id=a, relation="OWNS", object=b, object_id=b, percent=1) for a, b in pairs
    ]
    ownership = Ownership(entity=Entity(id=names[0], name=names[0], type="organization"), stakes=stakes)
    assert f"{1 + len(stakes) + len(names) - 25:,} more lines" in shown(ownership).text_content()


def test_a_path_points_each_link_its_own_way(results):
    backward, forward = texts(results["Paths"], "ht-step")
    assert backward.startswith("←")
    assert forward.endswith("→")


def test_a_long_audit_is_shortened_in_a_notebook_and_whole_in_a_report(results, tmp_path):
    audit = Audit(open=[results["Finding"]] * 60)
    assert len(texts(audit, "ht-inner")) == 25
    assert "35 more findings" in shown(audit).text_content()
    report = html.fromstring(audit.save(tmp_path / "audit.html").read_bytes())
    assert len(report.find_class("ht-inner")) == 60
    assert "Not shown" not in report.text_content()
