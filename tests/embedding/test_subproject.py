"""dimly as a meson subproject, and built for another machine."""

import json
import re
import shutil
from pathlib import Path

from outside import ROOT, copy_sources, run

HOST = """
project('host', 'cpp', default_options: ['cpp_std=c++20', 'optimization=0', 'debug=false'])
executable('host', 'lazy_tensor.cpp', dependencies: dependency('dimly', fallback: 'dimly'))
"""


def test_a_host_gets_the_library_and_nothing_else(tmp_path: Path) -> None:
    copy_sources(tmp_path / "subprojects/dimly")
    shutil.copy(ROOT / "examples/lazy_tensor.cpp", tmp_path)
    (tmp_path / "meson.build").write_text(HOST)
    run("meson", "setup", "build", "--force-fallback-for=dimly", cwd=tmp_path)
    for listing in ("--installed", "--tests"):
        assert not json.loads(run("meson", "introspect", listing, "build", cwd=tmp_path))
    assert "subprojects/dimly/libdimly.a" in run(
        "ninja", "-Cbuild", "-t", "query", "host", cwd=tmp_path
    )
    # One file of each kind shows that the paths hold, without building the library once more.
    objects = run("ninja", "-Cbuild", "-t", "inputs", "host", cwd=tmp_path).split()
    chosen = [
        name for name in objects if re.search(r"(lazy_tensor|shipped|interpreter_c)\.cpp\.o$", name)
    ]
    assert len(chosen) == 3
    run("ninja", "-Cbuild", *chosen, cwd=tmp_path)


# Nothing that this compiler makes can be run, as far as meson knows.
OTHER_MACHINE = """
[binaries]
cpp = ['c++', '-DFOR_OTHER_MACHINE']
ar = 'ar'
strip = 'strip'
pkgconfig = 'pkg-config'
[properties]
needs_exe_wrapper = true
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
"""


def test_a_cross_build_indexes_the_rules_with_a_native_program(tmp_path: Path) -> None:
    (tmp_path / "other.ini").write_text(OTHER_MACHINE)
    run("meson", "setup", "build", ROOT, "--cross-file=other.ini", "-Dtests=disabled", cwd=tmp_path)
    commands = run("ninja", "-Cbuild", "-t", "commands", "shipped.cpp", cwd=tmp_path)
    assert "FOR_OTHER_MACHINE" not in commands
    run("ninja", "-Cbuild", "libdimly_rules.a", cwd=tmp_path)
    [compiled] = tmp_path.glob("build/libdimly_rules.a.p/*.o")
    assert b"op MatMul" in compiled.read_bytes()


def test_a_host_can_leave_the_formats_out(tmp_path: Path) -> None:
    copy_sources(tmp_path / "subprojects/dimly")
    shutil.copy(ROOT / "examples/lazy_tensor.cpp", tmp_path)
    (tmp_path / "meson.build").write_text(HOST)
    options = ("--force-fallback-for=dimly", "-Ddimly:onnx=disabled", "-Ddimly:pt2=disabled")
    assert "protozero" not in run("meson", "setup", "build", *options, cwd=tmp_path)
    assert not re.search("minizip|simdjson", (tmp_path / "build/build.ninja").read_text())
    objects = run("ninja", "-Cbuild", "-t", "inputs", "host", cwd=tmp_path).split()
    [formats] = [name for name in objects if re.search(r"_formats(_onnx)?\.cpp\.o$", name)]
    run("ninja", "-Cbuild", formats, cwd=tmp_path)
    assert "protozero" not in run("ninja", "-Cbuild", "-t", "deps", formats, cwd=tmp_path)
    assert b"leaves ONNX out" in (tmp_path / "build" / formats).read_bytes()
