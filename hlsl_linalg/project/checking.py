"""One file, its settings and a checker give the final diagnostics. The command and the server both come here."""

from collections.abc import Callable
from dataclasses import dataclass, field

from hlsl_linalg.analysis import Analysis, Checker
from hlsl_linalg.project.settings import REVISIONS, Settings
from hlsl_linalg.project.variants import Variant, merge, naming_variants, variants_of
from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.files import Loader, SourceFile

Visitor = Callable[[Analysis, Variant], object]


@dataclass(slots=True)
class Checked:
    api: str
    diagnostics: list[Diagnostic] = field(default_factory=list)
    variants: dict[Diagnostic, tuple[str, ...]] = field(default_factory=dict)
    dependencies: dict[str, SourceFile | None] = field(default_factory=dict)


class FileChecker:
    def __init__(self, loader: Loader) -> None:
        self._checker = Checker(loader)

    def check(self, file: SourceFile, settings: Settings, visit: Visitor | None = None) -> Checked:
        checked = Checked(settings.api or REVISIONS[0])
        variants = variants_of(settings, checked.api)
        found = []
        for variant in variants:
            analysis = self._checker.analyse(file, variant.options)
            checked.dependencies |= analysis.dependencies
            found.append(analysis.diagnostics)
            if visit:
                visit(analysis, variant)
        checked.diagnostics = [naming_variants(merged, variants) for merged in merge(found)]
        return checked
