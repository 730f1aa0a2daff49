"""The jurisdictions in which companies are formed. Towns are left to spaCy and to their place in an address."""

from __future__ import annotations

import re

from hoptrail.extraction.text.lexicon import UPPER, any_of


def _listed(text: str) -> list[str]:
    return text.split(",")


STATES = dict(
    item.split(" ", 1)
    for item in _listed(
        "AL Alabama,AK Alaska,AZ Arizona,AR Arkansas,CA California,CO Colorado,CT Connecticut,DE Delaware,"
        "DC District of Columbia,FL Florida,GA Georgia,HI Hawaii,ID Idaho,IL Illinois,IN Indiana,IA Iowa,"
        "KS Kansas,KY Kentucky,LA Louisiana,ME Maine,MD Maryland,MA Massachusetts,MI Michigan,MN Minnesota,"
        "MS Mississippi,MO Missouri,MT Montana,NE Nebraska,NV Nevada,NH New Hampshire,NJ New Jersey,NM New Mexico,"
        "NY New York,NC North Carolina,ND North Dakota,OH Ohio,OK Oklahoma,OR Oregon,PA Pennsylvania,"
        "PR Puerto Rico,RI Rhode Island,SC South Carolina,SD South Dakota,TN Tennessee,TX Texas,UT Utah,"
        "VT Vermont,VA Virginia,WA Washington,WV West Virginia,WI Wisconsin,WY Wyoming"
    )
)
_ELSEWHERE = _listed(
    "Alberta,Algeria,Angola,Argentina,Armenia,Aruba,Australia,Austria,Azerbaijan,Bahamas,Bahrain,Bangladesh,"
    "Barbados,Belarus,Belgium,Belize,Bermuda,Bolivia,Bosnia and Herzegovina,Botswana,Brazil,British Columbia,"
    "British Virgin Islands,Brunei,Bulgaria,Cambodia,Cameroon,Canada,Cayman Islands,Channel Islands,Chile,"
    "China,Colombia,Costa Rica,Croatia,Curacao,Curaçao,Cyprus,Czech Republic,Czechia,Denmark,"
    "Dominican Republic,Dubai,Ecuador,Egypt,El Salvador,England,England and Wales,England & Wales,Estonia,"
    "Ethiopia,Finland,France,Germany,Ghana,Gibraltar,Great Britain,Greece,Guam,Guatemala,Guernsey,Guyana,"
    "Honduras,Hong Kong,Hungary,Iceland,India,Indonesia,Iran,Iraq,Ireland,Isle of Man,Israel,Italy,"
    "Ivory Coast,Jamaica,Japan,Jersey,Kazakhstan,Kenya,Korea,Kuwait,Latvia,Lebanon,Liberia,Libya,"
    "Liechtenstein,Lithuania,Luxembourg,Macao,Macau,Malaysia,Malta,Manitoba,Marshall Islands,Mauritius,Mexico,"
    "Monaco,Mongolia,Morocco,Mozambique,Myanmar,Namibia,Netherlands,Netherlands Antilles,New Brunswick,"
    "New South Wales,New Zealand,Nicaragua,Nigeria,Northern Ireland,Norway,Nova Scotia,Oman,Ontario,Pakistan,"
    "Panama,Papua New Guinea,Paraguay,People's Republic of China,People’s Republic of China,Peru,Philippines,"
    "Poland,Portugal,Qatar,Quebec,Québec,Republic of Korea,Republic of Ireland,Romania,Russia,"
    "Russian Federation,Saskatchewan,Saudi Arabia,Scotland,Senegal,Serbia,Seychelles,Singapore,Slovakia,"
    "Slovak Republic,Slovenia,South Africa,South Korea,Spain,Sri Lanka,Sweden,Switzerland,Taiwan,Tanzania,"
    "Thailand,Trinidad and Tobago,Tunisia,Turkey,Türkiye,Uganda,Ukraine,United Arab Emirates,United Kingdom,"
    "United States,United States of America,Uruguay,Uzbekistan,Venezuela,Vietnam,Virgin Islands,Wales,Zambia,"
    "Zimbabwe,US,U.S.,U.S.A.,USA,U.K.,UK,UAE,PRC"
)
# "a Dutch company"
NATIONALITIES = dict(
    item.split(" ", 1)
    for item in _listed(
        "Australian Australia,Austrian Austria,Belgian Belgium,Brazilian Brazil,Canadian Canada,Chinese China,"
        "Danish Denmark,Dutch Netherlands,English England,Finnish Finland,French France,German Germany,"
        "Indian India,Irish Ireland,Israeli Israel,Italian Italy,Japanese Japan,Korean Korea,Mexican Mexico,"
        "Norwegian Norway,Scottish Scotland,Spanish Spain,Swedish Sweden,Swiss Switzerland"
    )
)
_COUNTRY_OF = {
    part: country
    for country, *parts in map(
        _listed,
        (
            "United States,United States of America,US,U.S.,U.S.A.,USA",
            "United Kingdom,England,England and Wales,England & Wales,Wales,Scotland,Northern Ireland,Great Britain,"
            "UK,U.K.",
            "Canada,Alberta,British Columbia,Manitoba,New Brunswick,Nova Scotia,Ontario,Quebec,Québec,Saskatchewan",
            "China,People's Republic of China,People’s Republic of China,PRC",
            *("Korea,South Korea,Republic of Korea", "Ireland,Republic of Ireland", "Australia,New South Wales"),
            *("United Arab Emirates,Dubai,UAE", "Czechia,Czech Republic", "Slovakia,Slovak Republic", "Macao,Macau"),
            *("Russia,Russian Federation", "Turkey,Türkiye", "Curacao,Curaçao"),
        ),
    )
    for part in parts
}
_PLACES = [*STATES.values(), *_ELSEWHERE]
_BY_KEY = {place.lower(): place for place in _PLACES}
_PREFIX = re.compile(r"(?i)^(?:the )?(?:(?:state|commonwealth|province|republic|kingdom|grand duchy) of (?:the )?)?")

JURISDICTION = rf"(?<!\w){any_of({*_PLACES, *map(str.upper, _PLACES)})}(?!\w)"
_TOWN = rf"(?:(?:St|Ft|Mt)\. )?[{UPPER}][^\W\d]+(?:[ -][{UPPER}][^\W\d]+){{0,2}}"
_ADDRESS = re.compile(
    rf"({_TOWN}) ?[,|] ?(?:\| )?({JURISDICTION}|{any_of(STATES)}\b)(?![ ,]+(?:Street|Avenue|Inc|LLC))"
)
_STREET = re.compile(
    r"(?i)^.*\b(?:street|avenue|boulevard|blvd|road|drive|way|parkway|plaza|place|lane|court|circle|floor|suite|loop"
    r"|highway|expressway|square|tower|building|center|centre|ave|rd|dr|n\.?[ew]|s\.?[ew]) (?=\S)"
)


def jurisdiction(text: str) -> str | None:
    """The state or country that all of `text` names, in its usual spelling."""
    key = text.strip().lower()
    if key == "us" and text != "US":
        return None
    return _BY_KEY.get(key) or _BY_KEY.get(_PREFIX.sub("", key))


def country_of(place: str) -> str | None:
    """The country whose register a company of this jurisdiction is in."""
    known = jurisdiction(place)
    return "United States" if known in STATES.values() else known and _COUNTRY_OF.get(known, known)


def spelt_out(place: str) -> str:
    """A state in full if `place` abbreviates one ("CA", "Calif.", "N.Y."), else `place`."""
    letters = place.replace(".", "")
    opening = [state for state in STATES.values() if len(letters) > 2 and state.startswith(letters)]
    return STATES.get(letters) or (opening[0] if len(opening) == 1 and place.endswith(".") else place)


def town_of(address: str) -> str | None:
    """ "Town, State" from a postal address."""
    found = [
        match for match in _ADDRESS.finditer(address) if match[2] not in ("U.S.", "USA", "U.S.A.", "United States")
    ]
    if not found:
        return None
    town, region = _STREET.sub("", found[-1][1]), found[-1][2]
    return f"{town.title() if town.isupper() else town}, {STATES.get(region) or jurisdiction(region)}"
