"""Competitors, customers, suppliers, lenders and auditors, in the roundabout ways that reports put them."""

from __future__ import annotations

import re

from hoptrail.extraction.claims import INFERRED_CONFIDENCE, Claims, companies, standing
from hoptrail.extraction.grammar import event_date, holders, main_subject, modality, objects
from hoptrail.extraction.rules.stakes import PERCENT
from hoptrail.extraction.sentence import Sentence, pattern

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
    rf"\b(?P<words>accounted for|represented|comprised|made up) <w>{{0,40}}?{PERCENT}<w>{{0,50}}? of "
    r"(?:(?P<owner><N>)'s )?"
    r"(?:\w+ ){0,3}(?:revenues?|sales|accounts receivable)"
)
_SALES_TO = pattern(
    r"\b(?P<words>(?:[Ss]ales|[Rr]evenues?) (?:to|from)) (?P<object><Ns>)<w>{0,60}? (?:accounted for"
    r"|represented|were|was)"
)
_SUPPLY_WORDS = re.compile(
    r"\b(?:suppl|manufactur|produc(?:e|tion)|foundr|fabricat|assembl|subcontract|vendor|wafer|component)"
)
_SOURCED = pattern(
    r"\b(?P<words>(?:purchas(?:e|es|ed)|buys?|bought|sourc(?:e|es|ed)|procur(?:e|es|ed)|obtains?) "
    r"(?P<goods>[a-z][a-z ,-]{1,70}?) from"
    r"|(?:rel(?:y|ies)|depends?) (?:\w+ly )?(?:up)?on|utili[sz]es?|uses?|engages?(?: with)?|contracts? with"
    r"|outsources? <w>{1,50}? to"
    r"|ha(?:ve|s) (?:[a-z]+ ){1,3}(?:arrangements?|agreements?|contracts?) with)"
    r"(?: [a-z -]{1,70}?,? (?:such as|including|like))? (?P<object><Ns>)"
)
_SUPPLIES = pattern(
    r"\b(?P<words>(?:suppl(?:y|ies|ied)|sells?|manufactures?|provides?) (?P<goods>[a-z][a-z ,-]{1,50}?) (?:to|for)) "
    r"(?P<object><Ns>)"
)
_MADE_BY = pattern(
    r"(?P<owner><N>)'s [a-z ]{3,40} (?:is|are) (?:\w+ly )?(?P<words>(?:manufactured|supplied|fabricated|assembled) by) "
    r"(?P<object><Ns>)"
)
_AUDITOR = (
    r"(?:independent |registered |certified |public |external |statutory |new )*(?:accounting firm|auditors?"
    r"|accountants?)"
)
_AS_AUDITOR = pattern(
    r"(?P<object><N>),? (?P<link>(?:(?:has|have|had|will|to|was|been|be|serve[sd]?|act(?:s|ed)?|appointed|engaged"
    r"|selected|retained|resigned|dismissed) ){0,4})"
    rf"(?:as|is|be|been) (?:(?P<owner><N>)'s |the )?(?P<words>(?i:{_AUDITOR}))(?: (?:of|for|to) (?P<of><N>))?"
)
_APPOSED_AUDITOR = pattern(
    rf"(?P<object><N>), (?:an? |the |(?P<owner><N>)'s )?(?P<words>(?i:{_AUDITOR}))|(?P<owner2><N>)'s "
    rf"(?P<words2>(?i:{_AUDITOR}))(?:,| is) (?P<firm><N>)"
)
_AUDITOR_FIELD = pattern(r"Auditor Name:? (?:\| )?(?P<object><N>)")
_AUDITED = pattern(r"\b(?:statements|accounts)\b[^;]{0,200}? (?:been|were|are) (?P<words>audited by) (?P<object><N>)")
_LOAN = pattern(
    r"\b(?P<words>(?:borrow(?:s|ed)|(?:obtained|took out|received) (?=.{0,40}loan))<w>{1,50}? from"
    r"|(?P<lent>(?:lent|loaned) <w>{1,40}? to)) (?P<object><N>)"
)


def read_trade(sentence: Sentence, claims: Claims) -> None:
    lower = sentence.lower
    if "compet" in lower:
        _read_competitors(sentence, claims)
    if "revenue" in lower or "sales" in lower or "receivable" in lower:
        _read_customers(sentence, claims)
    if " from " in lower or " sell" in lower or _SUPPLY_WORDS.search(lower):
        _read_suppliers(sentence, claims)
    if "audit" in lower or "account" in lower:
        _read_auditors(sentence, claims)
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


def _read_customers(sentence: Sentence, claims: Claims) -> None:
    for match in _REVENUE.finditer(sentence.text):
        held = holders(sentence, match.start(), verb=True)
        sales = _SALES_TO.search(sentence.text, 0, match.end())
        customers = objects(sentence, sales) if sales else held.names
        seller = sentence.names_in(match["owner"]) or standing(claims.scope.speaker)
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
            r"shares|stock|securities|interest|stake|notes|assets|business|consent|approval|licen", match["goods"] or ""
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


def _read_auditors(sentence: Sentence, claims: Claims) -> None:
    filer = standing(claims.scope.speaker)
    main = main_subject(sentence)
    for match in _AS_AUDITOR.finditer(sentence.text):
        firm = sentence.names_in(match["object"])
        client = sentence.names_in(match["owner"] or match["of"]) or (
            [main] if main and main.sure and main not in firm else filer
        )
        before = sentence.lower[max(0, match.start() - 50) : match.start("words")]
        ended = re.search(r"\b(?:dismiss|resign|replac|remov)(?:ed|al|ation)\b(?!.* with )", before)
        if mode := modality(sentence, match.start(), match.end()):
            when = event_date(sentence, match.start(), match.end())
            since = re.match(r" since ([\ue600-\ue7ff])", sentence.text[match.end() :])
            if successor := re.search(
                r"([\ue000-\ue1ff]) (?:\w+ )?(?:replaced|succeeded|to replace) $", sentence.text[: match.start()]
            ):
                claims.say(
                    sentence, client, "AUDITED_BY", sentence.names_in(successor[1]), match["words"], valid_from=when
                )
            if ended or successor:
                claims.say(sentence, client, "AUDITED_BY", firm, match["words"], modality="terminated", valid_to=when)
            else:
                start = sentence.date(since[1]) if since else when if re.search("appointed|engaged", before) else None
                claims.say(sentence, client, "AUDITED_BY", firm, match["words"], modality=mode, valid_from=start)
    for match in _APPOSED_AUDITOR.finditer(sentence.text):
        owner = sentence.names_in(match["owner"] or match["owner2"])
        firm = sentence.names_in(match["object"] or match["firm"])
        if owner:
            claims.say(sentence, owner, "AUDITED_BY", firm, match["words"] or match["words2"])
        elif re.search(r"\b(?:to audit|audited|report of|consent of)\b", sentence.lower):
            claims.say(sentence, filer, "AUDITED_BY", firm, match["words"], INFERRED_CONFIDENCE)
    if labelled := _AUDITOR_FIELD.search(sentence.text):
        claims.say(sentence, filer, "AUDITED_BY", sentence.names_in(labelled["object"]), "auditor name")
    for match in _AUDITED.finditer(sentence.text):
        whose = re.search(r"([\ue000-\ue1ff])'s (?:\w+ ){0,3}$", sentence.text[: match.start()]) or re.match(
            r"\w+ of ([\ue000-\ue1ff])", match.group()
        )
        client = sentence.names_in(whose[1]) if whose else filer
        claims.say(sentence, client, "AUDITED_BY", objects(sentence, match), match["words"])
