import pytest

from hoptrail.evaluation.metrics import exact_match, f1, recall_at


def test_answers_match_without_case_articles_or_punctuation():
    assert exact_match("The Vale LLP.", ["other", "vale llp"]) == 1
    assert exact_match("Vale", ["Vale LLP"]) == 0


def test_f1_is_against_the_closest_accepted_answer():
    assert f1("Jane Q. Roe", ["Roe", "Jane Roe"]) == pytest.approx(0.8)
    assert f1("", ["Roe"]) == 0


def test_a_second_passage_of_a_document_takes_up_a_place():
    assert recall_at(2, ["a", "a", "b"], ["a", "b"]) == 0.5
    assert recall_at(3, ["a", "a", "b"], ["a", "b"]) == 1
