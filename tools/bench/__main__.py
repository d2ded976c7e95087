"""Runs the chosen rows in a temporary folder, and prints their results."""

import contextlib
import os
import platform
import re
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from bench import meters, options, report
from bench.rows import Rows


def setting(chosen: options.Options) -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    parts = [f"{os.cpu_count()} cores of {processor[1] if processor else platform.machine()}"]
    programs: list[meters.Command] = [[chosen.build / "dimly"], meters.compiler(), ["hyperfine"]]
    parts += [meters.run([*program, "--version"]).splitlines()[0] for program in programs]
    parts.append(f"Python {platform.python_version()}")
    parts += [f"{name} {version(name)}" for name in ("onnx", "onnxruntime", "onnx-shape-inference")]
    if {"tf", "grappler"} & set(chosen.rows):
        script = "import tensorflow; print('TensorFlow', tensorflow.__version__)"
        parts.append(meters.run([os.environ["DIMLY_TF_PYTHON"], "-c", script]).strip())
    if {"pytorch", "python"} & set(chosen.rows):
        script = "from importlib.metadata import version; print('PyTorch', version('torch'))"
        parts.append(meters.run([os.environ["DIMLY_TORCH_PYTHON"], "-c", script]).strip())
    return "; ".join(parts)


def measure(chosen: options.Options) -> tuple[list[report.Result], bool]:
    """The results, and whether every row gave its own. One that fails does not stop the rest."""
    rows, complete = Rows(chosen), True
    results: list[report.Result] = []
    with tempfile.TemporaryDirectory(prefix="dimly-bench-") as folder, contextlib.chdir(folder):
        for name in chosen.rows:
            print(f"Measuring {options.ROWS[name]}", file=sys.stderr)
            try:
                results += getattr(rows, name)()
            except meters.BenchError as error:
                print(f"error: {error}", file=sys.stderr)
                complete = False
    return results, complete


def main() -> int:
    chosen = options.parse()
    try:
        print(setting(chosen), end="\n\n")
    except meters.BenchError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    results, complete = measure(chosen)
    print(report.markdown(results), end="")
    if chosen.chart and complete:
        races = [race for race in results if isinstance(race, report.Race)]
        chosen.chart.write_text(report.chart(races))
    return 0 if complete else 1


sys.exit(main())
