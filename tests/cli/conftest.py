"""Runs the built command in a folder of each test's own. DIMLY names another binary."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("DIMLY", ROOT / "build" / "dimly")).resolve()
sys.path.insert(0, str(ROOT / "tools"))


@dataclass
class Dimly:
    folder: Path

    def __call__(
        self, *arguments: str, env: dict[str, str] | None = None, **options: Any
    ) -> subprocess.CompletedProcess[str]:
        inherited = {k: v for k, v in os.environ.items() if k not in ("DIMLY_PATH", "NO_COLOR")}
        options.setdefault("stdout", subprocess.PIPE)
        return subprocess.run(
            [BINARY, *arguments],
            cwd=self.folder,
            env=inherited | (env or {}),
            stderr=subprocess.PIPE,
            encoding="utf-8",
            timeout=120,
            check=False,
            **options,
        )

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path


@pytest.fixture
def dimly(tmp_path: Path) -> Dimly:
    return Dimly(tmp_path)


def last_line(result: subprocess.CompletedProcess[str]) -> str:
    return result.stdout.splitlines()[-1]
