"""OpenTelemetry spans, for a host application that has set it up. They hold figures and verdicts, and no text."""

from __future__ import annotations

import sys
import time
from collections.abc import Generator, Iterator

from hoptrail.core.answers import Event
from hoptrail.core.usage import Usage


def traced(events: Iterator[Event], run_id: str, reasoner: str) -> Generator[Event]:
    if "opentelemetry.trace" not in sys.modules:  # whoever has set it up has imported it
        yield from events
        return
    from opentelemetry import trace

    tracer = trace.get_tracer("hoptrail")
    root = tracer.start_span("hoptrail.ask", attributes={"hoptrail.run_id": run_id, "hoptrail.reasoner": reasoner})
    try:
        while True:
            # Current only while the loop runs, not while the caller holds an event.
            with trace.use_span(root, record_exception=False, set_status_on_exception=False):
                if (event := next(events, None)) is None:
                    return
                if hop := event.hop:
                    facts = {"hoptrail.tool": hop.tool, "hoptrail.verdict": hop.verdict, "hoptrail.score": hop.score}
                    began = time.time_ns() - int(hop.seconds * 1e9)
                    tracer.start_span("hoptrail.hop", attributes=facts | _spent(hop.usage), start_time=began).end()  # type: ignore[arg-type]
                if answer := event.answer:
                    root.set_attributes({"hoptrail.status": answer.status, **_spent(answer.usage)})
            yield event
    except Exception as error:
        root.set_status(trace.StatusCode.ERROR, type(error).__name__)
        raise
    finally:
        root.end()


def _spent(usage: Usage) -> dict[str, float]:
    known = usage.model_dump(include={"calls", "input_tokens", "output_tokens", "dollars"}, exclude_none=True)
    return {f"hoptrail.{name}": value for name, value in known.items()}
