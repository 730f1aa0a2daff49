import fuzzing
import pytest

from hoptrail.graph.stores.guard import CheckedQuery


@pytest.mark.parametrize(
    ("target", "inputs"), [("guard", 2000), ("files", 200), ("prose", 15), ("questions", 15), ("small_parsers", 200)]
)
def test_no_input_breaks_a_parser(target, inputs):
    for seed in range(inputs):
        fuzzing.attempt(target, seed)


def test_the_guards_fuzzer_notices_when_there_is_no_guard(monkeypatch):
    monkeypatch.setattr(fuzzing, "check_query", lambda query: CheckedQuery(query, (), frozenset()))
    with pytest.raises(AssertionError):
        for seed in range(50_000):
            fuzzing.attempt("guard", seed)
    fuzzing.writable.cache_clear()
    (fuzzing.Path(fuzzing.folder().name) / "out").unlink(missing_ok=True)
