"""How the preprocessor and the parser give up on a piece of text."""

from hlsl_linalg.syntax.limits import NESTING


class Fault(Exception):
    """A mistake, placed in whatever text was being read."""

    def __init__(self, rule: str, message: str, start: int, end: int, help: str = "") -> None:
        super().__init__(message)
        self.rule = rule
        self.message = message
        self.start = start
        self.end = end
        self.help = help

    @property
    def is_limit(self) -> bool:
        return self.rule == "limit-exceeded"


def past_limit(message: str, start: int, end: int) -> Fault:
    return Fault("limit-exceeded", message, start, end)


def nested_too_deeply(what: str, start: int, end: int) -> Fault:
    return past_limit(f"{what} are nested more than {NESTING:,} deep", start, end)
