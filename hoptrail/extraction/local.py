"""The extractor that needs no key: spaCy's parse and surface rules."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hoptrail.extraction.mentions import find_names, longer_readings
from hoptrail.extraction.scope import Scope
from hoptrail.models.language import PIPELINE, VERSION, load_language
from hoptrail.types import OPEN_RELATION, Chunk, Extraction, Fact, Mention, Relation, digest

if TYPE_CHECKING:
    from spacy.tokens import Doc

RULES_VERSION = "0"


class LocalExtractor:
    def __init__(self, ontology: Sequence[Relation]) -> None:
        self.version = digest(RULES_VERSION, PIPELINE, VERSION, *(relation.model_dump_json() for relation in ontology))

    def extract(self, chunks: Sequence[Chunk], scopes: Sequence[Scope]) -> list[Extraction]:
        docs = load_language().pipe((chunk.text for chunk in chunks), batch_size=32)
        return [self._extract(chunk, scope, doc) for chunk, scope, doc in zip(chunks, scopes, docs, strict=True)]

    def _extract(self, chunk: Chunk, scope: Scope, doc: Doc) -> Extraction:
        text = chunk.text
        names = find_names(text, doc, scope)
        found = [*names, *longer_readings(text, names)]
        mentions = dict.fromkeys(Mention(name=f.name, surface=text[f.start : f.end], via=f.via) for f in found)
        at = {offset: f.name for f in names for offset in range(f.start, f.end)}
        facts = []
        for verb in doc:
            if verb.pos_ != "VERB":
                continue
            subjects = [at[c.idx] for c in verb.children if c.dep_.startswith("nsubj") and c.idx in at]
            objects = [(verb.text, c) for c in verb.children if c.dep_ == "dobj"]
            for prep in verb.children:
                if prep.dep_ in ("prep", "agent"):
                    objects += [(f"{verb.text} {prep.text}", c) for c in prep.children if c.dep_ == "pobj"]
            facts += [
                Fact(
                    subject=s,
                    relation=OPEN_RELATION,
                    object=at[o.idx],
                    predicate=p,
                    quote=verb.sent.text,
                    confidence=0.5,
                )
                for s in subjects
                for p, o in objects
                if o.idx in at and at[o.idx] != s
            ]
        return Extraction(about=list(scope.about), mentions=list(mentions), facts=facts)
