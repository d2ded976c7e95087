"""Fail on what only some compilers or systems have, outside interpreter/platform.

`./dev cross windows` finds extensions of the syntax by `-Wpedantic`. This finds the rest.

Usage: portability.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# All that a user's compiler reads. The other tools run only where dimly is developed.
SHIPPED = ["grammar", "interpreter"] + [
    f"tools/{name}" for name in ("authoring", "cli", "conformance", "lsp", "python", "tracing")
]
# The public headers can include no other, so one of them spells the exports itself.
EXEMPT = ("interpreter/platform/", "interpreter/include/dimly/export.hpp")
# Of the headers that end in .h, these are on every system or belong to a dependency.
HEADERS = (
    r"(dimly|fmt|gtest|minizip|nanobind|sanitizer)/"
    r"|(simdjson|Python|onnxruntime_\w+|std(bool|def|int))\.h"
)
STANDARD_NAMES = (
    r"cplusplus|cpp_\w+|has_include|has_cpp_attribute|func__|FILE__|LINE__|VA_ARGS__|VA_OPT__"
    r"|has_feature|SANITIZE_ADDRESS__"
)
FAULTS = {
    "is a name of one compiler or system": rf"\b__(?!(?:{STANDARD_NAMES})\b)\w+|\b_WIN32\b",
    "is an attribute of one compiler; see platform/hints.hpp": r"\b(?:gnu|clang|msvc)::\w+",
    "is a header of one system": rf"#\s*include\s*<(?!{HEADERS})[\w/]+\.h>",
    "is a pragma of one compiler": r"#\s*pragma\s+(?!once)\w+",
    "is not standard C++": r"\b(?:asm|typeof|alloca|ssize_t|M_PI|strn?casecmp|setenv|fileno)\b",
    "is missing from Apple's library": r"\bstd::(?:jthread|stop_token|stop_source)\b",
    "takes an iterator for a pointer, which in MSVC's arrays and views it is not": (
        r"\bauto\* (?:const )?\w+ = std::(?:ranges::)?(?:find|\w+_bound|m(?:in|ax)_element)"
    ),
}
COMMENT_OR_TEXT = re.compile(
    r"""//.*|/\*[\s\S]*?\*/|R"(\w*)\([\s\S]*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'"""
)


def faults_in(root: Path, source: Path) -> Iterator[str]:
    text = (root / source).read_text(encoding="utf-8")
    code = COMMENT_OR_TEXT.sub(lambda match: "\n" * match[0].count("\n"), text)
    for number, line in enumerate(code.splitlines(), 1):
        for reason, pattern in FAULTS.items():
            if match := re.search(pattern, line):
                yield f"{source.as_posix()}:{number}: '{match[0]}' {reason}"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[2]
    files = sorted(path.relative_to(root) for top in SHIPPED for path in (root / top).rglob("*"))
    sources = [path for path in files if path.suffix in (".cpp", ".hpp", ".h")]
    checked = [path for path in sources if not path.as_posix().startswith(EXEMPT)]
    faults = [fault for source in checked for fault in faults_in(root, source)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
