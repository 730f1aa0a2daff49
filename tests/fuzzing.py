"""Seeded fuzzers for the Cypher guard and the parsers. `python tests/fuzzing.py SECONDS [TARGET...]` runs longer.

A target takes a random generator and tries one input. Only a HoptrailError may come of it.
"""

import io
import random
import re
import sys
import tempfile
import time
import traceback
import zipfile
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path

import docx
import ladybug
import openpyxl
from openpyxl.writer.excel import ExcelWriter

from hoptrail import Document, HoptrailError, KnowledgeBase
from hoptrail.agent.local.clauses import ClauseReasoner
from hoptrail.agent.memory import follow_ups
from hoptrail.agent.protocol import Question, Spending
from hoptrail.core.quoting import find_quote
from hoptrail.core.usage import Budget
from hoptrail.extraction.ontology import DEFAULT_ONTOLOGY
from hoptrail.extraction.preparation import prepare
from hoptrail.extraction.readers.files import read_file
from hoptrail.extraction.readers.given import parse_document
from hoptrail.extraction.readers.lists import read_list
from hoptrail.graph.projection.update import project
from hoptrail.graph.stores.guard import check_query
from hoptrail.graph.timeline import parse_date
from hoptrail.ingestion.workers.analysis import extractor_for
from hoptrail.interfaces.demo import CORPUS
from hoptrail.interfaces.terminal import parse_conditions
from hoptrail.models.chat.meter import Meter
from hoptrail.retrieval.filters import select_documents

ODD = [
    *"()[]{}<>'\"`\\/*;:,.%$&|-–\n\r\t\x00\u00a0\u200b\u2028\ufeff\ufffcİß²٣Ⅳ😀",
    "",
    "  ",
    "0",
    "100%",
    "1e999",
    "31 February 2020",
]
CYPHER = [
    "MATCH (n:T) RETURN n.id",
    "MATCH (n:T) WHERE n.id = 'a' WITH n AS set RETURN set.id // DELETE n",
    "UNWIND [1, 2] AS x RETURN {create: x, `a``b`: 'it\\'s'} /* SET */",
    'CALL show_tables() RETURN * UNION ALL RETURN "x"',
]
WRITES = [
    "SET n.v = 2",
    "DETACH DELETE n",
    "CREATE (:T {id: 'z'})",
    "MERGE (m:T {id: 'y'})",
    "; DROP TABLE T",
    "DELETE n",
]
WRITES += [
    "COPY (MATCH (n:T) RETURN n.id) TO 'OUT'",
    "EXPORT DATABASE 'OUT'",
    "AS",
    "WITH n",
    "//",
    "/*",
    "*/",
    "\\u0027",
]
QUESTIONS = [
    "Who audits the parent of Brightwater Sensors?",
    "Which was founded first, Harrowgate Holdings or Ostrander Marine Corporation?",
    "How many of Harrowgate's subsidiaries are incorporated in Ireland before 3 May 2021?",
    "Are Imogen Thackeray and Tobias Lindqvist both British?",
    "And who is its CFO?",
    "Which contracts have a change-of-control clause?",
]
MAIL = "From: Ann Roe <a@acme.test>\nSubject: =?utf-8?q?Hi?=\nDate: Mon, 3 May 2021 10:00 +0000\n\nHi."
FORM = (
    "<ownershipDocument><issuer><issuerName>Acme</issuerName></issuer>"
    "<reportingOwner><rptOwnerName>Roe A</rptOwnerName></reportingOwner></ownershipDocument>"
)
TABLE = "<html><table><tr><th colspan='2'>Name</th><tr><td rowspan=2>Acme Ltd<sup>1</sup></td><td>60%</td></table>"


def mutated(chance, text, extras=()):
    parts = re.findall(r"\w+|\W", text)
    for _ in range(chance.randint(1, 6)):
        at, other = chance.randrange(len(parts) + 1), chance.randrange(len(parts) + 1)
        new = chance.choice([[], [chance.choice(ODD)], [f" {chance.choice(extras or ODD)} "], parts[other : other + 8]])
        parts[at : at + chance.choice([0, 0, 1, 4])] = new * chance.choice([1, 1, 1, 12])
    return "".join(parts)


@cache
def folder():
    return tempfile.TemporaryDirectory()


@cache
def writable():
    connection = ladybug.Connection(ladybug.Database(":memory:", buffer_pool_size=64 << 20, max_db_size=1 << 28))
    connection.execute("CREATE NODE TABLE T (id STRING, v INT64, PRIMARY KEY (id)); CREATE (:T {id: 'a', v: 1})")
    return connection


def guard(chance):
    """What the guard lets through goes to a database that would obey any order."""
    out = Path(folder().name) / "out"
    query = mutated(chance, chance.choice(CYPHER), WRITES).replace("OUT", str(out))
    yield query
    writable().set_query_timeout(1000)
    with suppress(RuntimeError):
        assert not isinstance(writable().execute(check_query(query).cypher), list)
    writable().set_query_timeout(0)
    assert writable().execute("MATCH (n) RETURN n.id, n.v").get_all() == [["a", 1]] and not out.exists()


@cache
def samples():
    word, book = docx.Document(), openpyxl.Workbook()
    word.add_heading("Acme Ltd")
    word.add_paragraph("Birch plc owns 60% of Acme Ltd.", style="List Bullet")
    word.add_table(2, 2).cell(0, 0).text = "Name"
    book.active.append(["name", "stake"])
    book.active.append(["Acme Ltd", 0.6])
    packed = {"a.docx": io.BytesIO(), "a.xlsx": io.BytesIO()}
    word.save(packed["a.docx"])
    book.properties.created = book.properties.modified = datetime(2021, 5, 3)
    ExcelWriter(book, zipfile.ZipFile(packed["a.xlsx"], "w")).save()  # `book.save` would put the time in the input
    texts = {"a.eml": MAIL, "a.xml": FORM, "t.html": TABLE, "a.csv": 'name;stake\n"Acme; Ltd";60\nBirch;4'}
    return texts | {file.name: file.read_text() for file in sorted(CORPUS.iterdir())} | packed


def files(chance):
    name, sample = chance.choice(list(samples().items()))
    path = Path(folder().name) / name
    if isinstance(sample, str):
        yield name, (content := mutated(chance, sample).encode(chance.choice(["utf-8", "utf-8", "utf-16"])))
        path.write_bytes(content[: chance.choice([None, None, len(content) // 2])])
    else:
        with zipfile.ZipFile(sample) as source, zipfile.ZipFile(path, "w") as target:
            small = [one for one in source.infolist() if one.file_size < 5000 and ".xml" in one.filename]
            victim = chance.choice(small).filename
            yield name, victim, (content := mutated(chance, source.read(victim).decode()))
            for member in source.namelist():
                target.writestr(member, content if member == victim else source.read(member))
    with suppress(HoptrailError):
        read_list(path, "name")
    for document in read_file(path, name).documents:
        prepare(document)


def prose(chance):
    text = chance.choice([one for name, one in samples().items() if name.endswith((".md", ".txt"))])
    start = chance.randrange(len(text) - 200)
    yield (text := mutated(chance, mutated(chance, text[: chance.choice([0, 60])] + text[start : start + 300])))
    prepared = prepare(parse_document(Document(id="a", text=text)))
    found = list(
        zip(prepared.chunks, extractor_for(DEFAULT_ONTOLOGY).extract(prepared.chunks, prepared.scopes), strict=True)
    )
    assert all(fact.quote in chunk.text for chunk, extraction in found for fact in extraction.facts)
    project([prepared.manifest], found, [], DEFAULT_ONTOLOGY)


@cache
def demo():
    kb = KnowledgeBase(Path(folder().name) / "kb", reasoner="local", log=False)
    kb.ingest(CORPUS, progress=False)
    return kb


def questions(chance):
    yield (text := mutated(chance, chance.choice(QUESTIONS), " ".join(QUESTIONS).split()))
    snapshot, local = demo()._connection.read(lambda shown: shown), demo()._runner.reasoner
    one_document = snapshot.only([min(snapshot.manifests())])
    for reasoner, shown in ((local, snapshot), (ClauseReasoner(local), one_document)):
        reasoner.begin(Question(text), shown, Spending(Budget(), [], Meter(Budget()))).plan()
    follow_ups.with_definitions(text, [mutated(chance, '"the parent" means Acme')])
    follow_ups.about_another(text, QUESTIONS[0], snapshot.catalog)
    if pointer := follow_ups.pointer_in(text, snapshot.catalog):
        follow_ups.with_referent(text, pointer, {"focus": [("Acme", "organization")]})
    if chance.random() < 0.1:
        demo().ask(text, budget=Budget(hops=4))


def small_parsers(chance):
    yield (
        texts := [mutated(chance, one) for one in ("Roe, Ann B. (Acme Co., Ltd.)", "date>=2020-01-31", "2020-02-29")]
    )
    span = find_quote(mutated(chance, texts[0][2:12]), texts[0])
    assert span is None or span in texts[0]
    with suppress(HoptrailError):
        demo().screen([texts[0]])
        demo().entity(texts[0])
    with suppress(HoptrailError):
        select_documents(
            demo()._connection.read(lambda shown: shown.manifests().values()), parse_conditions(texts[1:2])
        )
    parse_date(texts[2])


TARGETS = {target.__name__: target for target in (guard, files, prose, questions, small_parsers)}


def attempt(name, seed):
    """A target yields its input before it tries it, so that a failure can show it."""
    steps = TARGETS[name](random.Random(seed))
    given = next(steps)
    try:
        next(steps, None)
    except HoptrailError:
        return
    except Exception as error:
        error.add_note(f"{name}, seed {seed}: {given!r:.600}")
        raise


if __name__ == "__main__":
    for target in sys.argv[2:] or TARGETS:
        ends, seed, places = time.process_time() + float(sys.argv[1]), 0, set()
        while (started := time.process_time()) < ends:
            try:
                attempt(target, seed := seed + 1)
            except Exception as failure:  # noqa: BLE001
                if (place := str(traceback.extract_tb(failure.__traceback__)[-1])) not in places:
                    places.add(place)
                    traceback.print_exception(failure, limit=-3, chain=False, file=sys.stdout)
            if seed > 20 and time.process_time() - started > 5:
                print(f"{target}, seed {seed}: slow")
        print(f"{target}: {seed} inputs, {len(places)} kinds of failure", flush=True)
