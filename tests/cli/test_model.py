"""The model command, on the files in tests/models."""

import json
import os
import pty
import shutil
import subprocess

import pytest
from conftest import BINARY, ROOT, Dimly

REPEAT = """pack com.example
op Repeat(x: T) -> T {
  attr times: int
  [n, *rest] -> [times * n, *rest]
}
"""


@pytest.fixture(autouse=True)
def models(dimly: Dimly) -> None:
    for model in (ROOT / "tests" / "models").glob("*.onnx"):
        shutil.copy(model, dimly.folder)


def shape_of(dimly: Dimly, tensor: str, *arguments: str) -> object:
    return json.loads(dimly("model", "--json", *arguments).stdout)["tensors"][tensor]["shape"]


def test_summary(dimly: Dimly) -> None:
    result = dimly("model", "encoder.onnx", "--strict")
    assert (result.returncode, result.stderr) == (0, "")
    assert "  pooled  float32[batch,seq//2,4]\n5 of 5 tensors resolved\n" in result.stdout
    assert "  seq <= 4\n" in result.stdout


def test_functions_subgraphs_and_containers(dimly: Dimly) -> None:
    result = dimly("model", "control_flow.onnx", "containers.onnx", "--strict")
    assert result.returncode == 0
    assert "  scanned  float32[batch,4,2*seq]\n" in result.stdout
    assert "  joined  float32[4,h//2+1]\n" in result.stdout


def test_all_lists_bytes(dimly: Dimly) -> None:
    rows = [line.split() for line in dimly("model", "encoder.onnx", "--all").stdout.splitlines()]
    assert ["positions", "float32[4,2]", "32", "bytes"] in rows
    assert ["placed", "float32[batch,seq,2]", "8*batch*seq", "bytes"] in rows


def test_inputs_and_sizes(dimly: Dimly) -> None:
    assert shape_of(dimly, "pooled", "--dim", "seq=4", "encoder.onnx") == ["batch", 2, 4]
    assert shape_of(dimly, "pooled", "--input", "tokens=[7,2,2]", "encoder.onnx") == [7, 1, 4]


def test_broken_constraint_writes_nothing(dimly: Dimly) -> None:
    result = dimly("model", "encoder.onnx", "--dim", "seq=6", "-o", "out.onnx")
    assert result.returncode == 1
    assert "the constraint seq <= 4 does not hold for seq = 6" in result.stdout
    assert not (dimly.folder / "out.onnx").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--dim", "seq"], "NAME=SIZE"),
        (["--dim", "seq=-1"], "NAME=SIZE"),
        (["--dim", "bacth=1"], "did you mean 'batch'"),
        (["--input", "tokens"], "NAME=TYPE"),
        (["--input", "token=[1]"], "did you mean 'tokens'"),
        (["--explain", "poled"], "did you mean 'pooled'"),
        (["custom.onnx", "-o", "out.onnx"], "one model"),
        (["missing.onnx"], "missing.onnx"),
    ],
)
def test_bad_usage(dimly: Dimly, arguments: list[str], message: str) -> None:
    result = dimly("model", "encoder.onnx", *arguments)
    assert result.returncode == 2
    assert message in result.stderr


def test_rejected_node(dimly: Dimly) -> None:
    result = dimly("model", "mismatch.onnx", "--json")
    report = json.loads(result.stdout)
    assert result.returncode == 1
    assert report["tensors"]["flipped"] == {"dtype": "float32", "shape": [3, "n"]}
    assert report["unresolved"] == ["product"]
    [problem] = report["problems"]
    assert (problem["kind"], problem["node"]) == ("failed", "product")
    assert "input b: float32[4,5]" in result.stderr


def test_custom_op(dimly: Dimly) -> None:
    assert dimly("model", "custom.onnx").returncode == 0
    assert dimly("model", "custom.onnx", "--strict").returncode == 1
    assert (
        "no rule for com.example.Repeat" in dimly("model", "custom.onnx", "--explain", "y").stdout
    )
    dimly.write("mine.shape", REPEAT)
    assert shape_of(dimly, "y", "custom.onnx", "--rules", "mine.shape") == ["2*n", 3]


def test_written_shapes_serve_without_the_rule(dimly: Dimly) -> None:
    dimly.write("mine.shape", REPEAT)
    assert (
        dimly("model", "custom.onnx", "--rules", "mine.shape", "-o", "custom.onnx").returncode == 0
    )
    assert shape_of(dimly, "y", "custom.onnx") == ["2*n", 3]


def test_many_files_go_on_after_a_bad_one(dimly: Dimly) -> None:
    dimly.write("bad.onnx", "version https://git-lfs.github.com/spec/v1\n")
    result = dimly("model", "bad.onnx", "custom.onnx", "encoder.onnx", "--json")
    reports = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == 2
    assert ["tensors" in report for report in reports] == [False, True, True]
    assert "Git LFS pointer" in result.stderr


def test_progress_shows_on_a_terminal(dimly: Dimly) -> None:
    ours, theirs = pty.openpty()
    command = [str(BINARY), "model", "encoder.onnx", "custom.onnx"]
    subprocess.run(command, cwd=dimly.folder, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    assert b"] 1/2" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


def test_names_stay_text(dimly: Dimly) -> None:
    path = dimly.folder / "encoder.onnx"
    path.write_bytes(path.read_bytes().replace(b"pooled", b'"\\\x1b\xff&\n'))
    assert "\x1b" not in dimly("model", "encoder.onnx", "--all").stdout
    assert json.loads(dimly("model", "encoder.onnx", "--json").stdout)["outputs"] == [
        '"\\\x1b\ufffd&\n'
    ]
    drawing = dimly("model", "encoder.onnx", "--dot").stdout
    assert 'o0 [label="\\"\\\\' in drawing
    assert 'n4 -> o0 [label="float32[batch,seq//2,4]"];' in drawing


def test_profile(dimly: Dimly) -> None:
    by_type = dimly("model", "encoder.onnx", "--profile").stdout.partition("by node type")[2]
    assert "onnx.Reshape" in by_type
