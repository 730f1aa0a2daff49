"""Plans for questions about two things: which is first or larger, whether they are alike, what they share."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hoptrail.agent.local.nouns import kind_of_noun, singular
from hoptrail.agent.local.plan import SLOT, Anchor, Combination, Operator, Step
from hoptrail.agent.local.rewording import BORN_WHEN, DIED_WHEN, NATIONALITY, reword

FIRST_MARK = 0xF0000  # a private-use plane
MARK = r"[\U000f0000-\U000ffffd]"
AUXILIARY = r"is|are|was|were|do|does|did|has|have|had|can|will"
EARLIER = r"first|earlier|earliest|older|oldest|sooner|elder"
LATER = r"later|latest|last|second|younger|youngest|newer|newest|more recent(?:ly)?|most recent(?:ly)?"
MORE = r"more|most|larger|largest|bigger|biggest|higher|highest|greater|greatest|longer|longest|taller|tallest|wider"
LESS = r"fewer|fewest|less|least|smaller|smallest|lower|lowest|shorter|shortest|cheaper"
SIZES = ("long", "tall", "high", "wide")
EVENT = r"released|founded|established|formed|published|opened|built|created|launched|produced|made|signed|started"
# An option is a name with the words that go with it: "X's Y", "X from Z", "X in fiscal 2024", "the X merger agreement".
_LEAD = rf"(?:the )?(?:{MARK}['’]s (?:\w+ )?(?:of )?)?"
_QUALIFIER = rf"(?: (?:from|of|by|in|at|for|on) (?:[\w-]+ |{MARK} )*?(?:{MARK}|\d{{4}})| [a-z]+ agreement| deal| one)"
EITHER = re.compile(
    rf"{_LEAD}(?P<a>{MARK})(?P<after_a>{_QUALIFIER}?)(?P<owned>['’]s)?[?!.,]* or "
    rf"{_LEAD}(?:\w+ )??(?P<b>{MARK})(?P<after_b>{_QUALIFIER}?)"
)
ASKS_LAST = re.compile(r"\b(?:(?:in|of|on|by|for|to|at|from|with|as) (?:what|which)|how many)\b[^,]*$")
_ONE = rf"(?:the )?(?:(\w+) of (?:the )?)?(?:((?!both)\w+):? )??({MARK})[?!.]*"
BOTH = re.compile(rf"(?:both:?,? )?(?:of )?{_ONE},? and {_ONE},?(?: both| each)?", re.I)


class Wording:
    """A question in which each name is one character of its own, so that its text can be cut and joined freely."""

    def __init__(self, template: str, slots: Sequence[Anchor | Step]) -> None:
        self._slots: list[Anchor | Step] = []
        self.text = Step(re.sub(MARK, " ", template)).worded([self.mark(slot) for slot in slots])

    def mark(self, slot: Anchor | Step) -> str:
        self._slots.append(slot)
        return chr(FIRST_MARK + len(self._slots) - 1)

    def step(self, text: str) -> Step:
        slots = tuple(self._slots[ord(mark) - FIRST_MARK] for mark in re.findall(MARK, text))
        return reword(Step(" ".join(re.sub(MARK, SLOT, text).split()).rstrip(" ?,.") + "?", slots))

    def name(self, mark: str) -> str:
        slot = self._slots[ord(mark) - FIRST_MARK]
        return re.sub(r" ?\([^()]*\)$", "", slot.text).strip('"“”') if isinstance(slot, Anchor) else str(slot)

    def through_role(self, mark: str, role: str | None, noun: str | None) -> str:
        """What is really compared: in "Which film has the older director?", each option's director."""
        if role is None or kind_of_noun(role) is None:
            return mark
        kind = f"{singular(noun)} " if noun and kind_of_noun(noun) else ""
        return self.mark(self.step(f"Who is the {singular(role)} of {kind}{mark}"))


def is_yes_or_no(text: str) -> bool:
    opens_so = re.search(rf"(?:^|, )(?:{AUXILIARY})\b(?![^,]*\b(?:what|which|who)\W*$)", text, re.I)
    asks = re.match(r"(\w+ )?(what|which|whom?|whose|when|where|why|how)\b", text, re.I)
    return (
        bool(opens_so) and not asks and not re.search(r", (what|which|who) ", text[-80:]) and not ASKS_LAST.search(text)
    )


def _role_had(text: str) -> str | None:
    had = re.search(r"\b(?:has|have|had|whose) (?:the |an? )?(?:(?:older|younger) )?(\w+)", text)
    return had[1] if had and kind_of_noun(had[1]) == "person" else None


def choice(wording: Wording) -> Combination | None:
    """For "Which came first, X or Y?"."""
    either = EITHER.search(wording.text)
    if either is None or (ASKS_LAST.search(wording.text, either.end()) and either.start() > 40):
        return None
    before, after = wording.text[: either.start()], wording.text[either.end() :]
    rest = before + after
    noun = re.search(r"[Ww]hich (\w+)", rest)
    role = None if re.search(rf"\b({MORE}|{LESS}) \w+s\b", rest) else _role_had(rest)
    names = (wording.name(either["a"]), wording.name(either["b"]))
    subjects = [wording.through_role(either[option], role, noun[1] if noun else None) for option in "ab"]
    qualifiers = [either["after_a"], either["after_a"] if either["after_b"] == " one" else either["after_b"]]

    def plan(operator: Operator, *templates: str) -> Combination:
        """In a template SLOT is the option, and what qualifies it goes last unless it is part of its name."""
        branches = []
        for subject, qualifier in zip(subjects, qualifiers, strict=True):
            for template in templates:
                if qualifier.endswith(("agreement", "deal")):
                    branches.append(template.replace(SLOT, f"the {subject}{qualifier}"))
                else:
                    is_apt = template not in (BORN_WHEN, DIED_WHEN)
                    branches.append(template.replace(SLOT, subject).rstrip("?") + qualifier * is_apt)
        return Combination(operator, names, tuple(map(wording.step, branches)))

    if lived := re.search(r"\blived (longer|shorter|longest)|\b(longer|shorter) life", rest):
        return plan("shortest" if "short" in lived[0] else "longest", BORN_WHEN, DIED_WHEN)
    if re.match(r"(?i)ha(s|ve) ", before) and re.fullmatch(r"\s*(?:for )?(longer|the longest)\W*", after):
        return plan("least", f"Since when h{before[1:]}{SLOT}")
    if held := re.match(r"(?:Who|Which(?: \w+)?) (?:has|have) (.+?) (?:for )?(?:longer|the longest)\W*$", rest):
        return plan("least", f"Since when has {SLOT} {held[1]}")
    if order := re.search(rf"\b(?:({EARLIER})|{LATER})\b(?=\W*$|\W+(?:than|between|out of)\b|\s*[,:?]| \w+,)", rest):
        return plan("least" if order[1] else "most", _when(rest, rest[: order.start()]))
    if had := re.fullmatch(rf"(?:Does|Did) ({MARK}) \w+ an? (?:({LESS})|{MORE}) (\w+ (?:in|of)) ", before):
        return plan("least" if had[2] else "most", f"What is {had[1]}'s {had[3]} {SLOT}")
    if size := re.search(rf"\b(?:({LESS})|{MORE})\b ?([^,:?]*)", rest):
        return plan("least" if size[1] else "most", _how_much(rest, size, after if either["owned"] else None))
    statement = re.sub(r"\s*,\s*,", "", re.sub(r"^(?i:between|out of|of)?\W*", "", rest).strip(" ,:?"))
    return plan("fits", re.sub(r"^(?i:who|(?:which|what)(?: \w+)??(?=\W))?\W*", f"{SLOT} ", statement))


def _when(question: str, stem: str) -> str:
    if re.search(r"\b(died?|passed away)\b", question):
        return DIED_WHEN
    if event := re.search(rf"\b({EVENT}|incorporated|acquired|appointed|filed|completed|announced)\b", question):
        return f"When was {SLOT} {event[1]}?"
    if deed := re.search(r"\b(?:(became)|joined) (?:their company's |the )?(.*)", stem):
        return f"When did {SLOT} {'become' if deed[1] else 'join'} {deed[2].strip()}"
    noun = re.match(r"(?i)(?:which|what) (\w+)(?! (?:has|whose))", question)
    kind = kind_of_noun(noun[1]) if noun else None
    if "born" in question or (re.search(r"\b(old|young|eld)e", question) and kind in (None, "person")):
        return BORN_WHEN
    return f"When was {SLOT} {'founded' if kind in ('organization', 'place') else 'released'}?"


def _how_much(question: str, size: re.Match[str], possession: str | None) -> str:
    measure = re.sub(r"\b(its|their|his|her)\b", "the", size[2]).strip()
    if possession:  # "Was X's or Y's revenue higher in 2022?"
        return f"How much was {SLOT}" + re.sub(rf" (?:{MORE}|{LESS})\b", "", possession)
    if deed := re.search(r"\b(spent|paid|earned|raised|charged|owed|invested|borrowed) $", question[: size.start()]):
        return f"How much has {SLOT} {deed[1]} {measure}"
    if re.match(r"(more|most|fewer|fewest)\b", size[0]) and re.match(r"(\w+ )?(?!sales|revenues)\w+s\b", measure):
        counted = re.match(r"((?:\w+ )?\w+s)\b(.*)", measure)
        return f"How many {counted[1]} does {SLOT} have{counted[2]}" if counted else measure
    if measure:
        thing, *when = re.split(r"(?= (?:in|for|at) )", measure, maxsplit=1)
        return f"How much was the {thing} of {SLOT}{''.join(when)}"
    return f"How {next((word for word in SIZES if size[0].startswith(word[:-1])), 'large')} is {SLOT}"


def about_both(wording: Wording) -> Combination | None:
    """For "Are X and Y from the same country?" and "What do X and Y have in common?"."""
    text = wording.text
    both = BOTH.search(text)
    if both is None:
        return None
    likeness = re.search(r"\b(same|different) ([\w ]+?)(?: of origin)?\W*$", text)
    role = both[1] or (_role_had(text) if likeness else None)
    names = (wording.name(both[3]), wording.name(both[6]))
    subjects = [wording.through_role(both[group], role, both[2]) for group in (3, 6)]
    asked = f"{text[: both.start()]} {SLOT} {text[both.end() :]}"

    def plan(operator: Operator, template: str) -> Combination:
        return Combination(operator, names, tuple(wording.step(template.replace(SLOT, one)) for one in subjects))

    if is_yes_or_no(text):
        if likeness:
            return plan("same" if likeness[1] == "same" else "different", _which(singular(likeness[2]), text))
        if both.start() <= len("Does the "):
            return plan("all", asked)
    elif re.search(r"\b(both|in common|shared?)\b", text) and not re.search(rf"in both {MARK} and {MARK}\W*$", text):
        return plan("common", re.sub(r" ?\b(both|in common)\b", "", asked))
    return None


def _which(attribute: str, question: str) -> str:
    if attribute in ("country", "nationality") and not re.search(r"\b(located|based|situated|born)\b", question):
        return NATIONALITY
    if verb := re.search(r"\b(\w+ed|born) (in|by|at) (?:the )?(?:same|different)\b", question):
        return f"{verb[2].capitalize()} which {attribute} is {SLOT} {verb[1]}?"
    return f"What is the {attribute} of {SLOT}?"
