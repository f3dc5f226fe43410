"""What a kernel's code says about how to test it: which uniforms it reads, and at which values they change its course.

The answers only steer the search, so flow is ignored: a variable may hold whatever is ever assigned to it.
"""

from collections import defaultdict
from typing import Final

from hlsl_linalg.contracts.nodes import Contract, Node, nodes_in
from hlsl_linalg.contracts.uniforms import MOST_SCALARS, parts_of, scalars_in
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.arithmetic import COMPARISONS
from hlsl_linalg.ir.layout import leaf_count
from hlsl_linalg.ir.walk import (
    expressions_in,
    operands_of,
    reachable_expressions,
    reachable_functions,
    statements_in,
    subexpressions,
)
from hlsl_linalg.spec.types import COMPONENT_NAMES, SCOPE_WAVE, Matrix, Scalar, Type, Vector

Growth = dict[str, tuple[float, int]]
"""For each uniform in a value, the `factor * uniform ** power` that the value roughly is if all uniforms are alike."""

_IDS: Final = ("sv_groupid", "sv_dispatchthreadid")
"""They are followed as uniforms are, under these names."""
_LANES: Final = 32
_LARGEST_TILE: Final = 2048
_NARROW_COMPONENTS: Final = ("F16", "BFloat16", "F8_E4M3FN", "F8_E5M2")


class Survey:
    def __init__(self, entry: tree.Entry, program: tree.Program) -> None:
        expressions = reachable_expressions(entry.function)
        self.uniforms = {name: each for name, each in program.globals().items() if each.storage == "uniform"}
        self._names = {variable: name for name, variable in self.uniforms.items()}
        self._names |= {
            each: each.semantic.lower() for each in entry.function.parameters if each.semantic.lower() in _IDS
        }
        read = self._read(expressions)
        self.read = {name: type for name, type in read.items() if not name.startswith(_IDS)}
        """The scalars of uniforms."""
        self.axes = {_axis(name) for name in read if name.startswith(_IDS)}
        """Those of the dispatch along which it reads its position."""
        self.extents: dict[str, tuple[str, int]] = {}
        """For an axis, the uniform with which it compares that position, and how much of it one group covers."""
        self.tiles: dict[str, set[int]] = defaultdict(set)
        """The steps in which the kernel takes a size, and the values with which it compares one."""
        self.flags: dict[str, int] = defaultdict(int)
        """The bits of a uniform that it tests one at a time."""
        self.reorders_groups = False
        """Whether it takes a group's id apart, as kernels do that visit their tiles in bands."""
        self.has_wave_matrices = any(
            [isinstance(each.type, Matrix) and each.type.scope == SCOPE_WAVE for each in expressions]
        )
        self._sources: dict[object, list[tree.Expression]] = defaultdict(list)
        self._growths: dict[object, Growth] = {}

        loops, switches = [], []
        for function in reachable_functions(entry.function):
            for statement in statements_in(function.body() or ()):
                if isinstance(statement, tree.Declare | tree.Jump) and statement.value:
                    self._sources[getattr(statement, "variable", function)].append(statement.value)
                elif isinstance(statement, tree.Loop):
                    loops.append(statement)
                elif isinstance(statement, tree.Switch):
                    switches.append(statement)
        for node in expressions:
            if isinstance(node, tree.Assign) and not node.operator:
                self._sources[tree.root_variable(node.target)].append(node.value)
            elif isinstance(node, tree.Call):
                for parameter, argument in zip(node.function.parameters, node.arguments, strict=False):
                    self._sources[parameter].append(argument)
        x, y, z = entry.numthreads or (1, 1, 1)
        for loop in loops:
            self._note_loop(loop, x * y * z)
        for switch in switches:
            labels = [label for case in switch.cases if case.value for label in self._constants(case.value)]
            self._note(self._growth(switch.value), labels)
        for node in expressions:
            if isinstance(node, tree.Binary):
                self._note_operation(node.operator, self._growth(node.left), self._constants(node.right))
                if node.operator in ("/", "%", ">>", "&"):
                    factors = [each for name, (each, _) in self._growth(node.left).items() if name.startswith(_IDS[0])]
                    self.reorders_groups |= 1 in factors
                if node.operator in ("<", ">="):
                    self._note_extent(self._growth(node.left), self._growth(node.right), (x, y, z))

    def _path(self, node: tree.Expression) -> str | None:
        """The name of the part of a uniform that an expression is."""
        if isinstance(node, tree.Read):
            return self._names.get(node.variable)
        if isinstance(node, tree.Member):
            position: object = node.index
        elif isinstance(node, tree.Index) and isinstance(node.index, tree.Constant):
            position = node.index.value
        elif isinstance(node, tree.Swizzle) and isinstance(node.base.type, Vector) and len(node.lanes) == 1:
            position = node.lanes[0]
        else:
            return None
        base = self._path(node.base)
        parts = parts_of(node.base.type) if base and leaf_count(node.base.type) <= MOST_SCALARS else []
        return f"{base}{parts[position][0]}" if isinstance(position, int) and 0 <= position < len(parts) else None

    def _read(self, expressions: list[tree.Expression]) -> dict[str, Scalar]:
        paths = {node: path for node in expressions if (path := self._path(node))}
        bases = {operands_of(node)[0] for node in paths if not isinstance(node, tree.Read)}
        wholes: dict[str, Type] = {}
        for node in expressions:
            if isinstance(node, tree.Swizzle) and node.base in paths and isinstance(node.base.type, Vector):
                bases.add(node.base)
                parts = parts_of(node.base.type)
                wholes |= {paths[node.base] + parts[lane][0]: parts[lane][1] for lane in node.lanes}
        wholes |= {path: node.type for node, path in paths.items() if node not in bases}
        found = [scalars_in(path, type) for path, type in wholes.items() if leaf_count(type) <= MOST_SCALARS]
        return {name: type for scalars in found for name, type in scalars.items()}

    def _growth(self, node: tree.Expression) -> Growth:
        if node not in self._growths:
            self._growths[node] = {}
            self._growths[node] = self._fresh_growth(node)
        return self._growths[node]

    def _fresh_growth(self, node: tree.Expression) -> Growth:
        if path := self._path(node):
            return dict.fromkeys(scalars_in(path, node.type), (1.0, 1)) if leaf_count(node.type) <= 16 else {}
        if isinstance(node, tree.Binary):
            sides = [(self._growth(side), max(self._constants(side), default=0)) for side in (node.left, node.right)]
            return _combined(node.operator, *sides[0], *sides[1])
        parts = list(operands_of(node))
        if isinstance(node, tree.Read):
            parts = self._sources[node.variable] + ([node.variable.initializer] if node.variable.initializer else [])
        elif isinstance(node, tree.Call):
            parts = self._sources[node.function]
        elif isinstance(node, tree.Index | tree.LinalgCall) or (isinstance(node, tree.Intrinsic) and node.receiver):
            # What is loaded does not grow with its address.
            parts = parts[:1]
        return {name: growth for part in parts for name, growth in self._growth(part).items()}

    def _constants(self, node: tree.Expression) -> list[int]:
        """Its value, or those that are passed for it."""
        while isinstance(node, tree.Convert):
            node = node.operand
        sources = self._sources[node.variable] if isinstance(node, tree.Read) else [node]
        return [each.value for each in sources if isinstance(each, tree.Constant) and isinstance(each.value, int)]

    def _note_loop(self, loop: tree.Loop, threads: int) -> None:
        tested = subexpressions(loop.condition) if loop.condition else []
        counters = {node.variable for node in tested if isinstance(node, tree.Read)}
        for step in [*(subexpressions(loop.step) if loop.step else ()), *expressions_in(loop.body)]:
            if not (isinstance(step, tree.Assign) and step.operator in ("+", "-")):
                continue
            if loop.condition and tree.root_variable(step.target) in counters:
                self._note(self._growth(loop.condition), self._constants(step.value) or [_step_size(step, threads)])

    def _note_extent(self, position: Growth, limit: Growth, threads: tuple[int, int, int]) -> None:
        ids = [name for name in position if name.startswith(_IDS)]
        if len(ids) == len(position) == len(limit) == 1 and (size := min(limit)) in self.read:
            axis = _axis(ids[0])
            step = position[ids[0]][0] / limit[size][0] * (threads["xyz".index(axis)] if _IDS[1] in ids[0] else 1)
            self.extents.setdefault(axis, (size, max(round(step), 1)))
            self._note({size: (1, 1)}, [round(step)])

    def _note_operation(self, op: str, growth: Growth, constants: list[int]) -> None:
        if op in ("/", "//", "%", "cdiv", *COMPARISONS):
            self._note(growth, constants)
        elif op in (">>", "&"):
            if op == "&" and len(growth) == len(constants) == 1 and constants[0].bit_count() == 1:
                ((name, (factor, _)),) = growth.items()
                self.flags[name] |= round(abs(constants[0]) / factor)
            self._note(
                growth, [1 << min(each, 32) if op == ">>" else each + each % 2 for each in constants if each > 0]
            )

    def _note(self, growth: Growth, constants: list[int]) -> None:
        for name, (factor, power) in growth.items():
            tiles = [round((abs(each) / factor) ** (1 / power)) for each in constants]
            self.tiles[name].update([tile for tile in tiles if 1 < tile <= _LARGEST_TILE])

    def note_contract(self, contract: Contract) -> None:
        known: dict[Node, Growth] = {}

        def growth_of(node: Node) -> Growth:
            if node not in known:
                parts = [growth_of(each) for each in node.args]
                known[node] = {name: growth for part in parts for name, growth in part.items()}
                if node.op == "unknown":
                    known[node] = {node.value: (1.0, 1)}
                elif len(parts) == 2:
                    left, right = [each.value if each.is_number else 0 for each in node.args]
                    known[node] = _combined(node.op, parts[0], left, parts[1], right)
            return known[node]

        shapes = [size for buffer in contract.buffers.values() for size in buffer.shape]
        # The kernel may have forgotten a flag or a mode that the result depends on.
        results = nodes_in([each.value for each in contract.expectations])
        choices = [node for node in results if node.op in ("&", "==", "!=") and node.args[0].op == "unknown"]
        for node in [*nodes_in([*contract.groups, *contract.assumptions, *shapes]), *choices]:
            if len(node.args) == 2 and node.args[1].is_number and isinstance(node.args[1].value, int):
                self._note_operation(node.op, growth_of(node.args[0]), [node.args[1].value])


def _step_size(step: tree.Assign, threads: int) -> int:
    """A step that is no constant is most often the size of a wave or a group, or the number of waves."""
    name = step.value.name if isinstance(step.value, tree.Intrinsic) else ""
    return {"WaveGetLaneCount": _LANES, "GetGroupWaveCount": max(threads // _LANES, 1)}.get(name, threads)


def _axis(id: str) -> str:
    return id.partition(".")[2] or "x"


def _combined(op: str, left: Growth, left_constant: float, right: Growth, right_constant: float) -> Growth:
    """A constant is 0 where there is none."""
    both, constant = left | right, min(max(abs(right_constant or left_constant), 1), 1 << 32)
    if op == "*" and not any([all([name.startswith(_IDS) for name in side]) for side in (left, right)]):
        power = min(max([power for _, power in left.values()]) + max([power for _, power in right.values()]), 8)
        return {name: (factor, power) for name, (factor, _) in both.items()}
    shift = 2.0 ** min(abs(right_constant), 32)
    divisor = constant if right_constant else 1
    scale = {"*": constant, "<<": shift, ">>": 1 / shift, **dict.fromkeys(("/", "//", "cdiv"), 1 / divisor)}.get(op, 1)
    return {name: (min(max(factor * scale, 1e-9), 1e9), power) for name, (factor, power) in both.items()}


def has_narrow_floats(entry: tree.Entry) -> bool:
    return any(map(_is_narrow, reachable_expressions(entry.function)))


def _is_narrow(node: tree.Expression) -> bool:
    """Whether it has, or makes, floats of 16 bits or fewer."""
    type = getattr(node.type, "element", node.type)
    if isinstance(type, Scalar) and type.is_float and type.bits == 16:
        return True
    if isinstance(type, Matrix) or hasattr(type, "component"):
        return COMPONENT_NAMES[type.component] in _NARROW_COMPONENTS
    return isinstance(node, tree.Intrinsic) and node.name in ("f32tof16", "f16tof32")
