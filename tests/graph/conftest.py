import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))


@pytest.fixture(params=["embedded", "neo4j"])
def store(request):
    from hoptrail.graph.neo4j_store import Neo4jStore
    from hoptrail.graph.stores.embedded import EmbeddedStore

    if request.param == "embedded":
        made = EmbeddedStore()
    else:
        made = Neo4jStore(request.getfixturevalue("neo4j").uri, kb_id="kb-one")
    yield made
    made.close()
