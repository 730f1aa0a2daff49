"""Offices and board seats in prose: appositions, appointments, departures and biographies."""

from __future__ import annotations

import re
from dataclasses import replace

from hoptrail.extraction.parsing.grammar import event_date, fronted_end, modality, period
from hoptrail.extraction.parsing.sentence import Sentence, pattern
from hoptrail.extraction.rules.collector import INFERRED_CONFIDENCE, PROSE_CONFIDENCE, Claims, Details, standing
from hoptrail.extraction.rules.post_finding import AGAIN, Post, find_offices, find_seats, people_among
from hoptrail.extraction.scope import RECORDS

_CUE = re.compile(
    r"officer|president|chair|director|secretary|treasurer|counsel|troller|board|chief|manag|\bc[a-z]o\b|vp\b"
)
_LED_BY = pattern(r"(?P<owner><N>) (?:is|will be|was) (?:headed|led|run) by ")
_ENGAGED = pattern(
    r"(?:offer(?: you| of employment)<w>{0,30}?(?:position|role|post) of|(?:[Yy]ou|(?P<person><N>)) (?:will|shall) "
    r"(?:continue to )?(?:serve|be employed)"
    r"(?: by <N>)? as|employs? (?:you|(?P<employee><N>))<w>{0,60}? as|[Yy]our (?:title|position) (?:will|shall) be) "
    r"(?:<N>'s |an? |the )?$"
)
_ITEM_OPENING = pattern(
    r"(?:• (?:<D>[^:]{0,12}: )?|(?i:(?:(?:other|external|current|key) ){1,3}(?:appointments|roles|positions)): )"
    r"(?:Former |Retired |Served as |Serves as |Member, )?"
)
_QUOTED = pattern(r" (?P<person><N>) (?:said|says|commented|stated|added)\b")
_SHARED = pattern(r",? and (?:as )?(?:an? )?")  # "CEO and a director of Acme"
_WHEN = r"(?:,? (?:in|on|effective|with effect from) <D>)?"
_SUCCESSOR = pattern(rf"{_WHEN},? and (?P<words>(?:was|has been) (?:succeeded|replaced) by) (?P<person><N>)(?!')")
_PREDECESSOR = pattern(
    rf"{_WHEN},? (?P<words>succeeding|replacing|in place of) (?P<person><N>)(?!')(?:, who (?:resigned|retired|left"
    r"|stepped down))?"
)
_PAST = re.compile(r"\b(?:was|were|served|sat|held|acted|worked|spent|had been)\b")
_PRESENT = re.compile(r"\b(?:has|have|is|are|serves?|serving|sits?|currently)\b")


def read_posts(sentence: Sentence, claims: Claims) -> None:
    if not _CUE.search(sentence.lower):
        return
    posts = sorted([*find_seats(sentence), *find_offices(sentence)], key=lambda post: post.start)
    for index, post in enumerate(posts):
        earlier = posts[index - 1] if index else None
        later = posts[index + 1] if index + 1 < len(posts) else None
        if earlier:
            _carry_over(sentence, earlier, post)
        if later and not post.employers and _SHARED.fullmatch(sentence.text, post.end, later.start):
            post.employers = later.employers
        if later and post.change == "becomes" and later.change == "takes" and not later.employers:
            post.until = event_date(sentence, later.link_start, later.end)  # "joined as A and became B in 2009"
        _holder_from_context(sentence, claims, post)
        _claim(sentence, claims, post, later.start if later else len(sentence.text), is_first=not index)
        if other := _other_party(sentence, post):
            _claim(sentence, claims, other, len(sentence.text), is_first=False)


def _other_party(sentence: Sentence, post: Post) -> Post | None:
    """The same post for the successor ("and was succeeded by Roe") or the predecessor (", succeeding Doe")."""
    if not post.change or not post.people or not post.role:
        return None
    match = (_SUCCESSOR if post.change == "leaves" else _PREDECESSOR).match(sentence.text, post.end)
    if not match or modality(sentence, post.link_start, post.start + 2) != "asserted":
        return None
    people, change = people_among(sentence.names_in(match["person"])), "takes" if post.change == "leaves" else "leaves"
    start = match.start("words")
    return replace(post, start=start, end=match.end(), link_start=start, people=people, change=change, until=None)


def _carry_over(sentence: Sentence, earlier: Post, post: Post) -> None:
    """Share a holder ("served as CFO of Acme and as Treasurer of Globex") or an employer between posts of a list."""
    between = sentence.text[earlier.end : post.start]
    if not post.employers and _SHARED.fullmatch(between):
        post.employers = earlier.employers
    if post.people or earlier.apposed or not AGAIN.search(sentence.text, max(0, post.start - 50), post.start):
        return
    if all(found in earlier.people for found in sentence.names_in(between) if found.name.type == "person"):
        post.people, post.link_start = earlier.people, earlier.link_start
        post.change = "" if "serv" in between else earlier.change


def _holder_from_context(sentence: Sentence, claims: Claims, post: Post) -> None:
    """The holder of a post in a line of a profile, or in a contract of employment."""
    scope = claims.scope
    if not post.people and post.employers and scope.is_report and _ITEM_OPENING.fullmatch(sentence.text, 0, post.start):
        post.people, post.link_start = standing(sentence.person), 0
    if (
        not post.people
        and not post.employers
        and scope.kind == "press release"
        and (quoted := _QUOTED.match(sentence.text, post.end))
    ):
        post.people, post.apposed = people_among(sentence.names_in(quoted["person"])), True
    if not post.people and (led := _LED_BY.search(sentence.text, 0, post.start)) and led.end() == post.start:
        post.people = people_among(sentence.names_in(sentence.text[post.end : post.end + 2]))
    engaged = _ENGAGED.search(sentence.text, max(0, post.start - 120), post.start)
    if engaged and scope.kind in ("agreement", "letter"):
        # The contract creates the post, so its "shall" is not a plan.
        named = people_among(sentence.names_in(engaged["person"] or engaged["employee"]))
        post.people, post.employers = named or standing(scope.person), post.employers or standing(scope.speaker)
        post.link_start, post.apposed = post.start, True


def _claim(sentence: Sentence, claims: Claims, post: Post, limit: int, *, is_first: bool) -> None:
    scope, confidence = claims.scope, PROSE_CONFIDENCE
    employers = post.employers
    if not employers and post.people:
        others = {
            found.name
            for found in sentence.names
            if found.name.type == "organization"
            or (found.name.type != "person" and not (found.doubtful or found.sure or post.change))
        } - {scope.speaker}
        speaks = (
            scope.is_report
            or scope.kind in ("", "press release", "letter", *RECORDS)
            or (post.change and scope.kind != "court opinion")
        )
        if (
            re.fullmatch(r"(?i)(?:co-)?chair(?: of (?!the board).*)?|executive officer", post.role or "")
            and not post.change
        ):
            return  # of a committee, most likely
        if led := _LED_BY.search(sentence.text, 0, post.start):
            employers = sentence.names_in(led["owner"])
        elif not others and speaks and (scope.speaker or post.change):
            employers, confidence = standing(scope.speaker or claims.recent_organization), INFERRED_CONFIDENCE
    if scope.is_report:  # "Display Technologies", of words that the report also has in lower case, is a division
        employers = [found for found in employers if found.sure or found.name.text not in scope.common]
    if not scope.kind:
        # In general text "director of X" is as often a film's.
        employers = [found for found in employers if found.name.type != "work"]
        if (post.role or "").lower() == "director" and sentence.lower.endswith("the ", 0, post.start):
            post.relations = ["OFFICER_OF"]  # "the director of" runs it; "a director of" sits on its board
    if (
        not post.people
        or not employers
        or not (mode := modality(sentence, post.link_start, post.start + 2, event=post.change == "takes"))
    ):
        return
    link = sentence.lower[post.link_start : post.end]
    if re.search(r"\b(?:former|retired|then|outgoing)[ -]$", sentence.lower[: post.start]) or "'s former" in link:
        mode = "terminated" if mode == "asserted" and not post.change else mode
    since, until = period(sentence, post.start, limit)
    if not (since or until) and is_first and not post.apposed:
        since, until = period(sentence, 0, max(fronted_end(sentence), post.start))
    if (
        sentence.text.startswith("• ")
        and not (post.link_start or post.apposed or since or until)
        and "DIRECTOR_OF" not in post.relations
    ):
        return  # a line of a career history whose dates are lost
    if post.change:
        when = since or event_date(sentence, post.link_start, post.end)
        if post.change == "leaves":
            since, until, mode = None, when, "terminated" if mode == "asserted" else mode
            mode = "terminated" if mode == "planned" and when else mode
            if mode != "terminated":
                return  # one who has not left, or will leave at no set date, still holds the post
        else:
            since, until = when, until or (post.until if post.until != when else None)
            mode = "planned" if "nominat" in link else mode
    elif mode == "terminated" and until:
        mode = "asserted"
    elif mode == "asserted" and not until and not post.apposed and _is_past(link):
        mode = "terminated"
    details = Details(modality=mode, role=post.role, valid_from=since, valid_to=until)
    for relation in post.relations:
        claims.say(sentence, post.people, relation, employers, post.role or "on the board of", confidence, **details)


def _is_past(link: str) -> bool:
    """Whether the last verb before a post puts it in the past: "served as", but not "has served as"."""
    past = [
        match for match in _PAST.finditer(link) if not re.search(r"\b(?:has|have) (?:\w+ )?$", link[: match.start()])
    ]
    return bool(past) and not _PRESENT.search(link, past[-1].end())
