"use strict";

const path = require("node:path");

const OLDEST_MINOR = 11;
const NEWEST_NAMED_MINOR = 20;
const NEEDED = `Python 3.${OLDEST_MINOR} or later`;
// Python 2 runs this too.
const DESCRIBE = "import sys; print('python %d %d' % sys.version_info[:2]); sys.stdout.flush(); import ensurepip, venv";

class NoPython extends Error {}

/** Full paths only: a bare name could mean a program in the workspace. An editor's PATH may lack the usual folders. */
async function* candidates({ platform, env, home, run }) {
  const isWindows = platform === "win32";
  const { join, isAbsolute, delimiter } = isWindows ? path.win32 : path.posix;
  const within = (folders, names) =>
    [...new Set([...(env.PATH ?? "").split(delimiter), ...folders])]
      .filter((folder) => folder && isAbsolute(folder))
      .flatMap((folder) => names.map((name) => join(folder, name)));
  const minors = Array.from({ length: NEWEST_NAMED_MINOR - OLDEST_MINOR + 1 }, (_, index) => OLDEST_MINOR + index);
  if (!isWindows) {
    const folders = [join(home, ".local", "bin"), "/opt/homebrew/bin", "/usr/local/bin", "/usr/bin"];
    yield* within(folders, ["python3", "python", ...minors.map((minor) => `python3.${minor}`)]);
    return;
  }
  const local = env.LOCALAPPDATA ?? "";
  const installed = join(local, "Programs", "Python");
  const store = join(local, "Microsoft", "WindowsApps");
  for (const launcher of within([env.SystemRoot, join(installed, "Launcher"), store], ["py.exe"])) {
    const { output } = await run(launcher, ["-0p"]);
    yield* output.match(/[a-z]:\\.*\.exe/gi) ?? [];
  }
  yield* within([...minors.map((minor) => join(installed, `Python3${minor}`)), store], ["python.exe"]);
}

/**
 * The first Python that can make an environment for the server; else throws `NoPython`, saying what was found.
 * Each is tried by running it: the Store's `python.exe` cannot be read, and may be a stub that only exits with an error.
 */
async function findPython({ setting, ...system }) {
  const faults = [];
  for await (const python of setting ? [setting] : candidates(system)) {
    const { ok, output } = await system.run(python, ["-E", "-s", "-c", DESCRIBE]);
    const [, major, minor] = output.match(/^python (\d+) (\d+)/m) ?? [];
    if (major < 3 || (major === "3" && minor < OLDEST_MINOR)) {
      faults.push(`${python} is Python ${major}.${minor}.`);
    } else if (major && ok) {
      return python;
    } else if (major) {
      faults.unshift(`${python} cannot make environments: on Debian and Ubuntu, install python3-venv.`);
    }
  }
  const fault = faults[0] ?? (setting ? `${setting} does not run.` : "None was found.");
  throw new NoPython(`HLSL linalg needs ${NEEDED}. ${fault}`);
}

module.exports = { NoPython, findPython };
