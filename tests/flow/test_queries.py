from hlsl_linalg.flow import queries
from hlsl_linalg.flow.graph.terms import WAVE, loops_around
from tests.flow.kernels import run


def last_call(body):
    [entry] = run(body).entries
    return entry, entry.calls[-1]


def test_an_offset_as_numbers_and_text():
    entry, call = last_call("for (uint k = 0; k < 4; ++k) acc.Store(Out, wave * 4096 + k * 1024 + 256, 64, Row);")
    text = "GetGroupWaveIndex() * 4096 + k * 1024 + 256"
    assert queries.quantity(entry, call, "offset") == queries.Quantity(text, 256, 15616, 256, WAVE)
    assert queries.memory_of(entry, call) == "Out"


def test_an_index_without_a_spelling_goes_by_its_range():
    entry, call = last_call("uint all[2] = {1, 2}; acc.Store(Out, Table[all[Mode]], 64, Row);")
    assert queries.quantity(entry, call, "offset").text == "Table[1 to 2]"

    entry, call = last_call(
        """
        Tile[0] = 0;
        for (uint i = 0; i < Count; ++i) for (uint j = 9; j > 0; j -= 3) {
          uint k = 0;
          do acc.Store(Tiles, 0, 16, Row); while (++k < 5);
        }
        """
    )
    assert [queries.trip_count(entry, loop) for loop in loops_around(call.path.loop)] == [None, 3, 5]
    assert queries.memory_of(entry, call) == "Tiles"
