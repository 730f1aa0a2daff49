"""Limits the functions that build a long value in one step, which the embedded database's timeout cannot interrupt."""

from __future__ import annotations

from itertools import pairwise

from hoptrail.core.errors import QueryError
from hoptrail.graph.stores.guard import tokenize

LONGEST_CONSTANT = 1_000_000
LONGEST_FOR_A_ROW = 10_000  # the database computes 2,048 rows at once
MARK = "hoptrail_too_long"
TOO_LONG = (
    f"range, repeat, lpad and rpad may give {LONGEST_CONSTANT:,} items from constants, and {LONGEST_FOR_A_ROW:,} from "
    "a row's values. Ask for fewer."
)
_FUNCTIONS = ("RANGE", "REPEAT", "LPAD", "RPAD")


def bounded(cypher: str) -> str:
    """The query with a check added to each such call's second argument. A failed cast is how Cypher can raise."""
    if not any(name in cypher.upper() for name in _FUNCTIONS):
        return cypher
    tokens = tokenize(cypher)
    parts, done = [], 0
    for at, (token, following) in enumerate(pairwise(tokens)):
        if (name := token.text.strip("`").upper()) not in _FUNCTIONS or following.text != "(":
            continue
        if token.start < done:
            raise QueryError(f"{name.lower()} may not stand inside another such call. Name its value with WITH first.")
        edges, depth = [at + 1], 0
        for index in range(at + 1, len(tokens)):
            depth += (tokens[index].text in ("(", "[", "{")) - (tokens[index].text in (")", "]", "}"))
            if not depth or (depth == 1 and tokens[index].text == ","):
                edges.append(index)
            if not depth:
                break
        if len(edges) < 3:
            continue  # the database says what is missing
        first, second, *rest = (cypher[tokens[a].end : tokens[b].start] for a, b in pairwise(edges))
        size = f"({second})" if name in ("LPAD", "RPAD") else f"({second}) * size({first})"
        if name == "RANGE":
            size = f"(1.0 * ({second}) - ({first})) / ({rest[0] if rest else 1})"
        is_constant = not any(one.kind in ("word", "quoted") for one in tokens[at + 1 : edges[-1]])
        limit = LONGEST_CONSTANT if is_constant else LONGEST_FOR_A_ROW
        check = f"CAST(CASE WHEN {size} > {limit} THEN '{MARK}' ELSE '0' END AS INT64)"
        parts += [cypher[done : following.end], ",".join([first, f"({second}) + {check}", *rest])]
        done = tokens[edges[-1]].start
    return "".join([*parts, cypher[done:]])
