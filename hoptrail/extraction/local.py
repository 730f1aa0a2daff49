"""The extractor that needs no key: spaCy's parse and surface rules."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from hoptrail.core.documents import Chunk, table_of
from hoptrail.core.facts import Extraction, Mention, Relation
from hoptrail.core.values import digest
from hoptrail.extraction.blocks import EARLIER_MESSAGE
from hoptrail.extraction.parsing.mentions import find_names, longer_readings
from hoptrail.extraction.parsing.references import read_sentences
from hoptrail.extraction.parsing.sentence import Sentence
from hoptrail.extraction.rules.agreements import read_agreements
from hoptrail.extraction.rules.auditors import read_auditors
from hoptrail.extraction.rules.capacities import read_capacities, read_undertakings
from hoptrail.extraction.rules.clauses import read_clauses
from hoptrail.extraction.rules.collector import Claims
from hoptrail.extraction.rules.deals import read_deals
from hoptrail.extraction.rules.forms import read_forms
from hoptrail.extraction.rules.identity import read_identity
from hoptrail.extraction.rules.lists import read_lists
from hoptrail.extraction.rules.open_relations import read_open_relations
from hoptrail.extraction.rules.particulars import read_particulars
from hoptrail.extraction.rules.parties import read_parties
from hoptrail.extraction.rules.phrases import PhraseRules
from hoptrail.extraction.rules.posts import read_posts
from hoptrail.extraction.rules.rosters import read_rosters
from hoptrail.extraction.rules.shares import read_shares
from hoptrail.extraction.rules.signatures import read_signatures
from hoptrail.extraction.rules.stakes import read_stakes
from hoptrail.extraction.rules.tables import read_notes, read_tables
from hoptrail.extraction.rules.trade import read_trade
from hoptrail.extraction.scope import Scope
from hoptrail.models.language import PIPELINE, VERSION, load_language

if TYPE_CHECKING:
    from spacy.tokens import Doc

# Raise this with any change to what the rules find, so that stored extractions are made again.
RULES_VERSION = "8"
_BATCH = 32
_WORDY_CELL = 9  # words; a table with no longer cell has no sentence to parse


class LocalExtractor:
    """Mentions and facts from chunks. A chunk's result depends only on its text, its kind and its scope."""

    def __init__(self, ontology: Sequence[Relation]) -> None:
        self.version = digest(RULES_VERSION, PIPELINE, VERSION, *(relation.model_dump_json() for relation in ontology))
        self._ontology = {relation.name: relation for relation in ontology}
        # From the most exact to the most general: the first reading of some words stands.
        self._rules: tuple[Callable[[Sentence, Claims], None], ...] = (
            read_posts,
            read_rosters,
            read_stakes,
            read_shares,
            read_deals,
            read_identity,
            read_agreements,
            read_trade,
            read_undertakings,
            read_auditors,
            PhraseRules(ontology),
            read_clauses,
            read_open_relations,
        )

    def extract(self, chunks: Sequence[Chunk], scopes: Sequence[Scope]) -> list[Extraction]:
        wanted = [_needs_parse(chunk, scope) for chunk, scope in zip(chunks, scopes, strict=True)]
        docs = self._parse([chunk.text for chunk, is_wanted in zip(chunks, wanted, strict=True) if is_wanted])
        return [
            self._extract(chunk, scope, next(docs) if is_wanted else None)
            for chunk, scope, is_wanted in zip(chunks, scopes, wanted, strict=True)
        ]

    def _parse(self, texts: list[str]) -> Iterator[Doc]:
        yield from load_language().pipe(texts, batch_size=_BATCH)

    def _extract(self, chunk: Chunk, scope: Scope, doc: Doc | None) -> Extraction:
        text = chunk.text
        claims = Claims(text, scope, self._ontology)
        names = find_names(text, doc, scope)
        read_forms(claims)
        read_tables(claims, table_of(text) if chunk.kind == "table" else text)
        read_signatures(claims, names)
        read_capacities(claims, names)
        for sentence in read_sentences(text, names, doc, scope):
            claims.enter(sentence)
            read_particulars(sentence, claims)
            read_lists(sentence, claims)
            if sentence.names or scope.person:
                for rule in (read_notes,) if scope.noted(text, sentence.start) else self._rules:
                    rule(sentence, claims)
        read_parties(claims)
        if not scope.kind:
            claims.mentions += [
                Mention(name=found.name, surface=text[found.start : found.end])
                for found in longer_readings(text, names)
            ]
        return without_history(claims.result(), chunk)


def without_history(extraction: Extraction, chunk: Chunk) -> Extraction:
    """What a reply quotes may be the very thing that it corrects, so the graph takes no fact from it."""
    return extraction.model_copy(update={"facts": []}) if chunk.section.startswith(EARLIER_MESSAGE) else extraction


def _needs_parse(chunk: Chunk, scope: Scope) -> bool:
    if chunk.kind != "table" or not scope.kind:
        return True
    rows = chunk.text.split("\n")
    return any(
        cell.count(" ") >= _WORDY_CELL and cell.rstrip().endswith(".") for row in rows for cell in row.split("|")
    )
