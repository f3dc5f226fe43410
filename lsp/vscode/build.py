"""Builds hlsl-linalg.vsix in this folder, with the project's wheel inside. It needs Node's npm on PATH."""

import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
PROJECT = FOLDER.parents[1]


def main() -> None:
    npm = shutil.which("npm")
    if npm is None:
        raise SystemExit("error: npm is not on PATH; install Node.js 20 or later")
    shutil.rmtree(FOLDER / "dist", ignore_errors=True)
    for command in (
        [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "dist", str(PROJECT)],
        [npm, "install", "--no-audit", "--no-fund", "--loglevel=error"],
        [npm, "run", "--silent", "package"],
    ):
        if subprocess.run(command, cwd=FOLDER).returncode:
            raise SystemExit(f"error: `{' '.join(command)}` failed")


if __name__ == "__main__":
    main()
