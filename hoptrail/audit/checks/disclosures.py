"""Red flags that a company discloses about itself. What may happen, and what has not, is no flag."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hoptrail.audit.case import Case, Flag, Quote, grouped
from hoptrail.core.documents import Chunk, Manifest
from hoptrail.core.findings import Severity
from hoptrail.extraction.text.lexicon import POST
from hoptrail.extraction.text.sentences import sentence_spans

MOST_CHUNKS = 20_000  # for one phrase
MOST_QUOTED = 3
_SUPPOSED = re.compile(
    r"(?i)\b(?:if|unless|whether|may(?! \d)|might|could|would|should(?! no longer| not be relied)"
    r"|in the event|risks?|no assurance|any|future"
    r"|from time to time|in the ordinary course|policy|is a deficiency|defined)\b"
)
_DENIED = re.compile(r"(?i)\b(?:no|not|never|neither|nor|none|without|alleviate\w*|remediated)\b")
_CONSEQUENCE = re.compile(r"(?i),? (?:and|which|that|so|but)\b(?: \w+){0,3} (?:may|might|could|if)\b.*", re.S)
_ITEM = re.compile(r"(?i)\bitem (\d\.\d\d)\b")


@dataclass(frozen=True)
class Disclosure:
    """A sentence must have `says`, with no denial before its end and nothing supposed before or in its main clause."""

    phrases: Sequence[str]  # by which its chunks are found
    says: str
    message: str
    severity: Severity
    item: str = ""  # of an 8-K that is filed only for this


RESTATEMENT = Disclosure(
    ("restate", "restated", "restatement", "relied upon"),
    r"(?:financial statements|reports?|results)\b.{0,250}\b(?:should|can) (?:no longer|not) be relied (?:up)?on"
    r"|(?<!amend and )(?<!amended and )\brestate[ds]?\b.{0,160}\b(?:errors?|misstat\w+|previously (?:issued"
    r"|filed) (?:\w+ ){0,3}financial)"
    r"|\b(?:errors?|misstat\w+)\b.{0,200}(?<!amended and )\brestate",
    "has restated its financial statements, or says that they cannot be relied on",
    "high",
    "4.02",
)
WEAKNESS = Disclosure(
    ("material weakness", "material weaknesses"),
    r"\b(?:identified|concluded|determined|constitut\w+|due to|because of|as a result of|there (?:is|was"
    r"|are|were)|has|had|have)\b"
    r"[^.;]{0,90}\bmaterial weakness|material weakness(?:es)?\b[^.;]{0,90}\b(?:existed|(?:was|were|been) identified)",
    "reports a material weakness in its internal control",
    "high",
)
GOING_CONCERN = Disclosure(
    ("going concern",),
    r"\b(?:substantial doubt|significant doubt|material uncertaint\w+)\b.{0,160}going concern",
    "reports doubt that it can continue as a going concern",
    "high",
)
LITIGATION = Disclosure(
    ("jury", "judgment against", "damages", "settlement", "to settle"),
    r"(?:\b(?:jury|court|judge|tribunal|arbitrator)\b.{0,120}\b(?:awarded|returned a verdict|ordered"
    r"|entered (?:a )?judgment)\b.{0,60}\b(?:against (?:us|the company)|(?:us|the company) to pay)"
    r"|\b(?:we|the company) (?:has |have )?agreed to (?:pay|settle)\b(?=.{0,200}\b(?:lawsuit|litigation"
    r"|action|claims|plaintiffs))"
    r"|\b(?:lawsuit|complaint|class action|suit|claim)\b.{0,80}\bagainst (?:us"
    r"|the company)\b.{0,200}\bseek\w* (?:\w+ ){0,3}damages)"
    r"(?=.{0,160}[$£€] ?[\d.,]+ (?:million|billion))|[$£€] ?[\d.,]+ (?:million|billion) (?:verdict"
    r"|judgment) against (?:us|the company)",
    "reports a claim, judgment or settlement of a million or more",
    "medium",
)
_CONTROL = re.compile(r"(?i)\bchange (?:of|in) control\b")
_DEFAULTS = re.compile(
    r"(?i)\bevents? of default\b|\b(?:immediately )?(?:due and payable|repayable|accelerat\w+ (?:the )?"
    r"(?:loans?|maturity|indebtedness))\b"
)
_LEAVES = re.compile(
    r"(?i)\b(?:resign\w*|retir(?:e|ed|ing|ement)|step(?:s|ped|ping)? down|depart\w*|terminated|leav(?:e"
    r"|ing)|left|no longer serve|ceas\w+ to)\b"
)
_CHIEF = re.compile(r"(?i)\b(?:chief (?:executive|financial)|principal (?:executive|financial)|CEO|CFO)\b")
_AUDITOR_LEAVES = re.compile(r"(?i)\b(?:dismiss\w*|resign\w*|declin\w+ to stand|replac\w+)\b")


def restatement(case: Case) -> Iterator[Flag]:
    return _disclosed(case, RESTATEMENT)


def material_weakness(case: Case) -> Iterator[Flag]:
    return _disclosed(case, WEAKNESS)


def going_concern(case: Case) -> Iterator[Flag]:
    return _disclosed(case, GOING_CONCERN)


def material_litigation(case: Case) -> Iterator[Flag]:
    return _disclosed(case, LITIGATION)


def change_of_control_default(case: Case) -> Iterator[Flag]:
    """This one is about what would happen, so it takes a supposed sentence too, but not from the risk factors."""
    for manifest, chunks in _holding(case, ("change of control", "change in control")):
        found = [
            _quote(chunk, text)
            for chunk, text in _sentences(chunks)
            if (said := _CONTROL.search(text))
            and not re.search(r"(?i)risk factors|[”\"] (?:shall )?mean", f"{chunk.section} {text}")
            if _DEFAULTS.search(f"{text} {chunk.section.rpartition(' > ')[2]}")
            and not re.search(r"(?i)\b(?:shall|will|does) not (?:be|constitute)", text[said.start() :])
        ]
        if found:
            yield _flag(
                case,
                manifest,
                f"{manifest.title or manifest.id} makes a change of control a default, or a ground for repayment.",
                "medium",
                found,
            )


def departures_reported(case: Case, told: Sequence[Flag]) -> Iterator[Flag]:
    """From Item 5.02 of an 8-K, where the facts of the graph did not already give a finding."""
    for manifest, sentences in _items(case, "5.02", told):
        leaving = [
            (chunk, text)
            for chunk, text in sentences
            if _LEAVES.search(text) and re.search(rf"(?i){POST}", text) and not _SUPPOSED.search(text[:40])
        ]
        leaving = [
            pair
            for pair in leaving
            if not re.search(
                r"(?i)^(?:item|departure of directors)|\b(?:previously|prior to joining|formerly) ", pair[1]
            )
        ]
        if leaving:
            is_chief = any(_CHIEF.search(text) for _, text in leaving)
            who = "its chief executive or finance chief" if is_chief else "an officer or director"
            yield _flag(
                case,
                manifest,
                f"{manifest.subject} reports the departure of {who} in {manifest.id}.",
                "medium" if is_chief else "low",
                [_quote(*one) for one in leaving],
            )


def auditor_changes_reported(case: Case, told: Sequence[Flag]) -> Iterator[Flag]:
    """From Item 4.01 of an 8-K."""
    for manifest, sentences in _items(case, "4.01", told):
        abrupt = [one for one in sentences if _AUDITOR_LEAVES.search(one[1])]
        message = f"{manifest.subject} reports a change of auditor in {manifest.id}."
        yield _flag(
            case, manifest, message, "high" if abrupt else "medium", [_quote(*one) for one in abrupt or sentences[:1]]
        )


def _disclosed(case: Case, disclosure: Disclosure) -> Iterator[Flag]:
    found: dict[str, tuple[Manifest, list[Quote]]] = {}
    for manifest, chunks in _holding(case, disclosure.phrases):
        # In a contract these are promises that there is no such thing.
        if manifest.kind != "agreement" and (
            quotes := [_quote(*one) for one in _sentences(chunks) if _states(one[1], disclosure)]
        ):
            found[manifest.id] = manifest, quotes
    for manifest, sentences in _items(case, disclosure.item, ()) if disclosure.item else ():
        found.setdefault(manifest.id, (manifest, [_quote(*sentences[0])]))
    for manifest, quotes in found.values():
        message = f"{manifest.subject or 'A company'} {disclosure.message}, in {manifest.id}."
        yield _flag(case, manifest, message, disclosure.severity, quotes)


def _states(sentence: str, disclosure: Disclosure) -> bool:
    main = _CONSEQUENCE.sub("", re.sub(r"(?i)\bmay cast\b|\bnot effective\b", "", sentence))
    said = re.search(disclosure.says, main, re.IGNORECASE | re.DOTALL)
    before = re.sub(r"(?i)(?:should|can) (?:no longer|not) be relied", "", main[: said.end()]) if said else ""
    return bool(said) and not _SUPPOSED.search(main) and not _DENIED.search(before)


def _holding(case: Case, phrases: Sequence[str]) -> Iterator[tuple[Manifest, list[Chunk]]]:
    if case.snapshot:
        snapshot = case.snapshot.known_by(case.as_of)
        business = snapshot.only(
            one.id for one in snapshot.searcher.index.manifests if snapshot.searcher.allows(one.id)
        )
        chunks = {
            hit.chunk.id: hit.chunk
            for one in phrases
            if business.searcher.scope
            for hit in business.searcher.phrase(one, MOST_CHUNKS)[0]
        }
        for document_id, own in sorted(grouped(chunks.values(), lambda one: one.document_id).items()):
            yield snapshot.manifest(document_id), sorted(own, key=lambda one: one.position)


def _items(case: Case, number: str, told: Sequence[Flag]) -> Iterator[tuple[Manifest, list[tuple[Chunk, str]]]]:
    """The sentences under this item, in each 8-K that no flag quotes yet."""
    quoted = {
        one.document_id if isinstance(one, Quote) else one.quotes[0].document_id
        for flag in told
        for one in flag.evidence
    }
    for manifest, _ in _holding(case, (f"Item {number}",)):
        if manifest.kind == "8-K" and manifest.id not in quoted and case.snapshot:
            item, own = "", []
            for chunk, text in _sentences(case.snapshot.record.chunks([manifest.id])):
                item = (
                    opened[1] if (opened := _ITEM.match(text)) else "" if text.upper().startswith("SIGNATURE") else item
                )
                own += [(chunk, text)] if item == number and len(text.split()) > 11 else []
            if own:
                yield manifest, own


def _sentences(chunks: Sequence[Chunk]) -> Iterator[tuple[Chunk, str]]:
    return ((chunk, chunk.text[start:end].strip()) for chunk in chunks for start, end in sentence_spans(chunk.text))


def _quote(chunk: Chunk, text: str) -> Quote:
    return Quote(text, chunk.document_id, chunk.id, chunk.page_of(text))


def _flag(case: Case, manifest: Manifest, message: str, severity: Severity, quotes: Sequence[Quote]) -> Flag:
    return Flag(message, severity, case.ids_of(manifest.subject), quotes[:MOST_QUOTED], [manifest.id])
