"""Where the paths count from that a code host is told."""

import os

from hlsl_linalg.project.files.paths import below, canonical_path, current_folder, repository_of
from hlsl_linalg.report.run import Run


def checkout_of(run: Run) -> str:
    """The repository's root, whatever folder the command was run in."""
    folders = [current_folder(), *(os.path.dirname(job.path) for job, _ in run.results[:1])]
    repository = next(filter(None, map(repository_of, folders)), None)
    if not (named := os.environ.get("GITHUB_WORKSPACE")):
        return repository or current_folder()
    workspace = canonical_path(named)
    # A repository in the workspace is either a submodule, or was checked out into a folder of its own.
    is_inside = repository and below(repository, workspace) != repository
    return repository if repository and is_inside and repository_of(workspace) != workspace else workspace
