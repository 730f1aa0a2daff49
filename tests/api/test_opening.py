import os
import shutil
import subprocess
import sys

import pytest

from hoptrail import Document, GraphError, HoptrailError, KnowledgeBase
from hoptrail.core.errors import BusyError
from hoptrail.interfaces.demo import CORPUS, QUESTIONS
from hoptrail.storage.folder import Folder


def test_importing_the_package_loads_no_model_and_no_database():
    code = "import sys, hoptrail; print({'spacy', 'lance', 'ladybug', 'neo4j', 'onnxruntime'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_missing_knowledge_base_is_not_made_unless_asked(tmp_path):
    with pytest.raises(HoptrailError, match="no knowledge base"):
        KnowledgeBase(tmp_path / "typo.kb", create=False)
    assert not list(tmp_path.iterdir())


def test_a_folder_of_other_files_is_left_alone(room):
    (room / "a.txt").write_text("mine")
    for path in (room, room / "a.txt"):
        with pytest.raises(HoptrailError, match="is not a knowledge base"):
            KnowledgeBase(path)
    assert [path.name for path in room.iterdir()] == ["a.txt"]


def test_another_embedder_is_refused_with_the_remedy(demo):
    with pytest.raises(HoptrailError, match=r"embedded with .*MiniLM.*new knowledge base"):
        KnowledgeBase(demo.path, embedder="intfloat/e5-small-v2")


@pytest.mark.parametrize("option", ["reasoner", "extractor"])
def test_an_unknown_part_is_refused(tmp_path, option):
    with pytest.raises(HoptrailError, match=f"Unknown {option} 'oracle'"):
        KnowledgeBase(tmp_path / "kb", **{option: "oracle"})


def test_a_closed_knowledge_base_says_so(kb):
    kb.close()
    with pytest.raises(HoptrailError, match="closed"):
        kb.documents()


def test_a_second_writer_is_told(kb, monkeypatch):
    monkeypatch.setattr("hoptrail.storage.folder.LOCK_WAIT_SECONDS", 0.1)
    with Folder(kb.path).locked(), pytest.raises(BusyError, match=f"Another process is writing.*process {os.getpid()}"):
        kb.ingest(Document(id="a", text="Text."))


def test_a_copied_folder_answers(demo, tmp_path):
    with KnowledgeBase(shutil.copytree(demo.path, tmp_path / "copy.kb"), create=False) as copy:
        assert copy.ask(QUESTIONS[0]).short == "Pemberton & Vale LLP"


def test_the_tables_have_the_contracts_columns(demo):
    assert {"id", "title", "source", "chunks"} <= set(demo.documents())
    assert {"id", "name", "type", "aliases", "mentions"} <= set(demo.entities())
    wanted = """id subject relation object predicate subject_id object_id quote document_id chunk_id page confidence
        extractor modality percent role valid_from valid_to"""
    assert set(wanted.split()) <= set(demo.facts())


def test_neo4j_gives_the_same_answers_and_its_password_is_not_stored(demo, neo4j, tmp_path):
    with KnowledgeBase(tmp_path / "kb", graph=neo4j.uri) as kb:
        kb.ingest(CORPUS)
    assert not [path for path in kb.path.rglob("*") if path.is_file() and neo4j.password.encode() in path.read_bytes()]
    with KnowledgeBase(tmp_path / "kb") as kb:  # the URI is remembered
        for question in QUESTIONS:
            there, here = kb.ask(question), demo.ask(question)
            assert (there.text, there.citations, there.passages) == (here.text, here.citations, here.passages)
        kb.remove("people/varga")
        assert neo4j.run("MATCH (d:Document) RETURN count(d)") == [[len(demo.documents()) - 1]]
    with pytest.raises(GraphError):
        KnowledgeBase(tmp_path / "second.kb", graph=neo4j.uri)
    assert not (tmp_path / "second.kb").exists()


def test_a_knowledge_base_moves_to_neo4j_and_back(demo, neo4j, tmp_path):
    path = shutil.copytree(demo.path, tmp_path / "kb")
    for graph in (neo4j.uri, "embedded"):
        with KnowledgeBase(path, graph=graph) as kb:
            assert kb.ask(QUESTIONS[0]).short == "Pemberton & Vale LLP"
    assert neo4j.run("MATCH (e:Entity) RETURN count(e)") == [[len(demo.entities())]]


def test_check_finds_a_damaged_graph_and_repair_mends_it(demo, neo4j, tmp_path):
    assert demo.check() == []
    with KnowledgeBase(shutil.copytree(demo.path, tmp_path / "kb"), graph=neo4j.uri) as kb:
        neo4j.run("MATCH ()-[r:AUDITED_BY]->() DELETE r")
        neo4j.run("MATCH ()-[r:OWNS {percent: 60.0}]->() SET r.percent = 6.0")
        counted, compared = kb.check()
        assert "AUDITED_BY" in counted.reason and "3 of its edges are missing or altered" in compared.reason
        assert kb.check(repair=True) == []
        assert kb.ask(QUESTIONS[0]).short == "Pemberton & Vale LLP"


def test_lost_derived_files_are_named_and_rebuilt(demo, tmp_path):
    shutil.rmtree(shutil.copytree(demo.path, tmp_path / "kb") / "generations")
    with KnowledgeBase(tmp_path / "kb") as kb:
        with pytest.raises(GraphError):
            kb.entities()
        assert kb.check(repair=True) == []
        assert kb.facts().equals(demo.facts())
