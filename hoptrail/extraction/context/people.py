"""The people of one document: their fullest names, and whom a surname means."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set

from hoptrail.core.facts import Name
from hoptrail.extraction.scope import Term
from hoptrail.extraction.structure.chunking import Piece
from hoptrail.extraction.text.lexicon import POST
from hoptrail.extraction.text.names import is_department, person_name, surname

_MOST_NAMESAKES = 20  # past this, a surname alone points to nobody
TITLED = re.compile(
    r"\b(?:Mr|Mrs|Ms|Dr|Prof|Messrs)\.? ((?:[a-z]{2,3} )?[A-ZÀ-Þ][^\W\d]+(?:[-'’](?!s\b)[^\W\d]+)?)(?! [A-Z])"
)
_BEFORE_PERSON = re.compile(r"(?:/[sS]/|Name:|\b(?:Mr|Mrs|Ms|Dr|Prof|Sir|Dame)\.?|\bsaid|\byou,)[ |]*$")
_AFTER_PERSON = re.compile(
    rf"(?:,| \|| [-–—]|\n\n?) ?(?:(?:age )?[2-9]\d[ ,]|{POST})|, an individual| \([\"“]?(?:the )?[\"“]?"
    r"(?:Executive|Employee)"
)


class People:
    def __init__(self, pieces: Sequence[Piece], spans: Sequence[Sequence[tuple[int, int]]], ordinary: Set[str]) -> None:
        titled = {name.split()[-1] for piece in pieces for name in TITLED.findall(piece.text)}
        self._written: dict[str, str] = {}
        shaped: dict[str, str | None] = {}
        certain: set[tuple[str, str]] = set()
        for piece, runs in zip(pieces, spans, strict=True):
            for start, end in runs:
                if " " not in (run := piece.text[start:end]):
                    continue
                if run not in shaped:
                    shaped[run] = None if is_department(run) else person_name(run)
                if not (name := shaped[run]):
                    continue
                self._written[run] = name
                if surname(name) in titled or _BEFORE_PERSON.search(piece.text, max(0, start - 8), start):
                    certain.add(_ends(name))
                elif set(run.lower().split()) <= ordinary:
                    continue
                elif _AFTER_PERSON.match(piece.text, end) and not re.search(
                    r"\b(?:of|at|for|,) $", piece.text[max(0, start - 5) : start]
                ):
                    certain.add(_ends(name))
        self._spellings: dict[tuple[str, str], set[str]] = defaultdict(set)
        for name in self._written.values():
            self._spellings[_ends(name)].add(name)
        self._fullest: dict[str, Name] = {}
        self._by_surname: dict[str, dict[Name, None]] = defaultdict(dict)
        for group in (self._spellings[ends] for ends in sorted(certain)):
            # "John A. Roe" and "John B. Roe" are two people, and "John Roe" could be either; likewise father and son.
            is_one = (
                len({_middle(name) for name in group} - {""}) < 2
                and len({name.endswith(surname(name)) for name in group}) < 2
            )
            for name in sorted(group):
                self._register(name, Name(text=max(sorted(group), key=_fullness) if is_one else name, type="person"))

    def _register(self, spelling: str, person: Name) -> None:
        self._fullest[spelling] = person
        self._by_surname[surname(person.text)][person] = None

    def add(self, person: Name) -> Name:
        """Take in a person whom a form or a definition names, and return the name by which the document knows them."""
        known = self._fullest.get(person.text)
        if known and not person.identifier:
            return known
        for spelling in (person.text, *self._spellings[_ends(person.text)]):
            if _middle(spelling) in ("", _middle(person.text)):
                if earlier := self._fullest.get(spelling):
                    self._by_surname[surname(earlier.text)].pop(earlier, None)
                self._register(spelling, person)
        return person

    def knows(self, name: str) -> bool:
        return name in self._fullest

    def is_surname(self, word: str) -> bool:
        return bool(self._by_surname.get(word))

    def terms(self) -> Iterator[Term]:
        for run, name in self._written.items():
            if person := self._fullest.get(name):
                yield Term(run, person, "name" if run.lower() == person.text.lower() else "alias")

    def titled_terms(self, text: str, recent: Sequence[Name]) -> list[Term]:
        """ "Ms. Roe" as the only Roe of the document, else the one that this text or the text before it names."""
        terms = {}
        for match in TITLED.finditer(text):
            known = self._by_surname.get(match[1].split()[-1], {})
            namesakes = list(known) if len(known) <= _MOST_NAMESAKES else []
            if len(namesakes) > 1:
                namesakes = _likeliest(namesakes, match.group(), text, recent)
            if len(namesakes) == 1:
                terms[match.group()] = Term(match.group(), namesakes[0])
        return list(terms.values())


def _likeliest(namesakes: list[Name], titled: str, text: str, recent: Sequence[Name]) -> list[Name]:
    # Of a couple, "Mr." is not the one whose given name looks like a woman's, and the other way round.
    gender = {"Mr": False, "Mrs": True, "Ms": True}.get(re.split(r"\W", titled)[0])
    fitting = [
        name for name in namesakes if name.text.split()[0].endswith(("a", "ie", "ine", "elle", "ette")) == gender
    ]
    namesakes = fitting or namesakes
    return (
        [name for name in namesakes if name.text in text] or [name for name in namesakes if name in recent] or namesakes
    )


def _fullness(name: str) -> tuple[int, int]:
    return len(name), sum(map(str.islower, name))


def _ends(name: str) -> tuple[str, str]:
    return name.split()[0].lower(), surname(name).lower()


def _middle(name: str) -> str:
    parts = name[: name.rfind(surname(name))].split()
    return parts[1][0].lower() if len(parts) > 1 else ""
