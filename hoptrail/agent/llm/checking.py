"""Checks each claim of a draft before anyone sees it as one: first by code, and then by a second model call."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hoptrail.agent.llm import instructions
from hoptrail.agent.llm.evidence import Evidence, label, passage
from hoptrail.agent.llm.figure_check import FigureCheck, Worked
from hoptrail.agent.llm.replies import Draft, SupportCheck
from hoptrail.agent.protocol import ChunkQuote, ExternalPassage, Question
from hoptrail.agent.tools.truncation import bounded
from hoptrail.models.chat.prompt import DENSE_BYTES_PER_TOKEN, InvalidModelReply, Prompt, as_data
from hoptrail.models.chat.session import Session
from hoptrail.retrieval.snapshot import Snapshot
from hoptrail.retrieval.terms import terms

SURE = 0.6  # below this the expert takes over, and what it leaves below this is only a lead
_NAME_WORDS = 8  # an answer of more words is prose, which the checker judges

Claims = list[tuple[str, list[ChunkQuote]]]


@dataclass
class CheckedDraft:
    """What is left of a draft after a check."""

    claims: Claims = field(default_factory=list)
    answer: list[str] = field(default_factory=list)
    calculations: list[Worked] = field(default_factory=list)
    confidence: float = 0.0
    gaps: list[str] = field(default_factory=list)  # what the writer says is missing
    failures: list[str] = field(default_factory=list)  # what went wrong with what it wrote
    expressions: Sequence[str] = ()

    @property
    def short(self) -> str | list[str] | None:
        return self.answer if len(self.answer) > 1 else self.answer[0] if self.answer else None

    @property
    def stands(self) -> bool:
        return bool(self.answer) and not self.failures and not self.gaps and self.confidence >= SURE

    @property
    def merit(self) -> tuple[bool, bool, int]:
        return self.stands, bool(self.answer), len(self.claims)


@dataclass(frozen=True)
class Checker:
    session: Session
    question: Question
    snapshot: Snapshot
    background: dict[str, Any]
    evidence: Evidence

    def by_code(self, draft: Draft, expressions: Sequence[str]) -> CheckedDraft:
        """Its quotes are real, and its figures and the answer's names come from them."""
        checked = CheckedDraft(
            answer=[item.strip() for item in draft.answer if item.strip()],
            confidence=draft.confidence,
            gaps=[gap for gap in draft.gaps if gap.strip()],
            expressions=[*expressions, *draft.calculations],
        )
        for claim in draft.claims:
            quotes, faults = self.evidence.verify(claim.citations)
            if faults or not quotes:
                checked.failures.append(_dropped(claim.text, faults[0] if faults else "it cites nothing"))
            else:
                checked.claims.append((claim.text, quotes))
        return self._with_figures_checked(checked)

    def by_model(self, checked: CheckedDraft) -> CheckedDraft:
        if not checked.claims:
            return checked
        try:
            check = self.session.ask(self._prompt(checked), SupportCheck)
        except InvalidModelReply as fault:
            failure = f"The checker {fault}, so no claim could be confirmed."
            return CheckedDraft(gaps=checked.gaps, failures=[*checked.failures, failure])
        upheld, failures, answer = {}, list(checked.failures), checked.answer
        for number, claim in enumerate(checked.claims, 1):
            rulings = [ruling for ruling in check.rulings if ruling.claim == number]
            if rulings and all(ruling.supported for ruling in rulings):
                upheld[number] = claim
            else:
                why = next((f" ({one.reason})" for one in rulings if not one.supported), "")
                failures.append(_dropped(claim[0], f"the checker did not find it in its quotes{why}"))
        if answer and not (
            check.answer_follows and check.answer_rests_on and set(check.answer_rests_on) <= set(upheld)
        ):
            why = "" if check.answer_follows else f" {check.reason}"
            answer, failures = [], [*failures, f"The proposed answer does not follow from the claims that held.{why}"]
        return self._with_figures_checked(replace(checked, claims=[*upheld.values()], answer=answer, failures=failures))

    def _with_figures_checked(self, checked: CheckedDraft) -> CheckedDraft:
        """A claim that falls takes its quotes with it, and so any calculation that needed them."""
        every = [quote for _, quotes in checked.claims for quote in quotes]
        figures, setting = FigureCheck(self.question.text, every, checked.expressions), self._setting(every)
        verdicts = [figures.of_claim(text, quotes, setting) for text, quotes in checked.claims]
        pairs = list(zip(checked.claims, verdicts, strict=True))
        if dropped := [_dropped(claim[0], "; ".join(one.faults)) for claim, one in pairs if one.faults]:
            held = [claim for claim, one in pairs if not one.faults]
            return self._with_figures_checked(replace(checked, claims=held, failures=checked.failures + dropped))
        own = [figures.of_answer(item, every, setting) for item in checked.answer]
        faults = [fault for one in own for fault in one.faults] + self._unquoted_names(checked.answer, every)
        if checked.answer and (faults or not every):
            why = faults[0] if every and not checked.failures else "the claims that are left do not bear it out"
            checked = replace(
                checked, answer=[], failures=[*checked.failures, f"The answer was dropped because {why}."]
            )
        used = {
            one.expression.text: one
            for verdict in verdicts + own * bool(checked.answer)
            for one in verdict.calculations
        }
        return replace(checked, calculations=list(used.values()), confidence=checked.confidence * bool(checked.answer))

    def _setting(self, quotes: Sequence[ChunkQuote]) -> str:
        """The periods of the cited documents, which their passages seldom repeat."""
        ids = {one.chunk.document_id for one in quotes if not isinstance(one.chunk, ExternalPassage)}
        manifests = self.snapshot.manifests_of(ids).values()
        stated = [str(part) for one in manifests for part in (one.fiscal_year, one.period_end, one.date) if part]
        return " ".join([*stated, self.question.as_of or ""])

    def _unquoted_names(self, answer: Sequence[str], quotes: Sequence[ChunkQuote]) -> list[str]:
        """A name must be in a quote, or be whom the passage is about or means by a short form."""
        texts = [self.question.text, *(f"{one.text} {one.chunk.context} {one.chunk.subject}" for one in quotes)]
        for hit in self.snapshot.searcher.fetch(list({one.chunk.id for one in quotes})):
            said = " ".join(one.text for one in quotes if one.chunk.id == hit.chunk.id)
            texts += [one.name.text for one in hit.extraction.mentions if one.surface in said]
        known = terms(" ".join([*texts, "yes million billion thousand"]))
        # Only a sentence's first word has a capital without being a name, and a lower-case word or figure follows it.
        items = [re.sub(r"^\w+(?=[,:]? (?![A-Z&]))", "", item) for item in answer if len(item.split()) <= _NAME_WORDS]
        names = [word for item in items for word in re.findall(r"\b[^\W\d_]{3,}\b", item) if word.istitle()]
        return [f"{word!r} is in none of the quotes" for word in names if not terms(word) <= known]

    def _prompt(self, checked: CheckedDraft) -> Prompt:
        claims = [
            {"claim": number, "text": text, "quotes": [{"source": label(q.chunk), "quote": q.text} for q in quotes]}
            for number, (text, quotes) in enumerate(checked.claims, 1)
        ]
        told = {"question": self.question.text, **self.background, "claims": claims, "proposed_answer": checked.answer}
        if checked.calculations:
            told["calculations"] = [
                f"{one.expression.text} = {one.expression.value:.10g}" for one in checked.calculations
            ]
        bare = Prompt("checker", instructions.CHECKER, [as_data(**told)], SupportCheck)
        room = self.session.models["checker"].context_tokens - bare.likely_tokens() - bare.max_tokens
        sources = {quote.chunk.id: passage(quote.chunk) for _, quotes in checked.claims for quote in quotes}
        shown = bounded({"sources": list(sources.values())}, max(room, 0) * DENSE_BYTES_PER_TOKEN)
        return replace(bare, turns=[as_data(**told, **shown)])


def _dropped(claim: str, why: str) -> str:
    return f"A claim was dropped because {why}: {claim}"
