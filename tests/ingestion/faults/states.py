"""Small fictional corpora, and all that two knowledge bases must agree on to be the same."""

from hoptrail import Document, KnowledgeBase
from hoptrail.storage.record import Record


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
