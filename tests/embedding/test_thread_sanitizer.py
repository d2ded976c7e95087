"""Many threads on one registry, with the whole library built under ThreadSanitizer."""

import platform
import shutil
import subprocess
from pathlib import Path

from outside import MODEL, copy_sources, run


def fixed_layout() -> list[str]:
    """Older sanitizers cannot start where the kernel spreads mappings as widely as new ones do."""
    command = ["setarch", platform.machine(), "--addr-no-randomize"]
    works = shutil.which("setarch") and subprocess.run([*command, "true"]).returncode == 0
    return command if works else []


def test_no_data_race(tmp_path: Path) -> None:
    source = copy_sources(tmp_path / "dimly")
    options = ("-Doptimization=0", "-Db_sanitize=thread", "-Dtests=enabled")
    run("meson", "setup", "build", *options, cwd=source)
    run("ninja", "-C", "build", "tests/embedding/threads", cwd=source)
    command = (*fixed_layout(), "build/tests/embedding/threads", f"examples/{MODEL}")
    run(*command, cwd=source, env={"TSAN_OPTIONS": "halt_on_error=1"})
