"""Cuts the project's own files into small first inputs for one fuzzer.

usage: seeds.py TARGET FOLDER
"""

import json
import re
import sys
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MOST_SEEDS = 1500


def texts(pattern: str) -> Iterator[str]:
    for path in sorted(ROOT.glob(pattern)):
        yield path.read_text(encoding="utf-8")


def rules() -> Iterator[str]:
    """Each declaration alone, seeing the functions of its pack."""
    for text in [*texts("stdlib/*.shape"), *texts("ops/*/*.shape"), *texts("tests/language/*")]:
        packs = re.findall(r"^(?:pack|use) (\S+)", text, re.MULTILINE)
        header = "".join(f"use {pack}\n" for pack in packs)
        yield from (header + part for part in text.split("\n\n")[1:])


def conformance() -> Iterator[str]:
    """Each `op` line with its first cases, under the settings of its file."""
    for text in texts("tests/**/*.infer"):
        settings = re.findall(r"^(?:use|compare|tolerance) .*\n", text, re.MULTILINE)
        for block in re.findall(r"^op .*\n(?:.+\n){1,2}", text, re.MULTILINE):
            yield "".join(settings[:3]) + block
    yield 'use tf\ntest a\nop Neg\nINFER_OK(op, "[1]", "in0");\nINFER_ERROR("x", op, "?;?");\n'


def notation() -> Iterator[str]:
    for text in [*texts("ops/*/*.shape"), *texts("tests/cases/*.infer")]:
        for sides in re.findall(r"example (?:(.*): )?(.*) -> (.*)", text):
            yield from ("tf.A" + side if side[0] == "(" else side for side in sides if side)


def ops() -> Iterator[str]:
    """The mutator in calls.cpp brings the rest."""
    yield "onnx.Concat@13(axis=0): float32[n,2];float32[1,?]"


def programs() -> Iterator[bytes]:
    """Each archive, and its graph alone without the fields that are not read."""
    unread = ("metadata", "strides", "storage_offset", "module_call_graph")
    for path in sorted(ROOT.glob("tests/**/*.pt2")):
        yield path.read_bytes()
        with zipfile.ZipFile(path) as archive:
            text = archive.read(f"{path.stem}/models/model.json")
        graph = json.loads(text, object_hook=lambda o: {k: o[k] for k in o if k not in unread})
        yield json.dumps(graph, separators=(",", ":")).encode()


def seeds(target: str) -> list[bytes]:
    if target == "onnx":
        return [path.read_bytes() for path in sorted(ROOT.glob("tests/**/*.onnx"))]
    if target == "pt2":
        return list(programs())
    if target == "tensorflow":
        return [path.read_bytes() for path in sorted(ROOT.glob("tests/**/*.pb"))]
    makers: list[Callable[[], Iterator[str]]] = [rules, conformance, notation, ops]
    found = list(dict.fromkeys({maker.__name__: maker for maker in makers}[target]()))
    return [text.encode() for text in found[:: 1 + len(found) // MOST_SEEDS]]


def main(target: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(target)):
        (folder / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
