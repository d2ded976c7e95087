"""The audit's checker must be able to refute, or its silence would mean nothing."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))

from audit.claims import Claim, read_log
from audit.enumeration import refutes
from audit.solver import solve
from audit.verdicts import ALL_POINTS, Verdict, by_enumeration, judge, judge_all

SIZES = tuple(f"0 <= x{n} <= {2**63 - 2}" for n in (1, 2, 3))
FALSE = [
    ("8*x3*(x1//8) <= 7", "x2 + -1*x3 >= 1"),
    (f"x1 + x2 <= {2**63 - 2}", "True"),
    ("x1//x2 >= 0", "True"),
    ("x1//-2 == -(x1//2)", "True"),
    ("x1%(x2 + -5) >= 0", "x2 != 5"),
    ("x2 >= 1", "(x2 == 0) or (x1//x2 >= 0)"),
    ("False", "x1 == x2 + 100"),
]
TRUE = [
    ("x1//x2 >= 0", "(x1//x2) == (x1//x2)"),
    ("x1//-2 == -((x1 + 1)//2)", "True"),
    ("-2 <= x1%-3 <= 0", "True"),
    ("(x2 == 0) or (x1%x2 <= x2)", "True"),
    ("min(x1, x2, 4) <= max(x3, x2)", "True"),
    ("False", "2*x1 == 2*x2 + 1"),
]


def claim_of(goal, given):
    return Claim("comparison", goal, (given, *SIZES))


@pytest.mark.parametrize(("goal", "given"), FALSE)
def test_z3_and_enumeration_each_refute_what_is_false(goal, given):
    claim = claim_of(goal, given)
    assert refutes(solve(claim), claim)
    assert by_enumeration(claim, ALL_POINTS)[0] is Verdict.REFUTED


@pytest.mark.parametrize(("goal", "given"), TRUE)
def test_neither_refutes_what_is_true(goal, given):
    claim = claim_of(goal, given)
    assert judge(claim)[0] is Verdict.PROVED
    assert by_enumeration(claim, 200)[0] is Verdict.ENUMERATED


def test_a_refutation_is_found_again_on_a_second_run(tmp_path):
    log = tmp_path / "log"
    log.write_text("=x4 >= 1\n=x4 >= 2\n=x9 >= 1\n=x9 >= 2\nfact 0 1\nfact 1 0\nfact 2 3\n")
    claims = {claim.key(): claim for claim in read_log(log)}
    for _ in range(2):
        verdicts = [verdict for _, (verdict, _) in judge_all(claims, tmp_path)]
        assert verdicts == [Verdict.PROVED, Verdict.REFUTED]
