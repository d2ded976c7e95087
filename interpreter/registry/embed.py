"""Write the C++ source that holds the shipped rule files, and a depfile that lists them.

Usage: embed.py ROOT OUTPUT DEPFILE
"""

import sys
from pathlib import Path

FOLDERS = ("stdlib", "ops")


def literal(line: bytes) -> str:
    """A C++ string literal. Octal escapes cannot swallow the digit after them."""
    plain = set(range(32, 127)) - set(b'"\\?')
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in line) + '"'


def entry(root: Path, path: Path) -> str:
    text = path.read_bytes().replace(b"\r\n", b"\n")
    lines = "\n".join(literal(line) for line in text.splitlines(keepends=True))
    return f'{{"{path.relative_to(root).as_posix()}", {{"" {lines}, {len(text)}}}}},\n'


def main() -> None:
    root, output, depfile = map(Path, sys.argv[1:])
    found = sorted(path for folder in FOLDERS for path in (root / folder).rglob("*"))
    rules = [path for path in found if path.suffix == ".shape"]
    output.write_text(
        '#include "interpreter/registry/shipped.hpp"\n'
        "namespace dimly::detail {\n"
        "std::span<const ShippedFile> shipped_files() {\n"
        f"static constexpr ShippedFile kFiles[] = {{\n{''.join(entry(root, p) for p in rules)}}};\n"
        "return kFiles;\n}\n}\n"
    )
    # A folder changes when a file is added to it.
    watched = [root / folder for folder in FOLDERS] + [p for p in found if p.is_dir()] + rules
    names = [str(path).replace(" ", "\\ ") for path in (output, *watched)]
    depfile.write_text(f"{names[0]}: {' '.join(names[1:])}\n")


if __name__ == "__main__":
    main()
