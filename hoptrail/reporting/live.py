"""Shows a question's progress in a notebook."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hoptrail.core.answers import Event, Hop

DRAFT_SECONDS = 0.2  # between redrawings of a draft, which grows word by word

# A display cannot be removed, only emptied. A cell that asks many questions reuses one, kept here by the cell's run.
_emptied: dict[str, Any] = {}


def follow(question: str, events: Iterator[Event]) -> Iterator[Event]:
    """The same events. In a notebook's own thread, they are also shown until the answer comes."""
    run = _cell_run()
    return events if run is None else _shown(question, events, run)


def _cell_run() -> str | None:
    """The id of the request that a kernel is running in this thread."""
    # A kernel has imported IPython already, so nobody else pays for it.
    ipython = sys.modules.get("IPython")
    if ipython is None or threading.current_thread() is not threading.main_thread():
        return None
    request = getattr(ipython.get_ipython(), "parent_header", None)
    return request.get("header", {}).get("msg_id") if request else None


def _shown(question: str, events: Iterator[Event], run: str) -> Iterator[Event]:
    view = _View(question, run)
    try:
        view.draw("working")
        for event in events:
            view.add(event)
            yield event
    except (KeyboardInterrupt, GeneratorExit):
        view.draw("interrupted")
        raise
    except Exception:
        view.fail()
        raise


class _View:
    def __init__(self, question: str, run: str) -> None:
        self._question = question
        self._run = run
        self._handle = _emptied.pop(run, None)
        self._hops: list[Hop] = []
        self._latest: dict[str, Event] = {}
        self._drawn_at = 0.0
        self._is_over = False

    def add(self, event: Event) -> None:
        if event.answer is not None:
            if event.answer.status == "interrupted":
                self.draw("interrupted")
                self._is_over = True
            else:
                self._empty()
            return
        if event.kind == "plan":  # a question starts again if its revision is replaced
            self._hops, self._latest = [], {}
        is_rewrite = event.kind == "draft" and "draft" in self._latest
        if event.hop is not None:
            self._hops.append(event.hop)
        else:
            self._latest[event.kind] = event
        if not is_rewrite or time.monotonic() - self._drawn_at > DRAFT_SECONDS:
            self.draw("working")

    def draw(self, state: str) -> None:
        from IPython.display import display

        from hoptrail.reporting.rendering.answers import progress_card
        from hoptrail.reporting.rendering.characters import printable
        from hoptrail.reporting.rendering.html import fragment

        if self._is_over:
            return
        lines = [f"{self._question} ({state})", *(f"{hop.verdict}: {hop.goal}" for hop in self._hops)]
        card = progress_card(self._question, self._hops, list(self._latest.values()), state)
        shown = {"text/html": fragment(card), "text/plain": printable("\n".join(lines))}
        if self._handle is None:
            self._handle = display(shown, raw=True, display_id=True)  # type: ignore[no-untyped-call]
        else:
            self._handle.update(shown, raw=True)
        self._drawn_at = time.monotonic()

    def fail(self) -> None:
        if self._hops:
            self.draw("failed")
        elif self._handle is not None:
            self._empty()

    def _empty(self) -> None:
        self._is_over = True
        self._handle.update({"text/html": "", "text/plain": ""}, raw=True)
        _emptied.clear()
        _emptied[self._run] = self._handle
