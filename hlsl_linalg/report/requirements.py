"""A shader's requirements as plain data, which is both the JSON and the source of the text report."""

from collections.abc import Callable, Iterable
from typing import Any

from hlsl_linalg.flow.facts import CallFacts, MemoryAccess
from hlsl_linalg.ir.tree import Intrinsic
from hlsl_linalg.requirements.devices.matching import Verdict
from hlsl_linalg.requirements.sizes import matrix_bytes
from hlsl_linalg.requirements.summary import Footprint, FunctionSummary, Summary
from hlsl_linalg.requirements.usage.collection import Conversion
from hlsl_linalg.requirements.usage.records import FLAG_NAMES, SHAPED, TYPE_FIELDS, Record, Use
from hlsl_linalg.requirements.wording import component
from hlsl_linalg.syntax.unit import Unit

Data = dict[str, Any]


def as_data(summary: Summary, unit: Unit, name: Callable[[str], str]) -> list[Data]:
    """An object for each function. `name` spells the path of a file."""
    writer = _Writer(summary, unit, name)
    return [writer.function(each) for each in summary.functions]


class _Writer:
    def __init__(self, summary: Summary, unit: Unit, name: Callable[[str], str]) -> None:
        self._summary = summary
        self._unit = unit
        self._name = name
        self._places: dict[int, Data] = {}

    def function(self, each: FunctionSummary) -> Data:
        entry = each.function.entry
        return {
            "entry": entry.function.name,
            "kind": each.function.role,
            "stage": entry.stage,
            **self._place(entry.function.start),
            "numthreads": entry.numthreads,
            "wave_sizes": entry.wave_sizes,
            "uses_linalg": bool(each.function.usage.calls),
            "complete": self._summary.is_complete,
            "in_container": self._summary.is_written,
            "feature_flags": each.feature_flags,
            "tier1": each.tier1.status in ("yes", "conditional"),
            "records": [self._record(record) for record in each.records],
            "psv0": each.block and {"block": each.block.data.hex(), "semantic_indices": each.block.semantic_indices},
            "rdat": None if each.properties is None else self._rdat(each),
            "tier1_verdict": self._verdict(each.tier1),
            "devices": [self._verdict(verdict) for verdict in each.verdicts],
            "buffers": [
                {
                    "name": buffer.name,
                    "alignment": buffer.alignment,
                    "size_multiple": buffer.size_multiple,
                    "unit": buffer.unit,
                    "least_size": buffer.least_size,
                    "size_formulas": buffer.size_formulas,
                    "formulas_vary": buffer.formulas_vary,
                    "sources": self._sources(buffer.sites),
                }
                for buffer in each.buffers
            ],
            "values": [
                {"value": d.value, "multiple_of": d.multiple, "at_least": d.least, "sources": self._sources(d.calls)}
                for d in each.demands
            ],
            "values_suffice": self._summary.is_complete and not each.misalignments,
            "misaligned": [
                {"argument": m.role, "multiple_of": m.multiple, "sources": self._sources(m.calls)}
                for m in each.misalignments
            ],
            "contract": each.duties and each.duties._asdict() | {"buffers": [b._asdict() for b in each.duties.buffers]},
            "queries": [query._asdict() for query in each.queries],
            "footprint": each.footprint and self._footprint(each.footprint),
        }

    def _place(self, offset: int) -> Data:
        if offset not in self._places:
            span = self._unit.locate(offset, offset + 1)[0]
            self._places[offset] = {"file": self._name(span.file.path), "line": span.line, "column": span.column}
        return self._places[offset]

    def _sources(self, sites: Iterable[Use | Conversion | CallFacts | MemoryAccess]) -> list[Data]:
        """Each place once, with the call in the entry point that first leads to it."""
        found: dict[int, Data] = {}
        for site in sites:
            if isinstance(site, MemoryAccess):
                start, name = site.node.start, site.node.name if isinstance(site.node, Intrinsic) else "[]"
            else:
                start, name = site.call.name_start, site.call.match.name
            if start not in found:
                via = self._place(site.callers[0].start) if site.callers else None
                found[start] = {**self._place(start), "call": name, "via": via}
        return list(found.values())

    def _record(self, record: Record) -> Data:
        data: Data = {"table": record.kind.name}
        data["types"] = dict(zip(TYPE_FIELDS[record.kind], map(component, record.types), strict=True))
        data["codes"] = record.types
        if record.kind in SHAPED:
            data["shapes"] = record.shapes
        if record.kind in FLAG_NAMES:
            data["flags"] = record.flags
            data["flag_names"] = [name for flag, name in FLAG_NAMES[record.kind].items() if record.flags & flag]
        return data | {"sources": self._sources(record.uses)}

    def _rdat(self, each: FunctionSummary) -> Data:
        parts = self._summary.tables.parts()
        return {
            "feature_info2": each.feature_flags >> 32,
            "extended_properties": each.properties,
            "tables": {name: {"part": part, "stride": stride, "rows": rows} for name, part, stride, rows in parts},
        }

    def _verdict(self, verdict: Verdict) -> Data:
        problems = [
            {
                "rule": each.rule,
                "severity": each.severity,
                "message": each.message,
                "alternative": each.alternative,
                "sources": [self._place(each.attribute[0])] if each.attribute else self._sources(each.sites),
            }
            for each in verdict.problems
        ]
        return {
            "device": verdict.device.name,
            "verdict": verdict.status,
            "wave_sizes": verdict.wave_sizes,
            "problems": problems,
            "remarks": verdict.remarks,
        }

    def _footprint(self, footprint: Footprint) -> Data:
        return {
            "peaks": [
                {
                    "wave_size": peak.wave_size,
                    "bytes_per_lane": peak.bytes_per_lane,
                    "at": self._sources([peak.call])[0],
                    "live": [
                        {
                            "name": holder.name,
                            "type": matrix.name,
                            "count": count,
                            "bytes": count * matrix_bytes(matrix),
                        }
                        for holder in peak.live
                        for matrix, count in holder.matrices.items()
                    ],
                }
                for peak in footprint.peaks
            ],
            "groupshared_bytes": sum(footprint.groupshared.values()),
            "groupshared": footprint.groupshared,
            "traffic": [
                {
                    **each._asdict(),
                    "loop": each.loop and self._place(each.loop.start),
                    "bytes_per_multiply_accumulate": (each.buffer_bytes + each.groupshared_bytes)
                    / each.multiply_accumulates,
                }
                for each in footprint.traffic
            ],
            "shared_tiles": [
                {
                    "at": self._sources([tile.call])[0],
                    "type": tile.matrix.name,
                    "wave_size": tile.wave_size,
                    "waves": tile.waves,
                    "distinct_tiles": tile.distinct,
                    "redundant_bytes": tile.redundant_bytes,
                }
                for tile in footprint.shared_tiles
            ],
        }
