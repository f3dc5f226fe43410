"use strict";

const assert = require("node:assert");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const test = require("node:test");
const { OwnServer } = require("./own-server");

// As `python -I -c SCRIPT FOLDER` it makes an environment, and as that environment's pip it runs the wheel.
const PYTHON = `#!/bin/sh
if [ "$2" = -c ]; then mkdir "$4/bin" && cp "$0" "$4/bin/python" && echo "\\"$4\\""; exit; fi
for wheel; do :; done
sh "$wheel" && touch "$(dirname "$0")/hlsl-linalg"
`;

test("a set-up replaces the last one only when it succeeds", { skip: process.platform === "win32" }, async (t) => {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "hlsl linalg "));
  t.after(() => fs.rmSync(root, { recursive: true }));
  const [python, wheel, storage] = ["python", "our.whl", "storage"].map((name) => path.join(root, name));
  fs.writeFileSync(python, PYTHON, { mode: 0o755 });
  const serverOf = (contents) => {
    fs.writeFileSync(wheel, contents);
    return new OwnServer(wheel, storage);
  };
  const quiet = { log() {} };

  const first = serverOf("true");
  assert.equal(first.program(), undefined);
  await first.setUp(python, quiet);
  assert.ok(first.program().startsWith(storage));

  const broken = serverOf("echo 'ERROR: no network' >&2; false");
  await assert.rejects(broken.setUp(python, quiet), /ERROR: no network/);
  await assert.rejects(broken.setUp(python, { ...quiet, signal: AbortSignal.abort() }));
  assert.ok(first.program() && !broken.program());

  const second = serverOf("true # newer");
  await second.setUp(python, quiet);
  assert.ok(second.program() && !first.program());
  assert.equal(fs.readdirSync(storage).length, 2);
  fs.rmSync(python);
  assert.equal(second.program(), undefined);
});
