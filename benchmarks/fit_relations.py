"""Fits the ranker that matches a question to the graph's relations, and writes its weights into the package.

Its examples are model-written: each topic's nouns and verbs, put through the frames of a question. X is the name that
a question leads from, Y any other name, and POST an office. A topic's words are also those that it accounts for.
"""

import json
import random
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from hoptrail.agent.local import intents
from hoptrail.extraction.ontology import DEFAULT_ONTOLOGY
from hoptrail.retrieval.terms import terms

OWNER, OWNED = "SUBSIDIARY_OF> OWNS< ACQUIRED<", "SUBSIDIARY_OF< OWNS> ACQUIRED>"
POSTS, HELD = "OFFICER_OF< DIRECTOR_OF<", "OFFICER_OF> DIRECTOR_OF>"
# A topic has its routes, the nouns for the far end, the topic of those nouns seen from there, and other wordings.
# In a route, ">" follows the relation from the name and "<" comes back along it.
TOPICS = {
    "parent": (OWNER, "parent, parent company, direct parent, immediate parent, parent entity, holding company, "
               "controlling shareholder", "subsidiary",
               "whose subsidiary is X; which group does X belong to; who is the parent of X within the Y group; "
               "which company is X a subsidiary of"),
    "subsidiary": ("SUBSIDIARY_OF<", "subsidiary, sub", "parent", "what subsidiaries does X list"),
    "owner": (OWNER, "owner", "holding", "who has a stake in X; who holds shares in X; who holds an interest in X; "
              "what percentage of X does Y hold; what is Y's stake in X; how much of X does Y have"),
    "shareholder": ("OWNS<", "shareholder, stockholder, holder, investor", "holding", ""),
    "holding": (OWNED, "stake, shareholding, holding, ownership interest, equity interest", None,
                "what percentage does X hold in Y; what percentage of Y does X hold; what is X's stake in Y; "
                "how much of Y does X have; what share of Y is held by X; in which companies does X hold shares; "
                "how big is X's holding in Y; what stake does X have in Y; how large a stake has X in Y"),
    "auditor": ("AUDITED_BY>", "auditor, audit firm, accounting firm, independent auditor, external auditor, "
                "outside auditor, statutory auditor, independent registered public accounting firm, accountant",
                "audit client", "who audits X's books; who signed off on X's accounts; who signs X's audit opinion; "
                "who audited X's financial statements; who gave the audit report on X; who does X's audit"),
    "audit client": ("AUDITED_BY<", "audit client", "auditor", "since when has X been Y's auditor"),
    "director": ("DIRECTOR_OF<", "director, board member, member of the board, board director", "seat",
                 "who sits on the board of X; who is on X's board; who sat on X's board of directors; "
                 "who serves on the board of X; who joined X's board; who makes up X's board; when did Y join X's "
                 "board"),
    "seat": ("DIRECTOR_OF>", "directorship, board seat", None, "on which boards does X sit; which board is X on; "
             "is X on the board of Y; does X sit on Y's board; on which outside board does X serve; "
             "was X sitting on Y's board; when did X join the board of Y; where is X a director"),
    "officer": ("OFFICER_OF<", "officer, executive, executive officer", "post", ""),
    "holder of a post": (POSTS, "POST", "post", "who serves as POST of X; whom did X appoint as POST; "
                         "who did X hire as its new POST; who was named POST of X; who became X's POST; "
                         "who holds the post of POST at X; who is acting as POST at X; who took over as POST of X; "
                         "who was elected POST of X; who led X as POST; who was running X as POST; X POST; "
                         "who headed X as its POST; who was leading X as POST; who POST X; who POST X's board; who "
                         "POST the board of X"),
    "post": (HELD, "position, title, role, job, post, job title", None, "what position does X hold at Y; "
             "what is X's title at Y; what job did X have at Y; in what capacity does X serve Y; "
             "when did X become POST of Y; since when has X been Y's POST; when was X appointed POST; "
             "which company does X POST; where is X POST; when did X take over as POST"),
    "leader": ("OFFICER_OF<", "boss, head, top executive", "led", "who is in charge of X; who is at the helm of X"),
    "led": ("OFFICER_OF>", "", None, "which company is X in charge of"),
    "signatory": ("OFFICER_OF<", "signatory, signer", None, "who signed for X; who signed the Y on behalf of X; "
                  "who signed the agreement for X; who signed the Y deal on X's behalf; who executed the Y for X; "
                  "whose signature is on the Y for X; who signed X's report; who put their signature on it for X"),
    "signed for": ("OFFICER_OF>", "", None, "for whom did X sign; did X sign the agreement on behalf of Y"),
    "competitor": ("COMPETES_WITH> COMPETES_WITH<", "competitor, rival", "competitor", "who does X compete with; "
                   "does X count Y as a competitor; who competes with X; who competes against X; who is X up "
                   "against; who is X's competition"),
    "customer": ("CUSTOMER_OF< SUPPLIER_OF>", "customer, client", "supplier", "who does X sell to; who buys from X; "
                 "which customers accounted for X's revenue; who made up part of X's sales; who purchases from X"),
    "supplier": ("SUPPLIER_OF< CUSTOMER_OF>", "supplier, vendor", "customer", "who does X buy from; who sells to X; "
                 "from whom does X buy its goods; where does X source from; which supplier does X use; "
                 "which vendors does X rely on; from whom does X purchase"),
    "general partner": ("GENERAL_PARTNER_OF<", "general partner, direct general partner", "partnership", ""),
    "partnership": ("GENERAL_PARTNER_OF>", "", None, ""),
    "lender": ("LENDER_TO<", "lender, creditor", "borrower", "who did X borrow from; from whom does X borrow money; "
               "who lent money to X; which bank lends to X; who made a loan to X; which bank gave X a loan"),
    "borrower": ("LENDER_TO>", "borrower", "lender", "who borrowed from X; to whom did X lend money; who does X "
    "lend to"),
    "acquirer": ("ACQUIRED<", "acquirer, buyer, purchaser, bidder", "acquisition", "to whom was X sold; "
                 "who is bidding for X; who made an offer for X; when did Y complete its acquisition of X; "
                 "when did Y close the X deal; when did Y close its purchase of X; who is taking X private"),
    "acquisition": ("ACQUIRED>", "acquisition, takeover target, target", "acquirer", "what is X bidding for; "
                    "when did X complete its acquisition of Y; when did X close the Y deal; "
                    "when did X's purchase of Y close; when was X's takeover of Y completed; when did X finish "
                    "buying Y"),
    "spin-off": ("SPUN_OFF>", "spin-off, spinoff", "former parent", ""),
    "former parent": ("SPUN_OFF<", "", None, "which company was X spun off from; from whom was X spun out"),
    "employer": ("EMPLOYED_BY> OFFICER_OF>", "employer", "employee", "who does X work for; where does X work"),
    "employee": ("EMPLOYED_BY< OFFICER_OF<", "", None, "who works for X; who works at X"),
    "headquarters": ("HEADQUARTERED_IN>", "headquarters, HQ, head office, principal executive office, main office, "
                     "home town, principal place of business, home base", None, "where is X based; "
                     "where is X headquartered; in which city is X based; what town is X headquartered in; "
                     "where is X located; is X based in Y; where does X have its headquarters; where are X's offices"),
    "based here": ("HEADQUARTERED_IN<", "", None, "which companies are based in X; who is headquartered in X; "
                   "is Y based in X; which of Y's subsidiaries are based in X"),
    "incorporation": ("INCORPORATED_IN>", "state of incorporation, country of incorporation, domicile, "
                      "jurisdiction of organization, place of formation, legal home", None, "where is X incorporated; "
                      "in which state is X organized; where was X formed; under which state's laws is X organised; "
                      "in what country is X registered; where is X domiciled; X is organized under whose law; "
                      "is X incorporated in Y; is X a Y corporation; is X a Y company; where was X chartered"),
    "incorporated here": ("INCORPORATED_IN<", "", None, "which companies are incorporated in X; is Y a X corporation; "
                          "which of Y's subsidiaries are incorporated in X; is Y incorporated in X; is Y a X company; "
                          "which subsidiaries of Y are organized under the laws of X; who is registered in X; "
                          "what are Y's subsidiaries in X; which X subsidiaries does Y have"),
    "former name": ("FORMERLY_KNOWN_AS>", "former name, previous name, old name, original name, prior name, "
                    "earlier name", None, "what was X formerly called; what was X previously named; "
                    "what did X use to be called; what was X once known as; what was X called before; "
                    "under what name did X originally go"),
    "present name": ("FORMERLY_KNOWN_AS>", "new name", None, "which company was formerly called X; what is X now "
    "called; "
                     "what is the company once known as X; what was X renamed; what did X change its name to; "
                     "which company was previously named X"),
    "party": ("PARTY_TO<", "party, counterparty", "agreement", "who are the parties to the X; who is party to the X; "
              "who is the X between; who entered into the X; list the parties to the X"),
    "agreement": ("PARTY_TO>", "", None, "which agreements is X party to; what did X enter into; is X a party to "
    "the Y"),
    "amended": ("AMENDS>", "", None, ""),
    "amendment": ("AMENDS<", "amendment", "amended", ""),
}  # fmt: skip
# Each verb's forms, the topic when the name does it, and the topic when it is done to the name.
VERBS = [
    ("own owns owned owning", "holding", "owner"),
    ("control controls controlled controlling", "holding", "parent"),
    ("audit audits audited auditing", "audit client", "auditor"),
    ("acquire acquires acquired acquiring", "acquisition", "acquirer"),
    ("buy buys bought buying", "acquisition", "acquirer"),
    ("purchase purchases purchased purchasing", "acquisition", "acquirer"),
    ("take_over takes_over taken_over taking_over", "acquisition", "acquirer"),
    ("take_over takes_over took_over taking_over", "acquisition", "acquirer"),
    ("pick_up picks_up picked_up picking_up", "acquisition", "acquirer"),
    ("spin_off spins_off spun_off spinning_off", "spin-off", "former parent"),
    ("supply supplies supplied supplying", "customer", "supplier"),
    ("finance finances financed financing", "borrower", "lender"),
    ("amend amends amended amending", "amended", "amendment"),
    ("employ employs employed employing", "employee", "employer"),
    ("run runs ran running", "led", "leader"),
    ("lead leads led leading", "led", "leader"),
    ("head heads headed heading", "led", "leader"),
]
OF_THE_NAME = """who is the {n} of X; what is X's {n}; who was X's {n}; X's {n}; X {n}; {n} of X; name the {n} of X;
which firm is the {n} for X; who acts as {n} to X; who served as X's {n}; who is the {n} at X; is Y the {n} of X;
is Y a {n} of X; was Y X's {n}; was Y a X {n}; who does X name as its {n}; who are the {s} of X; list X's {s};
which {s} does X have; how many {s} does X have; which of X's {s} are there; what is the name of X's {n};
who was X's {n} before Y; who is X's {n} in the Y deal; who are X's {s} besides Y; which of X's {s} are based in Y;
which of X's {s} are incorporated in Y; what are the {s} of X in Y"""
IS_THE_NAME = "is X a {n} of Y; is X the {n} of Y; is X Y's {n}; was X a Y {n}; since when has X been the {n} of Y"
BY_THE_NAME = """what does X {0}; which company did X {0}; who is X {3}; which companies has X {2}; what was {2} by X;
which company is being {2} by X; does X {0} Y; when did X {0} Y; is X {3} Y; which company did X agree to {0};
was Y {2} by X; when was Y {2} by X; what is the company X {1}; what percentage of Y does X {0}; X {1} which company;
since when has X been {3} Y; what is X planning to {0}; has X {2} Y; what percentage does X {0} in Y"""
TO_THE_NAME = """who {1} X; who {2} X; which company is {3} X; who is X {2} by; by whom was X {2}; X is {2} by whom;
which firm has {2} X; does Y {0} X; when did Y {0} X; is Y {3} X; who agreed to {0} X; was X {2} by Y; who is {3} X;
when was X {2} by Y; when was X {2}; what percentage of X does Y {0}; since when has Y been {3} X; who {1} part of X;
who is planning to {0} X; has Y {2} X; who was {3} X; what percentage does Y {0} in X; which company {1} X"""
OFF_TOPIC = """when was X founded; who founded X; where was X born; what is X's ticker; how many people does X have;
what was X's revenue; how much did Y pay for X; who advised X; who sued X; what is X; who wrote X; when did X die;
which law firm represents X; who is Y's auditor in the X deal; who was Y's POST when the X was signed;
who is Y's POST under the X; who was Y's POST before X; who are Y's directors besides X; who is the father of X;
who signed the X for Y; who signed the X deal on Y's behalf; who signed the X agreement on behalf of Y; date of the X;
who supplies Y under the X; who is buying Y according to the X; where is Y incorporated according to X; who married X;
which company did Y buy from X; who was running Y at the time of the X agreement; what did X win; who produced X;
who signed the X as POST of Y; who was Y's POST at the time of the X deal;
 what country is X from; who owns Y in the X case; who is the trustee for X's notes"""
ASIDES = ["", "", "in 2020", "as of March 2021", "now", "at the end of fiscal 2019", "in its annual report"]


def listed(text):
    return [one.strip() for one in text.split(";") if one.strip()]


def plural(noun):
    head, of, rest = noun.partition(" of ")
    return (head[:-1] + "ies" if head.endswith("y") else head if head.endswith("s") else head + "s") + of + rest


def examples():
    """Each wording with its topic, and the words in it that are the topic's own."""
    for topic, (_, nouns, opposite, wordings) in TOPICS.items():
        for noun in filter(None, nouns.split(", ")):
            forms = {"n": noun, "s": plural(noun)}
            yield from ((frame.format(**forms), topic, noun) for frame in listed(OF_THE_NAME))
            yield from ((frame.format(**forms), opposite, noun) for frame in listed(IS_THE_NAME) if opposite)
        yield from ((wording, topic, wording) for wording in listed(wordings) * 6)
    for verb, by, to in VERBS:
        forms = [form.replace("_", " ") for form in verb.split()]
        for topic, frames in ((by, BY_THE_NAME), (to, TO_THE_NAME)):
            yield from ((frame.format(*forms), topic, " ".join(forms)) for frame in listed(frames))
    yield from ((wording, "", "") for wording in listed(OFF_TOPIC) * 8)


def kinds(routes):
    """The types of name that these routes can lead from. A place's name is often taken for a company's."""
    known = {relation.name: relation for relation in DEFAULT_ONTOLOGY}
    ends = [known[one[:-1]].subject_types if one[-1] == ">" else known[one[:-1]].object_types for one in routes.split()]
    return sorted({"organization" if kind == "place" else kind for end in ends for kind in end})


def main():
    chance, rows = random.Random(0), list(examples()) * 2
    texts = [f"{text.replace('POST', intents.ANY_OFFICE)} {chance.choice(ASIDES)}" for text, _, _ in rows]
    vectors = DictVectorizer()
    matrix = vectors.fit_transform([dict.fromkeys(intents.features(text), 1) for text in texts])
    matrix.indices, matrix.indptr = matrix.indices.astype("int32"), matrix.indptr.astype("int32")
    model = LogisticRegression(C=5, max_iter=300).fit(matrix, [topic for _, topic, _ in rows])
    topics = {}
    for topic, bias, weights in zip(model.classes_, model.intercept_, model.coef_, strict=True):
        own = [words for _, one, words in rows if one == topic]
        nouns = [plural(noun) for noun in TOPICS[topic][1].split(", ") if noun] if topic else []
        kept = np.flatnonzero(np.abs(weights) >= 0.1)
        topics[topic] = {
            "routes": TOPICS[topic][0] if topic else "",
            "kinds": kinds(TOPICS[topic][0]) if topic else ["person", "organization", "agreement"],
            "words": " ".join(sorted(terms(" ".join(own).replace("POST", intents.ANY_OFFICE)) - {"x", "y"})),
            "plurals": " ".join(sorted({noun.partition(" of ")[0].split()[-1] for noun in nouns} - {"headquarters"})),
            "bias": round(bias, 2),
            "weights": {vectors.feature_names_[at]: round(weights[at], 2) for at in kept},
        }
    Path(intents.__file__).with_name("relations.json").write_text(json.dumps(topics, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
