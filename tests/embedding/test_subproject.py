"""dimly as a meson subproject."""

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
        name for name in objects if re.search(r"(lazy_tensor|shipped|c_errors)\.cpp\.o$", name)
    ]
    assert len(chosen) == 3
    run("ninja", "-Cbuild", *chosen, cwd=tmp_path)
