"""Acquisitions and spin-offs put as nouns: done, announced or called off."""

from __future__ import annotations

import re

from hoptrail.core.facts import Modality
from hoptrail.extraction.parsing.grammar import event_date, holders, main_subject, modality, objects, subjects_of
from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.parsing.sentence import Sentence, pattern
from hoptrail.extraction.rules.collector import INFERRED_CONFIDENCE, PROSE_CONFIDENCE, Claims, standing

_ALL_OF = r"(?:(?:(?:all|100%) (?:of )?the|the (?:entire|whole)) (?:[a-z]+ ){1,6}?of )?"
_TARGET = rf"{_ALL_OF}(?:privately[ -]held |<P>-based )?(?P<object><Ns>)"
_ACQUISITION = pattern(
    r"(?:(?P<owner><N>)'s )?(?P<how>(?:(?:previously|announced|proposed|pending|planned|potential|recent"
    r"|completed|terminated"
    r"|abandoned|failed|\$[\d.]+ [bm]illion|<D>)[ -]){0,3})(?P<words>(?:[Aa]cquisitions?|takeover"
    r"|(?:(?<='s )|(?<=completed the ))purchase) of) "
    rf"{_TARGET}(?: by (?P<buyer><N>))?"
)
_ACQUISITION_BY = pattern(r"(?P<object><N>)'s (?P<how>(?:\w+ )?)(?P<words>(?:acquisition|takeover) by) (?P<buyer><N>)")
_TO_ACQUIRE = pattern(
    r"\b(?P<noun>agreement|offer|bid|deal|plans?|intent(?:ion)?|proposal|talks|<G>)<w>{0,40}?(?: with <N>,?)? "
    rf"(?P<words>to (?:acquire|buy|purchase|take over)) {_TARGET}"
    r"|\b(?P<offer>(?:tender|cash|takeover|recommended) (?:offer|bid) for) (?P<target><N>)"
)
_SOLD = pattern(
    r"\b(?P<words>sold|sale of) (?:<N>'s (?:[\w-]+ ){0,2}subsidiary,? )?(?P<object><N>),? to (?P<buyer><N>)"
)
_WAS_SOLD = pattern(r"\b(?P<words>sold to) (?P<buyer><N>)")
_SPIN_OFF = pattern(
    r"\b(?P<words>(?:spin-? ?off|separation(?=.*spin)) of) (?P<object><N>)(?: (?:from|by) (?P<buyer><N>))?"
)
_DONE = re.compile(
    r"\b(?:complet(?:ed|es|ion of)|clos(?:ed|es|ing of)|consummat(?:ed|ion of)|finali[sz]ed)(?: on)? (?:the |an )?$"
)
_CALLED_OFF = re.compile(
    r"\b(?:terminat(?:ed?|es|ion of)|abandon\w*|call(?:ed|s)? off|withdr[ae]w\w*|scrapp?\w+|blocked|walked away)\b"
)
_NOT_YET = re.compile(
    r"\b(?:proposed|pending|planned|potential|announc\w+|approv\w+|expect\w*|agree\w*|will|would"
    r"|to complete|to close)\b"
)
_CUE = re.compile(r"cquisition|takeover|purchase|acquire|to buy|take over|offer for|bid for|sold|sale of|spin")


def read_deals(sentence: Sentence, claims: Claims) -> None:
    text = sentence.text
    if not _CUE.search(text):
        return
    for match in _TO_ACQUIRE.finditer(text):
        targets = objects(sentence, match, "object" if match["object"] else "target")
        mode: Modality = "terminated" if _CALLED_OFF.search(sentence.lower, 0, match.start()) else "planned"
        owner = text[match.start() - 4 : match.start()] if text.endswith("'s ", 0, match.start()) else ""
        buyers = sentence.names_in(owner) or _actor(sentence, match.start())
        if modality(sentence, match.start(), match.end()):
            claims.say(sentence, buyers, "ACQUIRED", targets, match["words"] or match["offer"], modality=mode)
    for rule in (_ACQUISITION, _ACQUISITION_BY):
        for match in rule.finditer(text):
            _deal(sentence, claims, match, "ACQUIRED")
    for match in _SPIN_OFF.finditer(text):
        _deal(sentence, claims, match, "SPUN_OFF")
    for rule in (_SOLD, _WAS_SOLD):
        for match in rule.finditer(text):
            held = holders(sentence, match.start(), verb=True)
            if rule is _WAS_SOLD and not re.search(r"\b(?:was|been|be)\b", held.link):
                continue
            sold = sentence.names_in(match["object"]) if rule is _SOLD else held.names
            sold = [found for found in sold if found.name.type == "organization"]
            if how := modality(sentence, held.start, match.end()):
                if match["words"] == "sale of" and _NOT_YET.search(sentence.lower, 0, match.start()):
                    how = "planned"
                when = event_date(sentence, held.start, match.end()) if how == "asserted" else None
                claims.say(
                    sentence,
                    objects(sentence, match, "buyer"),
                    "ACQUIRED",
                    sold,
                    match["words"],
                    modality=how,
                    valid_from=when,
                )


def _actor(sentence: Sentence, position: int) -> list[FoundName]:
    """The subject of the clause that a noun is in."""
    token = sentence.token(position)
    verb = next((head for head in token.ancestors if head.pos_ == "VERB"), None) if token is not None else None
    if verb is not None and (found := subjects_of(sentence, verb)):
        return found[:1]
    main = main_subject(sentence)
    return [main] if main and main.start < sentence.offset(position) else []


def _is_own_story(sentence: Sentence, claims: Claims, position: int) -> bool:
    """In a company's own report, an acquisition is its own unless the sentence has named someone else first."""
    named = {found.name for found in sentence.names if found.start < sentence.offset(position)}
    scope = claims.scope
    return scope.kind in ("10-K", "10-Q", "annual report") and not scope.person and named <= {scope.speaker}


def _deal(sentence: Sentence, claims: Claims, match: re.Match[str], relation: str) -> None:
    groups = match.groupdict()
    before = sentence.lower[max(0, match.start() - 90) : match.start()]
    done = _DONE.search(before)
    buyers = sentence.names_in(groups.get("buyer") or groups.get("owner"))
    confidence = PROSE_CONFIDENCE
    actor = holders(sentence, match.start() - len(done.group()), verb=True) if done else None
    if not buyers and actor and done and " of " not in done.group():
        buyers = actor.names
    if not buyers and re.search(r"\b(?:announc|terminat|abandon|call)\w* (?:off )?the $", before):
        buyers = _actor(sentence, match.start())
    if not buyers and before.endswith("the ") and _is_own_story(sentence, claims, match.start()):
        buyers, confidence = standing(claims.scope.speaker), INFERRED_CONFIDENCE
    mode = modality(sentence, actor.start if actor else match.start(), match.end(), event=True)
    if mode is None or (re.search(r"\bany $|\ban $", before) and not done):
        return
    after = sentence.lower[match.end() : match.end() + 80]
    how = groups.get("how") or ""
    if _CALLED_OFF.search(before + how) or re.match(
        r",? (?:was|has been|had been) (?:termin|aband|called off|block)|,? (?:fell through|collapsed)", after
    ):
        mode = "terminated"
    elif mode == "asserted" and not (done and " of " not in done.group()):
        if (
            _NOT_YET.search(before + how)
            or re.search(r"\b(?:will|would|expected to|subject to)\b", after)
            or claims.scope.kind == "agreement"
        ):
            mode = "planned"
        elif match["object"] and any(
            found.name.text.split()[0].rstrip(",") in claims.scope.pending
            for found in sentence.names_in(match["object"])
        ):
            return
    when = sentence.date(next((mask for mask in how if "\ue600" <= mask <= "\ue7ff"), None))
    if mode == "asserted" and not when:
        when = event_date(sentence, actor.start, match.end()) if actor else None
        if not when and (dated := re.match(r" (?:in|on) ([\ue600-\ue7ff])", after)):
            when = sentence.date(dated[1])
    targets = objects(sentence, match) if match.re is not _ACQUISITION_BY else sentence.names_in(match["object"])
    if confidence == INFERRED_CONFIDENCE:
        targets = [found for found in targets if found.name.type == "organization"]
    claims.say(
        sentence,
        buyers,
        relation,
        targets,
        match["words"],
        confidence,
        modality=mode,
        valid_from=when if mode == "asserted" else None,
    )
