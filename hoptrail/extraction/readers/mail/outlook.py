"""Outlook's .msg files (MS-OXMSG)."""

from __future__ import annotations

from email.utils import format_datetime
from functools import partial

from oxmsg import Message
from oxmsg.attachment import Attachment

from hoptrail.core.errors import ReadError
from hoptrail.extraction.readers.characters import unify_newlines
from hoptrail.extraction.readers.content import Content, Member
from hoptrail.extraction.readers.mail.history import read_html_body, read_plain_body
from hoptrail.extraction.readers.mail.message import head_of, read_mail

_RECIPIENT_TYPE, _SMTP_ADDRESS, _ATTACHMENT_NAME, _CONTENT_ID = 0x0C15, 0x39FE, 0x3001, 0x3712
_FIELDS = {"To": 1, "Cc": 2}


def _bytes(attachment: Attachment) -> bytes:
    if attachment.file_bytes is None:
        raise ReadError("The attachment is a link, or an item in Outlook's own form. Save it as a file of its own.")
    return attachment.file_bytes


def _is_inline(attachment: Attachment) -> bool:
    is_image = (attachment.mime_type or "").startswith("image/")
    return is_image and bool(attachment.properties.str_prop_value(_CONTENT_ID))


def read_outlook(data: bytes) -> tuple[Content, list[Member]]:
    message = Message.load(data)
    fields = {
        name: ", ".join(
            f'"{one.name}" <{one.properties.str_prop_value(_SMTP_ADDRESS) or one.email_address}>'
            for one in message.recipients
            if one.properties.int_prop_value(_RECIPIENT_TYPE) == kind
        )
        for name, kind in _FIELDS.items()
    }
    # The header has the sender's own day; Outlook's property has the day in UTC.
    date = message.message_headers.get("Date") or (format_datetime(message.sent_date) if message.sent_date else "")
    content = head_of(fields | {"From": message.sender or "", "Date": date, "Subject": message.subject})
    if "SMIME" in message.message_class.upper() and message.attachments:  # its one attachment is the whole message
        wrapped = _bytes(message.attachments[0])
        is_mime = "MULTIPARTSIGNED" in message.message_class.upper()
        body, members = read_mail(wrapped if is_mime else b"Content-Type: application/pkcs7-mime\n\n" + wrapped)
    else:
        html, text = message.html_body, unify_newlines(message.body or "")
        body = read_html_body(html, content.title) if html else read_plain_body(text, content.title)
        members = [
            (one.file_name or one.properties.str_prop_value(_ATTACHMENT_NAME) or "attachment", partial(_bytes, one))
            for one in message.attachments
            if not _is_inline(one)
        ]
    content.blocks += body.blocks
    content.warnings += body.warnings
    return content, members
