"""A question as tagged words, in which each name is one word."""

from __future__ import annotations

import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hoptrail.agent.local.intents import OFFICE
from hoptrail.agent.local.nouns import kind_of_noun
from hoptrail.agent.local.plan import SLOT, Anchor, Step
from hoptrail.agent.local.quantities import MONTH
from hoptrail.agent.local.vocabulary import FILLER
from hoptrail.core.facts import OPEN_RELATION
from hoptrail.extraction.text.legal_forms import COMMON_FORM
from hoptrail.graph.query.catalog import Catalog, Spot
from hoptrail.models.language import load_language
from hoptrail.retrieval.terms import STOP_WORDS, terms

STAND_IN = "Marlow"  # the parser does far better on a plain surname than on a title such as "Did A Good Man Die?"
OPENER = re.compile(
    r"\W*(?:(?:In|On|At|By|To|For|From|Of|During|Since|Under|With|Through|As|If|Besides|Between|After|Before|Considering|According)\b\s*)?"
    r"(?:(?:Wh(?:at|ich|om?|ose|en|ere|y)|How|Is|Are|Was|Were|Do|Does|Did|Has|Have|Had|Can|Name|List|This|An?)\b)?"
)
ASKS = re.compile(
    r"(?i)\b(?:wh(?:at|ich|om?|ose|en|ere|y)|how|is|are|was|were|do|does|did|has|have|had|can|will| or )\b"
    r"|^\W*(?:name|list|give|tell|show)\b"
)
_CAPITALISED = r"(?:[A-Z\u00c0-\u00de\u0100-\u017f]|\d+[A-Z][a-z]{2})(?:[\w&]|[.'’-](?!s\b)(?=\w))*(?:(?<=\b[A-Z])\.)?"
_LEGAL_FORM = rf"(?:,? (?=[A-Z]|plc)(?:{COMMON_FORM}|Co\b)\.?)?(?:(?<= Co)\.|(?<= Inc)\.|(?<= Corp)\.)?"
NAME_RUN = re.compile(
    rf"\"[^\"]{{2,80}}\"|“[^”]{{2,80}}”"
    rf"|(?<![\w'’])(?<!\d-){_CAPITALISED}(?: (?:& |de |van |von |da |del )?{_CAPITALISED})*{_LEGAL_FORM}"
)
NOT_A_NAME = re.compile(rf"{MONTH}|(?i:{OFFICE})|TV|I|The|R&D|IPO|Q[1-4]|HQ|NDA|LOI|Board|Directors?|\d+-[A-Z]|Form")
ONE_WORD = re.compile(rf"\b(?i:{OFFICE})\b|(?<![\w-])[a-z]+(?:-[a-z]+)+\b")
ADJECTIVE = re.compile(r" [A-Z][a-z]+(?:ican|ian|ish|ese|man|nch)")
MAX_COMPLETIONS = 8
_parsing = threading.Lock()


@dataclass(frozen=True)
class Word:
    text: str
    space: str = " "
    pos: str = "PROPN"
    tag: str = "NNP"
    dep: str = ""
    lemma: str = ""
    slot: Anchor | Step | None = None

    @property
    def lower(self) -> str:
        return self.text.lower()


def find_anchors(question: str, catalog: Catalog) -> list[tuple[int, int, Anchor]]:
    """The names in a question: those that the graph knows, and other capitalised or quoted runs."""
    opener = OPENER.match(question)
    skip = opener.end() if opener else 0
    text = " " * skip + question[skip:]
    spots = [spot for spot in catalog.spot(text) if _starts_like_a_name(text[spot.start : spot.end])]
    spots = [spot for spot in spots if not _runs_on(text[spot.start : spot.end], spot, catalog)]
    runs = [part for run in NAME_RUN.finditer(text) for part in _parts(run, catalog)]
    spans: list[list[int]] = []
    for start, end in sorted([(spot.start, spot.end) for spot in spots] + runs):
        if spans and start < spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([start, end])
    anchors: list[tuple[int, int, Anchor]] = []
    for start, end in spans:
        # "Are both X and Y American?" runs a name and an adjective together.
        if any(spot.start == start and ADJECTIVE.fullmatch(text, spot.end, end) for spot in spots):
            end = text.rindex(" ", start, end) if text[end:].strip() in ("?", "") else end
        if qualifier := re.match(r"\)| ?\([^()]{1,60}\)", text[end:]):
            end += qualifier.end() if qualifier[0] != ")" or "(" in text[start:end] else 0
        name = re.sub(
            rf"['’]s$|(?<=\w) (?i:{OFFICE})$"
            if not any(spot.end == end and spot.start == start for spot in spots)
            else r"['’]s$",
            "",
            text[start:end],
        )
        end = start + len(name)
        if NOT_A_NAME.fullmatch(name) or (anchors and start < anchors[-1][1]):
            continue
        inside = [spot for spot in spots if start <= spot.start and spot.end <= end]
        widest = max(inside, key=lambda spot: spot.end - spot.start, default=None)
        entities = catalog.lookup(name.strip('"“”'))
        if widest and 2 * (widest.end - widest.start) >= len(name) - (len(qualifier[0]) if qualifier else 0):
            entities = entities + [entity for entity in widest.entities if entity not in entities]
        completions = [] if entities else catalog.completions(name)
        anchors.append((start, end, Anchor(name, tuple(entities or completions[:MAX_COMPLETIONS]))))
    return anchors


def _runs_on(written: str, spot: Spot, catalog: Catalog) -> bool:
    """Whether the last word of a known name is the question's own, as in "Is Acme incorporated in Ohio?"."""
    entity, last = spot.entities[0], written.split()[-1]
    is_title = catalog.chunk_counts(entity.id)[1] and entity.type not in ("organization", "agreement")
    return (
        last.islower() and last not in entity.name.split() and " " in written and not is_title and not written.islower()
    )


def _parts(run: re.Match[str], catalog: Catalog) -> list[tuple[int, int]]:
    """ "Acme-Globex" is two names, and so is "Jane Roe Acme" in "Is Jane Roe Acme's CFO?"."""
    for gap in re.finditer("[- ]", run[0]) if not catalog.lookup(run[0]) and not catalog.completions(run[0]) else ():
        first, second = run[0][: gap.start()], run[0][gap.end() :]
        is_joint = gap[0] == "-" or (run.start() < len("Were  ") and run.string.startswith(("'", "’"), run.end()))
        if is_joint and _is_known(second, catalog) and (_is_known(first, catalog) or " " in first) and run.start():
            return [(run.start(), run.start() + gap.start()), (run.start() + gap.end(), run.end())]
    return [run.span()]


def read_question(question: str, catalog: Catalog, meanings: Mapping[str, str]) -> list[Word]:
    """`meanings` has the entity that a person has said a name means."""
    text = with_capitals(re.sub(r"\bFY ?'?(?:20)?(\d\d)\b", r"fiscal 20\1", question), catalog)
    text = re.sub(r"(?<=s)['’](?= [a-zA-Z])", "'s", text) if "‘" not in text and " '" not in text else text
    if not ASKS.search(text):  # "Acme's auditor in 2020?"
        first = text.split()[0] if text.split() else ""
        is_name = not first.istitle() or first.endswith(("'s", "’s")) or _is_known(first, catalog)
        opening = "Who is " if re.search(rf"\b{OFFICE}", text, re.IGNORECASE) else "What is "
        opening += "" if re.match(r"(?:[A-Z\d]\S* ){0,4}\S+(?:['’]s|s['’]) ", text) else "the "
        is_name = is_name or bool(re.match(r"\S+ [A-Z]", text))
        text = opening + (text if is_name else text[:1].lower() + text[1:]).removeprefix("the ")
    anchors = [
        (start, end, Anchor(one.text, tuple(catalog.get([meanings.get(one.text.casefold(), "")])) or one.entities))
        for start, end, one in find_anchors(text, catalog)
    ]
    return parse(text, anchors)


def _is_known(name: str, catalog: Catalog) -> bool:
    entities = catalog.lookup(name) or catalog.completions(name)
    return any(catalog.has_facts(one.id) or catalog.chunk_counts(one.id)[1] for one in entities)


def with_capitals(question: str, catalog: Catalog) -> str:
    """A question typed all in lower case, with capitals on the names that documents are about or have facts of."""
    if not question[1:].islower():
        return question
    capitalised = re.sub(r"(?<![\w'’])\w", lambda letter: letter[0].upper()[0], question)
    found = [(spot.start, spot.end, spot.entities) for spot in catalog.spot(capitalised)]
    found += [(*word.span(), catalog.completions(word[0])) for word in re.finditer(r"\w{4,}", question)]
    for start, end, entities in found:
        words = question[start:end].split()
        is_common = words[0] in STOP_WORDS or (
            len(words) == 1 and (kind_of_noun(words[0]) or terms(words[0]) <= FILLER)
        )
        named = [one for one in entities if one.type in ("person", "organization") or len(words) > 1]
        is_known = any(
            (len(words) > 1 and catalog.chunk_counts(one.id)[1])
            or any(kind.relation != OPEN_RELATION and kind.modality == "asserted" for kind in catalog.tally(one.id))
            for one in named
        )
        if is_known and not is_common and (len(words) > 1 or len(entities) == 1):
            question = question[:start] + capitalised[start:end] + question[end:]
    return question[0].upper() + question[1:]


def _starts_like_a_name(text: str) -> bool:
    first, *rest = text.split()
    return not first.islower() or (first not in STOP_WORDS and bool(rest))


def parse(question: str, anchors: Sequence[tuple[int, int, Anchor]]) -> list[Word]:
    masked, slots, done = "", {}, 0
    for start, end, anchor in anchors:
        masked += question[done:start]
        slots[len(masked)] = anchor
        masked += STAND_IN
        done = end
    masked += question[done:]
    language = load_language()
    with _parsing:
        tokens = language.make_doc(masked)
        with tokens.retokenize() as retokenizer:
            for compound in ONE_WORD.finditer(masked):
                if span := tokens.char_span(*compound.span()):
                    retokenizer.merge(span)
        tokens = language(tokens, disable=["ner"])
    words = []
    for token in tokens:
        inside = [start for start in slots if token.idx <= start < token.idx + len(token)]
        if token.text == STAND_IN and inside:
            words.append(Word(SLOT, token.whitespace_, dep=token.dep_, slot=slots[token.idx]))
            continue
        text = token.text
        for start in reversed(inside):  # a name inside a longer word, such as "Marlow-based"
            text = text[: start - token.idx] + slots[start].text + text[start - token.idx + len(STAND_IN) :]
        if " " in text:  # an office, which the tagger has never seen as one word
            words.append(Word(text, token.whitespace_, "NOUN", "NN", token.dep_, text.lower()))
            continue
        words.append(Word(text, token.whitespace_, token.pos_, token.tag_, token.dep_, token.lemma_.lower()))
    return words


def shape(words: Sequence[Word]) -> str:
    """The words as text, with SLOT for each name."""
    return "".join(word.text + word.space for word in words).strip()


def slots_of(words: Sequence[Word]) -> tuple[Anchor | Step, ...]:
    return tuple(word.slot for word in words if word.slot is not None)


def verbs_of(words: Sequence[Word]) -> list[str]:
    """The verbs and adverbs, with the word after "did X", which the tagger often takes for a noun."""
    after_subject = [
        word
        for helper, name, word in zip(words, words[1:], words[2:], strict=False)
        if helper.lemma == "do" and name.slot
    ]
    return [word.text for word in words if word.pos in ("VERB", "ADV") or word in after_subject]


def plain(text: str) -> list[Word]:
    return [Word(word, pos="X", tag="XX", lemma=word.lower()) for word in text.split()]
