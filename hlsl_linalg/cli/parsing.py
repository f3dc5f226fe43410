"""What typer's parser has to be taught: DXC's spellings, and a quick start."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, get_args, get_type_hints

import typer
from typer.core import TyperCommand, TyperOption

from hlsl_linalg.project.configuration.dxc import MEANINGFUL, canonical
from hlsl_linalg.project.errors import UserError

if TYPE_CHECKING:
    from hlsl_linalg.cli.shaders import ShaderCommand

PROGRAM = "hlsl-linalg"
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


class DxcCommand(Command):
    """Takes a DXC command line."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = [option for option in self.get_params(ctx) if isinstance(option, TyperOption)]
        own = {name: 0 if each.is_flag else each.nargs for each in options for name in each.opts + each.secondary_opts}
        groups = canonical(args, own)
        unlisted = [group for group in groups if group[0] in MEANINGFUL.keys() - own.keys()]
        ctx.params["unlisted"] = unlisted
        try:
            return super().parse_args(ctx, [word for group in groups if group not in unlisted for word in group])
        except typer.BadParameter as error:
            raise UserError(error.format_message()) from None


def new_application() -> typer.Typer:
    return typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )


def run_function(name: str, function: Callable[..., None], arguments: list[str], kind: type[Command] = Command) -> None:
    application = new_application()
    application.command(name, cls=kind)(function)
    typer.main.get_command(application).main(arguments, f"{PROGRAM} {name}")


def with_parameters_of(command: "ShaderCommand", run: Callable[..., None]) -> Callable[..., None]:
    """`run`, as a function that shows typer the shared options and the command's own."""
    parameters = [
        each.replace(kind=inspect.Parameter.KEYWORD_ONLY, annotation=_for_typer(each.annotation))
        for part in command.parts
        for each in list(inspect.signature(part, eval_str=True).parameters.values())[1:]
    ]

    def function(**values: object) -> None:
        run(**values)

    function.__doc__ = command.parts[-1].__doc__
    function.__annotations__ = {each.name: each.annotation for each in parameters}
    vars(function).update(__signature__=inspect.Signature(parameters))
    return function


def _for_typer(annotation: Any) -> Any:
    type, described = get_args(annotation)
    if not isinstance(described, tuple):
        return annotation
    name, metavar, help = described
    if name is None:
        return Annotated[type, typer.Argument(metavar=metavar, help=help)]
    return Annotated[type, typer.Option(name, metavar=metavar, help=help, show_default=False, hidden=not help)]
