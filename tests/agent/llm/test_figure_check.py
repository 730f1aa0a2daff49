import random

import pytest

from hoptrail import HoptrailError
from hoptrail.agent.llm.figure_check import FigureCheck, whole_figures
from hoptrail.agent.protocol import ChunkQuote
from hoptrail.core.arithmetic import calculate
from hoptrail.core.documents import Chunk
from hoptrail.extraction.text.amounts import amounts

pytestmark = pytest.mark.usefixtures("clock")

TABLE = """(Dollars in millions, except per share amounts)

 | 2024 | 2023
Revenue | $8,738 | $9,998
Net loss | (1,234) | 617
Diluted | $(2.35) | $1.20
Margin | 45.2 % | 32.6"""


def faults(claim, source, *expressions, question="What was it?"):
    chunk = Chunk(id="c", document_id="d", position=0, text=source, kind="table" if " | " in source else "prose")
    quotes = [ChunkQuote(chunk, source)]
    return FigureCheck(question, quotes, expressions).of_answer(claim, quotes).faults


@pytest.mark.parametrize(
    ("source", "holding", "failing"),
    [
        ("Net income was (1,234).", ["-1,234", "(1,234)", "−1234"], ["1,234", "-1,235"]),
        ("Growth was -5% in 2023.", ["-5%", "minus 5 percent", "-5% in 2023"], ["5%", "-5", "-$5", "-5% in 2021"]),
        ("Margin was (5)%.", ["-5%"], ["5%"]),
        ("Its stake is 7.5%.", ["7.5 per cent", "750 basis points"], ["8%", "5%", "75%", "-7.5%", "$7.5 million"]),
        (
            "It paid €310 million.",
            ["€310m", "EUR 0.31 billion", "310 million"],
            ["$310 million", "€310", "310", "€3bn"],
        ),
        ("Notice is thirty (30) days.", ["30 days"], ["-30 days", "60 days"]),
        ("The term is three years.", ["3 years", "three years"], ["4 years"]),
        ("Birch plc (60%) and Cedar Ltd own it.", ["60%"], ["40%", "forty percent"]),
        ("It costs $5-7 million.", ["$5 million to $7 million"], ["-$7 million", "$5"]),
        ("It is a wholly owned subsidiary.", ["100%"], ["90%"]),
        (
            "3M filed its 10-K for FY2018 on February 7, 2019.",
            ["3M's 10-K", "2019-02-07"],
            ["$3M", "February 27, 2019"],
        ),
        (
            TABLE,
            ["$8,738 million", "$8.7 billion", "8,738"],
            ["$8,738", "$8,738 thousand", "$8.8 billion", "$9 billion"],
        ),
        (TABLE, ["-$1,234 million", "-$2.35", "32.6%"], ["$1,234 million", "$2.35", "£617 million", "8,738%"]),
    ],
)
def test_a_figure_holds_only_with_its_sign_and_unit(source, holding, failing):
    assert [claim for claim in holding + failing if faults(claim, source)] == failing


@pytest.mark.parametrize(
    ("expression", "holding", "failing"),
    [
        ("(8738 - 9998) / 9998 * 100", ["-12.6%", "-13%"], ["12.6%", "-12.5%", "-$12.6 million", "-1260%"]),
        ("(8738 - 9998) / 9998", ["-12.6%", "-0.126"], ["-0.126%"]),
        ("8738 + 9998", ["$18,736 million", "$18.7 billion"], ["$18,736", "$18,736 billion", "€18,736 million"]),
        ("8738 / 1000", ["$8.738 billion"], ["$8.738 million"]),
        ("45.2 - 32.6", ["12.6 percentage points"], ["$12.6 million"]),
        ("abs(-1234)", ["$1,234 million"], ["$1,234 thousand"]),
        ("617 - abs(-1234)", ["-$617 million", "$1,234 million"], []),
        ("1234 / 8738", [], ["14.1%"]),
        ("8738 * 1.37", [], ["$11,971 million"]),
        ("5", [], ["5%", "5"]),
    ],
)
def test_a_calculation_needs_quoted_operands_and_gives_their_unit(expression, holding, failing):
    assert [claim for claim in holding + failing if faults(claim, TABLE, expression)] == failing


def test_a_calculation_may_build_on_another_and_on_the_question():
    assert not faults("$9,368 million", TABLE, "8738 + 9998", "18736 / 2")
    assert not faults("$1,834.98 million", TABLE, "8738 * 0.21", question="What is the tax on it at 21%?")


def test_the_questions_own_figure_is_no_answer():
    assert faults("50%", "It holds 60%.", question="Does it hold 50%?")
    assert not faults("Its 60% is over 50%.", "It holds 60%.", question="Does it hold over 50%?")


@pytest.mark.parametrize(("cut", "whole"), [("1,234", "(1,234)"), ("5%", "-5%"), ("paid $3", "paid $3 million")])
def test_a_quote_cannot_shed_a_sign_or_a_unit(cut, whole):
    chunk = Chunk(id="c", document_id="d", position=0, text="It lost (1,234), grew -5% and paid $3 million.")
    assert whole_figures(ChunkQuote(chunk, cut)).text == whole


def test_any_text_can_be_read_and_holds_against_itself():
    pieces, chance = [*"$€(),.-−%| \n05", "12", "1,234", " million", "bn", " to ", "ten", "FY"], random.Random(7)
    for _ in range(1500):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 9)))
        assert all(0 <= one.start < one.end <= len(text) for one in amounts(text))
        assert " | " in text or not faults(text, text), text


def test_arithmetic_is_in_decimals():
    assert [calculate(one) for one in ("0.1 + 0.2", "2 ^ 3 × $1,000", "mean(1, 2, −6)")] == [0.3, 8000, -1]


@pytest.mark.parametrize(
    "expression",
    [
        *("", "1/0", "9**9**9", "(-8) ** 0.5", "x", "len('a')", "1 if 1 else 2", "max(100,200)", "5 + (1,234)", "0x10"),
        *("5%", "(" * 290 + "1+1" + ")" * 290, "-" * 599 + "x", "1" * 700),
    ],
)
def test_what_is_not_plain_arithmetic_is_refused(expression):
    with pytest.raises(HoptrailError):
        calculate(expression)
