"""Facts outside the ontology: whatever the parse says between two names, in the text's own words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hoptrail.core.facts import OPEN_RELATION, Modality
from hoptrail.extraction.parsing.grammar import named_by, subjects_of
from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.parsing.sentence import Sentence
from hoptrail.extraction.rules.collector import OPEN_CONFIDENCE, Claims

if TYPE_CHECKING:
    from spacy.tokens import Token

_MOST_OBJECTS = 12


def read_open_relations(sentence: Sentence, claims: Claims) -> None:
    if sentence.annotation is None or len({found.name.text for found in sentence.names}) < 2:
        return
    # In a business document most such statements are noise, unless both ends are surely companies or people.
    named = [
        found
        for found in sentence.names
        if not claims.scope.kind or (found.sure and found.name.type in ("organization", "person"))
    ]
    for target in named if len({found.name for found in named}) > 1 else ():
        span = sentence.words(target.start, target.end)
        if not span or target.doubtful or (target.via == "reference" and span.root.pos_ == "PRON"):
            continue
        for predicate, words, subjects in _readings(sentence, span.root):
            mode = _modality(predicate)
            # What a contract says its parties shall or shall not do is a duty, not a fact.
            if mode is None or (mode != "asserted" and claims.scope.kind == "agreement"):
                continue
            for subject in subjects[:_MOST_OBJECTS]:
                if subject in named and not subject.doubtful and not claims.relates(subject.name, target.name):
                    quote = sentence.quote(subject, target)
                    claims.add(subject.name, OPEN_RELATION, target.name, words, quote, OPEN_CONFIDENCE, modality=mode)


def _readings(sentence: Sentence, noun: Token) -> Iterator[tuple[Token, str, list[FoundName]]]:
    """The predicate that governs a name, its words, and whom it is said of."""
    for _ in range(_MOST_OBJECTS):
        if noun.dep_ != "conj" and (noun.dep_ != "appos" or sentence.name_at(noun.head)):
            break
        noun = noun.head
    words: list[Token] = []
    head = noun.head
    if noun.dep_ == "pobj":
        words.append(head)
        head = head.head.head if head.dep_ == "conj" else head.head
    elif noun.dep_ not in ("dobj", "attr", "oprd", "dative"):
        return
    if sentence.name_at(head):
        return
    words.append(head)
    if head.pos_ in ("NOUN", "ADJ") and head.dep_ == "dobj":
        head = head.head
        words.append(head)
    elif head.pos_ not in ("VERB", "AUX") and head.dep_ not in ("attr", "appos", "acomp", "conj"):
        return
    words += [child for child in head.rights if child.dep_ == "prt"]
    subjects = subjects_of(sentence, head)
    if head.lemma_ == "be" and len(words) == 1:
        # "Her father was X": the noun says how the two are related.
        role = next((child for child in head.lefts if child.dep_ == "nsubj" and child.pos_ == "NOUN"), None)
        owner = next((child for child in role.lefts if child.dep_ == "poss"), None) if role is not None else None
        if role is None or owner is None:
            return
        words, subjects = [role, head], named_by(sentence, owner)
    yield head, " ".join(word.lower_ for word in sorted(words, key=lambda word: word.i)), subjects


def _modality(predicate: Token) -> Modality | None:
    verb = predicate.head if predicate.dep_ in ("attr", "acomp") else predicate
    helpers = {child.lower_ for child in verb.children if child.dep_ in ("aux", "neg", "mark", "advmod")}
    if helpers & {"if", "whether", "unless", "may", "might", "could", "can", "should", "must"}:
        return None
    if helpers & {"not", "n't", "n’t", "never"}:
        return "negated"
    if "longer" in helpers:
        return "terminated"
    return "planned" if helpers & {"will", "shall", "would", "to"} else "asserted"
