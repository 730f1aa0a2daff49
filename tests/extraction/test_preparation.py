import pickle
import random

import pytest

from hoptrail.extraction.blocks import Block
from hoptrail.extraction.preparation import prepare
from hoptrail.extraction.structure.chunking import CHUNK_WORDS, WHOLE_WORDS
from hoptrail.extraction.text.sentences import sentence_spans

SENTENCE = "The mill on the river grinds wheat for the whole valley."


def test_full_stops_in_names_do_not_end_sentences():
    text = "Mr. J. Roe runs Acme Pty. Ltd. in the U.S. market. He left Globex Corp. It is small."
    assert [text[start:end] for start, end in sentence_spans(text)] == [
        "Mr. J. Roe runs Acme Pty. Ltd. in the U.S. market.",
        "He left Globex Corp.",
        "It is small.",
    ]


@pytest.mark.parametrize("seed", range(5))
def test_chunks_hold_all_the_text_in_order_and_end_at_sentence_ends(document, seed):
    chance = random.Random(seed)
    paragraphs = [" ".join([SENTENCE] * chance.randint(1, 40)) for _ in range(12)]
    chunks = prepare(document(*paragraphs)).chunks
    whole = "\n\n".join(paragraphs)
    assert " ".join(chunk.text for chunk in chunks).split() == whole.split()
    assert all(chunk.text == whole[chunk.start : chunk.end] and chunk.text.endswith(".") for chunk in chunks)
    assert max(len(chunk.text.split()) for chunk in chunks) <= WHOLE_WORDS
    assert len({chunk.id for chunk in chunks}) == len(chunks)


def test_a_short_document_stays_whole_and_an_empty_one_has_a_manifest(document):
    assert len(prepare(document(" ".join([SENTENCE] * 20))).chunks) == 1
    assert prepare(document()).manifest.chunks == 0


def test_text_with_no_breaks_is_still_cut(document):
    chunks = prepare(document("x" * 50_000)).chunks
    assert "".join(chunk.text for chunk in chunks) == "x" * 50_000
    assert max(len(chunk.text) for chunk in chunks) < 3000


def test_every_chunk_of_a_table_repeats_its_header(document):
    rows = [f"Mill number {number}|{number} tonnes" for number in range(200)]
    chunks = prepare(document(["Site|Output", *rows])).chunks
    assert all(chunk.kind == "table" and chunk.text.startswith("Site | Output\n") for chunk in chunks)
    assert all(len(chunk.text.replace("|", "").split()) <= CHUNK_WORDS for chunk in chunks)
    assert [line for chunk in chunks for line in chunk.text.split("\n")[1:]] == [
        row.replace("|", " | ") for row in rows
    ]


def test_chunks_know_their_section_and_pages(document):
    first = " ".join([SENTENCE] * 14)
    second = Block("paragraph", f"{first} The end is near.", page=2, page_breaks=[(len(first) + 1, 3)])
    chunks = prepare(document("# Mills", Block("paragraph", first, page=1), "# Rivers", second)).chunks
    assert [chunk.section for chunk in chunks] == ["Mills", "Rivers"]
    assert (chunks[1].page_of("The mill"), chunks[1].page_of("The end")) == (2, 3)


def test_a_move_or_an_edit_elsewhere_leaves_a_chunks_scope_alone(document):
    body = ("Acme Widgets Ltd (“AWL”) makes anvils.", "# Mills", " ".join([SENTENCE] * 14), "# Sales")
    ending = " ".join(["AWL sells them.", *[SENTENCE] * 10])
    before = prepare(document(*body, ending, id="a"))
    after = prepare(document(*body[:2], " ".join([SENTENCE] * 13), body[3], ending, id="b"))
    assert before.scopes[-1].key == after.scopes[-1].key == pickle.loads(pickle.dumps(after.scopes[-1])).key
    assert before.chunks[-1].context == after.chunks[-1].context
    assert before.chunks[-1].id != after.chunks[-1].id
    renamed = prepare(document(body[0].replace("Widgets", "Works"), *body[1:], ending))
    assert renamed.scopes[-1].key != before.scopes[-1].key


@pytest.mark.parametrize(
    ("parts", "metadata", "kind", "subject", "date"),
    [
        (["LEEDS — 3 May 2021 — Hooli plc today announced results."], {}, "press release", "Hooli plc", "2021-05-03"),
        (
            ["Hooli Inc. did well."],
            {"from": "ceo@hooli.example", "date": "2020-01-02"},
            "e-mail",
            "Hooli Inc.",
            "2020-01-02",
        ),
        (["# SUPREME COURT", "JANE ROE v. SAM POE", "Decided June 4, 2019."], {}, "court opinion", "", "2019-06-04"),
        (["The treaty was signed on 3 May 1921."], {}, "", "", None),
    ],
)
def test_kind_subject_and_date(document, parts, metadata, kind, subject, date):
    manifest = prepare(document(*parts, **metadata)).manifest
    assert (manifest.kind, manifest.subject, manifest.date) == (kind, subject, date)
