#!/usr/bin/env python3
"""Turns each NAME.onnxtxt beside this script into NAME.onnx. Needs the onnx package."""

from pathlib import Path

import onnx
import onnx.parser


def main() -> None:
    for source in sorted(Path(__file__).parent.glob("*.onnxtxt")):
        model = onnx.parser.parse_model(source.read_text())
        source.with_suffix(".onnx").write_bytes(model.SerializeToString())


if __name__ == "__main__":
    main()
