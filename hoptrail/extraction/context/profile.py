"""What kind of document a text is, whose it is, and when it was made."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from itertools import takewhile
from typing import Any

from hoptrail.extraction.scope import FORMS
from hoptrail.extraction.text.dates import FULL_DATE, to_iso
from hoptrail.extraction.text.fields import registered_name
from hoptrail.extraction.text.lexicon import GENERIC_WORDS
from hoptrail.extraction.text.names import has_legal_form, is_generic, name_runs, tidy
from hoptrail.extraction.text.places import jurisdiction
from hoptrail.extraction.text.titles import Title, find_titles

HEAD = 6000  # characters in which a document says what it is
_OPENING = 600  # a line that says "Dated" further down may be of something quoted
_COVER_REACH = 40_000  # a letter to shareholders may come before an annual report's cover page
_FORM = re.compile(
    r"(?im)^[\W_]*FORM (10-K|10-Q|8-K|20-F|40-F|6-K|S-[134]|F-1)(?:/A)?\b[\W_]*$"
    r"|(?:COMMISSION|Washington\W+D\W*C\W+20549)[\W_]+FORM (10-K|10-Q|8-K|20-F|40-F|6-K)\b"
)
SUBSIDIARY_LIST = re.compile(
    r"(?im)^[^\n|]{0,60}?\b(?:(?:list|schedule) of (?:\w+ )?subsidiaries|(?:significant|principal"
    r"|material) subsidiaries(?: of\b|$)"
    r"|(?-i:S)ubsidiar(?:ies|y list|y undertakings)(?: of\b[^\n.]{0,80}\.?\*?$| as of\b|:?$))"
)
_KINDS = (
    (
        "proxy statement",
        re.compile(
            r"(?im)^SCHEDULE 14A|^(?:\d{4} )?proxy statement\b|^notice of (?:\d{4} )?annual (?:general )?meeting"
        ),
    ),
    ("schedule 13D", re.compile(r"(?m)^SCHEDULE 13D\b")),
    ("schedule 13G", re.compile(r"(?m)^SCHEDULE 13G\b")),
    ("schedule TO", re.compile(r"(?m)^SCHEDULE TO\b")),
    (
        "court opinion",
        re.compile(r"(?ms)\A.{0,600}^[^\n]{0,70}\b(?:COURT|Court of [A-Z]\w+)\b[^\n]{0,60}$.{0,900}?\s(?:v|vs)\.?\s"),
    ),
    ("annual report", re.compile(r"(?ims)\A.{0,300}^[^\n]{0,50}\bannual report(?: and accounts)?[^\n]{0,16}$")),
    (
        "press release",
        re.compile(
            r"(?ms)\A.{0,900}?(?:^(?i:(?:news|press) release|for immediate release)|PRNewswire"
            r"|(?i:business wire|globe ?newswire)"
            r"|(?:Inc|Corp|Corporation|Ltd|plc|Company|\))\.?,? (?:today (?:announced|reported)"
            r"|(?:announced|reported) today))"
        ),
    ),
    ("letter", re.compile(r"(?ms)\A.{0,600}^Dear [A-Z](?:[^\n]{0,40}[,:]|[\w ./]{2,30})$")),
)
# A company's own papers, by a heading among their first lines.
_PAPERS = {
    "board minutes": r"minutes of [^\n]{0,40}\b(?:board|directors)|board (?:meeting )?minutes",
    "minutes": r"minutes of|meeting minutes",
    "resolution": r"written (?:resolutions?|consent)|(?:board|shareholders['’]?) resolutions?",
    "register": r"register of (?:members|shareholders|directors)|(?:share|shareholder|stock) (?:register|ledger)"
    r"|cap(?:itali[sz]ation)? table|(?m:^(?:list of )?(?:share|stock)holders (?:of|in) )|shareholder list",
    "accounts": r"notes to (?:the )?(?:\w+ )?(?:financial statements|accounts)|directors['’] report|strategic report"
    r"|(?:annual report|financial statements|accounts|report of the \w+ ?\w*) for the (?:\w+ )?(?:year|period)",
}
_YEAR_COLUMNS = re.compile(r"\| [^|\n]{0,40}\b(?:19|20)\d\d\b[^|\n]{0,20} \| [^|\n]{0,40}\b(?:19|20)\d\d\b")
_HEADING_LINES = 4
_SIGN_OFF = re.compile(r"(?m)^(?:Yours (?:faithfully|sincerely|truly)|Very truly yours|Sincerely),?$")
_CONTRACT_WORDS = re.compile(r"(?i)\b(?:between|among|hereby|whereas|the parties|this agreement)\b")
_CAPTION = re.compile(r"(?i)\((?:exact )?name of (?:the )?(?:registrant|issuer|subject company|company)")
_FILE_NUMBER = re.compile(r"(?i)commission file (?:number|no)[^\n]*\n")
_DATES = {
    "agreement": r"(?is)\A.{0,20000}?\b(?:dated|made|entered into)(?: effective)?(?: as of| on| this| the"
    rf"|:)* ({FULL_DATE})",
    "court opinion": rf"(?is)\A.{{0,3000}}?\b(?:filed|decided|dated?)(?: on)?:? ({FULL_DATE})",
    "press release": rf"(?s)\A.{{0,2500}}?(?:[-–—,(] ?|\n)({FULL_DATE}) ?(?:[-–—/()\n]|\Z)",
    "subsidiary list": rf"(?is)\A.{{0,400}}?\b(?:as of|at) ({FULL_DATE})",
    "proxy statement": rf"(?is)\b(?:mail|sent|available|distribut)[^.]{{0,200}}?on or about ({FULL_DATE})",
    **dict.fromkeys(("board minutes", "minutes"), rf"(?is)\A.{{0,400}}?\bheld\b[^\n]{{0,120}}?({FULL_DATE})"),
    "register": rf"(?is)\A.{{0,300}}?\bas (?:of|at) ({FULL_DATE})",
    "8-K": rf"(?is)date of report.{{0,80}}?({FULL_DATE})",
}
_SIGNED = re.compile(rf"(?is)duly caused this.{{0,900}}?({FULL_DATE})")
_APPROVED = re.compile(
    rf"(?i)(?:report|statements|accounts) (?:was|were) approved by the (?:board|directors)[^.]{{0,80}}?({FULL_DATE})"
)
_YEAR_END = re.compile(rf"(?i)for the (?:\w+ )?(?:year|period) ended ({FULL_DATE})")
_DATE_LINE = re.compile(rf"(?m)^(?:(?:Dated?|Published|Sent): (?:\w+day, )?)?({FULL_DATE})(?:[T ][\d:+.Z-]+)?\.?$")
_DATED_LINE = re.compile(
    rf"(?m)^(?:Dated?|DATED?|Published|Issued)(?: as of| on| this| the)*:? ({FULL_DATE})(?:\.?$|\. )"
)
_ANNOUNCER = re.compile(
    r"(?: \([^()]{1,90}\)){0,2}(?:, [^.\n]{1,160}?,)? (?:today|announce|report|is pleased)"
    r"| \((?:NYSE|NASDAQ|Nasdaq|LSE|TSX)"
)
_BRAND_SHARE = 0.35


def find_kind(text: str, metadata: Mapping[str, Any]) -> str:
    if form := str(metadata.get("form") or "").upper().removesuffix("/A"):
        if "14A" in form:
            return "proxy statement"
        if schedule := re.match(r"(?:SC|SCHEDULE) +(\w+)", form):
            return f"schedule {schedule[1]}"
        return f"form {form}" if form.isdigit() else form
    if "from" in metadata and "@" in str(metadata["from"]):
        return "e-mail"
    if (
        stated := _FORM.search(
            text, 0, _COVER_REACH if "Commission" in text[:_COVER_REACH] or "COMMISSION" in text[:_COVER_REACH] else 200
        )
    ) and not own_title(text):
        return (stated[1] or stated[2]).upper()
    if re.match(r"(?is).{0,40}\bex(?:hibit|-) ?21\b", text) or SUBSIDIARY_LIST.search(text[:200]):
        return "subsidiary list"
    if own_title(text):
        return "agreement"
    if kind := next((kind for kind, sign in _KINDS if sign.search(text, 0, HEAD)), ""):
        return kind
    if not _headed_by(text):
        return ""
    by_heading = (kind for kind, sign in _PAPERS.items() if re.search(sign, _heading(text), re.I))
    return next(by_heading, "accounts" if _YEAR_COLUMNS.search(text, 0, _OPENING) else "")


def _heading(text: str) -> str:
    """The short lines that open a text, up to its first sentence or table."""
    lines = [line for line in text[:_OPENING].split("\n") if line][:_HEADING_LINES]
    return "\n".join(takewhile(lambda line: len(line) < 160 and not re.search(r" \| |[a-z]{5}\.$|: ", line), lines))


def _headed_by(text: str) -> str:
    return next(filter(None, map(named_in, _heading(text).split("\n"))), "")


def named_in(text: str) -> str:
    """The one company that some lines name; empty if there is none, or more."""
    names = {text[start:end] for start, end in name_runs(text) if has_legal_form(text[start:end])}
    return min(names) if len({name.lower() for name in names}) == 1 else ""


def own_title(text: str) -> Title | None:
    """The title of the agreement that a text is, if it is one."""
    if not _CONTRACT_WORDS.search(text, 0, HEAD):
        return None
    titles = []
    for title in find_titles(text[:1500]):
        line = text[text.rfind("\n", 0, title.start) + 1 : title.start]
        is_heading = not line.strip() and (
            text[title.start : title.end].isupper() or text[title.end : title.end + 1] in ",\n"
        )
        if title.start < 700 and (
            is_heading or re.search(r"(?:^|\W )(?:This|THIS) $", line) or text[title.start : title.end].isupper()
        ):
            titles.append(title)
    return titles[0] if titles else None


def find_date(text: str, kind: str, metadata: Mapping[str, Any]) -> str | None:
    if given := re.match(r"\d{4}(?:-\d\d){0,2}", str(metadata.get("date") or "")):
        return to_iso(given.group())
    match = re.search(_DATES[kind], text[:_COVER_REACH]) if kind in _DATES else _SIGNED.search(text) if kind else None
    match = match or _DATE_LINE.search(text, 0, HEAD if kind in ("proxy statement", "letter") else 300)
    match = match or _DATED_LINE.search(text[:_OPENING])
    if kind in ("accounts", "annual report"):
        match = match or _APPROVED.search(text) or _YEAR_END.search(text, 0, _OPENING)
    return to_iso(match[1]) if match else None


def find_filer(text: str, kind: str, metadata: Mapping[str, Any], companies: Counter[str]) -> str:
    """The company whose document this is, as written; `companies` counts the names with a legal form in it."""
    if stated := str(metadata.get("company") or ""):
        return registered_name(stated)
    if kind in ("", "agreement", "court opinion"):
        return ""
    if kind == "e-mail":
        domain = re.search(r"@(?:[\w-]+\.)*?([\w-]+)\.(?:co\.|com\.)?[a-z]+\b(?![.\w])", str(metadata["from"]).lower())
        brands = [text[start:end] for start, end in name_runs(text[:_COVER_REACH])]
        own = [
            name
            for name in brands
            if domain and re.sub(r",? (?:inc|corp\w*|ltd|plc|llc)\b|\W", "", name.lower()) == domain[1]
        ]
        return max(own, key=len, default="")
    if named_on_cover := _above_caption(text) or (kind in FORMS and _signatory(text)):
        return named_on_cover
    if kind == "subsidiary list":
        return _list_owner(text)
    if kind in _PAPERS:
        return _headed_by(text)
    number = _FILE_NUMBER.search(text, 0, _COVER_REACH)
    head = text[number.end() : number.end() + 300] if number else text[:HEAD]
    named = [(head[start:end], end) for start, end in name_runs(head)]
    signs = [(sign, name) for name, end in named if (sign := _ANNOUNCER.match(head, end)) and not is_generic(name)]
    # "Fourth-Quarter reported sales" has a subject and a verb too, but no listing and no "today".
    announcers = [name for sign, name in sorted(signs, key=lambda one: not re.search(r"today|\(", one[0][0]))]
    first = next((name for name, _ in named if has_legal_form(name)), "")
    if kind == "press release" and announcers:
        return announcers[0]
    end = _SIGN_OFF.search(text) if kind == "letter" else None
    signer = named_in(text[end.end() : end.end() + 150]) if end else ""
    if signer and signer.split()[:1] != first.split()[:1]:
        return signer  # a letter with no letterhead opens with the name of its addressee
    return first if number or kind in ("press release", "letter") or not companies else companies.most_common(1)[0][0]


def _above_caption(text: str) -> str:
    """The name over "(Exact name of registrant)". Some covers have a logo there, and no text."""
    if not (caption := _CAPTION.search(text, 0, _COVER_REACH)):
        return ""
    lines = re.split(r"[\n|]|_{3,}", text[max(0, caption.start() - 300) : caption.start()])
    line = next((line for line in reversed(lines) if re.search(r"[^\W_]", line)), "")
    line = re.sub(r"(?i).*commission file (?:number|no)[\W\d]*\d\b", "", line)
    runs = [line[start:end] for start, end in name_runs(line)]
    if not runs or is_generic(runs[-1]):
        return ""
    return tidy(line) if len(line.split()) <= 7 and not re.search(r"\d{3}", line) else runs[-1]


def _signatory(text: str) -> str:
    signed = re.search(r"(?is)duly caused this.{0,200}?duly authorized\b(.{0,200})", text)
    below = re.split(r"(?i)/s/|\bby\b", signed[1])[0] if signed else ""
    return next((below[start:end] for start, end in name_runs(below) if has_legal_form(below[start:end])), "")


def _list_owner(text: str) -> str:
    head = re.split(r"\n[^\n]*\|", text[:500])[0]
    sign = SUBSIDIARY_LIST.search(head)
    for start, end in name_runs(head):
        name = re.sub(r"(?i)^.*subsidiaries of |,? (?:list of )?subsidiaries.*$", "", head[start:end])
        follows_of = re.search(r"(?i)subsidiaries of\s+(?:the )?$", head[:start])
        is_above = sign is not None and start < sign.end()
        if not is_generic(name) and (follows_of or (has_legal_form(name) and is_above)):
            return name
    note = re.search(r"(?i:subsidiaries of) ([A-Z][^\n]{2,80})", text)
    named = next((note[1][start:end] for start, end in name_runs(note[1])), "") if note else ""
    return named if has_legal_form(named) and note and note[1].startswith(named) else ""


def leading_brand(companies: Counter[str]) -> str:
    """The word that opens most of a list's names, which is how a parent that is never named shows itself."""
    firsts = Counter(name.split()[0].rstrip(",") for name in companies)
    ranked = [*firsts.most_common(2), ("", 0), ("", 0)]
    (brand, count), (_, second) = ranked[:2]
    is_dominant = count >= max(3, _BRAND_SHARE * len(companies), 2 * second)
    return brand if is_dominant and brand.lower() not in GENERIC_WORDS and not jurisdiction(brand) else ""
