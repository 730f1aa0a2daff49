"""An answer with its trail, and the events on the way to it."""

from __future__ import annotations

from typing import Any, Literal

from hoptrail.core.display import Displayed
from hoptrail.core.entities import Entity
from hoptrail.core.passages import Citation, Passage
from hoptrail.core.usage import Usage
from hoptrail.core.values import Value

Status = Literal["answered", "partial", "not_found", "budget_spent", "paused", "interrupted"]

Verdict = Literal["keep", "prune", "retry"]


class Calculation(Value):
    """Arithmetic behind an answer, with the quotes that its figures come from."""

    expression: str
    value: float
    citations: list[Citation] = []


class Lead(Value):
    """A possible answer that did not pass, and why."""

    text: str
    reason: str
    citations: list[Citation] = []


class Hop(Value):
    """One step of an answer's trail: what was wanted, what was done, and the verdict on what came back."""

    goal: str
    tool: str
    query: str
    parameters: dict[str, Any] = {}
    evidence: list[Citation] = []
    finding: str | None = None
    verdict: Verdict
    score: float
    reason: str
    parents: list[int] = []
    seconds: float = 0.0
    usage: Usage = Usage()


class Pause(Value):
    """What a paused run is waiting to be told. `subject` is the name, the tool, the plan or the hop's goal."""

    kind: Literal["entity", "approval", "plan", "hop"]
    key: str
    message: str
    subject: str
    candidates: list[Entity] = []
    hop: Hop | None = None


class Answer(Value, Displayed):
    question: str
    status: Status
    short: str | list[str] | None = None
    text: str
    confidence: float = 0.0
    gaps: list[str] = []
    citations: list[Citation] = []
    leads: list[Lead] = []  # best first; only when there is no `short`
    calculations: list[Calculation] = []
    passages: list[Passage] = []
    trail: list[Hop] = []
    reasoner: str
    usage: Usage = Usage()
    revision: int = 0
    run_id: str = ""
    pause: Pause | None = None
    asked_as: str | None = None  # the question with what memory filled in, if anything
    notes: list[str] = []  # the user's own, which are no source
    warnings: list[str] = []

    @property
    def best_guess(self) -> str | None:
        """`short` as text, or else the first lead."""
        short = "; ".join(self.short) if isinstance(self.short, list) else self.short
        return short or next((lead.text for lead in self.leads), None)

    def __str__(self) -> str:
        return self.text

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """What IPython shows as text: the answer and its sources, not every passage."""
        sources = [f'[{number}] {one.location}: "{one.quote}"' for number, one in enumerate(self.citations, 1)]
        sources += [f'{lead.text}, {one.location}: "{one.quote}"' for lead in self.leads for one in lead.citations]
        printer.text("\n".join([self.text, "", *sources]).rstrip())


class PastAnswer(Value):
    question: str
    answer: Answer | None  # None once a document has been edited or removed


class Event(Value):
    """What `stream` yields: the plan, then each hop as it is graded, then the answer.

    A model also gives a "partial" answer after each round, with the `gaps` left, and a "draft": all that it has
    written so far, not yet checked.
    """

    kind: Literal["plan", "hop", "partial", "draft", "answer"]
    message: str
    gaps: list[str] = []
    hop: Hop | None = None
    answer: Answer | None = None
