import pytest

from tests.shaders import analyse

BEFORE = """
    cbuffer Host { uint n, flag; };
    typedef Matrix<ComponentType::F16, 16, 16, MatrixUse::A, MatrixScope::Wave> Left;
    typedef Matrix<ComponentType::F16, 16, 16, MatrixUse::B, MatrixScope::Wave> Right;
    typedef Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave> Sum;
    #define ZERO Sum::Splat(0)
    #define PRODUCT Multiply<ComponentType::F32>(a, b)
    #define STORE Store(Out, 0, 64, MatrixLayout::RowMajor)
    #define FOR(i, count) for (uint i = 0; i < count; i++)
    struct Pair { Sum left, right; };
    void ByValue(Sum sum, Left a, Right b) { sum.MultiplyAccumulate(a, b); }
    void AllByValue(Sum all[2], Left a, Right b) { FOR(i, 2) all[i].MultiplyAccumulate(a, b); }
    void All(inout Sum all[2], Left a, Right b) { FOR(i, 2) all[i].MultiplyAccumulate(a, b); }
    void Keep(Sum sum, bool wanted) { if (wanted) sum.STORE; }
    Sum Product(Left a, Right b) { return PRODUCT; }
    static const bool DEBUG = false;
"""
FOUR = "Sum all[4]; FOR(i, 4) all[i] = ZERO; FOR(k, n) FOR(i, 4) all[i].MultiplyAccumulate(a, b);"
GRID = (
    "Sum all[2][3]; FOR(i, 2) FOR(j, 3) all[i][j] = ZERO;"
    "FOR(k, n) FOR(i, 2) FOR(j, 3) all[i][j].MultiplyAccumulate(a, b);"
)


def findings(body):
    source = f"""{BEFORE} [WaveSize(32)] [numthreads(32, 1, 1)] void main() {{
        Left a = Left::Splat(1); Right b = Right::Splat(1); Sum sum = ZERO;
        {body} }}"""
    return [(each.rule, f"{each.message}; {each.help}") for each in analyse(source).diagnostics]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("sum = PRODUCT;", "never stored or read"),
        ("sum = PRODUCT; sum = ZERO; sum.STORE;", "never stored or read"),
        ("sum.STORE; sum.MultiplyAccumulate(a, b);", "never stored or read"),
        ("Sum before = sum; sum.MultiplyAccumulate(a, b); before.STORE;", "never stored or read"),
        ("FOR(k, n) { sum.MultiplyAccumulate(a, b); sum.MultiplyAccumulate(a, b); }", "never stored or read"),
        ("a = PRODUCT.Cast<ComponentType::F16, MatrixUse::A>(); sum = PRODUCT;", "never stored or read"),
        (
            "sum = PRODUCT; FOR(i, sum.Length()) Out.InterlockedOr(0, sum.GetCoordinate(0).x / 16);",
            "never stored or read",
        ),
        ("Pair p = {ZERO, ZERO}; p.left.MultiplyAccumulate(a, b); p.right.STORE;", "never stored or read"),
        ("ByValue(sum, a, b); sum.STORE;", "`inout`"),
        ("Sum all[2] = {ZERO, ZERO}; AllByValue(all, a, b); FOR(i, 2) all[i].STORE;", "`inout`"),
        (FOUR + "FOR(i, 3) all[i].STORE;", "element [3]"),
        (FOUR + "for (uint i = 1; i < 4; i++) all[i].Cast<ComponentType::F16>().STORE;", "element [0]"),
        (FOUR + "all[0].STORE; all[1].STORE; all[1].STORE; all[3].STORE;", "element [2]"),
        (FOUR + "FOR(i, 4) all[0].STORE;", "element [1]"),
        (GRID + "FOR(i, 2) FOR(j, 2) all[i][j].STORE;", "element [0][2]"),
        ("FOR(k, n) sum = PRODUCT; sum.STORE;", "use `MultiplyAccumulate`"),
        ("uint k = 0; do sum = PRODUCT; while (++k < 2); sum.STORE;", "use `MultiplyAccumulate`"),
        ("FOR(k, n) { sum = ZERO; sum.MultiplyAccumulate(a, b); } sum.STORE;", "before the loop"),
        ("FOR(k, n) { sum = ZERO; FOR(j, 2) sum.MultiplyAccumulate(a, b); } sum.STORE;", "before the loop"),
        ("Sum all[2] = {ZERO, ZERO}; FOR(k, n) FOR(i, 2) all[i] = PRODUCT; FOR(i, 2) all[i].STORE;", "overwrites"),
        ("FOR(t, n) { FOR(k, 4) sum = PRODUCT; sum.STORE; }", "overwrites"),
        (GRID + "FOR(i, 2) FOR(j, 3) all[i][i].STORE;", "element [0][1]"),
        (FOUR + "FOR(i, 4) all[i] = ZERO; FOR(i, 4) all[i].STORE;", "never stored or read"),
        (
            "Sum all[2] = {ZERO, ZERO}; FOR(k, n) FOR(i, 2) { all[i] = ZERO; all[i].MultiplyAccumulate(a, b); }"
            "FOR(i, 2) all[i].STORE;",
            "before the loop",
        ),
        (
            "Sum all[2][4]; FOR(k, 8) { FOR(i, 2) FOR(j, 4) all[i][j] = ZERO;"
            "FOR(i, 2) FOR(j, 4) all[i][j].MultiplyAccumulate(a, b); } FOR(i, 2) FOR(j, 4) all[i][j].STORE;",
            "before the loop",
        ),
    ],
)
def test_a_lost_product_is_reported_once(body, words):
    [(rule, text)] = findings(body)
    assert rule == "unused-matrix" and words in text


@pytest.mark.parametrize(
    "body",
    [
        "sum = PRODUCT; if (flag) sum.STORE;",
        "sum = PRODUCT; if (DEBUG) sum.STORE;",
        "Keep(PRODUCT, false); Keep(sum, true);",
        "sum = PRODUCT; (void)sum;",
        "(void)PRODUCT;",
        "if (n > 4 && n < 2) sum = PRODUCT;",
        "sum = PRODUCT; FOR(i, sum.Length()) if (sum.Get(i) > 0) Out.Store(0, 1);",
        "FOR(k, n) { sum.STORE; sum.MultiplyAccumulate(a, b); }",
        "FOR(k, n) { sum.STORE; sum = PRODUCT; }",
        "FOR(k, 1) sum = PRODUCT; sum.STORE;",
        "FOR(k, n) if (k == flag) sum = PRODUCT; sum.STORE;",
        "FOR(k, n) if (k == 3) { sum = PRODUCT; break; } sum.STORE;",
        "FOR(k, n) if (k == 0) sum = PRODUCT; else sum.MultiplyAccumulate(a, b); sum.STORE;",
        "Sum last = ZERO; FOR(k, 2) { last = sum; sum = PRODUCT; } last.STORE; sum.STORE;",
        "FOR(k, n) a = PRODUCT.Cast<ComponentType::F16, MatrixUse::A>(); a.STORE;",
        "Sum all[2] = {ZERO, ZERO}; FOR(k, n) All(all, a, b); FOR(i, 2) all[i].STORE;",
        "Sum all[2] = {ZERO, ZERO}; FOR(k, n) all[k % 2] = PRODUCT; FOR(i, 2) all[i].STORE;",
        "Sum all[4]; FOR(i, 4) all[i] = ZERO; FOR(i, 3) all[i] = PRODUCT; FOR(i, 3) all[i].STORE;",
        "Sum all[4]; sum = PRODUCT; FOR(i, 4) all[i] = sum; all[0].STORE;",
        "Sum all[2] = {ZERO, ZERO}; all[flag].MultiplyAccumulate(a, b); all[0].STORE;",
        FOUR + "all[flag].STORE;",
        FOUR + "FOR(i, n) all[i] = ZERO; FOR(i, 4) all[i].STORE;",
        FOUR + "FOR(i, 4) { all[i].STORE; all[i] = ZERO; }",
        FOUR + "FOR(i, 4) { sum = all[i]; all[i] = ZERO; sum.STORE; } all[0].STORE;",
        FOUR + "FOR(i, 4) if (i * 16 < 40) all[i].STORE;",
        FOUR + "FOR(i, 4) all[3 - i].STORE;",
        FOUR + "FOR(i, 2) FOR(j, 2) all[i * 2 + j].STORE;",
        FOUR + "for (uint i = 1; i < 4; i++) all[0].Accumulate(all[i].Cast<ComponentType::F16, MatrixUse::A>());"
        "all[0].STORE;",
        GRID + "FOR(t, 6) all[t / 3][t % 3].STORE;",
    ],
)
def test_a_product_that_is_used_is_silent(body):
    assert findings(body) == []


def test_a_dropped_result_has_its_own_rule():
    assert [rule for rule, _ in findings("PRODUCT;")] == ["discarded-result"]


@pytest.mark.parametrize(
    "body",
    [
        "Left wrong = PRODUCT; wrong.STORE;",
        "FOR(k, n) { sum = Multiply(a, b); sum.STORE; }",
        "FOR(k, n) { sum = PRODUCT; Left wrong = sum.Cast<ComponentType::F16>(); wrong.STORE; }",
        "Pair pair = {Multiply(a, b), sum}; pair.left.STORE;",
        "Left wrong = Product(a, b); wrong.STORE;",
    ],
)
def test_a_product_that_does_not_convert_is_one_mistake(body):
    assert [rule for rule, _ in findings(body)] == ["matrix-conversion"]


def test_such_a_mistake_excuses_no_other_product():
    assert [rule for rule, _ in findings("sum = PRODUCT; a = PRODUCT;")] == ["matrix-conversion", "unused-matrix"]


def test_a_store_that_is_wrong_still_counts_in_its_loop():
    store = "sum.Store(In, 0, 64, MatrixLayout::RowMajor);"
    body = f"FOR(t, n) {{ sum = ZERO; FOR(k, n) sum.MultiplyAccumulate(a, b); {store} }}"
    assert [rule for rule, _ in findings(body)] == ["resource-kind"]
