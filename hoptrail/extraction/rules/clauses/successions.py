"""Officers, directors and auditors who leave, are put out, are appointed or follow one another."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hoptrail.core.facts import Fact
from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.parsing.sentence import pattern
from hoptrail.extraction.parsing.tree import ParseTree, after, agents, children, near, patients
from hoptrail.extraction.rules.collector import INFERRED_CONFIDENCE, PROSE_CONFIDENCE, Claims, Details, standing
from hoptrail.extraction.text.lexicon import word_set
from hoptrail.extraction.text.roles import relations_of

if TYPE_CHECKING:
    from spacy.tokens import Token

CUE = re.compile(
    r"\b(?:resign|retire|died|took \S+ place|depart(?!ment)|quit|left\b|(?:step\w*|stand\w*|stood) (?:down|aside)"
    r"|ceased|dismiss|remov|fired"
    r"|oust|terminat(?:ed|ion of) .{0,12}(?:employment|appointment|engagement)|terminated as|appoint|named|elect(?:ed"
    r"|ion)"
    r"|engage(?:d|ment)|hired|promot(?:ed|ion)|t(?:ook|akes?|aken) over|succeed|replac|assum(?:ed|es)|(?:employment"
    r"|appointment|tenure) .*ended)"
)
_LEAVES = word_set("die resign retire depart quit leave cease step stand resignation retirement departure")
_OUSTS = word_set("dismiss remove terminate fire oust dismissal removal termination")
_APPOINTS = word_set("appoint name elect engage hire promote appointment engagement election promotion")
_REPLACES = word_set("succeed replace replacement")
_TENURES = word_set("employment appointment engagement service tenure")
_OFFICES = word_set("office post position role employment")
_EMPLOYERS = word_set("business company group firm")
_POSTS = ("OFFICER_OF", "DIRECTOR_OF", "AUDITED_BY")
_AS = pattern(
    r"(?:\bas|\bto(?: be| become)?|\b(?:position|role|post|office) of|\b(?:appointed|named|elected)(?: <N>)?) "
    r"(?:<N>'s |an? |the )?(?:new )?$"
)
_OWNER = pattern(r"(<N>)'s (?:new |former |then )?$")
_EMPLOYER = pattern(r" (?:of|at|for|to) (<N>)(?!')")
_QUALIFIED = re.compile(r"s\b|'s|,? (?:of|for|at) (?!.{0,3}[\ue600-\ue7ff]|the (?:\w+ )?year)|, [A-Z]| [A-Z]|[ -]elect")
_IN_PLACE = pattern(r"\b(?:in (?:<N>'s|their) (?:place|stead)|successor|replacement|vacancy)\b")


@dataclass
class _Office:
    role: str | None  # None for an auditor
    employers: list[FoundName]
    confidence: float = PROSE_CONFIDENCE


def read_successions(tree: ParseTree, claims: Claims) -> None:
    last: _Office | None = None
    for event in tree.tokens:
        leavers, comers = _parties(tree, event)
        if not tree.names([*leavers, *comers]) or not (mode := tree.mood(event)) or mode in ("negated", "terminated"):
            continue
        parties, is_handover = tree.names([*leavers, *comers]), bool(leavers and comers)
        post = _post_after(tree, event, parties)
        if post is None and leavers and not is_handover and not _ends_tenure(tree, event):
            continue
        if post := post or _post_beside(tree, leavers):
            office = _office(tree, claims, event, post, parties)
        elif is_handover or _IN_PLACE.search(tree.sentence.text, tree.span(event)[0]):
            office = last or _known_office(tree, claims, parties, is_any=not leavers or event.tag_ == "VBG")
        else:
            office = _known_office(tree, claims, parties, is_any=False) if leavers else None
            if not office and leavers and event.head.lower_ == "following":  # "B was made CFO following A's departure"
                office = _known_office(tree, claims, parties, is_any=True)
        left = tree.names(children(event, "dobj") + after(event, "from")) if event.lemma_ in _LEAVES else []
        if office and not {one.name for one in left} <= {one.name for one in office.employers}:
            continue
        if not office and event.lemma_ in _OUSTS | _LEAVES and any(one.lemma_ in _APPOINTS for one in event.conjuncts):
            office = _known_office(tree, claims, parties, is_any=True)  # "dismissed A and engaged B as auditor"
            office = office if office and office.role is None else None
        if office is None:
            if event.lemma_ in _LEAVES and mode == "asserted":
                _leave_company(tree, claims, event, tree.names(leavers), left)
            continue
        last, when = office, tree.date(event, post)
        if mode == "asserted" or when:
            _say(tree, claims, event, tree.names(leavers), office, Details(modality="terminated", valid_to=when))
        _say(tree, claims, event, tree.names(comers), office, Details(modality=mode, valid_from=when))


def _leave_company(
    tree: ParseTree, claims: Claims, event: Token, people: list[FoundName], left: list[FoundName]
) -> None:
    """One who leaves a company, with no office named, leaves every post there."""
    companies = [found for found in left if found.name.type == "organization"]
    details = Details(modality="terminated", valid_to=tree.date(event))
    for relation in ("OFFICER_OF", "DIRECTOR_OF", "EMPLOYED_BY"):
        claims.say(tree.sentence, people, relation, companies, tree.written(event).lower(), **details)


def _parties(tree: ParseTree, event: Token) -> tuple[list[Token], list[Token]]:
    """Who goes and who comes, if this word tells of either."""
    lemma, particles = event.lemma_, {child.lower_ for child in children(event, "prt", "advmod", "prep")}
    if event.pos_ not in ("VERB", "NOUN") or (lemma in ("step", "stand") and not particles & {"down", "aside"}):
        return [], []
    if lemma in _LEAVES:
        return patients(event) if event.pos_ == "NOUN" else agents(event), []
    if lemma in _OUSTS:
        ousted = patients(event)
        return (patients(ousted[0]) if ousted and ousted[0].lemma_ in _TENURES else ousted), []
    if lemma in _APPOINTS and not (event.head.lemma_ in _OUSTS and event.dep_ != "conj"):
        return [], patients(event)
    if lemma == "end" and (tenures := [one for one in agents(event) if one.lemma_ in _TENURES]):
        return patients(tenures[0]), []
    if lemma == "take" and (places := [one for one in children(event, "dobj") if one.lemma_ == "place"]):
        return (children(places[0], "poss"), agents(event)) if children(places[0], "poss") else ([], [])
    if lemma in ("assume", "take") and any(one.lemma_ in _OFFICES for one in children(event, "dobj")):
        return [], agents(event)
    if lemma == "take" and "over" in particles and not children(event, "dobj"):
        return after(event, "from"), agents(event)
    if lemma in _REPLACES and (old := patients(event)):
        return old, near(event, "with") if tree.names(near(event, "with")) else agents(event)
    return [], []


def _ends_tenure(tree: ParseTree, event: Token) -> bool:
    """Whether a going that names no office is from one, and not from a meeting, a project or a town."""
    is_own = event.lemma_ in _LEAVES
    places = [*(children(event, "dobj") if is_own else []), *near(event, "from", "as", "to")]
    is_left = all(tree.name(one) or one.lemma_ in _OFFICES | _EMPLOYERS or tree.sort(one) == "date" for one in places)
    is_journey = any(found.name.type == "place" for found in tree.names([*places, *near(event, "for")]))
    if is_journey or children(event, "xcomp") or (is_own and event.pos_ == "VERB" and after(event, "by")):
        return False
    return is_left and (event.lemma_ not in ("leave", "depart", "cease") or bool(places))


def _post_after(tree: ParseTree, event: Token, own: list[FoundName]) -> Token | None:
    """The office in "... as CFO", unless another clause or somebody else comes first."""
    start = agents(event)[0] if event.lemma_ == "end" else event
    for token in tree.tokens[start.i + 1 :]:
        if tree.sort(token) in ("post", "auditor") and _AS.search(tree.sentence.text, 0, tree.span(token)[0]):
            return token
        found = tree.name(token)
        is_other = found and found.name.type == "person" and all(found.name != one.name for one in own)
        is_clause = token.pos_ == "VERB" and token.lemma_ not in ("serve", "act", "be", "become", "hold")
        if is_other or is_clause or token.lower_ in ("and", "but", ";", "while"):
            break
    return None


def _post_beside(tree: ParseTree, nouns: list[Token]) -> Token | None:
    """The office in "its CFO, Jane Roe" or "Jane Roe, the CFO"."""
    beside = (one for noun in nouns for one in (noun, *children(noun, "appos"), tree.tokens[max(noun.i - 1, 0)]))
    return next((one for one in beside if tree.sort(one) in ("post", "auditor")), None)


def _office(tree: ParseTree, claims: Claims, event: Token, post: Token, parties: list[FoundName]) -> _Office | None:
    sentence, (start, end) = tree.sentence, tree.span(post)
    role = tree.written(post).replace("directors", "director") if tree.sort(post) == "post" else None
    if stated := _EMPLOYER.match(sentence.text, end) or _OWNER.search(sentence.text, 0, start):
        employers = [found for found in sentence.names_in(stated[1]) if found.name.type == "organization"]
        is_whole = stated.re is _EMPLOYER or not _QUALIFIED.match(sentence.text, end)
        return _Office(role, employers) if is_whole else None
    if (
        _QUALIFIED.match(sentence.text, end)
        or re.search("(?i)committee", sentence.text[end:])
        or role in ("Chair", "chair")
    ):
        return None
    # The one other company in the sentence is the employer if it acts, tells of the change or is the one left.
    others = {one.name for one in sentence.names if one.name.type == "organization"} - {one.name for one in parties}
    actors = [noun for head in (event, *event.ancestors) for noun in (*agents(head), *patients(head))]
    named = [one for one in tree.names([*actors, *after(event, "from")]) if one.name in others]
    if len(others) == 1 and named and (role is None or named[0].sure):
        return _Office(role, named[:1])
    if role is None:  # the other names are of audit firms
        others = {one for one in others if not re.search(r"LLP|& ", one.text)}
    speaker = claims.scope.speaker
    if speaker and speaker.type != "person" and others <= {speaker} and claims.scope.kind != "court opinion":
        return _Office(role, standing(speaker), INFERRED_CONFIDENCE)
    return None


def _holder(fact: Fact) -> str:
    return (fact.object if fact.relation == "AUDITED_BY" else fact.subject).text


def _known_office(tree: ParseTree, claims: Claims, parties: list[FoundName], *, is_any: bool) -> _Office | None:
    """The one office that this sentence or the last has given these parties; with `is_any`, anyone."""
    names = {found.name.text for found in parties}
    for facts in (claims.within(tree.sentence, *_POSTS), claims.just_before(tree.sentence)):
        offices = {
            (fact.role, fact.subject if fact.relation == "AUDITED_BY" else fact.object)
            for fact in facts
            if fact.relation in _POSTS
            and (fact.role or fact.relation == "AUDITED_BY")
            and (_holder(fact) in names or is_any)
        }
        if len(offices) == 1:
            role, employer = offices.pop()
            return _Office(role, standing(employer), min(fact.confidence for fact in facts))
    return None


def _say(
    tree: ParseTree, claims: Claims, event: Token, parties: list[FoundName], office: _Office, details: Details
) -> None:
    sentence, predicate = tree.sentence, tree.written(event).lower()
    employers = {found.name.text for found in office.employers}
    for party in parties:
        known = [fact for fact in claims.within(sentence, *_POSTS) if _holder(fact) == party.name.text]
        if known and (
            details["modality"] != "terminated" or any(one.modality != "asserted" or one.valid_to for one in known)
        ):
            continue
        # "Its CFO, Jane Roe" has been read as a post that she still holds.
        claims.retract(
            [
                one
                for one in known
                if one.role == office.role
                and one.valid_from in (None, details.get("valid_to"))
                and employers & {one.subject.text, one.object.text}
            ]
        )
        if office.role is None:
            firms = [party] if party.name.type != "person" or not party.sure else []
            claims.say(sentence, office.employers, "AUDITED_BY", firms, predicate, office.confidence, **details)
        for relation in relations_of(office.role or ""):
            claims.say(
                sentence,
                [party],
                relation,
                office.employers,
                office.role or "",
                office.confidence,
                **details | {"role": office.role},
            )
