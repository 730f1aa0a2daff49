"""Word lists: legal forms, posts, and the capitalised words that are not names."""

from __future__ import annotations

import re
from collections.abc import Iterable


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def any_of(options: Iterable[str]) -> str:
    """A pattern for any of some literal strings, the longest first."""
    return "(?:" + "|".join(re.escape(option) for option in sorted(options, key=lambda item: (-len(item), item))) + ")"


UPPER = "A-Z" + "".join(chr(code) for code in (*range(0xC0, 0x530), *range(0x1E00, 0x1F00)) if chr(code).isupper())

HONORIFICS = word_set("mr mrs ms miss mx dr prof professor sir dame messrs hon judge justice")
ABBREVIATIONS = word_set(
    "mr mrs ms mx dr prof messrs hon st mt ft no nos vs v jr sr gen gov sen rep lt col capt sgt rev fr art sec secs "
    "fig vol pp approx ca cf ex exec jan feb mar apr jun jul aug sep sept oct nov dec pty pte pvt sdn bros dept memo"
)
MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
CALENDAR = (
    frozenset(month.lower() for month in MONTHS)
    | word_set("jan feb mar apr jun jul aug sep sept oct nov dec")
    | word_set("monday tuesday wednesday thursday friday saturday sunday")
)

FUNCTION_WORDS = word_set(
    "a about above according accordingly additionally after against all also although among an and another any are as "
    "at be because before beginning being below between both but by can concurrently consequently could currently "
    "dear despite did does during each effective either every except excluding following for formerly from further "
    "furthermore given had has have having he her here hereby herein his how however i if immediately in including "
    "into is it its later meanwhile more moreover most much must my neither no nor not notwithstanding now of on once "
    "only or other otherwise our over per please previously prior pursuant recently regarding said see shall she "
    "should similarly since so some specifically subject subsequently such than that the their then there thereafter "
    "therefore these they this those though through throughout thus to today together under unless unlike until upon "
    "via was we were what when where whereas whether which while who whom whose why with within without would yes "
    "yesterday yet you your"
)

# Capitalised in business documents without naming anything. A run made only of these is not a name.
GENERIC_WORDS = word_set(
    "accounting accounts acquisition acquisitions act action activities additional address administrative affiliate "
    "affiliates agent agreement agreements amended amendment amount analysis annex annual appendix applicable article "
    "articles asset assets attention audit auditor authority award awards balance basic benefit benefits "
    "board borrower "
    "business buyer by-laws bylaws capital cash certain certificate change changes charter chief class closing code "
    "commission committee common companies company compensation competition competitors comprehensive condensed "
    "condition conditions "
    "consolidated contents contract contracts control corporate corporation cost costs court credit current customer "
    "customers data date dated day days debt deferred department description development diluted director directors "
    "disclosure disclosures discussion dividend dividends division documents earnings effect effective "
    "employee employees "
    "employer entity equity event events exchange executive exhibit exhibits expense expenses facility factors fair "
    "fee fees filer financial firm fiscal flow flows form gain general goodwill governance government governmental "
    "gross group guarantor holder holders holdings inc incorporated income independent index information insurance "
    "intellectual interest "
    "internal international investment investments investor issuer item items law laws lease leases legal lender "
    "lenders letter liabilities liability limited llc loan loss ltd management margin market marketing material "
    "matters meeting member members merger million month months name net non-gaap note notes notice number "
    "obligations offer office officer officers operating operations option options order other outstanding overview "
    "page parent part participant parties party payment payments percent performance period person persons "
    "petitioner plan plans policy preamble recitals preferred price principal procedures proceedings product products "
    "program property "
    "proposal proxy public purchase purchaser quarter quarterly registered registrant regulation related report "
    "reporting reports research respondent restated restricted results revenue revenues rights risk risks rule rules "
    "sale sales schedule section sections securities security segment seller senior series service services share "
    "shareholder shareholders shares sheet sheets signature signatures source state statement statements stock "
    "stockholder stockholders sub subsidiaries subsidiary summary surviving table tax taxes technology term "
    "termination terms time title "
    "suite whereof witness appointments auditors external held included ownership noted present resolved "
    "total transaction transactions treasury trustee type unaudited unit units value year years"
)

ORGANIZATION_HEADS = word_set(
    "academy agency airlines airways associates association authority bancorp bank brothers capital club college "
    "commission communications council department electronics energy enterprises entertainment federation foundation "
    "fund group holding holdings hospital industries institute insurance investments laboratories labs league media "
    "ministry motors networks partners party pharmaceuticals pictures records resources school semiconductor society "
    "software solutions studios systems technologies therapeutics trust union university ventures"
)
TRADE_WORDS = (ORGANIZATION_HEADS - {"party"}) | word_set(
    "annuity casualty chemical chemicals coke construction design development electric engineering equipment "
    "exploration "
    "finance gas guaranty iron leasing light loan logistics manufacturing marketing mining oil paper power production "
    "refining research savings security service services sons steel storage supply surety technology telegraph "
    "telephone tool trading transport water"
)
# Words after which "of" continues the name: "Bank of Utopia", but not "Jane Roe of Acme".
OF_HEADS = word_set(
    "academy association bank battle board bureau cathedral chamber church city college commonwealth corporation "
    "council county court department diocese district duchy federation gulf hospital house institute isle kingdom "
    "league ministry museum order province republic school sea society states treaty union university"
)
# What an officer is in charge of, as against the company that employs them.
DEPARTMENT_WORDS = word_set(
    "administration affairs americas analysis asia business client cloud commercial communications compliance "
    "computing consumer corporate customer design development devices digital division emea engineering enterprise "
    "europe field finance functions global graphics hardware human innovation international legal logistics "
    "manufacturing marketing operations pacific people planning platform platforms product products quality regulatory "
    "relations research resources retail safety sales segment server services software strategy supply chain "
    "sustainability technology tools treasury unit worldwide north america region performance solutions"
)
AGREEMENT_HEADS = word_set("agreement indenture contract lease guaranty deed")

_RANK = (
    r"(?:senior|sr\.?|executive|exec\.?|corporate|group|global|deputy|assistant|associate|acting|interim|founding"
    r"|non-?executive|independent|lead|presiding|outside|managing|principal|regional|vice|co|joint|supervisory"
    r"|artistic|music|musical|creative|sporting|technical|commercial)[ -]"
)
_POST = (
    r"(?:chief(?: (?!of\b|officer)[a-z&]+,?){1,4} officer|chief (?:executive|scientist|economist|counsel|architect)"
    r"|chief of staff|(?:financial|accounting|executive|operating) (?:and [a-z]+ )?officer|president|general counsel"
    r"|chair(?:man|woman|person)?(?: of (?:the|our|its) (?:supervisory )?board(?: of directors)?)?|general manager"
    r"|(?:company )?secretary|treasurer|comptroller|controller|(?:finance |financial )?director|board member"
    r"|managing (?:partner|member)|(?-i:C[EFOTIAMLS]O|[ESC]?VP|GC))"
)
# One post, such as "Senior Vice President" or "CFO".
POST = rf"(?i:\b(?:{_RANK}){{0,4}}{_POST}\b)"
AUDITOR = (
    r"(?:independent |registered |certified |public |external |statutory |new )*(?:accounting firm|auditors?"
    r"|accountants?)"
)
