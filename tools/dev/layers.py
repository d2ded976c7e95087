"""Fail on an include that points up the layers, or on a folder that has no place among them.

Usage: layers.py [ROOT]
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the bottom up. A folder may include its own files and those of any line above it here.
LAYERS = [
    ["interpreter/include"],
    ["grammar"],
    ["interpreter/support"],
    ["interpreter/platform"],
    ["interpreter/runtime", "interpreter/symbolic"],
    ["interpreter/values", "interpreter/notation"],
    ["interpreter/ir"],
    ["interpreter/evaluator"],
    ["interpreter/checker"],
    ["interpreter/registry"],
    ["interpreter/graph"],
    ["interpreter/cost", "interpreter/formats", "interpreter/conformance"],
    ["interpreter/c", "interpreter/pch"],
    ["tools"],
]
HEIGHTS = {folder: height for height, folders in enumerate(LAYERS) for folder in folders}
# It holds only macros and includes nothing, so it lies below every layer.
HINTS = Path("interpreter/platform/hints.hpp")
INCLUDE = re.compile(r'\s*#\s*include\s*["<](.+?)[">]')


def folder_of(path: Path) -> str:
    return "/".join(path.parts[: 2 if path.parts[0] == "interpreter" else 1])


def resolved(root: Path, source: Path, name: str) -> Path | None:
    """The project's file that an include names, if it is one."""
    places = (source.parent, Path(), Path("interpreter/include"))
    paths = (Path(os.path.normpath(place / name)) for place in places)
    return next((path for path in paths if (root / path).is_file()), None)


def may_include(own: str, other: str) -> bool:
    # The grammar stands without the interpreter, its public headers too.
    if own == "grammar" or own == other:
        return own == other
    return HEIGHTS.get(other, len(LAYERS)) < HEIGHTS[own]


def faults_in(root: Path, source: Path) -> Iterator[str]:
    own = folder_of(source)
    if own not in HEIGHTS:
        yield f"{source}: {own}/ has no place among the layers in tools/dev/layers.py"
        return
    for number, line in enumerate((root / source).read_text(encoding="utf-8").splitlines(), 1):
        match = INCLUDE.match(line)
        target = resolved(root, source, match[1]) if match else None
        if target and target != HINTS and not may_include(own, folder_of(target)):
            yield f"{source}:{number}: {own}/ must not include {target}, which is not below it"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[2]
    files = (
        path for top in ("grammar", "interpreter", "tools") for path in (root / top).rglob("*")
    )
    sources = [path.relative_to(root) for path in files if path.suffix in (".cpp", ".hpp", ".h")]
    faults = [fault for source in sorted(sources) for fault in faults_in(root, source)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
