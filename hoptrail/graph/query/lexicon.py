"""The phrases by which entities are found, in a name that a user types or in running text."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from hoptrail.core.facts import DOCUMENT_SCOPE, FORMER_NAME
from hoptrail.extraction.text.lexicon import word_set
from hoptrail.graph.names import WORD, fold, parse, split_qualifier, words
from hoptrail.graph.resolution.occurrences import Occurrence, grouped

if TYPE_CHECKING:
    import pyarrow as pa

    from hoptrail.graph.resolution.entities import Resolved

_STOP_WORDS = word_set(
    "a about after all also an and any are as at be been before both but by can co corp did do does each for from had "
    "has have he her here him his how i if in inc into is it its ltd may me more most mr mrs ms my name no not of on "
    "one or other our out over she so some such than that the their them then there these they this those to under up "
    "us was we were what when where which while who whom whose why will with would yes you your"
)


# Under one phrase, the likeliest entity comes first.
LEXICON_TIES = [
    *((name, "descending") for name in ("about", "written", "mentions")),
    ("entity", "ascending"),
    ("key", "ascending"),
]


class LexiconEntry(NamedTuple):
    entity: int  # its row in the table of entities
    written: bool  # a document writes the name so; otherwise it is a shortening that a reader might use
    about: bool
    mentions: int


def lexicon_rows(entities: Sequence[Resolved]) -> list[tuple[str, str, int, bool, bool, int]]:
    """Each row points to an entity by its place in `entities`."""
    rows = []
    for index, entity in enumerate(entities):
        if entity.type == FORMER_NAME:  # the name finds the company that bore it
            continue
        about = any(use.about for use in entity.members)
        spellings = grouped((f"{use.text}\n{use.scope}", use) for use in entity.members)
        found: dict[tuple[str, str], tuple[bool, int]] = {}
        for uses in spellings.values():
            for phrase, key, written, mentions in _phrases(uses, entity.type):
                names = (" ".join(phrase), key)
                was_written, count = found.get(names, (False, 0))
                found[names] = (written or was_written, count + mentions)
        rows += [(*names, index, written, about, count) for names, (written, count) in found.items()]
    return rows


def _phrases(uses: list[Occurrence], kind: str) -> Iterator[tuple[tuple[str, ...], str, bool, int]]:
    """The words, key, `written` and `mentions` of each way to find one spelling of a name."""
    use, name = uses[0], uses[0].written
    yield name.words, name.key, True, sum(each.mentions for each in uses)
    if name.article and kind not in ("work", "other"):
        yield name.words[1:], name.key, True, 0
    core = name.words[name.article : name.article + len(name.core)]
    for kept in range(len(name.form)):
        yield core + name.form[:kept], name.stem + "".join(name.form[:kept]), False, 0
    for person in {each.person for each in uses if each.person}:
        for parts in ((person.first, person.last), (person.first, *person.middle, person.last)):
            yield parts, "".join(parts), False, 0
    if use.scope not in ("", DOCUMENT_SCOPE):
        yield name.words + words(use.scope), parse(f"{use.text} ({use.scope})").key, True, 0
    if not name.form and any(each.about for each in uses):
        title = split_qualifier(use.text)[0]
        for short in {title, title.partition(", ")[0]} - {use.text}:
            yield words(short), parse(short).key, False, 0


class LexiconMatch(NamedTuple):
    start: int
    end: int
    entries: list[LexiconEntry]


class Lexicon:
    def __init__(self, table: pa.Table) -> None:
        self._table = table
        self._seen: dict[str, list[LexiconEntry]] = {}

    @cached_property
    def _phrases(self) -> list[str]:
        return list(self._table["phrase"].to_pylist())

    @cached_property
    def _openings(self) -> set[str]:
        return {" ".join(phrase.split(" ", 2)[:2]) for phrase in self._phrases}

    @cached_property
    def _columns(self) -> list[list[int]]:
        return [self._table[name].to_pylist() for name in LexiconEntry._fields]

    @cached_property
    def _rows_by_key(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, key in enumerate(self._table["key"].to_pylist()):
            rows.setdefault(key, []).append(row)
        return rows

    def _entry(self, row: int) -> LexiconEntry:
        return LexiconEntry._make(column[row] for column in self._columns)

    def with_key(self, key: str) -> list[LexiconEntry]:
        return [self._entry(row) for row in self._rows_by_key.get(key, ())]

    def beginning_with(self, text: str) -> list[LexiconEntry]:
        """The phrases that start with these whole words and go on."""
        start = " ".join(words(text))
        rows = range(bisect_left(self._phrases, f"{start} "), bisect_left(self._phrases, f"{start}!"))
        return [self._entry(row) for row in rows] if start else []

    def _with_phrase(self, phrase: str) -> list[LexiconEntry]:
        if phrase not in self._seen:
            rows = range(bisect_left(self._phrases, phrase), bisect_right(self._phrases, phrase))
            self._seen[phrase] = [self._entry(row) for row in rows]
        return self._seen[phrase]

    def scan(self, text: str) -> list[LexiconMatch]:
        """The leftmost-longest phrases in a text. A title wins over a name that overlaps it and is no longer."""
        tokens = list(WORD.finditer(text))
        folded = [fold(token[1]) for token in tokens]
        openings = self._openings
        found: dict[int, tuple[int, LexiconMatch]] = {}
        for at, (word, following) in enumerate(pairwise([*folded, ""])):
            # Most words start no name; a set says so faster than a search of the phrases.
            alone = word in openings and not tokens[at][1].islower()
            if (alone or f"{word} {following}" in openings) and (longest := self._longest(folded, at)):
                length, phrase = longest
                start, end = tokens[at].start(), tokens[at + length - 1].end(1)
                if text[start:end].islower():
                    continue
                entries = self._with_phrase(phrase)
                if phrase in _STOP_WORDS and not _is_meant_as_name(text, start, end, entries[0].about):
                    continue
                if text[end : end + 1] == ")" and "(" in text[start:end]:
                    end += 1
                found[at] = length, LexiconMatch(start, end, entries)

        matches, free = [], 0
        for at, (length, match) in found.items():
            overlapping = [found[other] for other in range(at + 1, at + length) if other in found]
            beaten = overlapping and any(size >= length and other.entries[0].about for size, other in overlapping)
            if at >= free and (match.entries[0].about or not beaten):
                matches.append(match)
                free = at + length
        return matches

    def _longest(self, folded: list[str], at: int) -> tuple[int, str] | None:
        phrases, longest, phrase, row = self._phrases, None, "", 0
        for end in range(at, len(folded)):
            phrase = f"{phrase} {folded[end]}" if phrase else folded[end]
            row = bisect_left(phrases, phrase, row)
            if row == len(phrases) or not phrases[row].startswith(phrase):
                break
            if phrases[row] == phrase:
                longest = end - at + 1, phrase
        return longest


def _is_meant_as_name(text: str, start: int, end: int, is_title: bool) -> bool:
    """Whether a stop word is a name here: it is in capitals, or is a title and does not just open a sentence."""
    if end - start == 1:
        return False
    before = text[max(start - 4, 0) : start].rstrip()
    return text[start:end].isupper() or (is_title and bool(before) and before[-1] not in ".?!:")
