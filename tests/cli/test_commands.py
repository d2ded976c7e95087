"""infer, check and ops, and what all commands share."""

import json
import os
import pty

import pytest
from conftest import Dimly

FLIP = "pack my\nop Flip(x: T) -> T { [a, b] -> [b, a] }\n"
DENSE = """pack my
op Dense(x: T, w: T) -> T {
  attr heads = 2
  [*batch, k]; [k, n] -> [*batch, out] where {
    require n >= 2 * heads
    width = heads * 2
    out = n * width
  }
}
"""


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        (["tf.Assign", "[1,?];[?,2]"], "[1,2]"),
        (["tf.Assign", "[1,?];[?,2]", "--origins"], "[d0_0,d1_1]"),
        (["tf.Assign(validate_shape=false)", "[1];[2]", "--origins"], "in1"),
        (["tf.BatchMatMulV2", "[b,m,k];[b,k,n]"], "[b,m,n]"),
        (["tf.VariableV2(shape=shape([2]), dtype=int32)"], "int32[2]"),
    ],
)
def test_infer_prints_the_outputs(dimly: Dimly, arguments: list[str], output: str) -> None:
    result = dimly("infer", *arguments)
    assert (result.returncode, result.stdout, result.stderr) == (0, output + "\n", "")


def test_infer_keeps_facts_apart_from_the_outputs(dimly: Dimly) -> None:
    result = dimly("infer", "tf.MatMul", "[m,k];[8,n]")
    assert (result.stdout, result.stderr) == ("[m,n]\n", "requires k == 8\n")


def test_infer_json(dimly: Dimly) -> None:
    assert json.loads(dimly("infer", "tf.MatMul", "float32[m,k];[8,?]", "--json").stdout) == {
        "outputs": [{"type": "float32[m,?]", "dtype": "float32", "shape": ["m", None]}],
        "facts": ["k == 8"],
        "assumptions": [],
    }
    rejected = dimly("infer", "tf.Assign", "[1];[3]", "--json")
    error = json.loads(rejected.stdout)["error"]
    assert (rejected.returncode, error["kind"], error["input"]) == (1, "rejected", 1)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["infer", "tf.Assign", "[1];[3]"], 1, "must be equal, but are 1 and 3"),
        (["infer", "tf.Asign", "?;?"], 2, "tf.Assign"),
        (["infer", "tf.Assign(validate_shap=true)", "?;?"], 2, "'validate_shape'"),
        (["infer", "tf.Assign", "(1,2);?"], 2, "write [1,2]"),
        (["infer", "tf.Assign", "--rules", "none.shape"], 2, "cannot read 'none.shape'"),
        (["infer"], 2, "dimly infer --help"),
        (["test", "none.infer"], 2, "cannot read 'none.infer'"),
        (["test", ".", "-j", "0"], 2, "--jobs"),
        (["check", "."], 2, "found no *.shape file"),
        (["ops", "none"], 2, "unknown pack 'none'"),
        (["nonsense"], 2, "nonsense"),
        ([], 2, "Usage"),
    ],
)
def test_exit_status(dimly: Dimly, arguments: list[str], status: int, message: str) -> None:
    result = dimly(*arguments)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


@pytest.mark.parametrize("command", [[], ["infer"], ["test"], ["check"], ["ops"], ["import"]])
def test_help_and_version_work_everywhere(dimly: Dimly, command: list[str]) -> None:
    usage, version = dimly(*command, "--help"), dimly(*command, "--version")
    assert (usage.returncode, version.returncode) == (0, 0)
    assert " ".join(["Usage: dimly", *command]) in usage.stdout
    assert version.stdout.startswith("dimly 0.")


def test_rules_and_dimly_path_are_one_unit(dimly: Dimly) -> None:
    dimly.write("lib/twice.shape", "fn twice(n) = 2 * n\n")
    dimly.write("grow.shape", "op Grow { [n] -> [twice(n)] }\n")
    grow = ["infer", "Grow", "[4]"]
    assert dimly("--rules", "lib", *grow, "--rules", "grow.shape").stdout == "[8]\n"
    assert dimly(*grow, "--rules", ".", env={"DIMLY_PATH": "grow.shape:lib"}).stdout == "[8]\n"


def test_ops_lists_names(dimly: Dimly) -> None:
    dimly.write("flip.shape", FLIP)
    assert dimly("ops", "my", "--rules", "flip.shape").stdout == "my.Flip\n"
    names = dimly("ops").stdout.splitlines()
    assert "tf.Assign" in names
    assert names == sorted(set(names))


def test_check_reports_every_mistake(dimly: Dimly) -> None:
    dimly.write("good.shape", FLIP)
    assert dimly("check", "good.shape").stdout == "1 file checked\n"
    dimly.write("a.shape", "op A { [rows] -> [row] }\n")
    dimly.write("b.shape", "op B { s -> nothing(s) }\n")
    result = dimly("check", ".")
    assert result.returncode == 2
    assert "a.shape:1:19: error:" in result.stderr
    assert "b.shape:1:13: error:" in result.stderr


def test_check_reports_malformed_examples(dimly: Dimly) -> None:
    dimly.write("a.shape", "op A {\n  s -> s\n  example [None] -> [?]\n}\n")
    result = dimly("check", "a.shape")
    assert result.returncode == 2
    assert "a.shape:3:12: error:" in result.stderr


def test_trace_shows_the_arm_names_and_facts(dimly: Dimly) -> None:
    dimly.write("dense.shape", DENSE)
    result = dimly("infer", "my.Dense", "[b,k];[8,n]", "--rules", "dense.shape", "--trace")
    assert result.stdout == (
        "dense.shape\n"
        "    2 | op Dense(x: T, w: T) -> T {\n"
        "      |     heads = 2\n"
        "    4 | [*batch, k]; [k, n] -> [*batch, out] where {\n"
        "      |     arm chosen\n"
        "      |     batch = [b], k = k, n = n\n"
        "      |     learned k == 8\n"
        "    5 | require n >= 2 * heads\n"
        "      |     learned n >= 4\n"
        "    6 | width = heads * 2\n"
        "      |     width = 4\n"
        "    7 | out = n * width\n"
        "      |     out = 4*n\n"
        "\n"
        "[b,4*n]\n"
    )


def test_trace_leads_up_to_a_rejection(dimly: Dimly) -> None:
    dimly.write("dense.shape", DENSE)
    result = dimly("infer", "my.Dense", "[8];[8,3]", "--rules", ".", "--trace", "--json")
    steps = json.loads(result.stdout)["trace"]
    assert result.returncode == 1
    assert [step["kind"] for step in steps] == ["op", "arm", "binding", "require"]
    assert steps[2]["names"] == {"batch": "[]", "k": "8", "n": "3"}


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(dimly: Dimly, no_color: str, coloured: bool) -> None:
    dimly.write("a.infer", "op tf.Identity\n[1] -> in0\n")
    reader, terminal = pty.openpty()
    dimly("test", "a.infer", stdout=terminal, env={"NO_COLOR": no_color, "TERM": "xterm"})
    assert (b"\x1b[" in os.read(reader, 1000)) == coloured
    os.close(reader)
    os.close(terminal)
