import base64
import struct
from email.message import EmailMessage

import pytest
from asn1crypto import cms
from compound_files import compound_file

from hoptrail import KnowledgeBase

HEAD = "From: Ida Voss <ida@orlin.example>\nTo: tom@tarn.example\nDate: 7 May 2024 10:00 +0000\nSubject: Re: Rope\n"
NEW, OLD = "That is wrong. Vell Holdings Ltd owns 70% of Tarn Nets Ltd.", "Hemp Group Ltd owns 55% of Tarn Nets Ltd."
WROTE = "On Fri, 3 May 2024 at 09:12, Tom Reed wrote:"
FIELDS = "From: Tom Reed\nSent: Friday, May 3, 2024 9:12 AM\nTo: Ida Voss\nSubject: Rope"
REPLIES = {
    "above": ("plain", f"{NEW}\n\n{WROTE}\n> {OLD}\n"),
    "below": ("plain", f"{WROTE}\n> {OLD}\n\n{NEW}\n"),
    "outlook": ("plain", f"{NEW}\n\n-----Original Message-----\n{FIELDS}\n\n{OLD}\n"),
    "gmail": ("html", f"<p>{NEW}</p><div>{WROTE}</div><blockquote class=gmail_quote>{OLD}</blockquote>"),
    "apple": ("html", f"<blockquote type=cite><div>{WROTE}</div><p>{OLD}</p></blockquote><p>{NEW}</p>"),
    "outlook html": ("html", f"<p>{NEW}</p><hr><p>{'<br>'.join(FIELDS.splitlines())}</p><p>{OLD}</p>"),
}


def reply(style):
    kind, body = REPLIES[style]
    return f"{HEAD}Content-Type: text/{kind}\n\n{body}"


def texts(document):
    return [block.text for block in document.blocks]


@pytest.mark.parametrize("style", REPLIES)
def test_quoted_history_follows_the_reply_under_its_writer(read, style):
    _, own, heading, *history = read("a.eml", reply(style)).blocks
    assert own.text == NEW and history[-1].text == OLD
    assert heading.kind == "heading" and heading.text.startswith("Earlier message") and "Tom Reed" in heading.text


def test_history_gives_no_fact_and_no_answer(save, tmp_path):
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.ingest(save("a.eml", reply("above")), progress=False)
        assert list(kb.facts().query("relation == 'OWNS'").subject) == ["Vell Holdings Ltd"]
        assert kb.ask("What percentage of Tarn Nets does Hemp Group own?").short is None
        assert OLD in kb.search("Hemp Group")[0].text


def test_a_forwarded_message_is_no_history(read):
    forwarded = reply("outlook").replace("Re: Rope", "FW: Rope")
    assert texts(read("a.eml", forwarded))[2].startswith("Forwarded message")


def test_a_bound_at_the_start_of_a_line_is_no_quotation(read):
    assert texts(read("a.eml", f"{HEAD}\n>5% is held by Vell.\n"))[1:] == [">5% is held by Vell."]


def test_each_message_of_a_mailbox_is_a_document(read_all):
    bodies = ("Rope is dear.\n\n>From now on we buy hemp.", "Hemp is cheap.\n\nFrom 9:00 we are open.")
    mailbox = "".join(f"From ida@orlin.example Tue May  7 10:00:00 2024\n{HEAD}\n{body}\n\n" for body in bodies)
    assert {one.id: texts(one)[-1] for one in read_all("inbox", mailbox).documents} == {
        "inbox/1.eml": "From now on we buy hemp.",
        "inbox/2.eml": "From 9:00 we are open.",
    }


def test_a_signed_message_is_read_and_an_encrypted_one_is_named(read):
    inner = {"content_type": "data", "content": f"Content-Type: text/plain\n\n{NEW}".encode()}
    signed = {"version": "v1", "digest_algorithms": [], "encap_content_info": inner, "signer_infos": []}
    payload = base64.encodebytes(cms.ContentInfo({"content_type": "signed_data", "content": signed}).dump()).decode()
    wrapper = "Content-Type: application/pkcs7-mime; smime-type={}\nContent-Transfer-Encoding: base64\n\n" + payload
    document = read("a.eml", HEAD + wrapper.format("signed-data"))
    assert texts(document)[1:] == [NEW] and not document.warnings
    assert "encrypted" in read("b.eml", HEAD + wrapper.format("enveloped-data")).warnings[0]


def test_a_saved_web_page_is_its_page_alone(read):
    page = EmailMessage()
    page["From"], page["Subject"] = "<Saved by Blink>", "Tarn"
    page.set_content(f"<html><p>{NEW} Łódź</p></html>", subtype="html", cte="quoted-printable")
    page.add_related("p {color: red}", subtype="css")
    assert texts(read("a.mht", bytes(page))) == [f"{NEW} Łódź"]


def outlook_item(header_size, values, **storages):
    """Its properties as MS-OXMSG stores them: numbers in one stream, and each text or binary in its own."""
    streams, table = {}, bytes(header_size)
    for key, value in values.items():
        kind = {int: 0x0003, str: 0x001F, bytes: 0x0102}[type(value)]
        if kind != 0x0003:
            streams[f"__substg1.0_{key:04X}{kind:04X}"] = data = value.encode("utf-16-le") if kind == 0x1F else value
        table += struct.pack("<HHIQ", kind, key, 6, value if kind == 0x0003 else len(data))
    return streams | {"__properties_version1.0": table} | storages


def test_an_outlook_message_is_read_with_its_attachments(read_all):
    parts = {
        "__recip_version1.0_#00000000": outlook_item(8, {0x3001: "Tom Reed", 0x39FE: "tom@tarn.example", 0x0C15: 1}),
        "__attach_version1.0_#00000000": outlook_item(8, {0x3707: "terms.txt", 0x3705: 1, 0x3701: b"Pay in May."}),
        "__attach_version1.0_#00000001": outlook_item(8, {0x3001: "Older", 0x3705: 5}),
    }
    values = {0x001A: "IPM.Note", 0x0037: "Rope", 0x0C1A: "Ida Voss", 0x0C1F: "ida@orlin.example"}
    body = REPLIES["outlook"][1].replace("\n", "\r\n")
    reading = read_all("a.msg", compound_file(outlook_item(32, values | {0x1000: body}, **parts)))
    message, attachment = reading.documents
    assert message.title == "Rope"
    assert texts(message)[:2] == ["From: Ida Voss <ida@orlin.example>\nTo: Tom Reed <tom@tarn.example>", NEW]
    assert (attachment.id, texts(attachment)) == ("a.msg/terms.txt", ["Pay in May."])
    assert [failure.source for failure in reading.failed] == ["a.msg/Older"]


def test_the_header_says_who_sent_a_message_and_when(save, tmp_path):
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.ingest(save("a.eml", reply("above")), progress=False)
        assert kb.ask("Who wrote the email about rope?").short == "Ida Voss"
        assert kb.ask("When was the message about rope sent?").short == "2024-05-07"
        assert kb.ask("Who wrote the email about rope on 3 May 2024?").short is None
