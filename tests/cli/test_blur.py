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


def paste(dimly: Dimly, report: str) -> None:
    dimly.write("a.infer", "\n".join(re.findall(r"blurred:\n(.*\n.*\n.*)", report)))


@pytest.mark.parametrize(
    ("wrong", "mended", "example", "shrunk"),
    [
        # At small sizes.
        (
            "[n] -> [1 if surely(n < 16) else n // 16]",
            "[n] -> [max(n // 16, 1)]",
            "[224] -> [14]",
            "[a] -> [1] at a=1",
        ),
        (
            "[n] -> [1 if surely(n < 16) else n // 16]",
            "[n] -> [1 if n < 16 else n // 16]",
            "[h] -> [*]",
            "[h] -> [1] at h=12",
        ),
        (
            "[n, m] -> [0 if surely(n == 0) else m]",
            "[n, m] -> [0 if n == 0 else m]",
            "[?,7] -> [*]",
            "[?,7] -> [0|?]|?",
        ),
        # Around a number of the rule, of arithmetic, of a function and of an attribute.
        (
            "[n] -> [0 if surely(700 < n < 702) else n]",
            "[n] -> [0 if 700 < n < 702 else n]",
            "[5] -> [5]",
            "[a] -> [0] at a=701",
        ),
        (
            "[n] -> [0 if surely(n == 3 * 2 ** 7) else n]",
            "[n] -> [0 if n == 384 else n]",
            "[5] -> [5]",
            "[a] -> [0] at a=384",
        ),
        (
            "[n] -> [odd_one(n)]",
            "[n] -> [0 if n == 555 else n]",
            "[5] -> [5]",
            "[a] -> [0] at a=555",
        ),
        (
            "attr k = 1\n[n] -> [0 if surely(n == k) else n]",
            "attr k = 1\n[n] -> [0 if n == k else n]",
            "(k=77): [5] -> [5]",
            "[a] -> [0] at a=77",
        ),
        # Sizes that must agree: equal ones, and ones that a fact relates.
        (
            "[n, n] -> [0 if surely(n == 99) else n]",
            "[n, n] -> [0 if n == 99 else n]",
            "[5,5] -> [5]",
            "[a,a] -> [0] at a=99",
        ),
        (
            "[n, (3 * n + 1)] -> [0 if surely(n == 99) else 1]",
            "[n, (3 * n + 1)] -> [0 if n == 99 else 1]",
            "[5,16] -> [1]",
            "[?,?] -> [0|?]|?",
        ),
        # A fact that valid sizes break.
        (
            "[n] -> [n] where { require concrete(n) or n < 1000 }",
            "[n] -> [n]",
            "[5] -> [5]",
            "[a] -> ? at a=4096",
        ),
        # A fault, and work that grows with the size.
        (
            '[n] -> [n] if n != 0 or not concrete(n) else ["a", n][:1]',
            "[n] -> [n]",
            "[5] -> [5]",
            "[0] -> *",
        ),
        ("[n] -> [len(range(n))]", "[n] -> [n]", "[5] -> [5]", "[2147483648] -> *"),
        # Contents that the case lacks.
        (
            "? -> [1 if surely(contents(x) == 0) else 2]",
            "? -> [1 if contents(x) == 0 else 2]",
            "int64[] -> [*]",
            "int64[] -> [1|?]|?",
        ),
    ],
)
def test_other_sizes_show_a_fault_and_the_printed_case_keeps_it(
    dimly: Dimly, wrong: str, mended: str, example: str, shrunk: str
) -> None:
    dimly.write("lib.shape", "fn odd_one(n, at_size = 555) = 0 if surely(n == at_size) else n\n")
    files = ["a.shape", "lib.shape"]
    rules = ["--rules", "lib.shape", "--rules", "a.shape"]
    write_rule(dimly, wrong, example)
    assert last_line(dimly("test", *files)) == "1 passed, 0 failed"
    result = dimly("test", *files, "--blur")
    assert (result.returncode, last_line(result)) == (1, "0 passed, 1 failed")
    assert f"\n    {shrunk}\n" in result.stdout
    paste(dimly, result.stdout)
    assert last_line(dimly("test", "a.infer", *rules)) == "0 passed, 1 failed"
    write_rule(dimly, mended, example)
    assert last_line(dimly("test", "a.infer", *rules)) == "1 passed, 0 failed"
    assert dimly("test", *files, "--blur").stdout == "1 passed, 0 failed\n"


def test_a_constant_that_is_spread_over_a_large_output_is_caught(dimly: Dimly) -> None:
    dimly.write(
        "a.shape",
        """op Fill(x: T, value: T) -> T {
          s; [] -> [len(repeat(1, product(s))) if has_contents(value) else product(s)]
          example float32[2,3];float32[] -> [6]
        }""",
    )
    assert "(limit: list_length)" in dimly("test", "a.shape", "--blur").stdout


@pytest.mark.parametrize(
    ("body", "example"),
    [
        ("[n] -> repeat(1, n)", "[2] -> [1,1]"),
        ("[n, m] -> [n * n * m]", "[2,3] -> [12]"),
        ("[n] -> [floor(cast(n, float32) * 1.5)]", "[2] -> [3]"),
        ("[n] -> [n] where { require (n + 1) // 2 * 3 >= n + 2 }", "[`a (b) >= or`] -> [*]"),
        ("[n, m] -> [1 if assume (n > 2 and (m + 1) // 2 > 1 or n == m) else 0]", "[3,3] -> [1]"),
    ],
)
def test_sound_rules_pass_at_other_sizes(dimly: Dimly, body: str, example: str) -> None:
    write_rule(dimly, body, example)
    assert dimly("test", "a.shape", "--blur").stdout == "1 passed, 0 failed\n"


UNSTATED = "where { require not concrete(n) or n < 100 }"


def test_a_missing_fact_fails_until_it_is_stated(dimly: Dimly) -> None:
    write_rule(dimly, f"[n] -> [n] {UNSTATED}", "[5] -> [5]")
    result = dimly("test", "a.shape", "--blur")
    assert result.returncode == 1
    assert "[a] -> error at a=4096\n" in result.stdout
    assert "a fact is missing" in result.stdout
    paste(dimly, result.stdout)
    assert "no fact rules these sizes out" in dimly("test", "a.infer", "--rules", "a.shape").stdout
    write_rule(dimly, "[n] -> [n] where { require n < 100 }", "[5] -> [5]")
    assert dimly("test", "a.shape", "a.infer", "--blur").stdout == "2 passed, 0 failed\n"


def test_listed_missing_facts_hide_no_wrong_shape(dimly: Dimly) -> None:
    dimly.write("known.txt", "missing facts: other.Op, A  # Not yet.\n")
    listed = ["test", "a.shape", "--blur", "--known-failures", "known.txt"]
    write_rule(dimly, f"[n] -> [n] {UNSTATED}", "[5] -> [5]")
    assert dimly(*listed).stdout == "0 passed, 0 failed, 1 skipped\n"
    write_rule(dimly, f"[n] -> [0 if surely(n == 77) else n] {UNSTATED}", "[5] -> [5]")
    assert "[a] -> [0] at a=77" in dimly(*listed).stdout
    assert dimly(*listed).returncode == 1
    write_rule(dimly, "[n] -> [n]", "[5] -> [5]")
    assert "remove it from known.txt:1\n  case:     missing facts: A" in dimly(*listed).stdout
    assert (
        dimly("test", "a.shape", "--known-failures", "known.txt").stdout == "1 passed, 0 failed\n"
    )


def test_a_fact_that_the_library_misses_is_only_noted(dimly: Dimly) -> None:
    write_rule(dimly, "[n, m] -> broadcast([2], repeat(n, m))", "[2,1] -> [2]")
    result = dimly("test", "a.shape", "--blur")
    assert (result.returncode, last_line(result)) == (0, "1 passed, 0 failed")
    assert result.stdout.startswith("note: ")
    write_rule(dimly, f"[n, m] -> broadcast([2], repeat(n, m)) {UNSTATED}", "[2,1] -> [2]")
    assert dimly("test", "a.shape", "--blur").returncode == 1


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("[n];[m] -> [3] at n=3", "m needs a size too"),
        ("[n] -> [3] at n=3, k=1", "no input mentions k"),
        ("[n] -> [3] at n=3, n=3", "n has a size already"),
        ("[n] -> [3] at n=-3", "expected a size"),
        ("[n] -> [3] at", "expected sizes, such as n=4"),
        ("[n] -> [4] at n=3", "dimension 0 is n = 3, not 4"),
    ],
)
def test_mistakes_in_cases_at_given_sizes(dimly: Dimly, case: str, message: str) -> None:
    dimly.write("a.infer", f"op onnx.Relu\n{case}\n")
    result = dimly("test", "a.infer", "--update")
    assert (result.returncode, last_line(result)) == (1, "0 passed, 1 failed")
    assert message in result.stdout


def test_cases_at_given_sizes_are_formatted(dimly: Dimly) -> None:
    path = dimly.write("a.infer", "op A\n[n,`m 2`]->[3]at n = 3,`m 2`=1\n[n]->at  n=0\n")
    assert dimly("fmt", "a.infer").returncode == 0
    assert path.read_text() == "op A\n[n,`m 2`] -> [3] at n=3, `m 2`=1\n[n] -> at n=0\n"
