"""The parts of a person's name, and which differences between two names still allow one person."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from hoptrail.extraction.text.lexicon import word_set
from hoptrail.graph.names import fold, words

_HONORIFICS = word_set("mr mrs ms miss dr prof professor sir dame hon")
_CREDENTIALS = word_set("phd md esq cpa cfa jd mba obe cbe")
_GENERATIONS = {"jr": "jr", "junior": "jr", "sr": "sr", "senior": "sr", "ii": "ii", "iii": "iii", "iv": "iv"}
_PARTICLES = word_set("van von der den de del della di da dos du la le al el bin ben ter")
_NOT_IN_A_NAME = word_set("of the and") | _GENERATIONS.keys()
# Only those that are not simply the start of the full name.
_NICKNAMES = {
    (nickname, name)
    for entry in word_set(
        "abigail:abby andrew:andy,drew anthony:tony benjamin:benny charles:chuck,charlie daniel:danny david:dave "
        "catherine,katherine,kathryn,kathleen:kate,katie,kathy,cathy deborah:debbie edward:eddie,ted,ned "
        "elizabeth:liz,beth,betsy,betty eugene:gene francis,franklin:frank gerald:jerry,gerry henry:hank,harry "
        "jacob:jake james:jim,jimmy,jamie jennifer:jenny john:jack,johnny joseph:joe,joey judith:judy kenneth:kenny "
        "lawrence,laurence:larry margaret:peggy,maggie,meg michael:mike,mick nicholas,nicolas:nick "
        "patricia:patty,trish rebecca:becky richard:rick,dick robert:bob,bobby ronald:ronnie stephen:steve,steven "
        "susan:sue,susie terence,terrence:terry theodore:ted,teddy thomas:tom,tommy victoria:vicky william:bill,billy"
    )
    for name in entry.partition(":")[0].split(",")
    for nickname in entry.partition(":")[2].split(",")
}
# Endings that make another name rather than a longer spelling: Paul and Paula, Joseph and Josephine.
_FEMININE_ENDINGS = word_set("a e ia ie ina ine le la ne na ette etta")
_SHORTEST_MISSPELT = 5


class Person(NamedTuple):
    first: str
    middle: tuple[str, ...]
    last: str
    generation: str
    reordered: bool  # written surname first

    def surname_first(self) -> Person:
        """The reading in which the first word is the surname, as in a register."""
        first, *middle = (*self.middle, self.last)
        return Person(first, tuple(middle), self.first, self.generation, True)


def parse_person(text: str) -> Person | None:
    """None for what is not a first name and a surname: one word, or a style such as "Edmund II of Mercia"."""
    generation = ""
    sides = []
    for side in text.split(","):
        parts = [part for written in side.split() for part in _name_parts(written)]
        while parts and (parts[-1] in _CREDENTIALS or parts[-1] in _GENERATIONS):
            generation = _GENERATIONS.get(parts.pop(), generation)
        if parts:
            sides.append(parts)
    if not 1 <= len(sides) <= 2:
        return None
    parts = [part for side in reversed(sides) for part in side]
    while len(parts) > 2 and parts[0] in _HONORIFICS:
        del parts[0]
    while len(parts) > 2 and parts[-2] in _PARTICLES:
        parts[-2:] = [parts[-2] + parts[-1]]
    if not 2 <= len(parts) <= 4 or parts[0] in _HONORIFICS:
        return None
    if any(part in _NOT_IN_A_NAME or not part.isalpha() for part in parts):
        return None
    person = Person(parts[0], tuple(parts[1:-1]), parts[-1], generation, len(sides) == 2)
    if len(person.last) > 1:
        return person
    # A final initial shows a name that is listed surname first, unless it is a numeral.
    numeral = text.endswith((" I", " V", " X")) and not text.isupper()
    return person.surname_first() if person.middle and len(person.first) > 1 and not numeral else None


def _name_parts(written: str) -> list[str]:
    """Initials one by one ("J.R."), but a hyphenated name as one part."""
    if fold(written) not in _CREDENTIALS and all(len(piece) <= 1 for piece in written.split(".")):
        return [letter for piece in written.split(".") for letter in words(piece)]
    return [part] if (part := "".join(words(written))) else []


def middles_agree(a: tuple[str, ...], b: tuple[str, ...]) -> bool:
    """Whether two lists of middle names could be one person's; a missing name contradicts nothing."""
    return all(x == y or x == y[0] or y == x[0] for x, y in zip(a, b, strict=False))


@lru_cache(maxsize=4096)
def initials(first: str) -> set[str]:
    """The letters that the names which this first name could stand for begin with."""
    return {first[0], *(name[0] for nickname, name in _NICKNAMES if nickname == first)}


def first_name_variant(short: str, full: str) -> str | None:
    """How `short` could stand for `full`: "initial", "nickname" or "spelling"."""
    if short == full:
        return None
    if short == full[0]:
        return "initial"
    if (short, full) in _NICKNAMES:
        return "nickname"
    if full.startswith(short):
        return None if full[len(short) :] in _FEMININE_ENDINGS else "nickname"
    # The first and last letters tell names apart (Larry and Harry, Mario and Maria); a typo lies between them.
    if _SHORTEST_MISSPELT <= len(short) <= len(full) and (short[0], short[-1]) == (full[0], full[-1]):
        from rapidfuzz.distance import OSA

        if OSA.distance(short, full) == 1 and (len(short), short) < (len(full), full):
            return "spelling"
    return None


def is_common_name(text: str) -> bool:
    """Whether so many bear it that it says little by itself. A middle name or an initial makes it rare enough."""
    person = parse_person(text)
    return bool(person and not person.middle and person.first in _COMMON_GIVEN and person.last in _COMMON_SURNAMES)


_COMMON_GIVEN = word_set(
    """adam alan alex alexander ali amanda amit amy ana andrew angela ann anna anne anthony barbara ben bill bob brian
    carlos carol catherine charles chris christine christopher daniel david deborah donald edward elizabeth emily emma
    eric frank gary george hans helen ian jack james jane jason jean jeff jeffrey jennifer jessica jim jing joe john
    jonathan jose joseph juan julie jun karen kenneth kevin laura lei li linda lisa luis margaret maria mark martin mary
    matthew michael michelle mike min mohamed mohammed muhammad nancy patricia patrick paul peter rahul raj richard
    robert ryan sam sandra sanjay sarah scott simon stephen steve steven susan thomas tim timothy tom wei william
    yan ying"""
)
_COMMON_SURNAMES = word_set(
    """adams ahmed ali allen anderson baker brown campbell carter chan chen choi clark clarke cohen collins cook cooper
    davies davis edwards evans fernandez garcia gonzalez green gupta hall harris hernandez hill huang hughes jackson
    johnson jones kelly khan kim king kumar lee lewis li lim lin liu lopez martin martinez meyer miller mitchell moore
    morgan morris muller murphy nelson nguyen park parker patel perez phillips roberts robinson rodriguez sanchez santos
    schmidt scott shah sharma silva singh smith stewart tan taylor thomas thompson turner walker wang ward watson white
    williams wilson wong wood wright wu yang young zhang zhao zhou"""
)
