"""Finds nested descriptions ("the CFO of the company that bought X") and turns each into a sub-question."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from hoptrail.agent.local.nouns import ANYONE, NAMED_BY_OF, kind_of_noun, singular
from hoptrail.agent.local.plan import SLOT, Anchor, Step
from hoptrail.agent.local.rewording import reword
from hoptrail.agent.local.syntax import Word, plain, shape, slots_of

MAX_STEPS = 5
RELATIVES = frozenset({"that", "which", "who", "whom", "whose", "where", "when"})
# What is left of "What is the name of <description>?", when the description is the question itself.
FRAME = frozenset({"who", "what", "which", "is", "was", "are", "were", "the", "name", "of", "called", "?", ".", "'s"})
RANKING = frozenset({"principal", "primary", "main", "chief", "biggest", "largest", "top", "first", "last", "only"})
FRONTED = frozenset({"do", "does", "did", "has", "have", "had", "will", "would", "can", "could"})
ADJUNCTS = frozenset({"in", "at", "on", "as", "during", "according", "before", "after", "when", "until", "since"})
COMPASS = frozenset({"north", "south", "east", "west"})
IDENTIFIES = re.compile(
    r"\b(?:who|what|^which (?:entity|company|firm|banks?)) (?:is|was|are|were|became|(?:is |was )?(?:serv"
    r"|act)\w+ as|took over as)$"
)
BE = frozenset({"is", "was", "are", "were"})


@dataclass(frozen=True)
class Description:
    start: int
    end: int
    question: list[Word]


def decompose(words: Sequence[Word]) -> Step:
    """Replace the innermost description with its sub-question, until none is left."""
    words = _turned_round(list(words))
    for _ in range(MAX_STEPS - 1):
        found = [one for one in _descriptions(words) if not _is_whole_question(words, one)]
        if not found:
            break
        inner = min(found, key=lambda one: (one.end - one.start, -one.start))
        step = as_step(inner.question)
        words[inner.start : inner.end] = [Word(SLOT, words[inner.end - 1].space, slot=step)]
    return as_step(words)


def _turned_round(words: list[Word]) -> list[Word]:
    """From "X played in a band formed in what year?" to "[X played in which band?] formed in what year?"."""
    asks = next(
        (
            at
            for at, word in enumerate(words)
            if word.lower in ("what", "which", "whom", "who", "where", "how") and _asks(words[at:], 1)
        ),
        0,
    )
    for start in range(asks - 2, 2, -1):
        head = _head(words, start + 1) if words[start].lower in ("a", "an", "the") else None
        if head is None or head >= asks or not any(map(_is_verb, words[:start])) or not slots_of(words[:start]):
            continue
        link = words[head + 1]
        if link.lower in ("that", "which", "who"):
            rest = words[head + 2 :]
        elif link.tag in ("VBN", "VBD", "VBG"):
            rest = plain("was") + words[head + 1 :]
        elif link.lower in ("from", "with", "of", "in") and asks == head + 2:
            rest = plain("is") + words[head + 1 :]
        else:
            continue
        inner = decompose(words[:start] + plain("which") + words[start + 1 : head + 1])
        return [Word(SLOT, slot=inner), *rest]
    return words


def as_step(words: Sequence[Word]) -> Step:
    return reword(Step(shape(words).rstrip(" ?.,") + "?", slots_of(words)))


def _is_whole_question(words: list[Word], description: Description) -> bool:
    before = [word.lower for word in words[: description.start]]
    after = _at(words, description.end)
    if before[-2:] in (["which", "of"], ["many", "of"]) or before in (["name"], ["list"], ["list", "all"]):
        return True
    # "In 2016, who was <description>, according to ...?" only adds conditions to the description.
    asks_who = bool(IDENTIFIES.search(" ".join(before)))
    if len(before) == 2 and before[0] in BE and words[1].slot:  # "Is Acme <description>?"
        return True
    if (
        asks_who
        and (after.text == "," or after.lower in ADJUNCTS | {"for", "within", "under", "per"})
        and not any(map(_is_participle, words[-3:]))
    ):
        return True
    is_place = any(word.lower in ("place", "birthplace") for word in words[description.start : description.start + 3])
    frame = FRAME | {"where"} if is_place else FRAME
    rest = words[description.end :] if asks_who else words[: description.start] + words[description.end :]
    return all(word.lower in frame for word in rest) and not (
        after.lower == "called" and _at(words, description.end - 1).pos == "ADV"
    )


def _is_participle(word: Word) -> bool:
    return word.tag == "VBN" and word.dep == "ROOT"


def _descriptions(words: list[Word]) -> Iterator[Description]:
    for start, word in enumerate(words):
        if word.slot and _at(words, start + 1).tag == "POS":
            found = _possession(words, start)
        elif word.lower in ("the", "this", "a", "an") and _at(words, start - 1).lower not in ("as", "become", "became"):
            found = _after_determiner(words, start, start + 1)
        elif kind_of_noun(word.text) == "person" and _at(words, start - 1).lower in {"and", "both", "do", "does"} | BE:
            found = _after_determiner(words, start, start)
        else:
            continue
        if found and not _asks(words[found.start : found.end + 1], found.end - found.start):
            yield found


def _at(words: Sequence[Word], index: int) -> Word:
    return words[index] if 0 <= index < len(words) else Word("", pos="", tag="")


def _asks(words: Sequence[Word], length: int) -> bool:
    """Whether the question's own question word is inside: "a band formed in what year"."""
    return any(
        word.lower in ("what", "how") or (word.lower in RELATIVES and _at(words, index + 1).text in ("?", ""))
        or (word.lower == "which" and _at(words, index + 1).pos == "NOUN")
        for index, word in enumerate(words[:length])
    )  # fmt: skip


def _head(words: list[Word], start: int) -> int | None:
    """The last word of the noun phrase at `start`, if that is a noun that stands for a named thing."""
    head = None
    for index in range(start, len(words)):
        word = words[index]
        is_noun = word.slot is None and kind_of_noun(word.text) is not None
        if is_noun and (word.pos in ("NOUN", "PROPN", "ADJ") or head is None):
            head = index
        elif head is not None:
            # After "did", a noun that nothing else could be the verb for is the verb.
            is_verb = any(one.lower in ("do", "does", "did") for one in words[:start]) and not any(
                one.tag == "VB" and before.tag != "TO" for before, one in pairwise(words)
            )
            return None if word.pos == "NOUN" and not is_verb and _at(words, index + 1).text not in ("?", "") else head
        elif (
            word.pos not in ("ADJ", "NOUN", "PROPN", "NUM", "ADV", "SYM") and word.dep != "amod" and word.tag != "HYPH"
        ):
            return None
    return head


def _what_is(phrase: list[Word], head: Word) -> list[Word]:
    opening = "Who is" if kind_of_noun(head.text) == "person" else "What is"
    if phrase[0].slot is None:
        phrase = [*plain("the"), *phrase[phrase[0].pos == "DET" :]]
    return plain(opening) + phrase


def _possession(words: list[Word], start: int) -> Description | None:
    head = _head(words, start + 2)
    if head is None or _at(words, head + 1).slot:  # "X's film Y" names the film
        return None
    end = head + 1
    if _at(words, end).lower in ("of", "from") or any(
        word.lower in RANKING or word.tag == "JJS" for word in words[start:head]
    ):
        end = _past_qualifier(words, end)
    article = _at(words, start - 1).lower == "the"
    return Description(start - article, end, _what_is(words[start:end], words[head]))


def _past_qualifier(words: list[Word], start: int) -> int:
    """Skip a phrase such as "of birth" or "by 2022 revenues"."""
    end = start + 1
    while _at(words, end).pos in ("NOUN", "ADJ", "NUM") and _at(words, end).slot is None:
        end += 1
    return end if _at(words, start).pos == "ADP" and end > start + 1 and not _at(words, end).slot else start


def _after_determiner(words: list[Word], start: int, first: int) -> Description | None:
    head = _head(words, first)
    if head is None or words[head].lower in ("agreement", "contract"):
        return None
    definite = words[start].lower not in ("a", "an")
    link = _past_qualifier(words, head + 1)
    if definite and (end := _past_linked_name(words, head, link)):
        return Description(start, end, _what_is(words[start:end], words[head]))
    if clause := _relative_clause(words, start, first, head):
        return clause if definite or slots_of(clause.question) else None
    is_role = kind_of_noun(words[head].text) == "person" or words[head].lower in ("performer", "winner", "owner")
    if definite and is_role and _at(words, head - 1).slot and not _at(words, head + 1).slot:  # "the X performer"
        return Description(start, head + 1, _what_is(words[start : head + 1], words[head]))
    return None


def _past_linked_name(words: list[Word], head: int, link: int) -> int | None:
    """The end of "of [the film] X" at `link`."""
    ranked = any(word.tag == "JJS" or word.lower in RANKING for word in words[max(head - 3, 0) : head])
    while _at(words, link).pos in ("ADV", "ADJ") or _at(words, link).lower in COMPASS:  # "immediately north of"
        link += 1
    preposition = _at(words, link).lower
    if preposition not in ("of", "for", "behind", "with", "than") and not (
        ranked and preposition in ("in", "at", "on")
    ):
        return None
    name = link + 1 + (_at(words, link + 1).pos == "DET")
    while _at(words, name).slot is None and _at(words, name).pos in ("NOUN", "ADJ", "NUM"):
        name += 1
    slot = _at(words, name).slot
    noun, after = _at(words, name + 1), _at(words, name + 2)
    ends_there = (
        after.tag not in ("VBN", "VBG", "JJ", "POS") and after.lower not in {*RELATIVES, "of"} and not after.slot
    )
    if slot and words[name - 1].pos == "DET" and noun.pos == "NOUN" and kind_of_noun(noun.text) and ends_there:
        return name + 2  # "the head of the X project"
    if slot is None or _at(words, name + 1).tag == "POS" or _continues(words, name + 1):
        return None
    after_do = any(word.lower in FRONTED for word in words[:head])
    if (
        kind_of_noun(words[name - 1].text)
        and _opens_bare_clause(words, name)
        and (after_do or not _lacks_main_verb(words, head))
    ):
        return None  # "the CEO of the company X bought"
    if isinstance(slot, Anchor) and singular(words[head].text) in NAMED_BY_OF and link == head + 1 and not ranked:
        return None
    return name + 1


def _continues(words: list[Word], index: int) -> bool:
    """Whether a name is only the start of a longer phrase, as in "the CEO of the X unit that ..."."""
    word, after = _at(words, index), _at(words, index + 1)
    is_head = kind_of_noun(word.text) is not None and after.text not in ("?", "") and word.pos == "NOUN"
    return word.pos in ("NOUN", "PROPN") and (after.slot is not None or is_head)


def _opens_bare_clause(words: list[Word], index: int) -> bool:
    """Whether a clause with no "that" starts here: "the company X bought", "the party X's senators come from"."""
    index += _at(words, index).lower == "the"
    if _at(words, index).slot is None:
        return False
    while _at(words, index).slot or _at(words, index).tag in ("POS", "CD", "RB"):
        index += 1
    return _is_verb(_at(words, index)) and _at(words, index).tag != "VB"


def _relative_clause(words: list[Word], start: int, first: int, head: int) -> Description | None:
    noun, after = [*words[first:head], replace(words[head], space=" ")], head + 1
    after += _at(words, after).text == "," and _at(words, after + 1).lower in RELATIVES
    opener = _at(words, after)
    preposition: list[Word] = []
    if opener.pos == "ADP" and _at(words, after + 1).lower in ("which", "whom"):
        preposition, body = plain(opener.text.capitalize()), after + 2
    elif opener.lower in RELATIVES:
        preposition, body = plain("In") if opener.lower in ("where", "when") else [], after + 1
    elif opener.tag in ("VBG", "VBN") or opener.lower == "responsible":
        end = _clause_end(words, start, after)
        if not slots_of(words[first:end]) or end == after + 1:
            return None
        return Description(start, end, _what_is(words[start:end], words[head]))
    elif _opens_bare_clause(words, after):
        body = after
    else:
        return None
    end = _clause_end(words, start, body)
    clause = words[body:end]
    verb = next((index for index, word in enumerate(clause) if _is_verb(word)), None)
    if verb is None or (body == after and len(words) - end <= 1 and _lacks_main_verb(words, start)):
        return None
    if opener.lower == "whose":
        question = _what_is(words[start:end], words[head])
    elif all(word.pos == "ADV" for word in clause[:verb]):
        anyone = len(noun) == 1 and noun[0].lower in ANYONE
        question = (plain("Who") if anyone else plain("Which") + noun) + clause
    else:
        question = preposition + plain("which" if preposition else "Which") + noun + _inverted(clause, verb)
    return Description(start, end, question)


def _is_verb(word: Word) -> bool:
    return word.pos in ("VERB", "AUX") and word.dep != "amod"


def _lacks_main_verb(words: list[Word], start: int) -> bool:
    """Whether the words before a description are "Where was" or "When did", which a verb has yet to complete."""
    verbs = [word for word in words[:start] if _is_verb(word)]
    if len(verbs) != 1:
        return not verbs
    is_passive = words[0].lower not in ("who", "what", "which") or _at(words, len(words) - 2).lower in (
        "called",
        "named",
    )
    return verbs[0].lower in FRONTED or (verbs[0].lower in BE and is_passive)


def _clause_end(words: list[Word], start: int, body: int) -> int:
    """A clause ends at the first verb after its own that no "to", "and" or "that" introduces."""
    open_clauses, in_verb = 1, False
    lacks_verb = _lacks_main_verb(words, start)
    before_start = [word.lower for word in words[:start]]
    in_pair = "between" in before_start and "and" not in before_start[before_start.index("between") :]
    for index in range(body, len(words)):
        word, before, after = words[index], words[index - 1], _at(words, index + 1)
        if word.text in ("?", ";"):
            return _before_closing_verb(words, start, body, index) if lacks_verb else index
        if not open_clauses and ((word.text == "," and after.pos != "NUM") or (in_pair and word.lower == "and")):
            return index
        if not open_clauses and word.lower == "when" and after.lower in ("it", "they", "that"):
            return index
        if word.lower in RELATIVES or (word.pos == "SCONJ" and after.tag != "VBG" and after.pos != "DET"):
            open_clauses += 1
        elif _is_verb(word) and not in_verb and before.tag != "TO" and before.pos != "CCONJ":
            if open_clauses:
                open_clauses -= 1
            elif word.tag != "VBG" and after.lower != "by" and (word.tag != "VBN" or lacks_verb or after.pos == "DET"):
                return index - (before.pos == "ADV")
        in_verb = word.pos == "AUX" or (in_verb and (word.pos in ("ADV", "PART") or word.lower == "itself"))
    return len(words)


def _before_closing_verb(words: list[Word], start: int, body: int, end: int) -> int:
    """The tagger often misses the verb that closes "When did the team that won it form?"."""
    last = end - 1 - (words[end - 1].pos in ("ADP", "PART"))
    after_do = any(word.lower in ("do", "does", "did") for word in words[:start])
    for index in range(body + 2, last) if after_do else ():
        if words[index].pos == "NOUN" and words[index - 1].pos in ("NUM", "PROPN") and words[index + 1].pos == "ADP":
            return index
    if words[last].pos == "NUM":
        return end
    is_participle = words[last].text.endswith("ed") and words[last - 1].pos != "AUX"
    has_own_verb = any(map(_is_verb, words[body:last]))
    if has_own_verb and words[last].slot is None and (after_do or is_participle):
        return last - (words[last - 1].pos == "ADV")
    return end


def _inverted(clause: list[Word], verb: int) -> list[Word]:
    """From "X was born" to "was X born", and from "X died" to "did X die"."""
    subject, word, rest = clause[:verb], clause[verb], clause[verb + 1 :]
    if word.pos == "AUX":
        return plain(word.text) + subject + rest
    helper = {"VBZ": "does", "VBP": "do"}.get(word.tag, "did")
    return plain(helper) + subject + plain(word.lemma or word.text) + rest
