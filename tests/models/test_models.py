import numpy as np
import pytest

from hoptrail import ModelError
from hoptrail.models.cache import cached_folder
from hoptrail.models.encoders import Embedder, Reranker
from hoptrail.models.network import model_folder
from hoptrail.models.span_reader import SpanReader


def test_the_embedder_puts_paraphrases_closer_than_other_text():
    car, automobile, audit = map(
        Embedder().embed, ["A man drives a car.", "He is driving an automobile.", "Audit fees"]
    )
    assert np.linalg.norm(car) == pytest.approx(1)
    assert car @ automobile > 0.6 > 0.2 > car @ audit


def test_the_reranker_gives_the_scores_on_its_model_card():
    question = "How many people live in Berlin?"
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ]
    assert Reranker().score([(question, passage) for passage in passages]) == pytest.approx([8.61, -4.32], abs=0.4)


def test_a_score_does_not_depend_on_its_batch():
    pair = ("Who audits it?", "It is audited by Vale LLP.")
    assert Reranker().score([pair]) == Reranker().score([pair, ("other", "words " * 400)])[:1]


def test_the_reader_returns_offsets_into_the_passage_and_can_decline():
    passage = "Zoë Müller (born 4 May 1971)\nis a chemist from Zürich."
    found, absent, empty = SpanReader().read(
        [("Where is Zoë Müller from?", passage), ("Who audits Zoë Müller?", passage), ("Who?", " ")]
    )
    best = found.spans[0]
    assert passage[best.start : best.end] == "Zürich"
    assert best.margin > 0 > absent.spans[0].margin
    assert found.span(best.start, best.end) == pytest.approx(best, abs=1e-4) and found.span(0, 10).margin < best.margin
    assert not empty.spans and empty.span(0, 1) is None


def test_a_folder_that_is_no_checkpoint_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("HOPTRAIL_CACHE", str(tmp_path / "cache"))
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(ModelError, match="gpt2 model"):
        model_folder(str(tmp_path), "embed")


def test_a_cached_model_is_built_once_and_a_failed_build_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("HOPTRAIL_CACHE", str(tmp_path))

    def fail(folder):
        (folder / "half").touch()
        raise ModelError("cut off")

    with pytest.raises(ModelError):
        cached_folder("model", fail)
    cached_folder("model", lambda folder: (folder / "whole").touch())
    assert [path.name for path in cached_folder("model", fail).iterdir()] == ["whole"]
