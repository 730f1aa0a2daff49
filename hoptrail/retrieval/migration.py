"""Gives the documents of earlier formats the fields that they lack, from their stored text."""

from __future__ import annotations

from collections.abc import Mapping

from hoptrail.extraction.context.cover import with_cover
from hoptrail.storage.record import Record, StoredDocument

_DOCUMENTS_AT_ONCE = 100


def up_to_date(record: Record, documents: Mapping[str, StoredDocument]) -> dict[str, StoredDocument]:
    updated = dict(documents)
    wanting = [name for name, one in documents.items() if one.manifest.kind and not one.manifest.names]
    for start in range(0, len(wanting), _DOCUMENTS_AT_ONCE):
        for name, text in record.texts(wanting[start : start + _DOCUMENTS_AT_ONCE]).items():
            updated[name] = documents[name].model_copy(update={"manifest": with_cover(documents[name].manifest, text)})
    return updated
