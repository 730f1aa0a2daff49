"""How much of a folder's labelled facts and aliases the graph holds, and a sample of its facts to label for precision.

    python benchmarks/extraction.py FILINGS KB [--seed N] [--sample N]

FILINGS holds `docs/`, `facts.jsonl` and `aliases.jsonl`. KB is created if need be; unchanged files are not read again.
A labelled fact is found if an asserted fact from the same file has its relation and, at each end, an entity that the
labelled name resolves to or is a spelling of.
"""

from __future__ import annotations

import argparse
import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

from hoptrail import KnowledgeBase
from hoptrail.core.entities import AmbiguousEntityError
from hoptrail.core.facts import OPEN_RELATION
from hoptrail.extraction.ontology import DEFAULT_ONTOLOGY

SYMMETRIC = {relation.name for relation in DEFAULT_ONTOLOGY if relation.symmetric}
DETAILS = {"percent": "percent", "from": "valid_from", "to": "valid_to"}


def read_labels(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def entity_ids(kb: KnowledgeBase, name: str) -> set[str]:
    try:
        entity = kb.entity(name)
    except AmbiguousEntityError as error:
        return {candidate.id for candidate in error.candidates}
    return {entity.id} if entity else set()


def letters(name: str) -> str:
    return re.sub(r"^the |[\W_]", "", name.lower())


def matching(kb: KnowledgeBase, facts: pd.DataFrame, label: dict[str, Any]) -> pd.DataFrame:
    rows = facts[(facts.relation == label["relation"]) & facts.document_id.str.contains(label["file"], regex=False)]

    def names(end: str, name: str) -> Any:
        return rows[f"{end}_id"].isin(entity_ids(kb, name)) | (rows[end].map(letters) == letters(name))

    found = names("subject", label["subject"]) & names("object", label["object"])
    if label["relation"] in SYMMETRIC:
        found |= names("subject", label["object"]) & names("object", label["subject"])
    return pd.DataFrame(rows[found])


def report_recall(kb: KnowledgeBase, facts: pd.DataFrame, labels: list[dict[str, Any]]) -> None:
    asserted = facts[facts.modality == "asserted"]
    results, details = [], []
    for label in labels:
        rows = matching(kb, asserted, label)
        results.append({"relation": label["relation"], "file": label["file"], "found": not rows.empty})
        if rows.empty:
            print(f"missed: {label['subject']} {label['relation']} {label['object']} ({label['file']})")
            continue
        for key in label.keys() & DETAILS.keys():
            details.append({"detail": key, "found": bool((rows[DETAILS[key]] == label[key]).any())})
    table = pd.DataFrame(results)
    for frame, column in ((table, "relation"), (table, "file"), (pd.DataFrame(details), "detail")):
        if not frame.empty:
            print(f"\n{frame.groupby(column).found.agg(found='sum', labelled='count').to_string()}")
    print(f"\nRecall: {table.found.sum()} of {len(table)} ({table.found.mean():.1%})\n")


def report_aliases(kb: KnowledgeBase, pairs: list[dict[str, Any]]) -> None:
    joined = {True: 0, False: 0}
    for pair in pairs:
        first, second = entity_ids(kb, pair["a"]), entity_ids(kb, pair["b"])
        is_one = len(first) == 1 and first == second
        joined[pair["same"]] += is_one
        if is_one != pair["same"]:
            print(f"{'FALSE MERGE' if is_one else 'not joined'}: {pair['a']} / {pair['b']}")
    same = sum(pair["same"] for pair in pairs)
    print(f"Aliases: {joined[True]} of {same} pairs joined; {joined[False]} false merges in {len(pairs) - same}\n")


def print_sample(facts: pd.DataFrame, size: int, seed: int) -> None:
    rows = facts[facts.relation != OPEN_RELATION].sort_values(["document_id", "id", "chunk_id", "quote"])
    print(f"A sample of the {len(rows)} ontology facts (seed {seed}):")
    sample = rows.sample(min(size, len(rows)), random_state=seed).sort_values("relation", kind="stable")
    for number, fact in enumerate(sample.to_dict("records"), 1):
        stated = (key for key in ("percent", "role", "valid_from", "valid_to") if pd.notna(fact[key]))
        details = "".join(f", {key}={fact[key]}" for key in stated)
        print(f"{number}. {fact['subject']} {fact['relation']} {fact['object']} [{fact['modality']}{details}]")
        print(f"   {fact['document_id']}: {' '.join(fact['quote'].split())}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("filings", type=Path)
    parser.add_argument("kb", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sample", type=int, default=100)
    arguments = parser.parse_args()
    with KnowledgeBase(arguments.kb) as kb:
        for failure in kb.ingest(arguments.filings / "docs").failed:
            print(f"not read: {failure.source}: {failure.reason}")
        facts = kb.facts()
        report_recall(kb, facts, read_labels(arguments.filings / "facts.jsonl"))
        report_aliases(kb, read_labels(arguments.filings / "aliases.jsonl"))
        print_sample(facts, arguments.sample, arguments.seed)


if __name__ == "__main__":
    main()
