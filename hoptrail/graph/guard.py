"""The Cypher guard: lets one read-only statement through, and refuses all else before a database sees it.

Read-only modes are not enough on their own: both databases still read and write files in them. So the guard splits
the query into tokens as they do, and refuses what they might split differently.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple, NoReturn

from hoptrail.errors import QueryError
from hoptrail.graph.names import word_set

MAX_QUERY_LENGTH = 100_000
MAX_NESTING = 40

_TOKEN = re.compile(
    r"""(?P<space>[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)
      |(?P<string>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")
      |(?P<quoted>(?:`[^`]*`)+)
      |(?P<parameter>\$\w+)
      |(?P<number>0[xX][0-9a-fA-F]+|[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)
      |(?P<word>[^\W\d]\w*)
      |(?P<unclosed>['"`]|/\*)
      |(?P<symbol>\.\.|[-+*/%^=<>!~|&.,:;?$()\[\]{}])""",
    re.VERBOSE | re.DOTALL,
)
# Neo4j decodes these before it looks for quotes and comments, so one could end a string that the guard thinks open.
_UNICODE_ESCAPE = re.compile(r"(?<!\\)(?:\\\\)*+\\[uU]+([0-9a-fA-F]{0,4})")

_OPENERS = word_set("MATCH OPTIONAL WITH UNWIND RETURN CALL")
_REFUSED = {
    keyword: reason
    for keywords, reason in {
        "CREATE INSERT MERGE SET REMOVE DELETE DETACH NODETACH FOREACH DROP ALTER": "it changes the graph",
        "LOAD COPY EXPORT IMPORT ATTACH INSTALL UNINSTALL": "it reaches outside the graph",
        "BEGIN COMMIT ROLLBACK CHECKPOINT TRANSACTION TRANSACTIONS": "it controls transactions",
        "USE SHOW TERMINATE GRANT DENY REVOKE": "it administers the server",
    }.items()
    for keyword in keywords.split()
}
# After one of these comes a value or a name, never a clause.
_BEFORE_A_VALUE = word_set("AS RETURN WITH WHERE BY AND OR XOR NOT DISTINCT UNWIND WHEN THEN ELSE CASE")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
PROCEDURES = word_set(
    "db.labels db.relationshiptypes db.propertykeys db.schema.nodetypeproperties db.schema.reltypeproperties "
    "show_tables table_info show_connection"
)
_FUNCTION_NAMESPACES = word_set("date datetime localdatetime localtime time duration point")


class _Token(NamedTuple):
    kind: str
    text: str


_EDGE = _Token("edge", "")


def check_query(cypher: str) -> None:
    """Raise `QueryError` unless this is one statement that only reads the graph."""
    if not isinstance(cypher, str):
        raise QueryError(f"A Cypher query must be text, not {type(cypher).__name__}.")
    if len(cypher) > MAX_QUERY_LENGTH:
        _refuse(f"it is longer than {MAX_QUERY_LENGTH:,} characters. Pass long values as parameters")
    _check(cypher)


@lru_cache(maxsize=512)
def _check(cypher: str) -> None:
    tokens = _tokens(cypher)
    if tokens and tokens[-1].text == ";":
        tokens.pop()
    if not tokens:
        _refuse("it is empty")
    if any(token.text == ";" for token in tokens):
        _refuse("it has more than one statement. Send them one at a time")
    _check_brackets(tokens)

    tokens = [_EDGE, *tokens, _EDGE]
    name_expected = False
    for at in range(1, len(tokens) - 1):
        token, before, after = tokens[at], tokens[at - 1], tokens[at + 1]
        if token.text == "(" and before.kind in ("word", "quoted"):
            _check_function(tokens, at)
        if token.kind != "word":
            name_expected = token.kind == "symbol" and token.text in ".:,([|&=<>+-/%^"
            continue
        keyword = token.text.upper()
        # A name may look like a keyword. No clause can start where a name is due, or be followed by these symbols.
        is_name = name_expected or after.text in (":", ".", ",", ")", "]", "}")
        if not is_name and keyword in _REFUSED:
            _refuse(f"{keyword} is not allowed, as {_REFUSED[keyword]}. If it is a name, put it in backticks")
        if not is_name and keyword == "CALL":
            _check_call(tokens, at + 1)
        # A keyword that was itself a name ("RETURN n.as", "WITH 1 AS with") does not make the next word one.
        if name_expected and before.text.upper() not in (".", ":", "AS") and keyword in _BEFORE_A_VALUE:
            name_expected = False
        else:
            name_expected = not name_expected and keyword in _BEFORE_A_VALUE
    if tokens[1].text.upper() not in _OPENERS:
        _refuse("it must start with MATCH, OPTIONAL MATCH, WITH, UNWIND, RETURN or CALL")


def _tokens(cypher: str) -> list[_Token]:
    for escape in _UNICODE_ESCAPE.finditer(cypher):
        # Past Latin-1's controls there are only letters and signs, which cannot close a string or a comment.
        if len(escape[1]) < 4 or int(escape[1], 16) < 0xA1 or escape[1] in ("2028", "2029"):
            _refuse("it has a Unicode escape for a character that Cypher may act on. Write it out, or pass a parameter")
    if re.search("[\x00\ud800-\udfff]", cypher):
        _refuse("it holds a null character or broken Unicode")
    tokens, at = [], 0
    while at < len(cypher):
        match = _TOKEN.match(cypher, at)
        if match is None:
            _refuse(f"it has the character {cypher[at]!r} outside a string")
        kind, text, at = match.lastgroup or "", match[0], match.end()
        if kind == "unclosed":
            _refuse(f"the {text} at character {match.start() + 1} is never closed")
        if kind == "number" and cypher[at : at + 1].isidentifier():
            _refuse(f"the number {text} runs into a word")
        # The embedded database reads a star together with the character after it, and so misses the end of "**/".
        if kind == "space" and text.startswith("/*") and text[2:].endswith("**/"):
            _refuse("a comment ends in **/, which databases read differently. End it with a single star")
        if kind != "space":
            tokens.append(_Token(kind, text))
    return tokens


def _check_brackets(tokens: list[_Token]) -> None:
    due: list[str] = []
    for token in tokens:
        if token.text in _CLOSERS:
            due.append(_CLOSERS[token.text])
            if len(due) > MAX_NESTING:
                _refuse(f"its brackets are nested more than {MAX_NESTING} deep")
        elif token.text in _CLOSERS.values() and (not due or due.pop() != token.text):
            _refuse(f"a {token.text} closes nothing")
    if due:
        _refuse(f"a {due[-1]} is missing")


def _check_function(tokens: list[_Token], bracket: int) -> None:
    """Plug-ins put their functions in namespaces, and those can do anything."""
    start = bracket - 1
    while tokens[start - 1].text == "." and tokens[start - 2].kind in ("word", "quoted"):
        start -= 2
    name = _dotted(tokens[start:bracket])
    if "." in name and name not in PROCEDURES and name.rpartition(".")[0] not in _FUNCTION_NAMESPACES:
        _refuse(f"{name} is not one of Cypher's own functions or a listed procedure")


def _check_call(tokens: list[_Token], start: int) -> None:
    if tokens[start].text in ("{", "("):  # a subquery, whose own tokens are checked like all others
        return
    end = start + 1
    while end + 1 < len(tokens) and tokens[end].text == ".":
        end += 2
    if (name := _dotted(tokens[start:end])) not in PROCEDURES:
        _refuse(f"{name!r} is not a listed procedure ({', '.join(sorted(PROCEDURES))})")


def _dotted(tokens: list[_Token]) -> str:
    return "".join(token.text.strip("`") for token in tokens).lower()


def _refuse(reason: str) -> NoReturn:
    raise QueryError(f"The query was refused: {reason}. Cypher in hoptrail is read-only.")
