"""Model-written questions, put to the rows of real tables, so that the ranker sees more wordings than TAT-QA has."""

from hoptrail.analysis.figures.series import series_of
from hoptrail.extraction.tables.cells import TOTAL

PER_TABLE = 8
# By operation. {a} and {b} are rows; {old} and {new} are years.
WORDINGS = {
    "lookup": "what was {a} in {new}; how much was {a} for {new}; {new} {a}; give me {a} for fiscal {new}; "
    "how much did the company report for {a} in {new}; how large was {a} at the end of {new}; what did {a} come to in "
    "{new}; how much did it spend on {a} in {new}; what was the total {a} in {new}; what is the amount of "
"{a} as of {new}",
    "list": ("what was {a} in {new} and {old}; show {a} for {new} and {old}; what were the respective {a} in {new} "
"and {old}"),
    "change": "by how much did {a} change from {old} to {new}; how much did {a} rise between {old} and {new}; "
    "how much did {a} increase in {new} compared with {old}; what was the movement in {a} from {old} to {new}; "
    "what is the absolute change in {a} between {old} and {new}; how did {a} change in {new} versus {old}",
    "growth": "by what percentage did {a} grow from {old} to {new}; what was the growth rate of {a} between {old} and "
    "{new}; what was the year-on-year percentage change in {a} in {new}; what was the percentage change in "
"{a} in {new}; "
    "what is the % increase in {a} from {old} to {new}; how fast did {a} grow in {new}; what was {a} growth in {new}",
    "average": "what was the average {a} over {old} and {new}; what is the mean of {a} for {old} and {new}; "
    "on average, how much was {a} in {old} and {new}",
    "sum": "what is the sum of {a} in {old} and {new}; what was the combined {a} for {old} and {new}; "
    "what was the total {a} in both {old} and {new}; how much was {a} in {old} and {new} altogether",
    "ratio": "what is the ratio of {a} in {new} to {old}",
    "periods highest": "in which year was {a} higher; which year had the largest {a}; when did {a} peak; "
    "in which year was there more {a}",
    "periods lowest": "in which year was {a} lower; which year had the smallest {a}; in which year was there less {a}",
    "share pair": "what was {a} as a percentage of {b} in {new}; what share of {b} was {a} in {new}#; what fraction of "
"{b} is {a} in {new}#; "
    "what percentage of {b} came from {a} in {new}#; what proportion of {b} did {a} make up in {new}#; "
    "what is the percentage of {a} over {b} in {new}",
    "ratio pair": "what is the ratio of {a} to {b} in {new}; what was {a} divided by {b} in {new}; "
    "what is the {a} to {b} ratio in {new}",
    "difference pair": "what is the difference between {a} and {b} in {new}; how much more was {a} than {b} in {new}; "
    "by how much did {a} exceed {b} in {new}; what is {a} minus {b} in {new}",
    "sum pair": "what is the sum of {a} and {b} in {new}; what were {a} and {b} combined in {new}; what is {a} plus "
"{b} "
    "in {new}; what is the total of {a} and {b} in {new}",
    "list pair": "what were {a} and {b} in {new} respectively; what are the respective {a} and {b} for {new}",
    "labels pair highest": "which was higher in {new}, {a} or {b}",
    "labels pair lowest": "which was lower in {new}, {a} or {b}",
    "none": "why did {a} change in {new}; what drove the increase in {a} in {new}; how is {a} calculated; what "
"does {a} "
    "consist of in detail; who is responsible for {a}; did {a} increase in {new}; what is the forecast for {a} after "
    "{new}; what was the adjusted {a} in {new}; what was {a} per employee in {new}; what was {a} in Norway in {new}; "
    "is {a} higher than {b}; when is {a} due; what was {a} excluding acquisitions in {new}",
}  # fmt: skip


def written_questions(tables, chance):
    """Each as the question, its kind and its cells. A # marks a wording that names the rows in the other order."""
    every = [one for table in tables for one in series_of(table)]
    rows = [one.row for one in every]
    plain = [one for one in every if 0 < len(one.row) < 7 and rows.count(one.row) == 1 and not one.column]
    plain = [one for one in plain if len({cell.period.year for cell in one.cells if cell.period}) == len(one.cells) > 1]
    wholes = [one.cells[0].label[6:] for one in plain if TOTAL.match(one.cells[0].label)][:1]
    choices = [(kind, wording) for kind, wordings in WORDINGS.items() for wording in wordings.split("; ")]
    for kind, wording in chance.sample(choices, PER_TABLE) if len(plain) > 1 else ():
        first, second = sorted(
            chance.sample(plain, 2), key=lambda one: -abs(one.in_order[-1].number) * ("share" not in kind)
        )
        (old, new), other = first.in_order[-2:], second.in_order[-1]
        cells = {"lookup": [new], "average": [old, new], "sum": [old, new]}.get(kind, [new, old])
        cells = [new, other] if "pair" in kind else cells
        if kind.endswith("est"):
            among = cells if "pair" in kind else first.cells
            cells = [(max if "highest" in kind else min)(among, key=lambda cell: abs(cell.number))]
        # A part is often asked for with the name of its whole: "Europe revenue", or "revenue from Europe".
        whole = "" if TOTAL.match(new.label) else chance.choice([*wholes, *wholes, ""])
        part = chance.choice([f"{new.label} {whole}", f"{whole} from {new.label}", f"{new.label} segment {whole}"])
        words = {"a": part if whole else new.label, "b": other.label, "old": old.period.year, "new": new.period.year}
        kind += " reversed" * wording.endswith("#")
        yield wording.rstrip("#").format(**words), kind, None if kind == "none" else cells
