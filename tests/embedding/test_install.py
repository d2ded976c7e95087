"""Programs built against an installed copy, whose prefix has been moved."""

import re
import shlex
from pathlib import Path

import pytest
from outside import BUILD, MODEL, ROOT, Snippet, build_option, copy_examples, run, snippets

STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")
LAZY_TENSOR = """\
aten.nonzero: int64[_0,1]
  aten.argmax: int64[batch]
    aten.add.Tensor: float32[batch,10]
      aten.matmul: float32[batch,10]
        aten.view: float32[batch,784]
          images: float32[batch,28,28]
        weights: float32[784,10]
      bias: float32[10]
given batch >= 1
given width == 28
given batch >= _0
"""
CONCAT = ("onnx.Concat(axis=0)", "float32[n,k]", "float32[2,3]")
CONCATENATED = "float32[n+2,3]\nrequires k == 3\n"


class Installation:
    def __init__(self, folder: Path) -> None:
        run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder, cwd=folder)
        self.prefix = folder / Path(build_option("prefix")).relative_to("/")
        self.lib = self.prefix / build_option("libdir")
        self.examples = copy_examples(folder)

    def run(self, *command: str | Path) -> str:
        env = {"PKG_CONFIG_PATH": str(self.lib / "pkgconfig"), "LD_LIBRARY_PATH": str(self.lib)}
        return run(*command, cwd=self.examples, env=env)

    def pkg_config(self, *options: str) -> list[str]:
        moved = f"--define-variable=prefix={self.prefix}"
        return shlex.split(self.run("pkg-config", moved, *options, "dimly"))

    def compile(self, source: Path, static: bool = False) -> Path:
        compiler = ("cc", "-std=c99") if source.suffix == ".c" else ("c++", "-std=c++20")
        flags = self.pkg_config("--cflags", "--libs", *["--static"] * static)
        flags = ["-l:libdimly.a" if static and flag == "-ldimly" else flag for flag in flags]
        program = self.examples / source.stem
        self.run(*compiler, *STRICT, source, "-o", program, *flags)
        return program


@pytest.fixture(scope="module")
def installed(tmp_path_factory: pytest.TempPathFactory) -> Installation:
    return Installation(tmp_path_factory.mktemp("installed"))


def test_program_gives_a_custom_op_its_rule(installed: Installation) -> None:
    dimly = installed.prefix / "bin/dimly"
    assert installed.pkg_config("--modversion")[0] in installed.run(dimly, "--version")
    installed.run(dimly, "test", "custom_op")
    report = installed.run(dimly, "model", MODEL, "--rules", "custom_op", "--dim", "height=32")
    assert "float32[batch,28,64]" in report


def test_rule_sources_are_installed(installed: Installation) -> None:
    rules = Path(installed.pkg_config("--variable=rulesdir")[0])
    shipped = [path for folder in ("stdlib", "ops") for path in (ROOT / folder).rglob("*.shape")]
    assert shipped
    assert all((rules / path.relative_to(ROOT)).is_file() for path in shipped)


def test_headers_need_no_other_library(installed: Installation) -> None:
    headers = (installed.prefix / "include/dimly").iterdir()
    # These are for those who use GoogleTest or a framework already.
    optional = ("tensorflow_testing.hpp", "tensorflow.hpp", "onnxruntime.hpp")
    text = "".join(path.read_text() for path in headers if path.name not in optional)
    included = re.findall(r'^#include [<"](\w+)/', text, re.MULTILINE)
    assert set(included) <= {"dimly", "fmt"}


def test_shared_library_exports_only_the_public_interface(installed: Installation) -> None:
    library = installed.lib / "libdimly.so"
    assert re.search(r"SONAME +libdimly\.so\.\d", installed.run("objdump", "-p", library))
    listing = installed.run("nm", "-DCj", "--defined-only", library)
    names = {re.sub(r"^\w+( name)? for |[(\[].*", "", line) for line in listing.splitlines()}
    headers = "".join(path.read_text() for path in (installed.prefix / "include/dimly").iterdir())
    declared = set(re.findall(r"\b(dimly_\w+)\(", headers))
    assert declared == {name for name in names if not name.startswith("dimly::")}
    words = set(re.findall(r"\w+", headers))
    assert [name for name in names if not words.issuperset(re.findall(r"\w+", name))] == []


def test_every_c_function_has_a_test() -> None:
    header, tests = (
        ROOT / "interpreter/include/dimly/dimly.h",
        ROOT / "tests/embedding/c_interface.c",
    )
    declared, called = (set(re.findall(r"\b(dimly_\w+)\(", f.read_text())) for f in (header, tests))
    assert declared - called == set()


def test_cpp_through_pkg_config(installed: Installation) -> None:
    output = installed.run(installed.compile(installed.examples / "lazy_tensor.cpp"))
    assert output.startswith(LAZY_TENSOR)
    assert "784 is not 1024" in output


@pytest.mark.parametrize("static", [False, True])
def test_c_through_pkg_config(installed: Installation, static: bool) -> None:
    program = installed.compile(installed.examples / "infer_op.c", static)
    assert installed.run(program, *CONCAT) == CONCATENATED
    assert ("libdimly" in installed.run("objdump", "-p", program)) != static


def test_cmake(installed: Installation) -> None:
    installed.run("cmake", "-B", "built", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={installed.prefix}")
    installed.run("cmake", "--build", "built")
    assert installed.run("built/lazy_tensor").startswith(LAZY_TENSOR)
    assert installed.run("built/infer_op", *CONCAT) == CONCATENATED


def test_a_million_inferences_in_flat_memory(installed: Installation) -> None:
    program = installed.compile(ROOT / "tests/embedding/memory.cpp")
    early, late = map(int, installed.run(program).split())
    # In kilobytes, so about one byte for each inference.
    assert late - early < 1024


@pytest.mark.parametrize(
    ("language", "snippet"), [(name, found) for name in ("cpp", "c") for found in snippets(name)]
)
def test_snippets(installed: Installation, language: str, snippet: Snippet) -> None:
    source = installed.examples / f"snippet.{language}"
    source.write_text(snippet.code)
    assert installed.run(installed.compile(source)) == snippet.output


def test_the_manuals_cases_in_cpp(installed: Installation) -> None:
    source = installed.examples / "cases.cpp"
    (snippet,) = snippets("cpp", "conformance")
    source.write_text("#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n" + snippet.code)
    assert "2 passed | 0 failed" in installed.run(installed.compile(source))
