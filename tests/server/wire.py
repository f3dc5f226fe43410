"""A client that speaks plain JSON, for what a well-made one would never send or could not see."""

import json
import re
import subprocess
from itertools import count
from queue import SimpleQueue
from threading import Thread

from tests.server.editor import COMMAND, PATIENCE_SECONDS, environment


def framed(message):
    body = message if isinstance(message, bytes) else json.dumps({"jsonrpc": "2.0", **message}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def notification(method, uri, params=None, **document):
    return {"method": f"textDocument/{method}", "params": {"textDocument": {"uri": uri, **document}, **(params or {})}}


def opening(uri, text):
    return notification("didOpen", uri, languageId="hlsl", version=0, text=text)


def change(uri, version, text):
    return notification("didChange", uri, {"contentChanges": [{"text": text}]}, version=version)


def question(method, uri, text, word):
    """About the last place in the text at which this word stands."""
    *above, line = text[: text.rindex(word)].split("\n")
    return notification(method, uri, {"position": {"line": len(above), "character": len(line)}})


class Wire:
    def __init__(self, folder, command=COMMAND):
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        self._log = folder / "stderr.txt"
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(command, env=environment(folder / ".cache"), stderr=log, **pipes)
        self.received = []
        self._ids = count(100)
        self._arriving = SimpleQueue()
        self._reader = Thread(target=self._read)
        self._reader.start()

    def _read(self):
        stream = self.process.stdout
        while header := stream.readline() + stream.readline():
            length = re.fullmatch(rb"Content-Length: (\d+)\r\n\r\n", header)
            self._arriving.put(json.loads(stream.read(int(length[1]))))

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, *messages):
        self.write(b"".join(map(framed, messages)))

    def wait_for(self, condition):
        """The next message that meets it."""
        while True:
            self.received.append(self._arriving.get(timeout=PATIENCE_SECONDS))
            if condition(self.received[-1]):
                return self.received[-1]

    def response(self, id):
        return self.wait_for(lambda each: "method" not in each and each["id"] == id)

    def ask(self, message):
        self.send({"id": (id := next(self._ids)), **message})
        return self.response(id)

    def initialize(self, capabilities=None, **params):
        return self.ask({"method": "initialize", "params": {"capabilities": capabilities or {}, **params}})["result"]

    def diagnostics(self, uri, version=0):
        def is_wanted(message):
            return message.get("method", "").endswith("Diagnostics") and message["params"].get("version") == version

        return self.wait_for(lambda each: is_wanted(each) and each["params"]["uri"] == uri)["params"]["diagnostics"]

    def published(self):
        """The URIs of the diagnostics that have been read so far, in order."""
        return [each["params"]["uri"] for each in self.received if each.get("method", "").endswith("Diagnostics")]

    def stop(self):
        """Gives what the server has written to stderr."""
        self.process.stdin.close()
        try:
            self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()
            self._reader.join()
            self.process.stdout.close()
        return self._log.read_text()
