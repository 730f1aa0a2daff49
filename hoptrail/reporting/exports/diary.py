"""A table of dates as an iCalendar file."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import pandas as pd
from icalendar import Calendar, Event

from hoptrail.core.errors import HoptrailError
from hoptrail.core.values import digest
from hoptrail.reporting.rendering.characters import printable


def events(results: Sequence[Any], title: str) -> bytes:
    """An event keeps its id when its day moves, so that importing the file again updates it."""
    if not all(isinstance(one, pd.DataFrame) and {"date", "event", "document_id"} <= set(one) for one in results):
        raise HoptrailError("An .ics file takes the table from kb.calendar().")
    diary = Calendar(prodid="-//hoptrail//EN", version="2.0")
    for row in (row for table in results for row in table.fillna("").to_dict("records")):
        place = ", ".join(filter(None, (row["document_id"], row.get("clause") and f"clause {row['clause']}")))
        event = Event(uid=f"{digest(row['document_id'], row['event'])}@hoptrail")
        event.add("dtstamp", datetime.now(UTC))
        event.add("dtstart", pd.Timestamp(row["date"]).date())
        event.add("summary", printable(f"{row['event']}: {row.get('title') or row['document_id']}"))
        event.add("description", printable("\n".join(filter(None, (row.get("working"), place, row.get("quote"))))))
        diary.add_component(event)
    return bytes(diary.to_ical())
