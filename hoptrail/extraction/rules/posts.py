"""Offices and board seats in prose: appositions, appointments, departures and biographies."""

from __future__ import annotations

import re
from dataclasses import dataclass

from hoptrail.extraction.claims import INFERRED_CONFIDENCE, PROSE_CONFIDENCE, Claims, Details, standing, typed
from hoptrail.extraction.grammar import event_date, fronted_end, holders, main_subject, modality, objects, period
from hoptrail.extraction.lexicon import POST
from hoptrail.extraction.mentions import Found
from hoptrail.extraction.names import is_department
from hoptrail.extraction.roles import relations_of
from hoptrail.extraction.sentence import Sentence, pattern

_CUE = re.compile(r"officer|president|chair|director|secretary|treasurer|counsel|troller|board|chief|manag|\bc[a-z]o\b|vp\b")
_FIELD = r"(?:(?:,| of| for| [-–—]) (?:the )?(?!(?:The|Inc)\b)(?:[A-Z][\w-]+|&)(?: (?:and |& )?[A-Z][\w-]+){0,5})"
_ROLE = pattern(rf"(?:(?i:(?:co-?)?founder)(?:,| and) )?{POST}(?:(?:,? and |, | ?[&/] ?)(?:an? |the )?(?:{POST}|(?i:(?:co-?)?founder))|{_FIELD}(?<!Officer)(?<!President))*")
_MORE_ROLE = pattern(rf"(?:,? and |, | & ){POST}")
_AFFILIATION = pattern(r"(?P<joint>,? (?:of|at|for|with) (?:both )?|, | [-–—] )(?P<object><Ns>)")
_OWNER_BEFORE = pattern(r"(?P<owner><N>)(?P<joint>'s (?:(?:former|current|new|then|first|incoming|outgoing|long-?time)[ -])?| )$")
_PERSON_AFTER = pattern(r",? (?P<person><N>)(?!')")
_IS_PERSON = pattern(r" (?P<link>is|was|will be|has been) (?P<person><N>)(?!')")
_JOINED = pattern(r"\b(?:re)?join(?:ed|s|ing)? (?P<owner><N>)(?: (?:in|on) <D>)?,? (?:as|where <N> (?:is|was|serves as|served as)) (?:an? |the )?$")
_WORKED = pattern(r"\b(?:at|with|by|for|of|from|joined) (?P<owner><N>)(?:<w>|<L>){0,90}?(?:most recently|including|where <N>|serving|lastly)<w>{0,30}$")
_TAKES_UP = r"(?P<takes>appoint(?:ed|s|ment of)?|nam(?:ed|es)|elect(?:ed|s|ion of)?|promot(?:ed|es|ion of)|hire[sd]|nominate[sd])"
_LEAVES = r"(?P<leaves>resign(?:ed|s|ation)?|retir(?:ed?|es|ement)|step(?:ped|s)? down|stood down|left|leaves?|quit|(?:removed|dismissed|fired|ousted)|ceased to (?:be|serve))"
_OBJECT_NAMED = pattern(rf"\b{_TAKES_UP} (?P<person><N>)(?:, [^;]{{0,90}}?,)? (?:as |to (?:serve as |be |the (?:position|role|office) of )?)?(?:an? |the )?(?:new )?$")
_CHANGE = pattern(
    rf"\b(?:{_TAKES_UP}|{_LEAVES}|(?P<becomes>became|becomes?|took over|takes? over)|(?:succeed(?:ed|s)?|replace[sd]?) (?P<former><N>))"
    r"(?: (?:in|on|effective) <D>,?)?(?: (?:from|to) (?:<N>'s|the) (?:position|role|post|office)s?(?: of)?)?(?: as| to| from| to serve as)? (?:an? |the )?(?:new )?$"
)
_LED_BY = pattern(r"(?P<owner><N>) (?:is|will be|was) (?:headed|led|run) by ")
_ENGAGED = pattern(
    r"(?:offer(?: you| of employment)<w>{0,30}?(?:position|role|post) of|(?:[Yy]ou|(?P<person><N>)) (?:will|shall) (?:continue to )?(?:serve|be employed)"
    r"(?: by <N>)? as|employs? (?:you|(?P<employee><N>))<w>{0,60}? as|[Yy]our (?:title|position) (?:will|shall) be) (?:<N>'s |an? |the )?$"
)
_ITEM_OPENING = pattern(r"• (?:<D>[^:]{0,12}: )?(?:Former |Retired |Served as |Serves as )?")
_SHARED = pattern(r",? and (?:as )?(?:an? )?")  # "CEO and a director of Acme"
_FOLLOWED_BY = pattern(r" by (?P<person><N>)")
_SEAT = pattern(
    r"(?:(?:an? )?(?:\w+ )?members? of|on|to|from|(?<=joined)|(?<=joins)|(?<=join)|(?<=left)) ?(?:the |(?P<owner><N>)(?:'s)? )"
    r"(?P<words>(?:[Ss]upervisory )?[Bb]oards?(?: of (?:[Dd]irectors|[Tt]rustees))?)\b(?! [Cc]ommittee|'s)(?: (?:of|at|for) (?P<object><N>[^;]{0,400}))?"
)
_SEAT_VERB = pattern(rf"\b(?:{_TAKES_UP}(?: (?P<person><Ns>))?(?: to serve)?(?: as)?|{_LEAVES}|(?P<becomes>join(?:ed|s)?|became)|serv(?:es?|ed|ing)(?: as)?|sits?|sat)(?: (?:since|in|on|from) <D>(?: to <D>)?)? ?$")
_NEXT_SEAT = pattern(r"(?:, an? <w>{1,110}?)?(?:,? (?:since|from|until) <D>(?: (?:to|until|through) <D>)?|, <D> ?[-–] ?(?:<D>|present))?(?:[,;]? and(?: of)?|[,;]) (?P<object><N>)(?!')")
_AGAIN = pattern(r"(?:,? and|[,;]|, and then|,? (?:and )?(?:most recently|later|previously|before that|prior to that),?)(?: (?:served|has served|was|serves))?(?: as)? (?:an? |the )?$")
_PAST = re.compile(r"\b(?:was|were|served|sat|held|acted|worked|spent|had been)\b")
_PRESENT = re.compile(r"\b(?:has|have|is|are|serves?|serving|sits?|currently)\b")


@dataclass
class _Post:
    """One post in a sentence, while its holder and its tense are worked out."""

    start: int
    end: int
    role: str | None
    relations: list[str]
    employers: list[Found]
    people: list[Found]
    link_start: int
    change: str = ""  # "takes", "leaves" or "becomes"
    apposed: bool = False


def read_posts(sentence: Sentence, claims: Claims) -> None:
    if not _CUE.search(sentence.lower):
        return
    posts = [*_seats(sentence), *_offices(sentence)]
    posts.sort(key=lambda post: post.start)
    for index, post in enumerate(posts):
        earlier = posts[index - 1] if index else None
        limit = posts[index + 1].start if index + 1 < len(posts) else len(sentence.text)
        if not post.people and earlier and not earlier.apposed and _AGAIN.search(sentence.text, max(0, post.start - 50), post.start):
            # "... served as CFO of Acme from 2010 to 2015 and as Treasurer of Globex from 2005 to 2010"
            if not any(found.name.type == "person" and found not in earlier.people for found in sentence.names_in(sentence.text[earlier.end : post.start])):
                post.people, post.link_start = earlier.people, earlier.link_start
                post.change = earlier.change if "serv" not in sentence.text[earlier.end : post.start] else ""
        if claims.scope.kind in ("agreement", "letter") and (engaged := _ENGAGED.search(sentence.text, max(0, post.start - 120), post.start)):
            # The contract creates the post, so its "shall" is not a plan.
            post.people = _people(sentence.names_in(engaged["person"] or engaged["employee"])) or standing(claims.scope.person)
            post.employers, post.link_start, post.apposed = post.employers or standing(claims.scope.speaker), post.start, True
        if not post.people and post.employers and claims.scope.is_report and _ITEM_OPENING.fullmatch(sentence.text, 0, post.start):
            post.people, post.link_start = standing(sentence.person), 0
        later = posts[index + 1] if index + 1 < len(posts) else None
        if not post.employers and later and _SHARED.fullmatch(sentence.text, post.end, later.start):
            post.employers = later.employers
        if not post.employers and earlier and _SHARED.fullmatch(sentence.text, earlier.end, post.start):
            post.employers = earlier.employers
        _claim(sentence, claims, post, limit, is_first=not index)


def _people(names: list[Found]) -> list[Found]:
    return [found for found in names if typed(found, ("person",))]


def _offices(sentence: Sentence) -> list[_Post]:
    text, posts, position = sentence.text, [], 0
    while match := _ROLE.search(text, position):
        start, end = match.span()
        employers: list[Found] = []
        position = end
        while affiliation := _AFFILIATION.match(text, end):
            names = sentence.names_in(affiliation["object"])
            if not names[0].sure and (is_department(names[0].name.text) or pattern(r" (?:at|of|for) <N>").match(text, affiliation.start("object") + 1)):
                end = affiliation.start("object") + 1
                end = more.end() if (more := _MORE_ROLE.match(text, end)) else end
                position = end
                continue
            is_comma = affiliation["joint"] == ", "
            if not is_comma or names[0].name.type == "organization":
                names = objects(sentence, affiliation)
                employers = names[:1] + [found for found in names[1:] if not is_comma and found.name.type == "organization"]
                position = affiliation.start("object") + len(affiliation["object"]) if len(employers) > 1 else affiliation.start("object") + 1
            break
        role = sentence.written(text[start:end])
        if re.match(r"s\b|'s|-| (?:[a-z]+ )?(?:nominee|compensation|independence|elect\b)", text[end:]) or (not employers and re.match(r" (?:of|at|for) (?!.{0,3}[\ue600-\ue7ff])", text[end:])):
            continue
        post = _Post(start, position, role, relations_of(role), employers, [], start)
        if (owner := _OWNER_BEFORE.search(text, max(0, start - 20), start)) and (owner["joint"] != " " or not _people_only(sentence, owner)):
            if owner["joint"] != " " or not re.search(rf"{_TAKES_UP} $", text[: owner.start()]):
                post.employers = post.employers or sentence.names_in(owner["owner"])
                post.start = post.link_start = owner.start()
        posts += _with_holder(sentence, post)
    return posts


def _people_only(sentence: Sentence, owner: re.Match[str]) -> bool:
    name = sentence.names_in(owner["owner"])[0].name
    return name.type == "person" and " " in name.text


def _with_holder(sentence: Sentence, post: _Post) -> list[_Post]:
    """The post with its holder, and for a succession also the post that the predecessor gave up."""
    text, window = sentence.text, max(0, post.start - 140)
    if named := _OBJECT_NAMED.search(text, window, post.start):
        actor = holders(sentence, named.start(), verb=True)
        post.people, post.link_start, post.change = _people(sentence.names_in(named["person"])), actor.start, "takes"
        post.employers = post.employers or [found for found in actor.names if found.name.type != "person" or " " not in found.name.text]
        return [post]
    if joined := _JOINED.search(text, window, post.start):
        held = holders(sentence, joined.start(), verb=True)
        post.employers = sentence.names_in(joined["owner"]) if not post.employers else post.employers
        post.people, post.link_start, post.change = _people(held.names), held.start, "becomes"
        return [post]
    if change := _CHANGE.search(text, window, post.start):
        held = holders(sentence, change.start(), verb=True)
        post.people, post.link_start = _people(held.names), held.start
        post.change = "leaves" if change["leaves"] else "takes"
        former, later = sentence.names_in(change["former"]), _FOLLOWED_BY.match(text, post.end)
        if change.group().startswith(("succeeded", "replaced")) and later:
            former, post.people = post.people, _people(sentence.names_in(later["person"]))
        return [post, _Post(post.start, post.end, post.role, post.relations, post.employers, _people(former), held.start, "leaves")] if former else [post]
    if not post.employers and (worked := _WORKED.search(text, window, post.start)) and (main := main_subject(sentence)):
        post.employers, post.people, post.link_start = sentence.names_in(worked["owner"]), _people([main]), 0
        return [post]
    held = holders(sentence, post.start)
    post.people, post.link_start = _people(held.names), held.start
    post.apposed = bool(post.people) and not re.search(r"\b(?:as|is|was|are|were|be|been|remains?)\b", held.link)
    after = _IS_PERSON.match(text, post.end) or _PERSON_AFTER.match(text, post.end)
    if after and post.employers and (not post.people or (post.apposed and not after.group().startswith(","))):
        people = [found for found in sentence.names_in(after["person"]) if found.name.type == "person" or "link" in after.groupdict() or (" " in found.name.text and not found.doubtful)]
        if _people(people):
            post.people, post.apposed = _people(people), "link" not in after.groupdict()
            post.link_start, post.end = max(0, post.start - 10), after.end()
    return [post]


def _seats(sentence: Sentence) -> list[_Post]:
    text, posts = sentence.text, []
    if "board" not in sentence.lower:
        return []
    position = 0
    while match := _SEAT.search(text, position):
        position = match.end("words")
        verb = _SEAT_VERB.search(text, max(0, match.start() - 70), match.start())
        if not verb and "member" not in match.group()[:30]:
            if not posts or not _AGAIN.search(text, max(0, match.start() - 20), match.start()):
                continue
        held = holders(sentence, verb.start() if verb else match.start(), verb=bool(verb))
        people = _people(sentence.names_in(verb["person"]) if verb and verb["person"] else held.names)
        change = next((name for name in ("takes", "leaves", "becomes") if verb and verb[name]), "")
        if not match["object"]:
            if not re.match(r" (?:of|at|for) ", text[position:]):
                posts.append(_Post(match.start(), position, None, ["DIRECTOR_OF"], sentence.names_in(match["owner"]), people, held.start, change))
            continue
        start, end = match.start(), match.start("object") + 1
        while True:
            employer = sentence.names_in(text[end - 1])
            posts.append(_Post(start, end, None, ["DIRECTOR_OF"], employer, people, held.start, change))
            if not (following := _NEXT_SEAT.match(text, end)) or sentence.names_in(following["object"])[0].name.type in ("person", "place"):
                break
            start, end = following.start("object"), following.end()
        position = end
    return posts


def _claim(sentence: Sentence, claims: Claims, post: _Post, limit: int, *, is_first: bool) -> None:
    scope, confidence = claims.scope, PROSE_CONFIDENCE
    employers = post.employers
    if not employers and post.people:
        others = {found.name for found in sentence.names if found.name.type != "person" and not found.doubtful and not (found.sure and found.name.type != "organization")} - {scope.speaker}
        speaks = scope.is_report or scope.kind in ("", "press release", "letter") or (post.change and scope.kind != "court opinion")
        if led := _LED_BY.search(sentence.text, 0, post.start):
            employers = sentence.names_in(led["owner"])
        elif not others and speaks and (scope.speaker or post.change):
            employers, confidence = standing(scope.speaker or claims.recent_organization), INFERRED_CONFIDENCE
    if not scope.kind:
        # In general text "director of X" is as often a film's, and "president of X" a country's.
        employers = [found for found in employers if found.name.type not in ("work", "place") or (" " not in found.name.text and not found.sure and found.name.type == "place")]
    if not post.people or not employers or not (mode := modality(sentence, post.link_start, post.start + 2)):
        return
    link = sentence.lower[post.link_start : post.end]
    if re.search(r"\b(?:former|retired|then|outgoing)[ -]$", sentence.lower[: post.start]) or "'s former" in link:
        mode = "terminated" if mode == "asserted" and not post.change else mode
    since, until = period(sentence, post.start, limit)
    if not (since or until) and is_first and not post.apposed:
        since, until = period(sentence, 0, max(fronted_end(sentence), post.start))
    if post.change:
        when = since or event_date(sentence, post.link_start, post.end)
        if post.change == "leaves":
            since, until, mode = None, when, "terminated" if mode == "asserted" else mode
            if mode != "terminated":
                return  # one who will leave, or has not left, still holds the post, and the text does not say since when
        else:
            since = when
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
    past = [match for match in _PAST.finditer(link) if not re.search(r"\b(?:has|have) (?:\w+ )?$", link[: match.start()])]
    return bool(past) and not _PRESENT.search(link, past[-1].end())
