"""Ties between entities: ownership, paths and profiles."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from hoptrail.core.display import Displayed
from hoptrail.core.entities import Entity
from hoptrail.core.frames import frame
from hoptrail.core.passages import Citation
from hoptrail.core.values import Value

if TYPE_CHECKING:
    import pandas as pd

UNEXPLAINED = "(unexplained)"


class Link(Value):
    """One claim between two entities, with its best quotes."""

    id: str
    subject: str
    subject_id: str
    relation: str
    predicate: str = ""
    object: str
    object_id: str
    percent: float | None = None
    role: str | None = None
    valid_from: str | None = None
    valid_to: str | None = None
    modality: str = "asserted"
    citations: list[Citation] = []


class Owner(Value):
    owner: str
    owner_id: str
    percent: float | None  # None where no chain has every stake stated
    chains: list[list[str]]  # names, from the owner down to the entity; the largest stakes first
    is_direct: bool
    is_ultimate: bool  # nobody is known to own it
    note: str = ""
    untraced: float = 0.0  # the part of `percent` that none of this owner's known holders accounts for


class Ownership(Value, Displayed):
    entity: Entity
    owners: list[Owner] = []
    stakes: list[Link] = []  # the holdings that were counted, each as "subject OWNS object"
    unexplained: float = 100.0  # the percent that no known holder accounts for
    as_of: str | None = None

    @property
    def table(self) -> pd.DataFrame:
        """The owners, and a last row for the unexplained remainder if there is one."""
        rest = Owner(
            owner=UNEXPLAINED, owner_id="", percent=self.unexplained, chains=[], is_direct=False, is_ultimate=True
        )
        return frame([*self.owners, *([rest] if self.unexplained > 0 else [])], " ".join(Owner.model_fields))


class Paths(Value, Displayed):
    source: Entity
    target: Entity
    paths: list[list[Link]] = []  # each from `source` to `target`; a link may point either way
    has_more: bool = False  # there are others as short

    @property
    def table(self) -> pd.DataFrame:
        rows = [{"path": number, **_row(link)} for number, path in enumerate(self.paths, 1) for link in path]
        return frame(rows, f"path {_LINK_COLUMNS}")


class Moment(Value):
    date: str
    event: str
    citation: Citation


class Profile(Value, Displayed):
    entity: Entity
    links: list[Link] = []  # every claim that it is party to, planned and ended ones too
    timeline: list[Moment] = []
    documents: list[str] = []

    @property
    def table(self) -> pd.DataFrame:
        return frame([_row(link) for link in self.links], _LINK_COLUMNS)


_LINK_COLUMNS = "subject relation object predicate percent role valid_from valid_to modality quote location"


def _row(link: Link) -> dict[str, Any]:
    return {"quote": None, "location": None, **dict(link), **dict(link.citations[0] if link.citations else {})}
