"""Runs a command that reads shaders.

Importing typer takes longer than all the rest of a `check` that the cache answers. So the cache also keeps what typer
made of each command line.
"""

from collections.abc import Callable
from itertools import pairwise

from hlsl_linalg.cli.shaders import ShaderCommand
from hlsl_linalg.project.configuration.dxc import expand_response_files
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.disk import DiskLoader


def run_shader_command(name: str, command: ShaderCommand, arguments: list[str]) -> None:
    """Prints the JSON that was asked for even if it cannot start."""
    try:
        arguments = expand_response_files(arguments)
        if name == "check" and "--no-cache" not in arguments:
            _run_with_cache(name, command, arguments)
        else:
            _parse_and_run(name, command, arguments, command)
    except UserError:
        if "--format=json" in arguments or ("--format", "json") in pairwise(arguments):
            print("[]")
        raise


def _run_with_cache(name: str, command: ShaderCommand, arguments: list[str]) -> None:
    from hlsl_linalg.project.running.cache import Cache, user_cache_folder

    cache, key = Cache(user_cache_folder(), DiskLoader()), f"command line {arguments!r}"

    def remember_and_run(**values: object) -> None:
        cache.remember(key, values)
        command(**values)

    if (values := cache.recall(key)) is None:
        _parse_and_run(name, command, arguments, remember_and_run)
    else:
        command(**values)


def _parse_and_run(name: str, command: ShaderCommand, arguments: list[str], run: Callable[..., None]) -> None:
    from hlsl_linalg.cli.parsing import DxcCommand, run_function, with_parameters_of

    run_function(name, with_parameters_of(command, run), arguments, DxcCommand)
