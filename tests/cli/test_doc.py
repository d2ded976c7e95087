"""dimly doc."""

import pytest
from conftest import Dimly

RULES = """\
pack my

# Not about anything.

# Keeps its input.
op Keep@1(x: T) -> T { s -> s }

# Keeps the rows.
#   Indented.
op Keep@7, Hold(
  x: T  # any type
) -> T {
  [n, *] -> [n]
  example [2,3] -> [2]
}

# Twice \x1b[31m.
fn twice(n, by = 2) = n * by
"""


def doc(dimly: Dimly, *arguments: str) -> str:
    dimly.write("my.shape", RULES)
    result = dimly("doc", "--rules", "my.shape", *arguments)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_an_op_has_its_signature_comment_rule_and_examples(dimly: Dimly) -> None:
    page = doc(dimly, "my.Keep")
    assert page.startswith(
        "op my.Keep@7(x: T) -> T\n\nKeeps the rows.\n  Indented.\n\nmy.shape:10\n"
    )
    assert page.endswith("    example [2,3] -> [2]\n  }\n\nOlder rules: Keep@1\n")


def test_a_version_picks_its_rule(dimly: Dimly) -> None:
    assert doc(dimly, "my.Keep@6(a=1)").startswith(
        "op my.Keep@1(x: T) -> T\n\nKeeps its input.\n\n"
    )


def test_functions_are_shown_safely(dimly: Dimly) -> None:
    page = doc(dimly, "twice")
    assert page.startswith("fn twice(n, by = 2)\n\nTwice ")
    assert "\x1b" not in page
    assert "```shape\nfn twice(n, by = 2) = n * by\n```" in doc(dimly, "my.twice", "--markdown")


def test_a_bare_name_is_found_in_every_pack(dimly: Dimly) -> None:
    heads = [line for line in doc(dimly, "MatMul").splitlines() if line.startswith("op ")]
    assert [head.split(".")[0] for head in heads] == ["op onnx", "op tf"]


def test_own_rules_hide_shipped_ones(dimly: Dimly) -> None:
    dimly.write("own.shape", "# Mine.\nfn rank(t) = 0\n")
    page = doc(dimly, "--rules", "own.shape", "rank")
    assert "Mine." in page
    assert "stdlib/" not in page


def test_without_a_name_it_lists_the_standard_library(dimly: Dimly) -> None:
    assert "\n  broadcast(a, b)\n" in doc(dimly)


def test_helpers_are_shown_only_by_name(dimly: Dimly) -> None:
    assert "_placed_runs" not in doc(dimly)
    assert "fn _placed_runs(xs)" in doc(dimly, "_placed_runs")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("tf.MatMull", "did you mean 'tf.MatMul'?"),
        ("onnx.Trilu@3", "no rule at version 3; its first is 14"),
        ("onnx.Trilu@x", "expected a version"),
    ],
)
def test_mistakes(dimly: Dimly, name: str, message: str) -> None:
    result = dimly("doc", name)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
