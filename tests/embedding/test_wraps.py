"""The build where the system has none of the libraries."""

import json
from pathlib import Path

from outside import ROOT, copy_sources, run


def test_meson_takes_every_library_from_its_wrap(tmp_path: Path) -> None:
    source = copy_sources(tmp_path / "dimly")
    run("bash", "-ec", "source tools/install/toolchain.sh; get_wrapped_sources", cwd=source)
    options = ("--wrap-mode=forcefallback", "-Doptimization=0", "-Dtests=disabled")
    run("meson", "setup", "build", *options, cwd=source)
    project = json.loads(run("meson", "introspect", "--projectinfo", "build", cwd=source))
    used = {subproject["name"] for subproject in project["subprojects"]}
    assert used == {wrap.stem for wrap in ROOT.glob("subprojects/*.wrap")}
    # One unit shows that it finds their headers, without building the library once more.
    objects = run("ninja", "-Cbuild", "-t", "inputs", "dimly", cwd=source).split()
    [unit] = [name for name in objects if name.endswith("_formats_pt2.cpp.o")]
    libraries = [name for name in objects if name.startswith("subprojects/") and name[-2:] == ".a"]
    assert len(libraries) == 3
    run("ninja", "-Cbuild", unit, *libraries, cwd=source)
    headers = run("ninja", "-Cbuild", "-t", "deps", unit, cwd=source).split()
    found = [name for name in headers if name.endswith(("/simdjson.h", "/unzip.h", "/fmt/core.h"))]
    assert found
    assert all("subprojects/" in name for name in found)


def test_dev_goes_on_without_apt(tmp_path: Path) -> None:
    script = f"source tools/dev/packages.sh; PATH='{tmp_path}'; need no-such-package; echo on"
    assert run("bash", "-ec", script, cwd=ROOT) == "on\n"
