"""Runs the fenced blocks of a Markdown page from top to bottom, in a folder of its own.

console             Each `$ command` runs in bash and must print what follows it, where `...` stands
                    for anything. One that is shown without output must succeed.
shape, infer        Must pass `dimly test`, unless marked `broken`.
LANG title="NAME"   Is written to that file, for the commands below it. If the project has
                    that file, they must be the same.

test_pages.py says what becomes of the blocks of other languages.
"""

import os
import re
import shlex
import shutil
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("DIMLY", ROOT / "build" / "dimly")).resolve()
COPIED = ("stdlib", "ops", "examples", "tests", "tools", "docs")
FENCE = re.compile(r"^( *)```([^\n`]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


@dataclass
class Block:
    line: int
    language: str
    marks: list[str]
    text: str

    @property
    def title(self) -> str | None:
        titles = [mark.removeprefix("title=") for mark in self.marks if mark.startswith("title=")]
        return titles[0] if titles else None


def blocks(page: str) -> list[Block]:
    found = []
    for fence in FENCE.finditer(page):
        language, *marks = shlex.split(fence[2]) or [""]
        line = page.count("\n", 0, fence.start()) + 1
        found.append(Block(line, language, marks, textwrap.dedent(fence[3])))
    return found


def matches(shown: str, printed: str) -> bool:
    """Whether the output is as shown, but for spaces at the ends of lines."""

    def pattern(line: str) -> str:
        if line.strip() == "...":
            return r"(?:.*\n)*?"
        return ".*".join(map(re.escape, line.rstrip().split("..."))) + r"\n"

    text = "".join(line.rstrip() + "\n" for line in printed.rstrip().splitlines())
    return re.fullmatch("".join(map(pattern, shown.rstrip().splitlines())), text) is not None


class Reader:
    """Does what a page says, as someone in a checkout with dimly on their PATH."""

    def __init__(self, scratch: Path) -> None:
        self.folder = scratch / "checkout"
        for place in (self.folder / "build", scratch / "bin"):
            place.mkdir(parents=True)
            (place / "dimly").symlink_to(BINARY)
        for name in COPIED:
            if (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, self.folder / name)
        dev = self.folder / "dev"
        dev.write_text('#!/bin/sh\n[ "$1" = run ] && shift && exec dimly "$@"\n')
        dev.chmod(0o755)
        self.environment = {"PATH": f"{scratch / 'bin'}:{os.environ['PATH']}", "HOME": str(scratch)}

    def run(self, command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["bash", "-c", command],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=120,
            check=False,
        )

    def follow(self, page: str) -> list[str]:
        """What did not go as the page says."""
        return [f"line {b.line}: {fault}" for b in blocks(page) for fault in self.follow_block(b)]

    def follow_block(self, block: Block) -> list[str]:
        if block.language == "console":
            commands = COMMAND.findall(block.text)
            faults = [self.check_command(command, shown) for command, shown in commands]
            return [fault for fault in faults if fault] if commands else ["no `$ ` command"]
        is_snippet = block.language in ("shape", "infer")
        name = block.title or f"snippet.{block.language}"
        if (ROOT / name).is_file() and (ROOT / name).read_text(encoding="utf-8") != block.text:
            return [f"the project's {name} differs"]
        if block.title or is_snippet:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(block.text, encoding="utf-8")
        return self.check_snippet(block, name) if is_snippet else []

    def check_command(self, command: str, shown: str) -> str | None:
        result = self.run(command)
        if matches(shown, result.stdout) and (shown.strip() or result.returncode == 0):
            return None
        return f"$ {command}\nshows:\n{shown}but exits with {result.returncode}:\n{result.stdout}"

    def check_snippet(self, block: Block, name: str) -> list[str]:
        has_cases = block.language == "infer" or re.search(r"\bexample ", block.text)
        result = self.run(f"dimly {'test' if has_cases else 'check'} {shlex.quote(name)}")
        if not block.title:
            (self.folder / name).unlink()
        return [result.stdout] if result.returncode != 0 and "broken" not in block.marks else []
