"use strict";

const assert = require("node:assert");
const test = require("node:test");
const { findPython } = require("./find-python");

const LOCAL = "C:\\Users\\Me\\AppData\\Local";
const STORE = `${LOCAL}\\Microsoft\\WindowsApps\\python.exe`;
const STUB = { ok: false, output: "Python was not found; run without arguments to install from the Microsoft Store" };

function python(major, minor, ok = true) {
  return { ok, output: `python ${major} ${minor}\r\n` };
}

/** On a machine that has only these programs, each with its answer. */
function find(platform, searchPath, programs, setting = "") {
  const env = { PATH: searchPath, LOCALAPPDATA: LOCAL, SystemRoot: "C:\\Windows" };
  const run = async (program) => programs[program] ?? { ok: false, output: "ENOENT" };
  return findPython({ setting, platform, env, home: "/home/me", run });
}

test("the launcher leads past an old Python and the Store's stub", async () => {
  const [old, good] = ["C:\\Python39\\python.exe", "C:\\Program Files\\Python312\\python.exe"];
  const listing = { ok: true, output: ` -V:3.9 *        ${old}\r\n -V:3.12          ${good}\r\n` };
  const programs = { "C:\\Windows\\py.exe": listing, [old]: python(3, 9), [good]: python(3, 12), [STORE]: STUB };
  assert.equal(await find("win32", "", programs), good);
});

test("the Store's python.exe serves only if it is a Python", async () => {
  assert.equal(await find("win32", "", { [STORE]: python(3, 13) }), STORE);
  await assert.rejects(find("win32", "", { [STORE]: STUB }), /needs Python 3.11 or later. None was found/);
});

test("PATH, then the usual folders, and never the current one", async () => {
  const programs = { python3: python(3, 12), "/opt/bin/python3": python(3, 10), "/usr/bin/python3.11": python(3, 11) };
  assert.equal(await find("linux", ".:/opt/bin", programs), "/usr/bin/python3.11");
  assert.equal(await find("linux", "/new", { ...programs, "/new/python": python(3, 14) }), "/new/python");
});

test("a refusal says what is wrong with what was found", async () => {
  await assert.rejects(find("linux", "", { "/usr/bin/python": python(2, 7, false) }), /python is Python 2.7/);
  await assert.rejects(find("linux", "", { "/usr/bin/python3": python(3, 12, false) }), /install python3-venv/);
  await assert.rejects(find("linux", "", { "/usr/bin/python3": python(3, 12) }, "/gone"), /\/gone does not run/);
});
