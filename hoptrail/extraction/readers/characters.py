"""Bytes to clean text: encodings, ligatures, control characters and words broken at a line's end."""

from __future__ import annotations

import re
import unicodedata
from functools import cached_property

import chardet

from hoptrail.core.errors import ReadError

# Among all that chardet knows, a short Western file is too often taken for a DOS or a Baltic one.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman", "iso-8859-2", "koi8-r"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "euc_jis_2004", "iso2022_jp_2", "gb18030", "big5hkscs", "cp949"),
)
_UNPRINTABLE = re.compile(
    "\x1b\\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff\ufffe\uffff\ud800-\udfff]"
)
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_POUND = re.compile(r"(?<!\w)Ł(?=\d)")  # one byte is both, in the Western and the Central European code page
_C1_CONTROL = re.compile("[\x80-\x9f]")
_MOJIBAKE = re.compile("[ÃÂ][\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]|â[€\x80]")
# Some mail gateways cut U+20xx punctuation to two bytes, of which the first is \x01.
_CUT_PUNCTUATION = {"\x01,": "’", "\x01&": "“", "\x018": "”", "\x01)": "–", "\x01*": "—", "\x01+": "‘"}
_LEADER = re.compile(r"\.{5,}|\.(?: \.){4,}")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)?")
_LAST_WORD = re.compile(r"[^\W\d_]{1,40}(?=-$)")
_HYPHENATED_PREFIXES = frozenset({"non", "self", "co", "anti", "cross", "wholly", "well", "third", "vice"})


def decode(data: bytes) -> str:
    """The text of a file, with "\\n" for every kind of line end."""
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise ReadError("The file is binary, in no format that hoptrail reads. Save it as PDF, DOCX or text.")
    return unify_newlines(data.decode(encoding, errors="replace").lstrip("\ufeff").rstrip("\x00\x1a"))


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
        text = _POUND.sub("£", text)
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
