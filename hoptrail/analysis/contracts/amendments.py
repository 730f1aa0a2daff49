"""Which documents amend a contract or are drafts of it, and so which terms are in force."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from hoptrail.analysis.contracts.terms import ContractTerm, stated_terms
from hoptrail.analysis.contracts.values import days_in
from hoptrail.core.documents import Manifest
from hoptrail.graph.names import parse
from hoptrail.retrieval.clauses import finder_of
from hoptrail.retrieval.snapshot import Snapshot
from hoptrail.retrieval.terms import terms

_HEAD = 1500  # characters
_AMENDING = re.compile(
    r"(?i)\b(?:amendment|addendum|variation|supplement|amending|extension agreement|side letter|amended and restated)\b"
)
_DRAFT = re.compile(
    r"(?im)^[^\n.]{0,40}\b(?:draft|subject to contract|for discussion purposes)\b[^\n]{0,70}$|\bDRAFT\b(?<=(?-i:DRAFT))"
)
_AMENDS = re.compile(r"(?i)\b(?:amended|replaced|deleted|restated)\b")
_UNAMENDABLE = ("parties", "date", "effective_date")


@dataclass(frozen=True)
class InForce:
    """A term of a contract, and what it has replaced, the earliest first."""

    term: ContractTerm
    earlier: tuple[ContractTerm, ...] = ()


def is_draft(snapshot: Snapshot, manifest: Manifest) -> bool:
    """It says so at its head or in its file's name, and nobody has signed it."""
    text = snapshot.derived(finder_of, manifest.id).contract.text
    is_called = re.search(r"(?i)(?<![a-z])draft(?![a-z])", manifest.id.rpartition("/")[2]) or _DRAFT.search(
        text, 0, 400
    )
    return bool(is_called) and "/s/" not in text


def own_title(manifest: Manifest) -> str:
    return re.sub(r"(?: \d{4})?(?: \(.*\))?$", "", manifest.title)


def _has_same_parties(first: Manifest, second: Manifest) -> bool:
    one, other = ({parse(name).stem for name in manifest.names} for manifest in (first, second))
    return len(one & other) > 1


def _related(snapshot: Snapshot, manifest: Manifest) -> list[Manifest]:
    named = snapshot.searcher.index.naming(manifest.names)
    return [
        one for one in named if one.id != manifest.id and one.kind == "agreement" and _has_same_parties(manifest, one)
    ]


def amended_by(snapshot: Snapshot, amendment: Manifest) -> Manifest | None:
    """The contract that an amendment amends: one of the same parties whose title it gives, and whose date if any."""
    if not _AMENDING.search(own_title(amendment)):
        return None
    head = snapshot.derived(finder_of, amendment.id).contract.text[:_HEAD]
    days = {str(one.value) for one in days_in(head)} - {amendment.date}
    fitting = [
        one
        for one in _related(snapshot, amendment)
        if not _AMENDING.search(re.sub(r"(?i)amended and restated", "", own_title(one)))
        and terms(own_title(one)) <= terms(head) | terms("agreement")
        and (one.date or "") <= (amendment.date or "9")
        and (not days or not one.date or one.date in days)
        and not is_draft(snapshot, one)
    ]
    return fitting[0] if len(fitting) == 1 else None


def amendments_of(snapshot: Snapshot, contract: Manifest) -> list[Manifest]:
    """Those that are no drafts, in order of date. They count even if `where` leaves them out."""
    own = [one for one in _related(snapshot, contract) if amended_by(snapshot, one) == contract]
    return sorted((one for one in own if not is_draft(snapshot, one)), key=lambda one: (one.date or "9", one.id))


def has_signed_version(snapshot: Snapshot, draft: Manifest) -> bool:
    alike = (
        one for one in _related(snapshot, draft) if terms(own_title(one)) == terms(own_title(draft)) - terms("draft")
    )
    return any(not is_draft(snapshot, one) for one in alike)


def terms_in_force(snapshot: Snapshot, contract: Manifest, as_of: str | None) -> dict[str, list[InForce]]:
    found = {name: [InForce(one) for one in own] for name, own in snapshot.derived(stated_terms, contract.id).items()}
    for amendment in amendments_of(snapshot, contract):
        for name, (term, *_) in snapshot.derived(stated_terms, amendment.id).items():
            # An amendment's own date and governing law are not the contract's, and it has no term of its own.
            is_its_own = (
                name in _UNAMENDABLE
                or term.basis
                or (name == "governing_law" and name in found and not _AMENDS.search(term.provision.text))
            )
            if is_its_own or _takes_effect(term, amendment)[: len(as_of or "")] > (as_of or ""):
                continue
            last = found[name][0] if name in found else None
            if not last or last.term.value != term.value:
                found[name] = [InForce(term, (*last.earlier, last.term) if last else ())]
    if "expiry" in found and found["expiry"][0].earlier and "term" in found and not found["term"][0].earlier:
        del found["term"]  # its length as first agreed no longer holds
    return found


def _takes_effect(term: ContractTerm, amendment: Manifest) -> str:
    text = term.provision.text
    stated = (
        one.value
        for one in days_in(text)
        if re.search(
            r"(?i)\b(?:effect(?:ive)?|commencing|beginning|starting)(?: from| as of| on)* $|^from $", text[: one.start]
        )
    )
    return str(next(stated, amendment.date or date.min))


def principal(snapshot: Snapshot, documents: Sequence[Manifest]) -> list[Manifest]:
    """The contracts that these documents are, amend or are drafts of."""
    bases = {(base := amended_by(snapshot, one) or one).id: base for one in documents if one.kind == "agreement"}
    return [one for one in bases.values() if not (is_draft(snapshot, one) and has_signed_version(snapshot, one))]
