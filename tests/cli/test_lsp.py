"""dimly lsp, with a scripted client."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from conftest import Dimly
from lsp_client import Client

HELPERS = """\
pack my

# Twice as many.
fn doubled(n) = 2 * n

# Repeats rows.
op Tile@1(x: T) -> T {
  attr times = 2
  [n] -> [n * times]
}
op Tile@5(x: T) -> T { s -> s }
"""
RULE = "pack my\nop Up(image: T) -> T {\n  attr factor = 2\n  %s\n  require factor > 0\n}\n"


@pytest.fixture
def client(dimly: Dimly) -> Iterator[Client]:
    dimly.write("my rules/helpers.shape", HELPERS)
    dimly.write("lib/far.shape", "fn far(n) = n\n")
    started = Client(dimly.folder / "my rules", "--rules", "../lib")
    yield started
    assert started.finish() == 0


def start(item: Any) -> tuple[int, int]:
    return item["range"]["start"]["line"], item["range"]["start"]["character"]


def test_mistakes_and_failing_examples_follow_the_typing(client: Client) -> None:
    [syntax] = client.problems("a.shape", RULE % "[n -> [n]")
    assert (syntax["severity"], start(syntax)[0]) == (1, 3)
    [name] = client.problems("a.shape", RULE % 'require n else "😀"\n  [n] -> [n]')
    assert start(name) == (3, 10)
    rule = RULE % "[n] -> [far(doubled(n))]\n  example [2] -> [%d]"
    [example] = client.problems("a.shape", rule % 5)
    assert (example["severity"], start(example)) == (2, (4, 10))
    assert example["message"].startswith("expected [5], but got [4]")
    assert client.problems("a.shape", rule % 4) == []


def test_columns_count_utf16_units_whatever_the_line_ends(client: Client) -> None:
    [problem] = client.problems("a.shape", '# x\r\nfn f() = ["😀", oops]\r\n')
    assert (start(problem), problem["range"]["end"]["character"]) == ((1, 16), 20)


def test_cases_see_their_siblings_as_the_editor_has_them(client: Client) -> None:
    cases = "op my.Tile@1\n[2] -> [4]\n[2 3] -> []\nop my.Tyle\n[] -> []\n"
    malformed, unknown = client.problems("a.infer", cases)
    assert (start(malformed), start(unknown)) == ((2, 3), (4, 0))
    assert "did you mean 'my.Tile'" in unknown["message"]
    client.edit("helpers.shape", HELPERS.replace("times = 2", "times = 3"))
    assert "got [6]" in client.diagnostics("a.infer")[0]["message"]
    client.send("textDocument/didClose", {"textDocument": {"uri": client.uri("helpers.shape")}})
    assert len(client.diagnostics("a.infer")) == 2


def test_a_broken_sibling_matters_only_where_it_is_needed(client: Client) -> None:
    (client.folder / "broken.shape").write_text("fn broken(n) = m\n")
    assert client.problems("a.shape", RULE % "[n] -> [doubled(n)]\n  example [1] -> [2]") == []
    [problem] = client.problems("a.shape", RULE % "[n] -> [broken(n)]\n  example [1] -> [2]")
    assert problem["message"].startswith("broken.shape:1 has a mistake")


def test_it_starts_although_its_rules_are_broken(dimly: Dimly) -> None:
    dimly.write("lib/a.shape", "fn a(n) = m\n")
    dimly.write("lib/deeper/b.shape", "fn b(n) = a(n)\n")
    client = Client(dimly.folder, "--rules", "lib")
    assert len(client.problems("lib/a.shape", "fn a(n) = m\n")) == 1
    assert client.problems("lib/a.shape", "fn a(n) = n\nfn c(n) = b(n)\n") == []
    assert client.finish() == 0


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        ("a.shape", RULE % "[n] -> [dou‸bled(n)]", "fn doubled(n)\n```\n\nTwice as many."),
        ("a.shape", RULE % "s -> ‸broadcast(s, s)", "fn broadcast(a, b)"),
        ("a.shape", RULE % 'require true else "{sure‸ly(1)}"', "provably true"),
        ("a.shape", RULE % "[n] -> [n * fac‸tor]", "attr factor = 2"),
        ("a.shape", RULE % "? -> shape(im‸age)", "image: T"),
        ("a.shape", "pack onnx.x\nop A(x: Flo‸ats) { s -> s }", "types Floats = float16"),
        ("a.infer", "op tf.Mat‸Mul\n", "op tf.MatMul("),
        ("a.infer", "use my\nop Ti‸le@4\n", "Repeats rows."),
        ("a.infer", "op my.Tile@1(ti‸mes=3)\n", "attr times = 2"),
    ],
)
def test_hover(client: Client, name: str, text: str, shown: str) -> None:
    assert shown in client.ask("hover", name, text)["contents"]["value"]


@pytest.mark.parametrize("text", ["# doub‸led(n)", 'fn f() = "ra‸nk(x)"', "‸", "fn f() = no‸pe(1)"])
def test_nothing_to_hover_over(client: Client, text: str) -> None:
    assert client.ask("hover", "a.shape", text) is None


def test_definitions(client: Client) -> None:
    sibling = client.ask("definition", "a.shape", RULE % "[n] -> [doubled‸(n)]")
    assert (sibling["uri"], start(sibling)) == (client.uri("helpers.shape"), (3, 3))
    local = client.ask("definition", "a.shape", RULE % "[n] -> [n]\n  [m, n] -> [‸n]")
    assert (local["uri"], start(local)) == (client.uri("a.shape"), (4, 6))
    (client.folder / "sub").mkdir()
    loaded = client.ask("definition", "sub/a.infer", 'load "../helpers.shape"\nop my.T‸ile\n')
    assert (loaded["uri"], start(loaded)) == (client.uri("helpers.shape"), (10, 3))


def test_a_shipped_definition_is_a_file_that_the_editor_can_open(client: Client) -> None:
    found = client.ask("definition", "a.shape", "fn f(t) = ra‸nk(t)")
    file = Path(found["uri"].removeprefix("file://").replace("%20", " "))
    assert file.is_relative_to(client.folder / "home" / ".cache")
    assert file.read_text().splitlines()[start(found)[0]].startswith("fn rank(")


@pytest.mark.parametrize(
    ("name", "text", "offered", "left_out"),
    [
        ("a.shape", RULE % "[n] -> [fa‸", {"factor", "far", "fail", "false"}, {"doubled"}),
        ("a.shape", RULE % "[rows] -> [doubled(r‸", {"rows", "rank"}, {"reduce_shape"}),
        ("a.shape", "op A { [rows] -> [ro‸ }", {"rows", "round"}, set()),
        ("a.shape", "fn f(size) = 2 * (si‸", {"size"}, set()),
        ("a.shape", RULE % "s -> s\n  example (‸", {"factor"}, {"image", "rank"}),
        ("a.shape", "use o‸", {"onnx", "ort"}, {"op"}),
        ("a.infer", "op tf.matm‸", {"tf.MatMul"}, {"onnx.MatMul"}),
        ("a.infer", "use onnx\nop Gat‸", {"Gather"}, {"GatherV2"}),
        ("a.infer", "op tf.MatMul(transpose_a=true, ‸", {"transpose_b"}, {"float32"}),
        ("a.infer", "op tf.MatMul\nflo‸", {"float32"}, {"floor"}),
    ],
)
def test_completion(
    client: Client, name: str, text: str, offered: set[str], left_out: set[str]
) -> None:
    labels = {item["label"] for item in client.ask("completion", name, text)["items"]}
    assert offered <= labels
    assert not left_out & labels


def test_formatting(client: Client) -> None:
    [edit] = client.ask("formatting", "a.shape", "op A{s->s}\r\n")
    assert edit["newText"] == "op A { s -> s }\r\n"
    assert (start(edit), edit["range"]["end"]) == ((0, 0), {"line": 1, "character": 0})
    assert client.ask("formatting", "a.infer", "[1, 2]->?")[0]["newText"] == "[1,2] -> ?\n"
    assert client.ask("formatting", "a.shape", "op A { s -> s }\n") == []
    assert client.ask("formatting", "a.shape", "op A {") is None


def test_every_stage_of_typing_a_file_is_answered(client: Client) -> None:
    files = {"a.shape": RULE % 'let [n] = f("{x}")', "a.infer": "use my\nop Tile@1(times=[1])\n?->"}
    for name, text in files.items():
        for size in range(len(text)):
            assert "items" in client.ask("completion", name, text[:size] + "‸")
            assert not isinstance(client.ask("hover", name, text[:size] + "‸" + text[size:]), int)


def test_bad_messages_are_refused_and_it_goes_on(client: Client) -> None:
    client.write(b"{not json")
    assert client.reply() == -32700
    assert client.request("textDocument/rename", {}) == -32601
    assert client.request("textDocument/hover", {"textDocument": 3}) == -32602
    assert client.request("textDocument/hover", {"textDocument": {"uri": "file:///x"}}) == -32602
    client.send("textDocument/didChange", [])
    assert client.problems("a.shape", "") == []


def test_input_that_is_not_the_protocol_ends_it(dimly: Dimly) -> None:
    assert dimly("lsp", "--stdio", input="").returncode == 1
    result = dimly("lsp", input="Content-Length: many\r\n\r\n")
    assert result.returncode == 2
    assert "Content-Length" in result.stderr


@pytest.mark.parametrize("prefix", ["file:", "file://", "file://localhost"])
def test_every_spelling_of_a_file_uri(client: Client, prefix: str) -> None:
    client.uri = lambda name: f"{prefix}{client.folder / name}".replace(" ", "%20")
    assert client.problems("a.shape", RULE % "[n] -> [doubled(n)]") == []


def test_lone_carriage_returns_end_lines(client: Client) -> None:
    client.problems("a.shape", "fn f() = 1\rfn g() =  2\r")
    document = {"uri": client.uri("a.shape"), "version": 2}
    place = {"start": {"line": 1, "character": 10}, "end": {"line": 1, "character": 11}}
    change = {"textDocument": document, "contentChanges": [{"range": place, "text": "3"}]}
    client.send("textDocument/didChange", change)
    [edit] = client.request("textDocument/formatting", {"textDocument": document})
    assert edit["newText"] == "fn f() = 1\rfn g() = 3\r"
    assert edit["range"]["end"] == {"line": 2, "character": 0}


@pytest.mark.parametrize("formats", [[], ["plaintext"], ["markdown", "plaintext"]])
def test_markdown_is_only_for_clients_that_take_it(dimly: Dimly, formats: list[str]) -> None:
    features = {
        "hover": {"contentFormat": formats},
        "completion": {"completionItem": {"documentationFormat": formats}},
    }
    client = Client(dimly.folder, "--stdio", "--clientProcessId=7", features=features)
    kind = "markdown" if "markdown" in formats else "plaintext"
    hover = client.ask("hover", "a.shape", "fn f(x) = ra‸nk(x)")["contents"]
    assert (hover["kind"], "```" in hover["value"]) == (kind, kind == "markdown")
    choices = client.ask("completion", "a.shape", "fn f(x) = ran‸")["items"]
    assert {choice["documentation"]["kind"] for choice in choices} == {kind}
    assert client.finish() == 0


def test_likely_mistakes_are_warnings(client: Client) -> None:
    [warning] = client.problems("a.shape", RULE % "[n] -> [n / factor]")
    assert (warning["severity"], start(warning)) == (2, (3, 12))
    assert "//" in warning["message"]
