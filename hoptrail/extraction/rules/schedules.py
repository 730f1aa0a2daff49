"""Tables whose header says what each column is: posts, holdings in several companies, customers and suppliers."""

from __future__ import annotations

import re

from hoptrail.core.facts import Name
from hoptrail.extraction.rules.collector import Claims, Details
from hoptrail.extraction.text.dates import DATE, to_iso
from hoptrail.extraction.text.fields import party_name
from hoptrail.extraction.text.lexicon import POST
from hoptrail.extraction.text.names import has_legal_form, is_generic, name_runs, person_name, tidy
from hoptrail.extraction.text.roles import relations_of
from hoptrail.extraction.text.stake_wording import cell_share

_COLUMNS = {
    column: re.compile(sign, re.IGNORECASE)
    for column, sign in {
        "holder": r"(?:name of )?(?:(?:registered|immediate|direct) )?(?:(?:share|stock)?holder|owner"
        r"|parent(?: company)?|investor|(?:owned|held) by)(?: name)?",
        "company": r"(?:name of )?(?:company|entity|issuer|subsidiary|investee)(?: name| held)?",
        "customer": r"(?:customer|client)(?: name)?",
        "supplier": r"(?:supplier|vendor)(?: name)?",
        "director": r"(?:name of )?director(?: name)?",
        "person": r"(?:full )?name|person|officer|individual",
        "role": r"(?:position|role|office|title|capacity)s?(?: held)?",
        "from": r"(?:date (?:of )?)?appoint(?:ed|ment)(?: on| date)?|from|since|start(?: date)?",
        "to": r"(?:date (?:of )?)?(?:resign(?:ed|ation)|ceased|left)(?: on| date)?|to|until|end(?: date)?",
        "status": r"status",
        "business": r"(?=.*(?:%|percent|share)).*\b(?:revenues?|sales|turnover|purchases|spend|total)\b.*",
        "stake": r"(?:%|percent(?:age)?)(?: held| owned| holding| ownership| of shares)?"
        r"|(?:stake|(?:share)?holding|ownership|(?:equity )?interest)(?: \(?%\)?| percentage)?",
    }.items()
}
_DATE, _POST = re.compile(DATE), re.compile(POST)
_ENDED = re.compile(r"(?i)former|resigned|retired|ceased|removed|past|sold|disposed|dissolved")
_NOT_YET = re.compile(r"(?i)proposed|designate|nominee|pending|elect\b")

_Row = dict[str, str]


def read_schedule(claims: Claims, table: str, owner: Name | None) -> bool:
    """Read a table by its header. False if the header is not one that says how."""
    header, *lines = table.split("\n")
    titles = [title.strip() for title in header.split("|")]
    columns = [next((one for one, sign in _COLUMNS.items() if sign.fullmatch(title)), "") for title in titles]
    if claims.scope.kind == "register" and "role" not in columns and "appoint" in header.lower():
        columns = ["director" if column == "person" else column for column in columns]
    known = set(columns)
    if known >= {"holder", "company", "stake"}:
        read = _read_holding
    elif known & {"customer", "supplier"} and known & {"business", "stake"} and owner:
        read = _read_trade
    elif ("director" in known and known & {"company", "from"}) or (known >= {"person", "role"}):
        # A report's tables of people are as often of a peer group, or of past careers.
        if "company" not in known and (
            claims.scope.is_report or (not known & {"from", "to"} and not claims.scope.kind)
        ):
            return False
        read = _read_post
    else:
        return False
    for line in lines:
        row = dict(reversed(list(zip(columns, map(str.strip, line.split("|")), strict=False))))
        read(claims, row, line.strip(" |"), owner)
    return True


def _party(claims: Claims, cell: str, *, is_company: bool = False) -> Name | None:
    written = tidy(cell)
    if is_generic(written) or re.match(r"(?i)(?:all )?other|total|top \d", written):
        return None
    if list(name_runs(written)) != [(0, len(written))] and not has_legal_form(written):
        return None
    name = claims.scope.meaning(written) or (
        Name(text=written, type="organization") if is_company else party_name(written)
    )
    return claims.mention(name, written)


def _tenure(row: _Row) -> Details:
    start, end = (to_iso(date.group()) if (date := _DATE.search(row.get(key, ""))) else None for key in ("from", "to"))
    remarks = f"{row.get('status', '')} {row.get('role', '')}"
    details = Details(valid_from=start, valid_to=end)
    if re.search(r"\d|(?i:yes)", row.get("to", "")) or _ENDED.search(remarks):
        details["modality"] = "asserted" if start and end else "terminated"
    elif _NOT_YET.search(remarks):
        details["modality"] = "planned"
    return details


def _read_holding(claims: Claims, row: _Row, quote: str, owner: Name | None) -> None:
    figure = cell_share(row.get("stake", ""))
    if not figure or not (0 if figure[1] else 1) < figure[0] <= 100:
        return  # a bare 0.6 may be 60%
    holder, company = _party(claims, row.get("holder", "")), _party(claims, row.get("company", ""), is_company=True)
    if holder and company:
        claims.add(holder, "OWNS", company, "holds", quote, **_tenure(row) | {"percent": figure[0]})


def _read_trade(claims: Claims, row: _Row, quote: str, owner: Name | None) -> None:
    side = "customer" if "customer" in row else "supplier"
    if owner and (party := _party(claims, row.get(side, ""), is_company=True)):
        claims.add(party, f"{side.upper()}_OF", owner, f"listed among the {side}s of", quote)


def _read_post(claims: Claims, row: _Row, quote: str, owner: Name | None) -> None:
    written = person_name(row.get("director") or row.get("person", ""))
    company = _party(claims, row["company"], is_company=True) if "company" in row else owner
    role = row.get("role") or ("director" if "director" in row else "")
    if not written or not company or not _POST.search(role) or re.search(r" (?:of|at) (?!the [Bb]oard)", role):
        return
    person = claims.mention(claims.scope.meaning(written) or Name(text=written, type="person"), written)
    for relation in dict.fromkeys([*relations_of(role), *(["DIRECTOR_OF"] if "director" in row else [])]):
        claims.add(person, relation, company, role, quote, **_tenure(row) | {"role": role})
