"use strict";

const { execFile } = require("node:child_process");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

const IS_WINDOWS = process.platform === "win32";
// Windows moves what the Store's Python writes under AppData, so Python has to tell where the environment really is.
const CREATE = `
import json, os, sys, venv
venv.create(sys.argv[1], with_pip=True, symlinks=os.name != "nt")
print(json.dumps(os.path.dirname(os.path.realpath(os.path.join(sys.argv[1], "pyvenv.cfg")))))`;

/** Never rejects. */
function run(program, args, options) {
  return new Promise((resolve) => {
    const settings = { windowsHide: true, maxBuffer: Infinity, ...options };
    const done = (error, stdout, stderr) => resolve({ ok: !error, stdout, output: stdout + stderr || `${error}` });
    execFile(program, args, settings, done).stdin?.end();
  }).catch((error) => ({ ok: false, stdout: "", output: `${error}` }));
}

function programIn(environment, name) {
  return path.join(environment, IS_WINDOWS ? `Scripts/${name}.exe` : `bin/${name}`);
}

/** The server that the extension installs from its wheel, in a Python environment in its own storage. */
class OwnServer {
  constructor(wheel, storage) {
    this.wheel = wheel;
    this.storage = storage;
    this.digest = createHash("sha256").update(fs.readFileSync(wheel)).digest("hex");
    this.record = path.join(storage, "server.json");
  }

  /** Of the last set-up that ran to its end, if any did. */
  readRecord() {
    try {
      return JSON.parse(fs.readFileSync(this.record, "utf8"));
    } catch {
      return undefined;
    }
  }

  /** Undefined unless it is set up from this wheel, and its Python is still there. */
  program() {
    const { digest, environment, python } = this.readRecord() ?? {};
    const program = digest === this.digest && programIn(environment, "hlsl-linalg");
    // `existsSync` cannot see the Store's Python.
    const hasPython = () => fs.existsSync(python) || fs.lstatSync(python, { throwIfNoEntry: false });
    return program && fs.existsSync(program) && hasPython() ? program : undefined;
  }

  /** Each set-up has a new folder, so one that fails, or one in another window, spoils nothing. */
  async setUp(python, { signal, log }) {
    fs.mkdirSync(this.storage, { recursive: true });
    const folders = [fs.mkdtempSync(path.join(this.storage, "py"))];
    const step = async (program, ...args) => {
      const { ok, stdout, output } = await run(program, ["-I", ...args], { signal, cwd: this.storage });
      log(output);
      if (!ok) {
        throw new Error(output.trim().split("\n").findLast((line) => /error/i.test(line)) ?? output.trim());
      }
      return stdout;
    };
    let unused = folders;
    try {
      const environment = JSON.parse(await step(python, "-c", CREATE, folders[0]));
      folders.push(environment);
      const options = ["--only-binary=:all:", "--no-input", "--disable-pip-version-check"];
      await step(programIn(environment, "python"), "-m", "pip", "install", ...options, this.wheel);
      fs.accessSync(programIn(environment, "hlsl-linalg"));
      const replaced = this.readRecord()?.folders ?? [];
      fs.writeFileSync(this.record, JSON.stringify({ digest: this.digest, environment, python, folders }));
      unused = replaced;
    } finally {
      // Windows keeps a folder from which another window's server runs.
      await Promise.allSettled(unused.map((folder) => fs.promises.rm(folder, { recursive: true, force: true })));
    }
  }
}

module.exports = { OwnServer, run };
