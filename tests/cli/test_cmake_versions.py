"""Which requests for a version the CMake package answers."""

import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

FOUND = ["", "0.1", "0.2.5", "0.3", "0.3.1 EXACT", "0.1...0.5", "0.1...0.3.1", "0.3.1...<1"]
REFUSED = ["0.4", "1", "0.3.2", "0.3 EXACT", "0.1...<0.3.1", "0.3...0.3.0", "0.4...1"]


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_versions_and_ranges(tmp_path: Path) -> None:
    template = (ROOT / "tools/install/dimly-config-version.cmake.in").read_text()
    versions = template.replace("@version@", "0.3.1").replace("@major_version@", "0")
    (tmp_path / "dimly-config-version.cmake").write_text(versions)
    (tmp_path / "dimly-config.cmake").touch()
    ask = 'find_package(dimly {0} QUIET PATHS . NO_DEFAULT_PATH)\nmessage("${{dimly_FOUND}}")\n'
    (tmp_path / "ask.cmake").write_text("".join(map(ask.format, FOUND + REFUSED)))
    done = subprocess.run(
        ["cmake", "-P", "ask.cmake"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stderr.split() == ["1"] * len(FOUND) + ["0"] * len(REFUSED)
