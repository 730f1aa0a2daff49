"""Finds the companies and parties of documents in a query, by name, short name, ticker or initials."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from hoptrail.core.documents import Manifest
from hoptrail.graph.names import WORD, acronyms, fold, parse, squash
from hoptrail.retrieval.terms import STOP_WORDS

_LONGEST_NAME = 12  # words
_TICKER = re.compile(r"[A-Z]{1,5}(?:\.[A-Z])?")


class Naming(NamedTuple):
    start: int
    end: int
    documents: list[Manifest]


class NameIndex:
    def __init__(self, manifests: Sequence[Manifest]) -> None:
        self._documents: dict[str, list[Manifest]] = defaultdict(list)  # by a name without its legal form
        self._whole: dict[str, set[str]] = defaultdict(set)
        self._starts: dict[str, set[str]] = defaultdict(set)
        self._tickers: dict[str, set[str]] = defaultdict(set)
        self._initials: dict[str, set[str]] = defaultdict(set)
        self._renamed: dict[str, set[str]] = defaultdict(set)
        for manifest in manifests:
            self._add(manifest)
        for stems in self._tickers.values():  # one ticker, so one company under two names
            for stem in stems:
                self._renamed[stem] |= stems

    def find(self, query: str) -> list[Naming]:
        """Leftmost and longest first. Initials and short tickers count only if nothing else names a document."""
        if not self._documents:
            return []
        words = list(WORD.finditer(query))
        is_cased = any(letter.isupper() for letter in query[1:])
        found, guessed, at = [], [], 0
        while at < len(words):
            for length in range(min(_LONGEST_NAME, len(words) - at), 0, -1):
                run = words[at : at + length]
                stems, is_sure = self._meant(run, words[at + length : at + length + 1], query, is_cased)
                if stems:
                    stems = stems.union(*(self._renamed.get(stem, ()) for stem in stems))
                    documents = {one.id: one for stem in sorted(stems) for one in self._documents[stem]}
                    naming = Naming(run[0].start(), run[-1].end(), list(documents.values()))
                    found += [naming] if is_sure else []
                    guessed.append(naming)
                    break
            at += length
        return found or guessed

    def documents_of(self, name: str) -> list[Manifest]:
        return self._documents.get(parse(name).stem, [])

    def _add(self, manifest: Manifest) -> None:
        for name in manifest.names:
            if name != manifest.subject and manifest.kind != "agreement" and _TICKER.fullmatch(name):
                self._tickers[name.replace(".", "")] |= {parse(manifest.subject).stem} if manifest.subject else set()
                continue
            parsed = parse(name)
            core = parsed.core
            self._documents[parsed.stem].append(manifest)
            for key in (parsed.stem, parsed.key):
                self._whole[key].add(parsed.stem)
            for length in range(1, len(core)):
                if core[length - 1] not in STOP_WORDS and len(squash(core[:length])) > 2:
                    self._starts[squash(core[:length])].add(parsed.stem)
            blends = {core[0][:size] + core[1][:2] for size in (2, 3)} if len(core) == 2 else set()  # as in "FedEx"
            spelt = "".join(word if word == "and" else word[0] for word in core)  # as in "P&G"
            for short in acronyms(parsed) | blends | {spelt}:
                self._initials[short] |= {parsed.stem} if len(short) > 1 else set()

    def _meant(
        self, run: Sequence[re.Match[str]], after: Sequence[re.Match[str]], query: str, is_cased: bool
    ) -> tuple[set[str], bool]:
        """The names that these words stand for, and whether that is sure."""
        written = query[run[0].start() : run[-1].end("word")]
        key, capitals = squash(fold(word["word"]) for word in run), sum(map(str.isupper, written))
        if key in STOP_WORDS and capitals < 2:
            return set(), False
        if stems := self._whole.get(key) or (run[-1]["possessive"] and self._whole.get(f"{key}s")):
            # "Target" is a company, and "target" is not, unless the whole query is typed so.
            return (stems, True) if capitals or len(run) > 1 or not is_cased else (set(), False)
        if len(run) == 1 and capitals > 1 and (stems := self._tickers.get(key.upper())):
            return stems, len(key) > 2
        goes_on = after and after[0]["word"].istitle() and query[run[-1].end("word") : after[0].start()] == " "
        stems = self._starts.get(key, set())
        is_one_company = stems and stems <= self._renamed.get(min(stems), set()) | {min(stems)}
        if is_one_company and not goes_on and (written[0].isupper() or not is_cased):
            return stems, written[0].isupper()
        return (self._initials.get(key, set()) if capitals > 1 and " " not in written else set()), False
