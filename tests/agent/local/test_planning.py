import pytest

from hoptrail.agent.local.nouns import kind_wanted
from hoptrail.agent.local.planner import make_plan
from hoptrail.agent.local.syntax import find_anchors, parse
from hoptrail.graph.query.catalog import Catalog

PLANS = {
    "Who audits the parent of Acme Ltd?": "Who audits [What is the parent of Acme Ltd?]?",
    "Who is the CFO of the company that bought Acme?": "Who is the CFO of [Which company bought Acme?]?",
    "Who is the chief financial officer of Acme's main supplier?": (
        "Who is the chief financial officer of [What is Acme's main supplier?]?"
    ),
    "Who runs the company Globex bought for $3 billion?": "Who runs [Which company did Globex buy for $3 billion?]?",
    "When was the company that makes Zorbex founded?": "When was [Which company makes Zorbex?] founded?",
    "What is the seat of the county in which Ann Roe was born?": (
        "What is the seat of [In which county was Ann Roe born?]?"
    ),
    "What is the place of birth of the director of film Red Tide?": "Where was [Who directed Red Tide?] born?",
    "Who is Ann Roe's paternal grandmother?": "Who is the mother of [Who is the father of Ann Roe?]?",
    "Ann Roe played in a band formed in what year?": "[Ann Roe played in which band?] was formed in what year?",
    "Who was Acme's CFO in March 2016?": "Who was Acme's CFO in March 2016?",
    "Which of Acme's subsidiaries are in Ireland?": "Which of Acme's subsidiaries are in Ireland?",
    "Who died first, Ann Roe or Bob Doe?": "least of: When did Ann Roe die? | When did Bob Doe die?",
    "Which film has the director born later, Red Tide or Blue Moon?": (
        "most of: When was [Who directed Red Tide?] born? | When was [Who directed Blue Moon?] born?"
    ),
    "Who had more employees, Acme in 2020 or Globex in 2021?": (
        "most of: How many employees does Acme have in 2020? | How many employees does Globex have in 2021?"
    ),
    "Are Acme and Globex based in the same city?": (
        "same of: In which city is Acme based? | In which city is Globex based?"
    ),
}


@pytest.fixture(scope="module")
def plan(demo):
    catalog = Catalog(max((demo.path / "generations").iterdir()))
    return lambda question: str(make_plan(parse(question, find_anchors(question, catalog))))


@pytest.mark.parametrize(("question", "expected"), PLANS.items())
def test_plans(plan, question, expected):
    assert plan(question) == expected


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("Who founded it?", "person"),
        ("Who is the auditor of it?", "organization"),
        ("In 2016, which law firm advised it?", "organization"),
        ("In what year did it close?", "year"),
        ("What is the date of the agreement?", "date"),
        ("What did it pay for the plant?", "number"),
        ("Which law governs the agreement?", "any"),
    ],
)
def test_the_kind_of_answer_wanted(question, kind):
    assert kind_wanted(question) == kind
