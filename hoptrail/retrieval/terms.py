"""Stemmed words, and how rare each is in the corpus."""

from __future__ import annotations

import json
import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import Stemmer

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be been before being between both but by can could did do does
    during each for from had has have he her him his how i if in into is it its many me much my no nor not of on one or
    other our s she should so some such than that the their them then there these they this those through to under up
    us was we were what when where whether which while who whom whose why will with would you your""".split()  # noqa: SIM905
)
WORD = re.compile(r"[^\W_]+")
ACRONYM_PLURAL = re.compile(r"s\b(?<=[A-Z]{2}s)")  # the stemmer leaves "CPUs" as it is
_FIGURE = re.compile(r"(?<![\w.,])(?!(?:19|20)\d\d\b)\d[\d,.]*\b")  # but no year
_JOINED_WORD = re.compile(r"[^\W_]+(?:[&-][^\W_]+)*")
_IDLE_WORDS = STOP_WORDS - {"no", "not", "nor"}
_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))
    with _stemmer_lock:
        return str(_stemmer.stemWord(plain))


@lru_cache(maxsize=4096)
def terms(text: str) -> frozenset[str]:
    """A change here needs a new `RULES_VERSION` of the projection, or stored counts would keep erased words."""
    return frozenset(map(stem, set(WORD.findall(ACRONYM_PLURAL.sub("", text).lower())) - STOP_WORDS))


def telling_words(text: str) -> str:
    """Without figures, punctuation and stop words. "US" and "IT" stay."""
    words = _JOINED_WORD.findall(_FIGURE.sub("", text))
    return " ".join(one for one in words if one.lower() not in _IDLE_WORDS or (one.isupper() and len(one) > 1))


class Rarity:
    """Inverse document frequencies, scaled so that a term of one chunk weighs about 1 in a corpus of any size."""

    def __init__(self, chunks: int, counts: dict[str, int]) -> None:
        self._chunks = chunks
        self._counts = counts

    @classmethod
    def measure(cls, texts: Iterable[str]) -> Rarity:
        counts: Counter[str] = Counter()
        chunks = 0
        for text in texts:
            chunks += 1
            counts.update(terms(text))
        return cls(chunks, counts)

    def changed(self, gone: Iterable[str], added: Iterable[str]) -> Rarity:
        """Without some of the texts that it was measured on, and with others. A term that none has now is dropped."""
        before, after = Counter(gone), Counter(added)
        less, more = Rarity.measure((before - after).elements()), Rarity.measure((after - before).elements())
        counts = Counter(self._counts)
        counts.update(more._counts)
        counts -= Counter(less._counts)
        return Rarity(self._chunks - less._chunks + more._chunks, counts)

    @classmethod
    def load(cls, folder: Path) -> Rarity:
        return cls(*json.loads((folder / "terms.json").read_bytes()))

    def save(self, folder: Path) -> None:
        (folder / "terms.json").write_text(json.dumps([self._chunks, self._counts]))

    def of_count(self, count: int) -> float:
        size = self._chunks + 2
        return math.log(size / min(max(count, 1), size - 1)) / math.log(size)

    def weight(self, words: Iterable[str]) -> float:
        return math.fsum(self.of_count(self._counts.get(term, 1)) for term in words)

    def without_ubiquitous(self, text: str) -> str:
        """Less the words that most chunks have."""

        def is_ubiquitous(word: str) -> bool:
            return any(2 * self._counts.get(term, 0) > self._chunks for term in terms(word))

        return WORD.sub(lambda word: "" if is_ubiquitous(word[0]) else word[0], text)

    def lift(self, term: str, share: float) -> float:
        """How telling it is that this share of some chunks have the term: its part of their divergence from all."""
        return share * math.log(share * (self._chunks + 1) / max(self._counts.get(term, 1), 1))

    def coverage(self, wanted: frozenset[str], found: frozenset[str]) -> float:
        """The share of `wanted`, by weight, that is in `found`."""
        return self.weight(wanted & found) / self.weight(wanted) if wanted else 0.0
