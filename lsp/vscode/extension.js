"use strict";

const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const vscode = require("vscode");
const { ExecuteCommandRequest, LanguageClient } = require("vscode-languageclient/node");
const { NoPython, findPython } = require("./find-python");
const { findServer } = require("./find-server");
const { OwnServer, run } = require("./own-server");

const SECTION = "hlslLinalg";
const TITLE = "HLSL linalg";
const SHADERS = "**/*.{hlsl,hlsli,fx,fxh,usf,ush,compute}";
const PATIENCE_MILLISECONDS = 20_000;

let client;
let watcher;
let output;
let ownServer;
let settingUp;
let lastRestart = Promise.resolve();

async function start() {
  const settings = vscode.workspace.getConfiguration(SECTION);
  const setting = settings.get("path").trim();
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  const found = findServer({
    setting,
    folders: vscode.workspace.isTrusted ? folders : [],
    searchPath: process.env.PATH ?? "",
    home: os.homedir(),
  });
  const command = found ?? (setting ? undefined : ownServer.program());
  if (!command) {
    offerSetUp(setting);
    return;
  }
  client = new LanguageClient(
    SECTION,
    TITLE,
    { command, args: ["server", ...settings.get("arguments")] },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "hlsl" })),
      outputChannel: output,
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

/** `choices` has what each button does. */
async function ask(show, message, choices) {
  await choices[await show(message, ...Object.keys(choices))]?.();
}

function openSetting(name) {
  return () => vscode.commands.executeCommand("workbench.action.openSettings", `${SECTION}.${name}`);
}

function offerSetUp(setting) {
  if (setting) {
    const message = `The setting ${SECTION}.path names no program.`;
    return ask(vscode.window.showErrorMessage, message, { "Open Settings": openSetting("path") });
  }
  if (ownServer.readRecord()) {
    // The user agreed before. Since then the extension has been updated, or that Python removed.
    return setUp();
  }
  const message =
    `${TITLE} needs its checker. Set it up in the extension's own storage? ` +
    "That takes Python 3.11 or later, and pip downloads about 70 MB.";
  return ask(vscode.window.showInformationMessage, message, { "Set Up": setUp, "Use My Own": openSetting("path") });
}

function setUp() {
  const options = { location: vscode.ProgressLocation.Notification, title: TITLE, cancellable: true };
  settingUp ??= vscode.window.withProgress(options, install).then(() => (settingUp = undefined));
  return settingUp;
}

async function install(progress, cancellation) {
  const aborter = new AbortController();
  const { signal } = aborter;
  cancellation.onCancellationRequested(() => aborter.abort());
  try {
    progress.report({ message: "looking for Python" });
    const python = await findPython({
      setting: vscode.workspace.getConfiguration(SECTION).get("python").trim(),
      platform: process.platform,
      env: process.env,
      home: os.homedir(),
      // Not in the workspace, where Python would look for modules.
      run: (program, args) => run(program, args, { signal, cwd: __dirname, timeout: PATIENCE_MILLISECONDS }),
    });
    progress.report({ message: `setting up the checker with ${python}` });
    await ownServer.setUp(python, { signal, log: (text) => output.append(text) });
    restart();
  } catch (error) {
    if (!signal.aborted) {
      explainFailure(error);
    }
  }
}

function explainFailure(error) {
  if (!(error instanceof NoPython)) {
    const choices = { "Try Again": setUp, "Show Log": () => output.show() };
    return ask(vscode.window.showErrorMessage, `${TITLE} could not set up its checker: ${error.message}`, choices);
  }
  return ask(vscode.window.showErrorMessage, error.message, {
    "Get Python": () => vscode.env.openExternal(vscode.Uri.parse("https://www.python.org/downloads/")),
    "Choose a Python": openSetting("python"),
    "Try Again": setUp,
  });
}

async function showDxil(editor) {
  await (client ? lastRestart : restart());
  const uri = client?.code2ProtocolConverter.asUri(editor.document.uri);
  // The server writes the listing, and asks for it to be opened.
  await client?.sendRequest(ExecuteCommandRequest.type, { command: "hlsl-linalg.showDxil", arguments: [uri] });
}

function activate(context) {
  const wheels = context.asAbsolutePath("dist");
  ownServer = new OwnServer(path.join(wheels, fs.readdirSync(wheels)[0]), context.globalStorageUri.fsPath);
  output = vscode.window.createOutputChannel(TITLE);
  watcher = vscode.workspace.createFileSystemWatcher(SHADERS);
  context.subscriptions.push(
    output,
    watcher,
    vscode.commands.registerCommand(`${SECTION}.setUp`, setUp),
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
