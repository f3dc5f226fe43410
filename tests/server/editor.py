"""An editor in miniature, on pytest-lsp's client. In the texts that it is given, `$` marks the cursor."""

import asyncio
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from textwrap import dedent

from lsprotocol import types as lsp
from pygls.protocol import default_converter
from pygls.uris import from_fs_path, to_fs_path
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "hlsl_linalg", "server"]
PATIENCE_SECONDS = 30

HEAD = """\
#include <dx/linalg.h>
using namespace dx::linalg;
ByteAddressBuffer In; RWByteAddressBuffer Out; groupshared half Shared[1024];
using A = Matrix<ComponentType::F16, 16, 32, MatrixUse::A, MatrixScope::Wave>;
using B = Matrix<ComponentType::F16, 32, 8, MatrixUse::B, MatrixScope::Wave>;
using Sum = Matrix<ComponentType::F32, 16, 8, MatrixUse::Accumulator, MatrixScope::Wave>;
using Weights = Matrix<ComponentType::F16, 8, 32, MatrixUse::A, MatrixScope::Thread>;
"""


def kernel(*statements, before=""):
    """`a`, `b` and `sum` are ready to use."""
    start = "A a = A::Splat(1); B b = B::Splat(1); Sum sum = Sum::Splat(0);"
    body = "".join(f"  {line}\n" for line in (start, *statements))
    return f"{HEAD}{dedent(before)}\n[numthreads(32, 1, 1)]\nvoid main(uint3 group : SV_GroupID) {{\n{body}}}\n"


def store(stride=32, offset=0):
    """Gives `stride-too-small` below 32."""
    return f"sum.Store(Out, {offset}, {stride}, MatrixLayout::RowMajor);"


def environment(cache):
    return os.environ | {"HLSL_LINALG_CACHE_DIR": str(cache), "PYTHONPATH": str(ROOT)}


class Editor:
    def __init__(self, root, encoding):
        self.folder = root
        self.texts = {}
        self.published = {}
        self.hint_refreshes = 0
        self._versions = {}
        self._codec = {"utf-8": "utf-8", "utf-16": "utf-16-le"}[encoding]
        self._loop = asyncio.new_event_loop()
        config = ClientServerConfig(COMMAND, client_factory=self._make_client, server_env=environment(root / ".cache"))
        self.client = self.run(config.start())
        capabilities = client_capabilities("neovim@v0.11.0")
        capabilities.general.position_encodings = [encoding]
        params = lsp.InitializeParams(capabilities, workspace_folders=self._folders())
        result = self.run(self.client.initialize_session(params))
        assert result.capabilities.position_encoding == encoding

    def _folders(self):
        return [lsp.WorkspaceFolder(self.folder.as_uri(), "project")]

    def move_to(self, folder):
        old, self.folder = self._folders(), folder
        folder.mkdir()
        event = lsp.WorkspaceFoldersChangeEvent(self._folders(), old)
        self._notify(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, lsp.DidChangeWorkspaceFoldersParams(event))

    def _make_client(self):
        def published(params):
            self.published[params.uri] = params

        def refresh(params):
            self.hint_refreshes += 1

        client = LanguageClient(converter_factory=default_converter)
        own = {lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: published, lsp.WORKSPACE_INLAY_HINT_REFRESH: refresh}
        register_lsp_features(client, DEFAULT_CLIENT_FEATURES | own)
        return client

    def run(self, awaitable):
        return self._loop.run_until_complete(asyncio.wait_for(awaitable, PATIENCE_SECONDS))

    def stop(self):
        self.run(self.client.shutdown_session())
        self.run(self.client.stop())
        self._loop.close()

    def _notify(self, method, params):
        async def send():
            self.client.protocol.notify(method, params)

        self.run(send())

    def request(self, method, params):
        async def send():
            return await self.client.protocol.send_request_async(method, params)

        return self.run(send())

    def until(self, condition):
        async def wait():
            while not condition():
                await asyncio.sleep(0.001)

        self.run(wait())

    def uri(self, name):
        return name if ":" in name else from_fs_path(str(self.folder / name))

    def write(self, files, *, tell=True):
        """Change files on disk; None removes one."""
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                self.until(lambda path=path: _removes(path))
            else:
                path.write_bytes(text if isinstance(text, bytes) else text.encode())
        events = [lsp.FileEvent(self.uri(name), lsp.FileChangeType.Changed) for name in files]
        if tell:
            self._notify(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, lsp.DidChangeWatchedFilesParams(events))

    def open(self, text=None, name="main.hlsl"):
        """Gives the position of the cursor. Without a text, the file is read from disk."""
        uri = self.uri(name)
        text = (self.folder / name).read_bytes().decode() if text is None else text
        if uri in self.texts:
            self.close(name)
        self.texts[uri] = text.replace("$", "")
        self._versions[uri] = self._versions.get(uri, 0) + 1
        item = lsp.TextDocumentItem(uri, "hlsl", self._versions[uri], self.texts[uri])
        self._notify(lsp.TEXT_DOCUMENT_DID_OPEN, lsp.DidOpenTextDocumentParams(item))
        return self.position(text, max(text.find("$"), 0))

    def close(self, name="main.hlsl"):
        del self.texts[self.uri(name)]
        self._notify(lsp.TEXT_DOCUMENT_DID_CLOSE, lsp.DidCloseTextDocumentParams(self._identifier(name)))

    def save(self, name="main.hlsl"):
        self._notify(lsp.TEXT_DOCUMENT_DID_SAVE, lsp.DidSaveTextDocumentParams(self._identifier(name)))

    def edit(self, start, end, new, name="main.hlsl"):
        uri = self.uri(name)
        text = self.texts[uri]
        place = lsp.Range(self.position(text, start), self.position(text, end))
        self.texts[uri] = text[:start] + new + text[end:]
        self._versions[uri] += 1
        document = lsp.VersionedTextDocumentIdentifier(self._versions[uri], uri)
        changes = [lsp.TextDocumentContentChangePartial(place, new)]
        self._notify(lsp.TEXT_DOCUMENT_DID_CHANGE, lsp.DidChangeTextDocumentParams(document, changes))

    def replace(self, old, new, name="main.hlsl"):
        start = self.texts[self.uri(name)].index(old)
        self.edit(start, start + len(old), new, name)

    def position(self, text, offset):
        *above, line = re.split(r"\r\n?|\n", text[:offset])
        return lsp.Position(len(above), len(line.encode(self._codec)) // len("a".encode(self._codec)))

    def offset(self, text, position):
        start = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text))][position.line]
        units = text[start:].encode(self._codec)[: position.character * len("a".encode(self._codec))]
        return start + len(units.decode(self._codec))

    def text_at(self, range, name="main.hlsl", *, to_line_end=False):
        uri = self.uri(name)
        text = self.texts[uri] if uri in self.texts else Path(to_fs_path(uri)).read_bytes().decode()
        start, end = self.offset(text, range.start), self.offset(text, range.end)
        return text[start:].splitlines()[0] if to_line_end else text[start:end]

    def diagnostics(self, name="main.hlsl"):
        """Those of the present version."""
        uri = self.uri(name)
        self.until(lambda: uri in self.published and self.published[uri].version == self._versions[uri])
        return list(self.published[uri].diagnostics)

    def rules(self, name="main.hlsl"):
        return [each.code for each in self.diagnostics(name)]

    def await_rules(self, rules, name="main.hlsl"):
        """For a change that does not come from the document itself."""
        self.until(lambda: self.uri(name) in self.published and self._codes(name) == rules)

    def _codes(self, name):
        return [each.code for each in self.published[self.uri(name)].diagnostics]

    def _identifier(self, name):
        return lsp.TextDocumentIdentifier(self.uri(name))

    def ask(self, method, position, name="main.hlsl"):
        return self.request(method, lsp.METHOD_TO_TYPES[method][2](self._identifier(name), position))

    def hover(self, text, name="main.hlsl"):
        found = self.ask(lsp.TEXT_DOCUMENT_HOVER, self.open(text, name), name)
        return found and found.contents.value

    def complete(self, text, name="main.hlsl"):
        """The names, without the snippets that follow them."""
        return [re.split("[<(]", item.text_edit.new_text)[0] for item in self.items(text, name).values()]

    def items(self, text, name="main.hlsl"):
        return {item.label: item for item in self.ask(lsp.TEXT_DOCUMENT_COMPLETION, self.open(text, name), name)}

    def signatures(self, text):
        return self.ask(lsp.TEXT_DOCUMENT_SIGNATURE_HELP, self.open(text))

    def definitions(self, text):
        """Each as its file's name and the text from it to the end of its line."""
        found = self.ask(lsp.TEXT_DOCUMENT_DEFINITION, self.open(text)) or ()
        return [(each.uri.rpartition("/")[2], self.text_at(each.range, each.uri, to_line_end=True)) for each in found]

    def with_hints(self, name="main.hlsl"):
        """The text, with each hint in «»."""
        whole = lsp.Range(lsp.Position(0, 0), lsp.Position(100_000, 0))
        hints = self.request(lsp.TEXT_DOCUMENT_INLAY_HINT, lsp.InlayHintParams(self._identifier(name), whole))
        edits = [lsp.TextEdit(lsp.Range(hint.position, hint.position), f"«{hint.label}»") for hint in hints]
        return self._edited(self.texts[self.uri(name)], edits)

    def actions(self, name="main.hlsl", **context):
        """By title, at the first diagnostic."""
        found = self.diagnostics(name)
        place = found[0].range if found else lsp.Range(lsp.Position(0, 0), lsp.Position(0, 0))
        params = lsp.CodeActionParams(self._identifier(name), place, lsp.CodeActionContext(found[:1], **context))
        return {action.title: action for action in self.request(lsp.TEXT_DOCUMENT_CODE_ACTION, params)}

    def apply(self, action):
        for uri, edits in action.edit.changes.items():
            self.edit(0, len(self.texts[uri]), self._edited(self.texts[uri], edits), uri)

    def _edited(self, text, edits):
        spans = [(self.offset(text, e.range.start), self.offset(text, e.range.end), e.new_text) for e in edits]
        for start, end, new in sorted(spans, reverse=True):
            text = text[:start] + new + text[end:]
        return text


def _removes(path):
    """Windows refuses for the moment in which the server is reading the file."""
    with suppress(PermissionError, FileNotFoundError):
        path.unlink()
    return not path.exists()
