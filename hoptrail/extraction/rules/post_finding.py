"""Find the offices and board seats that a sentence names, each with the employer and the holder next to it."""

from __future__ import annotations

import re
from dataclasses import dataclass

from hoptrail.extraction.parsing.grammar import PredicateHolders, holders, main_subject, objects
from hoptrail.extraction.parsing.mentions import FoundName
from hoptrail.extraction.parsing.sentence import Sentence, pattern
from hoptrail.extraction.rules.collector import typed
from hoptrail.extraction.text.lexicon import POST
from hoptrail.extraction.text.names import is_department
from hoptrail.extraction.text.roles import relations_of

_FIELD = r"(?:(?:,| of| for| [-–—]) (?:the )?(?!(?:The|Inc)\b)(?:[A-Z][\w-]+|&)(?: (?:and |& )?[A-Z][\w-]+){0,5})"
_ROLE = pattern(
    rf"(?:(?i:(?:co-?)?founder)(?:,| and) )?{POST}(?:(?:,? and |, | ?[&/] ?)(?:an? |the )?"
    rf"(?:{POST}|(?i:(?:co-?)?founder|(?:\w+ )?(?:owner|s\w+holder)))|{_FIELD}(?<!Officer)(?<!President))*"
)
_NOTICE = pattern(r"(?P<person><N>)'s (?:(?:decision|intention|intent|plans?) to )?$")
_CAPACITY = pattern(r"(?P<person><N>)'s (?:interest|capacity)(?: in the \w+)? as (?:an? |the )?$")
_MORE_ROLE = pattern(rf"(?:,? and |, | & ){POST}")
_AFFILIATION = pattern(r"(?P<joint>,? (?:of|at|for|with) (?:both )?|, | [-–—] )(?P<object><Ns>)")
_EMPLOYER_NEXT = pattern(r" (?:at|of|for) <N>")
# "President of the Widget and Gadget business at Acme Inc."
_EMPLOYER_FURTHER = pattern(
    r"(?: of| for|,) (?:the )?(?:(?:<N>|[A-Z][\w-]*|and|&|business|division|organi[sz]ation|group|unit"
    r"|segment),? ){1,9}?(?:at |of |(?<=, ))(?P<object><N>)(?!')"
)
_DIVISION = pattern(r"(?: (?:<N>|[A-Z][\w-]*)){0,4} (?i:division|segment|unit|department)\b| (?P<name><N>)")
_OWNER_BEFORE = pattern(
    r"(?P<owner><N>)(?P<joint>'s (?:(?:former|current|new|then|first|incoming|outgoing|long-?time)[ -])?| )$"
)
_PERSON_AFTER = pattern(r",? (?P<person><N>)(?!')")
_IS_PERSON = pattern(r" (?P<link>is|was|will be|has been) (?P<person><N>)(?!')")
_JOINED = pattern(
    r"\b(?:re)?join(?:ed|s|ing)? (?P<owner><N>)(?: (?:in|on) <D>)?,? (?:as|where <N> (?:is|was|serves as|served as)) "
    r"(?:an? |the )?$"
)
_WORKED = pattern(
    r"\b(?:at|with|by|for|of|from|joined) (?P<owner><N>)(?:<w>|<L>){0,90}?(?:most recently|including|where <N>"
    r"|serving|lastly)<w>{0,30}$"
)
_TAKES_UP = (
    r"(?P<takes>appoint(?:ed|s|ment of)?|nam(?:ed|es)|elect(?:ed|s|ion of)?|promot(?:ed|es|ion of)|hire[sd]"
    r"|nominate[sd])"
)
_LEAVES = (
    r"(?P<leaves>resign(?:ed|s|ation)?|retir(?:ed?|es|ement)|step(?:ped|s)? down|stood down|left|leaves?|quit"
    r"|(?:removed|dismissed|fired|ousted)|ceased to (?:be|serve))"
)
_OBJECT_NAMED = pattern(
    rf"\b{_TAKES_UP} (?P<person><N>)(?:, [^;]{{0,90}}?,)? "
    r"(?:as |to (?:serve as |be |the (?:position|role|office) of )?)?(?:an? |the )?(?:new )?$"
)
_CHANGE = pattern(
    rf"\b(?:{_TAKES_UP}|{_LEAVES}|(?P<becomes>became|becomes?|took over|takes? over)"
    r"|(?:succeed(?:ed|s)?|replace[sd]?) (?P<former><N>))"
    r"(?: (?:in|on|effective) <D>,?)?(?:(?: from| to)? (?:<N>'s|the) (?:position|role|post|office)s?(?: of)?)?"
    r"(?: as| to| from| to serve as)? (?:an? |the )?(?:new )?$"
)
_FOLLOWED_BY = pattern(r" by (?P<person><N>)")
_SEAT = pattern(
    r"(?:(?:an? )?(?:\w+ )?members? of|on|to|from|(?<=joined)|(?<=joins)|(?<=join)|(?<=left)) ?"
    r"(?:the |(?P<owner><N>)(?:'s)? )"
    r"(?P<words>(?:[Ss]upervisory )?[Bb]oards?(?: of (?:[Dd]irectors|[Tt]rustees))?)\b(?! [Cc]ommittee|'s)"
    r"(?: (?:of|at|for) (?:both |each of )?(?P<object><N>[^;]{0,400}))?"
)
_SEAT_VERB = pattern(
    rf"\b(?:{_TAKES_UP}(?: (?P<person><Ns>))?(?: to serve)?(?: as)?|{_LEAVES}|(?P<becomes>join(?:ed|s)?|became)"
    r"|serv(?:es?|ed|ing)(?: as)?|sits?|sat|(?:is|are|was|were)(?: also| not| no longer)?(?: <N>'s (?:nominee"
    r"|representative))?|(?:has|holds) a seat)(?: (?:since|in|on|from) <D>(?: to <D>)?)? ?$"
)
_NEXT_SEAT = pattern(
    r"(?:, an? <w>{1,110}?)?(?:,? (?:since|from|until) <D>(?: (?:to|until|through) <D>)?|, <D> ?[-–] ?"
    r"(?:<D>|present))?(?:[,;]? and(?: of)?|[,;]) (?P<object><N>)(?!')"
)
AGAIN = pattern(
    r"(?:,? and|[,;]|, and then|,? (?:and )?(?:most recently|later|previously|before that|prior to that),?)"
    r"(?: (?:served|has served|was|serves))?(?: as)? (?:an? |the )?$"
)


@dataclass
class Post:
    """One post in a sentence, while its holder and its tense are worked out."""

    start: int
    end: int
    role: str | None
    relations: list[str]
    employers: list[FoundName]
    people: list[FoundName]
    link_start: int
    change: str = ""  # "takes", "leaves" or "becomes"
    apposed: bool = False
    until: str | None = None


def people_among(names: list[FoundName]) -> list[FoundName]:
    return [found for found in names if typed(found, ("person",))]


def find_offices(sentence: Sentence) -> list[Post]:
    text, posts, position = sentence.text, [], 0
    while match := _ROLE.search(text, position):
        start, end = match.span()
        employers: list[FoundName] = []
        position = end
        while affiliation := _AFFILIATION.match(text, end):
            names = sentence.names_in(affiliation["object"])
            if not names[0].sure and (
                is_department(names[0].name.text) or _EMPLOYER_NEXT.match(text, affiliation.start("object") + 1)
            ):
                end = affiliation.start("object") + 1
                end = more.end() if (more := _MORE_ROLE.match(text, end)) else end
                position = end
                continue
            if division := _division_after(sentence, affiliation.start("object") + 1):
                employers, end, position = names[:1], division, division
                break
            is_comma = affiliation["joint"] == ", "
            if not is_comma or names[0].name.type == "organization":
                names = objects(sentence, affiliation)
                employers = names[:1] + [
                    found for found in names[1:] if not is_comma and found.name.type == "organization"
                ]
                position = (
                    affiliation.start("object") + len(affiliation["object"])
                    if len(employers) > 1
                    else affiliation.start("object") + 1
                )
            break
        role = sentence.written(text[start:end])
        if not any(found.sure for found in employers) and (further := _EMPLOYER_FURTHER.match(text, end)):
            named = sentence.names_in(further["object"])
            if named[0].sure and named[0].name.type == "organization":
                employers, position = named, further.end()
        if re.match(r"s\b|'s|-| (?:[a-z]+ )?(?:nominee|compensation|independence|elect\b)", text[end:]) or (
            not employers and re.match(r" (?:of|at|for) (?!.{0,3}[\ue600-\ue7ff])", text[end:])
        ):
            continue
        post = Post(start, position, role, relations_of(role), employers, [], start)
        if (owner := _OWNER_BEFORE.search(text, max(0, start - 20), start)) and _is_employer(sentence, owner, role):
            post.employers = post.employers or sentence.names_in(owner["owner"])
            post.start = post.link_start = owner.start()
        posts += _with_holder(sentence, post)
    return posts


def _division_after(sentence: Sentence, end: int) -> int | None:
    """Where the role ends in "CEO of the Acme Marine Division", which is not Acme's CEO."""
    match = _DIVISION.match(sentence.text, end)
    is_one = match and (not match["name"] or is_department(sentence.written(match["name"])))
    return match.end() if match and is_one else None


def _is_employer(sentence: Sentence, owner: re.Match[str], role: str) -> bool:
    """Whether the name before a post is the employer: "Acme CEO", but not "French director" or "named Roe CEO"."""
    if owner["joint"] != " ":
        return True
    name = sentence.names_in(owner["owner"])[0].name
    if re.search(rf"{_TAKES_UP} $", sentence.text[max(0, owner.start() - 20) : owner.start()]):
        return False
    is_corporate = re.match(r"(?i:chief)|C[A-Z]O", role) and (name.type != "person" or " " not in name.text)
    return name.type == "organization" or bool(is_corporate)


def _with_holder(sentence: Sentence, post: Post) -> list[Post]:
    """The post with its holder, and for a succession also the post that the predecessor gave up."""
    text, window = sentence.text, max(0, post.start - 140)
    if named := _OBJECT_NAMED.search(text, window, post.start):
        actor = holders(sentence, named.start(), verb=True)
        post.people, post.link_start, post.change = (
            people_among(sentence.names_in(named["person"])),
            actor.start,
            "takes",
        )
        post.employers = post.employers or [
            found for found in actor.names if found.name.type != "person" or " " not in found.name.text
        ]
        return [post]
    if joined := _JOINED.search(text, window, post.start):
        held = holders(sentence, joined.start(), verb=True)
        post.employers = sentence.names_in(joined["owner"]) if not post.employers else post.employers
        post.people, post.link_start, post.change = people_among(held.names), held.start, "becomes"
        return [post]
    if change := _CHANGE.search(text, window, post.start):
        held = holders(sentence, change.start(), verb=True)
        if notice := _NOTICE.search(text, window, change.start()):
            held = PredicateHolders(sentence.names_in(notice["person"]), "", notice.start())
        post.people, post.link_start = people_among(held.names), held.start
        post.change = "leaves" if change["leaves"] else "takes"
        former, later = sentence.names_in(change["former"]), _FOLLOWED_BY.match(text, post.end)
        if change.group().startswith(("succeeded", "replaced")) and later:
            former, post.people = post.people, people_among(sentence.names_in(later["person"]))
        return (
            [
                post,
                Post(
                    post.start,
                    post.end,
                    post.role,
                    post.relations,
                    post.employers,
                    people_among(former),
                    held.start,
                    "leaves",
                ),
            ]
            if former
            else [post]
        )
    if not post.employers and (worked := _WORKED.search(text, window, post.start)) and (main := main_subject(sentence)):
        post.employers, post.people, post.link_start = sentence.names_in(worked["owner"]), people_among([main]), 0
        return [post]
    if capacity := _CAPACITY.search(text, window, post.start):
        post.people, post.apposed = people_among(sentence.names_in(capacity["person"])), True
        return [post]
    held = holders(sentence, post.start)
    post.people, post.link_start = people_among(held.names), held.start
    post.apposed = bool(post.people) and not re.search(r"\b(?:as|is|was|are|were|be|been|remains?)\b", held.link)
    after = _IS_PERSON.match(text, post.end) or _PERSON_AFTER.match(text, post.end)
    if after and post.employers and (not post.people or (post.apposed and not after.group().startswith(","))):
        people = [
            found
            for found in sentence.names_in(after["person"])
            if found.name.type == "person"
            or "link" in after.groupdict()
            or (" " in found.name.text and not found.doubtful)
        ]
        if people_among(people):
            post.people, post.apposed = people_among(people), "link" not in after.groupdict()
            post.link_start, post.end = max(0, post.start - 10), after.end()
    return [post]


def find_seats(sentence: Sentence) -> list[Post]:
    text = sentence.text
    posts: list[Post] = []
    if "board" not in sentence.lower:
        return []
    position = 0
    while match := _SEAT.search(text, position):
        position = match.end("words")
        verb = _SEAT_VERB.search(text, max(0, match.start() - 70), match.start())
        is_another = posts and AGAIN.search(text, max(0, match.start() - 20), match.start())
        if not (verb or "member" in match.group()[:30] or is_another):
            continue
        if verb and verb.group().startswith(("is", "are", "was", "were")) and not match.group().startswith("on "):
            verb = None
            if "member" not in match.group()[:30]:
                continue
        held = holders(sentence, verb.start() if verb else match.start(), verb=bool(verb))
        people = people_among(sentence.names_in(verb["person"]) if verb and verb["person"] else held.names)
        change = next((name for name in ("takes", "leaves", "becomes") if verb and verb[name]), "")
        if not match["object"]:
            if not re.match(r" (?:of|at|for) ", text[position:]):
                posts.append(
                    Post(
                        match.start(),
                        position,
                        None,
                        ["DIRECTOR_OF"],
                        sentence.names_in(match["owner"]),
                        people,
                        held.start,
                        change,
                    )
                )
            continue
        start, end = match.start(), match.start("object") + 1
        while True:
            employer = sentence.names_in(text[end - 1])
            posts.append(Post(start, end, None, ["DIRECTOR_OF"], employer, people, held.start, change))
            if not (following := _NEXT_SEAT.match(text, end)) or sentence.names_in(following["object"])[
                0
            ].name.type in ("person", "place"):
                break
            start, end = following.start("object"), following.end()
        position = end
    return posts
