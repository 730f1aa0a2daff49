"""An analyst's questions on people, companies, deals and stated facts, asked of whole data rooms with no model."""

import re

import pandas as pd
import sets

from hoptrail.extraction.text.dates import DATE, to_iso
from hoptrail.graph.names import parse

ROUGHLY = {"approximately", "about", "the", "a", "and", "of", "per", "share", "mr", "ms", "dr"}


def words(text):
    text = re.sub(DATE, lambda date: (to_iso(date[0]) or date[0]).replace("-", " "), text)
    return set(parse(re.sub(r"(?<=\d),(?=\d)|\.00\b", "", text)).core) - ROUGHLY


def is_same(given, label):
    """It has all of the label's words and few others, or is the label less a middle name, a state or the like."""
    a, b = words(given), words(label)
    is_shorter = a <= b and 2 * len(a) >= len(b) and not any(word[0].isdigit() for word in b - a)
    return bool(a and b) and (is_shorter or (b <= a and len(a) <= 2 * len(b) + 3))


def is_right(given, row):
    """A list must have every member and no other. Any answer to an unanswerable question is wrong."""
    label, items = row["answer"], given if isinstance(given, list) else given.split("; ")
    if isinstance(label, list):
        return len(items) == len(label) and all(any(is_same(item, one) for item in items) for one in label)
    forms = [label, *(one for one in row.get("aliases", []) if isinstance(one, str))] if label else []
    return all(any(is_same(item, form) for form in forms) for item in items)


def outcome(answer, row):
    right = answer.short is not None and is_right(answer.short, row)
    return {
        "asked": 1,
        "answerable": row["answer"] is not None,
        "given": answer.short is not None,
        "right": right,
        "with_leads": right or any(is_right(lead.text, row) for lead in answer.leads[:3]),
    }


def summary(rows):
    table = pd.DataFrame(rows).groupby("room").sum(numeric_only=True)
    table.loc["all"] = table.sum()
    shares = {
        "right of given": ("right", "given"),
        "answered": ("right", "answerable"),
        "or a lead": ("with_leads", "answerable"),
    }
    return table.assign(**{f"{name}, %": 100 * table[a] / table[b] for name, (a, b) in shares.items()}).round(1)


def main():
    parser = sets.arguments(__doc__)
    parser.add_argument("--part", default="held_out", choices=("held_out", "tuning"))
    parser.add_argument("--rooms", nargs="+", default=sets.ROOMS, choices=sets.ROOMS)
    options = parser.parse_args()
    rows = []
    for room in options.rooms:
        with sets.knowledge_base(room, options.data, options.work) as kb:
            for row in sets.labels("analyst", options.part, room):
                rows.append({"room": room} | outcome(kb.ask(row["question"], may_pause=False), row))
    print(summary(rows).to_string())


if __name__ == "__main__":
    main()
