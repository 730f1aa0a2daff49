"""Competitors, customers, suppliers and lenders, in the roundabout ways that reports put them."""

from __future__ import annotations

import re

from hoptrail.extraction.parsing.grammar import event_date, holders, modality, objects
from hoptrail.extraction.parsing.sentence import Sentence, pattern
from hoptrail.extraction.rules.collector import Claims, companies, standing
from hoptrail.extraction.text.shares import PERCENT

_COMPETITION = pattern(
    r"\b(?P<words>compet(?:es?|ing)(?: \w+ly)?(?: (?:in|for) <w>{1,60}?)? (?:with|against)|competition"
    r"(?: <w>{1,60}?)? from"
    r"|[Cc]ompetitors?\b(?:<w>|<N>'s){0,110}?(?: (?:is|are|includes?|including|such as|like)\b)):?"
)
_EXAMPLES = pattern(
    r"(?:^ ?|\b(?:such as|including|includes?|like|from|by|namely|with|against|primarily|principally|are"
    r"|limited to),? )"
    r"(?P<object><Ns>)"
)
_OUR = pattern(r"(?P<owner><N>)(?:'s\b| (?:\w+ ){0,2}(?:compete|face|believe|expect|encounter|experience))")
_REVENUE = pattern(
    rf"\b(?P<words>account(?:s|ed)? for|represent(?:s|ed)|comprised|ma(?:de|kes) up"
    rf"|generate[sd]|contribute[sd]) <w>{{0,40}}?{PERCENT}<w>{{0,50}}? of "
    r"(?:(?P<owner><N>)'s )?"
    r"(?:\w+ ){0,3}(?:revenues?|sales|turnover|accounts receivable)(?: of (?P<seller><N>)(?!'))?"
)
_SALES_TO = pattern(
    r"\b(?P<words>(?:[Ss]ales|[Rr]evenues?) (?:to|from)) (?P<object><Ns>)<w>{0,60}? (?:accounted for"
    r"|represented|made up|comprised|were|was)"
)
_REVENUE_FROM = pattern(
    rf"(?:\b(?P<verb>(?:deriv|generat|earn|receiv)(?:es?|s|ed)?) (?:[a-z]+ ){{0,2}})?{PERCENT} of "
    r"(?:(?P<owner><N>)'s )?(?:\w+ ){0,3}(?:revenues?|sales|turnover)(?: (?:in|for) <D>)? "
    r"(?(verb)|(?:came|comes?|(?:is|are|was|were) (?:derived|generated|earned)) )(?P<words>from) "
    r"(?:(?:a single|one|<N>'s largest) customer, )?(?P<object><Ns>)"
)
_RIVALS = pattern(
    r"(?P<names><Ns>) (?P<words>are (?:[a-z]+ )?(?:competitors|rivals)|compete with each other)(?=[.,;]|$| in )"
)
_SUPPLY_WORDS = re.compile(
    r"\b(?:suppl|manufactur|produc(?:e|tion)|fabricat|assembl|subcontract|vendor|component|raw material"
    r"|(?:sole|single|only)[ -]source)"
)
_SOURCED = pattern(
    r"\b(?P<words>(?:purchas(?:e|es|ed)|buys?|bought|sourc(?:e|es|ed)|procur(?:e|es|ed)|obtains?) "
    rf"(?:(?:[a-z]+ ){{0,3}}(?:{PERCENT}|all|most) of (?:<N>'s )?)?(?P<goods>[a-z][a-z ,-]{{1,70}}?) from"
    r"|(?:rel(?:y|ies)|depends?) (?:\w+ly )?(?:up)?on|utili[sz]es?|uses?|engages?(?: with)?|contracts? with"
    r"|outsources? <w>{1,50}? to"
    r"|ha(?:ve|s) (?:[a-z]+ ){1,3}(?:arrangements?|agreements?|contracts?) with)"
    r"(?: [a-z -]{1,70}?,? (?:such as|including|like)| (?:an?|one) (?:[a-z]+ )?(?:supplier|vendor),)? "
    r"(?P<object><Ns>)"
)
_SUPPLIES = pattern(
    r"\b(?P<words>(?:suppl(?:y|ies|ied)|sells?|manufactures?|provides?) (?P<goods>[a-z][a-z ,-]{1,50}?) (?:to|for)) "
    r"(?P<object><Ns>)"
)
_MADE_BY = pattern(
    r"(?P<owner><N>)'s [a-z ]{3,40} (?:is|are) (?:\w+ly )?(?P<words>(?:manufactured|supplied|fabricated|assembled) by) "
    r"(?P<object><Ns>)"
)
_LOAN = pattern(
    r"\b(?P<words>(?:borrow(?:s|ed)|(?:obtained|took out|received) (?=.{0,40}loan))<w>{1,50}? from"
    r"|(?P<lent>(?:lent|loaned) <w>{1,40}? to"
    r"|(?:provided|granted|made|extended|advanced) an? <w>{0,30}?loan(?: of <w>{1,20}?)? to)) (?P<object><N>)"
)


def read_trade(sentence: Sentence, claims: Claims) -> None:
    lower = sentence.lower
    if "compet" in lower:
        _read_competitors(sentence, claims)
    if "compet" in lower or "rival" in lower:
        _read_rivals(sentence, claims)
    if "revenue" in lower or "sales" in lower or "receivable" in lower or "turnover" in lower:
        _read_customers(sentence, claims)
    if " from " in lower or " sell" in lower or _SUPPLY_WORDS.search(lower):
        _read_suppliers(sentence, claims)
    if "borrow" in lower or "loan" in lower or " lent " in lower:
        for match in _LOAN.finditer(sentence.text):
            held = holders(sentence, match.start(), verb=True)
            lenders, borrowers = (held.names, objects(sentence, match))[:: 1 if match["lent"] else -1]
            if mode := modality(sentence, held.start, match.end()):
                when = event_date(sentence, held.start, match.end())
                claims.say(
                    sentence,
                    lenders,
                    "LENDER_TO",
                    borrowers,
                    sentence.written(match["words"]),
                    modality=mode,
                    valid_from=when,
                )


def _read_competitors(sentence: Sentence, claims: Claims) -> None:
    speaker = claims.scope.speaker
    if not (match := _COMPETITION.search(sentence.text)) or "ompetitors' " in match.group():
        return
    held = holders(sentence, match.start(), verb=True)
    owner = _OUR.search(sentence.text, 0, match.end())
    subjects = held.names or (sentence.names_in(owner["owner"]) if owner else [])
    if claims.scope.is_report and not any(found.sure for found in subjects):
        subjects = standing(speaker)  # the subject is one of the filer's products
    if not (mode := modality(sentence, held.start, match.end())):
        return
    rest = sentence.text[match.end() :]
    for listed in _EXAMPLES.finditer(rest):
        names = sentence.names_in(listed["object"])
        if re.match(r" (?:market|architecture|industry|vendors|suppliers|technolog)", rest[listed.end() :]):
            names.pop()
        claims.say(sentence, subjects[:1], "COMPETES_WITH", companies(names), "competes with", modality=mode)


def _read_rivals(sentence: Sentence, claims: Claims) -> None:
    match = _RIVALS.match(sentence.text)
    if match and (mode := modality(sentence, 0, match.end())):
        rivals = companies(sentence.names_in(match["names"]))
        claims.say(sentence, rivals, "COMPETES_WITH", rivals, "competes with", modality=mode)


def _read_customers(sentence: Sentence, claims: Claims) -> None:
    for match in _REVENUE_FROM.finditer(sentence.text):
        held = holders(sentence, match.start(), verb=True)
        seller = sentence.names_in(match["owner"]) or (match["verb"] and held.names) or standing(claims.scope.speaker)
        customers = [found for found in objects(sentence, match) if found.sure]
        if modality(sentence, held.start, match.end()) == "asserted":
            claims.say(sentence, customers, "CUSTOMER_OF", seller, "accounts for revenue of")
    for match in _REVENUE.finditer(sentence.text):
        if match["words"].startswith(("generate", "contribute")) and "customer" not in sentence.lower:
            continue  # said as often of a subsidiary
        held = holders(sentence, match.start(), verb=True)
        sales = _SALES_TO.search(sentence.text, 0, match.end())
        customers = objects(sentence, sales) if sales else held.names
        seller = sentence.names_in(match["owner"] or match["seller"]) or standing(claims.scope.speaker)
        # A segment or a product accounts for revenue too, so the name has to be a company's beyond doubt.
        customers = [
            found
            for found in customers
            if found.sure or ("customer" in sentence.lower and found.name.type == "organization")
        ]
        if (mode := modality(sentence, held.start, match.end())) == "asserted":
            claims.say(sentence, customers, "CUSTOMER_OF", seller, match["words"], modality=mode)


def _read_suppliers(sentence: Sentence, claims: Claims) -> None:
    for match in _MADE_BY.finditer(sentence.text):
        makers = [found for found in objects(sentence, match) if found.name.type == "organization"]
        if mode := modality(sentence, match.start(), match.end()):
            claims.say(
                sentence, makers, "SUPPLIER_OF", sentence.names_in(match["owner"]), match["words"], modality=mode
            )
    for match in _SOURCED.finditer(sentence.text):
        if re.search(
            r"shares|stock|securities|interest|stake|notes|assets|business|consent|approval|licen|^an? |^the ",
            match["goods"] or "",
        ):
            continue
        if not match["goods"] and not _SUPPLY_WORDS.search(sentence.lower, match.start()):
            continue
        held = holders(sentence, match.start(), verb=True)
        suppliers = objects(sentence, match)
        suppliers = (
            companies(suppliers) if claims.scope.kind else [found for found in suppliers if found.name.type != "place"]
        )
        if not match["goods"]:
            suppliers = [found for found in suppliers if found.sure]
        if mode := modality(sentence, held.start, match.end()):
            claims.say(sentence, suppliers, "SUPPLIER_OF", held.names, sentence.written(match["words"]), modality=mode)
    for match in _SUPPLIES.finditer(sentence.text):
        if re.search(r"shares|stock|securities|interest|stake|business", match["goods"]) or match["words"].startswith(
            "provide"
        ):
            continue
        held = holders(sentence, match.start(), verb=True)
        buyers = [found for found in objects(sentence, match) if found.name.type != "place"]
        if mode := modality(sentence, held.start, match.end()):
            claims.say(
                sentence,
                held.names,
                "SUPPLIER_OF",
                companies(buyers) if claims.scope.kind else buyers,
                match["words"],
                modality=mode,
            )
