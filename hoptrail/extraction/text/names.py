"""Names by their spelling alone: runs of capitalised words, and what their shape says of their type."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from hoptrail.core.facts import EntityType
from hoptrail.extraction.text.dates import FULL_DATE
from hoptrail.extraction.text.legal_forms import LEGAL_FORM
from hoptrail.extraction.text.lexicon import (
    AGREEMENT_HEADS,
    CALENDAR,
    DEPARTMENT_WORDS,
    FUNCTION_WORDS,
    GENERIC_WORDS,
    HONORIFICS,
    MONTHS,
    OF_HEADS,
    ORGANIZATION_HEADS,
    POST,
    TRADE_WORDS,
    UPPER,
    any_of,
    word_set,
)
from hoptrail.extraction.text.sentences import FORM_BEFORE_CLAUSE

_compiled = cache(re.compile)
_REMEMBERED = 4096  # a document repeats the same few names
_WORD = (
    rf"(?:(?:[{UPPER}]\.){{1,4}}(?!\w)|(?:St|Mt|Bros|Jr|Sr)\.|No\. ?\d+"
    rf"|(?:\d{{1,4}}|[a-z]{{1,2}}['’-]?)?[{UPPER}]\w*+(?:[-&/+]\w++|\.(?:com|[A-Z]+)\b|['’](?!s\b|S\b)\w++"
    rf"|- [{UPPER}]\w++)*+)"
)
_PARTICLE = r"(?:&|de|del|della|der|den|di|da|do|dos|du|des|la|le|van|von|bin|ibn|al|el|y|und|et)"
_OF = "|".join(f"(?<={head.title()})|(?<={head.upper()})" for head in sorted(OF_HEADS))
_FORMS = rf"(?:,? {LEGAL_FORM})"
# "Harbor Bank and Trust, Inc." is one name, since what follows "and" could not be a name alone.
_TRADE = rf"(?i:{any_of(TRADE_WORDS)})\b"
_AND_TRADE = rf" (?:and|AND) (?=[A-Z])(?:{_TRADE}(?=(?: {_TRADE}){{0,2}}{_FORMS})|(?i:trust|sons)\b(?! [A-Z]))"
# The commas of "Ash, Birch, Cole & Dunn" and "Ash, Birch & Company" are inside one name.
_SURNAME = rf"(?!(?i:{any_of(FUNCTION_WORDS | GENERIC_WORDS | CALENDAR)}),)[A-Z][a-z]+, "
_PARTNERS = rf"(?=[A-Z]\w+, )(?:(?:{_SURNAME}){{2,4}}(?=[A-Z][a-z]+ & )|{_SURNAME}(?=[A-Z][a-z]+ & Co))"
# Compiled when it is first used: that takes a tenth of a second, and most questions do not need it.
_RUN = (
    rf"(?<![\w&])(?!S/)(?:\d{{5,9}} |{_PARTNERS})?{_WORD}(?:{_FORMS}(?<!, Company)(?<!, Corporation)"
    rf"|{_AND_TRADE}|(?<= N)['’]| {_PARTNERS}{_WORD}| (?:{_PARTICLE} ){{0,2}}{_WORD}|['’]s(?! Company)(?={_FORMS}"
    rf"| {_WORD}, Inc\b)"
    rf"|(?= (?:of|OF) )(?:{_OF}) (?:of|OF) (?:the )?{_WORD}|, (?:Jr|Sr)\b\.?"
    rf"|(?: \((?:{_WORD} ?){{1,3}}\)| \d{{1,4}}\b)(?=(?: {_WORD}){{0,3}}{_FORMS})){{0,14}}+"
)
_LEGAL_END = re.compile(rf"(?<=[\w).])(?:{_FORMS})+$")
_CLOSING_FORM = re.compile(
    rf",? (?!(?:Company|COMPANY|Co\b|CO\b|Limited Part|S\.?[AEL]\b|A[BGS]\b)){LEGAL_FORM}{_FORMS}*+"
)
_POST = re.compile(
    rf"{POST}|(?i:\bboard of (?:directors|trustees|managers)(?: of)?\b)"
    r"|\bBoard of\b(?! (?:Trade|Education|Governors|Regents|Health|Control|Supervisors|Commissioners|Review))"
)
_INNER_BREAK = re.compile(
    rf"(?!{_AND_TRADE})"
    r" (?:AND|OR|BY|TO|IS|AS|IN|ON|FOR|WITH|THAT|SHALL|BETWEEN|AMONG) |-based\b| (?:Non-Executive|Independent"
    r"|Nominee|Age)$"
)
_LABEL = re.compile(r" (?:Name|Title|By|Its|Dated?|Attention|Attn|E-?mail|Address|Facsimile|Telephone):")
# A month that opens a date is no part of a name, and nor is the "Signed" or "Issued" before it.
_DATE_AFTER = re.compile(rf"(?:\b[A-Z][a-z]{{2,}}(?<!Limit)(?<!Incorporat)ed)? {FULL_DATE}")
# A date before a name ("In June 2021 Acme Ltd"), and the word that opens the sentence after one ("Acme S.A. The").
_NOT_OF_NAME = re.compile(
    rf"\b{any_of(MONTHS)} (?:19|20)\d\d "
    rf"|(?<=\.[A-Z]\.) {any_of(word.title() for word in FUNCTION_WORDS if len(word) > 1)}\b"
)
# A signature and the typed name below it: "JANE ROE Jane Roe".
_REPEATED = re.compile(r"(?i)(\w{2,}) (?:\S+ ){1,3}?(?=\1 \S)")
_LITIGANTS = word_set("plaintiff plaintiffs defendant defendants petitioner respondent appellant appellee claimant")
_PIECE = re.compile(r"\S+")
_FOOTNOTE_MARKS = re.compile(r"(?:\s*(?:\(\w?\d{0,2}\)|\[\w{1,2}\]|[*†‡§¹²³⁴⁵⁶⁷⁸⁹®™]),?){1,6}$")
_PERSON = re.compile(rf"(?:{_WORD} (?:(?:{_PARTICLE}) |[\"“(]\w+[\"”)] )*){{1,4}}{_WORD}(?:,? (?:Jr|Sr|II|III|IV)\.?)?")
_DEGREES = re.compile(r"(?:,? (?:Ph\.? ?D|M\.D|MD|J\.D|Esq|CPA|CFA|MBA|[OCKM]BE)\b\.?)+$")
_HONORIFIC = re.compile(rf"^(?i:{any_of(HONORIFICS)})\.? ")
_NUMBERED = re.compile(
    r"(?i:article|section|item|exhibit|schedule|form|note|part|rule|annex) (?:\d|[IVX]+\b)|(?:Q|FY)\d+$"
)
_THING = re.compile(
    r" (?:Shares?|Stock|Notes?|Plans?|Date|Act|Code|Documents?|Program|Facility|Proposal|Transactions?"
    r"|Merger|Acquisition"
    r"|Award|Assets?|Business|Release|Statements?|Report|Policy|Committee|Board|Loans?|Units?|Options?|Rights?|Awards"
    r"|Liabilities|Employees?|Effect|Time|Period)$|^[A-Z]{2,}s$"
)
_PLACEHOLDER = re.compile(
    r"(?:(?:Direct|Indirect) )?(?:Customer|Client|Supplier|Vendor|Distributor|Bank|Company|Party|Bidder|Sponsor|Lender"
    r"|Investor|Individual|Person|Entity|Employee|Fund|Firm) (?:[A-Z]|\d{1,2})|[A-Z] (?:Corp\.?|LLC|Inc\.?|Co\.)"
)


def name_runs(text: str) -> Iterator[tuple[int, int]]:
    """Spans of capitalised words that may be names, cut at posts ("Acme CEO Jane Roe") and after legal forms."""
    for run in _compiled(_RUN).finditer(text):
        start, end = run.span()
        if " " in run.group() or "-based" in run.group():
            cuts = [match.span() for pattern in (_POST, _INNER_BREAK) for match in pattern.finditer(text, start, end)]
            cuts += [match.span() for match in _LABEL.finditer(text, start, end + 1)]
            cuts += [gap.span() for gap in FORM_BEFORE_CLAUSE.finditer(text, start, end + 8) if gap.end() < end]
            cuts += [opening.span() for opening in _NOT_OF_NAME.finditer(text, start, end)]
            if date := _DATE_AFTER.search(text, start, end + 16):
                cuts += [(date.start(), end)] if date.start() < end <= date.end() else []
            if again := _REPEATED.match(text, start, end):
                cuts.append((again.end(), again.end()))
            cuts += [
                (form.end(), form.end())
                for form in _CLOSING_FORM.finditer(text, start, end)
                if not text.startswith((" of ", " OF ", " &", " ("), form.end())
            ]
            for cut_start, cut_end in sorted(cuts):
                if cut_start > start and (piece := trim(text, start, cut_start)):
                    yield piece
                start = max(start, cut_end)
        elif _POST.fullmatch(run.group()):
            continue
        if start < end and (piece := trim(text, start, end)):
            yield piece


def trim(text: str, start: int, end: int) -> tuple[int, int] | None:
    """A span without the function words and honorifics that open it, or None if nothing else is there."""
    for piece in _PIECE.finditer(text, start, end):
        word = piece.group().lower()
        # "Dr Fizz Inc." keeps its first word.
        is_honorific = word.rstrip(".") in HONORIFICS and not type_by_shape(text[piece.start() : end])
        is_litigant = word in _LITIGANTS and piece.end() < end
        if is_honorific or is_litigant or not word.strip(",&.\"“”'`(-–—:"):
            continue
        if piece.start() > start and re.fullmatch(r"\d{1,4},?", word):
            continue
        if word.rstrip(",") in FUNCTION_WORDS and not (piece.group().isupper() and word in ("it", "on", "at", "who")):
            continue
        start = piece.start()
        end = start + len(text[start:end].rstrip(" ,"))
        if text[end - 1] == "." and re.search(r"(?i:llc|llp|plc| lp| sa| nv| bv)\.$", text[start:end]):
            end -= 1
        return start, end
    return None


@lru_cache(_REMEMBERED)
def tidy(name: str) -> str:
    """A name without footnote marks or stray spaces."""
    name = " ".join(name.split())
    return re.sub(r"(?<=\w) ?- (?=\w)", "-", _FOOTNOTE_MARKS.sub("", name[:300]).strip(" ,;:"))


@lru_cache(_REMEMBERED)
def has_legal_form(name: str) -> bool:
    return bool(_LEGAL_END.search(name)) and not is_generic(name)


def without_legal_form(name: str) -> str:
    return _LEGAL_END.sub("", name).rstrip(" &,")


@lru_cache(_REMEMBERED)
def is_generic(name: str) -> bool:
    """Whether the words are a heading, a date or a term of art, not a name."""
    return bool(_NUMBERED.match(name)) or all(
        word in GENERIC_WORDS or word in FUNCTION_WORDS or word in CALENDAR or len(word) < 2 or word.isdigit()
        for word in re.findall(r"\w+", name.lower())
    )


@lru_cache(_REMEMBERED)
def is_department(name: str) -> bool:
    """Whether a name is of a function or a business line, such as "Worldwide Sales"."""
    parts = re.findall(r"\w+", name.lower())
    if not parts or has_legal_form(name):
        return False
    return parts[-1] in ("division", "segment", "unit", "department", "committee") or all(
        part in DEPARTMENT_WORDS or part in GENERIC_WORDS or part in FUNCTION_WORDS for part in parts
    )


def is_thing(name: str) -> bool:
    """Whether a name is by its last word of something that is no company or person: a plan, a law, some shares."""
    return bool(_THING.search(name))


def is_placeholder(name: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(name))


@lru_cache(_REMEMBERED)
def type_by_shape(name: str) -> EntityType | None:
    if has_legal_form(name):
        return "organization"
    parts = name.lower().split()
    if len(parts) > 1 and parts[-1] in AGREEMENT_HEADS:
        return "agreement"
    if len(parts) > 1 and (parts[-1] in ORGANIZATION_HEADS or (parts[1] == "of" and parts[0] in ORGANIZATION_HEADS)):
        return "organization"
    return None


@lru_cache(_REMEMBERED)
def person_name(text: str) -> str | None:
    """`text` as a person's name, without honorific, degrees or capitals throughout; None if it cannot be one."""
    name = _DEGREES.sub("", _HONORIFIC.sub("", tidy(text)))
    if len(name) > 60 or not _PERSON.fullmatch(name) or type_by_shape(name) or _POST.search(name):
        return None
    parts = [part for part in name.lower().replace(",", "").split() if len(part) > 2]
    ordinary = sum(part in GENERIC_WORDS or part in FUNCTION_WORDS or part in ORGANIZATION_HEADS for part in parts)
    # One ordinary word may be a surname ("Page", "Price"), if it comes last.
    if ordinary > (len(parts) > 1 and parts[-1] in ("page", "price", "cash", "day", "law", "gross", "more")):
        return None
    if "&" in name or any(character.isdigit() for character in name):
        return None
    return re.sub(r"\b(?!I[IV]+\b)\w{2,}", lambda word: word.group().capitalize(), name) if name.isupper() else name


def surname(name: str) -> str:
    return re.sub(r",? (?:Jr|Sr|II|III|IV)\.?$", "", name).rsplit(" ", 1)[-1]
