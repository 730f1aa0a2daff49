"""From a question to a plan: comparisons become parallel branches, and nested descriptions a chain."""

from __future__ import annotations

import re

from hoptrail.agent.local.descriptions import decompose
from hoptrail.agent.local.nouns import kind_of_noun, singular
from hoptrail.agent.local.plan import SLOT, Anchor, Combination, Operator, Plan, Step
from hoptrail.agent.local.rewording import BORN_WHEN, DIED_WHEN, NATIONALITY, reword
from hoptrail.agent.local.syntax import Word, shape, slots_of

YES_OR_NO = re.compile(r"(?:^|, )(is|are|was|were|do|does|did|has|have|had|can|will)\b(?![^,]*\b(what|which|who)\W*$)", re.I)
WH_WORD = re.compile(r"^(\w+ )?(what|which|whom?|whose|when|where|why|how)\b", re.I)
EARLIER = r"first|earlier|earliest|older|oldest|sooner|elder"
LATER = r"later|latest|last|second|younger|youngest|newer|newest|more recent(?:ly)?|most recent(?:ly)?"
MORE = r"more|most|larger|largest|bigger|biggest|higher|highest|greater|greatest|longer|longest|taller|tallest|wider"
LESS = r"fewer|fewest|less|least|smaller|smallest|lower|lowest|shorter|shortest|cheaper"
SIZES = ("long", "tall", "high", "wide")
EVENT = r"released|founded|established|formed|published|opened|built|created|launched|produced|made|signed|started|incorporated|acquired"
# Two options: "X or Y", "the film X or the film Y", "X's Y, or Z from W".
_OPTION = rf"(?:{SLOT}['’]s (?:of )?)?({SLOT})(?: (?:from|of|by|in|at) (?:the )?{SLOT})?"
EITHER = re.compile(rf"(?:the )?{_OPTION}[?!.,]* or (?:the )?(?:\w+ )??{_OPTION}")
_ONE = rf"(?:the )?(?:(\w+) of (?:the )?)?(?:(\w+) )??({SLOT})[?!.]*"
BOTH = re.compile(rf"(?:both:?,? )?(?:of )?{_ONE},? and {_ONE},?(?: both| each)?", re.I)


def make_plan(words: list[Word]) -> Plan:
    text, slots = shape(words), slots_of(words)
    plan = _choice(text, slots) or _about_both(text, slots)
    if plan:
        return plan
    if is_yes_or_no(text):
        return Combination("all", ("",), (Step(text, slots),))
    return decompose(words)


def is_yes_or_no(text: str) -> bool:
    return bool(YES_OR_NO.search(text)) and not WH_WORD.search(text) and not re.search(r", (what|which|who) ", text[-80:])


def _slot_at(text: str, offset: int) -> int:
    return text.count(SLOT, 0, offset)


def _cut_out(text: str, slots: tuple[Anchor | Step, ...], match: re.Match[str], filler: str) -> tuple[str, list[Anchor | Step], int]:
    """The text with `filler` in the match's place, the slots that remain, and how many of them come before it."""
    first, last = _slot_at(text, match.start()), _slot_at(text, match.end())
    return text[: match.start()] + filler + text[match.end() :], [*slots[:first], *slots[last:]], first


def _name(slot: Anchor | Step) -> str:
    return re.sub(r" ?\([^()]*\)$", "", slot.text).strip('"“”') if isinstance(slot, Anchor) else str(slot)


def _choice(text: str, slots: tuple[Anchor | Step, ...]) -> Combination | None:
    """ "Which came first, X or Y?" """
    either = EITHER.search(text)
    if either is None:
        return None
    options = [slots[_slot_at(text, either.start(group))] for group in (1, 2)]
    names = tuple(map(_name, options))
    rest, others, position = _cut_out(text, slots, either, "")
    subjects = list(options)
    if role := re.search(r"\b(?:has|have|had|whose) (?:the |an? )?(?:(?:older|younger) )?(\w+)", rest):
        if kind_of_noun(role[1]) == "person":
            noun = re.search(r"[Ww]hich (\w+)", rest)
            template = f"Who is the {role[1]} of {noun[1] + ' ' if noun else ''}{SLOT}?"
            subjects = [reword(Step(template, (option,))) for option in options]

    def branches(*templates: str) -> tuple[Step, ...]:
        return tuple(Step(template, (subject,)) for subject in subjects for template in templates)

    def with_others(template: str) -> tuple[Step, ...]:
        """For a template that keeps the question's other names, with the option's place marked by a NUL."""
        at = _slot_at(template, template.index("\0"))
        kept = others[: template.count(SLOT)] if at else others[len(others) - template.count(SLOT) :]
        return tuple(Step(template.replace("\0", SLOT), (*kept[:at], one, *kept[at:])) for one in subjects)

    if lived := re.search(r"\blived (longer|shorter|longest)|\b(longer|shorter) life", rest):
        return Combination("shortest" if "short" in lived[0] else "longest", names, branches(BORN_WHEN, DIED_WHEN))
    if re.match(r"(?i)ha(s|ve) ", rest) and (duration := re.search(r"\s*(?:for )?(longer|the longest)\W*$", rest)):
        asked = _cut_out(text, slots, either, "\0")[0]
        asked = asked[: asked.rindex(duration[0].strip())].rstrip()
        return Combination("least", names, with_others(f"Since when {asked[0].lower()}{asked[1:]}?"))
    if order := re.search(rf"\b(?:({EARLIER})|{LATER})\b(?=\W*$|\W+(?:than|between|out of)\b|\s*[,:?]| \w+,)", rest):
        return Combination("least" if order[1] else "most", names, branches(_when(rest)))
    if size := re.search(rf"\b(?:({LESS})|{MORE})\b ?([^,:?]*)", rest):
        measure = re.sub(r"\b(its|their|his|her)\b", "the", size[2]).strip()
        if re.match(r"(more|most|fewer|fewest)\b", size[0]) and re.match(r"(\w+ )?\w+s\b", measure):
            template = f"How many {measure} does \0 have?"
        elif measure:
            template = f"How much was the {measure} of \0?"
        else:
            template = f"How {next((word for word in SIZES if size[0].startswith(word[:-1])), 'large')} is \0?"
        return Combination("least" if size[1] else "most", names, with_others(template))
    statement = re.sub(r"^(?i:between|out of|of)?\W*", "", rest).strip(" ,:?")
    statement = re.sub(r"^(?i:who|(?:which|what)(?: \w+)??(?=\W| ))\W*", "", re.sub(r"\s*,\s*,", "", statement))
    return Combination("fits", names, with_others(f"\0 {statement}"))


def _when(question: str) -> str:
    if re.search(r"\b(died?|passed away)\b", question):
        return DIED_WHEN
    if event := re.search(rf"\b({EVENT})\b", question):
        return f"When was {SLOT} {event[1]}?"
    noun = re.match(r"(?i)(?:which|what) (\w+)(?! (?:has|whose))", question)
    kind = kind_of_noun(noun[1]) if noun else None
    if "born" in question or (re.search(r"\b(old|young|eld)e", question) and kind in (None, "person")):
        return BORN_WHEN
    return f"When was {SLOT} {'founded' if kind in ('organization', 'place') else 'released'}?"


def _about_both(text: str, slots: tuple[Anchor | Step, ...]) -> Combination | None:
    """ "Are X and Y from the same country?", "What do X and Y have in common?" """
    both = BOTH.search(text)
    if both is None:
        return None
    options = [slots[_slot_at(text, both.start(group))] for group in (3, 6)]
    names = tuple(map(_name, options))
    subjects = list(options)
    if both[1] and kind_of_noun(both[1]):
        template = f"Who is the {singular(both[1])} of {singular(both[2]) + ' ' if both[2] else ''}{SLOT}?"
        subjects = [reword(Step(template, (option,))) for option in options]
    asked, others, position = _cut_out(text, slots, both, f" {SLOT} ")
    asked = re.sub(r"\s+", " ", asked).strip()

    def each(template: str) -> tuple[Step, ...]:
        return tuple(Step(template, (*others[:position], one, *others[position:])) for one in subjects)

    if is_yes_or_no(text):
        if same := re.search(r"\b(same|different) ([\w ]+?)(?: of origin)?\W*$", asked):
            operator: Operator = "same" if same[1] == "same" else "different"
            return Combination(operator, names, tuple(Step(_which(singular(same[2]), asked), (one,)) for one in subjects))
        if both.start() <= len("Does the ") and len(others) <= 2:
            return Combination("all", names, each(asked))
    elif re.search(r"\b(both|in common|shared?)\b", text) and not re.search(rf"both {SLOT} and {SLOT}\W*$", text):
        return Combination("common", names, each(re.sub(r" ?\b(both|in common)\b", "", asked)))
    return None


def _which(attribute: str, question: str) -> str:
    if attribute in ("country", "nationality") and not re.search(r"\b(located|based|situated|born)\b", question):
        return NATIONALITY
    if verb := re.search(r"\b(\w+ed|born) (in|by|at) (?:the )?(?:same|different)\b", question):
        return f"{verb[2].capitalize()} which {attribute} is {SLOT} {verb[1]}?"
    return f"What is the {attribute} of {SLOT}?"
