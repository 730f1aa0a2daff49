"""Stakes and control, from a size or a word for shares outwards to the holder and to what is held."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from hoptrail.extraction.parsing.grammar import state_period
from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.parsing.sentence import pattern
from hoptrail.extraction.parsing.tree import ParseTree, after, agents, children, firms, is_passive, near, patients
from hoptrail.extraction.rules.clauses.equity import EQUALS, NOT_EQUITY, SHARES, issuers, stake_phrase, stated_size
from hoptrail.extraction.rules.collector import Claims, standing
from hoptrail.extraction.scope import RECORDS
from hoptrail.extraction.text.lexicon import word_set
from hoptrail.extraction.text.shares import stated_share

if TYPE_CHECKING:
    from spacy.tokens import Token

CUE = pattern(
    r"\b(?:own(?:s|ed|er|ing)\b|own (?:\d|a|the)|hold(?:s|ing|er)?\b|held\b|belong|ownership|stake|share ?hold"
    r"|control(?:s|led)? (?:by )?<N>|stockholder|(?:interest(?:s|ed)?|(?<=% )investment) (?:in|of)\b|in the names? of"
    r"|has [\d.]+% of <N>)"
)
_UNSIZED = word_set("share stake interest shareholding stock capital ownership")
_HOLDS = word_set("own hold have retain control possess maintain keep")
_HOLDERS = word_set("owner holder shareholder stockholder investor parent")
_GONE = re.compile(
    r"\b(?:sold|sale|sell|transfer|dispos|divest|acqui|buy|bought|purchas|propos|from|to \d|former|exit"
    r"|plan|intend|potential|prospective|abandon|block|cancel)"
)
_ENDS = re.compile(r"[,;.]|$| and ")
_REST = re.compile(r"\b(?:remaining|other|balance of) $")
_THROUGH = re.compile(r"\b(?:through|via) ")


def read_holdings(tree: ParseTree, claims: Claims) -> None:
    if NOT_EQUITY.search(tree.sentence.lower):
        return
    sizes = [token for token in tree.tokens if token.text == "%" and tree.sort(token) == "size"]
    if len(sizes) > 1 and "respectively" in tree.sentence.lower:
        _read_respectively(tree, claims, sizes)
        return
    for size in sizes:
        _read_stake(tree, claims, size)
    for token in tree.tokens:
        if token.lemma_ in ("control", "own") and not (sizes and token.lemma_ == "own") and token.pos_ == "VERB":
            _read_control(tree, claims, token)
        elif not sizes and token.lemma_ in _UNSIZED:
            _read_stake(tree, claims, token)
    if _THROUGH.search(tree.sentence.lower):
        _read_vehicle(tree, claims)


def _holding(tree: ParseTree, phrase: Token) -> tuple[Token, list[Token]] | None:
    """The word that says that a stake is held, and the nouns for its holders."""
    head = phrase.head
    if head.lower_ in ("owned", "held", "controlled") and phrase.i + 1 == head.i and is_passive(head):
        return head, agents(head)
    for verb in (head, *children(phrase, "acl", "relcl")):
        if verb.lemma_ in _HOLDS and phrase in patients(verb):
            return verb, agents(verb)
        if verb.lemma_ in ("split", "divide") and phrase in patients(verb):
            return verb, after(verb, "between", "among")
        if verb.lemma_ == "register" and phrase in patients(verb):
            return verb, [one for noun in after(verb, "in") if noun.lemma_ == "name" for one in after(noun, "of")]
        if verb.lemma_ == "belong" and phrase in agents(verb):
            return verb, after(verb, "to")
    if phrase.dep_ == "pobj" and head.head.lower_ == "interested" and phrase.text == "%":
        return head.head, agents(head.head.head) if head.head.dep_ == "acomp" else patients(head.head)
    if phrase.dep_ == "pobj" and head.head.lower_ == "record":  # "the holder of record of"
        head = head.head.head
    if phrase.dep_ == "pobj" and head.lower_ in ("of", "with"):
        nouns = [head.head, *agents(head.head), *children(head.head, "attr")] if head.lower_ == "with" else [head.head]
        if noun := next((one for one in nouns if one.lemma_ in _HOLDERS), None):
            return noun, children(noun.head, "attr") if noun.dep_ == "nsubj" else [noun]
    if phrase.dep_ == "nsubj" and head.lemma_ in EQUALS | {"be"} and any(one.text == "%" for one in head.subtree):
        return head, children(phrase, "poss")
    is_stake = phrase.lower_ in ("stake", "holding", "shareholding") or any(one.text == "%" for one in phrase.lefts)
    if is_stake and not _GONE.search(tree.sentence.lower):
        return phrase, children(phrase, "poss")
    return None


def _held(tree: ParseTree, size: Token, phrase: Token, word: Token) -> list[FoundName] | None:
    own, outer = issuers(tree, size), issuers(tree, phrase)
    if own is None or outer is None:
        return None
    if phrase.i + 1 == word.i and not own:
        return tree.names(patients(word))  # "B is 60% owned by A"
    is_role = word.lemma_ in _HOLDERS
    return (
        own
        or outer
        or tree.names([*children(word, "poss"), *after(word, "of", "in")] if is_role else after(word, "in", "of"))
    )


def _read_stake(tree: ParseTree, claims: Claims, size: Token) -> None:
    sentence, is_sized = tree.sentence, size.text == "%"
    phrase = stake_phrase(size) if is_sized else size
    before = sentence.lower[: tree.span(size)[0]]
    if holding := _holding(tree, phrase):
        word, owners = holding[0], tree.names(holding[1])
    elif (
        is_sized
        and claims.scope.kind == "accounts"
        and "investments" in before
        and phrase.head.lower_ in ("is", "included", "include")
    ):
        word, owners = phrase, standing(claims.scope.speaker)
    else:
        return
    if word.tag_ == "VBD" and (word.dep_ == "relcl" or not is_sized):
        return  # "the shares that it held" are as often gone
    if word.lemma_ == "have" and (phrase.text == "%" or (phrase.lemma_ in ("interest", "share") and not is_sized)):
        is_of_company = is_sized and tree.names(after(phrase, "of"))
        if not is_of_company and not {"controlling", "majority", "minority", "equity"} & {
            one.lower_ for one in phrase.lefts
        }:
            return  # one can have an interest in buying a company, or 40% of its market
    targets = _held(tree, size, phrase, word)
    if targets and [one.name for one in targets] == [one.name for one in owners]:
        # In "A holds shares in B, 6% of its capital", "its" cannot be the subject's.
        others = {one.name for one in sentence.names if one.name.type == "organization"} - {owners[0].name}
        targets = standing(others.pop()) if len(others) == 1 else None
    if targets == [] and is_sized and _REST.search(before):
        targets = _rest_of(tree, claims, stated_share(tree.written(size)) or 0)
    elif (
        targets == [] and is_sized and word.lemma_ in ("own", "hold") and _ENDS.match(sentence.text, tree.span(size)[1])
    ):
        named = {fact.object for fact in claims.within(sentence, "OWNS")}  # "A holds 70% of B; C holds 20%"
        targets = standing(named.pop()) if len(named) == 1 else []
    elif (
        targets == []
        and is_sized
        and claims.scope.kind in RECORDS
        and any(one.lemma_ in SHARES for one in after(size, "of"))
    ):
        targets = standing(claims.scope.speaker) if len(sentence.names) == len(owners) else []
    percent = stated_size(tree, size)
    if not is_sized and any(one.lower_ in ("all", "entire", "whole") for one in size.lefts):
        percent = 100.0 if size.lemma_ == "capital" or "the" in (one.lower_ for one in size.lefts) else None
    _say(tree, claims, word, owners, targets or [], percent)


def _rest_of(tree: ParseTree, claims: Claims, share: float) -> list[FoundName]:
    """ "The remaining 25%" is of the one company whose stakes have just been given, if they leave no more than that."""
    earlier = claims.within(tree.sentence, "OWNS") or claims.just_before(tree.sentence)
    stakes = [fact for fact in earlier if fact.relation == "OWNS" and fact.modality == "asserted"]
    companies = {fact.object for fact in stakes}
    is_rest = len(companies) == 1 and round(share + sum(fact.percent or 0 for fact in stakes)) >= 100
    return standing(companies.pop()) if is_rest else []


def _read_respectively(tree: ParseTree, claims: Claims, sizes: list[Token]) -> None:
    """ "A and B hold 60% and 40% of C respectively", or "A holds 60% and 40% of B and C respectively"."""
    verb = next((token for token in reversed(tree.tokens[: sizes[0].i]) if token.lemma_ in _HOLDS), None)
    if verb is None or any(tree.sort(token) in ("name", "date") for token in tree.tokens[sizes[0].i : sizes[-1].i]):
        return
    owners, targets = tree.names(agents(verb)), _held(tree, sizes[-1], stake_phrase(sizes[-1]), verb) or []
    if sorted((len(owners), len(targets))) == [1, len(sizes)]:
        for index, size in enumerate(sizes):
            owner, target = owners[index % len(owners)], targets[index % len(targets)]
            _say(tree, claims, verb, [owner], [target], stated_share(tree.written(size)))


def _read_control(tree: ParseTree, claims: Claims, verb: Token) -> None:
    owners, targets = firms(tree.names(agents(verb)), tree.names(patients(verb)))
    if verb.tag_ != "VBD":
        _say(
            tree,
            claims,
            verb,
            owners,
            [found for found in targets if not (found.sure and found.name.type == "person")],
            None,
        )


def _read_vehicle(tree: ParseTree, claims: Claims) -> None:
    """In "A owns 60% of B through C", C has a stake in B. It is that 60% only if all of C is A's."""
    sentence = tree.sentence
    stakes = [fact for fact in claims.within(sentence, "OWNS") if fact.modality == "asserted"]
    for verb in (token for token in tree.tokens if token.lemma_ in ("own", "hold", "control", "have")):
        vehicles = [found for found in tree.names(near(verb, "through", "via")) if found.name.type == "organization"]
        owners = {found.name.text for found in tree.names(agents(verb))}
        names = {found.name.text for found in vehicles}
        own = [fact for fact in stakes if fact.subject.text in owners and fact.object.text not in names]
        if len(own) != 1 or not vehicles:
            continue
        links = [fact for fact in claims.within(sentence, "OWNS", "SUBSIDIARY_OF") if fact is not own[0]]
        is_whole = len(vehicles) == 1 and any(fact.percent == 100 for fact in links)
        is_partly = re.search(r"\b(?:directly|partly|part)\b", sentence.lower)
        percent = own[0].percent if is_whole and not is_partly else None
        _say(tree, claims, verb, vehicles, standing(own[0].object), percent)
        unlinked = [found for found in vehicles if not claims.relates(own[0].subject, found.name)]
        _say(tree, claims, verb, standing(own[0].subject), unlinked, None)


def _say(
    tree: ParseTree,
    claims: Claims,
    word: Token,
    owners: list[FoundName],
    targets: list[FoundName],
    percent: float | None,
) -> None:
    sentence = tree.sentence
    is_presupposed = word.pos_ == "NOUN" and word.dep_ != "attr"
    mode = tree.mood(
        next((head for head in word.ancestors if head.pos_ in ("VERB", "AUX")), word) if is_presupposed else word
    )
    if mode is None or (mode != "asserted" and (claims.scope.kind == "agreement" or is_presupposed)):
        return
    start, end = tree.span(word)
    if mode == "asserted" and re.search(r"\b(?:former|previously|once)\b", sentence.lower[max(0, start - 25) : end]):
        mode = "terminated"
    if percent and len(owners) > 1 and not re.search(r"\beach\b", sentence.lower):
        percent = None  # a joint figure
    since, until = state_period(sentence, start, end)
    for owner in owners:
        for target in (found for found in targets if found.name.type == "organization" or not found.doubtful):
            known = [
                one
                for one in claims.within(sentence, "OWNS")
                if (one.subject.text, one.object.text) == (owner.name.text, target.name.text)
            ]
            if known and (known[0].percent or not percent or known[0].modality != mode):
                continue
            claims.retract(known)
            predicate = tree.written(word).lower()
            claims.say(
                sentence,
                [owner],
                "OWNS",
                [target],
                predicate,
                modality=mode,
                percent=percent,
                valid_from=since,
                valid_to=until,
            )
