import json

import pytest

from hoptrail.core.documents import Document
from hoptrail.extraction.readers.given import parse_document

LETTER = "Société Vellard’s “Hélène” unit owns 60% of Tarn Ltd.\n\nIt is audited by Brück & Co.\n"


def texts(document):
    return [block.text for block in document.blocks]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_read_alike(read, encoding, newline):
    assert texts(read("a.TXT", LETTER.replace("\n", newline).encode(encoding))) == LETTER.strip().split("\n\n")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Spółka Żuraw jest właścicielem 60% udziałów w spółce Łódź Stal.", "cp1250"),
        ("Jiří Dvořák is a director of Škoda Příbram a.s., which is based in Plzeň.", "cp1250"),
        ("The price is £500,000, or €580,000.", "cp1252"),
        ("José Muñoz is a director of Peña Ltd.", "cp1252"),
    ],
)
def test_a_short_file_in_a_windows_code_page_keeps_its_letters(read, text, encoding):
    assert texts(read("a.txt", text.encode(encoding))) == [text]


def test_another_language_gets_a_warning_and_foreign_names_do_not(read):
    german = "Die Gesellschaft hält sechzig Prozent der Anteile und bestellt die Mehrheit der Mitglieder, " * 3
    (warning,) = read("a.txt", german).warnings
    assert "not in English (language code: de)" in warning and "local reasoner" in warning
    assert not read("b.txt", "Société Générale de Belgique\n\nBanco de la Nación y del Sur\n\n" * 5).warnings


def test_a_legacy_encoding_of_another_script_is_detected(read):
    text = "Общество владеет шестьюдесятью процентами акций компании и назначает большинство членов совета директоров."
    assert texts(read("a.txt", text.encode("cp1251"))) == [text]


def test_ligatures_mojibake_and_control_characters_are_repaired(read):
    assert texts(read("a.txt", "The ﬁrm\x01,s of\xadfice.\n\nVellardâ€™s cafÃ©.")) == [
        "The firm’s office.",
        "Vellard’s café.",
    ]


def test_wrapped_lines_are_joined_and_short_ones_kept(read):
    text = (
        "Orlin Marine Ltd agreed to take a long-term lease from its sub-\n"
        "sidiary, and the board of the parent approved the whole of the long-\n"
        "term arrangement at its meeting.\n\nIda Voss\nChief Executive Officer\n"
    )
    assert texts(read("a.txt", text)) == [
        "Orlin Marine Ltd agreed to take a long-term lease from its subsidiary, and the board of the parent approved "
        "the whole of the long-term arrangement at its meeting.",
        "Ida Voss\nChief Executive Officer",
    ]


def test_recurring_debris_is_removed_and_sentences_rejoined(read):
    filler = "The parties shall keep proper books and records at all times. " * 8
    pages = [
        f"goods of lot {n}. {filler}The Seller shall deliver the\n\n-{n}-\n\nPrinted by Docket, 4/2/2021"
        for n in range(6)
    ]
    text = " ".join(texts(read("a.txt", "\n\n".join(pages) + "\n\ngoods at last.")))
    assert "Docket" not in text and "-3-" not in text
    assert text.count("shall deliver the goods") == 6


def test_lines_that_merely_repeat_are_kept(read):
    filler = "The guarantor accepts each of the terms that are set out above. " * 8
    text = "".join(f"{filler}\n\nTitle: President\n\nSchedule {n}\n\n" for n in range(1, 9))
    kept = texts(read("a.txt", text))
    assert kept.count("Title: President") == 8 and "Schedule 4" in kept


def test_form_feeds_give_pages(read):
    document = read("a.txt", "Orlin sells rope to the\n\n1\n\fnavy of Tarn.\n\nIt also sells nets.\n\n2\n")
    first, second = document.blocks
    assert (first.text, first.page, first.page_breaks) == ("Orlin sells rope to the navy of Tarn.", 1, [(24, 2)])
    assert second.page == 2


def test_aligned_columns_are_a_table(read):
    text = (
        "SUBSIDIARIES\n\nName               Jurisdiction\n----               ------------\n"
        "Orlin Nets Ltd     Malta\nTarn LLC           Ohio\n"
    )
    heading, table = read("a.txt", text).blocks
    assert heading.kind == "heading"
    assert (table.header_rows, table.rows[1:]) == (1, [["Orlin Nets Ltd", "Malta"], ["Tarn LLC", "Ohio"]])


def test_given_text_is_verbatim_and_has_no_headings():
    document = parse_document(Document(id="a", title="T", text="NATO\n- is an alliance [*1]\nSection 2 Rules"))
    assert texts(document) == ["NATO", "- is an alliance [*1]", "Section 2 Rules"]
    assert {block.kind for block in document.blocks} == {"paragraph"}


def test_the_hash_of_given_text_covers_title_and_metadata():
    variants = [{}, {"title": "T"}, {"metadata": {"date": "2020"}}]
    assert len({parse_document(Document(id="a", text="x", **fields)).hash for fields in variants}) == 3


def test_bad_jsonl_lines_fail_alone(read_all):
    good = json.dumps(
        {"id": 7, "title": "Orlin", "text": "A\u2028firm.", "year": 2020, "metadata": {"a": 1}}, ensure_ascii=False
    )
    reading = read_all("d.txt", "\n".join([good, '{"id": "b", "te', "", '{"id": "c"}', "[1]", good]))
    (document,) = reading.documents
    assert (document.id, document.title, document.metadata) == ("7", "Orlin", {"year": 2020, "a": 1})
    assert [notice.source for notice in reading.failed] == ["d.txt:2", "d.txt:4", "d.txt:5", "d.txt:6"]
    assert "already used on line 1" in reading.failed[-1].reason


def test_a_wrap_inside_a_name_is_joined_but_a_headline_is_not(read):
    headline = "Orlin Marine reports a rise in its orders and names a new chief executive"
    cut = "Orders for radar doubled in the year. That was the word on Monday from Ida"
    assert texts(read("a.txt", f"News\n\n{cut}\nVoss, who runs it.\n"))[-1] == f"{cut} Voss, who runs it."
    assert f"{headline} Orders" not in " / ".join(texts(read("b.txt", f"{headline}\nOrders doubled.\n")))
