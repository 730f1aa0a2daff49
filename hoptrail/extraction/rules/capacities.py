"""Lenders and suppliers, by the capacity in which an agreement names its parties: "as Lender", (the “Supplier”)."""

from __future__ import annotations

import re

from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.parsing.sentence import Sentence, pattern
from hoptrail.extraction.rules.collector import FIELD_CONFIDENCE, Claims

_REACH = 260  # characters
_CAPACITY = re.compile(
    r"[^;\n]{0,200}?(?:,?\s(?i:as) (?P<listed>(?:(?:[\w/-]+,? ){1,12}?)??(?i:lender|borrower)\b)(?![’'s])"
    r"|\((?:[a-z ,]{0,40})[\"“](?P<defined>[A-Za-z]+)[,.]?[\"”])"
)
_UNDERTAKES = pattern(
    r"(?P<first><N>) (?:(?:hereby )?(?:shall|will|(?:agrees|undertakes) to)) (?:\w+ly |manufacture,? (?:and )?)?"
    r"(?:(?:supply|sell)(?: and \w+)?(?: [^;,]{0,60}?to)?|(?P<buys>purchase|buy)(?: [^;,]{0,60}?)? from) "
    r"(?P<second><N>)(?!')"
)
_NOT_OF_GOODS = re.compile(
    r"(?i)merger|\b(?:stock|shares?|securities|assets?|interests?|notes?|information|cop(?:y|ies))\b"
)
_PAIRS = (
    ("LENDER_TO", ("lender",), ("borrower",)),
    (
        "SUPPLIER_OF",
        ("supplier", "vendor", "manufacturer"),
        ("customer", "buyer", "purchaser", "client", "distributor"),
    ),
)


def read_capacities(claims: Claims, names: list[FoundName]) -> None:
    text, scope = claims.text, claims.scope
    if not scope.kind or not re.search(r"(?i)lender|supplier|vendor|manufacturer", text):
        return
    parties = [one for one in names if one.sure and one.name.type == "organization" and one.via == "name"]
    capacities: list[tuple[str, FoundName, int]] = []
    for party, following in zip(parties, [*parties[1:], None], strict=False):
        limit = min(following.start if following else len(text), party.end + _REACH)
        if match := _CAPACITY.match(text.replace(",\n", ", ").replace("\nas ", " as "), party.end, limit):
            capacities.append(((match["listed"] or match["defined"]).split()[-1].lower(), party, match.end()))
    for relation, gives, takes in _PAIRS:
        takers = [(party.name, party.start, end) for capacity, party, end in capacities if capacity in takes]
        for giver, end in ((party, end) for capacity, party, end in capacities if capacity in gives):
            known = scope.borrower or (scope.speaker if scope.is_report else None)
            implied = [(known, giver.start, end)] if known and relation == "LENDER_TO" else []
            for taker, first, last in takers or implied:
                quote = text[min(first, giver.start) : max(last, end)]
                claims.add(giver.name, relation, taker, f"as {gives[0]}", quote, FIELD_CONFIDENCE)


def read_undertakings(sentence: Sentence, claims: Claims) -> None:
    """A party that undertakes to supply another is its supplier, unless what is sold is a business or shares."""
    agreement = claims.scope.agreement
    if not agreement or _NOT_OF_GOODS.search(agreement.text):
        return
    for match in _UNDERTAKES.finditer(sentence.text):
        if not _NOT_OF_GOODS.search(sentence.written(match[0])):
            pair = [[one for one in sentence.names_in(match[side]) if one.sure] for side in ("first", "second")]
            supplier, buyer = pair[::-1] if match["buys"] else pair
            claims.say(sentence, supplier, "SUPPLIER_OF", buyer, "undertakes to supply")
