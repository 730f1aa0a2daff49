"""The extractor that needs no key: spaCy's parse and surface rules."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from hoptrail.core.documents import Chunk, table_of
from hoptrail.core.facts import Extraction, Mention, Relation
from hoptrail.core.values import digest
from hoptrail.extraction.blocks import EARLIER_MESSAGE
from hoptrail.extraction.parsing.annotation import Annotation, Stretch, annotate_parts, annotate_whole
from hoptrail.extraction.parsing.mentions import FoundName, find_names, longer_readings
from hoptrail.extraction.parsing.references import read_sentences, sentences_of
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
from hoptrail.models.language import PIPELINE, VERSION

# Raise this with any change to what the rules find, so that stored extractions are made again.
RULES_VERSION = "9"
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
        pairs = list(zip(chunks, scopes, strict=True))
        # General text has a name in most sentences, so all of it is parsed at once.
        general = annotate_whole([chunk.text for chunk, scope in pairs if not scope.kind])
        plain = [find_names(chunk.text, (), scope) if scope.kind else [] for chunk, scope in pairs]
        business = annotate_parts(
            [
                (chunk.text, _with_unsure_names(chunk.text, names))
                for (chunk, scope), names in zip(pairs, plain, strict=True)
                if scope.kind and _has_sentences(chunk)
            ]
        )
        extractions = []
        for (chunk, scope), names in zip(pairs, plain, strict=True):
            annotation = next(general) if not scope.kind else next(business) if _has_sentences(chunk) else None
            if annotation and (annotation.entities or not scope.kind):
                names = find_names(chunk.text, annotation.entities, scope)
            extractions.append(self._extract(chunk, scope, names, annotation))
        return extractions

    def _extract(self, chunk: Chunk, scope: Scope, names: list[FoundName], annotation: Annotation | None) -> Extraction:
        text = chunk.text
        claims = Claims(text, scope, self._ontology)
        read_forms(claims)
        read_tables(claims, table_of(text) if chunk.kind == "table" else text)
        read_signatures(claims, names)
        read_capacities(claims, names)
        for sentence in read_sentences(text, names, annotation, scope):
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


def _with_unsure_names(text: str, names: list[FoundName]) -> list[Stretch]:
    """The sentences in which the tagger has something to decide: a name that is neither known nor ordinary words."""
    unsure = [found.start for found in names if not found.sure and not found.common]
    sentences = sentences_of(text, names) if unsure else ()
    return [(start, end) for start, end in sentences if any(start <= offset < end for offset in unsure)]


def _has_sentences(chunk: Chunk) -> bool:
    if chunk.kind != "table":
        return True
    rows = chunk.text.split("\n")
    return any(
        cell.count(" ") >= _WORDY_CELL and cell.rstrip().endswith(".") for row in rows for cell in row.split("|")
    )
