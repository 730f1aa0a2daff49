"""Words that business documents and their readers use for the same thing."""

from __future__ import annotations

import re
from functools import lru_cache

from hoptrail.retrieval.terms import terms

# The first of each is how documents usually put it.
SYNONYMS = [
    line.strip().split(", ")
    for line in """chief executive officer, CEO, chief executive
    chief financial officer, CFO, finance chief
    chief operating officer, COO
    chief technology officer, CTO
    general counsel, GC, chief legal officer, top lawyer
    chairman, chair, chairwoman, chairperson, chairs, chaired
    research and development, R&D
    initial public offering, IPO, go public, went public, take public, took public
    revenue, revenues, net sales, turnover
    net income, profit, earnings, earned, earn
    employees, headcount, workforce, staff, employ, employed
    acquisition, acquire, acquired, acquiring, buy, bought, purchase, purchased, takeover, merger, buyout
    sale, sell, sold, disposed, divested
    consideration, pay, paid, price, purchase price, payable, owe, owed, cost
    expenses, expense, spend, spent, spending, expenditure
    terminated, termination, terminate, collapsed, fell through, fallen through, called off, abandoned, breakup, break
    agreement, deal, contract, transaction
    principal, primary, main, chief, leading, major, key
    largest, biggest, top, most significant
    competitor, competitors, rival, rivals, compete, competes
    appointed, named, hired, hire, joined, became, become, elected
    pending, proposed, planned, process
    completed, closed, close, finished, finish, consummated
    served, worked, work, held, position
    write-off, write off, wrote off, written off, charge, impairment
    accounted for, made up, represented, make up
    auditor, audits, audited, accounting firm
    loan, lent, borrowed, lender
    headquartered, headquarters, based
    repurchase, buyback, buy back
    advisor, advisors, adviser, advisers, banker, bankers, advising, advised, advise
    leader, led, lead, leads, head, headed, heads, run, runs, ran, in charge
    founded, established, formed
    expires, expire, until
    governed by, governing law, governs, govern
    /s/, signed, sign, signature, executed
    filed, file, filer, reporting person, submitted
    singer, singers, vocalist
    writer, writers, author, authors, novelist
    film, films, movie, movies
    director, directors, filmmaker
    counsel, law firm, with a copy, with copies, legal advisor""".splitlines()
]
_GROUP_OF = {wording.lower(): group for group in SYNONYMS for wording in group}
_WORDING = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(_GROUP_OF, key=len, reverse=True)))})(?!\w)", re.I)
_TERMS_OF = {wording: terms(" ".join(group)) for wording, group in _GROUP_OF.items()}

# Words of a question that put no condition on its evidence.
FILLER = terms(
    """company companies firm entity business corporation organization person people individual name named called list
    current currently now today still filing filings document documents according report reported annual 10 k q form
    state country city town jurisdiction place located date year month time day long since percent percentage share
    early late mid fiscal fy tell give show please exact exactly actually know end period per itself side going"""
)
HEDGED = re.compile(
    r"\b(?:not|no|never|neither|nor|if|unless|may|might|would|could"
    r"|agreed? to|plans? to|intends? to|pending|process)\b|n['’]t"
)


def content_words(text: str) -> dict[str, str]:
    """The terms that put a condition on the evidence, each with its word."""
    words = re.findall(r"(?:non-)?[^\W_]+(?:&\w)?", text)
    return {term: word for word in words for term in terms(word.replace("-", "")) - FILLER}


@lru_cache(maxsize=4096)
def meanings(text: str) -> frozenset[str]:
    """The terms of a text, with those of the other ways to say the same."""
    return terms(re.sub(r"(?i)\bnon[ -]", "non", text)).union(
        *(_TERMS_OF.get(wording.lower(), ()) for wording in _WORDING.findall(text))
    )


def spelled_out(text: str) -> str:
    """With "CFO" and its kind written in full, as documents have them."""
    return _WORDING.sub(
        lambda found: _GROUP_OF[found[0].lower()][0] if found[0].isupper() and found[0].isascii() else found[0], text
    )
