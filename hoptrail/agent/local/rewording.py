"""Puts a sub-question into the words that a reader handles best, and spells out kinship as a chain."""

from __future__ import annotations

import re

from hoptrail.agent.local.plan import SLOT, Step

BORN_WHEN = "When was # born?".replace("#", SLOT)
DIED_WHEN = "When did # die?".replace("#", SLOT)
BORN_WHERE = "Where was # born?".replace("#", SLOT)
NATIONALITY = "What nationality is #?".replace("#", SLOT)

_NAME = rf"(?:the )?(?:\w+ )?{SLOT}"
_ASKS = r"(?:who|what|where|when)(?: is| was|'s)?"


def _attribute(names: str) -> str:
    return rf"{_ASKS} (?:(?:the )?(?:{names}) of {_NAME}|{_NAME} ?['’]s (?:{names}))\?"


_REWORDINGS = [
    (re.compile(pattern, re.IGNORECASE), wording.replace("#", SLOT))
    for pattern, wording in (
        (_attribute("date of birth|birth ?date|birthday"), BORN_WHEN),
        (_attribute("date of death|death date"), DIED_WHEN),
        (_attribute("place of birth|birth ?place|birth location") + rf"|in which place was {_NAME} born\?", BORN_WHERE),
        (_attribute("place of death|death ?place|death location"), "Where did # die?"),
        (_attribute("place of burial|burial place"), "Where is # buried?"),
        (_attribute("cause of death") + rf"|why did {_NAME} die\?", "What did # die of?"),
        (_attribute("headquarters location|location of the headquarters"), "Where is # headquartered?"),
        (_attribute("country of citizenship|country of origin|country"), "What country is # from?"),
        (_attribute("nationality") + rf"|what nationality (?:is|was|of) {_NAME}\?", NATIONALITY),
        (rf"which country {_NAME} is from\?", NATIONALITY),
        (_attribute("spouse|wife|husband"), "Who was # married to?"),
        (_attribute("director").replace(_NAME, rf"(?:the )?(?:film|movie) {SLOT}"), "Who directed #?"),
        (_attribute("performer").replace(r"\?", "") + rf"\?|{_ASKS} the {SLOT} performer\?", "# is by which artist?"),
        (_attribute("composer").replace(_NAME, rf"(?:the )?song {SLOT}"), "Who wrote #?"),
        (_attribute("composer").replace(_NAME, rf"(?:the )?(?:film|movie) {SLOT}"), "Who composed the music for #?"),
        (rf"which award {_NAME} (?:earned|won|got|received)\?", "What award did # win?"),
        (rf"where does {_NAME} work at\?", "Where did # work?"),
    )
]
# Each relative as a chain, from the person named outwards.
_KINSHIP = {
    "paternal grandfather": ("father", "father"),
    "paternal grandmother": ("father", "mother"),
    "maternal grandfather": ("mother", "father"),
    "maternal grandmother": ("mother", "mother"),
    "grandchild": ("child", "child"),
    "father-in-law": ("spouse", "father"),
    "mother-in-law": ("spouse", "mother"),
    "child-in-law": ("child", "spouse"),
    "son-in-law": ("daughter", "spouse"),
    "daughter-in-law": ("son", "spouse"),
    "sibling-in-law": ("spouse", "sibling"),
    "brother-in-law": ("spouse", "brother"),
    "sister-in-law": ("spouse", "sister"),
    "stepmother": ("father", "spouse"),
    "stepfather": ("mother", "spouse"),
    "stepchild": ("spouse", "child"),
    "uncle": ("father", "brother"),
    "aunt": ("father", "sister"),
}
_RELATIVE = re.compile(_attribute(f"({'|'.join(_KINSHIP)})"), re.IGNORECASE)


def reword(step: Step) -> Step:
    if relative := _RELATIVE.fullmatch(step.template):
        near, far = _KINSHIP[(relative[1] or relative[2]).lower()]
        inner = reword(Step(f"Who is the {near} of {SLOT}?", step.slots))
        return reword(Step(f"Who is the {far} of {SLOT}?", (inner,)))
    wording = next((wording for pattern, wording in _REWORDINGS if pattern.fullmatch(step.template)), step.template)
    return Step(wording, step.slots)
