"""Posts as they are written, and whether one is an office or a seat on a board."""

from __future__ import annotations

import re

from hoptrail.extraction.text.lexicon import POST

_POST = re.compile(POST)
_CHAIR = re.compile(r"(?i)\bchair|\bboard member")
_SEAT = re.compile(
    r"(?i)(?:(?:non-?executive|executive|independent|senior independent|lead|presiding|outside|supervisory) )*director"
)
_DEPARTMENT_HEAD = re.compile(r"(?i)(?: of|,| for) (?!the board|the company|and\b)\w")


def relations_of(role: str) -> list[str]:
    """OFFICER_OF, DIRECTOR_OF, both or neither, for a role such as "Chairman and Chief Executive Officer"."""
    found = []
    for post in _POST.finditer(role):
        if _CHAIR.search(post.group()):
            if not re.search(r"(?i)committee", role[post.end() : post.end() + 50]):
                found += (
                    ["DIRECTOR_OF", "OFFICER_OF"] if post.group().lower().startswith("executive") else ["DIRECTOR_OF"]
                )
        elif _SEAT.fullmatch(post.group()):
            # A "Director of Marketing" heads a department.
            heads = _DEPARTMENT_HEAD.match(role, post.end()) and not _POST.match(role, post.end() + 2)
            found.append("EMPLOYED_BY" if heads else "DIRECTOR_OF")
        else:
            found.append("OFFICER_OF")
    return list(dict.fromkeys(found))


def signing_relations(role: str, company: str) -> list[str]:
    """In an agreement "Executive Director", and a bank's "Director", are ranks of staff and no seats on the board."""
    is_bank = re.search(r"(?i)\b(?:bank|securities|N\.A|branch)\b", company)
    is_rank = role.lower() == "executive director" or (role.lower() == "director" and is_bank)
    return ["OFFICER_OF"] if is_rank else relations_of(role)
