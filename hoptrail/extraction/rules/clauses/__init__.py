"""Rules over the parse of a sentence's outline. They add what the rules over its wording have left unread."""

from __future__ import annotations

from hoptrail.extraction.parsing.sentence import Sentence
from hoptrail.extraction.parsing.tree import ParseTree
from hoptrail.extraction.rules.clauses import affiliates, dealings, holdings, successions, transfers
from hoptrail.extraction.rules.collector import Claims

_LONGEST = 350  # characters of outline; the parse of a longer sentence is seldom right throughout
_RULES = (
    (holdings.CUE, holdings.read_holdings),
    (transfers.CUE, transfers.read_transfers),
    (affiliates.CUE, affiliates.read_affiliates),
    (successions.CUE, successions.read_successions),
    (dealings.CUE, dealings.read_dealings),
)


def read_clauses(sentence: Sentence, claims: Claims) -> None:
    if sentence.annotation is None or len(sentence.text) > _LONGEST or " | " in sentence.text:
        return
    if not any(
        found.name.type in ("person", "organization") and found.name != claims.scope.speaker for found in sentence.names
    ):
        return
    # A contract tells of what may happen, so only the stakes that it recites are read.
    wanted = _RULES[:1] if claims.scope.kind == "agreement" else _RULES
    if rules := [rule for cue, rule in wanted if cue.search(sentence.lower)]:
        tree = ParseTree(sentence)
        for rule in rules:
            rule(tree, claims)
