"""An audit and its findings."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from hoptrail.core.display import Displayed
from hoptrail.core.frames import frame
from hoptrail.core.passages import Citation
from hoptrail.core.values import Value

if TYPE_CHECKING:
    import pandas as pd

Severity = Literal["info", "low", "medium", "high"]


class Finding(Value, Displayed):
    id: str
    check: str
    severity: Severity
    message: str
    entities: list[str] = []  # names
    entity_ids: list[str] = []
    citations: list[Citation] = []
    is_new: bool = True  # the run before did not have it
    dismissal: str | None = None  # the reason given, if it has been dismissed

    @property
    def quotes(self) -> list[str]:
        return [citation.quote for citation in self.citations]


class Audit(Value, Displayed):
    open: list[Finding] = []  # the gravest first
    dismissed: list[Finding] = []
    resolved: list[Finding] = []  # the run before had them, and this one has not
    checks: list[str] = []  # those that were run
    documents: int = 0
    as_of: str | None = None
    revision: int = 0
    unfinished: str = ""  # what an ingest had yet to put in, if anything

    @property
    def findings(self) -> pd.DataFrame:
        """The open findings."""
        return frame(self.open, "id check severity message entities quotes is_new")
