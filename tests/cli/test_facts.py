"""How constraints and assumptions are worded."""

import json
from typing import Any

import pytest
from conftest import Dimly


def infer(dimly: Dimly, body: str, inputs: str) -> Any:
    dimly.write("rule.shape", f"op Rule {{\n{body}\n}}\n")
    return json.loads(dimly("--rules", "rule.shape", "infer", "Rule", inputs, "--json").stdout)


@pytest.mark.parametrize(
    ("condition", "facts"),
    [
        ("n // 2 == (n + 1) // 2", ["n % 2 == 0"]),
        ("n % 4 == 0 and n % 6 == 0", ["n % 12 == 0"]),
        ("(n + 7) // 8 == 4 * ((n + 31) // 32)", ["(n + 7) % 32 <= 7"]),
        ("n % 8 < 4 and n % 8 < 6", ["n % 8 in (0, 1, 2, 3)"]),
        ("n - n // 2 == (n + 1) // 2", []),
        ("n // 4 - n // 8 == (n + 4) // 8", []),
    ],
)
def test_conditions_on_remainders_read_plainly(
    dimly: Dimly, condition: str, facts: list[str]
) -> None:
    assert infer(dimly, f"[n] -> [n] where {{ require {condition} }}", "[n]")["facts"] == facts


def test_a_bound_that_was_narrowed_on_its_other_side_is_still_reported(dimly: Dimly) -> None:
    body = "[m, n] -> [n] where {\n require m >= n\n require m <= n + 5\n}"
    assert infer(dimly, body, "[m,n]")["facts"] == ["m >= n", "n >= m - 5"]


def test_a_float_that_is_divided_by_a_size_assumes_that_it_is_not_zero(dimly: Dimly) -> None:
    body = "[m, n] -> [floor(cast(m * n, float32) / n)]"
    assert "n >= 1" in infer(dimly, body, "[m,n]")["assumptions"]


def test_floats_that_cancel_still_assume_that_they_are_exact(dimly: Dimly) -> None:
    body = "[n] -> [ceil(cast(n, float32) + 0.5 - n)]"
    assert "float32 stay exact" in infer(dimly, body, "[n]")["assumptions"][0]


def test_an_assumption_outlives_the_facts_that_rest_on_it(dimly: Dimly) -> None:
    body = "[n] -> [k] where {\n k = n if assume n > 0 else 5\n require k == 5\n}"
    assert infer(dimly, body, "[n]")["assumptions"] == ["n >= 1"]


def test_an_assumption_that_follows_from_others_is_left_out(dimly: Dimly) -> None:
    body = "[m, n] -> [1 if (assume m + n > 0) and (assume n > 0) else 0]"
    assert infer(dimly, body, "[m,n]")["assumptions"] == ["n >= 1"]
