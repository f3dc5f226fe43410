"use strict";

const assert = require("node:assert");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const test = require("node:test");
const { findServer } = require("./find-server");

test("the setting, then the workspace, then PATH, then the user's tools", { skip: process.platform === "win32" }, (t) => {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "hlsl-linalg-"));
  t.after(() => fs.rmSync(root, { recursive: true }));
  const [inWorkspace, onPath, atHome] = ["work/.venv/bin", "bin", "home/.local/bin"].map((folder) => {
    const program = path.join(root, folder, "hlsl-linalg");
    fs.mkdirSync(path.dirname(program), { recursive: true });
    fs.writeFileSync(program, "", { mode: 0o755 });
    return program;
  });
  const usual = { setting: "", folders: [`${root}/work`], searchPath: `${root}/bin`, home: `${root}/home` };
  const find = (changes) => findServer({ ...usual, ...changes });

  assert.equal(find({}), inWorkspace);
  assert.equal(find({ folders: [] }), onPath);
  assert.equal(find({ folders: [], searchPath: path.relative(".", `${root}/bin`) }), atHome);
  assert.equal(find({ setting: onPath }), onPath);
  assert.equal(find({ setting: "~/.local/bin/hlsl-linalg" }), atHome);
  assert.equal(find({ setting: "${workspaceFolder}/../bin/hlsl-linalg" }), onPath);
  assert.equal(find({ setting: `${root}/bin` }), undefined);
});
