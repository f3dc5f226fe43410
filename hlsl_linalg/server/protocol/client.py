"""What the editor has declared that it understands."""

from typing import Any

from hlsl_linalg.server.protocol.positions import ENCODINGS, Positions
from hlsl_linalg.server.protocol.transport import Output, member


class Client:
    def __init__(self, capabilities: object, output: Output) -> None:
        self._capabilities = capabilities
        self.output = output
        offered = self.declares("general.positionEncodings") or ()
        self.positions = Positions(next((each for each in offered if each in ENCODINGS), "utf-16"))
        self.takes_action_literals = bool(self.declares("textDocument.codeAction.codeActionLiteralSupport"))

    def declares(self, capability: str) -> Any:
        """Its value, or None."""
        return member(self._capabilities, *capability.split("."))
