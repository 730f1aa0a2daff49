"""The unit of entity resolution: one written name in one document."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

from hoptrail.graph.names import Written, parse, words
from hoptrail.graph.people import Person, parse_person
from hoptrail.types import DOCUMENT_SCOPE, Chunk, Manifest, Mention, Name

_QUOTE_MARGIN = 100
# Ties in a vote go to the type that says more.
_TYPE_ORDER = ("other", "work", "place", "agreement", "person", "organization")


@dataclass(eq=False, slots=True)
class Use:
    document: str
    text: str
    scope: str
    identifier: str
    written: Written
    stands_for: Use | None = None  # set for a second name that the document gives to another use
    defined: bool = False  # that second name is an alias, not just a shorter wording
    votes: dict[str, int] = field(default_factory=dict)
    mentions: int = 0
    about: bool = False
    filer: bool = False
    quote: str = ""
    # Filled when all uses are known.
    order: int = 0
    type: str = "other"
    namespace: str = ""  # the scope, folded, and made particular to the document where it is local
    key: str = ""  # equal for names that differ only in how they are written
    person: Person | None = None
    maybe_organization: bool = False
    # Filled by resolution.
    former: bool = False
    rule: str = ""
    joined: Use | None = None


def winning_type(votes: Mapping[str, int]) -> str:
    if len(votes) == 1:
        return next(iter(votes))
    return max(votes, key=lambda kind: (kind != "other", votes[kind], _TYPE_ORDER.index(kind)), default="other")


class Uses:
    """Collects the uses of a corpus. `finish` puts them in an order that does not depend on that of arrival."""

    def __init__(self, manifests: Mapping[str, Manifest]) -> None:
        self._manifests = manifests
        self._uses: dict[tuple[str, ...], Use] = {}
        self._parse = cache(parse)
        self._parse_person = cache(parse_person)

    def of_name(self, document: str, name: Name) -> Use:
        key = (document, name.text, name.scope, name.identifier)
        if (use := self._uses.get(key)) is None:
            use = self._uses[key] = Use(*key, self._parse(name.text))
        use.votes[name.type] = use.votes.get(name.type, 0) + 1
        return use

    def of_mention(self, chunk: Chunk, mention: Mention) -> Use:
        use = self.of_name(chunk.document_id, mention.name)
        if mention.via != "reference" and mention.surface != use.text and mention.surface.strip():
            use = self._second_name(use, mention, chunk)
        use.mentions += 1
        return use

    def _second_name(self, full: Use, mention: Mention, chunk: Chunk) -> Use:
        key = (full.document, mention.surface, full.scope, "", full.text, full.identifier)
        if (use := self._uses.get(key)) is None:
            use = self._uses[key] = Use(*key[:4], self._parse(mention.surface), stands_for=full)
        if mention.via == "alias" and not use.defined:
            use.defined = True
            use.quote = _definition(mention.surface, chunk.text)
        return use

    def finish(self) -> list[Use]:
        uses = [self._uses[key] for key in sorted(self._uses)]
        namesakes: dict[tuple[str, str], list[Use]] = {}
        for order, use in enumerate(uses):
            use.order = order
            if use.scope:
                local = use.scope == DOCUMENT_SCOPE
                use.namespace = f"{DOCUMENT_SCOPE} {use.document}" if local else " ".join(words(use.scope)) or use.scope
            subject = self._manifests[use.document].subject
            use.filer = bool(subject) and not use.stands_for and self._parse(subject).key == use.written.key
            namesakes.setdefault((use.written.key, use.namespace), []).append(use)
        for group in namesakes.values():
            self._classify(group)
        return uses

    def _classify(self, namesakes: list[Use]) -> None:
        """A tagger's types are noisy, so all uses of a name get one type, by vote."""
        votes: dict[str, int] = {}
        for use in namesakes:
            for kind, count in use.votes.items():
                votes[kind] = votes.get(kind, 0) + count
        voted = winning_type(votes)
        # Taggers often take a company for a person or a place, but seldom nearly always.
        often_organization = 4 * votes.get("organization", 0) >= sum(votes.values())
        for use in namesakes:
            name = use.written
            use.type = "organization" if name.form and voted not in ("work", "agreement") else voted
            own_view = len(name.core) == 1 or "organization" in use.votes
            use.maybe_organization = use.type in ("organization", "other") or (often_organization and own_view)
            # In a title the article counts: "The Harbour" and "Harbour" are two films.
            article = "the " if name.article and use.type in ("work", "other") else ""
            # So does the spacing of a place: "East Mere" and "Eastmere" are two towns.
            stem = " ".join(name.core) if use.type == "place" and name.core else name.stem
            use.key = f"{article}{stem}|{' '.join(name.form)}|{use.namespace}"
            if use.type == "person" and not use.stands_for:
                use.person = self._parse_person(use.text)


def _definition(alias: str, text: str) -> str:
    """The words that lead up to an alias where it is defined, which is in brackets or quotes, or after "or"."""
    defining = re.search(rf"[(“\"]{re.escape(alias)}[)”\"]|\bor {re.escape(alias)}\b", text)
    end = defining.end() if defining else text.find(alias) + len(alias)
    start = text.rfind(" ", 0, max(end - len(alias) - _QUOTE_MARGIN, 0)) + 1
    return text[start : end + (text[end : end + 1] == ")")]


def grouped(pairs: Iterable[tuple[str, Use]]) -> dict[str, list[Use]]:
    groups: dict[str, list[Use]] = {}
    for key, use in pairs:
        groups.setdefault(key, []).append(use)
    return groups
