"""The command line."""

import argparse
import difflib
import fnmatch
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from recorder.backend import Backend
from recorder.case import Node, RecorderError
from recorder.notation import test_text
from recorder.reader import read_nodes
from recorder.recording import Recording, record, record_rejections

PACKS = ("tf", "onnx", "onnx.ml", "ort", "aten")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="recorder",
        description="Makes inputs for ops, asks the real framework, and writes *.infer files.",
    )
    add = parser.add_argument
    add("pack", choices=PACKS, help="tf asks TensorFlow, aten PyTorch, and the others onnxruntime")
    add("ops", nargs="*", help="names or globs (default: the ops of --from or --library, or all)")
    add("-o", "--output", type=Path, help="a .infer file, or a directory for one file an initial")
    add("--seed", type=int, default=1, help="default: %(default)s")
    add("--cases", type=positive, default=8, help="the most for one op (default: %(default)s)")
    add("--effort", type=positive, default=1, help="search this many times longer")
    add("--rejections", action="store_true", help="record only nodes that are refused")
    add("--from", dest="sources", type=Path, action="append", default=[], metavar="PATH",
        help="start from the cases of a .infer file, or of a directory of them")  # fmt: skip
    add("--library", type=Path, action="append", default=[], help="a library of custom ops")
    add("--as", dest="name", metavar="PACK", help="the pack of custom ops; in ONNX, their domain")
    return parser.parse_intermixed_args(arguments)


def read_sources(sources: Sequence[Path], pack: str) -> dict[str, list[Node]]:
    nodes: dict[str, list[Node]] = {}
    for source in sources:
        for path in sorted(source.rglob("*.infer")) if source.is_dir() else [source]:
            for node in read_nodes(path):
                if node.pack in (pack, ""):
                    nodes.setdefault(node.op, []).append(node)
    if sources and not nodes:
        raise RecorderError(f"the files of --from have no case of the pack '{pack}'")
    return nodes


def open_backend(options: argparse.Namespace, examples: dict[str, list[Node]]) -> Backend:
    pack = options.name or options.pack
    if options.pack == "tf":
        from recorder.tf.backend import TensorFlow

        return TensorFlow(pack, options.library)
    try:
        if options.pack == "aten":
            from recorder.pytorch.backend import PyTorch

            return PyTorch(options.library)
        from recorder.ort.backend import OnnxRuntime
    except ModuleNotFoundError as error:
        packages = "torch" if options.pack == "aten" else "onnx onnxruntime"
        command = f"{sys.executable} -m pip install {packages}"
        raise RecorderError(f"{error.name} is not installed; run: {command}") from None
    return OnnxRuntime(pack, options.library, examples)


def public(ops: Sequence[str]) -> list[str]:
    """Internal ops are recorded only if they are asked for."""
    return [op for op in ops if not op.startswith("_")]


def match_ops(patterns: Sequence[str], available: Sequence[str], pack: str) -> list[str]:
    chosen: set[str] = set()
    for pattern in patterns:
        name = pattern.removeprefix(pack + ".")
        visible = available if name.startswith("_") else public(available)
        matches = [op for op in visible if fnmatch.fnmatchcase(op, name)]
        if not matches:
            close = difflib.get_close_matches(name, available, 1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise RecorderError(f"the framework has no op {pattern!r} in the pack '{pack}'{hint}")
        chosen.update(matches)
    return sorted(chosen)


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write(output: Path | None, header: str, tests: dict[str, str]) -> None:
    if output is None:
        sys.stdout.write(header + "".join(tests.values()))
        return
    files: dict[Path, str] = {}
    for op, text in tests.items():
        path = output if output.suffix == ".infer" else output / f"{op[0].lower()}.infer"
        files[path] = files.get(path, header) + text
    for path, text in files.items():
        write_atomically(path, text)


def run(options: argparse.Namespace) -> int:
    pack = options.name or options.pack
    examples = read_sources(options.sources, pack)
    backend = open_backend(options, examples)
    try:
        available = backend.ops()
        default = [op for op in available if op in examples] if examples else public(available)
        ops = match_ops(options.ops, available, pack) if options.ops else default
        recorder = record_rejections if options.rejections else record
        recorded = {
            op: recorder(
                backend, op, examples.get(op, []), options.seed, options.cases, options.effort
            )
            for op in ops
        }
    finally:
        backend.close()
    tests = {op: test_text(op, cases) for op, (cases, _) in recorded.items() if cases}
    if tests:
        write(options.output, backend.header(options.seed), tests)
    if not options.rejections:
        report_missing(recorded)
    report(recorded)
    return 0 if tests else 1


def report_missing(recorded: dict[str, Recording]) -> None:
    for op, (cases, refusal) in recorded.items():
        if not any(answer.ok for _, answer in cases):
            reason = f"; the first error was {refusal.strip()[:200]!a}" if refusal else ""
            print(f"{op}: no valid node found (try --from or --effort){reason}", file=sys.stderr)


def report(recorded: dict[str, Recording]) -> None:
    answers = [answer for cases, _ in recorded.values() for _, answer in cases]
    errors = sum(not answer.ok for answer in answers)
    covered = sum(bool(cases) for cases, _ in recorded.values())
    print(f"{len(answers)} cases ({errors} errors) of {covered} ops", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        return run(parse_arguments(arguments))
    except (RecorderError, OSError) as error:
        print(f"recorder: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
