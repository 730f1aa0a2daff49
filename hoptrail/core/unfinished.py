"""What an ingest has yet to put into a knowledge base."""

from __future__ import annotations

from typing import Literal

from hoptrail.core.values import Value

Stage = Literal["vectors", "graph"]  # the first that a document lacks
# Among the failures, where they stay if the run is cut short.
NOT_READ = "It is not read yet. If no ingest is running, ingest it again."
PARTLY_READ = "Only a part of it is in, because an ingest was interrupted. Ingest it again."


class Unfinished(Value):
    """The ids of files and documents. It is false when there are none."""

    unread: list[str] = []
    without_vectors: list[str] = []  # found by their words alone
    without_graph: list[str] = []  # their names and facts are not extracted

    def __bool__(self) -> bool:
        return bool(self.unread or self.without_graph)

    def __str__(self) -> str:
        lacks = (
            (self.unread, "file", "not read yet"),
            (self.without_vectors, "document", "searched by words alone"),
            (self.without_graph, "document", "not in the graph yet"),
        )
        parts = [
            f"{len(ids):,} {noun}{' is' if len(ids) == 1 else 's are'} {state}" for ids, noun, state in lacks if ids
        ]
        advice = "Whatever is not found or listed may still come. If no ingest is running, run it again."
        return f"The knowledge base is unfinished: {', and '.join(parts)}. {advice}" if self else ""
