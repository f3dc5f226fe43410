"""What typer's parser has to be taught: DXC's spellings, and a quick start."""

from itertools import pairwise
from typing import Any, get_type_hints

import typer
from typer.core import TyperCommand, TyperOption

from hlsl_linalg.project.configuration.dxc import MEANINGFUL, canonical, expand_response_files
from hlsl_linalg.project.errors import UserError

_PLAIN = (bool, str, str | None, list[str], list[str] | None)


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Pass text and switches on as they are: typer would import pydantic for them, which doubles start-up."""
        given, extra, _ = self.make_parser(ctx).parse_args(list(args))
        if extra or given.get("help") is True:
            return super().parse_args(ctx, args)
        hints = get_type_hints(self.callback)
        for parameter in self.params:
            value = given.get(parameter.name or "")
            if hints.get(parameter.name or "") not in _PLAIN or parameter.required or parameter.callback:
                parameter.handle_parse_result(ctx, given, [])
            elif isinstance(value, list | tuple):
                ctx.params[parameter.name] = list(value)
            else:
                ctx.params[parameter.name] = value if isinstance(value, bool | str) else parameter.default
        return []


class ShaderCommand(Command):
    """Takes a DXC command line, and prints the JSON that was asked for even if it cannot start."""

    _wants_json = False

    def main(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().main(*args, **kwargs)
        except UserError:
            if self._wants_json:
                print("[]")
            raise

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        self._wants_json = _asks_for_json(args)
        args = expand_response_files(args)
        self._wants_json = _asks_for_json(args)
        options = [option for option in self.get_params(ctx) if isinstance(option, TyperOption)]
        own = {name: 0 if each.is_flag else each.nargs for each in options for name in each.opts + each.secondary_opts}
        groups = canonical(args, own)
        unlisted = [group for group in groups if group[0] in MEANINGFUL.keys() - own.keys()]
        ctx.params["unlisted"] = unlisted
        try:
            return super().parse_args(ctx, [word for group in groups if group not in unlisted for word in group])
        except typer.BadParameter as error:
            raise UserError(error.format_message()) from None


def _asks_for_json(arguments: list[str]) -> bool:
    return "--format=json" in arguments or ("--format", "json") in pairwise(arguments)
