"""Results are shared between shaders, unless that would keep one alive."""

from hlsl_linalg.spec.calls import sharing
from hlsl_linalg.spec.calls.sharing import SharedResults
from hlsl_linalg.spec.types import INT, Type, Value


def test_a_result_is_worked_out_once():
    results = SharedResults(lambda *arguments: list(arguments))
    assert results["+", INT] == ["+", INT]
    assert results["+", INT] is results["+", INT]


def test_a_shaders_own_type_is_not_kept():
    own, results = Type("S"), SharedResults(lambda *arguments: arguments)
    own.is_user_defined = True
    for arguments in (own,), ("f", (INT, own)), ((Value(own, 1),),):
        assert results[arguments] == arguments
    assert not results


def test_their_number_has_a_limit(monkeypatch):
    monkeypatch.setattr(sharing, "MAX_RESULTS", 4)
    results = SharedResults(abs)
    assert [results[(-number,)] for number in range(10)] == list(range(10))
    assert len(results) <= 4
