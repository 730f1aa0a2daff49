"""The legal forms of companies: as a text writes them, and folded, as names are compared."""

import re

from hoptrail.extraction.text.lexicon import word_set

# Forms that need no context. Those that are also ordinary words or initials are matched in capitals only.
LEGAL_FORM = (
    r"(?:Incorporated(?! (?:in|under|by|on|as|into|herein)\b)|INCORPORATED|Corporation|CORPORATION"
    r"|(?i:l\.?l\.?l?\.?p\b\.?|p?l\.?l\.?c\b\.?"
    r"|p\.?l\.?c\b\.?|g?gmbh(?: & co\.? kg(?:aa)?)?|inc\b\.?|corp\b\.?|(?:pty|pte|pvt)\b\.?|ltda?\b\.?|sdn\.? bhd\b\.?"
    r"|s\.? de r\.?l\.?(?: de c\.?v\b\.?)?|s\.?a\.?(?:b\.?|p\.?i\.?)? de c\.?v\b\.?|s\.?[aà]\.? ?r\.?l\b\.?"
    r"|s\.?r\.?l\b\.?|s\.p\.a\b\.?|sp\.? z ?o\.? ?o\b\.?|s\.?r\.o\b\.?|d\.o\.o\b\.?|aktiengesellschaft"
    r"|kabushiki kaisha)"
    r"|Limited(?: Partnership| Liability Company)?|LIMITED|Unlimited(?: Company)?|Company|COMPANY|C[oO]\b\.?"
    r"|L\.? ?P\b\.?|N\.?V\b\.?|B\.?V\b\.?|C\.V\b\.?|S\.?A\.?S\b\.?|S\.?A\.?U\b\.?|S\.?A\b\.?|S\.?L\.?U?\b\.?|N\.A\b\.?"
    r"|K\.?K\b\.?|G\.?K\b\.?|P\.C\b\.?|A\.G\b\.?|A/S|A\.S\b\.?|S\.E\b\.?|S\.?C\.?[AS]\b\.?"
    r"|AG|SE|KGaA|KG|AB|ASA|AS|ApS|Oyj?|SpA|ULC|DAC|[PO]?JSC|OOO|FZE|FZCO|Berhad|Bhd\b\.?|Kft\b\.?|Zrt\b\.?"
    r"|Tbk|Lda\b\.?|Limitada|BVBA|SPRL|SCSp|UAB|OÜ|National Association)(?![\w&-])"
)

# Those that are no ordinary word, for a line or a question that gives no other sign of a name.
COMMON_FORM = r"(?i:inc|corp|corporation|ltd|limited|l\.?l\.?[cp]|l\.?p|plc|n\.a|gmbh)\b"

FORM_SPELLINGS = {
    "&": "and",
    "company": "co",
    "corporation": "corp",
    "incorporated": "inc",
    "limited": "ltd",
    "limitada": "ltda",
    "aktiengesellschaft": "ag",
    "berhad": "bhd",
    "private": "pvt",
    "proprietary": "pty",
}
SPELLED_OUT_FORMS = {
    ("ltd", "liability", "co"): "llc",
    ("ltd", "liability", "partnership"): "llp",
    ("public", "ltd", "co"): "plc",
    ("ltd", "partnership"): "lp",
    ("national", "association"): "na",
    ("s", "a", "rl"): "sarl",
    ("sa", "rl"): "sarl",
    ("s", "de", "rl"): "srl",
    ("sp", "z", "oo"): "spzoo",
    ("de", "cv"): "cv",
    ("a", "s"): "as",
}


FOLDED_FORMS = word_set(
    "co corp inc ltd llc llp lllp lp plc pllc ulc gmbh mbh ag kg kgaa bv sarl sas srl sro spzoo ltda pty pte pvt "
    "sdn bhd kk oy oyj aps pjsc jsc ojsc kft"
)
# These are also words, regions or products, so they count only as "Acme S.p.A." or "Acme AB" writes them, and not as
# "Lakeside Spa" or "Eastmere, NV" does. The last two count only with their dots.
AS_A_FORM = re.compile(r"(?:(?<!,) (?:S[AEL]|S[pP]A|A[BS]|ASA|GK|[NC]V)|\b\w\. ?\w[\w.]*)$")
SHORT_FORMS = word_set("sa se spa ab as asa sl gk nv cv na pc")
