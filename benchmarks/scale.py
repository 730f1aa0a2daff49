"""Latency and peak memory against the size of a knowledge base.

    python benchmarks/scale.py real WORK CORPUS.jsonl QUESTIONS.jsonl   a tenth of a real corpus against all of it
    python benchmarks/scale.py generated WORK CHUNKS... [--neo4j]       --neo4j moves one size's graph to NEO4J_URI

Each step runs in a process of its own, so that its peak memory is its own.
"""

import json
import multiprocessing
import os
import resource
import shutil
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from generated import BANK, CHUNKS_A_DOCUMENT, Archive, auditor, company

from hoptrail import Document, KnowledgeBase


def timed(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def median(action, items):
    return statistics.median(timed(action, item) for item in items)


def generate(path, chunks):
    with KnowledgeBase(path) as kb, kb._connection.writing() as writer:
        archive, documents, writing = Archive(writer.embedder.width), chunks // CHUNKS_A_DOCUMENT, 0.0
        for start in range(0, documents, 500):
            writing += timed(writer.commit, [archive.entry(n) for n in range(start, min(start + 500, documents))])
        started = time.perf_counter()
    return {"commit_s": writing, "publish_s": time.perf_counter() - started, "disk_gb": disk(path)}


def disk(path):
    return sum(file.stat().st_size for file in Path(path).rglob("*") if file.is_file()) / 1e9


def ask_generated(path, chunks):
    numbers = range(7, chunks // 20, chunks // 400)
    with KnowledgeBase(path, log=False) as kb:

        def two_hops(number):
            answer = kb.ask(f"Who audits the parent of {company(number).text}?")
            assert answer.short == auditor(number // 5).text, answer.text
            hops.extend(hop.seconds for hop in answer.trail)

        hops = []
        figures = {"first_question_s": timed(two_hops, 6)}
        hops.clear()
        figures["two_hop_question_ms"] = 1000 * median(two_hops, numbers)
        figures["hop_ms"] = 1000 * statistics.median(hops)
        queries = [f"auditor of {company(number).text}" for number in numbers]
        figures["search_ms"] = 1000 * median(kb.search, queries)
        others = [f"parent of {company(number + 1).text}" for number in range(7, chunks // 20, chunks // 4000)]
        figures["warm_search_ms"] = 1000 * statistics.median([timed(kb.search, query) for query in others][100:])
        figures["text_search_ms"] = 1000 * median(lambda query: kb.search(query, mode="text"), queries)
        hub = [f"When was {BANK.text} founded?", f"Who is the CEO of {BANK.text}?", f"What does {BANK.text} sell?"]
        figures["hub_question_ms"] = 1000 * median(kb.ask, hub)
    return figures


def change(path):
    """Documents with a company of their own, and with the hubs, through the real models."""
    stamp = time.time_ns()
    with KnowledgeBase(path) as kb:

        def add(text):
            kb.ingest(Document(id=f"{stamp}-{len(added)}", text=text), progress=False)
            added.append(text)

        added = []
        add("Orrin Tools Ltd makes saws.")  # loads the models
        names = ("Quenby", "Rydal", "Selsey", "Tarn", "Ulver", "Varley", "Wexcombe", "Yarrow", "Zeal")
        figures = {"add_s": median(add, [f"{one} Mills Ltd is audited by {one} Vale LLP." for one in names])}
        with_hubs = [f"{one} Ltd is incorporated in Delaware. {BANK.text} lends to {one} Ltd." for one in names]
        figures["add_with_hubs_s"] = median(add, with_hubs)
    return figures


def erase(path):
    """Old documents, each in a full partition. What is first asked after a change is timed too."""
    with KnowledgeBase(path, log=False) as kb:
        stored = list(kb.documents().query("id.str.startswith('filing-') and chunks > 1").id)
        chosen = stored[len(stored) // 2 :: len(stored) // 25][:11]

        def edit(one):
            kb.ingest(Document(id=one, text=f"{BANK.text} lends to Umber Ltd."), progress=False)

        question = f"Who audits {company(3).text}?"
        edit(chosen[0])  # this and the question load the models
        kb.ask(question)
        figures = {"edit_s": median(edit, chosen[1:6]), "remove_s": median(kb.remove, chosen[6:])}
        return figures | {"next_question_s": timed(kb.ask, question)}


def first_cypher(path):
    with KnowledgeBase(path) as kb:
        query = "MATCH (a:Entity)-[:SUBSIDIARY_OF]->(b)-[:AUDITED_BY]->(c) WHERE a.name = $name RETURN c.name"
        first, second = (timed(kb.cypher, query, {"name": company(number).text}) for number in (7, 8))
        return {"first_cypher_s": first, "next_cypher_ms": 1000 * second}


def move_graph(path):
    return {"load_s": timed(lambda: KnowledgeBase(path, graph=os.environ["NEO4J_URI"]).close())}


def ingest_real(path, lines):
    documents = [Document(**{name: row[name] for name in ("id", "title", "text")}) for row in map(json.loads, lines)]
    with KnowledgeBase(path) as kb:
        return {"documents": len(documents), "ingest_s": kb.ingest(documents, progress=False).seconds}


def ask_real(path, questions):
    with KnowledgeBase(path, log=False) as kb:
        kb.ask(questions[0])
        return {"question_ms": 1000 * median(kb.ask, questions), "search_ms": 1000 * median(kb.search, questions)}


def measured(step, *arguments):
    figures = step(*arguments)
    return figures | {"peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6}


def report(label, step, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        figures = pool.submit(measured, step, *arguments).result()
    print(label, step.__name__, {name: round(value, 2) for name, value in figures.items()}, flush=True)
    return figures


def real(work, corpus, questions):
    """The tenth holds the passages that the questions need, so both sizes do the same job."""
    asked = [json.loads(line) for line in Path(questions).read_text().splitlines()[:30]]
    needed = {one for row in asked for one in row["supporting_ids"]}
    lines = sorted(Path(corpus).read_text().splitlines(), key=lambda line: json.loads(line)["id"] not in needed)
    for size in (len(lines) // 10, len(lines)):
        shutil.rmtree(path := Path(work) / f"real-{size}", ignore_errors=True)
        report(size, ingest_real, path, lines[:size])
        report(size, ask_real, path, [row["question"] for row in asked])
        report(size, change, path)


def generated(work, *sizes):
    on_neo4j, before = "--neo4j" in sizes, {}
    for chunks in (int(size) for size in sizes if size != "--neo4j"):
        path = Path(work) / f"generated-{chunks}"
        if not path.exists():
            report(chunks, generate, path, chunks)
        if on_neo4j:
            report(f"{chunks} neo4j", move_graph, path)
        label = f"{chunks} {'neo4j' if on_neo4j else 'embedded'}"
        report(label, ask_generated, path, chunks)
        report(label, first_cypher, path)
        figures = report(label, change, path) | report(label, erase, path)
        if before:
            print("against the size before:", {name: round(figures[name] / before[name], 1) for name in figures})
        before = figures


if __name__ == "__main__":
    {"real": real, "generated": generated}[sys.argv[1]](*sys.argv[2:])
