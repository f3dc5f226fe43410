"""Marks for the tests that not every system can run."""

import os
import tempfile

import pytest


def _can_link():
    """Windows needs a privilege for it, and Wine only pretends."""
    with tempfile.TemporaryDirectory() as folder:
        link = os.path.join(folder, "link")
        try:
            os.symlink("target", link)
        except OSError:
            return False
        return os.path.islink(link)


needs_links = pytest.mark.skipif(not _can_link(), reason="needs symbolic links")
needs_windows = pytest.mark.skipif(os.name != "nt", reason="needs Windows")
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")
