"""Trade and loans between two companies."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.parsing.tree import ParseTree, after, agents, children, firms, near, patients
from hoptrail.extraction.rules.collector import Claims, standing
from hoptrail.extraction.text.lexicon import word_set

if TYPE_CHECKING:
    from spacy.tokens import Token

CUE = re.compile(
    r"\b(?:purchas|buy|bought|sourc|procur|order|obtain|receiv|borrow|hire|leas|rent)\w* .*\bfrom\b"
    r"|\b(?:suppl(?:y|ies|ied)|provide[sd]?|sells?|sold|deliver(?:s|ed)|render(?:s|ed)) .*\b(?:to|with|by)\b"
    r"|\b(?:paid|pays|charged|invoiced|owe[sd]|lent|lends|loan|advanced|(?:credit|overdraft) facility|made (?:sales"
    r"|purchases)"
    r"|(?:supplier|provider) of|to (?:provide|supply|audit))\b"
    r"|(?:%|cent\.?|half|thirds?|quarters?) of .{0,40}(?:revenue|sales|turnover|receivable|billings|debtors|purchases"
    r"|spend|output|production|materials|components|supplies)"
)
_TAKES = word_set("purchase buy source procure order hire lease rent")
_GIVES = word_set("supply sell")
# These say nothing of trade unless what passes is goods or a loan.
_MAY_TAKE = word_set("obtain receive borrow")
_MAY_GIVE = word_set("provide deliver render make grant extend advance lend")
_GOODS = word_set("service fee product good component material equipment part supply software")
_CREDIT = word_set("credit loan revolving overdraft")
_ENGAGES = word_set("engage retain hire appoint")
_LOANS = word_set("loan facility financing mortgage overdraft")
_NOT_GOODS = word_set(
    "share stock security interest stake note bond asset business division subsidiary unit company operation right "
    "capital equity warrant option property land building portfolio brand facility site patent % it them"
)
_MAKES_UP = word_set("account represent make comprise constitute contribute generate provide supply amount be")
_DEPENDS = word_set("rely depend sell")
_SALES = word_set("output production revenue sale turnover receivable billing debtor")
_PURCHASES = word_set("purchase spend spending material component supply")


def read_dealings(tree: ParseTree, claims: Claims) -> None:
    for event in tree.tokens:
        if event.text == "%":
            _read_share_of_business(tree, claims, event)
        if dealing := _dealing(tree, event) if event.pos_ == "VERB" else _named_dealing(tree, event):
            relation, givers, takers = dealing
            pair = tree.names(givers), tree.names(takers)
            if claims.scope.kind == "accounts" and event.tag_ == "VBN" and not agents(event):
                # A company's accounts say "was owed to B" of the company itself.
                pair = pair[0] or standing(claims.scope.speaker), pair[1] or standing(claims.scope.speaker)
            pair = firms(*pair)
            is_new = not any(claims.relates(one.name, other.name) for one in pair[0] for other in pair[1])
            verb = next((one for one in (event, *event.ancestors) if one.pos_ in ("VERB", "AUX")), event)
            if is_new and (mode := tree.mood(verb.head if verb.head.lemma_ in _ENGAGES else verb)):
                claims.say(tree.sentence, pair[0], relation, pair[1], event.lower_, modality=mode)


def _read_share_of_business(tree: ParseTree, claims: Claims, size: Token) -> None:
    """ "One customer, Acme, made up 29% of sales", "purchases from Acme were 60% of the total"."""
    verb = next((head for head in size.ancestors if head.pos_ in ("VERB", "AUX")), None)
    wholes = [noun for one in (size, *size.conjuncts) for noun in after(one, "of")]
    if verb is None or verb.lemma_ not in _MAKES_UP | _DEPENDS or not wholes or not (subjects := agents(verb)):
        return
    is_sale = bool({one.lemma_ for one in (*wholes[0].lefts, *tree.tokens[wholes[0].i : wholes[0].i + 2])} & _SALES)
    if not is_sale and wholes[0].lemma_ not in _PURCHASES:
        return
    subject = subjects[0]
    parties = after(subject, "to", "from", "with") if subject.lemma_ in _SALES | _PURCHASES | {"contract"} else subjects
    if verb.lemma_ in _DEPENDS:
        parties = near(verb, "to" if verb.lemma_ == "sell" else "on")
    is_called = re.search(
        "customer|client|distributor|depend|reli|responsible" if is_sale else "supplier|vendor", tree.sentence.lower
    )
    if not is_called and parties is subjects and is_sale and verb.lemma_ not in ("account", "represent"):
        return  # said as often of a subsidiary
    named = [one for noun in (wholes[0], subject) for one in (*children(noun, "poss"), *after(noun, "of"))]
    owners = _companies(tree, subjects if verb.lemma_ in _DEPENDS else named)[:1] or standing(claims.scope.speaker)
    companies = [
        one for one in _companies(tree, parties) if not any(claims.relates(one.name, other.name) for other in owners)
    ]
    if tree.mood(verb) == "asserted":
        claims.say(
            tree.sentence, companies, "CUSTOMER_OF" if is_sale else "SUPPLIER_OF", owners, "accounts for business of"
        )


def _companies(tree: ParseTree, nouns: list[Token]) -> list[FoundName]:
    return [found for found in tree.names(nouns) if found.sure and found.name.type != "place"]


def _things(nouns: list[Token]) -> list[Token]:
    """What passes: of "$2 million of cans", both nouns."""
    return [one for noun in nouns for one in (noun, *_things(after(noun, "of")))]


def _owed_on(verb: Token) -> list[Token]:
    return [word for word in verb.subtree if verb.lemma_ == "owe" and word.lemma_ in _LOANS]


def _dealing(tree: ParseTree, verb: Token) -> tuple[str, list[Token], list[Token]] | None:
    """The relation that a verb tells of, who gives and who takes."""
    lemma, objects = verb.lemma_, patients(verb)
    if lemma in ("charge", "invoice"):
        is_for_goods = any(one.lemma_ in _GOODS for one in _things([*objects, *near(verb, "for")]))
        return (
            ("SUPPLIER_OF", agents(verb), [*objects, *children(verb, "dative"), *after(verb, "to")])
            if is_for_goods
            else None
        )
    receivers = [*near(verb, "to"), *children(verb, "dative")]
    if tree.names(objects) and (lemma in ("pay", "owe", "lend") or after(verb, "with")):
        receivers, objects = objects, after(verb, "with")
    if lemma == "audit" and verb.head.lemma_ in _ENGAGES:
        clients = [one for noun in objects for one in (*children(noun, "poss"), *after(noun, "of"))]
        return "AUDITED_BY", clients, patients(verb.head)
    if lemma in ("provide", "supply") and not receivers and verb.head.lemma_ in _ENGAGES:
        is_service = any(one.lemma_ in _GOODS for one in objects)
        return ("SUPPLIER_OF", patients(verb.head), agents(verb.head)) if is_service else None
    things = _things([*objects, *near(verb, "for", "under"), *_owed_on(verb)] if lemma in ("pay", "owe") else objects)
    nouns = {thing.lemma_.lower() for thing in things}
    is_loan = (
        lemma in ("lend", "borrow")
        or nouns & (_LOANS - {"facility"})
        or any(word.lower_ in ("loan", "credit") for thing in things for word in children(thing, "compound"))
    )
    is_goods = things and not tree.names(things) and not nouns & _NOT_GOODS and not things[-1].like_num
    # Goods come in bulk. "A factory" or "its terminals" is an asset that changes hands once.
    is_goods = is_goods and bool(nouns & _GOODS or len(things) > 1 or not children(things[0], "det", "poss"))
    if lemma in ("pay", "owe"):
        is_for_it = is_loan if lemma == "owe" else nouns & _GOODS
        return ("LENDER_TO" if is_loan else "SUPPLIER_OF", receivers, agents(verb)) if is_for_it else None
    if is_loan and lemma in _MAY_TAKE | _MAY_GIVE:
        relation = "LENDER_TO"
    elif is_goods and (lemma in _TAKES | _GIVES or (nouns & _GOODS and lemma in _MAY_TAKE | _MAY_GIVE)):
        relation = "SUPPLIER_OF"
    else:
        return None
    if lemma in _TAKES | _MAY_TAKE:
        return relation, near(verb, "from"), agents(verb)
    return relation, agents(verb), receivers


def _named_dealing(tree: ParseTree, noun: Token) -> tuple[str, list[Token], list[Token]] | None:
    """The same for a noun: "A has a loan from B", "A made sales to B", "B is a supplier of resin to A"."""
    is_had = noun.head.lemma_ in ("have", "make", "maintain") and noun.dep_ == "dobj"
    own = children(noun, "poss") or (agents(noun.head) if is_had else [])

    def other(*prepositions: str) -> list[Token]:
        return near(noun, *prepositions) or (after(noun.head, *prepositions) if is_had else [])

    if noun.lemma_ == "loan" or (noun.lemma_ == "facility" and any(one.lower_ in _CREDIT for one in noun.lefts)):
        if re.search(
            r"\b(?:repaid|cancel|terminat|refinanc|propos|apply|applied|sought|seek|written off)", tree.sentence.lower
        ):
            return None
        banks = [one for one in other("with") if any("Bank" in found.name.text for found in tree.names([one]))]
        if lenders := other("from") or banks:
            return "LENDER_TO", lenders, other("to") or own
        return "LENDER_TO", own, other("to")
    if noun.lower_ in ("sales", "purchases") and is_had:
        return ("SUPPLIER_OF", own, other("to")) if noun.lower_ == "sales" else ("SUPPLIER_OF", other("from"), own)
    if noun.lemma_ in ("supplier", "provider") and noun.dep_ in ("attr", "appos"):
        return "SUPPLIER_OF", [noun], near(noun, "to") or after(noun.head, "to")
    return None
