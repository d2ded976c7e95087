"""Only interpreter/platform may use what some compilers or systems lack."""

import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT


def faults(root: Path) -> str:
    command = [sys.executable, ROOT / "tools/dev/portability.py", root]
    return subprocess.run(command, capture_output=True, text=True, check=False).stderr


def faults_of(text: str, folder: str, root: Path) -> str:
    (root / folder).mkdir(parents=True)
    (root / folder / "a.cpp").write_text(text)
    return faults(root)


def test_the_project_is_portable() -> None:
    assert faults(ROOT) == ""


@pytest.mark.parametrize(
    "line",
    [
        "if (__builtin_expect(done, 0)) return;",
        "[[gnu::noinline]] void f();",
        "unsigned __int128 product;",
        "#include <unistd.h>",
        "#pragma GCC unroll 4",
        "std::jthread reader;",
        "const auto* found = std::ranges::find(kNames, name);",
    ],
)
def test_an_extension(tmp_path: Path, line: str) -> None:
    assert faults_of(line, "interpreter/platform", tmp_path) == ""
    assert faults_of(f"/*\n*/ {line}", "tools/cli", tmp_path).startswith("tools/cli/a.cpp:2: ")


def test_comments_and_text_are_free(tmp_path: Path) -> None:
    assert faults_of('f(\'"\', "__and__", R"(\n__or__)");  // asm', "grammar", tmp_path) == ""
