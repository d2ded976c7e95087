"""dimly test --blur, on rules that are unsound on purpose."""

import re

import pytest
from conftest import Dimly, last_line


def write_rule(dimly: Dimly, body: str, example: str) -> None:
    dimly.write("a.shape", f"op A(x: T) -> any {{\n  {body}\n  example {example}\n}}\n")


@pytest.mark.parametrize(
    ("body", "example", "shrunk", "reason"),
    [
        ("[n, m] -> [n if known(n) else 1, m]", "[5,2] -> [5,2]", "[?,2]", "is 1, not 5"),
        ("s -> s if known(len(s)) else []", "[5] -> [5]", "?", "the rank is 0, not 1"),
        ("[n] -> [n + 1 if known(n) and not concrete(n) else n]", "[5] -> [5]", "[a]", "6, not 5"),
        ("[n] -> [n] where { require known(n) }", "[5] -> [5]", "[?]", "were rejected"),
        ("[n] -> [n] where { require concrete(n) or n < 3 }", "[5] -> [5]", "[a]", "a <= 2"),
        ("? -> tensor(T if known(T) else bool, [])", "int8[] -> int8[]", "[]", "bool, not int8"),
        ("? -> [contents(x) if has_contents(x) else 0]", "int8[]=4 -> [4]", "int8[]", "0, not 4"),
        ("[n] -> int64[] = n if known(n) else 0", "[5] -> []=5", "[?]", "element 0 is 0, not 5"),
        ("[n] -> seq([], n if known(n) else 1)", "[5] -> seq([],5)", "[?]", "length is 1, not 5"),
        (
            "[n, m, k] -> [n if known(n) or known(k) or not known(len(in0)) else 1]",
            "int8[5,6,7] -> [5]",
            "int8[?,6,?]",
            "is 1, not 5",
        ),
        (
            "[n, m] -> [n, m] if known(n) else [k, k] where { k = fresh() }",
            "[5,6] -> [5,6]",
            "[?,6]",
            "= 5, not 6",
        ),
    ],
)
def test_unsound_rules_are_caught(
    dimly: Dimly, body: str, example: str, shrunk: str, reason: str
) -> None:
    write_rule(dimly, body, example)
    assert dimly("test", "a.shape").stdout == "1 passed, 0 failed\n"
    result = dimly("test", "a.shape", "--blur")
    assert (result.returncode, last_line(result)) == (1, "0 passed, 1 failed")
    assert f"\n    {shrunk} -> " in result.stdout
    assert reason in result.stdout


def test_the_printed_case_fails_until_the_rule_is_mended(dimly: Dimly) -> None:
    write_rule(dimly, "[n] -> [n if known(n) else 1]", "[5] -> [5]")
    report = dimly("test", "a.shape", "--blur").stdout
    dimly.write("a.infer", "\n".join(re.findall(r"^    (.*)", report, re.MULTILINE)))
    assert last_line(dimly("test", "a.infer", "--rules", "a.shape")) == "0 passed, 1 failed"
    write_rule(dimly, "[n] -> [n]", "[5] -> [5]")
    assert last_line(dimly("test", "a.infer", "--rules", "a.shape")) == "1 passed, 0 failed"


@pytest.mark.parametrize(
    ("body", "example"),
    [
        ("[n, *rest] -> [n // 2, *rest] where { require n % 2 == 0 }", "int8[4,3,3] -> [2,3,3]"),
        ("[n] -> [n if assume n != 0 else 7]", "[0] -> [7]"),
        ("[n] -> [fresh(0, n)]", "[3] -> [?]"),
        ("[n] -> [n]", "[3,4] -> error"),
    ],
)
def test_sound_rules_pass(dimly: Dimly, body: str, example: str) -> None:
    write_rule(dimly, body, example)
    assert dimly("test", "a.shape", "--blur", "--rounds", "200").stdout == "1 passed, 0 failed\n"


def test_random_rounds_are_seeded_and_find_mixtures(dimly: Dimly) -> None:
    mixed = "not known(n) and known(m) and not concrete(m)"
    write_rule(dimly, f"[n, m] -> [1 if {mixed} else n]", "[5,6] -> [5]")
    assert dimly("test", "a.shape", "--blur", "--rounds", "0").returncode == 0
    seeded = ["test", "a.shape", "--blur", "--rounds", "500", "--seed", "7"]
    assert "    [?,a] -> " in dimly(*seeded).stdout
    assert dimly(*seeded).stdout == dimly(*seeded, "-j", "1").stdout
