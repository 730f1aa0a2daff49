"""Short fictional papers with questions on them, so that a grader also learns what a plain statement looks like.

Each paper has a few of the statements, about one company or another. A question on a statement that it lacks, or on
the other company, has no answer.
"""

import random

from hoptrail import Document

# A statement's wordings, the questions on it, and the kind of its value.
STATEMENTS = [
    (
        "{c} was founded in {v}.; {c} began trading in {v}.",
        "When was {c} founded?; In what year did {c} start?",
        "year",
    ),
    ("{c} has {v} employees.; {c} employs {v} people.", "How many people work for {c}?; {c}'s headcount?", "count"),
    ("{c} operates {v} stores.", "How many stores does {c} have?; How many stores does {c} run?", "count"),
    ("{c} had revenue of {v} in 2021.; In 2021 {c}'s sales were {v}.", "What was {c}'s revenue in 2021?", "money"),
    ("{c} made a profit of {v} in 2021.", "What was {c}'s profit in 2021?; How much did {c} earn in 2021?", "money"),
    (
        "{c} bought {o} for {v}.; {c} paid {v} for {o}.",
        "How much did {c} pay for {o}?; What did {o} cost {c}?",
        "money",
    ),
    ("{c} was fined {v} by the regulator.", "How much was {c} fined?; How large was {c}'s fine?", "money"),
    (
        "{c} must pay a termination fee of {v}.",
        "What is {c}'s termination fee?; What break fee would {c} owe?",
        "money",
    ),
    ("{c}'s notes bear interest at {v}.; {c} pays interest of {v}.", "What interest rate does {c} pay?", "percent"),
    ("{c}'s lease expires on {v}.", "When does {c}'s lease expire?; On what date does {c}'s lease end?", "date"),
    ("{c} must repay its loan by {v}.", "When must {c} repay its loan?; By when is {c} to repay the loan?", "date"),
    ("{c} opened its plant on {v}.", "When did {c} open its plant?; On what date was {c}'s plant opened?", "date"),
    ("{c} was founded by {v}.; {v} founded {c}.", "Who founded {c}?; Who is the founder of {c}?", "person"),
    ("{v} advised {c}.; {v} acted as adviser to {c}.", "Who advised {c}?; Which firm advised {c}?", "firm"),
    ("{c} is insured by {v}.; {v} insures {c}.", "Who insures {c}?; Which company insures {c}?", "firm"),
    ("{c} was sued by {v}.; {v} filed a lawsuit against {c}.", "Who sued {c}?; Which company sued {c}?", "firm"),
    ("{c} trades under the symbol {v}.", "What is {c}'s ticker?; Under what symbol does {c} trade?", "symbol"),
    ("{c}'s factory is in {v}.", "Where is {c}'s factory?; In which city is {c}'s factory?", "city"),
]
HEADS = ["", "Dated March 4, 2022\n\n", "PRESS RELEASE\n\nLeeds, March 4, 2022 - {c} today announced its results.\n\n"]
SYLLABLES = ("bar", "cor", "dal", "fen", "gar", "hol", "kes", "lor", "mar", "nor", "pel", "quin", "ros", "tal", "ver")


def papers(count=56, seed=0):
    """The documents, and questions in the form of the analyst's."""
    chance = random.Random(seed)
    words = [f"{a}{b}{end}".title() for a in SYLLABLES for b in SYLLABLES if a != b for end in ("a", "ix", "on")]
    chance.shuffle(words)

    def company():
        return f"{words.pop()} {chance.choice(['Foods Ltd', 'Systems, Inc.', 'Group plc', 'Partners LLP'])}"

    values = {
        "year": lambda: str(chance.randint(1950, 2015)),
        "count": lambda: f"{chance.randint(40, 9000):,}",
        "money": lambda: f"{chance.choice('$£€')}{chance.randint(2, 900)} million",
        "percent": lambda: f"{chance.randint(20, 90) / 10}%",
        "date": lambda: (
            f"{chance.choice(['May', 'June', 'October'])} {chance.randint(1, 28)}, {chance.randint(2015, 2030)}"
        ),
        "person": lambda: f"{chance.choice(['Ada', 'Omar', 'Ines', 'Paul'])} {words.pop()}",
        "firm": company,
        "symbol": lambda: words.pop()[:4].upper(),
        "city": lambda: chance.choice(["Leeds", "Lyon", "Dayton", "Osaka"]),
    }
    documents, rows = [], []
    for number in range(count):
        own, other, target = company(), company(), company()
        text, chosen = chance.choice(HEADS).format(c=own), chance.sample(STATEMENTS, 9)
        for place, (wordings, questions, kind) in enumerate(chosen):
            subject, value = other if place in (4, 5) else own, values[kind]()
            if place < 7:
                text += (
                    chance.choice(wordings.split("; ")).format(c=subject, v=value, o=target).replace("..", ".") + " "
                )
            asked = own if place == 5 else other if place == 6 else subject
            question = chance.choice(questions.split("; ")).format(c=asked.split()[0], o=target.split()[0])
            answer = value if place < 5 else None
            rows.append({"question": question, "answer": answer, "type": "plain", "evidence": [{"file": str(number)}]})
        documents.append(Document(id=str(number), text=text.strip()))
    return documents, rows
