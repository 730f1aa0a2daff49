"""The terms that a text defines: (the “Buyer”), (ACM), ", or Acme," and “Bank” means ..."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from hoptrail.extraction.scope import Via
from hoptrail.extraction.text.lexicon import FUNCTION_WORDS, word_set
from hoptrail.extraction.text.names import has_legal_form, is_generic, person_name, without_legal_form
from hoptrail.extraction.text.places import jurisdiction

# The last word of a term that stands for one party.
_PARTY_WORDS = word_set(
    "company corporation parent buyer seller purchaser sub subsidiary acquirer acquiror target executive employee "
    "employer borrower lender agent bank guarantor licensor licensee landlord tenant lessor lessee supplier customer "
    "vendor distributor contractor consultant client issuer registrant trustee partnership partner investor sponsor "
    "manager adviser advisor offeror holdco holdings spinco newco opco topco bidco remainco fund trust group provider "
    "manufacturer reseller plaintiff defendant petitioner respondent debtor stockholder shareholder llc operator firm"
)
_AGREEMENT_WORDS = word_set("agreement amendment indenture contract")
_PARENTHESIS = re.compile(r" ?\(((?:[^()\n]|\([^()\n]{0,40}\)){1,300})\)")
_QUOTED = re.compile(r"[\"“] ?([A-Z0-9][^\"“”\n]{0,60}?)[,.]? ?[\"”]")
_BARE = re.compile(r"(?:(?:the|or|collectively,?|hereinafter) )?([A-Z][\w&./-]*(?: [A-Z0-9][\w&.-]*){0,4})")
_OR = re.compile(
    r",(?: or| referred to as| hereinafter) (?:the )?([A-Z][\w&/-]*(?: [A-Z][\w&-]*){0,3})(?=[,.;)]| and\b)"
)
_DESCRIPTION = re.compile(
    r"(?:,? (?:an?|as|in its capacity|formerly|incorporated|organi[sz]ed|whose|with|having|and (?:all )?its"
    r"|together with|dated|of|by and)\b"
    r"(?:(?!; |, and (?!an? )[A-Z]|[a-z]{4}\. )[^()\n]){0,260})?(?: \([^()\"“\n]{1,60}\))?"
)
_MEANS = re.compile(
    r"[\"“]([A-Z][^\"“”\n]{0,60}?),?[\"”][^.\n]{0,90}? (?:means?|shall mean|refers? to) (?:that certain |the )?"
)
_COLLECTIVE = re.compile(r"\b(?:collectively|together|each)\b(?!,? with its)")


def defined_terms(text: str) -> Iterator[str]:
    """Every term that the text defines in quotation marks, whatever it stands for."""
    for aside in _PARENTHESIS.finditer(text):
        if re.match(r"(?:the|this|an?|each|such|collectively|together)\b", aside[1]):
            yield from _QUOTED.findall(aside[1])
    yield from _MEANS.findall(text)


def definitions(text: str, spans: Sequence[tuple[int, int, bool]]) -> Iterator[tuple[str, int, Via]]:
    """The terms that stand for the names at `spans`: each with the index of its name, and how it stands for it.

    A span is a start, an end, and whether the name is an agreement's.
    """
    starts = {start: index for index, (start, _, _) in enumerate(spans)}
    claimed: set[int] = set()
    for index, (start, end, is_agreement) in enumerate(spans):
        name = text[start:end]
        if jurisdiction(name) or (not is_agreement and is_generic(name)):
            continue
        if (short := _OR.match(text, end)) and is_short_for(short[1], name):
            yield short[1], index, "reference" if is_agreement else "alias"
        described = _DESCRIPTION.match(text, end)
        position = described.end() if described else end
        aside = _PARENTHESIS.match(
            text, end if text.startswith(" (", end) and not text.startswith(" (", position) else position
        )
        aside = aside or _PARENTHESIS.match(text, end + 1 if text.startswith(".", end) else end)
        if not aside or aside.end() in claimed:
            continue
        is_adjacent = aside.start() <= end + 1
        if not is_adjacent and text.startswith(" of ", end) and not person_name(name):
            continue
        quoted = _QUOTED.findall(aside[1].split(" and,")[0].split(", and ")[0].split(" and together")[0])
        bare = _BARE.fullmatch(aside[1])
        if (
            _COLLECTIVE.search(aside[1].split("“")[0].split('"')[0])
            and "subsidiaries" not in aside[1] + text[end : aside.start()]
        ):
            quoted = [term for term in quoted if is_short_for(term, name)]
        for term in quoted or ([bare[1]] if bare else []):
            via = _sort_of(term, name, is_agreement, is_quoted=bool(quoted), is_plain=aside[1][0] in '"“')
            if via and (
                is_adjacent
                or is_agreement
                or has_legal_form(name)
                or via == "alias"
                or text.startswith(", an", end)
                or text.startswith(", a ", end)
            ):
                claimed.add(aside.end())
                yield term, index, via
    for match in _MEANS.finditer(text):
        if (index := starts.get(match.end(), -1)) >= 0:
            start, end, is_agreement = spans[index]
            is_whole = (is_agreement or has_legal_form(text[start:end])) and not text.startswith(("'", "’"), end)
            if is_whole and (via := _sort_of(match[1], text[start:end], is_agreement, is_quoted=True, is_plain=False)):
                yield match[1], index, via


def _sort_of(term: str, name: str, is_agreement: bool, *, is_quoted: bool, is_plain: bool) -> Via | None:
    """How a term stands for a name; None if it stands for something else, such as a deal or a date."""
    parts = [part for part in term.lower().split() if not re.fullmatch(r"[ivx]+|\d+|[a-c]", part)]
    if not parts or term == name or "surviving" in parts:
        return None
    if is_agreement:
        return "reference" if parts[-1] in _AGREEMENT_WORDS or (term.isupper() and is_short_for(term, name)) else None
    if is_short_for(term, name) and not is_generic(term) and "sub" not in parts:
        return "reference" if " " not in term and person_name(name) and name.endswith(term) else "alias"
    if parts[-1] in _PARTY_WORDS and (is_quoted or term in ("Company", "Corporation", "Registrant")):
        return "reference"
    if is_quoted and is_plain and has_legal_form(name) and not is_generic(parts[-1]):
        return "reference"  # a code name, such as “Falcon”
    return None


def is_short_for(short: str, name: str) -> bool:
    """Whether `short` is made of the words of `name`, or of their first letters."""
    if jurisdiction(short) or len(short) < 2 or (short.lower() in FUNCTION_WORDS and not short.isupper()):
        return False
    full = re.findall(r"\w+", name.lower().replace(".", ""))
    parts = re.findall(r"\w+", short.lower().replace(".", ""))
    if not parts or not full or len(short) >= len(name):
        return False
    if set(parts) <= set(full):
        return True
    letters, whole = "".join(parts), "".join(full)
    if letters[0] != whole[0]:
        return False
    if whole.startswith(letters) or letters == "".join(re.findall(r"\w+", without_legal_form(name).lower())):
        return True
    is_abbreviated = sum(character.isupper() for character in short.split()[0]) >= 2 or full[0] == parts[0]
    remaining = iter(whole)
    return (
        is_abbreviated
        and not (len(parts) > 1 and is_generic(parts[-1]) and parts[-1] not in full)
        and all(letter in remaining for letter in letters)
    )
