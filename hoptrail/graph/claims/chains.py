"""Who stands above whom in chains of ownership, at any time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

STAKES = ("OWNS", "SUBSIDIARY_OF")


def holder_and_held(subject: str, relation: str, target: str) -> tuple[str, str]:
    return (target, subject) if relation == "SUBSIDIARY_OF" else (subject, target)


class Chains:
    def __init__(self, stakes: Iterable[tuple[str, str]]) -> None:
        """Each stake is its holder and the company held."""
        self._holders: defaultdict[str, set[str]] = defaultdict(set)
        self._held: defaultdict[str, set[str]] = defaultdict(set)
        for holder, held in stakes:
            self._holders[held].add(holder)
            self._held[holder].add(held)

    def are_linked(self, a: str, b: str) -> bool:
        return a in _reach(self._holders, [b]) or b in _reach(self._holders, [a])

    def shared_below(self, companies: Iterable[str]) -> set[str]:
        """The companies at or under these that have more than one holder."""
        return {one for one in _reach(self._held, companies) if len(self._holders.get(one, ())) > 1}


def _reach(steps: dict[str, set[str]], starts: Iterable[str]) -> set[str]:
    found = set(queue := list(starts))
    for one in queue:
        queue += (new := steps.get(one, set()) - found)
        found |= new
    return found
