"""Fits the two graders for filings and contracts on the tuning questions, and writes their weights into the package.

The passage ranker picks what is read, so it takes two rounds. FinanceBench's licence keeps its reports out of this.
"""

import json
import zlib

import numpy as np
import sets
from analyst import is_right
from fit_graders import WEIGHTS, Recorder, fit
from plain_statements import papers

from hoptrail import KnowledgeBase
from hoptrail.agent.local.business_signals import SURE
from hoptrail.agent.local.grader import Grader, Graders
from hoptrail.agent.local.reasoner import LocalReasoner
from hoptrail.models.span_reader import SpanReader

FITTED_ON = ("filings", "maud", "cuad")
# Signals that tell of an encyclopaedia's passages, or of the wording of these questions rather than of their evidence.
UNUSED = {"about_anchor", "has_about", "is_subject", "subject_defined", "subject_matches", "reused", "figures_absent"}
UNUSED |= {"path", "path_here", "reached", "bridged", "plan_steps", "kind_fits", "kind_clashes", "comma", "joined"}
FOLDS = 5
NETWORKS = {"business": (3, 1.0), "business_passage": (0, 0.0)}


def own(signals):
    return {name: value for name, value in signals.items() if name not in UNUSED}


def examples(reasoning, row):
    """For each grader, (signals, label). The labels give no steps, so only what answers the whole question counts."""
    forms = [one for one in (row["answer"], *row.get("aliases", [])) if isinstance(one, str)]
    files = tuple(one["file"] for one in row["evidence"])
    spans = [one for one in reasoning.case.findings if one.signals["business"] and one.is_final]
    passages = [
        (signals, float(hit.chunk.document_id.endswith(files) and any(one in hit.chunk.text for one in forms)))
        for hit, signals in (reasoning.case.ranked if row["type"] == "single" else [])
    ]
    return {
        "business": [(own(one.signals), float(is_right(one.text, row))) for one in spans if row["type"] != "yesno"],
        "business_passage": passages if any(label for _, label in passages) else [],
    }


def plain_examples(recorder, work):
    documents, rows = papers()
    with KnowledgeBase(work / "plain-statements", reasoner=recorder) as kb:
        kb.ingest(documents)
        return [(row, examples(recorder.last, row)) for row in rows if kb.ask(row["question"], may_pause=False)]


def fitted(questions, name):
    return fit([example for _, found in questions for example in found[name]], *NETWORKS[name])


def cross_validate(questions):
    """How often the best span for a real question is right, by graders that have not seen its document."""
    best = []
    for fold in range(FOLDS):
        is_out = [zlib.crc32(row["evidence"][0]["file"].encode()) % FOLDS == fold for row, _ in questions]
        grader = Grader(fitted([one for one, out in zip(questions, is_out, strict=True) if not out], "business"))
        for (row, found), out in zip(questions, is_out, strict=True):
            if out and row["type"] != "plain" and (spans := found["business"]):
                best.append(max(zip(grader.grade([one for one, _ in spans]), (one for _, one in spans), strict=True)))
    grades, labels = np.array(best).T
    for least in sorted({0.0, 0.5, 0.7, 0.8, 0.9, SURE}):
        print(f"from {least}: {labels[grades >= least].sum():.0f} right of {(grades >= least).sum()}")


def save(questions):
    weights = json.loads(WEIGHTS.read_text()) | {name: fitted(questions, name) for name in NETWORKS}
    WEIGHTS.write_text(json.dumps(weights) + "\n")


def main():
    parser = sets.arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    for _ in range(options.rounds):
        graders = Graders(**{name: Grader(one) for name, one in json.loads(WEIGHTS.read_text()).items()})
        recorder, questions = Recorder(LocalReasoner(SpanReader(), graders)), []
        for room in FITTED_ON:
            with sets.knowledge_base(room, options.data, options.work, reasoner=recorder) as kb:
                for row in sets.labels("analyst", "tuning", room):
                    kb.ask(row["question"], may_pause=False)
                    questions.append((row, examples(recorder.last, row)))
        questions += plain_examples(recorder, options.work)
        cross_validate(questions)
        save(questions)


if __name__ == "__main__":
    main()
