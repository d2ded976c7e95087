"""What ships for editors: Neovim with the set-up lines of the manual, and the TextMate grammars."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest
from conftest import BINARY, ROOT, Dimly

EDITORS = ROOT / "tools" / "editors"


@pytest.mark.skipif(not shutil.which("nvim"), reason="needs Neovim")
def test_neovim(dimly: Dimly) -> None:
    manual = (ROOT / "docs" / "editors.md").read_text()
    setup = manual.split("```lua\n")[1].split("```")[0].replace("/path/to/dimly", str(ROOT))
    dimly.write("init.lua", setup)
    dimly.write("helpers.shape", "# Twice as many.\nfn doubled(n) = 2 * n\n")
    dimly.write("up.infer", "op Up\n[3] -> [7]\n")
    rules = dimly.write("up.shape", "op Up {\n[n]->[dubled(n)]\nexample int32[2]->[5] # no\n}\n")
    script = Path(__file__).with_name("neovim.lua")
    subprocess.run(
        ["nvim", "--headless", "-n", "-i", "NONE", "-u", "init.lua", "-S", script],
        cwd=dimly.folder,
        env={"PATH": f"{BINARY.parent}:{os.environ['PATH']}", "HOME": str(dimly.folder)},
        stdin=subprocess.DEVNULL,
        timeout=300,
        check=True,
    )
    seen = json.loads((dimly.folder / "seen.json").read_text())
    assert "failure" not in seen
    assert seen["mistakes"] == ["unknown function 'dubled'; did you mean 'doubled'?"]
    assert seen["failures"][0].startswith("expected [5], but got [4]")
    assert "Twice as many." in seen["hover"]
    assert (seen["definition"], seen["completion"]) == ("helpers.shape", "doubled")
    assert rules.read_text() == (
        "op Up {\n  [n] -> [doubled(n)]\n  example int32[2] -> [5]  # no\n}\n"
    )
    assert seen["rule_groups"] == ["Statement", "Identifier", "Identifier", "Type", "Comment"]
    assert seen["case_failures"][0].startswith("expected [7], but got [6]")
    assert seen["case_groups"] == ["Statement", "Identifier", "Constant"]


@pytest.mark.skipif(not shutil.which("nvim"), reason="needs Neovim")
def test_the_vim_set_up(dimly: Dimly) -> None:
    manual = (ROOT / "docs" / "editors.md").read_text()
    setup = manual.split("```vim\n")[1].split("```")[0].replace("/path/to/dimly", str(ROOT))
    dimly.write("vimrc", setup + "syntax on\nfiletype plugin on\n")
    save = "call writefile([b:current_syntax], 'seen') | quit"
    subprocess.run(
        ["nvim", "--headless", "-n", "-i", "NONE", "-u", "vimrc", "a.shape", "-c", save, "+cquit"],
        cwd=dimly.folder,
        stdin=subprocess.DEVNULL,
        timeout=60,
        check=True,
    )
    assert (dimly.folder / "seen").read_text() == "shape\n"


def first_scope(kind: str, line: str, word: str) -> str | None:
    """The scope that the one-line patterns of a grammar give to a word of a line."""
    grammar = json.loads((EDITORS / "textmate" / f"{kind}.tmLanguage.json").read_text())
    rules: list[Any] = [rule for rule in grammar["patterns"] if "match" in rule]
    at, position = line.index(word), 0
    while True:
        found = [
            (m, rule) for rule in rules if (m := re.compile(rule["match"]).search(line, position))
        ]
        if not found:
            return None
        match, rule = min(found, key=lambda pair: pair[0].start())
        if match.start() <= at < match.end():
            captures = rule.get("captures", {}).items()
            scopes = [
                c["name"] for n, c in captures if match.start(int(n)) <= at < match.end(int(n))
            ]
            return str(scopes[0] if scopes else rule["name"])
        position = match.end()


@pytest.mark.parametrize(
    ("kind", "line", "word", "scope"),
    [
        ("shape", "op Gather@11(x: T)", "op", "storage.type"),
        ("shape", "fn rank(t) = len(t)", "rank", "entity.name.function"),
        ("shape", "  [*a, n at 0] -> s where {", "where", "keyword.control"),
        ("shape", "  flops 2 * n", "flops", "keyword"),
        ("shape", "  type T: bfloat16 | qint8", "qint8", "support.type"),
        ("shape", "  x = 1  # if so", "if", "comment.line"),
        ("infer", "op tf.MatMul(a=1)", "MatMul", "entity.name.function"),
        ("infer", "float8e4m3fn[2] -> in0", "float8", "support.type"),
        ("infer", "[n//2] -> [d0_0]", "d0_0", "variable.language"),
    ],
)
def test_textmate_scopes(kind: str, line: str, word: str, scope: str) -> None:
    assert (first_scope(kind, line, word) or "").startswith(scope)
