"""How written names are compared: folded words, legal forms and acronyms."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from hoptrail.extraction.text.legal_forms import AS_A_FORM, FOLDED_FORMS, FORM_SPELLINGS, SHORT_FORMS, SPELLED_OUT_FORMS

# A run of dotted capitals ("L.P.", "J. R. R.") is one word. A possessive is matched so that it can be left out.
WORD = re.compile(
    r"(?P<word>(?:[A-Z]\. ?){1,8}[A-Z]\.|(?:[A-Za-z]\.){1,8}[A-Za-z]\b|[^\W_](?:[^\W_]|[\u0300-\u036f])*[+#]*|&)"
    r"(?P<possessive>['’][sS]\b)?"
)
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", ".": "", " ": ""})
_LINKING_WORDS = frozenset({"and", "of", "the", "for", "de"})


@lru_cache(maxsize=1 << 16)
def fold(word: str) -> str:
    """One word without case, accents or dots, and with one spelling for each legal form."""
    if not word.isascii():
        word = "".join(char for char in unicodedata.normalize("NFKD", word) if not unicodedata.combining(char))
    word = word.casefold().translate(_PLAIN_LETTERS)
    return FORM_SPELLINGS.get(word, word)


def words(text: str) -> tuple[str, ...]:
    """The folded words of a text, without possessives."""
    return tuple(fold(word) for word, _ in WORD.findall(text))


def squash(parts: Iterable[str]) -> str:
    """Words run together, so that spacing does not matter; but "Fund 1-1" stays apart from "Fund 11"."""
    joined = ""
    for part in parts:
        joined += f" {part}" if joined[-1:].isdigit() and part[:1].isdigit() else part
    return joined


class Written(NamedTuple):
    """A name taken apart. "The Acme Tool Co., Ltd." has the core ("acme", "tool") and the form ("co", "ltd")."""

    words: tuple[str, ...]
    core: tuple[str, ...]
    form: tuple[str, ...]
    stem: str  # the core, squashed
    key: str  # the core and the form, squashed
    article: bool


def parse(text: str) -> Written:
    found = list(WORD.finditer(text))
    plain = tuple(fold(match[1]) for match in found)
    # The possessive stays here: "Marlowe's" the shop is not "Marlowe".
    core = [word + "s" if match[2] else word for word, match in zip(plain, found, strict=True)]
    article = len(core) > 1 and core[0] == "the"
    form: list[str] = []
    while len(core) > 1 + article and (ending := _ending_form(core, text[: found[len(core) - 1].end()])):
        form.insert(0, ending[0])
        del core[-ending[1] :]
    if form and len(core) > 1 + article and core[-1] == "and":
        core.pop()
    if form == ["corp", "inc"]:  # says the same thing twice
        form.pop()
    stem = squash(core[article:]) or text.strip()
    return Written(plain, tuple(core[article:]), tuple(form), stem, stem + "".join(form), article)


def _ending_form(core: list[str], written: str) -> tuple[str, int] | None:
    """The legal form that ends these words, and how many words it takes."""
    for length in (3, 2):
        if len(core) > length and (form := SPELLED_OUT_FORMS.get(tuple(core[-length:]))):
            return form, length
    if core[-1] in FOLDED_FORMS or (core[-1] in SHORT_FORMS and AS_A_FORM.search(written[-10:])):
        return core[-1], 1
    return None


def acronyms(name: Written) -> set[str]:
    """The initials that could stand for a name, with and without those of linking words and the legal form."""
    if len(name.core) < 2:
        return set()
    every = "".join(word[:1] for word in name.core)
    main = "".join(word[:1] for word in name.core if word not in _LINKING_WORDS)
    return {initials + ending for initials in (every, main) for ending in ("", "".join(name.form)[:1])}


def is_drawn_from(short: Written, full: Written) -> bool:
    """Whether a short name is made of a full one's letters, in order and from its start, as "Purchaser" is not."""
    letters = iter(full.key)
    return short.stem[:1] == full.key[:1] and all(letter in letters for letter in short.stem)


def split_qualifier(text: str) -> tuple[str, str]:
    """("Harbour", "1965 film") from "Harbour (1965 film)"; the qualifier is empty where there is none."""
    head, bracket, tail = text.strip().rpartition("(")
    if bracket and head.strip() and tail.endswith(")"):
        return head.strip(), tail[:-1].strip()
    return text.strip(), ""
