"""Ways to measure time and memory. Times are in seconds, and memory in bytes."""

import json
import os
import re
import shlex
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from bench.options import ROOT, Options

Command = Sequence[str | Path]


class BenchError(Exception):
    """A measurement that cannot be made; it is printed without a traceback."""


class Timing(NamedTuple):
    seconds: float
    cases: int = 1


class ProcessTime(NamedTuple):
    wall: float  # the least
    cpu: float  # the mean, of user and system time together


def run(command: Command) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    except OSError as error:
        raise BenchError(f"cannot run {command[0]}: {error.strerror}") from None
    if done.returncode != 0:
        raise BenchError(f"{command[0]} failed:\n{(done.stderr or done.stdout)[-2000:]}")
    return done.stdout


def compiler() -> list[str]:
    return shlex.split(os.environ.get("CXX") or "c++")


def build_in_process(options: Options) -> Path:
    source, program = Path(__file__).with_name("in_process.cpp"), Path("in_process").resolve()
    headers = f"-I{ROOT}/interpreter/include"
    run([*compiler(), "-std=c++20", "-O2", headers, "-c", source, "-o", "in_process.o"])
    needed = ["-lfmt", "-lminizip", "-lsimdjson", "-lbenchmark", "-pthread"]
    libraries = [str(options.build / "libdimly.a"), *needed]
    run([*compiler(), "in_process.o", *libraries, "-o", program])
    return program


def build_package(python: str) -> Path:
    """A folder with the Python package in it. DIMLY_PACKAGE may name one that is built already."""
    if built := os.environ.get("DIMLY_PACKAGE"):
        return Path(built)
    run([python, "-m", "pip", "install", "--no-deps", "--target", "package", ROOT])
    return Path("package").resolve()


def google_benchmark(command: Command) -> dict[str, Timing]:
    """The CPU time of each benchmark of a program, over a twentieth of a second or so."""
    report = json.loads(run([*command, "--benchmark_format=json", "--benchmark_min_time=0.05"]))
    return {
        row["name"]: Timing(row["cpu_time"] / 1e9, int(row.get("cases", 1)))
        for row in report["benchmarks"]
    }


def best_call(function: Callable[[], object], budget: float) -> float:
    """The least CPU time of as many calls as start within the budget; there is at least one."""
    times: list[float] = []
    while not times or sum(times) < budget:
        start = time.thread_time()
        function()
        times.append(time.thread_time() - start)
    return min(times)


def hyperfine(command: Command, runs: int) -> ProcessTime:
    run(command)  # Warms the caches up, and shows the command's own errors.
    options = ["--shell=none", f"--runs={runs}", "--export-json=hyperfine.json"]
    run(["hyperfine", *options, shlex.join(map(str, command))])
    (result,) = json.loads(Path("hyperfine.json").read_text())["results"]
    return ProcessTime(result["min"], result["user"] + result["system"])


def peak_resident(command: Command) -> int:
    """Through GNU time, since a child of this process would start out with our own peak."""
    run(["time", "--format=%M", "--output=resident.txt", *command])
    return int(Path("resident.txt").read_text()) * 1024


def peak_heap(command: Command) -> float:
    run(["heaptrack", "--output", "heap", *command])
    (recording,) = Path().glob("heap.*")
    summary = run(["heaptrack_print", recording])
    recording.unlink()
    found = re.search(r"peak heap memory consumption: ([\d.]+)([BKMG])", summary)
    if found is None:
        raise BenchError("heaptrack_print did not report the peak")
    return float(found[1]) * 1000.0 ** "BKMG".index(found[2])
