"""Makes a follow-up stand alone, and puts in the names that the user's notes define. No model is used."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from hoptrail.analysis.figures.vocabulary import Vocabulary, of_kind, tokens_of
from hoptrail.core.figures import Ratio
from hoptrail.graph.query.catalog import Catalog

_OPENER = re.compile(r"^\W*(?:(?:and|but|so|then|also|ok|okay|now)\b\W*)+", re.IGNORECASE)
_ABOUT = re.compile(r"(?:(?:what|how) about |for )?(.+?)\W*", re.IGNORECASE)
_POINTER = re.compile(
    r"\b(?:(?P<person>he|him|his|she|her|th(?:at|is) person)|it|its|they|them|their"
    r"|th(?:at|is) (?:company|firm|entity))\b(?P<of>['’]s)?",
    re.IGNORECASE,
)
_EMPTY_IT = re.compile(r" (?:true|known|the case|possible|correct)\b")
_OF_A_PRONOUN = re.compile(r"(?:is|are|was|were|do|does|did|has|have) (it|he|she|they)\b", re.IGNORECASE)
_SECOND_QUESTION = re.compile(r"\w\W* and (?:who|whom|what|which|where|when|how)\b", re.IGNORECASE)
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_THEN = re.compile(rf"(?:(?:what|how) about )?(?:(?:in|for|during) )?({_YEAR.pattern})\W*", re.IGNORECASE)
_DEFINITIONS = (
    re.compile(r"(?:by|when I say) (?P<word>.+?),? (?:I|we) mean (?P<meaning>.+)", re.IGNORECASE),
    re.compile(r"(?P<word>.+?) (?:means|refers to|stands for|is short for|is our name for|=) (?P<meaning>.+)"),
)


def pointer_in(question: str, catalog: Catalog) -> re.Match[str] | None:
    """The first word that points back to an earlier turn. One that follows a name points to that name."""
    found = next((one for one in _POINTER.finditer(question) if one[0] != "IT"), None)
    if found is None or _EMPTY_IT.match(question, found.end()):
        return None
    if _SECOND_QUESTION.search(_OPENER.sub("", question[: found.start()])):
        return None  # it points into the first question, even if that has no known name
    # Any first word has a capital, so there it takes more than one word to make a name.
    names = [(start, question[start:end]) for start, end, _ in catalog.spot(question) if start <= found.start()]
    is_local = any(" " in name or (start and name[0].isupper()) for start, name in names)
    return None if is_local else found


def dangling(question: str, catalog: Catalog) -> str | None:
    """The pronoun of a question such as "Is it based in Leeds?", which names nobody that it could stand for."""
    bare = _OPENER.sub("", question)
    if not (found := _OF_A_PRONOUN.match(bare)) or _EMPTY_IT.match(bare, found.end()):
        return None
    return None if any(spot.entities[0].type != "place" for spot in catalog.spot(bare)) else found[1]


def with_referent(question: str, pointer: re.Match[str], last: Mapping[str, Any]) -> tuple[str, str] | None:
    """The question with the name that is pointed to, and that name. `last` is what the last turn found."""
    word, rest = pointer[0].lower(), question[pointer.end() :]
    if last.get("is_several") and word.startswith("th"):
        return None  # it may mean all of a list, or any one of it
    # "That firm" is the one just given as the answer, whatever "it" has meant.
    focus = [*(last.get("given", ()) if " " in word else ()), *last["focus"]]
    kinds = ("person",) if pointer["person"] else ("organization", "agreement", "work", "other")
    if (name := next((name for name, kind in focus if kind in kinds), None)) is None:
        return None
    is_possessive = word in ("his", "its", "their") or pointer["of"] or (word == "her" and re.match(r" \w", rest))
    return _tidied(question[: pointer.start()] + name + ("'s" if is_possessive else "") + rest), name


def about_another(question: str, earlier: str, catalog: Catalog) -> str | None:
    """ "And Globex?" or "What about Globex?" asks the earlier question again, of that name."""
    bare = _OPENER.sub("", question)
    about = _ABOUT.fullmatch(bare)
    if not about or (bare == question and about.start(1) == 0):
        return None
    if not (catalog.lookup(about[1]) or catalog.completions(about[1])):
        return None
    names = [spot for spot in catalog.spot(earlier) if spot.entities[0].type != "place"]
    return earlier[: names[0].start] + about[1] + earlier[names[0].end :] if len(names) == 1 else None


def about_another_item(question: str, earlier: str, ratios: Mapping[str, Ratio]) -> str | None:
    """ "What about net income?" asks the earlier question again, of that item. It may bring its own year."""
    bare = _OPENER.sub("", question)
    about = _ABOUT.fullmatch(bare)
    if not about or (bare == question and about.start(1) == 0):
        return None
    new, old = (tokens_of(text, (), Vocabulary(ratios)) for text in (about[1], earlier))
    items, replaced = of_kind(new, "item"), of_kind(old, "item")
    others = {one.text.lower() for one in new if one.kind not in ("item", "period")}
    if len(items) != 1 or len(replaced) != 1 or not others <= {"the", "its", "their", "total", "in", "for"}:
        return None
    again = earlier[: replaced[0].start] + items[0].text + earlier[replaced[0].start + len(replaced[0].text) :]
    return in_another_year(years[0], again) if (years := _YEAR.findall(about[1])) else again


def in_another_year(question: str, earlier: str) -> str | None:
    """ "And in 2015?" asks the earlier question again, of that year."""
    then, years = _THEN.fullmatch(_OPENER.sub("", question.strip())), _YEAR.findall(earlier)
    if not then or len(years) > 1:
        return None
    return _YEAR.sub(then[1], earlier) if years else f"{earlier.rstrip('?. ')} in {then[1]}?"


def with_definitions(question: str, notes: Iterable[str]) -> str:
    """Notes such as '"the target" means Acme Ltd', of which the first for a word holds."""
    done = set()
    for note in notes:
        if defined := next(filter(None, (pattern.fullmatch(note.strip()) for pattern in _DEFINITIONS)), None):
            word, meaning = (defined[part].strip(" \"'“”‘’.") for part in ("word", "meaning"))
            if word and word.casefold() not in done and meaning.casefold() not in question.casefold():
                question = meaning.join(re.split(rf"(?i)(?<!\w){re.escape(word)}(?!\w)", question))
            done.add(word.casefold())
    return question


def _tidied(question: str) -> str:
    bare = _OPENER.sub("", question)
    return bare[:1].upper() + bare[1:]
