"""The program of another system, as `./dev cross` builds it. DIMLY_EMULATOR runs it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MODELS = ROOT / "tests/models"
COMMAND = [os.environ["DIMLY_EMULATOR"], os.environ["DIMLY"]]
# No single code page of Windows has all of these, and the last takes two units of UTF-16.
ODD = "größe 形状 🙂"
RULE = "op Pairs { [n] -> [n // 2, 2] }\n"


def dimly(*arguments: str, cwd: Path, given: bytes = b"", status: int = 0, **env: str) -> bytes:
    done = subprocess.run(
        [*COMMAND, *arguments], cwd=cwd, input=given, env=os.environ | env, capture_output=True
    )
    assert done.returncode == status, (done.stdout[-4000:] + done.stderr).decode(errors="replace")
    return done.stdout if status == 0 else done.stderr


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    (tmp_path / ODD).mkdir()
    return tmp_path / ODD


def test_the_cases() -> None:
    cases = ["stdlib", "ops", "tests/language", "tests/cases", "tests/recorded"]
    report = dimly("test", *cases, "--known-failures", "tests/tf-differences.txt", cwd=ROOT)
    passed, _, failed = report.splitlines()[-1].split()[:3]
    assert int(passed) > 13000
    assert int(failed) == 0


def test_a_model_of_each_format() -> None:
    report = dimly("model", "encoder.onnx", "attention.pt2", "tagger", cwd=MODELS).decode()
    assert "  pooled  float32[batch,seq//2,4]\n" in report
    assert "float32[s64,s27+s93,4]" in report
    assert "34 of 34 tensors resolved" in report


@pytest.mark.parametrize("levels_up", [0, 1])
def test_annotating_a_model_in_place(folder: Path, levels_up: int) -> None:
    model = folder / f"{ODD}.onnx"
    # A field that no reader knows, so long that most of it is copied only as the file is written.
    weights = b"\xfa\x07\x80\x80\x40" + bytes(range(256)) * 4096
    original = (MODELS / "encoder.onnx").read_bytes() + weights
    model.write_bytes(original)
    way, cwd = f"{ODD}/" * levels_up, model.parents[levels_up]
    dimly("model", way + model.name, "-o", f"{way}copy {model.name}", cwd=cwd)
    dimly("model", way + model.name, "-o", way + model.name, cwd=cwd)
    assert b"seq//2" in model.read_bytes()
    assert weights in model.read_bytes()
    assert sorted(path.name for path in folder.iterdir()) == [f"copy {model.name}", model.name]
    assert model.read_bytes() == (folder / f"copy {model.name}").read_bytes()
    assert model.read_bytes() == dimly("model", "-", "-o", "-", cwd=folder, given=original)


def test_names_are_utf8_in_json_and_errors(folder: Path) -> None:
    shutil.copy(MODELS / "encoder.onnx", folder / f"{ODD}.onnx")
    assert json.loads(dimly("model", f"{ODD}.onnx", "--json", cwd=folder))["file"] == f"{ODD}.onnx"
    error = dimly("model", f"{ODD}.onnx", "-o", f"{ODD}/none.onnx", cwd=folder, status=2).decode()
    assert f"cannot write '{ODD}/none.onnx': No such file or directory" in error


def test_formatting_keeps_line_ends(folder: Path) -> None:
    rules = folder / f"{ODD}.shape"
    rules.write_bytes(RULE.replace(" -> ", "->").replace("\n", "\r\n").encode())
    dimly("fmt", ODD, cwd=folder.parent)
    assert rules.read_bytes() == RULE.replace("\n", "\r\n").encode()


def test_rules_from_the_environment_and_from_a_load_line(folder: Path) -> None:
    (folder / f"{ODD}.shape").write_text(RULE)
    assert dimly("infer", "Pairs", "[2*k]", cwd=folder.parent, DIMLY_PATH=ODD) == b"[k,2]\n"
    cases = f'load "{ODD}.shape"\nop Pairs\n[6] -> [3,2]\n'
    (folder / "pairs.infer").write_text(cases, encoding="utf-8")
    assert b"1 passed" in dimly("test", f"{ODD}/pairs.infer", cwd=folder.parent)


def test_the_language_server(folder: Path) -> None:
    drive = "/Z%3A" if COMMAND[0] == "wine" else ""
    (folder / "pairs.shape").write_text(RULE)
    uri = (folder / "pairs.infer").as_uri().replace("file://", "file://" + drive)
    document = {"uri": uri, "version": 1, "text": 'load "pairs.shape"\nop Pairs\n[6] -> [3,2]\n'}
    place = {"textDocument": {"uri": uri}, "position": {"line": 1, "character": 4}}
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
        {"id": 2, "method": "textDocument/definition", "params": place},
        {"id": 3, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0"} | message).encode() for message in messages]
    given = b"".join(b"Content-Length: %d\r\n\r\n%b" % (len(body), body) for body in bodies)
    assert uri.replace(".infer", ".shape") in dimly("lsp", cwd=folder, given=given).decode()
