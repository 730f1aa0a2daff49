"""What a sub-question asks of the graph: relations from its names, and the conditions on them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from hoptrail.agent.local.intents import KIND_OF_POST, Intent, find_intents
from hoptrail.agent.local.periods import EVENTS, POSTS
from hoptrail.agent.local.plan import SLOT, Anchor
from hoptrail.agent.local.quantities import QUARTER, amount_in, dates_in, quarter_months
from hoptrail.agent.local.question_state import QuestionState
from hoptrail.agent.local.sub_question import SubQuestion
from hoptrail.agent.local.vocabulary import content_words
from hoptrail.core.entities import AmbiguousEntityError
from hoptrail.extraction.text.amounts import FIGURE_IN_TEXT
from hoptrail.extraction.text.dates import DATE
from hoptrail.extraction.text.places import NATIONALITIES

Wanted = Literal["name", "count", "percent", "date", "role", "truth"]
# Words that the query applies, so that its evidence need not have them.
LARGEST = r"\b(?:largest|biggest|top)\b(?!-)"
FORMER = r"\b(?:former(?:ly)?|previous(?:ly)?|used to)\b|\bbefore\W*$"
ULTIMATE = r"\b(?:ultimate(?:ly)?|top(?:most|-level))\b"
BESIDES = r"\b(?:besides|other than|apart from|except)\b"
INTENDED = r"\b(?:agree[ds]?|plan(?:s|ned|ning)?|offer\w*|intend\w*|propos\w+|tr(?:y|ied)|bid\w*|sought|attempt\w*)\b"
UNDER_WAY = r"\b(?:buy|acquir|tak|purchas|be)ing\b"
THRESHOLD = r"\b(more than|over|above|at least|less than|under|below) ([\w.]+) ?(?:%|percent|per cent)"
SIZES = {"wholly": (100.0, 100.0), "fully": (100.0, 100.0), "sole": (100.0, 100.0), "majority": (50.01, 100.0)}
SIZE = rf"\b({'|'.join(SIZES)})(?:[ -]owned)?\b"


@dataclass(frozen=True)
class GraphQuery:
    intents: list[Intent]
    starts: list[tuple[str, ...]]  # the entities of each intent
    wanted: Wanted
    plural: bool
    dates: list[str]
    months: list[str]  # of a quarter, in any of which it may hold
    others: list[Anchor]  # names that are the other end, or that the evidence must mention
    excluded: list[Anchor]
    landmark: tuple[Anchor, bool] | None  # "before X" or "after X"
    size: tuple[float, float] | None  # the least and the most that a stake may be
    rest: str
    conditions: dict[str, str]  # the terms that only the evidence can account for, each with its word
    intended: bool  # it asks of what was agreed or planned
    ultimate: bool
    largest: bool
    past: bool
    former: bool  # it asks of what has ended


def meant_by(state: QuestionState, anchor: Anchor) -> tuple[str, ...]:
    """The entity that a name clearly means, or all that it might. A known name that is only part of it will not do."""
    if anchor not in state.anchors or anchor.text.casefold() in state.question.steering.meanings:
        return tuple(entity.id for entity in anchor.entities[:1])
    catalog, name = state.snapshot.catalog, anchor.text.strip('"“”')
    try:
        entity = catalog.entity(NATIONALITIES.get(name, name))
    except AmbiguousEntityError as error:
        return tuple(entity.id for entity in error.candidates)
    if entity and catalog.has_facts(entity.id):
        return (entity.id,)
    return tuple(one.id for one in catalog.completions(name) or ([entity] if entity else []))


def demand_of(state: QuestionState, sub_question: SubQuestion, *, yes_or_no: bool = False) -> GraphQuery | None:
    template = sub_question.template
    wanted = "truth" if yes_or_no else _wanted(sub_question)
    intents = _leading(state, sub_question, wanted == "name" or wanted == "count")
    if not intents or wanted is None or (wanted == "count" and not intents[0].plural):
        return None
    if re.search(rf"\b(not|never|no longer|without|(before|prior to|after) {DATE})\b|n['’]t\b", template):
        return None  # the graph lists what is so on a date, not what is not, nor all that ever was
    relation = intents[0].routes[0][0]
    is_deal, is_stake = relation == "ACQUIRED", relation in ("OWNS", "SUBSIDIARY_OF")
    ultimate = bool(re.search(ULTIMATE, template)) and ("SUBSIDIARY_OF", True) in intents[0].routes
    applied = [r"\b\d+-[A-Z]\b", QUARTER, DATE, BESIDES, FORMER, LARGEST, *[ULTIMATE] * ultimate, *[INTENDED] * is_deal]
    rest = re.sub("|".join([*applied, *[THRESHOLD, SIZE] * is_stake]), " ", template, flags=re.IGNORECASE)
    words = content_words(FIGURE_IN_TEXT.sub(" ", rest))
    conditions = {term: word for term, word in words.items() if not any(term in one.words for one in intents)}
    if relation in POSTS:
        conditions |= content_words(" ".join(re.findall(KIND_OF_POST, template)))

    others, excluded, landmark = [], [], None
    for number, (anchor, before) in enumerate(zip(sub_question.anchors, template.split(SLOT), strict=False)):
        if number in {intent.slot for intent in intents}:
            continue
        if re.search(rf"(?i){BESIDES} $", before):
            excluded.append(anchor)
        elif order := re.search(r"\b(before|prior to|after) $", before):
            landmark = (anchor, order[1] != "after")
        else:
            others.append(anchor)
    is_past = re.search(r"(?i)\b(was|were|did|had|sat|\w+(?<!bas)(?<!quarter)(?<!porat)(?<!list)ed)\b", template)
    return GraphQuery(
        intents=intents,
        starts=[meant_by(state, sub_question.anchors[intent.slot]) for intent in intents],
        wanted=wanted,
        plural=sub_question.wants_several or any(intent.plural for intent in intents),
        dates=dates_in(re.sub(QUARTER, " ", template)),
        months=quarter_months(template),
        others=others,
        excluded=excluded,
        landmark=landmark,
        size=_size(template) if is_stake else None,
        rest=rest.replace(SLOT, ""),
        conditions=conditions,
        intended=is_deal and bool(re.search(f"{INTENDED}|{UNDER_WAY}", template)),
        ultimate=ultimate,
        largest=bool(re.search(LARGEST, template)),
        former=bool(re.search(FORMER, template)) and relation not in EVENTS,
        past=bool(re.search(FORMER, template) or (is_past and not re.search(r"(?i)\b(is|are|does|do)\b", template))),
    )


def _leading(state: QuestionState, sub_question: SubQuestion, may_intersect: bool) -> list[Intent]:
    """The intent to follow, and any by which another name narrows its results."""
    found = find_intents(sub_question.template, sub_question.anchors, state.snapshot.published.settings.ontology)
    found = [one for one in found if meant_by(state, sub_question.anchors[one.slot])]

    def has_facts(intent: Intent) -> bool:
        tallies = map(state.snapshot.catalog.tally, meant_by(state, sub_question.anchors[intent.slot]))
        return any((kind.relation, kind.outward) in intent.routes for tally in tallies for kind in tally)

    # Of two readings of one relation, the direction in which the graph has anything. A place has too many companies.
    is_one_relation = len({one.routes[0][0] for one in found}) == 1 and len({one.topic for one in found}) > 1
    found.sort(key=lambda one: (one.topic.endswith(" here"), is_one_relation and not has_facts(one)))
    first = found[:1]
    return first + [one for one in found[1:] if may_intersect and one.topic.endswith(" here")]


def _size(template: str) -> tuple[float, float] | None:
    if (bound := re.search(THRESHOLD, template, re.IGNORECASE)) and (limit := amount_in(bound[2])):
        is_below = bound[1].lower() in ("less than", "under", "below")
        return (0.0, limit - 1e-9) if is_below else (limit + 1e-9 * (bound[1].lower() != "at least"), 100.0)
    return SIZES[size[1]] if (size := re.search(SIZE, template)) else None


def _wanted(sub_question: SubQuestion) -> Wanted | None:
    """None when the graph's facts do not hold that kind of answer, such as a price or a reason."""
    template = sub_question.template.lower()
    if re.search(
        r"\b(what|which|how \w+ (a|is \S+)) (\w+ )?(percent|percentage|stake|share|proportion|holding)\b"
        r"|^what .*['’]s? (\w+ ){0,2}(stake|interest|holding|ownership)\b|^how much of\b",
        template,
    ):
        return "percent"
    if re.match(r"how many (?!shares|employees|people|units|votes)", template):
        return "count"
    if sub_question.kind in ("date", "year"):
        return "date"
    if re.search(r"(\bwhat (\w+ ){0,2}|['’]s )(position|title|role|office|post|job)s?\b", template):
        return "role"
    return None if sub_question.kind in ("number", "nationality") or re.match(r"why|how", template) else "name"
