"""Whether an old answer's quotes are still in their documents."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from hoptrail.core.display import Displayed
from hoptrail.core.frames import frame
from hoptrail.core.passages import Citation
from hoptrail.core.values import Value

if TYPE_CHECKING:
    import pandas as pd


class Standing(Value):
    citation: Citation
    # "unchanged": the same document. "moved": the same, under another id. "edited": the document has changed and
    # still has the quote. "gone": the quote or its document is no longer there. "external": it is not of a document.
    state: Literal["unchanged", "moved", "edited", "gone", "external"]
    now: Citation | None = None


class Verification(Value, Displayed):
    question: str
    sources: list[Standing] = []
    has_changed: bool = False  # the knowledge base has, since the answer; a newer document may say otherwise

    @property
    def stands(self) -> bool:
        return all(source.state != "gone" for source in self.sources)

    def __bool__(self) -> bool:
        return self.stands

    @property
    def table(self) -> pd.DataFrame:
        rows = [{"state": one.state, **dict(one.now or one.citation)} for one in self.sources]
        return frame(rows, "state location quote")
