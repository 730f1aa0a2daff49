"""Serves a blocking stream of events to asynchronous code."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from hoptrail.core.answers import Event


async def in_a_thread(start: Callable[[threading.Event], Iterator[Event]]) -> AsyncGenerator[Event, None]:
    """`start` is given a flag that is set when nobody waits any more. The run moves only while it is awaited."""
    cancel, context, loop = threading.Event(), copy_context(), asyncio.get_running_loop()
    thread, events = ThreadPoolExecutor(1, "hoptrail-ask"), start(cancel)
    try:
        while (event := await loop.run_in_executor(thread, lambda: context.run(next, events, None))) is not None:
            yield event
    finally:
        cancel.set()
        if isinstance(events, Generator):
            thread.submit(context.run, events.close)  # after the step in hand, which the flag cuts short
        thread.shutdown(wait=False)
