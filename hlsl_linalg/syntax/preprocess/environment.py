"""The macros in force, and which of them each open file has read and changed.

An included file's output is reused wherever the macros that it read are the same. Other state that can change the
output (`#pragma once`, `__COUNTER__`) is held as macros with names that cannot be spelled.
"""

from collections.abc import Iterable

from hlsl_linalg.syntax.preprocess.macros import Macro


class Effects:
    """What one file, with those that it includes, needs of the macros, and what it does to them."""

    def __init__(self) -> None:
        self.needed: dict[str, Macro] = {}
        self.absent: set[str] = set()
        """Names that were read, or stand in its text, and were no macros when it was entered."""
        self.defined: dict[str, Macro] = {}
        self.undefined: set[str] = set()


class _Journal:
    def __init__(self) -> None:
        self.read: set[str] = set()
        self.before: dict[str, Macro | None] = {}


class Environment:
    def __init__(self, macros: dict[str, Macro]) -> None:
        self.macros = macros
        self._journals: list[_Journal] = []

    def get(self, name: str) -> Macro | None:
        if self._journals:
            self._journals[-1].read.add(name)
        return self.macros.get(name)

    def note_read(self, names: Iterable[str]) -> None:
        if self._journals:
            self._journals[-1].read.update(names)

    def assign(self, name: str, macro: Macro | None) -> None:
        if self._journals:
            self._journals[-1].before.setdefault(name, self.macros.get(name))
        if macro is None:
            self.macros.pop(name, None)
        else:
            self.macros[name] = macro

    def enter(self) -> None:
        self._journals.append(_Journal())

    def leave(self) -> Effects:
        journal = self._journals.pop()
        effects = Effects()
        for name in (self.macros.keys() & journal.read).difference(journal.before):
            effects.needed[name] = self.macros[name]
        for name, before in journal.before.items():
            if before is not None and name in journal.read:
                effects.needed[name] = before
            if name in self.macros:
                effects.defined[name] = self.macros[name]
            else:
                effects.undefined.add(name)
        effects.absent = journal.read.difference(effects.needed)
        if self._journals:
            outer = self._journals[-1]
            outer.read |= journal.read
            for name, before in journal.before.items():
                outer.before.setdefault(name, before)
        return effects

    def match(self, effects: Effects) -> dict[Macro, Macro] | None:
        """None unless the file would do the same now. Else each macro that it read and an equal one has replaced."""
        replaced = {}
        for name, then in effects.needed.items():
            now = self.macros.get(name)
            if now is not then:
                if now is None or not now.means_the_same(then):
                    return None
                if name in effects.defined or name in effects.undefined:
                    # The file may use that same macro as its own definition too, and that is not to be replaced.
                    return None
                replaced[then] = now
        return replaced if self.macros.keys().isdisjoint(effects.absent) else None

    def replay(self, effects: Effects) -> None:
        if self._journals:
            journal = self._journals[-1]
            journal.read.update(effects.needed, effects.absent)
            for name in effects.defined:
                journal.before.setdefault(name, self.macros.get(name))
        self.macros.update(effects.defined)
        for name in effects.undefined:
            self.assign(name, None)
