"""The terms that one contract states, each as a typed value with the sentence that gives it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from hoptrail.analysis.contracts.values import Duration, Typed, days_in, laws_in, money_in, rates_in, spans_in
from hoptrail.core.documents import Manifest
from hoptrail.extraction.contracts.contract import Provision
from hoptrail.extraction.text.preamble import preamble_parties
from hoptrail.retrieval.clauses import ClauseFinder, finder_of
from hoptrail.retrieval.snapshot import Snapshot

OPENING = 3000  # characters in which a contract gives its date and its parties
LIKELY = 0.01  # of the classifier, for a sentence that may give the governing law
_IT = r"(?:th(?:is|e) (?:[\w-]+ ){0,3}(?:agreement|lease|contract|licen[cs]e)|\bterm\b)"
_CONTINUES = (
    r"\b(?:continu\w+|remain\w*|in (?:full )?(?:force|effect)|effective|valid|be for|is for|term of|shall be"
    r"|will be|is|expire\w*|terminate\w*|end\w*)\b"
)
_AFTERWARDS = r"\b(?:renew\w*|extend\w*|successive|additional|thereafter)\b"
_OF_ANOTHER = re.compile(r"(?i)^\W*whereas|\bparties to (?:an?|that certain)\b")
_REPLACES = re.compile(r"(?i)\b(?:from|delet\w+|replac\w+|instead|substitut\w+)\b")


@dataclass(frozen=True)
class Rule:
    """Its value stands after `before` and ahead of `after`, in a sentence that has `about` and not `unless`."""

    read: Callable[[str], Iterator[Typed]]
    before: str = ""
    after: str = ""
    about: str = ""
    unless: str = r"(?!)"

    def values(self, provision: Provision) -> list[Typed]:
        text = provision.text
        if not re.search(self.about, f"{provision.heading} {provision.lead_in} {text}", re.I | re.S):
            return []
        return [
            one
            for one in self.read(text)
            if re.search(rf"(?:{self.before})$", text[max(one.start - 260, 0) : one.start], re.I | re.S)
            and re.match(self.after, text[one.end :], re.I | re.S)
            and not re.search(self.unless, text[: one.start], re.I)
        ]


_NOTICE = r"\W{0,3}(?:\w+\W+){0,3}?(?:prior|before|notice|notification|advance|preceding|of the (?:end|expir))"
_RENEWS = r"renew|exten[ds]|successive|evergreen|year.to.year|thereafter"
_NOT_NOTICE = rf"(?!{_NOTICE})"
RULES = {
    "effective_date": [
        Rule(days_in, after=r"\W{0,3}\((?:the |hereinafter )*[“\"](?:effective|commencement|start) date"),
        Rule(
            days_in,
            rf"[“\"](?:effective|commencement) date[”\"].{{0,30}}|{_IT}.{{0,60}}\b(?:commenc\w+|begins?"
            r"|starts?|effective|takes? effect)(?: as of| on| from)* ",
            unless="during|fiscal",
        ),
    ],
    "term": [
        Rule(
            spans_in,
            rf"{_IT}.{{0,200}}{_CONTINUES}.{{0,60}}",
            _NOT_NOTICE,
            r"\bterm\b|duration|this agreement shall (?:\w+ ){0,6}(?:continue|remain)",
            rf"{_AFTERWARDS}|\b(?:after|following|surviv\w+|within|breach|during the term)\b|term [“\"]",
        )
    ],
    "expiry": [
        Rule(
            days_in,
            rf"{_IT}.{{0,220}}\b(?:expires?|expiring|terminates?|terminating|ends?|ending|until|through"
            r"|extended to)(?: (?:on|at|and including|automatically|midnight|the close of business))*,? ",
        ),
        Rule(days_in, r"[“\"]?(?:expir\w+|termination) date[”\"]?(?: (?:means|is|shall be|extended|to))*:? "),
    ],
    "renewal": [
        Rule(
            spans_in,
            r"\b(?:renew\w*|extend\w*)\b.{0,110}",
            _NOT_NOTICE,
            _IT,
            r"extend the \w+ date|(?:within|least|less than|later than)\W*(?:\w+\W+){0,3}$",
        )
    ],
    "renewal_notice": [
        Rule(spans_in, after=_NOTICE, about=_RENEWS),
        Rule(spans_in, r"notice(?: period)? of\W*(?:\w+\W+){0,4}", about=_RENEWS),
    ],
    "termination_notice": [Rule(spans_in, after=_NOTICE)],
    "governing_law": [
        Rule(
            laws_in,
            about=r"govern|constru|interpret|subject to|appl(?:y|ies)|enforced",
            unless=r"\b(?:organi[sz]ed|incorporated|existing)\b[^,;]{0,40}$",
        )
    ],
    "price": [
        Rule(
            money_in,
            r"\b(?:(?:annual|monthly|base|yearly) (?:rent|fees?|charge)|rent|(?:purchase|offer"
            r"|contract) price|licen[cs]e fee)\b(?:(?!deposit|excess)[^$£€;]){0,90}"
            r"(?:[$£€][\d,.]+[^$£€;]{0,40}\b(?:to|with) \W?)?",
        ),
        Rule(
            money_in,
            r"right to receive (?:an amount (?:in cash )?equal to )?",
            r"[^.;]{0,200}(?:merger consideration|per share)",
        ),
    ],
    "commitment": [
        Rule(
            money_in,
            r"\b(?:(?:total|aggregate) (?:\w+ )?commitments?|(?:loan|credit) facility|revolving credit"
            r"|term loan)\b[^$£€;]{0,110}",
            unless=r"\b(?:fee|increment|multiple|minimum|increase)",
        )
    ],
    "maturity": [Rule(days_in, r"(?:maturity date|\bmatures?|repaid in full|repayable)\b[^.;\d]{0,50}")],
    "margin": [
        Rule(
            rates_in,
            r"\b(?:applicable (?:margin|rate)|margin\b|(?:SOFR|LIBOR|EURIBOR|SONIA|base rate"
            r"|prime rate)\W+plus)[^.;%]{0,90}",
            about=r"loan|interest|applicable|borrow",
            unless=r"default|overdue",
        )
    ],
    "liability_cap": [
        Rule(
            money_in,
            r"\b(?:liab(?:le|ility)|damages)\b.{0,220}\b(?:exceed|limited to|capped at|in excess of"
            r"|more than)\W+(?:(?:the|a|an|sum|amount|total|aggregate|of|in|US|[a-z-]+ (?:thousand|million"
            r"|hundred)|dollars)\W+){0,8}",
            about=(
                r"(?:total|aggregate|maximum|entire|cumulative|limit\w*(?: of| on)?) (?:\w+ )?liability"
                r"|in no event|\bliable\b"
            ),
            unless=r"insur|greater of|lesser of|settle",
        )
    ],
    "termination_fee": [
        Rule(
            money_in,
            r"(?<!parent )(?<!reverse )\b(?:termination|break-?up|break) fee\W{0,2}(?: (?:of|means"
            r"|shall mean|is|shall be|equal to|an|a|the|in|amount|cash|fee))+ ",
        ),
        Rule(money_in, after=r"[^.;$]{0,70}\(the [“\"](?:company )?termination fee"),
    ],
    "outside_date": [
        Rule(
            days_in,
            after=r"[^.;\d]{0,140}the [“\"](?:initial )?(?:outside|end|termination|long ?stop|drop dead) date",
            about="merger|closing|consummat|completion|effective time|offer",
        ),
        Rule(days_in, r"(?:outside|long ?stop) date\W{0,2}(?: (?:means|is|shall be|extended|to))+ "),
    ],
}
# The clause type that a term's sentence must be of, where a classifier is fitted for it.
_FOUND_AS = {"renewal_notice": "renewal_notice", "termination_notice": "termination_for_convenience"}
TERMS = ("parties", "date", *RULES)


@dataclass(frozen=True)
class ContractTerm:
    name: str
    value: str | date | Duration
    provision: Provision
    number: float | None = None
    role: str = ""
    rivals: tuple[str, ...] = ()  # other values that the contract seems to give it
    basis: Provision | None = None  # the second sentence of a date that is worked out

    @property
    def text(self) -> str:
        return (
            f"{self.value:%B} {self.value.day}, {self.value.year}" if isinstance(self.value, date) else str(self.value)
        )


def stated_terms(snapshot: Snapshot, document_id: str) -> dict[str, list[ContractTerm]]:
    finder, manifest = snapshot.derived(finder_of, document_id), snapshot.manifest(document_id)
    found = {name: [term] for name in RULES if (term := _read(name, finder))}
    if (
        "term" in found
        and "day" in str(found["term"][0].value)
        and not re.search(r"(?i)\bterm\b", found["term"][0].provision.heading)
    ):
        del found["term"]  # so short a time is that of something else
    opening = [one for one in finder.contract.provisions if one.start < finder.contract.provisions[0].start + OPENING]
    found |= {
        "date": _date(finder.contract.provisions, opening, manifest),
        "parties": _parties(finder.contract.provisions, manifest),
    }
    start = next(iter(found.get("effective_date") or found["date"]), None)
    if "expiry" not in found and "term" in found and start and _runs_from_start(found["term"][0]):
        term = found["term"][0]
        assert isinstance(term.value, Duration) and isinstance(start.value, date)
        last_day = term.value.after(start.value) - timedelta(days="anniversary" not in term.provision.text)
        found["expiry"] = [ContractTerm("expiry", last_day, term.provision, rivals=term.rivals, basis=start.provision)]
    return {name: found[name] for name in TERMS if found.get(name)}


def _read(name: str, finder: ClauseFinder) -> ContractTerm | None:
    contract, provisions = finder.contract, finder.contract.provisions
    if name in _FOUND_AS:
        provisions = [
            one.provision for one in finder.of_type(_FOUND_AS[name])[:2] if finder.is_sure(_FOUND_AS[name], one)
        ]
    elif name == "governing_law":
        provisions = [one.provision for one in finder.of_type(name)[:4] if one.probability >= LIKELY]
    # An annex may be the form of another agreement, with terms of its own.
    annexes = next((one.start for one in contract.clauses if not re.match(r"[\dIVX]", one.number)), len(contract.text))
    for part in (
        [one for one in provisions if one.start < annexes],
        [one for one in provisions if one.start >= annexes],
    ):
        for rule in RULES[name]:
            if found := [(one, values) for one in part if (values := rule.values(one))]:
                provision, values = found[0]
                typed = values[-1] if name == "price" and _REPLACES.search(provision.text) else values[0]
                others = {str(own[0].value) for _, own in found[1:] if name != "governing_law"} - {str(typed.value)}
                return ContractTerm(name, typed.value, provision, typed.number, rivals=tuple(sorted(others)))
    return None


def _runs_from_start(term: ContractTerm) -> bool:
    """Not from a launch, a delivery or another event whose day is not known."""
    origin = re.search(
        r"(?i)\b(?:from|after|following|anniversary of|(?:commenc|begin|start)\w* (?:on|upon|with)) (.{0,40})",
        term.provision.text,
    )
    return not origin or bool(
        re.search(r"(?i)effective|commencement|hereof|date (?:of this|first)|thereafter|\d{4}", origin[1])
    )


def _date(provisions: list[Provision], opening: list[Provision], manifest: Manifest) -> list[ContractTerm]:
    """The day that the manifest has, else that of the opening words, else the one beside the signatures."""
    dated = [(one, day) for one in provisions if not _OF_ANOTHER.search(one.text) for day in days_in(one.text)]
    known = [
        (one, day)
        for one, day in dated
        if str(day.value) == manifest.date and (one in opening or _is_own_date(one, day, False))
    ]
    first = [(one, day) for one, day in dated if _is_own_date(one, day, one in opening)]
    signed = [
        (one, day)
        for one, day in dated
        if re.search(r"(?i)\b(?:dated?:|in witness|signed (?:on|this)|executed)[^.]{0,160}$", one.text[: day.start])
        and ("/s/" in one.text or "witness" in one.text.lower())
    ]
    return [
        ContractTerm("date", day.value, one)
        for one, day in (first[:1] if first and known and known[0][0] not in opening else known or first or signed)[:1]
    ]


def _is_own_date(provision: Provision, day: Typed, is_opening: bool) -> bool:
    before = provision.text[: day.start]
    if not is_opening:
        own = (
            r"(?i)\bthis (?:[\w-]+ ){0,5}(?:agreement|contract|lease)\b[^.;]{0,60}\b(?:dated|made"
            r"|entered into)\b[^.;]{0,30}$"
        )
        return provision.start < 7 * OPENING and bool(re.search(own, before))
    return bool(
        re.search(
            r"(?i)(?:\b(?:dated?|made|entered into|effective|executed|signed|as of)\b[^.;]{0,45}|^\W*|\n)$", before
        )
    )


def _parties(provisions: list[Provision], manifest: Manifest) -> list[ContractTerm]:
    """Each from the first sentence that gives it a role, since a cover page has only the names."""
    early, found = [one for one in provisions if one.start < 7 * OPENING], []
    for name in manifest.names:
        written = re.compile(r"\W+".join(map(re.escape, re.findall(r"\w+", name)[:3])), re.IGNORECASE)
        naming = [one for one in early if written.search(one.text)]
        described = [
            ContractTerm(
                "parties",
                name,
                one,
                role=next((term for term in party.terms if term.split()[0].lower() not in name.lower()), ""),
            )
            for one in naming[:5]
            for party in preamble_parties(one.text)
            if party.terms and written.search(one.text, party.start, party.end)
        ]
        found += described[:1] or [ContractTerm("parties", name, one) for one in naming[:1]]
    return found if len(found) > 1 else []
