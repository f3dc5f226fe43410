from tests.syntax.shapes import parse, text_of


def extent(unit, text, occurrence=0):
    start = -1
    for _ in range(occurrence + 1):
        start = text_of(unit).index(text, start + 1)
    return start, start + len(text)


def located(unit, text):
    span, notes = unit.locate(*extent(unit, text))
    return span.text, [(note.message, note.span and note.span.text) for note in notes]


def edited(unit, text):
    span = unit.editable(*extent(unit, text))
    return span and span.text


MACROS = """
#define SIZE 16
#define PITCH (SIZE * 4)
#define SAVE(m, at) m.Store(at, PITCH)
#define TWICE(x) x + x
#define NAMED(x) f(x, #x)
"""


def test_plain_text_is_found_past_comments_continuations_and_line_endings():
    unit = parse("/* \U0001f600 */\r\n#define A \\\r\n 1\r\nint a\\\r\nb = 2, target;\rint last;").unit
    spans = [unit.locate(*extent(unit, word))[0] for word in ("ab", "target", "last")]
    assert [(span.line, span.column, span.text) for span in spans] == [
        (4, 5, "a\\\r\nb"),
        (5, 8, "target"),
        (6, 5, "last"),
    ]
    assert unit.offsets(spans[1].file, spans[1].start) == [extent(unit, "target")[0]]


def test_an_argument_is_located_where_it_is_spelled():
    unit = parse(MACROS + "SAVE(tile,\n base + SIZE);").unit
    assert located(unit, "tile") == ("tile", [])
    assert located(unit, "base + 16") == ("base + SIZE", [])
    assert located(unit, "16") == ("SIZE", [("in the macro `SIZE`", "16")])


def test_a_body_is_located_at_the_outermost_call_with_notes_inwards():
    unit = parse(MACROS + "SAVE(tile, 0);").unit
    save, pitch = ("in the macro `SAVE`", "PITCH"), ("in the macro `PITCH`", "SIZE * 4")
    assert located(unit, "16 * 4") == ("SAVE(tile, 0)", [save, pitch])
    assert located(unit, "tile . Store") == ("SAVE(tile, 0)", [("in the macro `SAVE`", ".Store")])


def test_text_around_a_macro_is_located_as_a_whole():
    assert located(parse(MACROS + "f(a + PITCH + b);").unit, "a +  ( 16 * 4 )  + b") == ("a + PITCH + b", [])


def test_a_command_line_macro_has_a_note_without_a_place():
    unit = parse("int a = N;", defines=(("N", "256"),)).unit
    assert located(unit, "256") == ("N", [("`N` is defined as `256` outside the source", None)])


def test_included_text_is_located_in_its_file():
    unit = parse('int a;\n#include "h"\nint c;', {"h": "\nint b;"}).unit
    spans = [unit.locate(*extent(unit, text))[0] for text in ("b;", "c;")]
    assert [(span.file.path, span.line) for span in spans] == [("h", 2), ("main.hlsl", 3)]


def test_only_text_with_one_use_is_editable():
    unit = parse(MACROS + "g(plain, PITCH); SAVE(tile, once); TWICE(both); NAMED(quoted);").unit
    assert edited(unit, "plain") == "plain"
    assert edited(unit, "( 16 * 4 )") == "PITCH"
    assert edited(unit, "once") == "once"
    assert [edited(unit, text) for text in ("16", "Store", "both", "quoted")] == [None] * 4


def test_text_across_a_directive_or_included_twice_is_not_editable():
    unit = parse("a\n#if 1\n+ b\n#endif").unit
    assert edited(unit, text_of(unit).strip()) is None
    assert edited(parse('#include "h"\n#include "h"', {"h": "twice;"}).unit, "twice") is None


def test_an_edit_never_cuts_a_macro_call():
    unit = parse("#define SAME(x) x\nSAME(a) + b; SAME(SAME(c) + d);").unit
    assert edited(unit, "a  + b") == "SAME(a) + b"
    assert edited(unit, "c + d") is None


def test_offsets_lead_from_a_file_to_the_unit():
    source = MACROS + "TWICE(both); f(PITCH);\n#if 0\nskipped\n#endif"
    unit = parse(source).unit
    file = unit.locate(*extent(unit, "both"))[0].file
    assert unit.offsets(file, source.index("both") + 1) == [extent(unit, "both", n)[0] + 1 for n in (0, 1)]
    assert unit.offsets(file, source.rindex("PITCH") + 2) == [extent(unit, "( 16")[0]]
    assert unit.offsets(file, source.index("skipped")) == []
