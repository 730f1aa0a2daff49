from dataclasses import dataclass

import pytest

from hoptrail.core.facts import OPEN_RELATION, Extraction
from hoptrail.extraction.blocks import Block, ParsedDocument
from hoptrail.extraction.local import LocalExtractor
from hoptrail.extraction.ontology import DEFAULT_ONTOLOGY
from hoptrail.extraction.preparation import Prepared, prepare

COVER = ("FORM 10-K", "Initrode Systems, Inc.", "(Exact name of registrant as specified in its charter)")


@dataclass
class Read:
    prepared: Prepared
    extractions: list[Extraction]

    @property
    def facts(self):
        return [fact for extraction in self.extractions for fact in extraction.facts]

    @property
    def mentions(self):
        return [mention for extraction in self.extractions for mention in extraction.mentions]

    @property
    def claims(self):
        """The ontology facts, each as one line: "Globex OWNS Acme 60% 2020..2022 (planned)"."""
        return {_line(fact) for fact in self.facts if fact.relation != OPEN_RELATION}


def _line(fact):
    parts = [
        f"{fact.subject.text} {fact.relation} {fact.object.text}",
        fact.percent and f"{fact.percent:g}%",
        fact.role and f"as {fact.role}",
        (fact.valid_from or fact.valid_to) and f"{fact.valid_from or ''}..{fact.valid_to or ''}",
        fact.modality != "asserted" and f"({fact.modality})",
    ]
    return " ".join(filter(None, parts))


def _block(part):
    if isinstance(part, Block):
        return part
    if isinstance(part, list):
        return Block("table", rows=[row.split("|") for row in part], header_rows=1)
    return Block("heading", part[2:]) if part.startswith("# ") else Block("paragraph", part)


@pytest.fixture(scope="session")
def document():
    """Build a document from paragraphs, "# headings" and tables (lists of "a|b" rows)."""

    def build(*parts, id="doc", title="", **metadata):
        return ParsedDocument(id, "hash", [_block(part) for part in parts], title, metadata)

    return build


@pytest.fixture(scope="session")
def read(document):
    default = LocalExtractor(DEFAULT_ONTOLOGY)

    def run(*parts, extra=(), **details):
        prepared = prepare(document(*parts, **details))
        extractor = LocalExtractor([*DEFAULT_ONTOLOGY, *extra]) if extra else default
        result = Read(prepared, extractor.extract(prepared.chunks, prepared.scopes))
        assert not any(extraction.dropped for extraction in result.extractions)
        return result

    return run


@pytest.fixture(scope="session")
def report(read):
    """Read some parts as the annual report of Initrode Systems, Inc."""
    return lambda *parts: read(*COVER, *parts)
