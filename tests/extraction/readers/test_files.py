import random
from contextlib import suppress
from email.message import EmailMessage

import pytest
from compound_files import compound_file

from hoptrail.core.errors import ReadError
from hoptrail.extraction.readers import files, limits
from hoptrail.extraction.readers.files import read_file


@pytest.fixture
def message():
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "Ida Vöss <ida@orlin.example>", "Offer for Tärn"
    mail["To"] = ", ".join(f"staff{n}@orlin.example" for n in range(40))
    mail["Date"] = "Tue, 09 Mar 2021 10:00:00 +0100"
    mail.set_content("We bought Tärn.", cte="quoted-printable", charset="latin-1")
    mail.add_alternative("<p>We bought Tärn.</p>", subtype="html")
    mail.add_attachment("Owner,Owned\nOrlin,Tarn\n", filename="stakes.csv")
    mail.add_attachment(b"%PDF-1.4\ncut", maintype="application", subtype="pdf", filename="deal.pdf")
    return mail


def test_mail_with_attachments(read_all, message):
    reading = read_all("m", message.as_bytes())
    mail, attachment = reading.documents
    assert (mail.title, mail.metadata["date"]) == ("Offer for Tärn", "2021-03-09")
    head, body = (block.text for block in mail.blocks)
    assert head.startswith("From: Ida Vöss <ida@orlin.example>\nTo: staff0@") and "and 30 more" in head
    assert body == "We bought Tärn."
    assert (attachment.id, attachment.blocks[0].kind) == ("m/stakes.csv", "table")
    assert [notice.source for notice in reading.failed] == ["m/deal.pdf"]


def test_a_forwarded_message_is_a_document_of_its_own(read_all, message):
    outer = EmailMessage()
    outer["From"], outer["Subject"] = "tom@orlin.example", "Fwd"
    outer.set_content("See below.")
    outer.add_attachment(message)
    ids = [document.id for document in read_all("m.eml", outer.as_bytes()).documents]
    assert ids == ["m.eml", "m.eml/message.eml", "m.eml/message.eml/stakes.csv"]


def test_archive_members_go_in_or_fail_one_by_one(read_all, zipped):
    members = {
        "a/x.txt": "Rope.",
        "../a/x.txt": "Nets.",
        "__MACOSX/._x": "?",
        "b.zip": zipped({"y.md": "Hemp."}),
        "c.txt": "",
    }
    reading = read_all("z.zip", zipped(members))
    assert [document.id for document in reading.documents] == ["z.zip/a/x.txt", "z.zip/a/x (2).txt", "z.zip/b.zip/y.md"]
    assert [(notice.source, notice.reason) for notice in reading.failed] == [("z.zip/c.txt", "The file is empty.")]


def test_an_encrypted_member_says_so(read_all, zipped):
    data = bytearray(zipped({"a.txt": "Rope."}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    assert "encrypted" in read_all("z.zip", bytes(data)).failed[0].reason


def test_nesting_is_limited(read_all, zipped):
    data = b"Rope."
    for _ in range(limits.MAX_NESTING):
        data = zipped({"inner": data})
    assert read_all("z.zip", data).documents
    assert "nested past the limit" in read_all("z.zip", zipped({"inner": data})).failed[0].reason


def test_sizes_are_limited_and_nested_archives_share_the_limit(read_all, zipped, monkeypatch):
    monkeypatch.setattr(limits, "MAX_EXPANDED_BYTES", 10_000)
    inner = zipped({"a.txt": "rope " * 1200})
    reading = read_all("z.zip", zipped({"1.zip": inner, "2.zip": inner}))
    assert len(reading.documents) == 1 and "limit" in reading.failed[0].reason
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 4)
    with pytest.raises(ReadError, match="limit"):
        read_all("a.txt", "Rope.")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \n", "empty"),
        (random.Random(1).randbytes(4000), "binary"),
        (b"\x89PNG\r\n", "image"),
        (b"PK\x03\x04cut", "truncated"),
        (compound_file({"WordDocument": b"cut"})[:600], "damaged"),
        (compound_file({"VisioDocument": b"shapes"}), "other than Word"),
        (compound_file({"EncryptedPackage": b"secret"}), "encrypted"),
        (rb"{\rtf1 The price is", "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_names_its_cause(read_all, content, cause):
    with pytest.raises(ReadError, match=cause):
        read_all("a.txt", content)


def test_a_missing_file_and_a_folder_are_read_errors(tmp_path):
    for path in (tmp_path / "absent.txt", tmp_path):
        with pytest.raises(ReadError):
            read_file(path, "a")


def test_damage_gives_sound_blocks_or_a_read_error(read_all, zipped, make_pdf, message):
    chance = random.Random(3)
    page = b"<html><table><tr><td>A<td>1<tr><td>B<td>2</table><ul><li>x</ul><pre>a   b\nc   d</pre>"
    for whole in (make_pdf([[(72, 99, "Rope.")]]), zipped({"a.txt": "Rope."}), message.as_bytes(), page):
        for _ in range(40):
            data = bytearray(whole[: chance.randrange(len(whole) // 2, len(whole) * 2)])
            data[chance.randrange(len(data))] = chance.randrange(256)
            with suppress(ReadError):
                for document in read_all("a", bytes(data)).documents:
                    assert all(block.text or len(set(map(len, block.rows))) == 1 for block in document.blocks)
