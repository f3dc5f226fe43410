"""A shader's requirements for people to read."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from hlsl_linalg.project.running.variants import titled
from hlsl_linalg.report.requirements import Data
from hlsl_linalg.report.terminal import width
from hlsl_linalg.requirements.usage.psv0 import Block
from hlsl_linalg.source.wording import counted, either

_MOST_LINES: Final = 8
_TIER1: Final = {
    "yes": "guaranteed",
    "conditional": "every operation is guaranteed, on conditions",
    "unknown": "unknown, as part of the shader could not be analysed",
    "no": "not guaranteed",
}
_DEVICE: Final = {
    "yes": "runs",
    "conditional": "runs on conditions",
    "unknown": _TIER1["unknown"],
    "no": "does not run",
}


def title(function: Data) -> str:
    return f"{titled(function['shader'], function.get('variant', ''))}: {function['entry']}"


def report(function: Data) -> Iterator[str]:
    traits = [function["stage"] or function["kind"]]
    if function["numthreads"]:
        traits.append("{}x{}x{} threads".format(*function["numthreads"]))
    if function["wave_sizes"]:
        traits.append(f"wave size {either(map(str, function['wave_sizes']))}")
    heading = f"{title(function)} ({', '.join(traits)})"
    section = _Sections(function)
    if not function["uses_linalg"]:
        yield f"{heading}: {'no linalg' if function['complete'] else _TIER1['unknown']}"
        yield from section.sizes()
        return
    yield heading
    yield from _indent(section.records())
    yield from _indent(section.verdict("Tier 1", _TIER1, function["tier1_verdict"]))
    for verdict in function["devices"]:
        if verdict != function["tier1_verdict"]:
            yield from _indent(section.verdict(f"Device {verdict['device']}", _DEVICE, verdict))
    yield from section.sizes()
    yield from _titled("Run-time values", section.values())
    yield from _titled("Queries to make before creating the pipeline", section.queries())
    yield from _titled("Footprint (estimates)", section.footprint() if function["footprint"] else ())


def _titled(name: str, lines: Iterable[str]) -> Iterator[str]:
    body = list(_indent(lines))
    return _indent([name, *body] if body else [])


def device_table(functions: Sequence[Data]) -> Iterator[str]:
    """Shader by device. A dash marks a device that the configuration does not give that shader."""
    devices = list(dict.fromkeys(each["device"] for function in functions for each in function["devices"]))
    rows = [["shader", *devices]]
    for function in functions:
        cells = {each["device"]: _cell(each) for each in function["devices"]}
        if cells and function["kind"] != "noinline":
            rows.append([title(function), *(cells.get(device, "-") for device in devices)])
    return _table(rows if devices else [])


def _cell(verdict: Data) -> str:
    worst = [each for each in verdict["problems"] if (each["severity"] == "error") == (verdict["verdict"] == "no")]
    reasons = dict.fromkeys(each["rule"].removeprefix("unsupported-").replace("-", " ") for each in worst)
    if verdict["verdict"] == "conditional" and "wave size" in reasons and verdict["wave_sizes"]:
        return f"only at wave size {either(map(str, verdict['wave_sizes']))}"
    return f"{verdict['verdict']}: {', '.join(reasons)}" if reasons else str(verdict["verdict"])


def block_dump(block: Block) -> Iterator[str]:
    """The bytes in order, grouped in fours."""
    rows, offset = [], 0
    for name, data in block.pieces:
        rows.append([f"{offset:04x}", data.hex(" ", 4), name])
        offset += len(data)
    yield from _table(rows)
    if block.semantic_indices:
        yield f"semantic index table: {' '.join(map(str, block.semantic_indices))}"


def _indent(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell + " " * (room - width(cell)) for cell, room in zip(row, widths, strict=True) if room)
        yield "  ".join(cells).rstrip()


class _Sections:
    def __init__(self, function: Data) -> None:
        self._function = function

    def _where(self, sources: Sequence[Data]) -> str:
        """Lines of the shader's own file go by their numbers."""
        by_file: dict[str, set[int]] = {}
        for source in sources:
            by_file.setdefault(source["file"], set()).add(source["line"])
        parts = []
        for file, lines in by_file.items():
            shown = [*map(str, sorted(lines)[:_MOST_LINES]), *(["..."] if len(lines) > _MOST_LINES else [])]
            head = f"line{'s' * (len(lines) > 1)} " if file == self._function["shader"] else f"{file}:"
            parts.append(head + ", ".join(shown))
        return "; ".join(parts)

    def _where_via(self, sources: Sequence[Data]) -> str:
        callers = [source["via"] for source in sources if source["via"]]
        return self._where(sources) + (f" (from {self._where(callers)})" if callers else "")

    def records(self) -> Iterator[str]:
        function = self._function
        if not function["in_container"]:
            yield f"Usage (compilers of API {function['api']} write neither the feature flag nor these records)"
        elif function["rdat"]:
            yield f"Usage records (RDAT, with FeatureInfo2 {function['rdat']['feature_info2']:#x})"
        else:
            size = len(function["psv0"]["block"]) // 2
            yield f"Usage records (SFI0 {function['feature_flags']:#x}, and {size} bytes of PSV0)"
        rows = []
        for record in function["records"]:
            types = " ".join(f"{name.removesuffix('Type')}={type}" for name, type in record["types"].items())
            shapes = " ".join("({},{},{})".format(*shape) for shape in record.get("shapes", ()))
            flags = " | ".join(record.get("flag_names", ())) or ("MulOptimal only" if "flags" in record else "")
            rows.append([record["table"], types, shapes or flags, self._where(record["sources"])])
        header = ["table", "types", "shapes (M,N,K) or flags", "caused by"]
        yield from _indent(_table([header, *rows]) if rows else ["none: its operations only set the feature flag"])

    def verdict(self, subject: str, phrases: dict[str, str], verdict: Data) -> Iterator[str]:
        yield f"{subject}: {phrases[verdict['verdict']]}"
        for problem in verdict["problems"]:
            yield f"  {self._where(problem['sources'])}: {problem['message']}"
            yield f"    help: {problem['alternative']}"
        yield from (f"  note: {remark}" for remark in verdict["remarks"])

    def sizes(self) -> Iterator[str]:
        yield from _titled("Its contract", self._contract() if self._function["contract"] else ())
        yield from _titled("Buffers", self._buffers())

    def _contract(self) -> Iterator[str]:
        contract = self._function["contract"]
        yield from (f"`{each}` must hold" for each in contract["assumptions"])
        if contract["groups"]:
            yield f"Dispatch({', '.join(contract['groups'])})"
        rows = [[each["name"], each["holds"], each["size"] or "as the driver reports"] for each in contract["buffers"]]
        yield from _table([["buffer", "holds", "size in bytes"], *rows] if rows else [])
        yield from (f"where {name} = {value}" for name, value in contract["definitions"].items())

    def _buffers(self) -> Iterator[str]:
        buffers = self._function["buffers"]
        rows = [["buffer", "alignment", "size multiple", "least size in bytes"]]
        for buffer in buffers:
            unknown = buffer["size_formulas"] or ["depends on run-time values or the driver"]
            size, *others = unknown if buffer["least_size"] is None else [str(buffer["least_size"])]
            rules = [str(buffer[key]) if buffer[key] > 1 else "-" for key in ("alignment", "size_multiple")]
            name = buffer["name"] + (" (size in elements)" if buffer["unit"] == "elements" else "")
            rows += [[name, *rules, size], *(["", "", "", f"and {other}"] for other in others)]
        yield from _table(rows if buffers else [])
        if any(buffer["formulas_vary"] for buffer in buffers):
            yield "Take the greatest value in your dispatch, which is usually that of its last group."

    def values(self) -> Iterator[str]:
        for value in self._function["values"]:
            clauses = [f"a multiple of {value['multiple_of']}"] if value["multiple_of"] > 1 else []
            clauses += [f"at least {value['at_least']}"] if value["at_least"] else []
            yield f"`{value['value']}` must be {' and '.join(clauses)} ({self._where(value['sources'])})"
        for each in self._function["misaligned"]:
            yield (
                f"No values suffice: the shader itself does not keep the {each['argument']} at "
                f"{self._where(each['sources'])} a multiple of {each['multiple_of']} bytes"
            )

    def queries(self) -> Iterator[str]:
        function = self._function
        yield "D3D12_FEATURE_LINEAR_ALGEBRA_SUPPORT: expect Tier 1"
        if function["wave_sizes"]:
            sizes = either(map(str, function["wave_sizes"]))
            yield f"D3D12_FEATURE_D3D12_OPTIONS1: expect WaveLaneCountMin to WaveLaneCountMax to include {sizes}"
        for query in function["queries"]:
            inputs = ", ".join(f"{name}={_input(value)}" for name, value in query["inputs"].items())
            yield f"{query['operation']}: expect {', '.join(query['expect'])}"
            yield f"  {inputs}"

    def footprint(self) -> Iterator[str]:
        footprint = self._function["footprint"]
        by_place: dict[str, list[Data]] = {}
        for peak in footprint["peaks"]:
            by_place.setdefault(self._where_via([peak["at"]]), []).append(peak)
        for place, peaks in by_place.items():
            figures = ", ".join(f"{peak['bytes_per_lane']} at wave size {peak['wave_size']}" for peak in peaks)
            if len(peaks) == len(footprint["peaks"]) > 1 and len({peak["bytes_per_lane"] for peak in peaks}) == 1:
                figures = f"{peaks[0]['bytes_per_lane']} at any wave size"
            yield f"Live matrices, in bytes per lane: {figures}; the peak is at {place}"
            yield "  = the sum of these bytes, each / the wave size (ThreadGroup scope: / the group's threads)"
            live = peaks[0]["live"]
            yield from _indent(_table([[m["name"], f"{m['count']} x {m['type']}", str(m["bytes"])] for m in live]))
        parts = " + ".join(f"{size} ({name})" for name, size in footprint["groupshared"].items())
        yield f"Groupshared memory: {footprint['groupshared_bytes']} bytes" + (f" = {parts}" if parts else "")
        for each in footprint["traffic"]:
            scope = f"the loop at {self._where([each['loop']])}" if each["loop"] else "the whole function"
            yield f"Bytes loaded per multiply-accumulate in {scope}: {each['bytes_per_multiply_accumulate']:.3g}"
            yield (
                f"  = ({each['buffer_bytes']} from buffers + {each['groupshared_bytes']} from groupshared memory)"
                f" / {each['multiply_accumulates']}, the sum of M x N x K over {counted(each['multiplies'], 'call')}"
            )
        yield from self._shared_tiles(footprint["shared_tiles"])

    def _shared_tiles(self, tiles: list[Data]) -> Iterator[str]:
        """One note for all the loads of which the same is true."""
        places: dict[str, list[Data]] = {}
        for tile in tiles:
            what = "the same tile" if tile["distinct_tiles"] == 1 else f"only {tile['distinct_tiles']} different tiles"
            finding = (
                f"{tile['waves']} waves of {tile['wave_size']} lanes load {what} of {tile['type']}: "
                f"{tile['redundant_bytes']} redundant bytes per group, each time"
            )
            places.setdefault(finding, []).append(tile["at"])
        for finding, sources in places.items():
            yield f"note: at {self._where_via(sources)}, {finding}"
        if tiles:
            yield "  help: use a ThreadGroup-scope matrix, or stage the tile once in groupshared memory"


def _input(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{side}={size or 'any'}" for side, size in value.items()) + "}"
    return str(value)
