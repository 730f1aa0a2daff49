"""The labelled fields of forms and cover pages."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hoptrail.core.facts import Name
from hoptrail.extraction.text.lexicon import word_set
from hoptrail.extraction.text.names import is_generic, name_runs, person_name, tidy, type_by_shape

FIELD = re.compile(r"^(?P<label>[A-Z][\w ]{1,70}): (?P<value>.+)$", re.MULTILINE)
_NAME_LABELS = (
    "reporting owner name",
    "company conformed name",
    "reporting person name",
    "issuer name",
    "name of person for whose account the securities are to be sold",
)
_SURNAME_FIRST = ("reporting owner name", "company conformed name")
_KEY_LABELS = {
    "reporting owner name": "reporting owner cik",
    "company conformed name": "central index key",
    "reporting person name": "reporting person cik",
    "issuer name": "issuer cik",
}
_SUFFIXES = word_set("jr sr ii iii iv")
_PARTICLES = word_set("van von de del della der la le di da st mc")
_REPORTING_PERSON = re.compile(
    r"(?i:names? of reporting persons?)[.:]?(?:[^\n]{0,12}(?i:i\.?r\.?s|s\.s)[^\n]*)?"
    r"(?:[\s|]+(?i:i\.?r\.?s\.?|s\.s\.)[^\n|]*)?[\s|]+(?P<name>[^\n|]{3,100}?)(?= *(?:\||$|\(?2\)?\.? +(?i:check)))",
    re.MULTILINE,
)
_HELD_BY = re.compile(
    r"(?:(?<!indirectly )(?<!beneficially )held(?: directly| of record)?|directly (?:beneficially )?owned"
    r"|owned (?:directly|of record)) by (?:the )?$"
)
_HOLDS = re.compile(
    r"(?: \([^()]{1,40}\))? (?:directly (?:beneficially )?(?:holds|owns)|(?:holds|owns) (?:directly|of record)"
    r"|is the (?:direct|record) (?:beneficial )?(?:holder|owner)|is the (?:holder|owner) of record)"
)


@dataclass(frozen=True)
class FormRecord:
    """One paragraph of "Label: value" lines."""

    text: str
    fields: list[re.Match[str]]

    def get(self, *labels: str) -> str:
        return next((field["value"] for field in self.fields if field["label"].lower() in labels), "")

    def quote(self, *labels: str) -> str:
        """The lines from the first to the last of some labels."""
        lines = [field for field in self.fields if field["label"].lower() in labels]
        return self.text[lines[0].start() : lines[-1].end()]

    def parties(self) -> Iterator[tuple[str, str, Name]]:
        """Each party that the record names: the label, the name as written, and the name."""
        for label in _NAME_LABELS:
            if written := self.get(label):
                key = self.get(_KEY_LABELS.get(label, "")).lstrip("0")
                is_company = label == "issuer name" or self.get("filing role") in ("Issuer", "Subject company", "Filer")
                name = party_name(
                    written,
                    surname_first=label in _SURNAME_FIRST,
                    is_company=is_company or bool(self.get("state of incorporation")),
                )
                yield label, written, name.model_copy(update={"identifier": f"cik:{key}" if key.isdigit() else ""})


def records(text: str) -> Iterator[FormRecord]:
    for paragraph in text.split("\n\n"):
        if fields := list(FIELD.finditer(paragraph)):
            yield FormRecord(paragraph, fields)


def party_name(written: str, *, surname_first: bool = False, is_company: bool = False) -> Name:
    text = registered_name(written)
    person = person_name(_given_name_first(text) if surname_first else text)
    if person and not is_company and not type_by_shape(text):
        return Name(text=person, type="person")
    return Name(text=text, type="organization")


def registered_name(written: str) -> str:
    """A name without the state that a register appends to it ("ACME CORP /DE/")."""
    return tidy(re.sub(r" ?[/\\][A-Z]{2,3}[/\\]?$", "", written))


def reporting_persons(text: str) -> Iterator[tuple[int, Name]]:
    """Where each cover page of an ownership schedule names its holder."""
    for match in _REPORTING_PERSON.finditer(text):
        written = re.sub(r"\s*(?:\([^)]*\)|[-–]? ?\d\d-\d{7})$", "", match["name"])
        if not is_generic(written) and written[0].isalnum() and not written[0].islower():
            yield match.start(), party_name(written)


def direct_holders(text: str) -> Iterator[str]:
    """Those whom the notes of an ownership form name as the direct or record holders, as written."""
    for line in text.split("\n"):
        for start, end in name_runs(line) if re.search(r"\b(?:held|holds|own(?:s|ed|er)|holder)\b", line) else ():
            if not is_generic(line[start:end]) and (_HELD_BY.search(line, 0, start) or _HOLDS.match(line, end)):
                yield line[start:end]


def _given_name_first(text: str) -> str:
    parts = text.replace(",", " ").split()
    suffixes = [part for part in parts[1:] if part.lower().rstrip(".") in _SUFFIXES]
    parts = [part for part in parts if part not in suffixes]
    length = 1
    while length < len(parts) - 1 and parts[length - 1].lower() in _PARTICLES:
        length += 1
    return " ".join([*parts[length:], *parts[:length], *suffixes])
