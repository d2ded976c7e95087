"""The README and the manual say what dimly does. pages.py tells how their blocks are marked."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from pages import BINARY, FENCE, ROOT, Reader, blocks, matches

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page: Path, link: str) -> bool:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def doc(*arguments: str) -> str:
    return subprocess.check_output([BINARY, "doc", *arguments], encoding="utf-8")


@each_page
def test_commands_and_snippets_do_what_the_page_shows(page: Path, tmp_path: Path) -> None:
    faults = Reader(tmp_path).follow(page.read_text(encoding="utf-8"))
    if faults:
        pytest.fail("\n".join(f"{page.name}, {fault}" for fault in faults), pytrace=False)


# The blocks that the reader passes over, and the tests that run them.
RUN_ELSEWHERE = {
    "adapters": dict.fromkeys(["cpp", "python"], "embedding/test_adapters.py"),
    "architecture": {"text": "a diagram"},
    "CONTRIBUTING": {"text": "an excerpt"},
    "conformance": {"cpp": "embedding/test_install.py"},
    "editors": {"lua": "cli/test_editors.py", "vim": "cli/test_editors.py"},
    "installing": {"cmake": "embedding/test_cmake_subproject.py"},
    "language": {"ebnf": "test_the_manuals_grammar_has_the_parsers_keywords"},
    "embedding": dict.fromkeys(["c", "cpp", "text"], "embedding/test_install.py"),
    "python": dict.fromkeys(["python", "text"], "embedding/test_wheel.py"),
}
# These make the build that the tests run on, or install for it. The package tests do the rest.
SETTING_UP = (
    "./dev run --help",
    "./dev test",
    "./dev audit",
    "./dev cross",
    "./dev wheel",
    "meson setup",
    "meson install",
    "pip install",
)


@each_page
def test_no_block_is_left_unrun(page: Path) -> None:
    run = {"console", "shape", "infer", "sh", *RUN_ELSEWHERE.get(page.stem, {})}
    found = blocks(page.read_text(encoding="utf-8"))
    assert [b.line for b in found if not (b.title or b.language in run)] == []


def shell_commands() -> list[str]:
    found = [b for page in PAGES for b in blocks(page.read_text(encoding="utf-8"))]
    lines = [line for block in found if block.language == "sh" for line in block.text.splitlines()]
    return sorted({shlex.join(shlex.split(line, comments=True)) for line in lines} - {""})


@pytest.mark.parametrize("command", [c for c in shell_commands() if not c.startswith(SETTING_UP)])
def test_a_command_too_long_to_run_has_valid_arguments(command: str, tmp_path: Path) -> None:
    """`sh` blocks take minutes, or need TensorFlow or a user's library."""
    (tmp_path / "docs").mkdir()
    for name in ("any.onnx", "any.infer", "saved_model.pb"):
        (tmp_path / name).touch()
    # A clone has none of the benchmark's inputs.
    inputs = ["--cases=.", "--aten-cases=.", "--models=.", "--saved-model=.", "--decoder=any.onnx"]
    (tmp_path / "fresh.infer").write_text("op tf.Identity\n[1] -> in0\n")
    parse = "import sys, recorder.cli; recorder.cli.parse_arguments(sys.argv[1:])"
    checkers = {
        "python tools/recorder": [sys.executable, "-Bc", parse],
        "./dev bench": [sys.executable, "-Bm", "bench.options", *inputs],
        "dimly": [str(BINARY)],
    }
    start = next(start for start in checkers if command.startswith(start))
    arguments = checkers[start] + shlex.split(command.removeprefix(start))
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tools")}
    assert subprocess.run(arguments, cwd=tmp_path, env=environment, check=False).returncode == 0


@each_page
def test_links_lead_somewhere(page: Path) -> None:
    links = re.findall(r"\]\(([^):\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_standard_library_page_is_current() -> None:
    page = (ROOT / "docs" / "stdlib.md").read_text(encoding="utf-8")
    assert page == doc("--markdown"), "run: ./dev run doc --markdown > docs/stdlib.md"
    assert "|  |" not in page, "a function has no comment"


def test_doc_knows_every_built_in_function_of_the_manual() -> None:
    tables = prose(ROOT / "docs" / "language.md").split("## Built-in functions")[1].split("\n## ")
    first_cells = "".join(re.findall(r"^\| (`.*?) \|", tables[0], re.MULTILINE))
    names = set(re.findall(r"`(\w+)\(", first_cells))
    assert len(names) > 50
    assert [name for name in names if "\nBuilt in\n" not in doc(name)] == []


def test_the_manuals_grammar_has_the_parsers_keywords() -> None:
    page = (ROOT / "docs" / "language.md").read_text(encoding="utf-8")
    (grammar,) = [block.text for block in blocks(page) if block.language == "ebnf"]
    parser = (ROOT / "grammar" / "rules.cpp").read_text(encoding="utf-8")
    assert set(re.findall(r'"([a-z]+)"', grammar)) == set(re.findall(r'word<"(\w+)">', parser))


@pytest.mark.parametrize(
    "page",
    [
        "```console\n$ dimly infer tf.Identity '[2]'\n[3]\n```",
        "```console\n$ false\n```",
        "```console\ndimly ops\n```",
        "```shape\nop A { s -> t }\n```",
        "```infer\nop tf.Identity\n[2] -> [3]\n```",
    ],
)
def test_a_page_that_is_wrong_fails(page: str, tmp_path: Path) -> None:
    assert len(Reader(tmp_path).follow(page)) == 1


def test_dots_stand_for_part_of_a_line_or_for_whole_lines() -> None:
    assert matches("a ... d\n...\nz\n", "a b c d\nx\ny\nz\n")
    assert not matches("a ... z\n", "a\nz\n")
