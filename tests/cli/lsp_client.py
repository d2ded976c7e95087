"""The editor's side of the Language Server Protocol, for tests."""

import json
import subprocess
from pathlib import Path
from typing import Any

from conftest import BINARY

CURSOR = "‸"


class Client:
    def __init__(self, folder: Path, *arguments: str, features: Any = None) -> None:
        self.folder = folder
        self.server = subprocess.Popen(
            ["timeout", "120", BINARY, "lsp", *arguments],
            cwd=folder,
            env={"HOME": str(folder / "home")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.versions: dict[str, int] = {}
        offered = {"capabilities": {"textDocument": features or {}}}
        self.capabilities = self.request("initialize", offered)["capabilities"]

    def write(self, body: bytes) -> None:
        assert self.server.stdin
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def read(self) -> Any:
        assert self.server.stdout
        length = int(self.server.stdout.readline().split()[1])
        self.server.stdout.readline()
        return json.loads(self.server.stdout.read(length))

    def send(self, method: str, params: Any = None, **more: Any) -> None:
        self.write(
            json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | more).encode()
        )

    def reply(self) -> Any:
        """The next result, or the code of an error."""
        while "id" not in (message := self.read()):
            pass
        return message["result"] if "result" in message else message["error"]["code"]

    def request(self, method: str, params: Any = None) -> Any:
        self.send(method, params, id=1)
        return self.reply()

    def uri(self, name: str) -> str:
        return (self.folder / name).as_uri()

    def edit(self, name: str, text: str) -> None:
        version = self.versions[name] = self.versions.get(name, 0) + 1
        document = {"uri": self.uri(name), "version": version}
        if version == 1:
            self.send("textDocument/didOpen", {"textDocument": document | {"text": text}})
        else:
            change = {"textDocument": document, "contentChanges": [{"text": text}]}
            self.send("textDocument/didChange", change)

    def diagnostics(self, name: str) -> list[Any]:
        wanted = (self.uri(name), self.versions[name])
        while True:
            params = self.read().get("params", {})
            if (params.get("uri"), params.get("version")) == wanted:
                return list(params["diagnostics"])

    def problems(self, name: str, text: str) -> list[Any]:
        self.edit(name, text)
        return self.diagnostics(name)

    def ask(self, method: str, name: str, text: str) -> Any:
        """Asks about the place of CURSOR in the text."""
        lines = text.split(CURSOR)[0].split("\n")
        position = {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}
        self.edit(name, text.replace(CURSOR, ""))
        params = {"textDocument": {"uri": self.uri(name)}, "position": position}
        return self.request(f"textDocument/{method}", params)

    def finish(self) -> int:
        self.request("shutdown")
        self.send("exit")
        self.server.communicate()
        return self.server.returncode
