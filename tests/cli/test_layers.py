"""No include points up the layers."""

import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT


def faults(root: Path) -> str:
    command = [sys.executable, ROOT / "tools/dev/layers.py", root]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == (1 if done.stderr else 0)
    return done.stderr


def test_the_project_keeps_to_its_layers() -> None:
    assert faults(ROOT) == ""


@pytest.mark.parametrize(
    ("source", "include", "target"),
    [
        ("interpreter/values/a.cpp", '"interpreter/graph/b.hpp"', "interpreter/graph/b.hpp"),
        ("interpreter/graph/a.hpp", '"../formats/onnx/b.hpp"', "interpreter/formats/onnx/b.hpp"),
        ("interpreter/c/a.cpp", "<tools/b.hpp>", "tools/b.hpp"),
        ("grammar/a.cpp", "<dimly/b.hpp>", "interpreter/include/dimly/b.hpp"),
        ("interpreter/include/dimly/a.hpp", '"grammar/b.hpp"', "grammar/b.hpp"),
    ],
)
def test_an_include_that_points_up(tmp_path: Path, source: str, include: str, target: str) -> None:
    for name, text in {source: f"\n#include {include}\n", target: ""}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert faults(tmp_path).startswith(f"{source}:2: ")
