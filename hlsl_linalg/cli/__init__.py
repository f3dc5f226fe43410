"""The `hlsl-linalg` command. Each subcommand is the function of its name in the module of its name."""

import io
import os
import sys
from importlib import import_module

from hlsl_linalg.project import collector

COMMANDS = {
    "check": "Diagnose shader files and folders.",
    "dxil": "Show the DXIL calls that each entry point should lower to.",
    "requirements": "Show what each entry point needs of a device and its host, and what it costs.",
    "header": "Write a header from the model, or hold a header or proposal against it.",
    "spec": "Print the model of the API, or the differences between revisions.",
    "explain": "Explain a rule, or list the rules.",
    "server": "Run the language server, for editors.",
}


def main() -> None:
    collector.collect_rarely()
    # A stream that the caller has closed is None.
    sys.stdout, sys.stderr = (stream or io.TextIOWrapper(io.BytesIO()) for stream in (sys.stdout, sys.stderr))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # On Windows, a pipe or a file would get the legacy code page.
            stream.reconfigure(
                encoding=None if os.environ.get("PYTHONIOENCODING") else "utf-8", errors="backslashreplace"
            )
    try:
        status = run_command(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    except Exception as error:
        from hlsl_linalg.project.running.reports import describe

        cause = error if isinstance(error, OSError) else f"internal error: {describe(error)}"
        print(f"error: {cause}", file=sys.stderr)
        status = 2
    collector.keep_everything()
    sys.exit(status)


def run_command(arguments: list[str]) -> int:
    """Run a command line and return its exit status."""
    # Imported here, where Ctrl-C is already handled.
    import typer

    from hlsl_linalg.cli.output.console import complain
    from hlsl_linalg.cli.parsing import Command, ShaderCommand
    from hlsl_linalg.project.errors import UserError

    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    program = "hlsl-linalg"
    if arguments and arguments[0] in COMMANDS:
        name, *arguments = arguments
        function = getattr(import_module(f"{__name__}.{name}"), name)
        app.command(cls=ShaderCommand if hasattr(function, "reads_shaders") else Command)(function)
        program += f" {name}"
    else:
        from hlsl_linalg.cli.overview import overview

        app.callback(no_args_is_help=True)(overview)
        for name, summary in COMMANDS.items():
            app.command(name, help=summary, short_help=summary)(lambda: None)
    try:
        typer.main.get_command(app).main(arguments, program)
    except UserError as error:
        complain(str(error))
        return 2
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0
