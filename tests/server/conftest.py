"""One server for each position encoding serves all tests, each in a folder of its own."""

from itertools import count

import pytest

from tests.server.editor import Editor
from tests.server.wire import Wire

_FOLDERS = count()


@pytest.fixture(scope="session")
def editors(tmp_path_factory):
    started = {}

    def editor_for(encoding):
        if encoding not in started:
            root = tmp_path_factory.mktemp("editor")
            started[encoding] = Editor(root, encoding), root
        return started[encoding]

    yield editor_for
    for editor, _ in started.values():
        editor.stop()


@pytest.fixture
def editor(editors, request):
    """Speaks UTF-16, unless the test is parametrised with another encoding."""
    editor, root = editors(getattr(request, "param", "utf-16"))
    editor.move_to(root / f"project {next(_FOLDERS)} é")
    yield editor
    for uri in list(editor.texts):
        editor.close(uri)


@pytest.fixture
def wire(tmp_path):
    """A server of its own, not yet initialized."""
    wire = Wire(tmp_path)
    yield wire
    assert "internal error" not in wire.stop()
