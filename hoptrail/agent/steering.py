"""A person in the loop: what a run stops to ask, and how a reply changes it.

A paused run is not frozen but played again, with the replies so far. The local reasoner is deterministic, and whatever
was paid for or had an effect comes from the journal, so playing again costs little and repeats nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel

from hoptrail.core.answers import Hop, Pause
from hoptrail.core.entities import Entity
from hoptrail.core.errors import HoptrailError
from hoptrail.core.values import digest

if TYPE_CHECKING:
    from hoptrail.graph.query.catalog import Catalog

Review = Literal["plan", "hops"]
Reply = bool | int | str | Entity
_YES = ("yes", "y", "ok", "approve", "approved", "keep", "go", "go on", "continue", "true")
_NO = ("no", "n", "deny", "reject", "refuse", "prune", "stop", "cancel", "false")
_GONE = "(no longer in the knowledge base)"
_ERASED = "The call has run, so it is not made again. Its result was erased when a document was edited or removed."


class Journal(BaseModel):
    replies: dict[str, Any] = {}  # a model's, by request
    results: dict[str, Any] = {}  # of outside tools, by call
    method: list[dict[str, Any]] = []  # the steps that led to the answer, for memory
    read: set[str] = set()  # the documents that a model was shown, kept or not, on which its own words may draw

    def erased(self) -> Journal:
        """With no word of any document. A tool's result may repeat some, so only that it had an effect is kept."""
        done = {key: {"error": _ERASED} for key, result in self.results.items() if not result.get("may_repeat")}
        return Journal(results=done, read=self.read)


class Steering(BaseModel):
    may_pause: bool = False
    review: Review | None = None
    granted: set[str] = set()  # keys of pauses
    refused: set[str] = set()
    meanings: dict[str, str] = {}  # an entity's id for a name, in lower case
    guidance: str = ""  # in reply to the plan
    redirects: dict[str, str] = {}  # a question to ask instead of a hop's goal
    pruned: list[Hop] = []

    def allows(self, pause: Pause) -> bool:
        """Whether the person said yes to this. If they have not been asked, the run pauses, or goes without."""
        if self.may_pause and pause.key not in self.granted | self.refused:
            raise Paused(pause)
        return pause.key in self.granted

    def take(self, pause: Pause, reply: Reply) -> None:
        if pause.kind == "entity":
            self.meanings[pause.subject.casefold()] = _chosen(pause, reply).id
            return
        said = ("yes" if reply else "no") if isinstance(reply, bool) else str(reply).strip()
        word = said.casefold().rstrip(".!")
        if word in _YES:
            self.granted.add(pause.key)
        elif word in _NO and pause.hop is None:
            self.refused.add(pause.key)
        elif pause.kind == "approval" or not isinstance(reply, bool | str) or not said:
            raise HoptrailError(f"The reply {reply!r:.80} does not answer: {pause.message}")
        elif pause.hop is None:
            self.guidance = said
        else:
            self._turn_aside(pause.hop, None if word in _NO else said)

    def _turn_aside(self, hop: Hop, question: str | None) -> None:
        change = {"verdict": "prune", "reason": "pruned by a person", "parents": []}
        if question:
            # A hop that is itself a redirection is known to the plan by its first goal.
            goal = next((old for old, new in self.redirects.items() if new == hop.goal), hop.goal)
            self.redirects[goal] = question
            change |= {"reason": f"redirected by a person to: {question}", "evidence": []}
        self.pruned.append(hop.model_copy(update=change))


class Paused(Exception):
    def __init__(self, pause: Pause) -> None:
        super().__init__(pause.message)
        self.pause = pause


def which_entity(name: str, candidates: Sequence[Entity], catalog: Catalog) -> Pause:
    listed = "; ".join(f"{number}. {one}" for number, one in enumerate(catalog.told_apart(candidates), 1))
    message = f"Which is meant by {name!r}? {listed}. Reply with a number, a name or an id."
    return Pause(kind="entity", key=digest("entity", name), message=message, subject=name, candidates=list(candidates))


def without_names(pause: Pause) -> Pause:
    ids = [Entity(id=one.id, name="", type="") for one in pause.candidates]
    return pause.model_copy(update={"message": "", "candidates": ids})


def with_names(pause: Pause, catalog: Catalog) -> Pause:
    """Each candidate keeps its number, so that a reply means what it meant when the question was put."""
    standing = {one.id: one for one in catalog.get(one.id for one in pause.candidates)}
    named = [standing.get(one.id) or Entity(id=one.id, name=_GONE, type="") for one in pause.candidates]
    return which_entity(pause.subject, named, catalog)


def approve_call(tool: str, arguments: str) -> Pause:
    message = f"The tool {tool} has side effects. May it run with {arguments}? Reply yes or no."
    return Pause(kind="approval", key=digest(tool, arguments), message=message, subject=tool)


def approve_plan(plan: str) -> Pause:
    message = f"The plan is:\n{plan}\nReply yes, no, or with what to do instead."
    return Pause(kind="plan", key=digest("plan", plan), message=message, subject=plan)


def approve_hop(hop: Hop) -> Pause:
    message = f"{hop.goal} Found: {hop.finding or hop.reason}\nReply keep, prune, or with a question to ask instead."
    key = digest("hop", hop.goal, *(one.quote for one in hop.evidence))
    return Pause(kind="hop", key=key, message=message, subject=hop.goal, hop=hop)


def _chosen(pause: Pause, reply: Reply) -> Entity:
    said = reply.id if isinstance(reply, Entity) else str(reply).strip().casefold()
    fitting = [
        entity
        for number, entity in enumerate(pause.candidates, 1)
        if said.rstrip(".") in (str(number), entity.id, entity.name.casefold().rstrip("."))
    ]
    if len(fitting) != 1 or fitting[0].name == _GONE:
        raise HoptrailError(f"The reply {reply!r:.80} does not pick one. {pause.message}")
    return fitting[0]
