"""The embedder and the reranker. Each loads its model when first used."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hoptrail.models.network import Floats, load_network, on_all_cores

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MAX_TOKENS = 288  # a chunk with its context


@dataclass(frozen=True)
class Embedder:
    name: str = DEFAULT_EMBEDDER

    @property
    def width(self) -> int:
        return load_network(self.name, "embed").width

    def embed(self, text: str) -> Floats:
        """A vector of length one."""
        network = load_network(self.name, "embed")
        tokens = network.encode(text, MAX_TOKENS)
        vector = network.run(tokens.ids, tokens.type_ids)
        return vector / np.linalg.norm(vector)


@dataclass(frozen=True)
class Reranker:
    name: str = DEFAULT_RERANKER

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """How well each (query, text) pair matches, as a logit."""
        network = load_network(self.name, "rank")

        def score_one(pair: tuple[str, str]) -> float:
            tokens = network.encode(pair, MAX_TOKENS)
            return float(network.run(tokens.ids, tokens.type_ids).ravel()[-1])

        return on_all_cores(score_one, pairs)
