"""Stakes that change hands or change size."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from hoptrail.extraction.parsing.tree import ParseTree, after, agents, children, near, patients
from hoptrail.extraction.rules.clauses.equity import NOT_EQUITY, SHARES, issuers, stake_phrase, stated_size
from hoptrail.extraction.rules.collector import Claims, Details, standing
from hoptrail.extraction.text.lexicon import word_set
from hoptrail.extraction.text.shares import stated_share

if TYPE_CHECKING:
    from spacy.tokens import Token

CUE = re.compile(
    r"(?:%|cent\b|stake|holding).*\b(?:sold|transferred|rose|fell|increased|decreased|reduced|diluted|taking|bringing)"
    r"|\b(?:sold|transferred|subscribed|increased|reduced)\b.*(?:%|cent\b|stake|holding|shares)"
    r"|\b(?:acquired|bought|purchased) .*\bfrom\b"
)
_PASSES = word_set("sell transfer")
_CHANGES = word_set("rise fall increase decrease reduce dilute take bring raise")


def read_transfers(tree: ParseTree, claims: Claims) -> None:
    if NOT_EQUITY.search(tree.sentence.lower):
        return
    for token in tree.tokens:
        if token.pos_ == "VERB" and token.lemma_ in _PASSES | {"subscribe"}:
            _read_sale(tree, claims, token)
        elif token.pos_ == "VERB" and token.lemma_ in ("acquire", "buy", "purchase"):
            _read_seller(tree, claims, token)
        elif token.pos_ == "VERB" and token.lemma_ in _CHANGES:
            _read_new_size(tree, claims, token)


def _read_sale(tree: ParseTree, claims: Claims, verb: Token) -> None:
    sentence, is_issue = tree.sentence, verb.lemma_ == "subscribe"
    stake = next(iter(after(verb, "for") if is_issue else patients(verb)), None)
    if stake is None or (stake.lemma_ not in SHARES and stake.text != "%") or tree.mood(verb) != "asserted":
        return
    size = next((one for one in stake.subtree if one.text == "%" and stake in (one, stake_phrase(one))), None)
    if (targets := issuers(tree, stake)) is None or not (targets := targets or tree.names(after(verb, "in"))):
        return
    percent, when = stated_size(tree, size) if size else None, tree.date(verb)
    owners = tree.names(agents(verb) if is_issue else near(verb, "to"))
    held = [one for one in claims.within(sentence, "OWNS") if one.object.text == targets[0].name.text]
    if not is_issue and (sellers := tree.names(children(stake, "poss"))):  # "its stake" is all of it
        own = [one for one in held if one.subject.text == sellers[0].name.text]
        claims.retract([one for one in own if one.modality == "asserted"])
        claims.say(
            sentence, sellers, "OWNS", targets, verb.lower_, modality="terminated", percent=percent, valid_to=when
        )
    percent = percent if len(owners) == 1 else None
    claims.say(sentence, owners, "OWNS", targets, verb.lower_, percent=percent, valid_from=when)


def _read_seller(tree: ParseTree, claims: Claims, verb: Token) -> None:
    """A person from whom a company was bought had a stake in it until then."""
    deals = [fact for fact in claims.within(tree.sentence, "ACQUIRED") if fact.modality == "asserted"]
    if len(deals) == 1 and deals[0].object.type == "organization":
        sellers = [one for one in tree.names(near(verb, "from")) if one.name.type == "person"]
        details = Details(modality="terminated", valid_to=deals[0].valid_from)
        claims.say(tree.sentence, sellers, "OWNS", standing(deals[0].object), "sold", **details)


def _read_new_size(tree: ParseTree, claims: Claims, verb: Token) -> None:
    """ "Its stake in B rose to 45%", "... taking its holding to 55%"."""
    sentence = tree.sentence
    stake = next((one for one in (*patients(verb), *agents(verb)) if one.lower_ in SHARES - {"share"}), None)
    size = next(
        (one for one in tree.tokens[verb.i :] if one.text == "%" and tree.tokens[one.i - 2].lower_ == "to"), None
    )
    if stake is None or size is None or tree.mood(verb) != "asserted":
        return
    owners = tree.names(children(stake, "poss"))
    known = [one for one in claims.within(sentence, "OWNS") if owners and one.subject.text == owners[0].name.text]
    targets = issuers(tree, stake) or (standing(known[0].object) if len(known) == 1 else [])
    if owners and len(targets) == 1:
        known = [one for one in known if one.object.text == targets[0].name.text]
        when = tree.date(verb, size) or next((one.valid_from for one in known), None)
        claims.retract(known)
        claims.say(
            sentence, owners, "OWNS", targets, verb.lower_, percent=stated_share(tree.written(size)), valid_from=when
        )
