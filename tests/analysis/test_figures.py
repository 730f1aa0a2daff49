import json
import subprocess

import pandas as pd
import pytest
from openpyxl import load_workbook
from typer.testing import CliRunner

from hoptrail import HoptrailError, KnowledgeBase, Ratio
from hoptrail.interfaces.cli.main import app


@pytest.mark.parametrize(
    ("question", "short"),
    [
        ("What was Orrin's revenue in 2031?", "$60,000 thousand"),
        ("Orrin Pumps FY2031 COGS, in USD millions", "$45 million"),
        ("What was Orrin's net income in 2031?", "$12,990 thousand"),
        ("How much inventory did Orrin have at the end of 2031?", "$6,000 thousand"),
        ("How much did Orrin spend on capex in 2031?", "$2,500 thousand"),
        ("What was Orrin's gross margin in 2031?", "25.0%"),
        ("What was Orrin's free cash flow in 2031?", "$6,500 thousand"),
        ("What was Orrin's EBITDA margin for 2031? Round to two decimal places.", "27.50%"),
        ("By how much did Orrin's operating cash flow change from 2030 to 2031?", "$2,000 thousand"),
        ("What was Orrin's revenue growth in 2031?", "25.0%"),
        ("What is Orrin's 2030-2031 average of capex as a % of revenue?", "4.17%"),
        ("What was Orrin's ROA in 2031?", "36.1%"),
        ("What was Orrin's ROA in 2031? ROA is defined as: operating income / total assets.", "37.5%"),
        (
            "Give Orrin's 2031 cash cover. Define cash cover as cash / (total current liabilities - accounts payable).",
            "4.00",
        ),
        ("What was Orrin's revenue in 2030?", "$48,000 thousand"),
        ("What revenue did Orrin originally report for 2030?", "$50,000 thousand"),
        ("What were Orrin's Filters net sales in 2030?", "$18,000 thousand"),
        ("By what percentage did Orrin's warranty reserve grow from 2030 to 2031?", "10.71%"),
        ("What was Orrin's Valves sales as a percentage of total net sales in 2031?", "75.00%"),
        ("In which year was Orrin's warranty reserve lower?", "2030"),
        ("What was Vesk Mining's revenue in 2031?", "$777 thousand"),
        ("What was the revenue in 2031 of the company that acquired Tarn Nets?", "$60,000 thousand"),
    ],
)
def test_a_figure_is_found_or_worked_out(reports, question, short):
    answer = reports.ask(question)
    assert (answer.short, answer.trail[-1].tool) == (short, "figures")
    assert reports.verify(answer).stands


@pytest.mark.parametrize(
    "question",
    [
        "What was Orrin's revenue in 2035?",
        "What was Orrin's revenue in Q2 2031?",
        "What was Orrin's revenue in Peru in 2031?",
        "For the retail business, what was Orrin's revenue in 2031?",
        "What was Orrin's revenue in 2031? Exclude acquisitions.",
        "What was Orrin's adjusted net income in 2031?",
        "What was Orrin's backlog in 2031?",
        "Which company is Orrin's Filters net sales in 2030?",
        "How much cash did Orrin pay in 2031?",
        "What were Orrin's net assets in 2031?",
        "What was Tarn Nets' revenue in 2031?",
        "What was Orrin's ROA in 2031? ROA is defined as profit on a cash basis over tangible capital.",
        "What is the sum of Orrin's warranty reserve and deposit held in Lisbon in 2031?",
        "What were Orrin's total current liabilities in 2030?",
    ],
)
def test_what_the_tables_do_not_settle_gets_no_answer(reports, question):
    assert reports.ask(question, may_pause=False).short is None


def test_an_answer_shows_its_work_and_both_sides_of_a_restatement(reports):
    answer = reports.ask("What was Orrin's revenue growth in 2031?")
    (calculation,) = answer.calculations
    assert reports.calculate(calculation.expression) == calculation.value == 25
    assert "first reported as $50,000 thousand" in answer.text
    assert {one.document_id for one in calculation.citations} == {"reports/2030.md", "reports/2031.md"}
    assert reports.ask("What was Orrin's revenue in 2030?", as_of="2031-06").short == "$50,000 thousand"


def test_a_follow_up_changes_the_item(reports):
    reports.ask("What was Orrin's revenue in 2031?", conversation="figures")
    assert reports.ask("And total assets?", conversation="figures").short == "$40,000 thousand"
    assert reports.ask("What about capex in 2030?", conversation="figures").short == "$2,000 thousand"


def test_figures_are_the_filers_own_and_say_what_is_superseded(reports):
    revenue = reports.figures("Orrin", "revenue")
    assert revenue[["period_end", "value", "superseded"]].values.tolist() == [
        ["2029-12-31", 40e6, False],
        ["2030-12-31", 50e6, True],
        ["2030-12-31", 48e6, False],
        ["2031-12-31", 60e6, False],
    ]
    assert set(revenue.label) == {"Net sales"} and set(revenue.currency) == {"USD"} and set(revenue.months) == {12}
    assert list(reports.figures("Orrin", "current_liabilities").foots) == [False, True]
    for wrong, cause in ((("Zed",), "Orrin Pumps, Inc."), (("Orrin", "sales"), "revenue, cost_of_revenue")):
        with pytest.raises(HoptrailError, match=cause):
            reports.figures(*wrong)


def test_tables_come_as_frames(reports):
    table = next(one for one in reports.tables("reports/2031.md") if "Balance" in one.caption)
    assert table.unit == "$ thousand" and table.frame.loc["Current assets > Inventories", "December 31, 2030"] == 5000
    assert table.cells.value[0] == 4e6


def test_a_spreads_formulas_give_its_values_in_a_spreadsheet(reports, tmp_path, soffice):
    spread = reports.spread("Orrin", ["revenue", "net_income", "net_margin", "return_on_assets", "revenue_growth"])
    assert list(spread.columns) == ["2029", "2030", "2031"] and spread.loc["revenue_growth", "2031"] == 25
    sheet = load_workbook(spread.save(tmp_path / "spread.xlsx"))["Spread"]
    assert sheet["D4"].value == "=100 * (D3 / D2)" and "Net sales | $60,000" in sheet["D2"].comment.text
    subprocess.run([*soffice, "--convert-to", "csv", "spread.xlsx"], cwd=tmp_path, check=True)
    computed = pd.read_csv(tmp_path / "spread.csv", index_col=0)["2031"]
    assert computed[["return_on_assets", "revenue_growth"]].round(2).tolist() == [36.08, 25]


def test_a_spread_shows_sources_until_it_is_edited(reports):
    spread = reports.spread("Orrin")
    assert "Net sales | $60,000" in spread._repr_html_() and "<polyline" in spread.chart("gross_margin")._repr_html_()
    spread["2032"] = 1.0
    assert "2032" in spread._repr_html_() and "Net sales |" not in spread._repr_html_()


def test_a_ratio_of_your_own(reports):
    intensity = Ratio(name="capital_intensity", formula="capex / revenue", unit="percent", names=("reinvestment rate",))
    with KnowledgeBase(reports.path, ratios=[intensity]) as kb:
        assert kb.ask("What was Orrin's reinvestment rate in 2031?").short == "4.17%"


@pytest.mark.parametrize("formula", ["capex / turnip", "mine + 1", "__import__('os')", "revenue ** 9", "1 +"])
def test_a_formula_that_cannot_be_worked_out_is_refused(formula, tmp_path):
    with pytest.raises(HoptrailError, match=r"formula|no item"):
        KnowledgeBase(tmp_path / "kb", ratios=[Ratio(name="mine", formula=formula)])


def test_the_audit_flags_a_figure_that_two_documents_state_differently(reports):
    (finding,) = reports.audit(only="conflicting_figures", remember=False).open
    assert finding.severity == "medium" and "revenue is $50,000 thousand and then $48,000 thousand" in finding.message


def test_the_tool_and_the_commands(reports):
    (figure,) = reports.call_tool("figures", {"company": "Orrin", "items": ["ebitda"], "years": [2031]})["figures"]
    assert figure["figure"] == "$16,500 thousand" and len(figure["citations"]) == 2

    def run(*arguments):
        return CliRunner().invoke(app, [arguments[0], str(reports.path), *arguments[1:]], catch_exceptions=False).stdout

    assert "0.04" in run("spread", "Orrin", "--item", "mine", "--ratio", "mine=capex / revenue")
    assert "60,000,000" in run("figures", "Orrin") and "Balance Sheets" in run("tables", "reports/2031.md")
    assert json.loads(run("figures", "Orrin", "--item", "capex", "--json"))[0]["value"] == 2e6
