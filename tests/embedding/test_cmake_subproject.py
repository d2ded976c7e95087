"""dimly inside a CMake project, with no meson."""

import json
import re
import shutil
from pathlib import Path

from outside import BUILD, ROOT, run

PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(host CXX)
{}
add_executable(run_cases run_cases.cpp)
target_link_libraries(run_cases PRIVATE dimly::dimly)
"""
FETCH = f"""
include(FetchContent)
FetchContent_Declare(dimly SOURCE_DIR "{ROOT}")
FetchContent_MakeAvailable(dimly)
"""


def configure(folder: Path, lines: str, *options: str) -> str:
    """Gives the commands that a build would run."""
    shutil.copy(ROOT / "tests/embedding/run_cases.cpp", folder)
    (folder / "CMakeLists.txt").write_text(PROJECT.format(lines))
    run("cmake", "-B", "built", "-G", "Ninja", *options, cwd=folder)
    return run("ninja", "-C", "built", "-t", "commands", cwd=folder)


def sources_in(units: list[Path]) -> set[str]:
    return {name for unit in units for name in re.findall(r"interpreter/.*\.cpp", unit.read_text())}


def with_libcxx(folder: Path) -> list[str]:
    """Installing it would remove any other version of it, so it is only unpacked."""
    run("apt-get", "download", "libc++-19-dev", "libc++abi-19-dev", cwd=folder)
    for package in folder.glob("*.deb"):
        run("dpkg-deb", "--extract", package, "libcxx", cwd=folder)
    llvm = folder / "libcxx/usr/lib/llvm-19"
    return [
        "-DCMAKE_CXX_COMPILER=clang++-19",
        f"-DCMAKE_CXX_FLAGS=-nostdinc++ -isystem {llvm}/include/c++/v1",
        f"-DCMAKE_CXX_STANDARD_LIBRARIES=-nostdlib++ {llvm}/lib/libc++.a {llvm}/lib/libc++abi.a",
    ]


def test_fetch_content_with_the_wraps_and_libcxx(tmp_path: Path) -> None:
    """One build serves all three. The system's libraries are for libstdc++."""
    prepare = "source tools/install/toolchain.sh; need clang-19; get_wrapped_sources"
    run("bash", "-ec", prepare, cwd=ROOT)
    configure(tmp_path, FETCH, *with_libcxx(tmp_path), "-DDIMLY_FORCE_WRAPS=ON")
    run("ninja", "-C", "built", cwd=tmp_path)
    cases = [*ROOT.glob("tests/cases/*.infer"), *ROOT.glob("tests/recorded/*.infer")]
    models = [ROOT / "tests/models" / name for name in ("encoder.onnx", "attention.pt2", "tagger")]
    report = run("built/run_cases", *cases, *models, cwd=tmp_path)
    assert re.fullmatch(r"\d{4,} cases, 3 sound models\n", report)


def test_it_compiles_what_meson_does_with_the_systems_libraries(tmp_path: Path) -> None:
    commands = configure(tmp_path, FETCH)
    assert "libsimdjson.so" in commands
    assert "subprojects" not in commands
    compiled = json.loads((BUILD / "compile_commands.json").read_text())
    theirs = [BUILD / item["file"] for item in compiled if item["file"].startswith("unit_interp")]
    assert sources_in(list(tmp_path.rglob("unity_*.cxx"))) == sources_in(theirs)


def test_add_subdirectory_without_formats(tmp_path: Path) -> None:
    lines = f'add_subdirectory("{ROOT}" dimly)'
    commands = configure(tmp_path, lines, "-DDIMLY_ONNX=OFF", "-DDIMLY_PT2=OFF")
    assert "libdimly.a" in commands
    assert not re.search("DIMLY_WITH_|simdjson|minizip", commands)
