"""The methods of LSP that the server has. lsprotocol names them too, but takes longer to import than all the rest."""

from hlsl_linalg.server.protocol.transport import Json

NAME = "hlsl-linalg"

INITIALIZE = "initialize"
SHUTDOWN = "shutdown"
EXIT = "exit"
DID_OPEN = "textDocument/didOpen"
DID_CHANGE = "textDocument/didChange"
DID_SAVE = "textDocument/didSave"
DID_CLOSE = "textDocument/didClose"
DID_CHANGE_FILES = "workspace/didChangeWatchedFiles"
DID_CHANGE_CONFIGURATION = "workspace/didChangeConfiguration"
DID_CHANGE_FOLDERS = "workspace/didChangeWorkspaceFolders"
CANCEL_PROGRESS = "window/workDoneProgress/cancel"
TEST_ENDED = f"$/{NAME}/testEnded"
"""The server sends it to itself."""
PUBLISH_DIAGNOSTICS = "textDocument/publishDiagnostics"

SHOW_DXIL = f"{NAME}.showDxil"
APPLY_EDIT = f"{NAME}.applyEdit"
TEST = f"{NAME}.test"
CANCEL_TEST = f"{NAME}.cancelTest"
QUICK_FIX = "quickfix"
FIX_ALL = f"source.fixAll.{NAME}"

ASKED_AFTER_EVERY_EDIT = ("textDocument/inlayHint", "textDocument/codeAction", "textDocument/codeLens")
"""An editor sends these by itself, for each document in view."""
REQUESTS = (
    "textDocument/hover",
    "textDocument/definition",
    "textDocument/completion",
    "textDocument/signatureHelp",
    "workspace/executeCommand",
    *ASKED_AFTER_EVERY_EDIT,
)
TRIGGERS_IN_COMMENTS = (" ", "[")
"""In a comment, editors do not ask for completions as a word is typed."""
_INCREMENTAL = 2


def capabilities(encoding: str, takes_action_literals: bool) -> Json:
    return {
        "positionEncoding": encoding,
        "textDocumentSync": {"openClose": True, "change": _INCREMENTAL, "save": True},
        "hoverProvider": True,
        "definitionProvider": True,
        "completionProvider": {"triggerCharacters": [".", ":", "<", "/", *TRIGGERS_IN_COMMENTS]},
        "signatureHelpProvider": {"triggerCharacters": ["(", "<", ","]},
        "codeLensProvider": {},
        "inlayHintProvider": True,
        "codeActionProvider": {"codeActionKinds": [QUICK_FIX, FIX_ALL]} if takes_action_literals else True,
        "executeCommandProvider": {"commands": [SHOW_DXIL, APPLY_EDIT, TEST, CANCEL_TEST]},
        "workspace": {"workspaceFolders": {"supported": True, "changeNotifications": True}},
    }
