"""The `hlsl-linalg` command. Each subcommand is the function of its name in the module of its name."""

import io
import os
import sys
from importlib import import_module
from types import FunctionType

from hlsl_linalg.project import collector

COMMANDS = {
    "check": "Diagnose shader files and folders.",
    "test": "Run kernels against their contracts, at many sizes.",
    "run": "Execute a compute shader on the CPU, and watch every access.",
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
    from hlsl_linalg.cli.output.console import complain
    from hlsl_linalg.project.errors import UserError

    try:
        _dispatch(arguments)
    except UserError as error:
        complain(str(error))
        return 2
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


def _dispatch(arguments: list[str]) -> None:
    if not arguments or arguments[0] not in COMMANDS:
        from hlsl_linalg.cli.overview import run_overview

        return run_overview(arguments)
    name, *arguments = arguments
    function = getattr(import_module(f"{__name__}.{name}"), name)
    if isinstance(function, FunctionType):
        from hlsl_linalg.cli.parsing import run_function

        run_function(name, function, arguments)
    else:
        from hlsl_linalg.cli.dispatch import run_shader_command

        run_shader_command(name, function, arguments)
