"""Scores as SQuAD and HotpotQA define them, so that they compare with published ones."""

from __future__ import annotations

import re
import string
from collections import Counter
from collections.abc import Collection, Sequence

WITHOUT_PUNCTUATION = str.maketrans("", "", string.punctuation)


def normalise(text: str) -> list[str]:
    return re.sub(r"\b(a|an|the)\b", " ", text.lower().translate(WITHOUT_PUNCTUATION)).split()


def exact_match(predicted: str, accepted: Sequence[str]) -> float:
    return float(any(normalise(predicted) == normalise(answer) for answer in accepted))


def f1(predicted: str, accepted: Sequence[str]) -> float:
    """The overlap of words with the closest accepted answer."""
    found = Counter(normalise(predicted))
    wanted = [Counter(normalise(answer)) for answer in accepted]
    return max(2 * (found & words).total() / max(found.total() + words.total(), 1) for words in wanted)


def recall_at(k: int, ranked: Sequence[str], relevant: Collection[str]) -> float:
    """The share of the relevant documents that the first `k` passages come from."""
    return len(set(ranked[:k]) & set(relevant)) / len(set(relevant))
