"""A write that fails or is cut short damages nothing."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, Dimly

MODEL = ROOT / "tests" / "models" / "encoder.onnx"
each_rewrite = pytest.mark.parametrize(
    ("name", "old", "command"),
    [
        ("a.onnx", MODEL.read_bytes(), ["model", "a.onnx", "-o", "a.onnx"]),
        ("a.shape", b"op A{s->s}\n" * 100, ["fmt", "a.shape"]),
        ("a.infer", b"op tf.Identity\n" + b"[1] ->\n" * 100, ["test", "a.infer", "--update"]),
    ],
    ids=["model", "fmt", "update"],
)


@pytest.fixture(scope="module")
def killer(tmp_path_factory: pytest.TempPathFactory) -> Path:
    library = tmp_path_factory.mktemp("killer") / "killer.so"
    source = Path(__file__).with_name("killed_while_writing.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    return library


@each_rewrite
def test_no_room(dimly: Dimly, name: str, old: bytes, command: list[str]) -> None:
    path = dimly.folder / name
    path.write_bytes(old)
    result = dimly(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)))
    assert result.returncode == 2
    assert f"cannot write '{name}'" in result.stderr
    assert (path.read_bytes(), list(dimly.folder.iterdir())) == (old, [path])


@pytest.mark.skipif(sys.platform != "linux", reason="preloads a library")
@each_rewrite
def test_killed(dimly: Dimly, killer: Path, name: str, old: bytes, command: list[str]) -> None:
    path = dimly.folder / name
    path.write_bytes(old)
    assert dimly(*command, env={"LD_PRELOAD": str(killer)}).returncode == -signal.SIGKILL
    assert path.read_bytes() == old
    assert dimly(*command).returncode == 0
    assert len(path.read_bytes()) > len(old)


@pytest.mark.parametrize(
    "command",
    [["ops"], ["model", str(MODEL), "--json"], ["test", str(ROOT / "tests/language")], ["doc"]],
)
def test_a_closed_pipe_ends_quietly(dimly: Dimly, command: list[str]) -> None:
    reader, writer = os.pipe()
    os.close(reader)
    result = dimly(*command, stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_lost_output_is_reported(dimly: Dimly) -> None:
    with open("/dev/full", "w") as full:
        result = dimly("ops", stdout=full)
    assert result.returncode == 2
    assert "cannot write the output" in result.stderr


def test_two_reports_cannot_share_a_file(dimly: Dimly) -> None:
    dimly.write("a.infer", "op onnx.Relu\n[2] -> in0\n")
    for command in (
        ("test", "a.infer", "--junit", "out", "--lcov", "./out"),
        ("model", str(MODEL), "-o", "out", "--html", "./out"),
    ):
        result = dimly(*command)
        assert (result.returncode, "need a file each" in result.stderr) == (2, True)
        assert not (dimly.folder / "out").exists()


def test_a_run_that_cannot_start_all_its_threads_ends(dimly: Dimly) -> None:
    def room_for_one_thread() -> None:
        resource.setrlimit(resource.RLIMIT_STACK, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))

    for name in ("a.infer", "b.infer"):
        dimly.write(name, "op onnx.Relu\n[2] -> in0\n")
    result = dimly("test", ".", "-j", "2", preexec_fn=room_for_one_thread)
    assert (result.returncode, result.stderr.startswith("error: ")) == (2, True)
