"""Small fictional records for the graph's tests, written as extraction would give them."""

from hoptrail.core.documents import Chunk, Manifest
from hoptrail.core.facts import Extraction, Fact, Mention, Name, Relation
from hoptrail.core.values import digest
from hoptrail.graph.projection.update import project
from hoptrail.graph.query.catalog import Catalog

ONTOLOGY = [
    *(Relation(name=name) for name in ("OWNS", "OFFICER_OF", "DIRECTOR_OF", "ACQUIRED", "FORMERLY_KNOWN_AS", "AMENDS")),
    *(Relation(name=name, exclusive=True) for name in ("SUBSIDIARY_OF", "AUDITED_BY", "HEADQUARTERED_IN")),
    Relation(name="COMPETES_WITH", symmetric=True),
]


def org(text, **fields):
    return Name(text=text, type="organization", **fields)


def person(text, **fields):
    return Name(text=text, type="person", **fields)


def place(text):
    return Name(text=text, type="place")


def work(text, scope=""):
    return Name(text=text, type="work", scope=scope)


def alias(name, surface):
    return Mention(name=name, surface=surface, via="alias")


def fact(subject, relation, target, **fields):
    predicate = fields.pop("predicate", relation.lower().replace("_", " "))
    quote = " ".join(map(str, [subject.text, predicate, target.text, *fields.values()]))
    fields.setdefault("confidence", 0.9)
    return Fact(subject=subject, relation=relation, object=target, predicate=predicate, quote=quote, **fields)


def doc(id, *items, date=None, filer=None, about=None):
    """A document of one chunk that holds these names, mentions and facts."""
    facts = [item for item in items if isinstance(item, Fact)]
    names = [item for item in (*items, filer) if isinstance(item, Name)]
    names += [name for each in facts for name in (each.subject, each.object)]
    mentions = [Mention(name=name, surface=name.text) for name in names]
    mentions += [item for item in items if isinstance(item, Mention)]
    text = ". ".join([each.quote for each in facts] + [f"{each.name.text} ({each.surface})" for each in mentions])
    manifest = Manifest(id=id, title=id.title(), date=date, subject=filer.text if filer else "", hash=digest(text))
    chunk = Chunk(id=digest(id, text), document_id=id, position=0, text=text, page=1)
    return manifest, chunk, Extraction(about=[name for name in (about, filer) if name], mentions=mentions, facts=facts)


def projection_of(docs, decisions=()):
    return project([each[0] for each in docs], [each[1:] for each in docs], decisions, ONTOLOGY)


def catalog_of(folder, docs, decisions=()):
    generation = folder / str(len(list(folder.iterdir())))
    projection_of(docs, decisions).save(generation)
    return Catalog(generation)
