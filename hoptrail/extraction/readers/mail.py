"""E-mail messages and their attachments."""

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

from hoptrail.extraction.blocks import Block
from hoptrail.extraction.readers.characters import decode, repair, squeeze
from hoptrail.extraction.readers.content import Content
from hoptrail.extraction.readers.html import read_html
from hoptrail.extraction.readers.plain import read_text

MAX_RECIPIENTS = 10
_QUOTE_MARKS = re.compile(r"^(?:> ?)+", re.M)
_SIGNATURES = ("pkcs7-signature", "pgp-signature")


def _decoded(raw: str) -> str:
    """A header's text, with its encoded words and raw bytes decoded."""
    text = decode(raw.encode(errors="surrogateescape"))

    def word(found: re.Match[str]) -> str:
        with suppress(HeaderParseError):
            value, charset = decode_header(found[0].strip())[0]
            return decode(value, charset) if isinstance(value, bytes) else str(value)
        return found[0]

    return squeeze(repair(re.sub(r"=\?[\w.*-]{1,40}\?[BbQq]\?[^?]{0,2000}\?=(?:\s+(?==\?))?", word, text)))


def _raw(message: Message, name: str) -> str:
    return ", ".join(str(value) for key, value in message.raw_items() if key.lower() == name.lower())


def _people(message: Message, name: str) -> str:
    raw = squeeze(_raw(message, name))
    people = [
        _decoded(f"{person} <{address}>" if person else address)
        for person, address in getaddresses([raw])
        if "@" in address
    ]
    more = len(people) - MAX_RECIPIENTS
    return ", ".join(people[:MAX_RECIPIENTS]) + (f" and {more} more" if more > 0 else "") or _decoded(raw)[:500]


def _bytes(part: Message) -> bytes:
    encoded = part.get_payload()
    if isinstance(encoded, str) and encoded.isascii() and "quoted" in _raw(part, "Content-Transfer-Encoding").lower():
        # Spaces that were added in transit would hide the "=" that marks a soft line break.
        part.set_payload(re.sub(r"=[ \t]+(?=\r?\n)", "=", encoded))
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _leaves(part: Message) -> Iterator[Message]:
    """The parts with content, and only one of each set of alternative bodies. An attached message is a leaf."""
    children = part.get_payload()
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


def _body(part: Message) -> list[Block]:
    text = decode(_bytes(part), part.get_content_charset())
    if part.get_content_subtype() == "html":
        return read_html(text).blocks
    if str(part.get_param("format", "")).lower() == "flowed":
        text = re.sub(r"(?<!^--) \n(?=[^\n>])", "" if part.get_param("delsp") == "yes" else " ", text, flags=re.M)
    return read_text(_QUOTE_MARKS.sub("", text))


def read_mail(data: bytes) -> tuple[Content, list[tuple[str, bytes]]]:
    """The message, and the name and bytes of each attachment."""
    message = message_from_bytes(data)
    fields = {name: _people(message, name) for name in ("From", "To", "Cc")}
    fields["Date"] = _decoded(_raw(message, "Date"))
    metadata = {name.lower(): fields[name] for name in ("From", "To") if fields[name]}
    with suppress(ValueError, OverflowError):  # an odd date stays in the text as it was written
        metadata["date"] = fields["Date"] = parsedate_to_datetime(fields["Date"]).date().isoformat()
    heading = "\n".join(f"{name}: {value}" for name, value in fields.items() if value)
    content = Content([Block("paragraph", heading)] if heading else [], _decoded(_raw(message, "Subject")), metadata)
    attachments = []
    for part in _leaves(message):
        kind, name = part.get_content_type(), _decoded(part.get_filename() or "")
        attached = part.get_content_disposition() == "attachment"
        if kind in ("text/plain", "text/html") and not attached and not name:
            content.blocks += _body(part)
        elif kind.endswith(("pkcs7-mime", "pgp-encrypted")):
            content.warnings.append("The message is encrypted, so only its headers were read. Save a decrypted copy.")
            break
        elif kind == "message/rfc822" and isinstance(inner := part.get_payload(0), Message):
            attachments.append((name or "message.eml", inner.as_bytes()))
        elif not kind.endswith(_SIGNATURES) and (attached or not kind.startswith(("image/", "message/"))):
            attachments.append((name or f"attachment{mimetypes.guess_extension(kind) or ''}", _bytes(part)))
    if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in message.defects):
        content.warnings.append("The message is truncated: its last part has no end. Get a complete copy.")
    return content, attachments
