"""The extractive reader: finds the words of a passage that answer a question."""

from __future__ import annotations

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hoptrail.models.network import load_network

DEFAULT_READER = "deepset/tinyroberta-squad2"
MAX_QUESTION_TOKENS = 96
MAX_ANSWER_WORDS = 20
SPANS_PER_PASSAGE = 6
# The tokenizer gives no offsets, so text is cut where it would cut, and each piece is encoded alone.
PIECE = re.compile(r"'s\b| ?\w+| ?[^\w\s]")


class Span(NamedTuple):
    start: int
    end: int
    margin: float  # over "no answer here", as a logit
    share: float  # of the probability of all spans in the passage


@dataclass(frozen=True)
class ReaderOutput:
    """A passage's words, with the logits that an answer starts and ends at each."""

    offsets: Sequence[tuple[int, int]] = ()
    starts: Sequence[float] = ()
    ends: Sequence[float] = ()
    no_answer: float = 0.0
    total: float = 0.0  # the log of the sum over all spans
    spans: Sequence[Span] = ()  # the likeliest, best first

    def span(self, start: int, end: int) -> Span | None:
        """The likeliest reading that lies within these characters, as theirs. None if they were not read."""
        first, last = bisect_left(self.offsets, (start, 0)), bisect_left(self.offsets, (end, 0))
        if first == last:
            return None
        score = max(self.starts[at] + max(self.ends[at:last]) for at in range(first, last))
        return Span(start, end, score - self.no_answer, min(math.exp(score - self.total), 1.0))


@dataclass(frozen=True)
class SpanReader:
    name: str = DEFAULT_READER

    def read(self, pairs: Sequence[tuple[str, str]]) -> list[ReaderOutput]:
        """Each pair is a question and a passage."""
        return [self._read_one(pair) for pair in pairs]

    def _read_one(self, pair: tuple[str, str]) -> ReaderOutput:
        network = load_network(self.name, "read")
        question, passage = pair
        frame = network.encode((question, ""), MAX_QUESTION_TOKENS)
        ids = frame.ids[:-1]
        offsets, firsts, lasts = [], [], []
        for piece in PIECE.finditer(re.sub(r"\s", " ", passage)):
            tokens = network.tokenizer.encode(piece[0], add_special_tokens=False, padding=None, truncation=None).ids
            if len(ids) + len(tokens) >= network.max_tokens:
                break
            if tokens:
                offsets.append((piece.start() + piece[0].startswith(" "), piece.end()))
                firsts.append(len(ids))
                ids += tokens
                lasts.append(len(ids) - 1)
        if not offsets:
            return ReaderOutput()
        ids.append(frame.ids[-1])
        logits = network.run(ids, frame.type_ids + frame.type_ids[-1:] * (len(ids) - len(frame)))

        scores = logits[firsts, 0][:, None] + logits[lasts, 1][None, :]
        length = np.arange(len(offsets))[None, :] - np.arange(len(offsets))[:, None]
        scores[(length < 0) | (length >= MAX_ANSWER_WORDS)] = -np.inf
        total = np.exp(scores - scores.max()).sum()
        spans = []
        for flat in np.argsort(-scores, axis=None)[:SPANS_PER_PASSAGE]:
            first, last = divmod(int(flat), len(offsets))
            score = scores[first, last]
            if np.isfinite(score):
                share = float(np.exp(score - scores.max()) / total)
                spans.append(Span(offsets[first][0], offsets[last][1], float(score - logits[0].sum()), share))
        ends = logits[firsts, 0].tolist(), logits[lasts, 1].tolist()
        return ReaderOutput(offsets, *ends, float(logits[0].sum()), float(scores.max() + np.log(total)), spans)
