"""The words for a stake: their head, their size, and whose shares they are."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.parsing.tree import ParseTree, after, agents, children
from hoptrail.extraction.text.lexicon import word_set
from hoptrail.extraction.text.shares import PERCENT, stated_share

if TYPE_CHECKING:
    from spacy.tokens import Token

SHARES = word_set(
    "stake interest shareholding holding stockholding share stock capital equity ownership investment position unit "
    "right power vote"
)
EQUALS = word_set("represent constitute comprise equal amount stand carry")
_BOUND = re.compile(
    r"(?:\b(?:than|over|under|least|most|up to|excess of|further|additional|another)|[\d%] (?:to|or)) (?:an? )?$"
)
NOT_EQUITY = re.compile(
    r"\b(?:option|warrant|security interest|working interest|royalty|market share|preferred|notes\b)"
)
_ASIDE = re.compile(rf" \((?:representing |being |approximately )*({PERCENT})(?: of the [a-z ]+)?\)")


def stake_phrase(size: Token) -> Token:
    """The head of the words for a stake: "a 9% stake", "a stake of 9%", "shares representing 9%", "the stake is 9%"."""
    head = size.head
    if size.dep_ in ("conj", "appos") and head.text != "%":  # "500 shares of stock, or 9%"
        owners = list(reversed(list(size.ancestors)))
    elif size.dep_ in ("compound", "nmod", "amod", "npadvmod", "nummod"):
        owners = [head, head.head]
    elif size.dep_ == "attr":
        owners = agents(head)
    elif (verb := head.head if size.dep_ == "pobj" else head).lemma_ in EQUALS:
        owners = [*agents(verb), *list(verb.ancestors)[:3], *children(verb.head, "dobj")]
    else:
        owners = [head.head] if head.lower_ == "of" else []
    return next((one for one in owners if one.lemma_ in SHARES and one.pos_ == "NOUN"), size)


def issuers(tree: ParseTree, noun: Token) -> list[FoundName] | None:
    """Whose shares they are. None if the figure is of something else, such as revenue."""
    for below in after(noun, "of", "in"):
        if named := tree.names([below]):
            return named
        if below.lemma_.lower() in SHARES:
            found = tree.names(children(below, "poss")) or issuers(tree, below)
            if found != []:
                return found
        elif below.head.lower_ == "of" and tree.sort(below) != "size":
            return None
    return []


def stated_size(tree: ParseTree, word: Token) -> float | None:
    """The figure of "25%" or of "600 shares (25%)". None for a bound, or for what is only added to a stake."""
    sentence, (start, end) = tree.sentence, tree.span(word)
    if word.text != "%":
        aside = _ASIDE.match(sentence.source, sentence.offset(end - 1) + 1)
        return stated_share(aside[1]) if aside else None
    return None if _BOUND.search(sentence.lower, 0, start) else stated_share(tree.written(word))
