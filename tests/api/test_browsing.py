import pytest

from hoptrail import HoptrailError


def test_tags_choose_documents_and_outlast_an_edit(kb, room):
    for name in "abc":
        (room / f"{name}.txt").write_text(f"Note {name} is about nets.")
    kb.ingest(room, progress=False)
    kb.tag(["room/a.txt", "room/b.txt"], add=["deal A", "old"])
    kb.tag("room/b.txt", remove="deal A")
    (room / "a.txt").write_text("Note a is now about ropes.")
    assert kb.ingest(room, progress=False).updated == ["room/a.txt"]
    assert [one.document_id for one in kb.search("note", where={"tags": "deal A"})] == ["room/a.txt"]
    assert [one.id for one in kb.find_documents("B.TXT", tag="old").documents] == ["room/b.txt"]
    page = kb.find_documents(offset=2, limit=5)
    assert (page.total, [one.id for one in page.documents]) == (3, ["room/c.txt"])
    with pytest.raises(HoptrailError, match="none was changed"):
        kb.tag(["room/c.txt", "nowhere"], add="x")
    assert not kb.check()


def test_a_quote_over_a_page_end_is_marked_on_both_pages(kb, room, make_pdf):
    start, end = "The supplier shall deliver all of the ordered nets to the", "harbour warehouse before the end of May."
    (room / "a.pdf").write_bytes(make_pdf([[(72, 700, start)], [(72, 100, end)]]))
    kb.ingest(room, progress=False)
    place = {"chunk_id": kb.read("room/a.pdf")[0].chunk_id, "quote": f"{start} {end}"}
    for page, top in ((None, 700), (2, 100)):
        (box,) = kb.source("room/a.pdf", page=page, **place).highlights
        assert 792 * box.top == pytest.approx(top, abs=12)
    assert kb.source("room/a.pdf", chunk_id=place["chunk_id"], quote="Other words.").is_quote_gone
