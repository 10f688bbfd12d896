"""An editor's side of the Language Server Protocol, written from the specification."""

import json
import subprocess
import sys
import threading
from pathlib import Path
from queue import Queue

PATIENCE = 120


class Refusal(Exception):
    """The server answered a request with an error."""


class Editor:
    def __init__(self, root: Path, options=None):
        command = [sys.executable, "-m", "ucurve.cli", "lsp"]
        self.root, self.texts, self.refreshes = root, {}, 0
        self._server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._inbox, self._published, self._number = Queue(), {}, 0
        threading.Thread(target=self._listen, daemon=True).start()
        abilities = {"workspace": {"codeLens": {"refreshSupport": True}}}
        start = {"processId": None, "rootUri": root.as_uri(), "capabilities": abilities}
        self.abilities = self.ask("initialize", start | {"initializationOptions": options})
        self.tell("initialized", {})

    def leave(self):
        self.ask("shutdown", None)
        self.tell("exit", None)
        self._server.stdin.close()
        return self._server.wait(PATIENCE)

    def type(self, name, text):
        """Opens the file with that text, or changes it. Gives the errors of that version."""
        uri, self._number = self.uri(name), self._number + 1
        document = {"uri": uri, "version": self._number}
        if name in self.texts:
            change = {"textDocument": document, "contentChanges": [{"text": text}]}
            self.tell("textDocument/didChange", change)
        else:
            opened = document | {"languageId": "ucurve", "text": text}
            self.tell("textDocument/didOpen", {"textDocument": opened})
        self.texts[name] = text
        self._wait(lambda: self._published.get(uri, {}).get("version") == document["version"])
        return self.errors(name)

    def close_all(self):
        for name in list(self.texts):
            self.tell("textDocument/didClose", {"textDocument": {"uri": self.uri(name)}})
            del self.texts[name]

    def errors(self, name, until=lambda errors: True):
        """Each as its text in the file, and its message."""
        self._wait(lambda: until(self._published[self.uri(name)]["diagnostics"]))
        found = self._published[self.uri(name)]["diagnostics"]
        return [(self.text_at(self.uri(name), x["range"]), x["message"]) for x in found]

    def at(self, method, name, marked, **more):
        """A request for the place that `|` marks in the first match of `marked`."""
        text = self.texts[name]
        before = text[: text.index(marked.replace("|", "")) + marked.index("|")]
        column = len(before.rpartition("\n")[2].encode("utf-16-le")) // 2
        position = {"line": before.count("\n"), "character": column}
        request = {"textDocument": {"uri": self.uri(name)}, "position": position}
        return self.ask(f"textDocument/{method}", request | more)

    def lenses(self, name):
        """The code lenses' titles by their lines, once all are worked out."""
        while True:
            seen = self.refreshes
            found = self.ask("textDocument/codeLens", {"textDocument": {"uri": self.uri(name)}})
            titles = {x["range"]["start"]["line"] + 1: x["command"]["title"] for x in found}
            if not any("working" in title for title in titles.values()):
                return titles
            self._wait(lambda seen=seen: self.refreshes > seen)

    def edited(self, changes):
        """The texts by their file names, after a workspace edit."""
        texts = {}
        for uri, edits in changes.items():
            text = self._text(uri)
            spans = [(self._offsets(text, edit["range"]), edit["newText"]) for edit in edits]
            for (start, end), new in sorted(spans, reverse=True):
                text = text[:start] + new + text[end:]
            texts[uri.rpartition("/")[2]] = text
        return texts

    def text_at(self, uri, range_):
        text = self._text(uri)
        return text[slice(*self._offsets(text, range_))]

    def uri(self, name):
        return (self.root / name).as_uri()

    def tell(self, method, params):
        self._send({"method": method, "params": params})

    def ask(self, method, params):
        self._number += 1
        self._send({"id": (number := self._number), "method": method, "params": params})
        while (message := self._receive()).get("id") != number or "method" in message:
            pass
        if "error" in message:
            raise Refusal(message["error"]["message"])
        return message["result"]

    def _text(self, uri):
        opened = {self.uri(name): text for name, text in self.texts.items()}
        return (
            opened[uri] if uri in opened else Path(uri.removeprefix("file://")).read_text("utf-8")
        )

    @staticmethod
    def _offsets(text, range_):
        lines, offsets = text.split("\n"), []
        for end in (range_["start"], range_["end"]):
            units = lines[end["line"]].encode("utf-16-le")[: 2 * end["character"]]
            above = sum(len(line) + 1 for line in lines[: end["line"]])
            offsets.append(above + len(units.decode("utf-16-le")))
        return offsets

    def _wait(self, condition):
        while not condition():
            self._receive()

    def _receive(self):
        message = self._inbox.get(timeout=PATIENCE)
        assert message, "the server has ended"
        method = message.get("method")
        assert method != "window/showMessage", message
        if method == "textDocument/publishDiagnostics":
            self._published[message["params"]["uri"]] = message["params"]
        elif method == "workspace/codeLens/refresh":
            self.refreshes += 1
            self._send({"id": message["id"], "result": None})
        return message

    def _send(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._server.stdin.flush()

    def _listen(self):
        stream = self._server.stdout
        while header := stream.readline():
            length = int(header.partition(b":")[2])
            while stream.readline().strip():
                pass
            self._inbox.put(json.loads(stream.read(length)))
        self._inbox.put(None)
