"""Stakes whose size stands apart from a party: "the majority shareholder of Acme, with a 58% stake"."""

from __future__ import annotations

import re

from hoptrail.extraction.parsing.grammar import event_date, holders, modality
from hoptrail.extraction.parsing.sentence import Sentence, pattern
from hoptrail.extraction.rules.collector import Claims
from hoptrail.extraction.text.shares import PERCENT, stated_share

_CUE = re.compile(r"%|per ?cent|joint venture|subsidiary")
_ENDS = r"(?: (?:stake|interest|holding|of the (?:\w+ )?shares))?(?=[,;.](?!\d)|$| and )"
_HOLDER_WITH = pattern(
    rf"\b(?P<words>(?:share|stock)holder (?:of|in)) (?P<object><N>),? (?:with|holding|owning) (?:an? )?"
    rf"(?:(?:stake|holding) of )?(?P<size>{PERCENT}){_ENDS}"
)
_FIRST_STAKE = pattern(rf"\b(?:owns|holds) (?:an? )?{PERCENT} (?:[a-z]+ ){{1,6}}(?P<object><N>)")
_NEXT_STAKE = pattern(
    rf"[,;]? (?:and |while )?(?P<holder><N>) (?:owns |holds )?(?:the (?:remaining|other) )?(?P<size>{PERCENT}){_ENDS}"
)
_VENTURE = pattern(
    r"\b(?P<first>\d\d)[:/-](?P<second>\d\d) joint venture (?:between|of) (?P<one><N>) and (?P<other><N>)"
)
_DISPOSED = pattern(
    r"\b(?P<words>sold|divested|disposed of|dissolved|liquidated) (?P<holder><N>)'s (?:[\w-]+ ){0,2}subsidiary,? "
    r"(?P<object><N>)(?!')"
)


def read_shares(sentence: Sentence, claims: Claims) -> None:
    text = sentence.text
    if not _CUE.search(text):
        return
    for match in _HOLDER_WITH.finditer(text):
        held = holders(sentence, match.start())
        if mode := modality(sentence, held.start, match.end()):
            targets, share = sentence.names_in(match["object"]), stated_share(match["size"])
            claims.say(sentence, held.names, "OWNS", targets, match["words"], modality=mode, percent=share)
    for match in _FIRST_STAKE.finditer(text):
        end, targets = match.end(), sentence.names_in(match["object"])
        while (other := _NEXT_STAKE.match(text, end)) and modality(sentence, match.start(), other.end()) == "asserted":
            owners, end = sentence.names_in(other["holder"]), other.end()
            claims.say(sentence, owners, "OWNS", targets, "owns", percent=stated_share(other["size"]))
    for match in _VENTURE.finditer(text):
        held = holders(sentence, match.start())
        shares = float(match["first"]), float(match["second"])
        if sum(shares) == 100 and (mode := modality(sentence, held.start, match.end())):
            for party, share in zip((match["one"], match["other"]), shares, strict=True):
                owners = sentence.names_in(party)
                claims.say(sentence, owners, "OWNS", held.names, "is a partner in", modality=mode, percent=share)
    for match in _DISPOSED.finditer(text):
        start = holders(sentence, match.start(), verb=True).start
        if modality(sentence, start, match.end(), event=True) == "asserted":
            sold, seller = sentence.names_in(match["object"]), sentence.names_in(match["holder"])
            when = event_date(sentence, start, match.end())
            claims.say(sentence, sold, "SUBSIDIARY_OF", seller, match["words"], modality="terminated", valid_to=when)
