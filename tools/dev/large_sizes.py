"""Holds each model at large fixed sizes against the formulas that it gives for symbols.

usage: large_sizes.py DIMLY FOLDER...
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

Report = dict[str, Any]
Sizes = dict[str, int]
BATCH, LENGTH, SIDE = 8, 4096, 1920


def infer(dimly: str, model: Path, sizes: Sizes) -> tuple[int, Report]:
    options = [f"--dim={name}={size}" for name, size in sizes.items()]
    command = [dimly, "model", str(model), "--json", *options]
    result = subprocess.run(command, capture_output=True, check=False)
    return result.returncode, json.loads(result.stdout)


def value_of(formula: object, sizes: Sizes) -> object:
    """None for words, and for what mentions a size that has no value."""
    try:
        return eval(str(formula), {"__builtins__": {"min": min, "max": max}}, dict(sizes))
    except (SyntaxError, NameError, ZeroDivisionError):
        return None


def usual_sizes(report: Report) -> Sizes:
    sizes: Sizes = {}
    for name in report["inputs"]:
        shape = report["tensors"][name]["shape"] or []
        for axis, symbol in enumerate(shape):
            if isinstance(symbol, str) and symbol.isidentifier():
                sizes.setdefault(symbol, BATCH if axis == 0 else SIDE if len(shape) > 2 else LENGTH)
    return sizes


def large_sizes(report: Report) -> Sizes:
    """Gives each symbol in turn the value nearest its usual one that leaves room for the rest."""
    conditions = report["constraints"] + report["assumptions"]
    usual = usual_sizes(report)
    sizes: Sizes = {}

    def may_run(rest: int) -> bool:
        trial = dict.fromkeys(usual, rest) | sizes
        return all(value_of(condition, trial) is not False for condition in conditions)

    for symbol, most in usual.items():
        for size in [*range(most, 0, -1), *range(most, LENGTH)]:
            sizes[symbol] = size
            if any(may_run(rest) for rest in (1, 64, SIDE)):
                break
    return sizes


def differs(formulas: list[object], shape: list[object] | None, sizes: Sizes) -> bool:
    wanted = [value_of(formula, sizes) for formula in formulas]
    if shape is None or len(shape) != len(wanted):
        return True
    return any(size not in (None, found) for size, found in zip(wanted, shape, strict=True))


def fault_of(dimly: str, model: Path) -> str | None:
    _, general = infer(dimly, model, {})
    sizes = large_sizes(general)
    status, fixed = infer(dimly, model, sizes)
    if status != 0:
        return f"fails at {sizes}: {fixed.get('error') or fixed['problems']}"
    for name, tensor in general["tensors"].items():
        shape = fixed["tensors"][name]["shape"]
        if tensor["shape"] is not None and differs(tensor["shape"], shape, sizes):
            return f"'{name}' is {shape} at {sizes}, not {tensor['shape']}"
    return None


def main(dimly: str, *folders: str) -> int:
    models = [model for folder in folders for model in sorted(Path(folder).glob("*.onnx"))]
    faults = [f"{model}: {fault}" for model in models if (fault := fault_of(dimly, model))]
    print(*faults, f"{len(models) - len(faults)} of {len(models)} models at large sizes", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
