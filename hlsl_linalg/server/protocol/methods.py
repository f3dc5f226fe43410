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
PUBLISH_DIAGNOSTICS = "textDocument/publishDiagnostics"

SHOW_DXIL = f"{NAME}.showDxil"
APPLY_EDIT = f"{NAME}.applyEdit"
QUICK_FIX = "quickfix"
FIX_ALL = f"source.fixAll.{NAME}"

ASKED_AFTER_EVERY_EDIT = ("textDocument/inlayHint", "textDocument/codeAction")
"""An editor sends these by itself, for each document in view."""
REQUESTS = (
    "textDocument/hover",
    "textDocument/definition",
    "textDocument/completion",
    "textDocument/signatureHelp",
    "workspace/executeCommand",
    *ASKED_AFTER_EVERY_EDIT,
)
_INCREMENTAL = 2


def capabilities(encoding: str, takes_action_literals: bool) -> Json:
    return {
        "positionEncoding": encoding,
        "textDocumentSync": {"openClose": True, "change": _INCREMENTAL, "save": True},
        "hoverProvider": True,
        "definitionProvider": True,
        "completionProvider": {"triggerCharacters": [".", ":", "<", "/"]},
        "signatureHelpProvider": {"triggerCharacters": ["(", "<", ","]},
        "inlayHintProvider": True,
        "codeActionProvider": {"codeActionKinds": [QUICK_FIX, FIX_ALL]} if takes_action_literals else True,
        "executeCommandProvider": {"commands": [SHOW_DXIL, APPLY_EDIT]},
        "workspace": {"workspaceFolders": {"supported": True, "changeNotifications": True}},
    }
