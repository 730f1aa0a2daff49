"""The local reasoner for one cell of a review: what does this one document say on a point?"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from hoptrail.agent.local.contract_lookup import term_finding
from hoptrail.agent.local.reasoner import LocalReasoner
from hoptrail.agent.local.syntax import find_anchors
from hoptrail.agent.protocol import ChunkQuote, Conclusion, Grade, Moves, Question, Spending, ToolStep
from hoptrail.analysis.contracts.terms import TERMS
from hoptrail.retrieval.clauses import Scored, finder_of
from hoptrail.retrieval.columns import Column, read_column
from hoptrail.retrieval.snapshot import Snapshot
from hoptrail.retrieval.terms import WORD, terms

SHOWN = 3
WORTH_A_LOOK = 0.03  # of the general ranker
# The cross-encoder's logit for a sentence, and the reader's margin over "no answer".
SURE_MATCH, SURE_SPAN = 1.0, 4.0
LEAD_MATCH, LEAD_SPAN = -4.0, 0.0
_SURE, _LEAD = 0.8, 0.3
_VALUE_WORDS = 12
_SLACK = 1  # other words that may stand among the topic's own
_KINDS = r"(?:contract|agreement|document|filing|file|lease|letter|report|one)s?"
_MENTIONS = r"mentions?|discuss(?:es)?|refers? to"
_HOLDS = rf"(?:ha(?:ve|s)|contains?|includes?|provides? for|with|{_MENTIONS})"
_PRESENCE = re.compile(
    rf"(?:(?:which|what)(?: of)?(?: \w+){{0,3}}? {_KINDS} {_HOLDS}"
    rf"|do(?:es)? (?:it|they|(?:\w+ ){{1,3}}?{_KINDS}) {_HOLDS}"
    r"|(?:is|are) there)(?: an?| any| the)? (.+)",
    re.IGNORECASE,
)
_WANTS_A_FIGURE = re.compile(r"\b(?:how (?:much|many|long)|when|what (?:date|amount|percent\w*))\b", re.IGNORECASE)
_FIGURE = re.compile(r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|\w+teen|\w+ty)\b", re.IGNORECASE)
_ASKS = re.compile(r"\b(?:who|whom|whose|what|which|when|where|why|how)\b", re.IGNORECASE)
_YES_OR_NO = re.compile(r"(?:is|are|was|were|do|does|did|can|may|must|will|shall|has|have)\b", re.IGNORECASE)
_ABSENCE = re.compile(
    rf"(?:^|\b(?:{_HOLDS}|there) )no |\b{_KINDS} (?:do(?:es)?(?: not|n['’]t)|lacks?|(?:is|are) missing)\b",
    re.IGNORECASE,
)
_FRAME = terms("clause provision section language contract agreement document")
_DENIAL = re.compile(
    r"\b(?:no|without|(?:not|nothing\b[^.]{0,60}) (?:contains?|includes?|ha(?:ve|s)|subject to))(?: an?| any)? $"
)
_IN_A_LIST = re.compile(r",(?: [\w-]+){1,2}, (?:or |and )?$|\b[\w-]+, [\w-]+, $")
_DEFINES = re.compile(r"[”\"] (?:shall )?means?\b")
_BINDS = re.compile(r"\b(?:shall|will|must|may|agrees?|is subject to)\b")
_ON_THE_POINT = 4.0  # added to the logit of a sentence that has the question's words together


@dataclass(frozen=True)
class _Found:
    quotes: Sequence[ChunkQuote]
    short: str | None = None


@dataclass(frozen=True)
class _CellLookup:
    column: Column
    document_id: str
    find: Callable[[Column], _Found]

    name = "contract"

    @property
    def query(self) -> str:
        return self.column.text

    @property
    def parameters(self) -> dict[str, Any]:
        return {"documents": [self.document_id], "type": self.column.type and self.column.type.name}

    def run(self, snapshot: Snapshot, timeout: float) -> _Found:
        return self.find(self.column)


@dataclass(frozen=True)
class ClauseReasoner:
    local: LocalReasoner
    name = "local"

    def begin(self, question: Question, snapshot: Snapshot, spending: Spending) -> ClauseRun:
        return ClauseRun(question, snapshot, spending, self.local)


class ClauseRun:
    def __init__(self, question: Question, snapshot: Snapshot, spending: Spending, local: LocalReasoner) -> None:
        self._question, self._snapshot, self._spending, self._local = question, snapshot, spending, local
        self._manifest = snapshot.manifest(min(snapshot.searcher.scope or [""]))
        self._text = " ".join(question.text.split()).rstrip("?. ")
        presence = _PRESENCE.fullmatch(self._text)
        is_bare_topic = not _ASKS.search(self._text) and not _YES_OR_NO.match(self._text)
        self._topic = presence[1] if presence else self._text if is_bare_topic else None
        self._conclusion = Conclusion([], gaps=["The document was not found to say."])

    def plan(self) -> str:
        return f"Look in the document for: {self._topic or self._text}"

    def moves(self) -> Moves[None]:
        column = read_column(self._question.text)
        is_term = bool(column.type and column.type.name in TERMS and column.is_sure)
        if not is_term and self._topic is None and not column.is_sure and (yield from self._ask_as_usual()):
            return
        found: _Found = yield ToolStep(self._question.text, _CellLookup(column, self._manifest.id, self._find))
        if not found.quotes:
            yield Grade("prune", 0.0, "no sentence is on the point")
            return
        # The sentence has the topic, and the question asks for its absence.
        short = (
            None
            if _ABSENCE.search(self._text) and not (column.type and column.type.name.startswith("no_"))
            else found.short
        )
        score, gaps = (
            (_SURE, []) if short else (_LEAD, ["The sentences that are closest to the point do not settle it."])
        )
        passages = [(quote.chunk, score) for quote in found.quotes]
        self._conclusion = Conclusion(passages, short, score, [(self._text, short or "", found.quotes)], gaps)
        yield Grade("keep", score, "the sentences that are most on the point", found.quotes, short)

    def _find(self, column: Column) -> _Found:
        searcher, finder = self._snapshot.searcher, self._snapshot.derived(finder_of, self._manifest.id)
        is_term = bool(column.type and column.type.name in TERMS)
        if is_term and (term := term_finding(self._snapshot, self._manifest, column, None, is_strict=False)):
            return _Found([quote for _, quote in term.steps], None if term.doubt else term.text)
        wants_value = self._topic is None and bool(_ASKS.search(self._text))
        if column.is_fitted and (column.is_sure or column.is_reversed):
            quotes = _quotes(finder.best_of(column)[:SHOWN])
            if wants_value and not is_term:
                return self._read(quotes)
            is_met = bool(quotes) and column.particulars <= terms(quotes[0].text)
            verdict = finder.verdict(column) if is_met and column.is_sure and not is_term else None
            if verdict or not self._topic or not column.is_sure or len(terms(self._topic) - _FRAME) < 2:
                return _Found(quotes, verdict)
            stated = self._stated(finder.of_type(column.type.name if column.type else ""))
            return _Found(list(dict.fromkeys([*stated.quotes, *quotes]))[:SHOWN], stated.short)
        ranked = finder.on_point(column, searcher.embedder, searcher.reranker)
        likely = finder.best_of(column)[:1] if column.is_fitted else []
        shown = _quotes([*likely, *(one for one in ranked[:SHOWN] if one.probability >= WORTH_A_LOOK)])
        if is_term and column.is_sure:
            return _Found(shown)
        found = self._read(_quotes(ranked)) if wants_value else self._stated(ranked) if self._topic else _Found([])
        return _Found(
            list(dict.fromkeys([*found.quotes, *shown]))[: 1 if found.short and wants_value else SHOWN], found.short
        )

    def conclude(self) -> Conclusion:
        return self._conclusion

    def _ask_as_usual(self) -> Moves[bool]:
        """A question that names something, or "the company", is one for the graph and the usual checks."""
        subject = self._manifest.subject
        text, replaced = re.subn(r"(?i)\bthe (?:company|registrant|issuer|filer)\b", lambda _: subject, self._text)
        if not (subject if replaced else any(one.entities for _, _, one in find_anchors(text, self._snapshot.catalog))):
            return False
        reasoning = self._local.begin(Question(f"{text}?", self._question.as_of), self._snapshot, self._spending)
        yield from reasoning.moves()
        if (conclusion := reasoning.conclude()).short is not None:
            self._conclusion = conclusion
        return conclusion.short is not None

    def _stated(self, ranked: Sequence[Scored]) -> _Found:
        """A sentence that has the topic's words together, or stands under a heading that has.

        One that denies the topic is only a lead, and so is one that names it in passing.
        """
        wanted = terms(self._topic or "") - _FRAME or terms(self._topic or "")
        is_any_mention = bool(re.search(_MENTIONS, self._text))
        found: list[tuple[int, Scored]] = []  # 0: denied; 1: under its heading; 2: stated; 3: in passing
        for one in ranked:
            text, at = one.provision.text, _place_of(wanted, one.provision.text)
            if at is not None and _DENIAL.search(text[:at].lower()) and not is_any_mention:
                found.append((0, one))
            elif _place_of(wanted, one.provision.heading) is not None or (
                at is not None and not re.search(r"[a-z]{3}", text[:at].replace("Section", ""))
            ):
                found.append((1, one))
            elif at is not None:
                found.append((2 if is_any_mention or not _is_in_passing(text, at, wanted) else 3, one))
        manner, best = min(found, key=lambda pair: pair[0], default=(3, None))
        return _Found(_quotes([best] if best else []), "yes" if manner in (1, 2) else None)

    def _read(self, quotes: Sequence[ChunkQuote]) -> _Found:
        """The words of the best sentence that answer a question for a value."""
        searcher, wanted = self._snapshot.searcher, terms(self._text) - _FRAME
        figure = _FIGURE if _WANTS_A_FIGURE.search(self._text) else WORD
        quotes = [quote for quote in quotes if figure.search(quote.text)][:SHOWN]
        logits = searcher.reranker.score([(self._question.text, quote.text) for quote in quotes])
        is_close = [len(wanted) > 1 and _place_of(wanted, quote.text) is not None for quote in quotes]
        logits = [logit + _ON_THE_POINT * close for logit, close in zip(logits, is_close, strict=True)]
        ranked = sorted(zip(logits, quotes, strict=True), key=lambda pair: -pair[0])
        ranked = [pair for pair in ranked if pair[0] >= LEAD_MATCH]
        readings = self._local.reader.read([(self._question.text, quote.text) for _, quote in ranked])
        # No answer runs from a heading on into its paragraph.
        read = [
            [span for span in reading.spans if "\n\n" not in quote.text[span.start : span.end]]
            for reading, (_, quote) in zip(readings, ranked, strict=True)
        ]
        options = [
            (span, logit, quote)
            for spans, (logit, quote) in zip(read, ranked, strict=True)
            # A heading that only repeats the question is no answer to it.
            for span in [one for one in spans if not terms(quote.text[one.start : one.end]) <= wanted | _FRAME][:1]
            if figure.search(quote.text, span.start, span.end)
        ]
        best = max(options, key=lambda option: option[0].margin + option[1], default=None)
        if best is None or best[0].margin < LEAD_SPAN:
            return _Found([quote for logit, quote in ranked[:1] if logit >= SURE_MATCH])
        span, logit, quote = best
        is_sure = logit >= SURE_MATCH and span.margin >= SURE_SPAN and wanted <= terms(quote.text)
        answer = quote.text[span.start : span.end]
        rivals = [terms(other.text[one.start : one.end]) for one, _, other in options if one.margin >= SURE_SPAN]
        is_alone = all(rival <= terms(answer) or terms(answer) <= rival for rival in rivals)
        return _Found([quote], answer if is_sure and is_alone and _is_a_value(answer, quote.text) else None)


def _is_a_value(answer: str, sentence: str) -> bool:
    """Not a clause's number, nor most of a sentence."""
    return len(answer.split()) <= _VALUE_WORDS and not (sentence.startswith(answer) and answer[0].isdigit())


def _is_in_passing(sentence: str, at: int, topic: frozenset[str]) -> bool:
    """In a list, in the definition of something else, or one word in a sentence that binds nobody."""
    before = sentence[:at]
    return bool(_IN_A_LIST.search(before) or _DEFINES.search(before)) or (
        len(topic) == 1 and not _BINDS.search(sentence)
    )


def _quotes(scored: Sequence[Scored]) -> list[ChunkQuote]:
    return [ChunkQuote(one.provision.chunk, one.provision.text) for one in scored]


def _place_of(wanted: frozenset[str], text: str) -> int | None:
    """Where these terms stand together in the text, in any order."""
    # A heading such as "No Solicitation" is a "non-solicitation" clause.
    words = [(at.start(), stem) for at in WORD.finditer(text) for stem in terms("non" if at[0] == "No" else at[0])]
    for place, (start, stem) in enumerate(words):
        if stem in wanted and wanted <= {one for _, one in words[place : place + len(wanted) + _SLACK]}:
            return start
    return None
