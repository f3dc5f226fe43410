"""Why a shader cannot be executed as it was asked for."""

from collections.abc import Collection

from hlsl_linalg.ir import tree

Node = tree.Expression | tree.Statement | tree.Variable | tree.Function
"""Whatever has an extent in the unit."""


class RefusalError(Exception):
    """The message names the cause. `misspelt` is a name that was given, with those that it may have meant."""

    def __init__(
        self, message: str, node: Node | None = None, misspelt: tuple[str, Collection[str]] = ("", ())
    ) -> None:
        super().__init__(message)
        self.node = node
        self.misspelt = misspelt


def unsupported(what: str, node: Node | None) -> RefusalError:
    return RefusalError(f"cannot execute {what}", node)
