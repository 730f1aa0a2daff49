import sys
import tempfile

import pytest
from traitlets.config import Config

from hoptrail import Answer, Citation, Entity, Hop, Notice, Passage, Usage
from hoptrail.core.findings import Audit, Finding
from hoptrail.core.links import Link, Moment, Owner, Ownership, Paths, Profile
from hoptrail.core.reviews import Cell, Review
from hoptrail.core.verification import Standing, Verification

HOSTILE = (
    '=1+1 "></title></style></svg><script>window.hacked=1</script><img src="hacked.png" onerror="window.hacked=1"> '
    "[x](hacked.html) ![y](hacked.png) **bold** `code` | $5 and $6 {{ 7*7 }} &amp; Zoë \x00\x1b"
)


@pytest.fixture(scope="session")
def hostile():
    return HOSTILE


@pytest.fixture(scope="session")
def results():
    """A result of each kind, by its name, with hostile text wherever a document could put it."""
    text = HOSTILE
    cited = Citation(document_id=text, document_hash="h", chunk_id="c", quote=text, location=text, page=2)
    entity = Entity(id="a", name=text, type="organization", aliases=[f"{text}!"], mentions=3)
    other = Entity(id="b", name="Bee Ltd", type="organization")
    said = {"relation": "OWNS", "role": text, "citations": [cited]}
    links = [
        Link(id="1", subject="Bee Ltd", subject_id="b", object=text, object_id="a", percent=60, **said),
        Link(id="2", subject=text, subject_id="a", object="Bee Ltd", object_id="b", percent=10, **said),
    ]
    step = {"goal": text, "tool": text, "query": text, "parameters": {text: text}, "reason": text, "score": 0.5}
    trail = [
        Hop(**step, verdict="retry"),
        Hop(**step, verdict="keep", finding=text, evidence=[cited]),
        Hop(**step, verdict="keep", parents=[1]),
        Hop(**step, verdict="prune", parents=[0, 2]),
    ]
    spent = Usage(calls=2, input_tokens=1200, output_tokens=30, dollars=0.0123)
    answer = Answer(
        question=text,
        status="partial",
        short=text,
        text=f"{text} [1]\n- {text} [1]\nGap: {text}",
        gaps=[text],
        citations=[cited],
        passages=[Passage(document_id=text, chunk_id="c", text=f"Before. {text} After.", score=1)],
        trail=trail,
        reasoner="claude",
        usage=spent.model_copy(update={"roles": {"synthesiser": spent}}),
    )
    found = {"check": text, "message": text, "entities": [f"{text}!"], "citations": [cited]}
    findings = [Finding(id=level, severity=level, **found) for level in ("high", "medium", "low")]
    owner = Owner(
        owner="Bee Ltd", owner_id="b", percent=60, chains=[["Bee Ltd", text]], is_direct=True, is_ultimate=False
    )
    cells = [Cell(document_id=text, question=text, status="partial", short=text, citations=[cited])]
    values = [
        answer,
        entity,
        findings[0],
        Audit(open=findings, dismissed=[Finding(id="d", severity="info", dismissal=text, **found)], checks=[text]),
        Ownership(entity=entity, owners=[owner], stakes=links, unexplained=40),
        Paths(source=entity, target=other, paths=[links[:1], links[1:]], has_more=True),
        Profile(
            entity=entity, links=links, timeline=[Moment(date="2020", event=text, citation=cited)], documents=[text]
        ),
        Review(questions=[text], examined=[text], unreadable=[Notice(source="scan.pdf", reason=text)], cells=cells),
        Verification(question=text, sources=[Standing(citation=cited, state="gone")], has_changed=True),
    ]
    return {type(value).__name__: value for value in values}


@pytest.fixture(scope="module")
def kernel_options():
    """For a NotebookClient. By default it drops output that comes 4 s late, and picks ports that others may take."""
    with tempfile.TemporaryDirectory() as folder:  # pytest's has too long a path for a socket
        sockets = {} if sys.platform == "win32" else {"transport": "ipc", "ip": f"{folder}/kernel"}
        yield {"config": Config({"KernelManager": sockets}), "iopub_timeout": 120, "raise_on_iopub_timeout": True}
