"""How an audit's time grows, and how many of its findings on real filings are real.

    python benchmarks/audit.py scale 10000 100000
    python benchmarks/audit.py precision filings.kb

`scale` generates the projection's tables directly, with five facts for each entity. No text is ingested, so it times
the reading of the tables, every check, the findings and their storage, but not the lookup of section names.
"""

import json
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

from hoptrail import KnowledgeBase
from hoptrail.audit import history
from hoptrail.audit.checks import BUILT_IN
from hoptrail.audit.findings import run_checks
from hoptrail.audit.holdings import Holdings
from hoptrail.audit.ownership import trace
from hoptrail.audit.reading import open_case
from hoptrail.core.findings import Audit
from hoptrail.core.passages import Citation
from hoptrail.graph.tables.schemas import Projection, table
from hoptrail.storage.state_db import StateDB

LABELS = Path(__file__).parent / "questions" / "filings_findings.jsonl"
SYLLABLES = [a + b for a in "bcdfghklmnprstvz" for b in "aeiou"]
MIX = {
    "OWNS": 60,
    "DIRECTOR_OF": 12,
    "OFFICER_OF": 8,
    "SUPPLIER_OF": 8,
    "COMPETES_WITH": 8,
    "ACQUIRED": 2,
    "AUDITED_BY": 2,
}


def generate(size):
    """Four in five entities are companies, which hold one another at random, so nearly all are in one ring."""
    chance = random.Random(size)
    companies = size * 4 // 5

    def word():
        return "".join(chance.choices(SYLLABLES, k=4)).title()

    names = [f"{word()} Ltd" if one < companies else f"{word()} {word()}" for one in range(size)]
    documents = [(f"d{one}", "", f"{2020 + one % 2}-06-30", "hash") for one in range(size // 20)]
    facts, edges = [], []
    for number, relation in enumerate(chance.choices(list(MIX), list(MIX.values()), k=5 * size)):
        subject, target = chance.sample(range(companies), 2)
        if relation in ("DIRECTOR_OF", "OFFICER_OF"):
            subject = chance.randrange(companies, size)
        percent = float(chance.randint(1, 30)) if relation == "OWNS" else None
        role = chance.choice(["CEO", "CFO", "Vice President"]) if relation == "OFFICER_OF" else None
        document, _, date, _ = chance.choice(documents)
        quote = f"{names[subject]} {relation.lower()} {percent or role or ''} {names[target]}"
        ends, period = (f"{subject:08}", f"{target:08}"), (percent, role, None, None, date, date)
        head = f"f{number}", names[subject], relation, names[target], "", *ends
        facts.append((*head, quote, document, f"c{number}", None, 0.85, "local", "asserted", *period, None, ""))
        edges.append((*ends, f"f{number}", relation, "", quote, [], [], [], 0.85, *period, None))
    kinds = ["organization"] * companies + ["person"] * (size - companies)
    entities = [(f"{one:08}", names[one], kinds[one], [], 1, "", 1, 0) for one in range(size)]
    rows = {"documents": documents, "entities": entities, "facts": facts, "edges": edges}
    return Projection(**{name: table(name, rows.get(name, [])) for name in vars(Projection.empty())})


def cite(quotes):
    return {
        one: Citation(document_id=one.document_id, document_hash="", chunk_id=one.chunk_id, quote=one.text, location="")
        for one in quotes
    }


def scale(size):
    projection = generate(size)
    start = time.process_time()
    case = open_case(projection)
    audit = Audit(open=run_checks(case, BUILT_IN, cite, lambda _: {}), checks=list(BUILT_IN))
    with tempfile.TemporaryDirectory() as folder:
        history.compare(StateDB(Path(folder) / "desk.sqlite"), audit, "", remember=True)
    audited = time.process_time()
    holdings = Holdings(case.holding("OWNS"))
    owners = trace(holdings, holdings.stakes[0].held, "").owners
    print(
        f"{size:,} entities, {len(case.claims):,} facts: {len(audit.open):,} findings in {audited - start:.1f} CPU s; "
        f"{len(owners):,} owners of one company in {time.process_time() - audited:.1f} CPU s; "
        f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB"
    )


def precision(path):
    labels = {row["id"]: row["real"] for row in map(json.loads, LABELS.read_text().splitlines())}
    with KnowledgeBase(path, create=False) as kb:
        audit = kb.audit(remember=False)
    grave = [one for one in audit.open + audit.dismissed if one.severity in ("medium", "high")]
    for finding in grave:
        print({True: "real", False: "false", None: "unlabelled"}[labels.get(finding.id)], finding.id, finding.message)
    print(f"{sum(labels.get(one.id, False) for one in grave)} of {len(grave)} are labelled real.")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["scale", *sizes]:
            for size in sizes:
                scale(int(size))
        case ["precision", path]:
            precision(path)
        case _:
            sys.exit(__doc__)
