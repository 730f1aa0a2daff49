"""Bytes to clean text: encodings, ligatures, control characters and words broken at a line's end."""

from __future__ import annotations

import codecs
import re
import unicodedata
from functools import cached_property

from hoptrail.errors import ReadError

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_SAMPLE = 65_536
_DECLARED = re.compile(rb"""<(?:\?xml|meta)\b[^<>]{0,200}?(?:encoding|charset)\s*=\s*["']?([\w.:-]{3,30})""", re.I)
_BINARY = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f\ufffd]")
_HIGH_RUN = re.compile(rb"[\xa1-\xff]{3,}")
_UTF8_SEQUENCE = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")
_UNPRINTABLE = re.compile(
    "\x1b\\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff\ufffe\uffff\ud800-\udfff]"
)
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_C1_CONTROL = re.compile("[\x80-\x9f]")
_MOJIBAKE = re.compile("[ÃÂ][\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]|â[€\x80]")
# Some mail gateways cut U+20xx punctuation to two bytes, of which the first is \x01.
_CUT_PUNCTUATION = {"\x01,": "’", "\x01&": "“", "\x018": "”", "\x01)": "–", "\x01*": "—", "\x01+": "‘"}
_LEADER = re.compile(r"\.{5,}|\.(?: \.){4,}")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)?")
_LAST_WORD = re.compile(r"[^\W\d_]{1,40}(?=-$)")
_HYPHENATED_PREFIXES = frozenset({"non", "self", "co", "anti", "cross", "wholly", "well", "third", "vice"})


def _codec(name: str | None) -> str | None:
    """The codec for a declared charset, unless it is one that files claim whatever they hold."""
    try:
        codec = codecs.lookup(name or "").name
        b"a".decode(codec, errors="replace")
    except (LookupError, ValueError):
        return None
    return None if codec.startswith(("ascii", "utf")) else "cp1252" if codec == "iso8859-1" else codec


def _encoding(data: bytes, declared: str | None) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    sample = data[:_SAMPLE]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 4 and min(even, odd) < len(sample) / 40:
        return "utf-16-le" if odd > even else "utf-16-be"
    found = _DECLARED.search(sample[:4096])
    codec = _codec(declared or (found[1].decode() if found else None))
    if codec and data.isascii():
        return codec
    faults = data.decode(errors="replace").count("\ufffd") - data.count("\ufffd".encode())
    if not faults or len(_UTF8_SEQUENCE.findall(data)) > 3 * faults:
        return "utf-8"
    if codec:
        return codec
    # Western text has lone accented letters, on which statistical detection guesses badly; other scripts have runs.
    if sum(map(len, _HIGH_RUN.findall(sample))) < len(sample) / 20:
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(sample).best()
    return best.encoding if best else "ascii"


def decode(data: bytes, declared: str | None = None) -> str:
    """The text of a file, with "\\n" for every kind of line end."""
    text = data.decode(_encoding(data, declared), errors="replace").lstrip("\ufeff").rstrip("\x00\x1a")
    sample = text[:_SAMPLE]
    if len(_BINARY.findall(sample)) > max(2, len(sample) / 25):
        raise ReadError("The file is binary, in no format that hoptrail reads. Save it as PDF, DOCX or text.")
    return unify_newlines(text)


def unify_newlines(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """Without the characters that have no appearance (terminal colour codes too), or that cannot be stored."""
    return _UNPRINTABLE.sub("", text)


def repair(text: str) -> str:
    """Undo what converters do to characters. White space is left as it is."""
    if "\x01" in text:
        for cut, whole in _CUT_PUNCTUATION.items():
            text = text.replace(cut, whole)
    if not text.isascii():
        if _MOJIBAKE.search(text):
            from ftfy import fix_encoding

            text = "\n".join(fix_encoding(line) if _MOJIBAKE.search(line) else line for line in text.split("\n"))
        text = _C1_CONTROL.sub(lambda found: found[0].encode("latin-1").decode("cp1252", errors="ignore"), text)
        text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = unicodedata.normalize("NFC", text).replace("\u2011", "-").replace("\u2010", "-")
    return printable(text)


def blank_leaders(text: str) -> str:
    """With spaces for the dots that lead from one cell to the next, so that offsets stay as they are."""
    return _LEADER.sub(lambda found: " " * len(found[0]), text)


def squeeze(text: str) -> str:
    return " ".join(text.split())


def tidy(text: str) -> str:
    """Repaired, with single spaces and no empty lines."""
    return "\n".join(filter(None, map(squeeze, repair(text).split("\n"))))


class LineJoiner:
    """Joins wrapped lines. The document's own words tell "sub-/sidiary" from "long-/term"."""

    def __init__(self, document_text: str) -> None:
        self._text = document_text

    @cached_property
    def _words(self) -> frozenset[str]:
        # The halves of broken words must not vouch for themselves.
        whole = re.sub(r"(?<!\S)\S{1,40}-[ \t]*\n\s*\S+", " ", self._text.lower())
        return frozenset(_WORD.findall(" ".join(set(whole.split()))))

    def before(self, line: str, following: str) -> str:
        """`line` with the ending that it needs for `following` to be appended."""
        if not line.endswith(("-", "—")) or line[-2:-1] in (" ", "-") or following.startswith(("and ", "or ")):
            return line + " "
        head, tail = _LAST_WORD.search(line[-41:]), _WORD.match(following)
        if not head or not tail:
            return line
        first, second = head[0].lower(), tail[0].lower().partition("-")[0]
        if f"{first}-{second}" in self._words:
            return line
        if first + second in self._words:
            return line[:-1]
        compound = first in _HYPHENATED_PREFIXES or (len(second) > 3 and second in self._words)
        return line if compound or not following[0].islower() else line[:-1]
