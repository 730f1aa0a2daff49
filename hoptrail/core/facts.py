"""What extraction finds in a chunk: names, mentions and facts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from hoptrail.core.values import UserValue, Value

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

EntityType = Literal["person", "organization", "place", "agreement", "work", "other"]

Modality = Literal["asserted", "negated", "planned", "terminated"]

OPEN_RELATION = "RELATED_TO"

DOCUMENT_SCOPE = "@document"

FORMER_NAME = "former name"  # the type, and the scope, of the node that a rename points to


class Relation(UserValue):
    """One relation of the ontology, read as "subject NAME object".

    `phrases` are wordings that stand between subject and object ("licenses technology to", "is a lender to");
    `inverse_phrases` stand between object and subject. `exclusive` says that a subject has one object at a time, so
    that a later fact ends an earlier one. Empty type lists allow any type.
    """

    name: str = Field(pattern=r"^[A-Z][A-Z0-9_]{1,59}$")
    phrases: tuple[str, ...] = ()
    inverse_phrases: tuple[str, ...] = ()
    subject_types: tuple[EntityType, ...] = ()
    object_types: tuple[EntityType, ...] = ()
    exclusive: bool = False
    symmetric: bool = False


class Name(Value):
    """An entity as one document knows it, before resolution across documents."""

    text: str
    type: EntityType = "other"
    # Names with different scopes are namesakes, never one entity by name alone: a title's qualifier ("1965 film"), an
    # agreement's parties, or DOCUMENT_SCOPE for a name that means nothing outside its document ("Customer A").
    scope: str = ""
    identifier: str = ""  # "scheme:value", such as "cik:320193"


class Mention(Value):
    """Words of a chunk that stand for a name."""

    name: Name
    surface: str
    # "name": the name itself. "alias": the document defines `surface` as another name for it ("TSMC").
    # "reference": it means the name only here ("we", "Parent", "Ms. Lee", "she").
    via: Literal["name", "alias", "reference"] = "name"


class Fact(Value):
    """A claim in a chunk, with the words that make it."""

    subject: Name
    relation: str
    object: Name
    predicate: str
    quote: str
    confidence: float
    extractor: str = "local"
    # A post or stake that has ended is "asserted" with a `valid_to`; "terminated" is an ending with no period (a
    # resignation, "former", a deal called off), dated by `valid_to` where the text says when.
    modality: Modality = "asserted"
    percent: float | None = None
    role: str | None = None
    valid_from: str | None = None
    valid_to: str | None = None


class CachedReply(Value):
    """A model's reply about a chunk, kept as it came so that it outlasts a change of the local rules."""

    key: str  # of the chunk and of all that the model was told
    reply: str  # JSON; empty if the model declined
    by: str = "claude"  # the `extractor` of its facts
    mentions: int = 0  # how many of the extraction's, at the end, come from it
    dropped: int = 0  # its facts that the chunk does not bear out


class Extraction(Value):
    """All that was found in one chunk."""

    pending: str = ""  # until the chunk is extracted, its scope as JSON; it must stay the first field
    about: list[Name] = []
    mentions: list[Mention] = []
    facts: list[Fact] = []
    dropped: int = 0  # facts whose quote was not in the chunk
    paid: CachedReply | None = None


@dataclass(frozen=True)
class Analysis:
    """The costly part of a chunk, ready to store. `key` covers all that it depends on."""

    key: str
    extraction: str  # JSON
    vector: NDArray[np.float32] | None  # None until the chunk is embedded
    gloss: str = ""  # a model's sentence on the chunk's place in its document; searched, and never quoted

    @property
    def is_pending(self) -> bool:
        return self.extraction.startswith('{"pending":"{')
