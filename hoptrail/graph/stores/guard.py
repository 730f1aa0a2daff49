"""The Cypher guard: lets one read-only statement through, and refuses all else before a database sees it.

Read-only modes are not enough on their own: both databases still read and write files in them. So the guard splits
the query into tokens as they do, blanks the comments, and refuses what they might still split differently.
"""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple, NoReturn

from hoptrail.core.errors import QueryError
from hoptrail.extraction.text.lexicon import word_set

MAX_QUERY_LENGTH = 100_000
# The embedded database parses by recursion and before its timeout applies: a long chain of operators can crash it.
MAX_NESTING = 20
MAX_NESTED_CASES = 10
MAX_OPERATORS = 500

_TOKEN = re.compile(
    r"""(?P<space>\s+|//[^\r\n]*|/\*.*?\*/)
      |(?P<string>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")
      |(?P<quoted>(?:`[^`]*`)+)
      |(?P<parameter>\$(?:\w+|`[^`]*`))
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
_BEFORE_A_NAME = word_set(
    "AS RETURN WITH WHERE BY AND OR XOR NOT IN DISTINCT UNWIND CASE WHEN THEN ELSE , = < > + - * /"
)
_AFTER_A_NAME = word_set(
    "AS RETURN WITH WHERE ORDER SKIP LIMIT MATCH OPTIONAL UNWIND UNION AND OR XOR IS IN ASC DESC CONTAINS STARTS ENDS "
    "WHEN THEN ELSE END ["
)
_NEVER_AFTER_A_KEYWORD = word_set(": . , ) ] } = < > * / % ^ | + -")
_OPERATORS = word_set("+ - * / % ^ & | [ . AND OR XOR NOT IN IS CONTAINS STARTS ENDS CASE UNION")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
PROCEDURES = word_set(
    "db.labels db.relationshiptypes db.propertykeys db.schema.nodetypeproperties db.schema.reltypeproperties "
    "show_tables table_info show_connection"
)
_FUNCTION_NAMESPACES = word_set("date datetime localdatetime localtime time duration point")


class CheckedQuery(NamedTuple):
    cypher: str  # what to send: the query with its comments blanked
    columns: tuple[str, ...]  # as RETURN writes them, since each database names a column its own way
    parameters: frozenset[str]


class _Token(NamedTuple):
    kind: str
    text: str  # of a word, in capitals
    start: int = 0
    end: int = 0


_EDGE = _Token("edge", "")


def check_query(cypher: str) -> CheckedQuery:
    """Raise `QueryError` unless this is one statement that only reads the graph."""
    if not isinstance(cypher, str):
        raise QueryError(f"A Cypher query must be text, not {type(cypher).__name__}.")
    if len(cypher) > MAX_QUERY_LENGTH:
        _refuse(f"it is longer than {MAX_QUERY_LENGTH:,} characters. Pass long values as parameters")
    return _check(cypher)


@lru_cache(maxsize=512)
def _check(cypher: str) -> CheckedQuery:
    tokens = tokenize(cypher)
    if tokens and tokens[-1].text == ";":
        tokens.pop()
    if not tokens:
        _refuse("it is empty")
    if any(token.text == ";" for token in tokens):
        _refuse("it has more than one statement. Send them one at a time")
    if sum(token.text in _OPERATORS for token in tokens) > MAX_OPERATORS:
        _refuse(f"it has more than {MAX_OPERATORS} operators. Pass a list as a parameter, and use IN")
    if max(accumulate((token.text == "CASE") - (token.text == "END") for token in tokens)) > MAX_NESTED_CASES:
        _refuse(f"its CASE expressions are nested more than {MAX_NESTED_CASES} deep")
    outermost = _outermost(tokens)

    tokens = [_EDGE, *tokens, _EDGE, _EDGE]
    for at, token in enumerate(tokens):
        if token.text == "(" and tokens[at - 1].kind in ("word", "quoted"):
            _check_function(tokens, at)
        elif token.text in _REFUSED and not _is_name(tokens, at):
            _refuse(f"{token.text} is not allowed, as {_REFUSED[token.text]}. If it is a name, put it in backticks")
        elif token.text == "CALL" and not _is_name(tokens, at):
            _check_call(tokens, at + 1)
    if tokens[1].text not in _OPENERS:
        _refuse("it must start with MATCH, OPTIONAL MATCH, WITH, UNWIND, RETURN or CALL")
    blanked = "".join(" " * (b.start - a.end) + cypher[b.start : b.end] for a, b in pairwise(tokens[:-2]))
    parameters = frozenset(token.text[1:].strip("`") for token in tokens if token.kind == "parameter")
    return CheckedQuery(blanked, _columns(blanked, outermost), parameters)


def _is_name(tokens: list[_Token], at: int) -> bool:
    """Whether a word that looks like a keyword stands where no clause could: `n.set`, `AS copy`, `{load: 1}`."""
    before, after = tokens[at - 1], tokens[at + 1]
    if at == 1 or (tokens[at].text, after.text, tokens[at + 2].text) == ("LOAD", "WITH", "HEADERS"):
        return False
    if before.text == ":" or (before.text == "." and tokens[at - 2].kind != "number"):
        return True
    if after is _EDGE or after.text in _NEVER_AFTER_A_KEYWORD:
        return before.text != "IN" or not tokens[at].text.startswith("TRANSACTION")
    return before.text in _BEFORE_A_NAME and after.text in _AFTER_A_NAME


def tokenize(cypher: str) -> list[_Token]:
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
        if kind != "space":
            tokens.append(_Token(kind, text.upper() if kind == "word" else text, *match.span()))
    return tokens


def _outermost(tokens: list[_Token]) -> list[_Token]:
    """The tokens that are inside no brackets. The brackets must pair up."""
    due: list[str] = []
    outermost = []
    for token in tokens:
        if token.text in _CLOSERS:
            due.append(_CLOSERS[token.text])
            if len(due) > MAX_NESTING:
                _refuse(f"its brackets are nested more than {MAX_NESTING} deep")
        elif token.text in _CLOSERS.values() and (not due or due.pop() != token.text):
            _refuse(f"a {token.text} closes nothing")
        if len(due) <= (token.text in _CLOSERS):
            outermost.append(token)
    if due:
        _refuse(f"a {due[-1]} is missing")
    return outermost


def _columns(cypher: str, tokens: list[_Token]) -> tuple[str, ...]:
    items: list[list[_Token]] = []
    for before, token in pairwise([_EDGE, *tokens]):
        keyword = "" if before.text in (".", "AS") else token.text
        if keyword == "RETURN":
            items = [[]]
        elif items and items[-1] and keyword in ("ORDER", "SKIP", "OFFSET", "LIMIT", "UNION"):
            break
        elif items and keyword == ",":
            items.append([])
        elif items and (keyword != "DISTINCT" or items != [[]]):
            items[-1].append(token)
    if any(not item or item[0].text == "*" for item in items):
        return ()
    named = (item[-1:] if len(item) > 2 and item[-2].text == "AS" else item for item in items)
    return tuple(
        cypher[item[0].start + 1 : item[0].end - 1].replace("``", "`")
        if [token.kind for token in item] == ["quoted"]
        else cypher[item[0].start : item[-1].end]
        for item in named
    )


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
