"""An analyst's calls: paths, profiles, screening, themes, and whether an old answer still stands."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

import pandas as pd

from hoptrail.agent.themes import theme_rows
from hoptrail.api.base import Base
from hoptrail.audit import profiles, screening, verification
from hoptrail.core.entities import Entity
from hoptrail.core.frames import frame
from hoptrail.core.links import Paths, Profile
from hoptrail.core.verification import Verification
from hoptrail.extraction.readers.lists import Listed, read_list
from hoptrail.graph.timeline import optional_date
from hoptrail.retrieval.filters import Where

if TYPE_CHECKING:
    import networkx as nx


class AnalyseMethods(Base):
    def paths(
        self,
        source: str | Entity,
        target: str | Entity,
        *,
        relations: Sequence[str] = (),
        as_of: str | date | None = None,
        max_hops: int = 6,
        limit: int = 10,
    ) -> Paths:
        """The shortest chains of facts between two entities, followed in either direction and through no place."""
        when = optional_date(as_of)
        return self._connection.survey(
            lambda shown: profiles.paths(shown, (source, target), relations, when, max_hops, limit)
        )

    def profile(self, name: str | Entity, *, as_of: str | date | None = None) -> Profile:
        """An entity's facts, timeline and documents."""
        return self._connection.survey(lambda shown: profiles.profile(shown, name, optional_date(as_of)))

    def timeline(self, name: str | Entity) -> pd.DataFrame:
        """What is known to have happened to an entity, in order of date."""
        rows = [dict(moment) | dict(moment.citation) for moment in self.profile(name).timeline]
        return frame(rows, "date event quote location")

    def screen(self, names: Listed, *, threshold: float = 88) -> pd.DataFrame:
        """Look for each of a list of names, or of a file of them. `threshold` is the least likeness, out of 100."""
        listed = list(dict.fromkeys(read_list(names, "name")))
        return frame(
            self._connection.survey(lambda shown: screening.screen(shown, listed, threshold)), screening.COLUMNS
        )

    def communities(self, *, where: Where | None = None, limit: int | None = None) -> pd.DataFrame:
        """Groups of related entities, the largest first, each with a cited summary."""
        rows = self._connection.survey(lambda shown: theme_rows(shown, limit), where)
        return frame(rows, "id title passages entities keywords summary citations")

    def verify(self, answer: verification.Saved) -> Verification:
        """Whether each quote of an answer, or of one saved as JSON, is still in its document."""
        loaded = verification.load_answer(answer)
        return self._connection.read(lambda shown: verification.verify(shown, loaded))

    def to_networkx(self, *, as_of: str | date | None = None) -> nx.MultiDiGraph[str]:
        """Entities by id, and asserted facts keyed by theirs, with the properties that Cypher shows."""
        return self._connection.survey(lambda shown: profiles.to_networkx(shown, optional_date(as_of)))
