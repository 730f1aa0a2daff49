"""Companies described as subsidiaries or associates, and subsidiaries that are sold or wound up."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from hoptrail.core.facts import Name
from hoptrail.extraction.parsing.tree import ParseTree, after, agents, children, near, patients
from hoptrail.extraction.rules.collector import MAJORITY, Claims, Details, standing
from hoptrail.extraction.text.lexicon import word_set
from hoptrail.extraction.text.shares import stated_share

if TYPE_CHECKING:
    from spacy.tokens import Token

CUE = re.compile(r"subsidiar|owned associate")
_KEEPS = word_set("have own form establish incorporate create")
_ENDS = word_set("sell dispose divest dissolve liquidate strike wind sale disposal divestiture dissolution liquidation")


def read_affiliates(tree: ParseTree, claims: Claims) -> None:
    for token in tree.tokens:
        if token.lemma_ in ("subsidiary", "associate") and token.pos_ == "NOUN" and ":" not in tree.sentence.text:
            _read_affiliate(tree, claims, token)
    for token in tree.tokens:
        if token.lemma_ in _ENDS or any(
            one.lemma_ == "liquidation" for one in near(token, "into", "in") if token.lemma_ in ("place", "put")
        ):
            _read_disposal(tree, claims, token)


def _read_affiliate(tree: ParseTree, claims: Claims, noun: Token) -> None:
    """ "A formed a subsidiary, B", "B is a 30%-owned associate of A"."""
    sentence, verb = tree.sentence, noun.head
    parents = [*children(noun, "poss"), *after(noun, "of")]
    is_kept = not parents and verb.lemma_ in _KEEPS and noun in patients(verb)
    owners = [one for one in tree.names(agents(verb) if is_kept else parents[:1]) if one.sure][:1]
    # After a plural and a comma comes the next item of a list: "A, its subsidiaries, B and C".
    beside = [one for one in children(noun, "appos") if noun.tag_ == "NN" or is_kept or one.i == noun.i + 1]
    names = tree.names(beside) if beside else tree.names([noun]) if noun.dep_ == "attr" else []
    names = [one for one in names if one.sure and not any(claims.relates(one.name, other.name) for other in owners)]
    described = sentence.lower[tree.span(noun.left_edge)[0] : tree.span(noun)[1]]
    predicate = verb if is_kept or noun.dep_ == "attr" else None
    if not names or re.search(r"\b(?:former|proposed|future|potential|then)\b", described):
        return
    if predicate is not None and (tree.mood(predicate) != "asserted" or predicate.lower_ in ("was", "were", "had")):
        return
    details = Details(percent=stated_share(described))
    if noun.lemma_ == "subsidiary" and (details["percent"] or 100) > MAJORITY:
        claims.say(sentence, names, "SUBSIDIARY_OF", owners, "subsidiary", **details)
    elif details["percent"]:
        claims.say(sentence, owners, "OWNS", names, noun.lower_, **details)


def _read_disposal(tree: ParseTree, claims: Claims, event: Token) -> None:
    """A company that the sentence calls a subsidiary is one no longer."""
    sentence = tree.sentence
    if event.lemma_ in ("strike", "wind") and not any(child.lower_ in ("off", "up") for child in event.rights):
        return
    gone = tree.names(patients(event))
    if not gone or tree.mood(event) != "asserted":
        return
    sellers = {found.name for found in tree.names(agents(event))}
    buyers = {found.name for found in tree.names(near(event, "to"))}
    for found in gone:
        links = [
            fact
            for fact in claims.within(sentence, "SUBSIDIARY_OF")
            if fact.subject.text == found.name.text and fact.modality == "asserted" and fact.object not in buyers
        ]
        parents = [fact.object for fact in links] or _called_subsidiary_of(tree, event)
        if len(parents) == 1 and (not sellers or parents[0] in sellers):
            claims.retract(links)
            when = tree.date(event, next((one for one in event.conjuncts if one.lemma_ in _ENDS), None))
            claims.say(
                sentence,
                [found],
                "SUBSIDIARY_OF",
                standing(parents[0]),
                event.lower_,
                modality="terminated",
                valid_to=when,
            )


def _called_subsidiary_of(tree: ParseTree, event: Token) -> list[Name]:
    nouns = (one for noun in patients(event) for one in (noun, *children(noun, "appos", "compound", "nmod")))
    owners = (
        one for noun in nouns if noun.lemma_ == "subsidiary" for one in (*children(noun, "poss"), *after(noun, "of"))
    )
    return [found.name for found in tree.names(list(owners))]
