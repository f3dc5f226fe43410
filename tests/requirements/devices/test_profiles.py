"""Reading device profiles."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hlsl_linalg.project.configuration.device_schema import json_schema
from hlsl_linalg.project.configuration.devices import load_devices
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.disk import DiskLoader
from tests.requirements.reports import device_of, multiply, profile, vector_multiply

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "made-up-gpu.toml"


def load(*paths):
    return load_devices([str(path) for path in paths], DiskLoader())[0]


def test_the_schema_is_current():
    stored = json.loads((ROOT / "docs" / "device.schema.json").read_text())
    assert stored == json.loads(json_schema()), (
        "run: python -m hlsl_linalg.project.device_schema > docs/device.schema.json"
    )


def test_the_profiles_in_the_manual_load(tmp_path):
    examples = re.findall(r"```(toml|json)\n(.*?)```", (ROOT / "docs" / "devices.md").read_text(), re.S)
    profiles = [(suffix, text) for suffix, text in examples if "LinearAlgebraTier" in text]
    assert {suffix for suffix, _ in profiles} == {"toml", "json"}
    for suffix, text in profiles:
        (tmp_path / f"gpu.{suffix}").write_text(text)
        assert load(tmp_path / f"gpu.{suffix}")[0].capabilities


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_and_toml_agree_however_they_are_saved(tmp_path, encoding):
    text = EXAMPLE.read_text()
    (tmp_path / "a.JSON").write_text(json.dumps(tomllib.loads(text), indent=1), encoding, newline="\r\n")
    (tmp_path / "a.toml").write_text(text, encoding, newline="\r\n")
    assert load(tmp_path / "a.JSON") == load(tmp_path / "a.toml") == load(EXAMPLE)


def test_names_and_numbers_agree():
    full = "D3D12_LINEAR_ALGEBRA_"
    by_name = multiply(f"{full}DATATYPE_SINT8", "UINT8", "FLOAT32", flags=["SUPPORTED", "EMULATED_OUTPUTS"])
    device = device_of(profile(WaveMatrixMultiply=[by_name], LinearAlgebraTier=f"{full}TIER_1"))
    assert device == device_of(profile(WaveMatrixMultiply=[multiply(18, 19, 8, flags=5)]))
    assert device.capabilities[0].types == (9, 19, 20)


def test_devices_of_one_name_go_by_their_paths(project):
    project.write({"old/gpu.json": json.dumps(profile()), "new/gpu.json": json.dumps(profile())})
    found = load(project.root / "old" / "gpu.json", project.root / "new" / "gpu.json", "tier1", "tier1")
    assert [Path(each.name) for each in found] == [Path("old/gpu.json"), Path("new/gpu.json"), Path("tier1")]


def with_wave(**changes):
    return profile(WaveMatrixMultiply=[multiply() | changes])


STORE = {"ComponentType": 7, "RWByteAddressBufferSupported": 0, "GroupSharedSupported": 1}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (profile(version=2, Novel=1), "version: expected 1, but found 2; upgrade hlsl-linalg"),
        ({key: value for key, value in profile().items() if key != "version"}, "version: is missing; write 1"),
        ([], "expected a table with named fields, but found []"),
        (profile(WaveMatrixMultiplies=[]), "WaveMatrixMultiplies: unknown key; did you mean `WaveMatrixMultiply`?"),
        (
            profile(LinearAlgebraTier=2),
            'LinearAlgebraTier: expected "TIER_1_0" (16) or "NOT_SUPPORTED" (0), but found 2',
        ),
        (profile((48, 64)), "WaveLaneCountMin: expected a power of two from 4 to 128, but found 48"),
        (profile((64, 32)), "WaveLaneCountMin is 64, which is above WaveLaneCountMax, 32"),
        (profile(WaveMatrixMultiply=multiply()), "WaveMatrixMultiply: expected a list of entries"),
        (with_wave(MatrixAComponentType="F16"), 'or its D3D12 number, but found "F16"; did you mean `FLOAT16`?'),
        (with_wave(MatrixAComponentType=9), "WaveMatrixMultiply[0].MatrixAComponentType: expected one of SINT16,"),
        (with_wave(MatrixAComponentType="NONE"), "MatrixAComponentType: expected one of"),
        (with_wave(Shape=[16, 16, 16]), "WaveMatrixMultiply[0].Shape: expected a table with M, K and N"),
        (
            with_wave(Shape={"M": 16, "K": 0, "N": 16}),
            "WaveMatrixMultiply[0].Shape.K: expected at least 1, but found 0",
        ),
        (with_wave(Shape={"M": 16, "k": 8, "N": 16}), "Shape.k: unknown key; did you mean `K`?"),
        (with_wave(MinWaveSize="32"), 'MinWaveSize: expected a whole number, but found "32"'),
        (with_wave(SupportFlags=["SUPORTED"]), "did you mean `SUPPORTED`?"),
        (with_wave(SupportFlags=True), "SupportFlags: expected a list of SUPPORTED,"),
        (with_wave(name="late"), "WaveMatrixMultiply[0].name: belongs at the top of the file"),
        (
            profile(ThreadGroupMatrixMultiply=[multiply(group=(64, 32))]),
            "[0]: MinThreadGroupSize is 64, which is above",
        ),
        (
            profile(ThreadVectorMatrixMultiply=[vector_multiply(), vector_multiply(flags=9)]),
            "ThreadVectorMatrixMultiply[1]: has the types of ThreadVectorMatrixMultiply[0], but disagrees",
        ),
        (
            profile(ThreadOuterProduct=[{"InputComponentType": 7, "ResultComponentType": 7}], AccumulateStore=[STORE]),
            "AccumulateStore[0].RWByteAddressBufferSupported: expected true",
        ),
    ],
)
def test_one_mistake_gives_the_file_the_field_and_what_was_expected(table, message):
    with pytest.raises(UserError, match=f"^gpu.json: .*{re.escape(message)}.*\\Z"):
        device_of(table)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("gpu.json", "{", "gpu.json: not valid JSON: Expecting"),
        ("gpu.json", '{"version": 1, "version": 1}', "the key `version` stands twice"),
        ("gpu.toml", "version = ", "gpu.toml: not valid TOML"),
        ("gpu.toml", "a\0b", "gpu.toml: the file holds NUL bytes"),
        ("other.toml", "", "gpu.toml: cannot read the file"),
    ],
)
def test_files_that_hold_no_profile(project, name, text, message):
    project.write({name: text})
    with pytest.raises(UserError, match=message):
        load(project.root / name.replace("other", "gpu"))


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.data(), VALUES)
def test_any_value_anywhere_is_accepted_or_explained(data, value):
    table = holder = tomllib.loads(EXAMPLE.read_text())
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not isinstance(holder[key], dict | list) or data.draw(st.integers(0, 3)) == 0:
            break
        holder = holder[key]
    holder[key] = value
    try:
        assert device_of(table).wave_sizes
    except UserError as error:
        assert all(line.startswith("gpu.json: ") for line in str(error).split("\n"))
