"""A generated archive, written straight into a record: no model runs, and the vectors are random points in clusters.

Each company has two documents of ten chunks. Every document names one bank and one state, which makes those two hubs.
"""

import random
from itertools import accumulate

import numpy as np

from hoptrail.core.documents import Chunk, Manifest
from hoptrail.core.facts import Analysis, Extraction, Fact, Mention, Name
from hoptrail.core.values import digest
from hoptrail.storage.record import Entry, StoredDocument

CHUNKS_A_DOCUMENT = 10
BANK, STATE = Name(text="Meridian Bank plc", type="organization"), Name(text="Delaware", type="place")
SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]


def word(number, syllables):
    number = number * 7_919_003 % len(SYLLABLES) ** syllables  # spreads them, and keeps them distinct
    return "".join(SYLLABLES[number // len(SYLLABLES) ** place % len(SYLLABLES)] for place in range(syllables))


def company(number):
    return Name(text=f"{word(number, 4).title()} Holdings Inc.", type="organization")


def person(number):
    return Name(text=f"{word(number % 997, 2).title()}n {word(number, 3).title()}r", type="person")


def auditor(number):
    return Name(text=f"{word(number % 200, 3).title()} Partners LLP", type="organization")


class Archive:
    def __init__(self, width):
        self._chance, self._noise = random.Random(0), np.random.default_rng(0)
        self._centres = self._noise.standard_normal((2000, width), np.float32)
        self._words = [word(number, 3) for number in range(50_000)]
        self._zipf = list(accumulate(1 / rank for rank in range(1, len(self._words) + 1)))

    def entry(self, number):
        own, name = number // 2, f"filing-{number:07d}"
        filer, date = company(own), str(2020 + number % 2)
        said = [
            (filer, "SUBSIDIARY_OF", company(own // 5), "is a subsidiary of", None),
            (filer, "AUDITED_BY", auditor(own), "is audited by", None),
            (person(own), "OFFICER_OF", filer, "is the Chief Executive Officer of", "Chief Executive Officer"),
            (filer, "INCORPORATED_IN", STATE, "is incorporated in", None),
            (BANK, "LENDER_TO", filer, "lends to", None),
        ]
        vectors = self._centres[self._noise.integers(len(self._centres), size=CHUNKS_A_DOCUMENT)]
        vectors = vectors + self._noise.standard_normal(vectors.shape, np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        manifest = Manifest(id=name, hash=digest(name), subject=filer.text, date=date, chunks=CHUNKS_A_DOCUMENT)
        entry = Entry(StoredDocument(manifest=manifest, recipe="generated"), [])
        for position, vector in enumerate(vectors):
            other = company(self._chance.randrange(own + 1))
            subject, relation, target, verb, role = (
                said[position] if position < len(said) else (filer, "", other, "met", None)
            )
            quote = f"{subject.text} {verb} {target.text}"
            text = f"{quote}. {' '.join(self._chance.choices(self._words, cum_weights=self._zipf, k=60)).capitalize()}."
            fact = {"subject": subject, "relation": relation, "object": target, "predicate": verb, "role": role}
            found = Extraction(
                about=[filer],
                mentions=[Mention(name=one, surface=one.text) for one in (subject, target)],
                facts=[Fact(**fact, quote=quote, confidence=0.85)] if relation else [],
            )
            chunk_id = digest(name, str(position))
            entry.chunks.append(Chunk(id=chunk_id, document_id=name, position=position, text=text, context=filer.text))
            entry.analyses.append(Analysis(digest(chunk_id), found.model_dump_json(exclude_defaults=True), vector))
        return entry
