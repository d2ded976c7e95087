"""The Python package, installed into clean environments."""

import shutil
import sys
from pathlib import Path

import pytest
from outside import MODEL, ROOT, Snippet, build_option, copy_examples, copy_sources, run, snippets

SHAPES = """\
[b,m,n]
('b', 7, 'c+3')
6 of 6 cases pass
float32[batch,14*(height//16),64] if height % 16 == 0
float32[8,196,64]
"""
# With the main build's own meson and options, ccache has the library's objects already.
SAME_MESON = {"MESON": shutil.which("meson") or "meson"}
SAME_OPTIONS = [
    f"--config-settings=setup-args=-D{name}={str(build_option(name)).lower()}"
    for name in ("optimization", "werror", "b_ndebug")
]


class Environment:
    def __init__(self, folder: Path) -> None:
        run(sys.executable, "-m", "venv", "venv", cwd=folder)
        self.root = folder / "venv"
        self.examples = copy_examples(folder)
        # Older versions keep only the last of several settings with one name.
        self.run("pip", "install", "--no-compile", "pip>=23.1")

    def run(self, program: str, *arguments: str | Path) -> str:
        env = {**SAME_MESON, "PYTHONPATH": ""}
        return run(self.root / "bin" / program, *arguments, cwd=self.examples, env=env)

    def package(self) -> Path:
        return next(self.root.glob("lib/*/site-packages/dimly"))

    def check(self) -> None:
        assert self.run("python", "shapes.py") == SHAPES
        assert self.run("dimly", "infer", "onnx.MatMul", "[b,m,k];[k,n]") == "[b,m,n]\n"
        self.run("dimly", "test", "custom_op/patchify.infer")
        assert "height//16" in self.run("dimly", "model", MODEL, "--rules", "custom_op")


@pytest.fixture(scope="module")
def source(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return copy_sources(tmp_path_factory.mktemp("source") / "dimly")


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory: pytest.TempPathFactory, source: Path) -> Environment:
    folder = tmp_path_factory.mktemp("wheel")
    environment = Environment(folder)
    environment.run("pip", "wheel", *SAME_OPTIONS, "--wheel-dir", folder, source)
    environment.run("pip", "install", "--no-index", *folder.glob("dimly-*.whl"))
    return environment


def test_from_a_wheel(from_wheel: Environment) -> None:
    from_wheel.check()


def test_from_a_git_url(source: Path, tmp_path: Path) -> None:
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com")
    run(*git, "init", cwd=source)
    run(*git, "add", ".", cwd=source)
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "-m", "Add the sources", cwd=source)
    environment = Environment(tmp_path)
    environment.run("pip", "install", *SAME_OPTIONS, f"git+{source.as_uri()}")
    environment.check()


def test_needs_no_installed_libraries(from_wheel: Environment) -> None:
    package = from_wheel.package()
    libraries = run("ldd", "dimly", *package.glob("_native*.so"), cwd=package)
    for name in ("libfmt", "libminizip", "libsimdjson"):
        assert all(str(package) in line for line in libraries.splitlines() if name in line)


@pytest.mark.parametrize("snippet", snippets("python", "python"))
def test_snippets(from_wheel: Environment, snippet: Snippet) -> None:
    assert from_wheel.run("python", "-c", snippet.code) == snippet.output


def test_users_see_the_types(from_wheel: Environment) -> None:
    python = from_wheel.root / "bin/python"
    run("mypy", "--strict", "--python-executable", python, "shapes.py", cwd=from_wheel.examples)


def test_interface(from_wheel: Environment, tmp_path: Path) -> None:
    """These tests need pytest, NumPy and onnx, so this Python runs them on that package."""
    (tmp_path / "dimly").symlink_to(from_wheel.package())
    tests = ROOT / "tests/embedding/python"
    run(sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", tests, cwd=tmp_path)


def test_with_pytorch(from_wheel: Environment, tmp_path: Path) -> None:
    """This installs PyTorch under ~/.cache, unless DIMLY_TORCH_PYTHON has it."""
    (tmp_path / "dimly").symlink_to(from_wheel.package())
    find = 'source tools/dev/packages.sh; echo "${DIMLY_TORCH_PYTHON:-$(python_with torch)}"'
    python = run("bash", "-c", find, cwd=ROOT, env={"root": str(ROOT)}).strip()
    tests = (ROOT / "tests/pytorch", ROOT / "tests/recorder/test_pytorch.py")
    run(python, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests, cwd=tmp_path)
