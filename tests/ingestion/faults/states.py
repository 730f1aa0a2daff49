"""Small fictional corpora, and all that two knowledge bases must agree on to be the same."""

import pytest

from hoptrail import Document, KnowledgeBase
from hoptrail.ingestion.writer import Writer
from hoptrail.storage.record import Record

STAGES = {"unread": 1, "text": 2, "vectors": 3}  # the publication that shows each


def stake(number):
    return f"Globex Corporation owns {number % 99 + 1}% of Holdco {number} Ltd."


def stakes(numbers):
    return [Document(id=f"d{number}", text=stake(number)) for number in numbers]


def state(kb):
    rows = Record(kb.path / "record").select("row = 'chunk'", ["id", "vector"]).to_pydict()
    return {
        "documents": kb.documents().to_csv(),
        "entities": kb.entities().to_csv(),
        "facts": kb.facts().to_csv(),
        "graph": kb.cypher("MATCH (a:Entity)-[r]->(b:Entity) RETURN a.id, b.id ORDER BY a.id, b.id").to_csv(),
        "vectors": dict(zip(rows["id"], rows["vector"], strict=True)),
        "faults": kb.check(),
    }


def clean_state(path, sources):
    with KnowledgeBase(path) as kb:
        kb.ingest(sources, workers=1, progress=False)
        assert not kb.check()
        return state(kb)


def stop_at(stage, kb, sources, monkeypatch, **options):
    publish, calls = Writer.publish, []

    def publish_and_stop(writer):
        calls.append(publish(writer))
        if len(calls) == STAGES[stage]:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Writer, "publish", publish_and_stop)
        kb.ingest(sources, progress=False, **options)
