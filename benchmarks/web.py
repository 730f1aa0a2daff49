"""The web app: whether highlights land on their quotes, and how the time of its requests grows with a data room."""

import random
import re
import statistics
import subprocess
import threading
import time
from collections import Counter

import httpx2
import sets
from lxml import html
from scale import generate

from hoptrail import Budget, KnowledgeBase
from hoptrail.extraction.readers.pdf.highlights import letters_of
from hoptrail.interfaces.listening import listen, server_for
from hoptrail.interfaces.web.app import build_app
from hoptrail.interfaces.web.guard import Tokens

EACH, RIGHT = 50, 0.9
SIZES = (1_000, 100_000)


def quotes(kb, chance):
    """Of facts, and drawn from any passage: sentences, and rows of tables."""
    facts = kb.facts()[["document_id", "chunk_id", "quote"]].drop_duplicates().values.tolist()
    yield from (("fact", *one) for one in chance.sample(facts, 2 * EACH))
    passages = [one for name in kb.documents().id for one in kb.read(name)]
    lines = [(one.document_id, one.chunk_id, part) for one in passages for part in re.split(r"\n|(?<=\.) ", one.text)]
    for kind, pattern in (("sentence", r"[A-Z][^|]{40,}\.$"), ("row", r".*\w.*\|.*\d")):
        yield from ((kind, *one) for one in chance.sample([one for one in lines if re.match(pattern, one[2])], EACH))


def words_under(pdf, page, highlights):
    """By Poppler, which shares no code with PDFium."""
    command = ["pdftotext", "-cropbox", "-bbox", "-f", str(page), "-l", str(page), "-", "-"]
    sheet = html.fromstring(subprocess.run(command, input=pdf, capture_output=True, check=True).stdout).find(".//page")
    for word in sheet.iter("word"):
        x, y = (
            (float(word.get(f"{axis}min")) + float(word.get(f"{axis}max"))) / 2 / float(sheet.get(size))
            for axis, size in (("x", "width"), ("y", "height"))
        )
        if any(0 <= x - one.left <= one.width and 0 <= y - one.top <= one.height for one in highlights):
            yield word.text


def is_marked(kb, document_id, chunk_id, quote):
    place = {"chunk_id": chunk_id, "quote": quote}
    first = kb.source(document_id, **place)
    views = [first, *([kb.source(document_id, page=first.page + 1, **place)] if first.page < first.pages else [])]
    words = [word for one in views for word in words_under(kb.original(document_id), one.page, one.highlights)]
    marked, wanted = Counter(letters_of("".join(words))), Counter(letters_of(quote))
    return (marked & wanted).total() >= RIGHT * max(marked.total(), wanted.total())


def highlights(options):
    counts = Counter()
    with sets.knowledge_base("financebench", options.data, options.work) as kb:
        for kind, *place in quotes(kb, random.Random(options.seed)):
            counts[kind, is_marked(kb, *place)] += 1
    print(sorted(counts.items()))


def requests(kb, number):
    """Each time for another page or document, so that nothing comes from a cache."""
    document = kb._connection.read(lambda shown: shown.catalog.projection.documents["id"][number].as_py())
    passage = kb.read(document)[5]
    return {
        "documents": ("documents", {"offset": number * 5, "limit": 5}),
        "documents, filtered": ("documents", {"q": document, "limit": 50}),
        "failures": ("failures", {}),
        "entities": ("entities", {}),
        "entities, searched": ("entities", {"q": "holdings"}),
        "source": ("source", {"document_id": document, "chunk_id": passage.chunk_id, "quote": passage.text[:40]}),
    }


def scale(options):
    for chunks in SIZES:
        if not (path := options.work / f"generated-{chunks}").exists():
            generate(path, chunks)
        with KnowledgeBase(path) as other:
            rounds = [requests(other, number) for number in range(20)]
        with KnowledgeBase(path) as kb, listen("127.0.0.1", 0) as listener:
            server = server_for(build_app(kb, tokens := Tokens(), Budget()))
            (thread := threading.Thread(target=server.run, args=([listener],))).start()
            url, headers = (
                f"http://127.0.0.1:{listener.getsockname()[1]}/api",
                {"Authorization": f"Bearer {tokens.read}"},
            )
            with httpx2.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
                client.get("status")
                for name in rounds[0]:
                    times = []
                    for route, parameters in (one[name] for one in rounds):
                        started = time.perf_counter()
                        client.get(route, params=parameters).raise_for_status()
                        times.append(1000 * (time.perf_counter() - started))
                    print(f"{chunks} {name}: median {statistics.median(times):.1f} ms, first {times[0]:.0f} ms")
            server.should_exit = True
            thread.join()


if __name__ == "__main__":
    parser = sets.arguments(__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=("highlights", "scale"), choices=("highlights", "scale"))
    chosen = parser.parse_args()
    for part in chosen.only:
        globals()[part](chosen)
