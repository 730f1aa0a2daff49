"""Typed facts in the held-out documents of each room: how many labelled ones are found, and a sample to label."""

import pandas as pd
import sets
from extraction import matching, print_sample

SAMPLE = 30  # for each room


def main():
    options = sets.arguments(__doc__).parse_args()
    found = []
    for room in sets.ROOMS:
        labels = sets.labels("facts", "held_out", room)
        with sets.knowledge_base(room, options.data, options.work) as kb:
            facts = kb.facts()
            facts = facts[
                (facts.modality == "asserted") & facts.document_id.str.endswith(tuple({one["file"] for one in labels}))
            ]
            found += [{"room": room, "found": not matching(kb, facts, label).empty} for label in labels]
            print_sample(facts.drop_duplicates("id"), SAMPLE, seed=0)
    table = pd.DataFrame(found)
    print(
        table.groupby("room").found.agg(found="sum", labelled="count").to_string(), f"\nAll: {table.found.mean():.1%}"
    )


if __name__ == "__main__":
    main()
