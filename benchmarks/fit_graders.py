"""Fits the local reasoner's graders for general text, and writes their weights into the package.

The graders steer the search whose results they are fitted on, so it takes a few rounds: answer, label, fit.
"""

import json
import random
import warnings
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import sets
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from hoptrail.agent.local import grader
from hoptrail.agent.local.grader import Grader, Graders
from hoptrail.agent.local.plan import Combination
from hoptrail.agent.local.reasoner import LocalReasoner
from hoptrail.evaluation.metrics import f1
from hoptrail.evaluation.runner import LabelledQuestion
from hoptrail.models.span_reader import SpanReader

FITTED_ON = ("2wiki", "2wiki-untitled", "musique", "hotpotqa", "multihoprag", "simple")
WEIGHTS = Path(grader.__file__).with_name("graders.json")
# For each grader: how many small networks are averaged with the logistic regression, and their weight decay.
NETWORKS = {"span": (3, 0.15), "passage": (3, 0.15), "answer": (0, 0.0)}
HIDDEN_UNITS = 12
SIMPLE_WORDINGS = {
    "place of birth": "Where was {} born?",
    "place of death": "Where did {} die?",
    "date of birth": "When was {} born?",
    "date of death": "When did {} die?",
    "father": "Who is the father of {}?",
    "spouse": "Who did {} marry?",
    "educated at": "Where did {} study?",
    "director": "Who directed {}?",
    "inception": "When was {} founded?",
    "employer": "Who employs {}?",
    "award received": "Which award did {} win?",
}
UNSAID = (
    *("Where was {} born?", "When did {} die?", "Where did {} study?", "What nationality is {}?"),
    *("Who audits {}?", "Who insured {}?", "What is the revenue of {}?", "Who sued {}?", "Who is the CFO of {}?"),
)


@dataclass
class Recorder:
    """A reasoner that keeps the last run, with all that was graded in it."""

    reasoner: LocalReasoner
    name: str = "local"
    last: object = field(default=None)

    def begin(self, question, snapshot, spending):
        self.last = self.reasoner.begin(question, snapshot, spending)
        return self.last


def span_labels(reasoning, case, is_gold, texts):
    """The sets do not give sub-answers, so a bridge counts as right when it leads from one gold passage to another."""
    by_goal = defaultdict(list)
    for finding in reasoning.case.findings:
        if not finding.is_checked and (
            all(is_gold(quote.chunk) for link in finding.chain[:-1] for quote in link.quotes)
            or finding.signals["whole"]
        ):
            by_goal[finding.goal, finding.signals["bridge"]].append(finding)
    for (_, is_bridge), findings in by_goal.items():
        gold = [is_gold(one.quotes[0].chunk) for one in findings]
        if is_bridge and not texts:
            continue
        if is_bridge:
            others = [
                [text for name, text in texts.items() if name != one.quotes[0].chunk.document_id] for one in findings
            ]
            titled = [
                f1(one.text, [title for title, _ in rest] or [""]) >= 0.6
                for one, rest in zip(findings, others, strict=True)
            ]
            named = [
                any(one.text in text for _, text in rest) and not one.text.islower()
                for one, rest in zip(findings, others, strict=True)
            ]
            right = titled if any(map(min, titled, gold)) else named
            labels = [
                float(a and b and one.signals["echo"] < 1) for a, b, one in zip(gold, right, findings, strict=True)
            ]
        elif not isinstance(reasoning.agenda, Combination):
            labels = [
                f1(one.text, case.accepted or [""]) * (1 if ok else 0.5) for one, ok in zip(findings, gold, strict=True)
            ]
        else:  # a branch of a comparison
            labels = [
                float(ok and one.signals["kind_fits"] and one.signals["share"] > 0.3)
                for one, ok in zip(findings, gold, strict=True)
            ]
        yield from zip((one.signals for one in findings), labels, strict=True)


def simple_questions(kb, data):
    """The public sets have neither one-hop nor unanswerable questions, and a grader that has seen none misjudges them.

    One-hop ones are made from 2wiki's evidence triples. Unanswerable ones ask the same of names that no passage is
    about, and of passages' subjects something that they do not say.
    """
    titles = dict(kb.documents()[["id", "title"]].values)
    cases = []
    for row in list(map(json.loads, (data / "benchmarks/2wiki/dev.jsonl").read_bytes().splitlines()))[0::2]:
        subject, relation, value = row["triples"][-1]
        gold = [one for one in row["supporting_ids"] if titles[one].startswith(subject)]
        if gold and relation in SIMPLE_WORDINGS:
            cases.append(LabelledQuestion(SIMPLE_WORDINGS[relation].format(subject), [value], gold, "simple"))
    chance = random.Random(0)
    strangers = kb.cypher(
        "MATCH (e:Entity {type: 'person'}) WHERE NOT (e)<-[:ABOUT]-(:Chunk) AND e.name CONTAINS ' ' "
        "RETURN e.name AS name ORDER BY e.id LIMIT 60"
    )
    cases += [LabelledQuestion(chance.choice(UNSAID[:4]).format(name), [], [], "simple") for name in strangers.name]
    subjects = chance.sample(sorted(set(titles.values())), 40)
    return cases + [LabelledQuestion(chance.choice(UNSAID[4:]).format(name), [], [], "simple") for name in subjects]


def collect(name, data, work, graders):
    """Each grader's examples from one set, as (signals, label), where a label may lie between 0 and 1."""
    recorder = Recorder(LocalReasoner(SpanReader(), graders))
    examples = defaultdict(list)
    passages = {}
    is_simple, name = name == "simple", "2wiki" if name == "simple" else name
    if name in sets.WIKIPEDIA:
        corpus = data / "benchmarks" / name.removesuffix("-untitled") / "corpus.jsonl"
        rows = map(json.loads, corpus.read_bytes().splitlines())
        passages = {row["id"]: (row["title"].split(" (")[0], f"{row['title']} {row['text']}") for row in rows}
    with sets.knowledge_base(name, data, work, reasoner=recorder) as kb:
        for case in simple_questions(kb, data) if is_simple else sets.questions(name, data, "fitted"):
            kb.ask(case.question)
            reasoning = recorder.last

            def is_gold(chunk, case=case):
                return chunk.document_id.removeprefix("docs/") in case.supporting

            texts = {one: passages[one] for one in case.supporting if one in passages}
            examples["span"] += span_labels(reasoning, case, is_gold, texts)
            examples["answer"] += [
                (one.signals, f1(one.finding.text, case.accepted or [""])) for one in reasoning.contenders
            ]
            if case.supporting:
                examples["passage"] += [
                    (one.signals, float(is_gold(one.hit.chunk))) for one in reasoning.case.candidates.values()
                ]
    return examples


def fit(examples, networks, decay):
    """Average a logistic regression and some small networks in logit space, which is itself one such network."""
    names = sorted({name for signals, _ in examples for name in signals})
    rows = np.array([[signals.get(name, 0.0) for name in names] for signals, _ in examples], float)
    labels = np.array([label for _, label in examples])
    # A label between 0 and 1 is one right and one wrong example, weighted.
    weights = np.concatenate([labels, 1 - labels])
    used = weights > 0
    rows, labels, weights = np.vstack([rows, rows])[used], np.repeat([1, 0], len(labels))[used], weights[used]
    logistic = LogisticRegression(C=2.0, max_iter=2000).fit(rows, labels, weights)
    linear, hidden, output = np.append(logistic.coef_[0], logistic.intercept_), [], []
    for seed in range(networks):
        network = MLPClassifier((HIDDEN_UNITS,), alpha=decay, learning_rate_init=0.003, max_iter=40, random_state=seed)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is meant
            network.fit(rows, labels, sample_weight=weights)
        hidden += np.vstack([network.coefs_[0], network.intercepts_[0]]).T.tolist()
        output += network.coefs_[1][:, 0].tolist()
        linear[-1] += network.intercepts_[1][0]
    share = 1 / (1 + networks)
    return {
        "signals": names,
        "linear": np.round(linear * share, 4).tolist(),
        "hidden": np.round(hidden, 4).tolist(),
        "output": np.round(np.array(output) * share, 4).tolist(),
    }


def main():
    parser = sets.arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--sets", nargs="+", default=FITTED_ON, choices=FITTED_ON)
    options = parser.parse_args()
    for _ in range(options.rounds):
        graders = Graders(**{name: Grader(one) for name, one in json.loads(WEIGHTS.read_text()).items()})
        collected = [collect(name, options.data, options.work, graders) for name in options.sets]
        examples = {name: [example for one in collected for example in one[name]] for name in NETWORKS}
        print({name: len(rows) for name, rows in examples.items()}, flush=True)
        fitted = {name: fit(examples[name], *NETWORKS[name]) for name in NETWORKS}
        WEIGHTS.write_text(json.dumps(json.loads(WEIGHTS.read_text()) | fitted) + "\n")


if __name__ == "__main__":
    main()
