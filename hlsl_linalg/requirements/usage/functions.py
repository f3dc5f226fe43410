"""The functions that a compiled module keeps, each with its own usage and that of everything it calls."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from hlsl_linalg.flow.facts import EntryFacts
from hlsl_linalg.flow.interpreter.entry import interpret
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import Call, Constant, Entry, Function
from hlsl_linalg.ir.walk import expressions_in
from hlsl_linalg.requirements.usage.collection import Usage
from hlsl_linalg.requirements.usage.layouts import Tracer, home_of
from hlsl_linalg.source.options import Options
from hlsl_linalg.source.structs import struct


@struct
class Kept:
    """A function that is not inlined away."""

    entry: Entry
    usage: Usage
    facts: EntryFacts | None = None
    """A `[noinline]` function has none: it is seen through its callers."""
    role: Literal["entry", "export", "noinline"] = "noinline"

    @classmethod
    def root(cls, entry: Entry, usage: Usage, facts: EntryFacts | None) -> "Kept":
        return cls(entry, usage, facts, "export" if entry.is_export else "entry")


def kept_functions(entries: list[EntryFacts], options: Options) -> list[Kept]:
    """The entry points and exports, and the `[noinline]` functions on their way to linalg, in the module's order."""
    if options.stage != "lib" and len(entries) > 1:
        # Each is compiled on its own, so what one passes to a function says nothing about another's copy of it.
        return [kept for facts in entries for kept in kept_functions([facts], options)]
    module = _Module(options)
    for facts in entries:
        module.add(facts)
    module.generalise()
    roots = {facts.entry.function: facts for facts in entries}
    kept = [Kept.root(facts.entry, module.usage_of(function), facts) for function, facts in roots.items()]
    if options.stage == "lib":
        kept += [Kept(Entry(each, None), module.usage_of(each)) for each in module.sites if each not in roots]
    return sorted(kept, key=lambda each: module.position(each.entry.function))


class _Module:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._own: dict[Function, Usage] = {}
        self._callees: dict[Function, dict[Function, None]] = {}
        self.sites: dict[Function, dict[Call, None]] = {}
        """The calls of each `[noinline]` function."""

    def add(self, facts: EntryFacts, original: Function | None = None) -> None:
        """`original` is the function for which the entry of `facts` stands in."""
        root, tracer = facts.entry.function, Tracer(facts)
        for call in facts.calls:
            home = home_of(call, facts)
            self._own.setdefault(original if original and home is root else home, Usage()).add(call, tracer)
        if any(function.is_noinline for function in facts.functions):
            self._find_sites(facts, original or root)

    def _find_sites(self, facts: EntryFacts, outermost: Function) -> None:
        pending = [(facts.entry.function, outermost)]
        seen = set(pending)
        while pending:
            function, home = pending.pop()
            for site in [node for node in expressions_in(function.body() or ()) if isinstance(node, Call)]:
                callee = site.function
                if callee.uses_linalg and callee in facts.functions:
                    if callee.is_noinline:
                        self.sites.setdefault(callee, {})[site] = None
                        self._callees.setdefault(home, {})[callee] = None
                    step = callee, callee if callee.is_noinline else home
                    pending += [] if step in seen else [step]
                    seen.add(step)

    def generalise(self) -> None:
        """One body serves all of a function's calls, so only a constant on which they agree can fold its branches."""
        for function, sites in list(self.sites.items()):
            if len(sites) > 1 and function.parameters:
                stand_in = replace(function, typed_body=(*_agreed(function, list(sites)), *(function.body() or ())))
                self.add(interpret(Entry(stand_in, None, is_export=True), self._options), function)

    def usage_of(self, function: Function) -> Usage:
        usage, reached = Usage(), [function]
        for each in reached:
            usage.extend(self._own.get(each, Usage()))
            reached += [callee for callee in self._callees.get(each, ()) if callee not in reached]
        return usage

    def position(self, function: Function) -> int:
        """A function enters the module where it is defined or first called; a template's instance only there."""
        calls = [site.start for site in self.sites.get(function, ())]
        return min(calls if calls and function.is_instance else [function.start, *calls])


def _agreed(function: Function, sites: list[Call]) -> Iterator[tree.Declare]:
    for parameter, *arguments in zip(function.parameters, *(site.arguments for site in sites), strict=True):
        values = {each.value if isinstance(each, Constant) else None for each in arguments}
        if len(values) == 1 and None not in values:
            yield tree.Declare(parameter.start, parameter.end, parameter, arguments[0])
