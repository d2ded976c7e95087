"""The commands whose claims are audited, and the recording of one."""

import os
import subprocess
import tempfile
from pathlib import Path

from audit.claims import Claim, read_log

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
OWN_CASES = ["stdlib", "ops", "tests/language", "tests/cases", "tests/recorded"]
TRUTH = ".truth.json.gz"
# These tie over a hundred sizes together, so each of their claims has hundreds of premises.
STRESS_TESTS = "faults/kv_*_layers.onnx"


def models() -> list[Path]:
    """Every ONNX file, and whatever else has recorded shapes beside it."""
    found = {*ROOT.glob("tests/models/*.onnx"), *SHARED.glob("**/*.onnx")}
    for truth in SHARED.glob(f"**/*{TRUTH}"):
        name = truth.name.removesuffix(TRUTH)
        found.update(path for path in truth.parent.glob(f"{name}*") if path.stem == name)
    return sorted(found.difference(SHARED.glob(STRESS_TESTS)))


def all_commands() -> list[list[str]]:
    corpora = sorted({path.parent for path in SHARED.glob("conformance/**/*.infer")})
    return [
        ["test", *(str(ROOT / folder) for folder in OWN_CASES)],
        # Blurring a case runs it hundreds of times, which is too slow for all of them.
        ["test", "--blur", "--rounds", "0", str(ROOT / "tests/language")],
        *(["test", str(folder)] for folder in corpora),
        *(["model", str(path), "--json"] for path in models()),
    ]


def record(program: Path, command: list[str]) -> tuple[dict[str, Claim], str]:
    """The claims by key, and the error if the command did not take its input.

    Cases that fail and models that are rejected are for other checks to judge.
    """
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "claims"
        run = subprocess.run(
            [program, *command],
            env=os.environ | {"DIMLY_AUDIT_LOG": str(log)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            check=False,
        )
        if run.returncode < 0:
            raise RuntimeError(f"dimly {' '.join(command)} died of signal {-run.returncode}")
        error = run.stderr.partition("\n")[0] if run.returncode > 1 else ""
        return {claim.key(): claim for claim in read_log(log)}, error
