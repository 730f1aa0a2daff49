"""Fits the classifier that gives a review's column its clause type, on model-written wordings."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from hoptrail.extraction.contracts.classifier import clause_types
from hoptrail.models.encoders import Embedder
from hoptrail.retrieval import columns
from hoptrail.retrieval.terms import terms

STRENGTH, SCALE, LEAST_WEIGHT, OWN_WEIGHT = 60, 5, 0.4, 3


def examples():
    """Each as its text, its label and its weight."""
    for name, kind in clause_types().items():
        yield from ((text, name, OWN_WEIGHT) for text in kind.asks)
        yield from ((text, f"{name}:reversed", 1) for text in kind.opposite)
    for line in (Path(__file__).parent / "questions" / "column_wordings.txt").read_text("utf-8").splitlines()[1:]:
        label, _, wordings = line.partition(": ")
        yield from ((text.strip(), label, 1) for text in wordings.split("|") if text.strip())


def main():
    texts, labels, weights = zip(*examples(), strict=True)
    own = [columns.wording_features(text) for text in texts]
    names = DictVectorizer()
    words = names.fit_transform(dict.fromkeys(one, len(one) ** -0.5) for one in own)
    vectors = np.stack([Embedder().embed(text) for text in texts])
    model = LogisticRegression(C=STRENGTH, max_iter=300).fit(sparse.hstack([vectors, words]).tocsr(), labels, weights)
    width, by_word, vocabulary = vectors.shape[1], defaultdict(list), defaultdict(set)
    for at, column in zip(*np.nonzero(np.abs(model.coef_[:, width:]) >= LEAST_WEIGHT), strict=True):
        by_word[names.feature_names_[column]].append([int(at), round(model.coef_[at, width + column], 1)])
    for text, label in zip(texts, labels, strict=True):
        vocabulary[label] |= terms(text) if label in clause_types() else set()
    fitted = {"labels": list(model.classes_), "bias": np.round(model.intercept_, 2).tolist(), "words": by_word}
    fitted |= {"scale": SCALE, "vectors": np.round(SCALE * model.coef_[:, :width]).astype(int).tolist()}
    fitted["terms"] = {label: sorted(one) for label, one in vocabulary.items() if one}
    Path(columns.__file__).with_name("columns.json").write_text(json.dumps(fitted, separators=(",", ":")))


if __name__ == "__main__":
    main()
