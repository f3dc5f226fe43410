"use strict";

const fs = require("node:fs");
const path = require("node:path");

const IS_WINDOWS = process.platform === "win32";

function isProgram(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** The server's full path, or undefined. `folders` are those of the workspace, if programs in them may be run. */
function findServer({ setting, folders, searchPath, home }) {
  const name = setting.replace(/^~(?=[/\\])/, () => home).replace(/^\$\{workspaceFolder\}/, ".") || "hlsl-linalg";
  const file = IS_WINDOWS && !path.extname(name) ? `${name}.exe` : name;
  let places = folders;
  if (path.isAbsolute(file)) {
    places = [home];
  } else if (path.basename(file) === file) {
    places = [
      ...folders.map((folder) => path.join(folder, ".venv", IS_WINDOWS ? "Scripts" : "bin")),
      // A relative entry would count from the workspace, trusted or not.
      ...searchPath.split(path.delimiter).filter((folder) => path.isAbsolute(folder)),
      path.join(home, ".local", "bin"),
    ];
  }
  return places.map((place) => path.resolve(place, file)).find(isProgram);
}

module.exports = { findServer };
