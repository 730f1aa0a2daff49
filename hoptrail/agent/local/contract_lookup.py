"""The hop that answers from a contract's structure: a clause by its number, a definition, or a term as amended."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import Any

from hoptrail.agent.local.question_state import CandidateAnswer, QuestionState
from hoptrail.agent.local.sub_question import SubQuestion
from hoptrail.agent.protocol import ChunkQuote, Grade, Moves, ToolStep
from hoptrail.analysis.contracts.amendments import (
    InForce,
    amendments_of,
    has_signed_version,
    is_draft,
    own_title,
    principal,
    terms_in_force,
)
from hoptrail.analysis.contracts.terms import TERMS, ContractTerm
from hoptrail.core.documents import Manifest
from hoptrail.extraction.contracts.contract import Contract
from hoptrail.retrieval.clauses import finder_of
from hoptrail.retrieval.columns import FRAME, Column, read_column
from hoptrail.retrieval.snapshot import Snapshot
from hoptrail.retrieval.terms import terms

TRUST = 0.9
MOST_CONTRACTS = 12
_CLAUSE = re.compile(
    r"(?i)(?:\b(?:clause|section|article|paragraph) |§ ?)((?:\d\d?(?:\.\d\d?)*|(?-i:[IVX]+\b))"
    r"(?:\(\w{1,4}\))*)|\b((?:schedule|exhibit|annex) (?-i:[A-Z\d]{1,3})\b)"
)
_DEFINITION = re.compile(
    r"(?i)(?:definition of|meaning of|meant by) (?:an? |the term )?(.+?)(?= in | under |\W*$)|\b(?:does|is"
    r"|are) (?:an? |the term )?(.+?) (?:mean|defined)\b"
)
_READS = terms("say state provide read text wording show quote mean meaning defined definition meant term")


@dataclass(frozen=True)
class ContractFinding:
    text: str
    steps: Sequence[tuple[str, ChunkQuote]]
    doubt: str = ""
    items: Sequence[str] = ()


@dataclass(frozen=True)
class ContractLookup:
    query: str
    contracts: Sequence[Manifest]
    read: Callable[[Snapshot, Manifest], ContractFinding | None] = field(repr=False)

    name = "contract"

    @property
    def parameters(self) -> dict[str, Any]:
        return {"documents": [one.id for one in self.contracts]}

    def run(self, snapshot: Snapshot, timeout: float) -> list[ContractFinding]:
        found = (self.read(snapshot, one) for one in self.contracts)
        return [
            one
            for one in found
            if one and not any(quote.chunk.id in snapshot.searcher.struck for _, quote in one.steps)
        ]


def ask_contract(state: QuestionState, sub_question: SubQuestion) -> Moves[list[CandidateAnswer] | None]:
    """None if it is no such question, or the contracts that it names do not settle it."""
    text, snapshot = state.question.text if sub_question.is_whole else sub_question.text, state.snapshot
    if text in state.contracts_asked or not (named := _named(snapshot, text)):
        return None
    state.contracts_asked.add(text)
    contracts, rest = named
    own = terms(" ".join(own_title(one) for one in contracts))
    read: Callable[[Snapshot, Manifest], ContractFinding | None]
    if (number := _CLAUSE.search(rest)) and terms(rest.replace(number[0], "")) <= FRAME | _READS | own:
        read = partial(_clause, number=number[1] or number[2])
    elif (defined := _DEFINITION.search(rest)) and terms(
        rest.replace(defined[1] or defined[2], "")
    ) <= FRAME | _READS | own:
        read = partial(_definition, term=defined[1] or defined[2])
    elif (column := read_column(rest)).type and column.type.name in TERMS:
        read = partial(term_finding, column=column, as_of=state.question.as_of, is_strict=True)
        contracts = principal(snapshot, contracts)
    else:
        return None
    found: list[ContractFinding] = yield ToolStep(text, ContractLookup(text, contracts, read), sub_question.parents)
    is_split = len({one.text for one in found}) > 1
    findings = [
        _candidate(sub_question, one, "Several contracts fit the question" if is_split else one.doubt) for one in found
    ]
    state.leads += [one for one in findings if one.objection]
    if not findings or findings[0].objection:
        yield Grade("retry", 0.0, str(findings[0].objection).lower() if findings else "the contract does not state it")
        return [] if is_split else None
    findings[0].hop = yield Grade("keep", TRUST, "the contract states it", findings[0].quotes, findings[0].text)
    return findings[:1]


def _named(snapshot: Snapshot, text: str) -> tuple[list[Manifest], str] | None:
    """The contracts that a question names by party or title, and the question without their parties."""
    searcher = snapshot.searcher
    every = [one for one in searcher.index.manifests if one.kind == "agreement" and searcher.allows(one.id)]
    namings = searcher.index.namings(text, searcher.allows) if every else []
    for naming in reversed(namings):
        every = [one for one in every if one in naming.documents]
        text = f"{text[: naming.start]} {text[naming.end :]}"
    words = terms(text)
    titled = [one for one in every if (title := terms(own_title(one)) - FRAME) and title <= words]
    # A company with reports of its own is asked about many things that are in no contract.
    has_reports = any(one.kind != "agreement" for naming in namings for one in naming.documents)
    is_meant = re.search(r"(?i)\b(?:agreement|contract|lease|clause|merger)", text) or (namings and not has_reports)
    chosen = titled or (every if is_meant and (namings or len(every) == 1) else [])
    return (chosen, " ".join(text.split())) if 0 < len(chosen) <= MOST_CONTRACTS else None


def _candidate(sub_question: SubQuestion, found: ContractFinding, doubt: str) -> CandidateAnswer:
    quotes = list(dict.fromkeys(quote for _, quote in found.steps))
    return CandidateAnswer(
        sub_question.text,
        found.text,
        quotes,
        TRUST,
        premises=sub_question.premises,
        members=[CandidateAnswer(sub_question.text, item, quotes) for item in found.items],
        by_rule=True,
        objection=doubt or None,
        is_final=not sub_question.is_bridge,
        inputs=found.steps if any(text for text, _ in found.steps) else (),
    )


def _stretch(contract: Contract, start: int, end: int) -> ContractFinding:
    return ContractFinding(
        contract.text[start:end].strip(), [("", ChunkQuote(one.chunk, one.text)) for one in contract.parts(start, end)]
    )


def _clause(snapshot: Snapshot, manifest: Manifest, number: str) -> ContractFinding | None:
    contract = snapshot.derived(finder_of, manifest.id).contract
    if not (clause := contract.clause(number)):
        return None
    found = _stretch(contract, clause.start, clause.end)
    cited = re.compile(rf"(?i)\b(?:clause|section|article) {re.escape(number)}(?![.\d]\d)")
    changing = [
        one
        for one in amendments_of(snapshot, manifest)
        if cited.search(snapshot.derived(finder_of, one.id).contract.text)
    ]
    return ContractFinding(found.text, found.steps, f"{changing[-1].id} may amend this clause" if changing else "")


def _definition(snapshot: Snapshot, manifest: Manifest, term: str) -> ContractFinding | None:
    contract = snapshot.derived(finder_of, manifest.id).contract
    return _stretch(contract, found.start, found.end) if (found := contract.definition(term)) else None


def term_finding(
    snapshot: Snapshot, manifest: Manifest, column: Column, as_of: str | None, *, is_strict: bool
) -> ContractFinding | None:
    """`is_strict` if every word of the question must be in the term's sentence, and not only its names and figures."""
    assert column.type
    if not (held := terms_in_force(snapshot, manifest, as_of or date.today().isoformat()).get(column.type.name)):
        return None
    term, texts = held[0].term, [one.term.text for one in held]
    said = terms(" ".join([term.provision.text, term.provision.heading, manifest.title]))
    unmet = (column.own_terms if is_strict else column.particulars) - said
    if column.type.name == "price":  # rent, a fee and a purchase price are different things
        unmet |= terms(column.text) & terms("rent fee annual monthly purchase share") - said
    if unmet or not column.is_sure:
        doubt = "The question may ask for something else"
    elif term.rivals:
        doubt = f"The contract also has {'; '.join(term.rivals[:3])}"
    else:
        doubt = "It is from a draft" if is_strict and is_draft(snapshot, manifest) else ""
    return ContractFinding("; ".join(texts), _steps(held), doubt, texts if len(texts) > 1 else ())


def _steps(held: Sequence[InForce]) -> list[tuple[str, ChunkQuote]]:
    def quote(term: ContractTerm) -> ChunkQuote:
        return ChunkQuote(term.provision.chunk, term.provision.text)

    term, earlier = held[0].term, held[0].earlier
    if earlier:
        return [
            (f"As amended: {term.text}", quote(term)),
            *((f"Before that: {one.text}", quote(one)) for one in earlier[::-1]),
        ]
    if term.basis:
        return [
            (f"The term ends on {term.text}", quote(term)),
            ("Counted from its start", ChunkQuote(term.basis.chunk, term.basis.text)),
        ]
    return list(dict.fromkeys(("", quote(one.term)) for one in held))


def outdated(state: QuestionState, sub_question: SubQuestion, finding: CandidateAnswer) -> str | None:
    """Why words that were read in a contract may no longer hold."""
    snapshot = state.snapshot
    manifest = snapshot.manifest(finding.quotes[0].chunk.document_id)
    if manifest.kind != "agreement":
        return None
    if is_draft(snapshot, manifest) and has_signed_version(snapshot, manifest):
        return "it is from a draft, and there is a later version"
    point = frozenset(sub_question.conditions) & terms(finding.quotes[0].text) - FRAME
    for amendment in amendments_of(snapshot.known_by(state.question.as_of), manifest) if point else ():
        if (amendment.date or "")[: len(state.question.as_of or "")] <= (state.question.as_of or ""):
            provisions = snapshot.derived(finder_of, amendment.id).contract.provisions
            if any(2 * len(point & terms(one.text)) > len(point) for one in provisions):
                return f"{amendment.id} amends that contract on this point"
    return None
