"""Tells a user that a document is not in English, the one language of the rules and the local models."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from hoptrail.extraction.blocks import Block

_ENGLISH = frozenset({"the", "of", "and", "to", "for", "with", "by", "that", "from", "its", "or", "has", "is", "was"})
_WORD = re.compile(r"[^\W\d_]+")
SAMPLED_BLOCKS = 100
FEWEST_LETTERS = 60
ENGLISH_SHARE = 0.12
SURE = 0.95


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def language_warnings(blocks: Sequence[Block]) -> list[str]:
    texts = [block.text[:1000] for block in blocks if block.text]
    # Names are left out: a list of foreign subsidiaries is no foreign text.
    words = [one for one in _WORD.findall(" ".join(texts[:: len(texts) // SAMPLED_BLOCKS + 1])) if not one[0].isupper()]
    if sum(map(len, words)) < FEWEST_LETTERS or sum(word in _ENGLISH for word in words) > ENGLISH_SHARE * len(words):
        return []
    code, probability = _identifier().classify(" ".join(words))
    if code in ("en", "zxx") or probability < SURE:
        return []
    return [
        f"The text is not in English (language code: {code}). Its exact words can be searched, and a language model "
        "can read it. Search by meaning, the extraction of facts by rules and the local reasoner will not work on it."
    ]
