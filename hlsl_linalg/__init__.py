"""A static checker for HLSL's `dx::linalg` API."""

from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["DxilCall", "Finding", "Place", "UserError", "check_file", "check_text", "dxil_calls"]
__all__ += ["Limits", "Run", "from_layout", "run", "test_file", "to_layout"]
_ELSEWHERE = dict.fromkeys(["Limits", "Run", "from_layout", "run", "to_layout"], "execution")
"""These bring NumPy with them."""
_ELSEWHERE["test_file"] = "testing.library"

if TYPE_CHECKING:
    from hlsl_linalg.execute.limits import Limits
    from hlsl_linalg.project.errors import UserError
    from hlsl_linalg.project.execution import Run, from_layout, run, to_layout
    from hlsl_linalg.project.findings import Finding, Place
    from hlsl_linalg.project.library import DxilCall, check_file, check_text, dxil_calls
    from hlsl_linalg.project.testing.library import test_file
else:

    def __getattr__(name: str) -> object:
        """Import on first use: every module of the package passes through here, the command's start included."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"{__name__}.project.{_ELSEWHERE.get(name, 'library')}"), name)
