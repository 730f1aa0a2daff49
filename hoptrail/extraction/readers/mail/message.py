"""E-mail messages with their attachments, mailboxes, and web pages that were saved as a message."""

from __future__ import annotations

import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes
from email.errors import CloseBoundaryNotFoundDefect, HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import getaddresses, parsedate_to_datetime
from functools import partial

from asn1crypto.cms import ContentInfo
from chardet.registry import lookup_encoding

from hoptrail.extraction.blocks import Block
from hoptrail.extraction.readers.characters import decode, repair, squeeze, unify_newlines
from hoptrail.extraction.readers.content import Content, Member
from hoptrail.extraction.readers.html import read_html
from hoptrail.extraction.readers.mail.history import read_html_body, read_plain_body

MAX_RECIPIENTS = 10
_SIGNATURES = ("pkcs7-signature", "pgp-signature")
_ENCODED_WORD = re.compile(r"=\?[\w.*-]{1,40}\?[BbQq]\?[^?]{0,2000}\?=(?:\s+(?==\?))?")
_MAILBOX_LINE = re.compile(rb"(?:\A|(?<=\n))From \S+ [^\n]*\d\d:\d\d[^\n]*\n(?=[\w-]+:)")


def _text(data: bytes, charset: str | None) -> str:
    """Mail states its charset, though many programs say ASCII whatever they send."""
    encoding = lookup_encoding(charset or "ascii")
    if encoding in (None, "ascii") and not data.isascii():
        return decode(data)
    return unify_newlines(data.decode(encoding or "ascii", errors="replace"))


def _decoded(text: str) -> str:
    """A header's text, with its encoded words decoded."""

    def word(found: re.Match[str]) -> str:
        with suppress(HeaderParseError):
            value, charset = decode_header(found[0].strip())[0]
            return _text(value, charset) if isinstance(value, bytes) else str(value)
        return found[0]

    return squeeze(repair(_ENCODED_WORD.sub(word, text)))


def _raw(message: Message, name: str) -> str:
    raw = ", ".join(str(value) for key, value in message.raw_items() if key.lower() == name.lower())
    return _text(raw.encode(errors="surrogateescape"), None)


def _people(field: str) -> str:
    raw = squeeze(field)
    people = [
        _decoded(f"{person} <{address}>" if person else address)
        for person, address in getaddresses([raw])
        if "@" in address
    ]
    more = len(people) - MAX_RECIPIENTS
    return ", ".join(people[:MAX_RECIPIENTS]) + (f" and {more} more" if more > 0 else "") or _decoded(raw)[:500]


def _bytes(part: Message) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _signed(part: Message) -> bytes:
    """The message inside a signature (RFC 8551, 3.5.2), or nothing if it is encrypted."""
    if part.get_param("smime-type") == "enveloped-data":
        return b""
    wrapper = ContentInfo.load(_bytes(part))
    is_signed = wrapper["content_type"].native == "signed_data"
    return (is_signed and wrapper["content"]["encap_content_info"]["content"].native) or b""


def _leaves(part: Message) -> Iterator[Message]:
    """The parts with content, and only one of each set of alternative bodies. An attached message is a leaf."""
    children = part.get_payload()
    if part.get_content_type().endswith("pkcs7-mime") and (signed := _signed(part)):
        yield from _leaves(message_from_bytes(signed))
        return
    if part.get_content_maintype() != "multipart" or not isinstance(children, list):
        yield part
        return
    parts = [child for child in children if isinstance(child, Message)]
    if part.get_content_subtype() == "alternative" and parts:
        # HTML keeps tables and paragraphs that the plain version has lost.
        rich = [child for child in parts if child.is_multipart() or child.get_content_type() == "text/html"]
        parts = rich[-1:] if rich and (rich[-1].is_multipart() or _bytes(rich[-1]).strip()) else parts[:1]
    for child in parts:
        yield from _leaves(child)


def _body(part: Message, subject: str) -> Content:
    text = _text(_bytes(part), part.get_content_charset())
    if part.get_content_subtype() == "html":
        return read_html_body(text, subject)
    if str(part.get_param("format", "")).lower() == "flowed":
        text = re.sub(r"(?<!^--) \n(?=[^\n>])", "" if part.get_param("delsp") == "yes" else " ", text, flags=re.M)
    return read_plain_body(text, subject)


def head_of(header: dict[str, str]) -> Content:
    """The start of a message's text, from its From, To, Cc, Date and Subject."""
    fields = {name: _people(header[name]) for name in ("From", "To", "Cc")} | {"Date": _decoded(header["Date"])}
    metadata = {name.lower(): fields[name] for name in ("From", "To") if fields[name]}
    with suppress(ValueError, OverflowError):  # an odd date stays in the text as it was written
        metadata["date"] = fields["Date"] = parsedate_to_datetime(fields["Date"]).date().isoformat()
    heading = "\n".join(f"{name}: {value}" for name, value in fields.items() if value)
    return Content([Block("paragraph", heading)] if heading else [], _decoded(header["Subject"]), metadata)


def mailbox_members(data: bytes) -> list[Member]:
    """The messages of an mbox file (RFC 4155), or none if it has only one."""
    messages = _MAILBOX_LINE.split(data)[1:] if _MAILBOX_LINE.match(data) else []
    members: list[Member] = [(f"{number}.eml", partial(bytes, one)) for number, one in enumerate(messages, 1)]
    return members if len(members) > 1 else []


def read_mail(data: bytes) -> tuple[Content, list[Member]]:
    """The message, and its attachments."""
    if b"quoted-printable" in data.lower():  # spaces added in transit would hide the "=" of a soft line break
        data = re.sub(rb"=[ \t]+(?=\r?\n)", b"=", data)
    message = message_from_bytes(data)
    if message.get_content_type() == "multipart/related" and "@" not in _raw(message, "From") + _raw(message, "To"):
        page = next(_leaves(message))  # the other parts are its images and style sheets (RFC 2557)
        return read_html(_text(_bytes(page), page.get_content_charset())), []
    content = head_of({name: _raw(message, name) for name in ("From", "To", "Cc", "Date", "Subject")})
    attachments = []
    for part in _leaves(message):
        kind, name = part.get_content_type(), _decoded(part.get_filename() or "")
        attached = part.get_content_disposition() == "attachment"
        if kind in ("text/plain", "text/html") and not attached and not name:
            body = _body(part, content.title)
            content.blocks += body.blocks
            content.warnings += body.warnings
        elif kind.endswith(("pkcs7-mime", "pgp-encrypted")):
            content.warnings.append("The message is encrypted, so only its headers were read. Save a decrypted copy.")
            break
        elif kind == "message/rfc822" and isinstance(inner := part.get_payload(0), Message):
            attachments.append((name or "message.eml", inner.as_bytes()))
        elif not kind.endswith(_SIGNATURES) and (attached or not kind.startswith(("image/", "message/"))):
            attachments.append((name or f"attachment{mimetypes.guess_extension(kind) or ''}", _bytes(part)))
    if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in message.defects):
        content.warnings.append("The message is truncated: its last part has no end. Get a complete copy.")
    return content, [(name, partial(bytes, payload)) for name, payload in attachments]
