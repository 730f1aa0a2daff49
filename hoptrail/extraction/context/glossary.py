"""Every way in which one document names its companies, people and agreements, mapped to the fullest name."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from hoptrail.core.facts import Name
from hoptrail.extraction.context.definitions import defined_terms, definitions
from hoptrail.extraction.context.people import People
from hoptrail.extraction.scope import Term
from hoptrail.extraction.structure.chunking import Piece
from hoptrail.extraction.text.fields import records
from hoptrail.extraction.text.lexicon import ORGANIZATION_HEADS
from hoptrail.extraction.text.names import (
    has_legal_form,
    is_generic,
    is_placeholder,
    name_runs,
    person_name,
    tidy,
    type_by_shape,
    without_legal_form,
)
from hoptrail.extraction.text.places import NATIONALITIES, jurisdiction
from hoptrail.extraction.text.titles import agreement_name, find_titles

_WORD = re.compile(r"\w+")
_LONG_FORMS = {"corporation": "corp", "incorporated": "inc", "limited": "ltd", "company": "co"}
_SPELT_OUT = ("Corporation", "Incorporated", "Limited", "Company")
_UNDOTTED = re.compile(r"^([^.,]+ (?:Ltd|LTD|GmbH|Bhd|Pty))\.$")  # these are mostly written with no stop
_LOWER_CASE = re.compile(r"(?<![\w.@/])[a-z]{3,}(?![\w@]|\.\w)")
_ABBREVIATED = re.compile(r"[ -][a-z]{3,}(?: \([\"“]?|, or )([A-Z][A-Za-z]{0,4}[A-Z])s?[\"”]?[),]")


def _key(name: str) -> str:
    """The same for spellings that differ only in case, punctuation or an abbreviated legal form."""
    *parts, last = _WORD.findall(name.lower().replace(".", "")) or [""]
    return "".join([*parts, _LONG_FORMS.get(last, last)])


def _ends_sentence(text: str, start: int, end: int) -> bool:
    if text[end - 1] != "." or not re.match(r"\n| [A-Z]|$", text[end : end + 2]):
        return False
    return bool(re.search(r"(?<!\w)[a-z]+\b[^\n|]*\Z", text[max(start - 60, 0) : start]))


def _initials(name: str) -> str:
    return "".join(word[0] for word in without_legal_form(name).split())


def _first_word(surface: str) -> str:
    return match.group() if (match := _WORD.search(surface)) else ""


class Glossary:
    """Terms by part of the document. An exhibit's own terms come first, then those of the main document."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._pieces = pieces
        self._spans = [list(name_runs(piece.text)) for piece in pieces]
        self._runs = Counter(
            piece.text[start:end] for piece, spans in zip(pieces, self._spans, strict=True) for start, end in spans
        )
        self.companies = Counter(
            {run: count for run, count in self._runs.items() if has_legal_form(run) and not is_placeholder(run)}
        )
        text = "\n".join(piece.text for piece in pieces)
        # The words that the document writes in lower case, and its abbreviations of such words.
        self._ordinary = {*_LOWER_CASE.findall(text), *map(str.lower, _ABBREVIATED.findall(text))}
        self.people = People(pieces, self._spans, self._ordinary)
        self.parties: dict[int, list[Name]] = defaultdict(list)  # the names that each part defines, in order
        self._terms: dict[int, dict[str, dict[str, Term]]] = defaultdict(lambda: defaultdict(dict))
        self._names: dict[str, Name] = {}
        # Where a name ends a sentence, its last full stop may be the sentence's.
        inner = Counter(
            piece.text[start:end]
            for piece, spans in zip(pieces, self._spans, strict=True)
            for start, end in spans
            if not _ends_sentence(piece.text, start, end)
        )
        for run in sorted(
            self.companies,
            key=lambda run: (run.isupper(), not run.endswith(_SPELT_OUT), -inner[run], -self.companies[run], run),
        ):
            written = run if inner[run] else _UNDOTTED.sub(r"\1", run)
            self._names.setdefault(_key(run), Name(text=tidy(written), type="organization"))
        self._by_stem = {_key(without_legal_form(run)): _key(run) for run, _ in reversed(self.companies.most_common())}

    def company(self, written: str, identifier: str = "", *, is_whole: bool = False) -> Name:
        """The fullest name in the document for a company, which from now on carries `identifier`.

        A name that `is_whole` gains no legal form, since that would make it the name of some subsidiary.
        """
        name = self._names.get(_key(written))
        if name is None and is_whole:
            spellings = (run for run, _ in self._runs.most_common() if not run.isupper() and _key(run) == _key(written))
            written = next(spellings, written)
        elif name is None and not has_legal_form(written):
            name = self._names.get(self._by_stem.get(_key(written), ""))
        name = name or Name(text=tidy(written), type="organization")
        if identifier:
            name = name.model_copy(update={"identifier": identifier})
        self._names[_key(name.text)] = name
        return name

    def party(self, written: str, description: str) -> Name:
        is_company = re.search(r"(?i)corporation|company|partnership|place of business|offices?\b", description)
        if not is_company and (person := person_name(written)):
            return self.people.add(Name(text=person, type="person"))
        return self.company(written)

    def define(self, term: Term, part: int = 0) -> None:
        """Add a term, unless the part has it already."""
        if term.name and term.surface == term.name.text:
            term = Term(term.surface, term.name, "name")
        self._terms[part][_first_word(term.surface)].setdefault(term.surface, term)

    def meaning(self, surface: str, part: int) -> Name | None:
        first = _first_word(surface)
        term = self._terms[part][first].get(surface) or self._terms[0][first].get(surface)
        return term.name if term else None

    def used_in(self, piece: Piece) -> list[Term]:
        present = set(_WORD.findall(piece.text))
        found: dict[str, Term] = {}
        for terms in (self._terms[0], self._terms[piece.part]):
            for word in present & terms.keys():
                found.update({surface: term for surface, term in terms[word].items() if surface in piece.text})
        return [found[surface] for surface in sorted(found)]

    def common_in(self, index: int) -> list[str]:
        """The runs of capitalised words in a piece that are made of ordinary words."""
        runs = {self._pieces[index].text[start:end] for start, end in self._spans[index]}
        return sorted(
            run for run in runs if self._ordinary.issuperset(_WORD.findall(run.lower())) and not is_generic(run)
        )

    def read_forms(self) -> None:
        for piece in self._pieces:
            for record in records(piece.text):
                for _, written, name in record.parties():
                    if name.type == "person":
                        name = self.people.add(name)
                        self.define(Term(written, name, "alias" if written != name.text else "name"))
                    else:
                        self.define(Term(written, self.company(name.text, name.identifier), "name"))

    def read_definitions(self, filer: Name | None, *, is_formal: bool) -> None:
        """Take in what the text defines, then the short forms that it uses without defining them."""
        dates: dict[tuple[int, str], set[str]] = defaultdict(set)
        for piece, runs in zip(self._pieces, self._spans, strict=True):
            text = piece.text
            titles = list(find_titles(text))
            for title in titles:
                if title.date:
                    dates[piece.part, title.text].add(title.date)
            spans = [(title.start, title.end, True) for title in titles]
            spans += [
                (start, end, False) for start, end in runs if not any(t.start < end and start < t.end for t in titles)
            ]
            if "(" not in text and ", or " not in text and " mean" not in text:
                continue
            spans.sort()
            names = {title.start: title.name for title in titles}
            for surface, index, via in definitions(text, spans):
                start, end, _ = spans[index]
                name = names.get(start) or self._named(text[start:end], piece.part, is_party=via == "reference")
                if name.type == "agreement" and surface in ("Agreement", "Amendment", "Contract"):
                    continue
                self.define(Term(surface, name, via), piece.part)
                if name.type in ("organization", "person") and name not in self.parties[piece.part][:8]:
                    self.parties[piece.part].append(name)
        for (part, title_text), known in dates.items():
            if len(known) == 1:
                self.define(Term(title_text, agreement_name(title_text, min(known)), "name"), part)
        # A short form that has a legal form of its own ("Springfield LLC") goes first, since others may lead to it.
        for with_form in (True, False):
            for term in list(
                self._short_forms(filer, [run for run in self._runs if (run in self.companies) == with_form])
            ):
                self.define(term)
        for run in self.companies:
            self.define(Term(run, self._names[_key(run)], "name"))
        for term in self.people.terms():
            self.define(term)
        if is_formal:
            for piece in self._pieces:
                for surface in defined_terms(piece.text):
                    if (
                        not self.meaning(surface, piece.part)
                        and not type_by_shape(surface)
                        and surface not in ("Company", "Registrant")
                    ):
                        self.define(Term(surface, None), piece.part)

    def _named(self, written: str, part: int, *, is_party: bool) -> Name:
        if known := self.meaning(written, part):
            return known
        if has_legal_form(written):
            return self.company(written)
        if (person := person_name(written)) and (self.people.knows(person) or is_party):
            return self.people.add(Name(text=person, type="person")) if self.people.knows(person) else Name(text=person)
        return self.company(written) if type_by_shape(written) or is_party else Name(text=tidy(written))

    def _short_forms(self, filer: Name | None, runs: list[str]) -> Iterable[Term]:
        """ "Acme Widgets" and "Acme" for Acme Widgets, Inc., where no other company of the document could be meant."""
        owners: dict[str, set[Name]] = defaultdict(set)
        stems: dict[str, set[Name]] = defaultdict(set)
        for name in {*self._names.values(), *([filer] if filer else [])}:
            parts = without_legal_form(name.text).split()
            stems[_key(" ".join(parts))].add(name)
            for length in range(1, min(len(parts), 4)):
                owners[_key(" ".join(parts[:length]))].add(name)
            if len(parts) > 2 and (form := name.text[len(" ".join(parts)) :].strip(" ,")):
                owners[_key(f"{parts[-1]} {form}")].add(name)  # "Springfield LLC" for Acme Hospital of Springfield, LLC
        for run in runs:
            key = _key(run)
            candidates = stems.get(key) or owners.get(key)
            if not candidates or (run in self.companies and len(run.split()) != 2):
                continue
            if (
                is_generic(run)
                or jurisdiction(run)
                or run in NATIONALITIES
                or (self.people.is_surname(run) and key not in stems)
            ):
                continue
            is_filer = filer in candidates
            if (
                key not in stems
                and not is_filer
                and (run.lower() in self._ordinary or run.lower() in ORGANIZATION_HEADS or len(run) < 3)
            ):
                continue
            if filer and (is_filer or run == _initials(filer.text)):
                yield Term(run, filer, "alias" if key in stems and is_filer else "reference")
            elif len(candidates) == 1:
                (name,) = candidates
                # "Widget SE" may be a product, so only a spelt-out legal form makes "Widget" an alias everywhere.
                is_alias = run in self.companies or (key in stems and not re.search(r" [A-Z]{2}$", name.text))
                fuller = self.meaning(name.text, 0) or name
                yield Term(run, fuller, "alias" if is_alias and fuller == name else "reference")
