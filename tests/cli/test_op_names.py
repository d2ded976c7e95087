"""Op names with dots, in every command that divides or joins one."""

import pytest
from conftest import Dimly, last_line
from lsp_client import Client

RULES = """\
pack lazy

# Adds.
op add.Tensor, add_.Tensor(x: T, y: T) -> T {
  attr alpha = 1
  a; b -> broadcast(a, b) where { require alpha != 0 }
  example [2,1];[3] -> [2,3]
  example add_.Tensor: [2];[1] -> [2]
}

op relu.default, __and__.Scalar, and, in, if, float32, random_.from, default(x: T) -> T {
  s -> s
  example [2] -> [2]
}
"""


@pytest.fixture
def lazy(dimly: Dimly) -> Dimly:
    dimly.write("lazy.shape", RULES)
    return dimly


@pytest.mark.parametrize(
    "name",
    ["relu", "relu.default", "__and__.Scalar", "and", "if", "float32", "random_.from", "default"],
)
def test_any_word_names_an_op(lazy: Dimly, name: str) -> None:
    assert lazy("infer", "--rules", ".", f"lazy.{name}", "[3]").stdout == "[3]\n"
    lazy.write("a.infer", f"use lazy\nop {name}\n[3] -> in0\n")
    assert last_line(lazy("test", "--rules", ".", "a.infer")) == "1 passed, 0 failed"


def test_examples_coverage_and_the_profile(lazy: Dimly) -> None:
    assert last_line(lazy("test", "lazy.shape")) == "3 passed, 0 failed"
    report = lazy("test", "--coverage", "lazy.shape").stdout
    assert "op not reached: lazy.__and__.Scalar" in report
    assert "lazy.relu" not in report
    assert "lazy.add " not in lazy("test", "--profile", "lazy.shape").stdout


def test_ops_doc_and_fmt(lazy: Dimly) -> None:
    listed = lazy("ops", "--rules", ".", "lazy").stdout.split()
    assert {"lazy.add.Tensor", "lazy.relu"} <= set(listed)
    for name in ("lazy.add_.Tensor", "add_.Tensor"):
        assert "op lazy.add_.Tensor(x: T, y: T) -> T" in lazy("doc", "--rules", ".", name).stdout
    assert lazy("doc", "--rules", ".", "lazy.relu.default").stdout.startswith("op lazy.relu(")
    assert lazy("fmt", "--check", "lazy.shape").returncode == 0


def test_use_leaves_full_names_alone(lazy: Dimly) -> None:
    lazy.write(
        "a.infer",
        "use lazy\nop tf.Identity\n[3] -> in0\nop add.Tensr\n[] -> []\nop tf.Identty\n[] -> []\n"
        "use onnx\nop ml.Binarizer\nfloat32[2] -> in0\n",
    )
    result = lazy("test", "--rules", ".", "a.infer")
    assert "unknown op 'lazy.add.Tensr'; did you mean 'lazy.add.Tensor'?" in result.stdout
    assert "unknown op 'tf.Identty'" in result.stdout
    assert last_line(result) == "2 passed, 2 failed"


def test_a_known_failure_may_be_spelt_either_way(lazy: Dimly) -> None:
    lazy.write("a.infer", "use lazy\nop relu\n[3] -> [4]\nop relu.default\n[5] -> [4]\n")
    lazy.write("known.txt", "lazy.relu.default: [3]  # why\nlazy.relu: [5]  # why\n")
    result = lazy("test", "--rules", ".", "--known-failures", "known.txt", "a.infer")
    assert (result.returncode, "2 skipped" in last_line(result)) == (0, True)


@pytest.mark.parametrize(
    "more", ["pack lazy\nop relu { s -> s }\n", "pack lazy.add\nop Tensor { s -> s }\n"]
)
def test_two_rules_cannot_have_one_full_name(lazy: Dimly, more: str) -> None:
    lazy.write("more.shape", more)
    assert "is already defined at" in lazy("check", ".").stderr


def test_the_language_server(lazy: Dimly) -> None:
    client = Client(lazy.folder)
    hover = client.ask("hover", "a.infer", "use lazy\nop add.Ten‸sor\n")
    assert "Adds." in hover["contents"]["value"]
    assert client.ask("definition", "a.infer", "op lazy.re‸lu.default\n") is not None
    for text, label in [("op add_.‸", "add_.Tensor"), ("op add.Tensor(‸", "alpha")]:
        choices = client.ask("completion", "a.infer", "use lazy\n" + text)["items"]
        assert [choice["label"] for choice in choices] == [label]
    assert client.finish() == 0


def test_a_shared_pack_does_not_make_two_names_alike(lazy: Dimly) -> None:
    assert lazy("infer", "onnx.Nope", "[2]").stderr.rstrip().endswith("unknown op 'onnx.Nope'")
    assert "did you mean 'onnx.TopK'?" in lazy("infer", "onnx.Topk", "[2]").stderr
