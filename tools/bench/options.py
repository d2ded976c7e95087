"""The command line. As a program it checks one and names its peers, before any is installed."""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ROWS = {
    "tf": "TensorFlow's own test cases, against its C++",
    "models": "each model in process, against onnx",
    "caches": "a decoder whose caches each have a length, against one name for them all",
    "symbolic": "each model in process, against the two symbolic Python tools",
    "command": "the whole of `dimly model`, against onnx in process",
    "grappler": "a SavedModel in process, against Grappler",
    "pytorch": "an exported program, against FakeTensorProp and torch.export.load",
    "python": "ATen cases from Python, against meta tensors",
    "startup": "the whole of `dimly infer`",
    "scaling": "graphs, rule files and conformance files of growing size",
    "weights": "a model with 1.5 GB of weights",
}


@dataclass(frozen=True)
class Options:
    rows: list[str]
    quick: bool
    chart: Path | None
    cases: list[Path]
    aten_cases: list[Path]
    models: list[Path]
    producers: list[Path]
    decoder: Path
    saved_model: Path
    build: Path


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Measures dimly and its peers on the same work.",
        epilog="rows:\n" + "\n".join(f"  {name:10}{text}" for name, text in ROWS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    shared = ROOT.parent / "shared"
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help="what to measure; all by default")
    add("--quick", action="store_true", help="few runs and smaller inputs, for a rough answer")
    add("--chart", type=Path, metavar="FILE", help="draw the ratios as an SVG file")
    for name, folder, files in (
        ("--cases", "conformance/tf/upstream", "*.infer"),
        ("--aten-cases", "conformance/aten", "*.infer"),
        ("--models", "models", "*.onnx"),
        ("--producers", "producers", "further *.onnx"),
    ):
        text = f"where the {files} files are; ../shared/{folder} by default"
        add(name, type=Path, metavar="FOLDER", default=shared / folder, help=text)
    text = "the SavedModel; ../shared/graphs/efficientnet_b0 by default"
    usual = shared / "graphs/efficientnet_b0"
    add("--saved-model", type=Path, metavar="FOLDER", default=usual, help=text)
    text = "the decoder with caches; ../shared/faults/kv_120_layers.onnx by default"
    usual = shared / "faults/kv_120_layers.onnx"
    add("--decoder", type=Path, metavar="FILE", default=usual, help=text)
    return parser


def parse() -> Options:
    parser = _parser()
    given = parser.parse_args()
    rows = list(dict.fromkeys(given.rows or ROWS))
    cases = sorted(given.cases.resolve().glob("*.infer"))
    aten_cases = sorted(given.aten_cases.resolve().glob("*.infer"))
    models = sorted(given.models.resolve().glob("*.onnx"), key=lambda file: -file.stat().st_size)
    if unknown := [row for row in rows if row not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}; choose from {', '.join(ROWS)}")
    if "tf" in rows and not cases:
        parser.error(f"{given.cases} has no *.infer files; give --cases, or name other rows")
    if "python" in rows and not aten_cases:
        parser.error(
            f"{given.aten_cases} has no *.infer files; give --aten-cases, or name other rows"
        )
    if {"models", "symbolic", "command"} & set(rows) and not models:
        parser.error(f"{given.models} has no *.onnx files; give --models, or name other rows")
    producers, decoder = sorted(given.producers.resolve().glob("*.onnx")), given.decoder.resolve()
    if "caches" in rows and not decoder.is_file():
        parser.error(f"there is no {given.decoder}; give --decoder, or name other rows")
    saved_model = given.saved_model.resolve() / "saved_model.pb"
    if "grappler" in rows and not saved_model.is_file():
        parser.error(
            f"{given.saved_model} is no SavedModel; give --saved-model, or name other rows"
        )
    if given.chart and not given.chart.parent.is_dir():
        parser.error(f"there is no folder {given.chart.parent}")
    build = Path(os.environ.get("DIMLY_BUILD") or ROOT / "build").resolve()
    chart = given.chart and given.chart.resolve()
    return Options(
        rows, given.quick, chart, cases, aten_cases, models, producers, decoder, saved_model, build
    )


if __name__ == "__main__":
    PEERS = {"tf": "tf", "grappler": "tf", "pytorch": "torch", "python": "torch"}
    print("onnx", *(PEERS[row] for row in parse().rows if row in PEERS))
