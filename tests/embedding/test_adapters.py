"""The adapters for C++, built against an installed dimly and run in the real frameworks.

test_wheel.py runs those for Python. The frameworks are installed under ~/.cache, unless
DIMLY_TF_PYTHON is a Python with TensorFlow, and DIMLY_ORT_INCLUDE has onnxruntime_cxx_api.h.
"""

import os
import shutil
import sys
from pathlib import Path

import pytest
from outside import ROOT, run, snippets
from test_install import Installation

TESTS = Path(__file__).with_name("adapters")
# The wheel of onnxruntime has no headers. An op that is built with these runs in later releases.
ONNXRUNTIME = "onnxruntime-cpp=1.24.2=*cpu"


@pytest.fixture(scope="module")
def installed(tmp_path_factory: pytest.TempPathFactory) -> Installation:
    return Installation(tmp_path_factory.mktemp("installed"))


def build(installed: Installation, folder: Path, framework: str) -> dict[str, str]:
    """Gives the environment of the tests."""
    options = [f"-DCMAKE_PREFIX_PATH={installed.prefix}", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"]
    run("cmake", "-S", TESTS, "-B", folder, "-G", "Ninja", framework, *options, cwd=folder)
    run("cmake", "--build", folder, cwd=folder)
    return {"DIMLY_BUILT": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}


def onnxruntime_headers() -> Path:
    if "DIMLY_ORT_INCLUDE" in os.environ:
        return Path(os.environ["DIMLY_ORT_INCLUDE"])
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    prefix = cache / "dimly" / "-".join(ONNXRUNTIME.split("=")[:2])
    headers = prefix / "include/onnxruntime/core/session"
    if not headers.is_dir():
        if not shutil.which("micromamba") and not os.environ.get("CI"):
            pytest.skip("needs micromamba, or onnxruntime's headers in DIMLY_ORT_INCLUDE")
        options = ["--yes", "--no-deps", "--override-channels", "--channel", "conda-forge"]
        run("micromamba", "create", *options, "--prefix", prefix, ONNXRUNTIME, cwd=ROOT)
    return headers


def test_onnxruntime(installed: Installation, tmp_path: Path) -> None:
    env = build(installed, tmp_path, f"-DONNXRUNTIME_INCLUDE={onnxruntime_headers()}")
    options = ["-q", "-p", "no:cacheprovider", TESTS / "with_onnxruntime.py"]
    run(sys.executable, "-m", "pytest", *options, cwd=tmp_path, env=env)


@pytest.fixture(scope="module")
def python() -> str:
    """One that has TensorFlow."""
    find = 'source tools/dev/packages.sh; echo "${DIMLY_TF_PYTHON:-$(python_with tf)}"'
    return run("bash", "-c", find, cwd=ROOT, env={"root": str(ROOT)}).strip()


def test_tensorflow(installed: Installation, python: str, tmp_path: Path) -> None:
    locate = "from importlib.util import find_spec; print(find_spec('tensorflow').origin)"
    package = Path(run(python, "-c", locate, cwd=tmp_path).strip()).parent
    env = build(installed, tmp_path, f"-DTENSORFLOW_PACKAGE={package}")
    run(python, TESTS / "with_tensorflow.py", cwd=tmp_path, env=env)


def test_the_recorder_with_tensorflow(python: str) -> None:
    """The recorder's own run skips these, for lack of TensorFlow."""
    run(python, "-B", "-m", "unittest", "test_tensorflow", cwd=ROOT / "tests/recorder")


@pytest.mark.parametrize(("language", "suffix"), [("cpp", "pp"), ("python", ".py")])
def test_the_manual_quotes_the_example(language: str, suffix: str) -> None:
    files = (ROOT / "examples/custom_op").glob(f"*{suffix}")
    lines = {line.strip() for file in files for line in file.read_text().splitlines()}
    quoted = [line for one in snippets(language, "adapters") for line in one.code.splitlines()]
    assert {line.strip() for line in quoted} <= lines
