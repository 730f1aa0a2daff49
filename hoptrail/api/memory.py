"""Memory and the run log."""

from __future__ import annotations

import pandas as pd

from hoptrail.agent import past_answers, run_log
from hoptrail.agent.memory import store
from hoptrail.api.base import Base
from hoptrail.core.frames import frame
from hoptrail.retrieval.search import checked_query


class MemoryMethods(Base):
    def remember(self, note: str, *, conversation: str | None = None) -> str:
        """Keep a note or a correction, for one conversation or for every question. Returns its id."""
        note = checked_query(note)
        vector = self._connection.read(lambda shown: shown.searcher.embedder.embed(note))
        return store.add(self._runner.state_db, "note", conversation, note, vector)

    def memories(self, *, conversation: str | None = None) -> pd.DataFrame:
        """Turns, notes, methods and summaries: of one conversation, or all."""
        return frame(store.listing(self._runner.state_db, conversation), store.COLUMNS)

    def forget(self, *ids: str, conversation: str | None = None, everything: bool = False) -> int:
        """Erase memories by id, by conversation, or all. Returns how many. The run log is apart from them."""
        erased = store.erase(self._runner.state_db, ids, conversation, everything=everything)
        if everything or conversation is not None:
            past_answers.clear(self._runner.state_db, None if everything else conversation)
        return erased

    def runs(self, *, unanswered: bool = False) -> pd.DataFrame:
        """The log: a row for each question asked, or only for those that got no answer."""
        return frame(run_log.runs(self._runner.state_db, unanswered=unanswered), run_log.RUN_COLUMNS)

    def hops(self, *, unanswered: bool = False) -> pd.DataFrame:
        """The log: a row for each hop."""
        return frame(run_log.hops(self._runner.state_db, unanswered=unanswered), run_log.HOP_COLUMNS)

    def clear_log(self) -> int:
        past_answers.clear(self._runner.state_db)
        return run_log.clear(self._runner.state_db)
