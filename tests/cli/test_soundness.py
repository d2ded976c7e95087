"""Corners where a symbolic answer could differ from what the same rule gives on numbers."""

import pytest
from conftest import Dimly

TOP = 2**63 - 1


def answer(dimly: Dimly, body: str, inputs: str = "[a,b,c]") -> str:
    dimly.write("rule.shape", f"op Rule {{\n[a, b, c] -> {body}\n}}\n")
    return dimly("--rules", "rule.shape", "infer", "Rule", inputs).stdout.splitlines()[0]


@pytest.mark.parametrize(
    "falsehood",
    [
        "c * (a // k * k) < k",
        "c * (a // k * k) <= 0",
        "c * (-a % k) < 0",
        "a // k * k * (b % max(c, 1)) < k",
    ],
)
def test_a_product_of_rounded_multiples_has_no_small_bound(dimly: Dimly, falsehood: str) -> None:
    body = f"[k for k in range(2, 200) if surely({falsehood})] where {{ require c < b }}"
    assert answer(dimly, body) == "[]"


@pytest.mark.parametrize(
    ("claim", "proved"),
    [
        (f"a * b + c <= {TOP}", True),
        (f"a < {TOP}", True),
        (f"{TOP} * min(a, 1) != {TOP}", False),
        (f"{TOP} - a != {TOP}", False),
        (f"{TOP} - {2**62} * a > 0", False),
        ("a + 2049 > cast(2048, float16)", False),
    ],
)
def test_what_is_proved_at_the_ends_of_a_type(dimly: Dimly, claim: str, proved: bool) -> None:
    assert answer(dimly, f"[int(surely({claim}))]") == f"[{int(proved)}]"


@pytest.mark.parametrize(
    ("value", "formula"),
    [("0 if a == 0 else a % b", "a%max(b,1)"), ("int(b != 0 and a // b > 1)", "?")],
)
def test_a_formula_does_not_divide_where_the_rule_did_not(
    dimly: Dimly, value: str, formula: str
) -> None:
    assert answer(dimly, f"[{value}]", "[0,0,0]") == "[0]"
    assert answer(dimly, f"[{value}]") == f"[{formula}]"


def test_contents_that_wrap_at_ordinary_sizes_are_unknown(dimly: Dimly) -> None:
    body = f"int64[3] = [a * 6364136223846793005 % 7, min(a + {TOP}, 0), a * 1024 % 7]"
    assert answer(dimly, body) == "int64[3]=[?,?,1024*a%7]"


def test_the_error_of_a_float32_is_not_scaled_up_in_float64(dimly: Dimly) -> None:
    body = "[floor(x), floor(cast(x, float64) * 2 ** 30)] where { x = cast(a, float32) / 3 }"
    assert answer(dimly, body, "[1,1,1]") == "[0,357913952]"
    assert answer(dimly, body) == "[a//3,?]"


@pytest.mark.parametrize(
    ("claim", "proved"),
    [
        ("gap >= 1", True),
        ("gap >= 2", False),
        ("(a + b + c - 1) // c > a // c", False),
        ("min(gap, 5) * min((a + b) // c - a // c, 5) >= 0", True),
        ("min(gap, 5) * min(b // c - a // c, 5) >= 0", False),
    ],
)
def test_what_is_proved_of_quotients_by_a_symbol(dimly: Dimly, claim: str, proved: bool) -> None:
    body = f"[int(surely({claim}))] where {{ gap = (a + b + c) // c - a // c }}"
    assert answer(dimly, body) == f"[{int(proved)}]"
