"use strict";

const os = require("node:os");
const vscode = require("vscode");
const { ExecuteCommandRequest, LanguageClient } = require("vscode-languageclient/node");
const { findServer } = require("./find-server");

const SECTION = "hlslLinalg";
const SHADERS = "**/*.{hlsl,hlsli,fx,fxh,usf,ush,compute}";

let client;
let watcher;
let lastRestart = Promise.resolve();

async function start() {
  const settings = vscode.workspace.getConfiguration(SECTION);
  const setting = settings.get("path").trim();
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  const command = findServer({
    setting,
    folders: vscode.workspace.isTrusted ? folders : [],
    searchPath: process.env.PATH ?? "",
    home: os.homedir(),
  });
  if (!command) {
    explainMissing(setting);
    return;
  }
  client = new LanguageClient(
    SECTION,
    "HLSL linalg",
    { command, args: ["server", ...settings.get("arguments")] },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "hlsl" })),
      synchronize: { fileEvents: watcher },
    },
  );
  await client.start();
}

async function stop() {
  const stopping = client;
  client = undefined;
  if (stopping?.isRunning()) {
    await stopping.dispose();
  }
}

/** One at a time. The client itself reports a server that fails to start or to stop. */
function restart() {
  const ignore = () => {};
  lastRestart = lastRestart.then(stop).catch(ignore).then(start).catch(ignore);
  return lastRestart;
}

async function explainMissing(setting) {
  const cause = setting ? `The setting ${SECTION}.path names no program.` : "The hlsl-linalg program was not found.";
  const remedy = 'To install it, run "uv tool install ." or "pipx install ." in a checkout of hlsl-linalg.';
  const choice = await vscode.window.showErrorMessage(`${cause} ${remedy}`, "Try Again", "Set Its Path");
  if (choice === "Try Again") {
    await restart();
  } else if (choice) {
    await vscode.commands.executeCommand("workbench.action.openSettings", `${SECTION}.path`);
  }
}

async function showDxil(editor) {
  await (client ? lastRestart : restart());
  const uri = client?.code2ProtocolConverter.asUri(editor.document.uri);
  // The server writes the listing, and asks for it to be opened.
  await client?.sendRequest(ExecuteCommandRequest.type, { command: "hlsl-linalg.showDxil", arguments: [uri] });
}

function activate(context) {
  watcher = vscode.workspace.createFileSystemWatcher(SHADERS);
  context.subscriptions.push(
    watcher,
    vscode.commands.registerCommand(`${SECTION}.restart`, restart),
    vscode.commands.registerCommand(`${SECTION}.showDxil`, () => {
      const editor = vscode.window.activeTextEditor;
      return editor && showDxil(editor);
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration(SECTION) && restart()),
  );
  return restart();
}

module.exports = { activate, deactivate: stop };
