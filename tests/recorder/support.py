"""Puts the recorder on the path, and runs it as a user would."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[2] / "tools"
sys.path.insert(0, str(TOOLS))


def recorder(*arguments: str | Path, isolated: bool = False) -> subprocess.CompletedProcess[str]:
    """An `isolated` run sees no installed package."""
    python = [sys.executable, "-I", "-S"] if isolated else [sys.executable]
    command = [*python, TOOLS / "recorder", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


class ScratchTest(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.scratch = Path(directory.name)

    def file(self, name: str, contents: str | bytes) -> Path:
        path = self.scratch / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def cases(self, *arguments: str | Path) -> list[str]:
        result = recorder(*arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return [line for line in result.stdout.splitlines() if "->" in line]
