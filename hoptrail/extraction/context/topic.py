"""What a general text, such as an encyclopaedia passage, is about: from its title or its opening words."""

from __future__ import annotations

import re

from hoptrail.core.facts import EntityType, Name
from hoptrail.extraction.scope import Term
from hoptrail.extraction.text.legal_forms import LEGAL_FORM
from hoptrail.extraction.text.lexicon import FUNCTION_WORDS, UPPER, word_set
from hoptrail.extraction.text.names import is_generic, person_name, surname, tidy, type_by_shape
from hoptrail.extraction.text.sentences import sentence_spans

_QUALIFIER = re.compile(r"(.+?) \(([^()]+)\)")
_OPENING = re.compile(
    r"[\"“`' ]*(?P<name>[^\s(][^\n(]{0,110}?)[\"”' ]*"
    r"(?P<aside> ?\((?:[^()\n]|\([^()\n]*\)){0,400}\)|, (?:also|often|commonly|better|or|known|born"
    r"|officially)\b[^\n]{0,160}?,"
    r"(?= (?:is|was) )|(?= (?:is|was|are|were) (?:an?|the|one|born)\b))"
)
_DESCRIPTION = re.compile(r"\b(?:is|was|are|were) (?:an?|the|one of) ([^\n]{0,140})")
_DESCRIPTION_END = re.compile(r" (?:of|in|by|for|from|who|that|which|with|about|on|based|located|and was)\b|\. ")
_COMPANY = re.compile(rf" (?!Company){LEGAL_FORM}")
_CLAUSE_WORD = re.compile(r" (?!with |from |della )(?:[a-z]{4,}|has|had|is|was|are) ")
_LIFE = re.compile(r"\b(?:born|died|née)\b|\d{3,4} ?[-–—] ?[\w ,.]{0,20}\d{3,4}")
_KINDS: dict[EntityType, frozenset[str]] = {
    "work": word_set(
        "film movie album song single novel book series sitcom play opera musical game documentary poem show drama "
        "comedy thriller episode miniseries painting story ep soundtrack magazine newspaper journal"
    ),
    "organization": word_set(
        "company corporation firm band club team university college school bank airline organization organisation "
        "manufacturer party agency label studio subsidiary conglomerate retailer group network institute association"
    ),
    "place": word_set(
        "city town village municipality county district river lake mountain island country state province region "
        "community commune suburb neighborhood settlement township capital park airport"
    ),
    "person": word_set(
        "actor actress director politician singer writer player footballer author composer producer musician poet "
        "painter artist son daughter wife king queen businessman businesswoman lawyer scientist journalist filmmaker"
    ),
}


def find_topic(title: str, text: str) -> tuple[Name | None, list[Term]]:
    """The subject of a text, and the other words by which the text names it."""
    head = text[:900]
    opening = _OPENING.match(head)
    first = tidy(opening["name"]) if opening and _can_open(opening["name"], head[opening.end() :]) else ""
    qualified = _QUALIFIER.fullmatch(title.strip())
    plain, qualifier = (qualified[1], qualified[2]) if qualified else (title.strip(), "")
    if title and not (qualified and len(plain.split()) < 4) and not _is_name(plain, text):
        return None, []
    if not (label := plain or re.split(r" or (?=[A-Z])", first)[0]):
        return None, []
    aside = opening["aside"] if opening and first else ""
    name = Name(
        text=label, type=_type_of(label, qualifier, aside, head if first or label in head else ""), scope=qualifier
    )
    terms = [Term(label, name, "name")]
    if opening and first and opening["name"] != label and _is_variant(first, name):
        # A shorter opening ("Lorch was a ...") may be many people's name, so it is no alias.
        is_alias = len(first.split()) >= max(2, len(label.split()))
        terms.append(Term(opening["name"], name, "alias" if is_alias else "reference"))
    if name.type == "person" and " " in label and not re.search(r",| of ", label):
        terms.append(Term(surname(label), name))
    elif ", " in label and name.type == "place":
        terms.append(Term(label.split(", ")[0], name))
    return name, terms


def _is_variant(opening: str, name: Name) -> bool:
    """Whether the words that open a text are its title in another form, not something that the title mentions."""
    ours, theirs = _content_words(name.text), _content_words(opening)
    if " or " in opening or re.search(r", [a-z]", opening) or not _is_titled(opening):
        return False
    return bool(ours & theirs) and (name.type == "person" or len(ours & theirs) * 3 > len(ours) * 2)


def _content_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower())) - FUNCTION_WORDS


def _is_titled(text: str) -> bool:
    content = [word for word in text.split() if len(word) > 3 and word.lower() not in FUNCTION_WORDS]
    return sum(word[0].islower() for word in content) * 3 <= len(content)


def _can_open(name: str, rest: str) -> bool:
    """Whether the words that open a text name its subject. A title of a work may be any words."""
    if (
        not re.match(rf"[{UPPER}\d¡¿]", name)
        or len(name.split()) > 14
        or re.search(r"[a-z]{4}\. |, an? |, (?:who|which)$", name)
    ):
        return False
    if name.lower() in FUNCTION_WORDS or re.fullmatch(r"(?:The|This|His|Her|Its) [a-z ]+", name):
        return False
    if _COMPANY.search(name) and (
        _CLAUSE_WORD.search(name) or re.search(", [a-z]", name) or len(sentence_spans(name)) > 1
    ):
        return False  # a statement about companies, whose many capitals make it look like a title
    return _described_type(rest) == "work" or (
        _is_titled(name) and not is_generic(name) and not re.match(r"(?:In|On|At|After|Born|As|By|During) ", name)
    )


def _is_name(title: str, text: str) -> bool:
    """Whether a title names a thing, unlike a headline."""
    length = len(title.split())
    if not title or length > 16 or (is_generic(title) and title not in text[:200]):
        return False
    if title.lower() in text[:600].lower() and (len(text) < 4000 or length <= 6):
        return True
    if len(text) < 2500:
        return length <= 12
    return _is_titled(title) and (length <= 4 or title.split()[0] in text[:40].split()[:3])


def _described_type(text: str) -> EntityType | None:
    if not (description := _DESCRIPTION.search(text[:500])):
        return None
    return _type_by_nouns(_DESCRIPTION_END.split(description[1])[0])


def _type_by_nouns(text: str) -> EntityType | None:
    nouns = reversed(re.findall(r"[a-z]+", text.lower()))
    return next((kind for noun in nouns for kind, known in _KINDS.items() if noun in known), None)


def _type_of(label: str, qualifier: str, aside: str, head: str) -> EntityType:
    described = _type_by_nouns(qualifier) or _described_type(head)
    opening = head.removeprefix(f"{label}\n")[:160]
    is_caption = not qualifier and _COMPANY.search(opening) and not _content_words(label) & _content_words(opening)
    if described == "organization" and is_caption:
        described = None  # the title is of a paper, and its first sentence describes some company
    if _LIFE.search(aside) and described not in ("organization", "place") and (described != "work" or "born" in aside):
        return "person"
    if found := described or type_by_shape(label):
        return found
    return "person" if person_name(label) and re.search(r"\b(?:[Hh]e|[Ss]he|[Hh]is|[Hh]er|born)\b", head) else "other"
