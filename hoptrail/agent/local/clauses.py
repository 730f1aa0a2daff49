"""The local reasoner for one cell of a review: what does this one document say on a point?"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hoptrail.agent.local.reasoner import ANSWERED, LocalReasoner
from hoptrail.agent.local.syntax import find_anchors
from hoptrail.agent.lookups import Search
from hoptrail.agent.protocol import ChunkQuote, Conclusion, Grade, Moves, Question, Spending, ToolStep
from hoptrail.extraction.text.sentences import sentence_spans
from hoptrail.retrieval.search import Hit
from hoptrail.retrieval.snapshot import Snapshot
from hoptrail.retrieval.terms import WORD, terms

CANDIDATES = 16
READ = 3
# The cross-encoder's logit for a sentence, and the reader's margin over "no answer".
SURE_MATCH, SURE_SPAN = 1.0, 4.0
LEAD_MATCH, LEAD_SPAN = -4.0, 0.0
_SURE, _LEAD = 0.8, 0.3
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
_LEAST_WORDS = 7  # fewer make a heading, or a line of the contents


@dataclass(frozen=True)
class ClauseReasoner:
    local: LocalReasoner
    name = "local"

    def begin(self, question: Question, snapshot: Snapshot, spending: Spending) -> ClauseRun:
        return ClauseRun(question, snapshot, spending, self.local)


class ClauseRun:
    def __init__(self, question: Question, snapshot: Snapshot, spending: Spending, local: LocalReasoner) -> None:
        self._question, self._snapshot, self._spending, self._local = question, snapshot, spending, local
        self._text = " ".join(question.text.split()).rstrip("?. ")
        presence = _PRESENCE.fullmatch(self._text)
        is_bare_topic = not _ASKS.search(self._text) and not _YES_OR_NO.match(self._text)
        self._topic = presence[1] if presence else self._text if is_bare_topic else None
        self._conclusion = Conclusion([], gaps=["The document was not found to say."])

    def plan(self) -> str:
        return f"Look in the document for: {self._topic or self._text}"

    def moves(self) -> Moves[None]:
        if self._topic is None and (yield from self._ask_as_usual()):
            return
        hits, _ = yield ToolStep(self._question.text, Search(self._topic or _ASKS.sub("", self._text), CANDIDATES))
        found = (self._stated(hits) if self._topic else None) or self._read(hits)
        if found is None:
            yield Grade("prune", 0.0, "no sentence is on the point")
            return
        quote, short, score = found
        if _ABSENCE.search(self._text):
            short, score = None, _LEAD  # the sentence has the topic, and the question asks for its absence
        gaps = [] if score >= ANSWERED else ["The sentence that is closest to the point does not settle it."]
        self._conclusion = Conclusion([(quote.chunk, score)], short, score, [(self._text, short or "", [quote])], gaps)
        yield Grade("keep", score, "the sentence that is most on the point", [quote], short)

    def conclude(self) -> Conclusion:
        return self._conclusion

    def _ask_as_usual(self) -> Moves[bool]:
        """A question that names something, or "the company", is one for the graph and the usual checks."""
        document_id = min(self._snapshot.searcher.scope or [""])
        subject = self._snapshot.manifest(document_id).subject
        text, replaced = re.subn(r"(?i)\bthe (?:company|registrant|issuer|filer)\b", lambda _: subject, self._text)
        if not (subject if replaced else any(one.entities for _, _, one in find_anchors(text, self._snapshot.catalog))):
            return False
        reasoning = self._local.begin(Question(f"{text}?", self._question.as_of), self._snapshot, self._spending)
        yield from reasoning.moves()
        if (conclusion := reasoning.conclude()).short is not None:
            self._conclusion = conclusion
        return conclusion.short is not None

    def _stated(self, hits: list[Hit]) -> tuple[ChunkQuote, str | None, float] | None:
        """A sentence that has the topic's words together, or stands under a heading that has.

        One that denies the topic is only a lead, and so is one that names it in passing.
        """
        wanted = terms(self._topic or "") - _FRAME or terms(self._topic or "")
        is_any_mention = bool(re.search(_MENTIONS, self._text))
        found: list[tuple[int, ChunkQuote]] = []  # 0: under its heading; 1: denied; 2: stated; 3: in passing
        for hit in hits:
            is_headed = _place_of(wanted, hit.chunk.section.rpartition(" > ")[2]) is not None
            for quote in _sentences(hit):
                at = _place_of(wanted, quote.text)
                before = quote.text[:at]
                if at is not None and _DENIAL.search(before.lower()) and not is_any_mention:
                    found.append((1, quote))
                elif is_headed or (at is not None and not re.search(r"[a-z]{3}", before.replace("Section", ""))):
                    found.append((0, quote))
                elif at is not None:
                    found.append((2 if is_any_mention or not _is_in_passing(quote.text, at, wanted) else 3, quote))
                is_headed = False
        if not found:
            return None
        manner = min(manner for manner, _ in found)
        quotes = [quote for one, quote in found if one == manner][:CANDIDATES]
        logits = self._snapshot.searcher.reranker.score([(self._topic or "", quote.text) for quote in quotes])
        best = quotes[logits.index(max(logits))]
        return (best, "yes", _SURE) if manner in (0, 2) else (best, None, _LEAD)

    def _read(self, hits: list[Hit]) -> tuple[ChunkQuote, str | None, float] | None:
        """The best sentence. Only a question for a value can be answered by it; for any other it is a lead."""
        searcher, wanted = self._snapshot.searcher, terms(self._topic or self._text) - _FRAME
        quotes = [quote for hit in hits for quote in _sentences(hit)]
        figure = _FIGURE if _WANTS_A_FIGURE.search(self._text) else WORD
        quotes = [quote for quote in quotes if figure.search(quote.text)]
        quotes.sort(key=lambda quote: -self._snapshot.rarity.coverage(wanted, terms(quote.text)))
        quotes = quotes[:CANDIDATES]
        logits = searcher.reranker.score([(self._question.text, quote.text) for quote in quotes])
        is_close = [len(wanted) > 1 and _place_of(wanted, quote.text) is not None for quote in quotes]
        logits = [logit + _ON_THE_POINT * close for logit, close in zip(logits, is_close, strict=True)]
        ranked = sorted(zip(logits, quotes, strict=True), key=lambda pair: -pair[0])
        if not (ranked := [pair for pair in ranked[:READ] if pair[0] >= LEAD_MATCH]):
            return None
        if self._topic or not _ASKS.search(self._text):
            return ranked[0][1], None, _LEAD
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
            return (ranked[0][1], None, _LEAD) if ranked[0][0] >= SURE_MATCH else None
        span, logit, quote = best
        is_sure = logit >= SURE_MATCH and span.margin >= SURE_SPAN and wanted <= terms(quote.text)
        answer = quote.text[span.start : span.end]
        rivals = [terms(other.text[one.start : one.end]) for one, _, other in options if one.margin >= SURE_SPAN]
        is_alone = all(rival <= terms(answer) or terms(answer) <= rival for rival in rivals)
        return (quote, answer, _SURE) if is_sure and is_alone else (quote, None, _LEAD)


def _is_in_passing(sentence: str, at: int, topic: frozenset[str]) -> bool:
    """In a list, in the definition of something else, or one word in a sentence that binds nobody."""
    before = sentence[:at]
    return bool(_IN_A_LIST.search(before) or _DEFINES.search(before)) or (
        len(topic) == 1 and not _BINDS.search(sentence)
    )


def _sentences(hit: Hit) -> Iterator[ChunkQuote]:
    """A run-in heading such as "9.2 Change of Control." goes with the sentence after it."""
    text, opening = hit.chunk.text, None
    for start, end in sentence_spans(text):
        if text.count(" ", start, end) + 1 >= _LEAST_WORDS:
            yield ChunkQuote(hit.chunk, text[start if opening is None else opening : end])
            opening = None
        else:
            opening = start


def _place_of(wanted: frozenset[str], text: str) -> int | None:
    """Where these terms stand together in the text, in any order."""
    # A heading such as "No Solicitation" is a "non-solicitation" clause.
    words = [(at.start(), stem) for at in WORD.finditer(text) for stem in terms("non" if at[0] == "No" else at[0])]
    for place, (start, stem) in enumerate(words):
        if stem in wanted and wanted <= {one for _, one in words[place : place + len(wanted) + _SLACK]}:
            return start
    return None
