"""Replays a shader's directives, to tell which macros are in force at a place in its preprocessed text."""

from bisect import bisect_right
from functools import cached_property

from hlsl_linalg.source.options import Options
from hlsl_linalg.syntax.preprocess.environment import Environment
from hlsl_linalg.syntax.preprocess.expansion import Expander, Reader, spelling
from hlsl_linalg.syntax.preprocess.fragments import Fragment, Included
from hlsl_linalg.syntax.preprocess.lines import Lines
from hlsl_linalg.syntax.preprocess.macros import PACK_MATRIX, Macro, tokenise
from hlsl_linalg.syntax.preprocess.predefined import predefined

_Assignment = tuple[int, str, Macro | None]


class History:
    def __init__(self, root: Fragment, options: Options) -> None:
        self._root = root
        self._options = options

    def is_row_major(self, offset: int) -> bool:
        passed = bisect_right(self._matrix_orders, offset, key=lambda order: order[0])
        return self._matrix_orders[passed - 1][1] if passed else self._options.row_major

    def expand(self, text: str, offset: int) -> str:
        environment = Environment(predefined(self._options))
        for start, name, macro in _assignments(self._root, 0):
            if start <= offset:
                environment.assign(name, macro)
        return spelling(Expander(environment).operand(tokenise(text, 0), _Detached(self._root.lines)))

    @cached_property
    def _matrix_orders(self) -> list[tuple[int, bool]]:
        if not self._root.packs_matrices:
            return []
        found = _assignments(self._root, 0)
        return [(start, macro.text == "row_major") for start, name, macro in found if macro and name == PACK_MATRIX]


class _Detached(Reader):
    """For text that stands in no file."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines

    def line_at(self, offset: int) -> int:
        return 1

    def path(self) -> str:
        return self._lines.file.path

    def pragma(self, text: str) -> None:
        pass


def _assignments(fragment: Fragment, base: int) -> list[_Assignment]:
    """Those of a file and its includes in order, each with its offset in the preprocessed text."""
    starts = [*fragment.starts, fragment.length]
    steps = [(index, [(base + starts[index], name, macro)]) for index, name, macro in fragment.assignments]
    for index, part in enumerate(fragment.parts):
        if isinstance(part, Included):
            steps.append((index, _assignments(part.fragment, base + starts[index])))
    return [assignment for _, found in sorted(steps, key=lambda step: step[0]) for assignment in found]
