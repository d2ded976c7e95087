"""Builds the C++ shim against the installed TensorFlow, once, and calls it."""

import ctypes
import hashlib
import importlib.util
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from recorder.case import RecorderError

SOURCE = Path(__file__).with_name("shim.cpp")
HEADER = Path(__file__).with_name("question.hpp")
LIBRARIES = ("libtensorflow_cc.so.2", "libtensorflow_framework.so.2")


def find_tensorflow() -> Path:
    """The package's directory. Importing it would take seconds and start threads before a fork."""
    spec = importlib.util.find_spec("tensorflow")
    if spec is None or spec.origin is None:
        raise RecorderError(
            f"TensorFlow is not installed; run: {sys.executable} -m pip install tensorflow-cpu"
        )
    package = Path(spec.origin).parent
    for name in LIBRARIES:
        if not (package / name).exists():
            raise RecorderError(f"{package} has no {name}; install a Linux wheel of TensorFlow")
    return package


def cached_path(package: Path, source: Path, suffix: str) -> Path:
    installed = (package / LIBRARIES[0]).stat()
    identity = f"{package} {installed.st_size} {installed.st_mtime_ns}".encode()
    digest = hashlib.sha256(identity + source.read_bytes() + HEADER.read_bytes()).hexdigest()[:16]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "dimly" / f"{source.stem}-{digest}{suffix}"


def build(package: Path, source: Path, target: Path, options: list[str]) -> None:
    print(f"compiling {target}, which happens once", file=sys.stderr)
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        built = Path(scratch) / target.name
        # NDEBUG and the alignment must agree with the way the wheel was built.
        flags = ["-std=c++17", "-w", "-DNDEBUG", "-DEIGEN_MAX_ALIGN_BYTES=64"]
        flags += [f"-I{package}/include", str(source), *options, "-o", str(built)]
        flags += [f"-L{package}", f"-Wl,-rpath,{package}", "-Wl,--no-as-needed"]
        flags += [f"-l:{name}" for name in LIBRARIES]
        try:
            result = subprocess.run(compiler + flags, capture_output=True, text=True, check=False)
        except FileNotFoundError:
            raise RecorderError(f"{compiler[0]} was not found; install g++ or set CXX") from None
        if result.returncode != 0:
            raise RecorderError(f"cannot compile {source}:\n{result.stderr[-2000:]}")
        built.replace(target)


def load(path: Path) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(path.resolve()), ctypes.RTLD_GLOBAL)
    except OSError as error:
        raise RecorderError(f"cannot load {path}: {error}") from None


class Shim:
    def __init__(self) -> None:
        package = find_tensorflow()
        path = cached_path(package, SOURCE, ".so")
        if not path.exists():
            build(package, SOURCE, path, ["-O1", "-shared", "-fPIC"])
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        self._library = load(path)
        for name in ("recorder_version", "recorder_ops", "recorder_ask"):
            getattr(self._library, name).restype = ctypes.c_char_p

    def version(self) -> str:
        return str(self._library.recorder_version().decode())

    def ops(self) -> dict[str, Any]:
        """Each op's OpDef, as parsed JSON."""
        return {op["name"]: op for op in json.loads(self._library.recorder_ops())["op"]}

    def ask(self, question: str, margin_byte: int) -> str:
        reply = self._library.recorder_ask(question.encode(), margin_byte)
        return str(reply.decode(errors="replace"))
