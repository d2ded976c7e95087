"""What the package tests share: commands, copies of the sources, and the docs' snippets."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("DIMLY_BUILD", ROOT / "build")).resolve()
MODEL = "custom_op/model.onnx"


def run(*command: str | Path, cwd: Path, env: Mapping[str, str] | None = None) -> str:
    """The output of a command that must succeed."""
    inherited = {name: value for name, value in os.environ.items() if name != "DIMLY_PATH"}
    done = subprocess.run(
        command, cwd=cwd, env={**inherited, **(env or {})}, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{command}\n{done.stdout[-6000:]}\n{done.stderr[-6000:]}"
    return done.stdout


def build_option(name: str) -> Any:
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    return next(option["value"] for option in options if option["name"] == name)


def copy_sources(destination: Path) -> Path:
    def unwanted(folder: str, names: list[str]) -> list[str]:
        patterns = r"build.*|dist|\..*" if Path(folder) == ROOT else r"__pycache__|node_modules"
        return [name for name in names if re.fullmatch(patterns, name)]

    return Path(shutil.copytree(ROOT, destination, ignore=unwanted))


def copy_examples(folder: Path) -> Path:
    return Path(shutil.copytree(ROOT / "examples", folder / "examples"))


class Snippet(NamedTuple):
    code: str
    output: str


def snippets(language: str, name: str = "embedding") -> list[Snippet]:
    """The docs' blocks in one language, each with the block of text that follows it."""
    page = (ROOT / "docs" / f"{name}.md").read_text()
    blocks = re.findall(r"^```(\w*)[^\n]*\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    found = [
        Snippet(code, output if next_language == "text" else "")
        for (own_language, code), (next_language, output) in zip(
            blocks, [*blocks[1:], ("", "")], strict=True
        )
        if own_language == language
    ]
    assert found
    return found
