"""Stakes with a size: "owns 60% of", "a 25% interest in", "is 80% owned by"."""

from __future__ import annotations

import re

from hoptrail.extraction.parsing.grammar import event_date, holders, modality, objects, state_period
from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.parsing.sentence import Sentence, pattern
from hoptrail.extraction.rules.collector import MAJORITY, Claims, Details
from hoptrail.extraction.text.shares import PERCENT, stated_share
from hoptrail.extraction.text.stake_wording import BOUND

_CUE = re.compile(
    r"%|per ?cent|wholly|majority|minority|controlling|outstanding|issued|stake|interest in|half of|share capital"
)
_ABOUT = (
    r"(?:(?:approximately|about|roughly|around|nearly|some|only|just|an?|the|aggregate(?: of)?|total of|direct"
    r"|indirect|further|additional|remaining|combined|directly or indirectly,?),? ){0,4}"
)
_BOUND = rf"(?P<bound>{BOUND})?"
_HOLDING = (
    r"(?:(?:of|in|the|all|total|issued|and|outstanding|then|voting|common|ordinary|capital|share|shares|stock"
    r"|equity|ownership"
    r"|membership|partnership|limited|general|partner|economic|beneficial|controlling|non-?controlling|minority"
    r"|majority|power|rights"
    r"|interests?|stake|shareholding|holding|units|securities|or more|or less"
    r"|preference|preferred|non|deferred|redeemable|convertible"
    r"|(?:[Cc]lass |[Ss]eries )?[A-D]|(?:Common|Preferred) Stock)[ -]){1,12}"
)
_SIZE = (
    rf"{_ABOUT}{_BOUND}(?P<size>{PERCENT}"
    r"|(?:all|entire|whole)(?= (?:of )?(?:the )?(?:issued|outstanding|share capital))"
    r"|half(?= of )"
    r"|(?:majority|minority|controlling)"
    r"(?= (?:equity )?(?:stake|interest)))"
)
_SHARES = r"(?:[^%;]{0,20}[\d,.]+ (?:million )?[^%;]{0,70}?(?:representing|or|constituting|equal to) )?"
_OWNS = pattern(
    r"\b(?P<verb>own(?:s|ed|ing)?|hold(?:s|ing)?|held|ha[sd]|have|controls?|controlled|retain(?:s|ed)?"
    r"|(?:(?:registered|legal|beneficial) )?(?:owner|holder) of"
    r"|(?P<bought>acquir(?:e[sd]?|ing)|buy(?:s|ing)?|bought|purchas(?:e[sd]?|ing)|took"
    rf"|takes?)),? {_SHARES}{_SIZE} {_HOLDING}(?P<object><Ns>)"
    r"(?P<theirs>'s (?:[\w-]+ ){0,3}(?:stock|shares|equity|capital|securities))?"
)
_FURTHER = pattern(rf",? (?:and )?{_SIZE} {_HOLDING}(?P<object><N>)")
_POSSESSED = pattern(rf"(?P<holder><N>)'s {_SIZE} {_HOLDING}(?P<object><N>)")
_IN_WHICH = pattern(
    r"(?P<object><N>), (?:an? <w>{0,60})?(?:in|of) which (?P<holder><N>) (?:\w+ly )?(?P<verb>owns?|holds?"
    rf"|ha(?:s|ve)) {_SIZE}"
)
_OWNED_BY = pattern(
    rf"(?P<size>{PERCENT}|wholly|majority)[ -](?:\w+ly )?(?P<verb>owned|held)(?:,? \w+ly(?: or \w+ly)?,?)? by "
    r"(?P<holder><N>)"
)
_OWNED_AS_TO = pattern(rf"\b(?P<verb>owned|held) (?:as to )?(?P<size>{PERCENT}) by (?P<holder><N>)")
_SHARES_OF = pattern(r"\b(?:shares|capital|equity|stock) (?:of|in) <N> $|<N>'s (?:\w+ )?(?:shares|capital|stock) $")
_ALSO_BY = pattern(rf",? (?:and )?(?:as to )?(?P<size>{PERCENT}) (?:owned |held )?by (?P<holder><N>)")
_PART_OWNED_BY = pattern(
    rf"{_SIZE} {_HOLDING}(?P<object><N>) "
    r"(?P<verb>(?:is|are|was|were) (?:\w+ly )?(?:owned|held) by|belongs? to) (?P<holder><N>)"
)
_CHANGED = pattern(
    rf"\b(?P<verb>increased|raised|reduced|cut|lowered) (?P<holder><N>)'s {_HOLDING}(?P<object><N>)"
    rf"(?: from {PERCENT})? to {_SIZE}"
)
_SOLD = pattern(
    r"\b(?P<verb>sold|divested|disposed of) (?P<holder><N>)'s (?:entire |remaining )?"
    rf"(?:(?P<size>{PERCENT}) )?{_HOLDING}(?P<object><N>)"
    r"(?: to (?P<buyer><N>))?"
)


def read_stakes(sentence: Sentence, claims: Claims) -> None:
    text = sentence.text
    if not _CUE.search(text):
        return
    for match in _OWNS.finditer(text):
        held = holders(sentence, match.start(), verb=not match["verb"].endswith(" of"))
        if match["verb"].startswith("ha") and not re.search(r"interest|stake|holding|ownership", match.group()):
            continue
        targets = sentence.names_in(match["object"]) if match["theirs"] else objects(sentence, match)
        if len(targets) > 1 and re.match(rf" {PERCENT}", text[match.end() :]):
            targets.pop()
        _stake(sentence, claims, held.names, targets, match, held.start)
        end = match.end()
        while further := _FURTHER.match(text, end):
            # In "A owns 60% of B, and C 15% of D", the name just before the figure has its own stake.
            is_another = len(match["object"]) > 1 and not further.group().startswith((",", " and"))
            owners = sentence.names_in(text[end - 1]) if is_another else held.names
            _stake(sentence, claims, owners, objects(sentence, further), further, held.start)
            end = further.end()
    for rule in (_POSSESSED, _IN_WHICH, _PART_OWNED_BY):
        for match in rule.finditer(text):
            if rule is _POSSESSED and re.search(r"\b(?:sold|sale|sell|divest|dispos)", sentence.lower[: match.start()]):
                continue
            targets = objects(sentence, match) if rule is _POSSESSED else sentence.names_in(match["object"])
            _stake(sentence, claims, sentence.names_in(match["holder"]), targets, match, match.start())
    for match in (*_CHANGED.finditer(text), *_SOLD.finditer(text)):
        _read_change(sentence, claims, match)
    end = 0
    for match in sorted([*_OWNED_BY.finditer(text), *_OWNED_AS_TO.finditer(text)], key=re.Match.start):
        if match.start() < end:
            continue
        held = holders(sentence, match.start())
        issuer = _SHARES_OF.search(text, max(0, held.start - 30), held.start)
        targets = held.names or sentence.names_in(issuer and issuer.group())
        share: re.Match[str] | None = match
        while share:
            _stake(sentence, claims, objects(sentence, share, "holder"), targets, share, held.start)
            end = share.end()
            share = _ALSO_BY.match(text, end)


def _read_change(sentence: Sentence, claims: Claims, match: re.Match[str]) -> None:
    start = holders(sentence, match.start(), verb=True).start
    if modality(sentence, start, match.end(), event=True) != "asserted":
        return
    owners, targets = sentence.names_in(match["holder"]), sentence.names_in(match["object"])
    when, percent = event_date(sentence, start, match.end()), stated_share(match["size"] or "")
    if match.re is _SOLD:
        claims.say(
            sentence, owners, "OWNS", targets, match["verb"], modality="terminated", percent=percent, valid_to=when
        )
        owners = sentence.names_in(match["buyer"])
    claims.say(sentence, owners, "OWNS", targets, match["verb"], percent=percent, valid_from=when)


def _stake(
    sentence: Sentence,
    claims: Claims,
    owners: list[FoundName],
    targets: list[FoundName],
    match: re.Match[str],
    start: int,
) -> None:
    groups = match.groupdict()
    if (mode := modality(sentence, start, match.end(), event=bool(groups.get("bought")))) is None:
        return
    percent = None if groups.get("bound") else stated_share(match["size"])
    if len(owners) > 1 and not re.search(r"\beach\b|beneficial", sentence.lower):
        percent = None  # the figure is for them all
    words = sentence.written(groups.get("verb") or "owns")
    if match.re is _PART_OWNED_BY:
        words = "held" if "held" in words else "owned"
    details = Details(modality=mode, percent=percent)
    if groups.get("bought"):
        details["valid_from"] = event_date(sentence, start, match.end()) if mode == "asserted" else None
        is_rest = "remaining" in match.group()
        if is_rest or (percent or 0) > MAJORITY or match["size"] in ("majority", "controlling"):
            claims.say(sentence, owners, "ACQUIRED", targets, words, **details)
        if is_rest or re.search("further|additional", match.group()):
            details["percent"] = None  # the figure is what changed hands, not what is held
        if match["size"] in ("all", "entire", "whole"):
            return
    else:
        details["valid_from"], details["valid_to"] = state_period(sentence, start, match.end())
    claims.say(sentence, owners, "OWNS", targets, words, **details)
    if match["size"] in ("wholly", "majority") and not groups.get("bought"):
        parents = [owner for owner in owners if owner.name.type == "organization"]
        claims.say(sentence, targets, "SUBSIDIARY_OF", parents, words, **details)
