"""Where an organisation was formed, where it is based, and what it used to be called."""

from __future__ import annotations

import re
from dataclasses import replace

from hoptrail.core.facts import Name
from hoptrail.extraction.parsing.grammar import event_date, holders, modality, objects, state_period
from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.parsing.sentence import Sentence, pattern
from hoptrail.extraction.rules.collector import Claims, standing
from hoptrail.extraction.text.places import NATIONALITIES, jurisdiction, spelt_out, town_of

_FORM = (
    r"(?:(?:public|private|exempted|limited|liability|general|statutory|business|benefit|stock|joint"
    r"|non-?profit|banking"
    r"|real estate investment|unlimited) ){0,4}(?:corporation|company|partnership|trust)"
)
_OF_STATE = pattern(rf"\ban? (?P<place><P>) (?P<words>(?i:{_FORM}))(?![\w-])(?! law\b)")
_DESCRIBED_BEFORE = pattern(r"(?P<name><N>)(?:,| is) an? (?:<w>|<L>)*$")
_LAWS = pattern(
    r"\b(?P<words>(?:re)?(?:[Ii]ncorporated|organi[sz]ed|formed|registered|established|existing|chartered))"
    r"(?:(?:,|,? and) (?:(?:validly )?(?:existing|registered|subsisting)|in good standing)){0,2}"
    r"(?: (?:in|on) <D>)?(?: as an? [a-z ]{4,40}?)? "
    r"(?P<how>under (?:the )?laws? of|in) (?:the )?(?:(?:[Ss]tate|Commonwealth|Province) of )?(?P<place><P>)"
)
_CORPORATION_BEFORE = pattern(r"\ban? (?:[a-zéèà-]+ ){1,7}$")
_BASED = pattern(
    r"\b(?P<words>[Hh]eadquartered|[Bb]ased|(?:with|ha(?:s|ve|ving)|maintains?) (?:<N>'s )?(?:\w+ )?(?:headquarters"
    r"|head office|principal (?:executive )?offices?"
    r"|principal place of business))(?: located)? (?:in|at) (?P<address>[^;]{1,110})"
)
_OFFICES = pattern(
    r"(?:(?P<owner><N>)'s (?:[a-z]+ ){0,3}?|[Tt]he (?:\w+ ){0,3}?)(?P<words>headquarters|head office"
    r"|(?:principal|executive) (?:executive |business )?offices?"
    r"|principal place of business)(?: of (?P<of><N>))?(?:,? which)? (?:(?:is|are) (?:\w+ly )?"
    r"(?:(?:located|situated|based) )?(?:in|at) |in |located in )(?P<address>[^;]{1,110})"
)
_MOVED = pattern(
    r"(?P<words>(?:moved|relocated) <N>'s (?:\w+ )?(?:headquarters|head office))(?: from <P>(?:, <P>)?)? to "
    r"(?P<address>[^;]{1,60})"
)
_PLACE_BASED = pattern(r"(?P<address><P>(?:, <L>)?)-(?P<words>based) (?:[a-z]+(?<!ing) ){0,2}(?P<owner><N>)(?!')")
_TOWN = pattern(r"(?P<town><P>)(?:, (?P<region><P>)(?=[,.;]|$| (?:and|with|since|where|in|from|until|<D>|\d)))?")
_FORMERLY = pattern(
    r"\b(?P<words>(?:[Ff]ormerly|previously|originally)(?: (?:known as|named|called))?|f/k/a|fka) [\"“]?(?P<object><N>)"
)
_NOW = pattern(
    r"\b(?P<words>(?:now|currently|subsequently|later) (?:known as|named|called)|n/k/a|(?<=, )now) [\"“]?"
    r"(?P<object><N>)"
)
_RENAMED = pattern(
    r"\b(?P<words>renamed(?: itself)?|rebranded(?: itself)?(?= as)|(?<=name was )changed|changed (?:<N>'s|its|their) "
    r"(?:corporate |legal )?name)(?: (?:in|on) <D>)?"
    r"(?: from [\"“]?(?P<old><N>)[\"”]?)?(?: to| as)? [\"“]?(?P<object><N>)"
)


def read_identity(sentence: Sentence, claims: Claims) -> None:
    lower = sentence.lower
    if any(
        cue in lower
        for cue in ("corporat", "company", "partnership", "trust", "organi", "formed", "registered", "laws")
    ):
        _read_incorporation(sentence, claims)
    if any(cue in lower for cue in ("headquarter", "based", "office", "place of business")):
        _read_headquarters(sentence, claims)
    if any(cue in lower for cue in ("formerly", "known as", "name", "/k/a", "fka", ", now ", "rebranded", "called")):
        _read_renaming(sentence, claims)


def _place(found: FoundName, text: str) -> list[FoundName]:
    return [replace(found, name=Name(text=text, type="place"))]


def _read_incorporation(sentence: Sentence, claims: Claims) -> None:
    text = sentence.text
    for match in _OF_STATE.finditer(text):
        found = sentence.names_in(match["place"])[0]
        # "A French company" in a news story may only be based there; "a French limited company" is formed there.
        is_legal = claims.scope.kind == "agreement" or " " in match["words"]
        place = jurisdiction(found.name.text) or (NATIONALITIES.get(found.name.text) if is_legal else None)
        held = holders(sentence, match.start())
        # "A Texas company that makes pumps" says where it is, not where it was formed.
        is_loose = match["words"] == "company" and not claims.scope.kind and place not in ("Delaware", "Cayman Islands")
        if place and not is_loose and (mode := modality(sentence, held.start, match.end())):
            claims.say(
                sentence,
                held.names,
                "INCORPORATED_IN",
                _place(found, place),
                f"a {place} {match['words']}",
                modality=mode,
            )
    for match in _LAWS.finditer(text):
        found = sentence.names_in(match["place"])[0]
        place = jurisdiction(found.name.text)
        if (
            match["how"] == "in"
            and not match["words"].endswith("ncorporated")
            and (
                not place
                or match["words"] in ("established", "existing")
                or not (claims.scope.kind or match["words"] == "registered")
            )
        ):
            continue
        described = _CORPORATION_BEFORE.search(text, max(0, match.start() - 80), match.start())
        held = holders(sentence, described.start() if described else match.start())
        if (place or found.name.type == "place") and (mode := modality(sentence, held.start, match.end())):
            if re.search(r"\b(?:originally|initially|first)\b", held.link) or "reincorporated" in text[match.end() :]:
                mode = "terminated"
            when = event_date(sentence, match.start(), match.end())
            words = f"{match['words'].lower()} {match['how']}"
            subjects = [subject for subject in held.names if claims.scope.kind or subject.name.type != "place"]
            claims.say(
                sentence,
                subjects,
                "INCORPORATED_IN",
                _place(found, place or found.name.text),
                words,
                modality=mode,
                valid_from=when,
            )


def _town(sentence: Sentence, outline: str) -> list[FoundName]:
    """The town, with its state or country, that opens some words or ends a street address."""
    if (match := _TOWN.match(outline)) and not re.search(
        r"\b(?:One|Street|Avenue|Road|Way|Place|Plaza|Drive|Park|Center|House)\b", sentence.written(match["town"])
    ):
        names = sentence.names_in(match.group())
        if (
            len(names) == 2
            and names[1].name.type != "place"
            and not re.fullmatch(r"[A-Z][A-Za-z.]{1,5}\.|[A-Z]{2}", names[1].name.text)
        ):
            names.pop()
        if names[0].name.type == "place" or (not names[0].sure and not outline.startswith(("'", "-"), 1)):
            return _place(names[-1], ", ".join(spelt_out(found.name.text) for found in names))
    if re.match(r"\d|[\ue000-\ue7ff]", outline) and (town := town_of(sentence.written(outline))):
        return standing(Name(text=town, type="place"))
    return []


def _read_headquarters(sentence: Sentence, claims: Claims) -> None:
    for rule in (_BASED, _OFFICES, _MOVED, _PLACE_BASED):
        for match in rule.finditer(sentence.text):
            start = match.start()
            if rule in (_BASED, _MOVED):
                described = _CORPORATION_BEFORE.search(sentence.text, max(0, start - 80), start)
                held = holders(
                    sentence,
                    described.start() if described else start,
                    verb=match["words"].startswith(("m", "has", "have")),
                )
                subjects, start = held.names, held.start
                described = _DESCRIBED_BEFORE.search(sentence.text, max(0, start - 200), start)
                if not subjects and described and match["words"].startswith(("with", "having")):
                    subjects = [found for found in sentence.names_in(described["name"]) if found.sure]
            else:
                subjects = sentence.names_in(match["owner"] or match.groupdict().get("of"))
                if (
                    re.search(r"regional|division|[A-Z]", sentence.text[start + 1 : match.start("words")])
                    and match["owner"]
                ):
                    continue
            if match["words"].lower() == "based":
                subjects = [
                    found
                    for found in subjects
                    if found.name.type == "organization"
                    or (" " not in found.name.text and not claims.scope.kind and found.name.type != "work")
                ]
            is_town = rule is not _PLACE_BASED or sentence.names_in(match["address"])[0].name.type == "place"
            towns = _town(sentence, match["address"]) if is_town else []
            if towns and (mode := modality(sentence, start, match.start("address"))):
                since, until = state_period(sentence, start, match.start("address") + 3)
                if rule is _MOVED:
                    since = event_date(sentence, start, match.start("address") + 3)
                words = sentence.written(match["words"]).lower()
                claims.say(
                    sentence,
                    subjects,
                    "HEADQUARTERED_IN",
                    towns,
                    words,
                    modality=mode,
                    valid_from=since,
                    valid_to=until,
                )


def _read_renaming(sentence: Sentence, claims: Claims) -> None:
    for rule in (_FORMERLY, _NOW, _RENAMED):
        for match in rule.finditer(sentence.text):
            held = holders(sentence, match.start(), verb=match["words"].startswith("changed"))
            named = objects(sentence, match)
            if not (held.names or match.groupdict().get("old")) or not named:
                continue
            newer, older = (
                (held.names, named)
                if rule is _FORMERLY
                else (named, sentence.names_in(match.groupdict().get("old")) or held.names)
            )
            if "organization" not in (newer[0].name.type, older[0].name.type) and any(
                " " in found.name.text for found in (*newer, *older)
            ):
                continue
            if " " not in match["words"] and rule is not _RENAMED and named[0].name.type != "organization":
                continue
            if mode := modality(sentence, held.start, match.start()):
                when = event_date(sentence, held.start, match.end()) if rule is _RENAMED else None
                claims.say(
                    sentence,
                    newer,
                    "FORMERLY_KNOWN_AS",
                    older,
                    sentence.written(match["words"]),
                    modality=mode,
                    valid_from=when,
                )
