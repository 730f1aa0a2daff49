"""A plan: sub-questions that may wait on each other's answers, and operators over them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from hoptrail.agent.local.nouns import Kind, kind_wanted
from hoptrail.core.entities import Entity

SLOT = "\ufffc"  # stands in a template for a name, or for an earlier step's answer


@dataclass(frozen=True)
class Anchor:
    """A name, with the entities that it may stand for."""

    text: str
    entities: tuple[Entity, ...] = ()


@dataclass(frozen=True)
class Step:
    template: str
    slots: tuple[Anchor | Step, ...] = ()

    @property
    def kind(self) -> Kind:
        return kind_wanted(self.template)

    @property
    def inputs(self) -> list[Step]:
        return [slot for slot in self.slots if isinstance(slot, Step)]

    @property
    def steps(self) -> list[Step]:
        """This step, after all that it waits on."""
        return [*(step for earlier in self.inputs for step in earlier.steps), self]

    @property
    def size(self) -> int:
        return len(self.steps)

    def worded(self, names: Sequence[str]) -> str:
        parts = self.template.split(SLOT)
        return "".join(part + name for part, name in zip(parts, [*names, ""], strict=True))

    def __str__(self) -> str:
        return self.worded([slot.text if isinstance(slot, Anchor) else f"[{slot}]" for slot in self.slots])


Operator = Literal["least", "most", "shortest", "longest", "same", "different", "common", "count", "fits", "all"]


@dataclass(frozen=True)
class Combination:
    """An operator over parallel branches, one for each option.

    "least" and "most" pick the option with the lowest or highest date or amount; "shortest" and "longest" take two
    branches for each option, its start and its end. "fits" picks the option that a statement is true of, and "all"
    says whether it is true of each: their branches are those statements.
    """

    operator: Operator
    options: tuple[str, ...]
    branches: tuple[Step, ...]

    def __str__(self) -> str:
        return f"{self.operator} of: " + " | ".join(map(str, self.branches))


Plan = Step | Combination
