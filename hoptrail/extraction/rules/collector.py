"""Where the rules put what they find, and the checks that every fact passes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypedDict, Unpack

from hoptrail.core.facts import OPEN_RELATION, EntityType, Extraction, Fact, Mention, Modality, Name, Relation
from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.parsing.sentence import Sentence
from hoptrail.extraction.scope import Scope
from hoptrail.extraction.text.names import person_name
from hoptrail.extraction.text.stake_wording import qualified_stake, years_of_share

FIELD_CONFIDENCE = 0.95  # a form's field, a cover page, a table's row, a signature
PROSE_CONFIDENCE = 0.85
INFERRED_CONFIDENCE = 0.7  # one party is not in the quote or its heading
OPEN_CONFIDENCE = 0.5
MAJORITY = 50
_SHARE = re.compile(r" \((100|\d\d?(?:\.\d+)?) ?(?:%|per ?cent\.?)\)")


class Details(TypedDict, total=False):
    modality: Modality
    percent: float | None
    role: str | None
    valid_from: str | None
    valid_to: str | None


class Claims:
    """The facts and mentions of one chunk."""

    def __init__(self, text: str, scope: Scope, ontology: Mapping[str, Relation]) -> None:
        self.text, self.scope, self.ontology = text, scope, ontology
        self.mentions: list[Mention] = []
        self._facts: dict[tuple[object, ...], Fact] = {}
        self._types: dict[str, EntityType] = {}
        self._pairs: set[frozenset[str]] = set()
        self._dropped = 0
        self._doubtful: list[Mention] = []
        self._said: set[tuple[str, str, str, str]] = set()
        self.lead_in: tuple[str, list[FoundName]] = (
            scope.lead_in,
            standing(scope.speaker),
        )  # a list's topic, and whose it is
        self.is_wholly_owned = False  # as the lead-in says of all that it lists
        self.headed: list[FoundName] = []  # the company that last had a line to itself
        self.recent_organization: Name | None = None  # the last one that a fact or a sentence was about

    def enter(self, sentence: Sentence) -> None:
        """Record the names of a sentence as mentions. One that only its capitals suggest needs a fact to confirm it."""
        for found in sentence.names:
            surface = self.text[found.start : found.end]
            if found.start == sentence.start and found.name.type == "organization":
                self.recent_organization = found.name
            if surface.lower() not in ("it", "its"):
                mention = Mention(name=found.name, surface=surface, via=found.via)
                (self._doubtful if found.doubtful else self.mentions).append(mention)

    def add(
        self,
        subject: Name,
        relation: str,
        target: Name,
        predicate: str,
        quote: str,
        confidence: float = FIELD_CONFIDENCE,
        **details: Unpack[Details],
    ) -> None:
        if subject.text.lower() == target.text.lower() and subject.scope == target.scope:
            return
        if relation != OPEN_RELATION and relation not in self.ontology:
            return
        if not quote.strip() or quote not in self.text:
            self._dropped += 1
            return
        said = (subject.text, relation, target.text, quote)
        if said in self._said and relation != OPEN_RELATION and not details.get("role"):
            return
        self._said.add(said)
        details = self._as_meant(subject, relation, target, quote, details)
        fact = Fact(
            subject=subject,
            relation=relation,
            object=target,
            predicate=predicate,
            quote=quote.strip(),
            confidence=confidence,
            **details,
        )
        if relation != OPEN_RELATION:
            self._pairs.add(frozenset((subject.text, target.text)))
            self.recent_organization = next((name for name in (subject, target) if name.type == "organization"), None)
            self._types.update({name.text: name.type for name in (subject, target) if name.type != "other"})
        # Rules run from the most exact to the most general, so the first reading of the same words stands.
        key = (
            subject.text,
            relation,
            target.text,
            fact.quote,
            fact.role,
            predicate if relation == OPEN_RELATION else "",
        )
        is_mutual = relation != OPEN_RELATION and self.ontology[relation].symmetric
        if not (is_mutual and (target.text, relation, subject.text, *key[3:]) in self._facts):
            self._facts.setdefault(key, fact)

    def _as_meant(self, subject: Name, relation: str, target: Name, quote: str, details: Details) -> Details:
        if relation in ("OWNS", "SUBSIDIARY_OF"):
            holder = subject if relation == "OWNS" else target
            if wording := qualified_stake(quote, holder.text, details.get("percent")):
                return details | {"percent": None, "role": wording}
        elif relation in ("CUSTOMER_OF", "SUPPLIER_OF", "LENDER_TO"):
            if self.scope.kind == "agreement":  # the contract makes them so, and its "will" is no plan
                return details | {"modality": "asserted"} if details.get("modality") == "planned" else details
            if relation != "LENDER_TO" and (years := years_of_share(quote, subject.text)):
                return details | {"valid_from": years[0], "valid_to": years[-1]}
        return details

    def say(
        self,
        sentence: Sentence,
        subjects: Iterable[FoundName],
        relation: str,
        targets: Iterable[FoundName],
        predicate: str,
        confidence: float = PROSE_CONFIDENCE,
        **details: Unpack[Details],
    ) -> bool:
        """Add what a sentence says of each subject and target that can be of the relation's types."""
        if (known := self.ontology.get(relation)) is None:
            return False
        said, targets, is_formal = False, list(targets), self.scope.is_report or self.scope.kind == "agreement"
        if relation == "PARTY_TO" and self.scope.kind == "agreement":
            # A contract speaks of many agreements that may never be made; one that exists has a date.
            exists = details.get("modality", "asserted") == "asserted"
            targets = [
                found
                for found in targets
                if exists and (found.name.scope[:1].isdigit() or found.name == self.scope.agreement)
            ]
        for subject in subjects:
            for target in targets:
                first, second = (
                    typed(subject, known.subject_types, is_formal=is_formal),
                    typed(target, known.object_types, is_formal=is_formal),
                )
                if first and second:
                    if first.type == "person" != subject.name.type and subject.start == sentence.start:
                        sentence.person = first  # the tagger took her for a company, so "she" would find nobody
                    quote, own = sentence.quote(subject, target), details.copy()
                    if relation == "OWNS" and (share := self._share_after(subject) or self._share_after(target)):
                        own["percent"] = details.get("percent") or share
                    self.add(first, relation, second, " ".join(predicate.split()), quote, confidence, **own)
                    said = True
        return said

    def _share_after(self, found: FoundName) -> float | None:
        """The stake in "Acme (60%)"."""
        share = _SHARE.match(self.text, found.end) if found.end > 0 else None
        return float(share[1]) if share else None

    @property
    def facts(self) -> list[Fact]:
        return list(self._facts.values())

    def just_before(self, sentence: Sentence) -> list[Fact]:
        """The facts that the previous sentence gave."""
        before = self.text[: sentence.start].rstrip()
        return [fact for fact in self._facts.values() if before.endswith(fact.quote)]

    def within(self, sentence: Sentence, *relations: str) -> list[Fact]:
        """The facts of these relations that a sentence has given so far."""
        text = self.text[sentence.start : sentence.end]
        return [fact for fact in self._facts.values() if fact.relation in relations and fact.quote in text]

    def retract(self, facts: list[Fact]) -> None:
        """Take back what a fuller reading of the same words corrects."""
        self._facts = {key: fact for key, fact in self._facts.items() if fact not in facts}
        self._said -= {(fact.subject.text, fact.relation, fact.object.text, fact.quote) for fact in facts}

    def relates(self, first: Name, second: Name) -> bool:
        return frozenset((first.text, second.text)) in self._pairs

    def mention(self, name: Name, surface: str = "") -> Name:
        """Record a name that a rule has read from a field or a cell."""
        if self.scope.meaning(surface) is None:
            self.mentions.append(Mention(name=name, surface=surface or name.text))
        return name

    def result(self) -> Extraction:
        """Everything found, with each name given the type that its part in a fact shows it to have."""

        def settled(name: Name) -> Name:
            kind = self._types.get(name.text, name.type)
            return name if kind == name.type else name.model_copy(update={"type": kind})

        facts = list(self._facts.values())
        mentions = self.mentions + [mention for mention in self._doubtful if mention.name.text in self._types]
        if self._types:
            facts = [
                fact.model_copy(update={"subject": settled(fact.subject), "object": settled(fact.object)})
                for fact in facts
            ]
            mentions = [mention.model_copy(update={"name": settled(mention.name)}) for mention in mentions]
        unique = {(mention.name.text, mention.name.scope, mention.surface): mention for mention in mentions}
        return Extraction(
            about=list(self.scope.about), mentions=list(unique.values()), facts=facts, dropped=self._dropped
        )


def typed(found: FoundName, allowed: tuple[EntityType, ...], *, is_formal: bool = False) -> Name | None:
    """A name as one of the allowed types, or None if it cannot be one. The tagger's guess yields to the wording.

    A formal document gives a person's name in full, or with a title.
    """
    name = found.name
    if found.common and allowed and "place" not in allowed:
        return None
    if not allowed or name.type in allowed:
        return name
    if found.sure or name.type == "agreement" or found.is_quoted:
        return None
    could_be_person = bool(person_name(name.text)) or (name.text.istitle() and name.text.isalpha() and not is_formal)
    for kind in allowed:
        if kind != "agreement" and (kind != "person" or could_be_person):
            return name.model_copy(update={"type": kind})
    return None


def companies(names: list[FoundName]) -> list[FoundName]:
    """The names of a list if it is one of companies; the tagger mistakes some of them, but seldom most."""
    if sum(found.name.type == "organization" for found in names) * 2 < len(names):
        return [found for found in names if found.sure]
    # In such a list, "Best Value" is a company, though both its words are ordinary.
    return [
        replace(found, common=False)
        if len(names) > 2 and (" " in found.name.text or found.name.type == "place")
        else found
        for found in names
    ]


def standing(name: Name | None) -> list[FoundName]:
    """A party that the document supplies, such as its filer, in the form that `say` takes."""
    return [FoundName(-1, -1, name, "reference", sure=True)] if name else []
