"""A header is identified by what it declares, and each departure from the model is found at its line."""

import re

import pytest

from hlsl_linalg.drift.headers import header_drift
from hlsl_linalg.drift.identify import identify
from hlsl_linalg.emit.header import FORMS, header_text
from hlsl_linalg.source.files import MemoryLoader, SourceFile
from hlsl_linalg.spec.revisions import REVISION_NAMES, revision_named

HEADER = header_text(revision_named("2026-08"), "implementation")


def drift(text, api="2026-08"):
    found = header_drift(SourceFile("linalg.h", text), revision_named(api), MemoryLoader({}))
    return [(each.message, each.span.file.line_text(each.span.line)) for each in found]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("api", REVISION_NAMES)
def test_our_own_headers(api, form):
    text = header_text(revision_named(api), form)
    assert identify(text) == (api, True)
    assert drift(text, api) == []


def test_names_formatting_and_order_of_conditions_do_not_matter():
    text = re.sub(r"\b(CT|InputTy|T|Size|Align|Res|UseLocal|K)\b", r"My\1", HEADER)
    text = text.replace("::MySize ==", "::Size ==").replace("SIZE_TYPE MySize =", "SIZE_TYPE Size =")
    text = text.replace("Use == MatrixUse::A && MyUseLocal == Use", "Use == MyUseLocal && (MatrixUseEnum::A == Use)")
    text = (
        text.replace("uint Stride", "const uint32_t /* bytes */ Pitch").replace("= 128", "= 128u").replace("\n", "\r\n")
    )
    assert identify(text) == ("2026-08", True)
    assert drift(text) == []


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            "uint Align = 64",
            "uint Align = 32",
            "the default of `uint Align` in `InterlockedAccumulate` is `32`, but `64`",
        ),
        ("Get(uint Index)", "Get(int Index)", "the parameters of `Get` are `int`, but `uint`"),
        ("bool Transpose = false", "bool Transpose = false, int Extra = 0", "the template parameters of `Cast`"),
        ("MatrixUseEnum AccumulatorLayout", "uint AccumulatorLayout", "returns `uint`, but `MatrixUseEnum`"),
        (
            "MatrixUseEnum AccumulatorLayout",
            "[[nodiscard]] MatrixUseEnum AccumulatorLayout",
            "is `[[nodiscard]]`, but not",
        ),
        (
            "Use == MatrixUse::A &&",
            "Use == MatrixUse::B &&",
            "requires `Use == MatrixUse::B`, but `Use == MatrixUse::A`",
        ),
        (
            "HandleT __handle;",
            "HandleT __handle; void Fill(float Value);",
            "`Matrix::Fill(float)` is not in API 2026-08",
        ),
        ("ColMajor = 1", "ColMajor = 7", "`MatrixLayout::ColMajor` is 7, but 1"),
        ("ColMajor = 1,", "ColMajor = 1, Other = 1 + 6,", "`MatrixLayout::Other` is present, but absent"),
        ("uint N> struct VectorRef", "int N> struct VectorRef", "is `VectorRef<ComponentEnum, uint>"),
        ("vector<OutputTy, M> >::type", "vector<OutputTy, M>>::type", "`>>`"),
    ],
)
def test_one_change_is_one_finding_on_its_line(old, new, words):
    ((message, line),) = drift(HEADER.replace(old, new, 1))
    assert words in message
    assert new in line


def test_a_missing_overload_makes_the_revision_only_the_nearest(project):
    text = re.sub(r"  /// Writes the matrix to a buffer.*?\n  }\n", "", HEADER, flags=re.S)
    project.write({"linalg.h": text.encode()})
    outcome = project.run("header", "--check", "linalg.h")
    assert outcome.status == 1
    assert "`Matrix::Store(RWByteAddressBuffer, uint, uint, MatrixLayoutEnum)` is missing" in outcome.out
    assert outcome.out.endswith("against API 2026-08, the nearest: 1 finding.\n")


def test_what_is_no_header(project):
    project.write({"other.h": "struct Matrix { float m[16]; };"})
    assert identify(project.read("other.h").decode()) is None
    assert project.run("header", "--check", "other.h").status == 2
    assert "absent.h" in project.run("header", "--check", "absent.h").err
