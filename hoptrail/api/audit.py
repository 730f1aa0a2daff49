"""Auditing a knowledge base, and tracing ownership."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from hoptrail.api.base import Base
from hoptrail.audit import history
from hoptrail.core.errors import HoptrailError
from hoptrail.core.findings import Audit
from hoptrail.core.links import Ownership
from hoptrail.graph.stores.base import DEFAULT_MAX_ROWS, DEFAULT_TIMEOUT
from hoptrail.graph.timeline import optional_date

if TYPE_CHECKING:
    import pandas as pd

    from hoptrail.audit.custom import Sources
    from hoptrail.retrieval.filters import Where
    from hoptrail.retrieval.snapshot import Snapshot


class AuditMethods(Base):
    def audit(
        self,
        *,
        checks: Sources = (),
        only: str | Iterable[str] | None = None,
        as_of: str | date | None = None,
        where: Where | None = None,
        remember: bool = True,
    ) -> Audit:
        """Run the built-in checks and your own `checks`: functions, Cypher queries, or .py and .cypher files.

        Findings are compared with the last run that had the same `as_of` and `where`. With `remember=False`, this run
        does not take that one's place.
        """
        from hoptrail.agent.guarded_state import GuardedStateDB
        from hoptrail.audit import reading
        from hoptrail.audit.custom import choose_checks
        from hoptrail.audit.findings import run_checks

        when = optional_date(as_of)
        names = only if only is None or isinstance(only, str) else list(only)
        state_db = GuardedStateDB(self._connection.folder)

        def run(whole: Snapshot) -> Audit:
            snapshot = state_db.reading(whole).within(where)
            chosen = choose_checks(
                checks, names, partial(snapshot.rows, timeout=DEFAULT_TIMEOUT, max_rows=DEFAULT_MAX_ROWS)
            )
            scope, published = snapshot.searcher.scope, snapshot.published
            case = reading.open_case(
                snapshot.catalog.projection, ontology=published.settings.ontology, documents=scope, as_of=when
            )
            findings = run_checks(
                replace(case, snapshot=snapshot),
                chosen,
                partial(reading.cite, snapshot),
                partial(reading.mentions, snapshot),
            )
            documents = len(case.dates if scope is None else scope)
            return Audit(
                open=findings,
                checks=list(chosen),
                documents=documents,
                as_of=when,
                revision=published.revision,
                unfinished=str(snapshot.unfinished()),
            )

        audit = self._connection.read(run)
        return history.compare(state_db, audit, history.scope_of(when, where), remember=remember)

    def dismiss(self, finding_ids: str | Iterable[str], /, *, reason: str) -> None:
        """Set findings aside in this and later audits, until the facts behind them change."""
        history.dismiss(self._connection.folder.state_db, _ids(finding_ids), reason)

    def reopen(self, finding_ids: str | Iterable[str], /) -> None:
        """Take dismissals back."""
        history.reopen(self._connection.folder.state_db, _ids(finding_ids))

    def ownership(self, name: str, *, as_of: str | date | None = None) -> Ownership:
        """Everyone above an entity, with stakes multiplied along chains and summed over them."""
        from hoptrail.audit.reading import ownership_of

        when = optional_date(as_of)

        def run(snapshot: Snapshot) -> Ownership:
            if (entity := snapshot.catalog.entity(name)) is None:
                raise HoptrailError(f"No entity is called {name!r}. `entities()` lists them.")
            return ownership_of(snapshot, entity, when)

        return self._connection.survey(run)

    def owners(self, name: str, *, as_of: str | date | None = None) -> pd.DataFrame:
        """The table of `ownership`: owner, percent and chains, and a last row for what no known holder accounts for."""
        return self.ownership(name, as_of=as_of).table


def _ids(given: str | Iterable[str]) -> list[str]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
