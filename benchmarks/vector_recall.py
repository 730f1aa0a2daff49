"""How many of the true nearest chunks the vector index finds, on real text and real questions.

    python benchmarks/vector_recall.py QUESTIONS.jsonl... KB...

The knowledge bases' chunks are copied into one record, since an index is built only from 20,000 rows. A larger record
has a smaller share of its index probed, so fewer probes are tried too.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from hoptrail.models.encoders import Embedder, Reranker
from hoptrail.retrieval import search
from hoptrail.storage import partitions
from hoptrail.storage.folder import Folder
from hoptrail.storage.record import Record, vectors_of

QUESTIONS_A_FILE = 100


def pooled(folder, paths, width):
    record = Record.create(folder, width)
    for path in paths:
        stored = Record(Folder(path).record)
        record.table.replace(None, stored.select("row = 'chunk'", stored.table.dataset.schema.names).to_pylist())
    partitions.tend(record.table, erase=False)
    return record


def main(*arguments):
    files, paths = ([Path(one) for one in arguments if one.endswith(".jsonl") == wanted] for wanted in (True, False))
    questions = [
        json.loads(line)["question"] for file in files for line in file.read_text().splitlines()[:QUESTIONS_A_FILE]
    ]
    embedder = Embedder(Folder(paths[0]).settings().embedder)
    with tempfile.TemporaryDirectory() as folder:
        record = pooled(Path(folder), paths, embedder.width)
        vectors = vectors_of(record.select("true", ["vector"]))
        # By score and not by id, since corpora share passages.
        best = [np.sort(vectors @ embedder.embed(question))[::-1][:40] for question in questions]
        searcher = search.Searcher(record, embedder, Reranker(), lambda: search.DocumentIndex([]))
        print(f"{len(vectors)} chunks, {len(questions)} questions")
        for probes in (search.MOST_PROBES, 24, search.LEAST_PROBES):
            search.MOST_PROBES = probes
            found = [list(searcher.by_vector(question, 40).values()) for question in questions]
            shares = {
                k: np.mean(
                    [
                        sum(score >= true[k - 1] - 1e-5 for score in got[:k]) / k
                        for got, true in zip(found, best, strict=True)
                    ]
                )
                for k in (1, 10, 40)
            }
            print(f"{probes} probes:", ", ".join(f"{share:.1%} of the best {k}" for k, share in shares.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
