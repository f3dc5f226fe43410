"""Whether a fix is right for every build of its shader, and not just for the compilation that asked for it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from hlsl_linalg.analysis import Checker
from hlsl_linalg.project.running.variants import Merged, Variant
from hlsl_linalg.source.diagnostics import Diagnostic, Fix
from hlsl_linalg.source.files import SourceFile
from hlsl_linalg.source.options import Options

Position = tuple[str, int]
"""A path and an offset."""

_MOST_OTHER_BUILDS = 32


def compiled(
    checker: Checker, file: SourceFile, builds: Iterable[Options], positions: Iterable[Position]
) -> set[Position]:
    """Those of the positions that the preprocessor lets through in any of the builds."""
    wanted = set(positions)
    unseen = set(wanted)
    for options in builds:
        if not unseen:
            break
        parsed = checker.frontend.parse(file, options, always=True)
        if parsed.unit is None:
            return wanted
        files = {each.path: each for each in (file, *parsed.includes)}
        unseen -= {(path, at) for path, at in unseen if path in files and parsed.unit.offsets(files[path], at)}
    return wanted - unseen


def uncertain_fixes(
    checker: Checker,
    files: Sequence[SourceFile],
    variants: Sequence[Variant],
    findings: Iterable[Merged],
    varied: Iterable[str],
) -> set[Fix]:
    """Those whose text some build compiles without asking for the same change.

    `files` are the shader and its includes. The `varied` macros have no values but those of the variants.
    """
    uncertain: set[Fix] = set()
    by_build: dict[Options, set[Fix]] = {}
    for merged in findings:
        if (fix := merged.first.fix) is None:
            continue
        differs = any(other.fix is None or other.fix.edits != fix.edits for other in merged.said.values())
        silent = (variant.options for index, variant in enumerate(variants) if index not in merged.said)
        if differs or compiled(checker, files[0], silent, _positions(fix)):
            uncertain.add(fix)
        # Moving arguments about is right whatever their values are.
        elif merged.first.rule != "other-revision":
            by_build.setdefault(variants[next(iter(merged.said))].options, set()).add(fix)

    for options, fixes in by_build.items():
        builds = list(_other_builds(files, options, set(varied)))
        if len(builds) > _MOST_OTHER_BUILDS:
            uncertain |= fixes
        for build in builds:
            if fixes <= uncertain:
                break
            unasked = fixes - {each.fix for each in checker.analyse(files[0], build).diagnostics}
            seen = compiled(checker, files[0], [build], [at for fix in unasked for at in _positions(fix)])
            uncertain |= {fix for fix in unasked if not seen.isdisjoint(_positions(fix))}
    return uncertain


def without_fix(diagnostic: Diagnostic, remark: str = "") -> Diagnostic:
    assert diagnostic.fix
    return replace(diagnostic, fix=None, help=(diagnostic.help or diagnostic.fix.title) + remark)


def _positions(fix: Fix) -> list[Position]:
    return [(edit.span.file.path, edit.span.start) for edit in fix.edits]


def _other_builds(files: Sequence[SourceFile], options: Options, varied: set[str]) -> Iterator[Options]:
    """One for each macro that `-D` sets or an `#if` tests, in which that macro is different."""
    text = "\n".join(file.text for file in files)
    conditions = re.findall(r"(?m)^[ \t]*#[ \t]*(?:el)?if(?:n?def)?\b((?:\\\r?\n|[^\n/])*)", text)
    given = dict(options.defines)
    defaults = dict(re.findall(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)([^\n/]*)", text)[::-1])
    for name in dict.fromkeys([*given, *re.findall(r"\b(?!__|defined\b)[^\W\d]\w*", " ".join(conditions))]):
        value = given.get(name, defaults.get(name, "0")).strip()
        # One without a value is an include guard.
        if name in varied or not (value or name in given):
            continue
        others = tuple(define for define in options.defines if define[0] != name)
        if name in given and value in ("", "1"):
            yield replace(options, defines=others)
        else:
            number = re.fullmatch(r"([1-9]\d*)([uU]?)", value)
            other = "0" if value == "1" else f"{2 * int(number[1])}{number[2]}" if number else "1"
            yield replace(options, defines=(*others, (name, other)))
