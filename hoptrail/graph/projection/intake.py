"""What some documents bring to the graph, before anything is resolved: their uses, links and statements."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from hoptrail.core.documents import Chunk, Manifest
from hoptrail.core.facts import FORMER_NAME, Extraction, Fact, Mention, Name
from hoptrail.graph.resolution.occurrences import Occurrence, Parser, Seen
from hoptrail.graph.resolution.rules import RENAME
from hoptrail.graph.resolution.rulings import fact_key
from hoptrail.graph.resolution.traits import stated_traits
from hoptrail.graph.tables.splicing import number

_QUOTE_MARGIN = 100


@dataclass
class Intake:
    manifests: Mapping[str, Manifest]
    rejected: Collection[str]
    parser: Parser
    chunks: list[tuple[str, str]] = field(default_factory=list)
    links: list[tuple[str, int, bool]] = field(default_factory=list)
    statements: list[tuple[Any, ...]] = field(default_factory=list)
    facts: dict[tuple[str, int], Fact] = field(default_factory=dict)  # of the statements, to save parsing them again
    _uses: dict[tuple[str, ...], Occurrence] = field(default_factory=dict)

    def read(self, chunks: Iterable[tuple[Chunk, Extraction]]) -> None:
        """Each document's chunks must come in their order."""
        for chunk, extraction in chunks:
            document = chunk.document_id
            self.chunks.append((chunk.id, document))
            mentioned = [self._of_mention(chunk, mention) for mention in extraction.mentions]
            for name in extraction.about:
                use = self._of_name(document, name)
                use.about = True
                self.links.append((chunk.id, use.id, True))
            kept = []
            for place, fact in enumerate(extraction.facts):
                subject, target = self._of_name(document, fact.subject), self._of_name(document, fact.object)
                mentioned += [subject, target]
                if (key := fact_key(fact, subject, target)) not in self.rejected:
                    self.facts[chunk.id, place] = fact
                    where = document, chunk.position, chunk.id, place, chunk.page_of(fact.quote)
                    # A rename makes one entity of its two names, so its edge goes to a node for the old name alone.
                    labels = [Name(text=target.text, scope=FORMER_NAME)] if fact.relation == RENAME else []
                    for end in (target, *(self._of_name(document, label) for label in labels)):
                        what = subject.id, end.id, fact.relation, fact.modality == "asserted", key
                        self.statements.append((*where, *what, fact.model_dump_json(exclude_defaults=True), 0, []))
                    kept.append(fact)
            for name, trait in stated_traits(chunk, extraction.mentions, kept):
                self._uses[document, name.text, name.scope, name.identifier].traits |= {trait}
            self.links += [(chunk.id, use.id, False) for use in dict.fromkeys(mentioned)]

    def seen(self) -> list[Seen]:
        return [use.seen() for use in self._uses.values()]

    def _of_name(self, document: str, name: Name) -> Occurrence:
        key = (document, name.text, name.scope, name.identifier)
        if (use := self._uses.get(key)) is None:
            use = self._uses[key] = Occurrence(number(*key), *key, self.parser.name(name.text))
            subject = self.manifests[document].subject
            use.filer = bool(subject) and self.parser.name(subject).key == use.written.key
        use.votes[name.type] = use.votes.get(name.type, 0) + 1
        return use

    def _of_mention(self, chunk: Chunk, mention: Mention) -> Occurrence:
        use = self._of_name(chunk.document_id, mention.name)
        if mention.via != "reference" and mention.surface != use.text and mention.surface.strip():
            use = self._second_name(use, mention, chunk)
        use.mentions += 1
        return use

    def _second_name(self, full: Occurrence, mention: Mention, chunk: Chunk) -> Occurrence:
        key = (full.document, mention.surface, full.scope, "", full.text, full.identifier)
        if (use := self._uses.get(key)) is None:
            use = self._uses[key] = Occurrence(
                number(*key), *key[:4], self.parser.name(mention.surface), stands_for=full
            )
        if mention.via == "alias" and not use.defined:
            use.defined = True
            use.quote = _definition(mention.surface, chunk.text)
        return use


def _definition(alias: str, text: str) -> str:
    """The words that lead up to an alias where it is defined, which is in brackets or quotes, or after "or"."""
    defining = re.search(rf"[(“\"]{re.escape(alias)}[)”\"]|\bor {re.escape(alias)}\b", text)
    end = defining.end() if defining else text.find(alias) + len(alias)
    start = text.rfind(" ", 0, max(end - len(alias) - _QUOTE_MARGIN, 0)) + 1
    return text[start : end + (text[end : end + 1] == ")")]
