"""Asks Z3 for a point that refutes a claim."""

import ast
from functools import cache, lru_cache

import z3

from audit.claims import Claim
from audit.enumeration import Point

# Z3's own count of work gives the same verdicts on a busy machine. It misses some nonlinear
# searches, which the milliseconds end.
EFFORT = 300_000
MILLISECONDS = 1000

SIGNS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.FloorDiv: "div",
    ast.Mod: "mod",
    ast.USub: "-",
    ast.Not: "not",
    ast.And: "and",
    ast.Or: "or",
    ast.Eq: "=",
    ast.NotEq: "distinct",
    ast.LtE: "<=",
    ast.GtE: ">=",
}


def applied(sign: ast.AST, *operands: str) -> str:
    return f"({SIGNS[type(sign)]} {' '.join(operands)})"


def division(sign: ast.operator, a: str, b: str) -> str:
    """SMT-LIB rounds as Python does only for a positive divisor."""
    if b.isdigit():
        return applied(sign, a, b)
    mirrored = applied(sign, "(- a)", "(- b)")
    negative = mirrored if isinstance(sign, ast.FloorDiv) else f"(- {mirrored})"
    return f"(let ((a {a}) (b {b})) (ite (> b 0) {applied(sign, 'a', 'b')} {negative}))"


def translate(node: ast.expr, needs: list[str]) -> str:
    """The node in SMT-LIB. What it takes to be defined is added to `needs`."""
    match node:
        case ast.Constant(value):
            return str(value).lower()
        case ast.Name(name):
            return name
        case ast.UnaryOp(sign, operand):
            return applied(sign, translate(operand, needs))
        case ast.BinOp(left, ast.FloorDiv() | ast.Mod() as sign, right):
            divisor = translate(right, needs)
            needs.append(f"(distinct {divisor} 0)")
            return division(sign, translate(left, needs), divisor)
        case ast.BinOp(left, sign, right):
            return applied(sign, translate(left, needs), translate(right, needs))
        case ast.Compare(left, [sign, *_], others):
            return applied(sign, *(translate(side, needs) for side in [left, *others]))
        case ast.BoolOp(sign, sides):
            return short_circuit(sign, sides, needs)
        case ast.Call(ast.Name("min" | "max" as name), operands):
            best, *others_left = (translate(operand, needs) for operand in operands)
            for other in others_left:
                test = "<=" if name == "min" else ">="
                best = f"(let ((a {best}) (b {other})) (ite ({test} a b) a b))"
            return best
    raise ValueError(f"a claim cannot contain {ast.unparse(node)}")


def short_circuit(sign: ast.boolop, sides: list[ast.expr], needs: list[str]) -> str:
    """A later side need only be defined where the earlier ones leave the matter open."""
    so_far = translate(sides[0], needs)
    for side in sides[1:]:
        own: list[str] = []
        later = translate(side, own)
        settled = so_far if isinstance(sign, ast.Or) else f"(not {so_far})"
        needs.extend(f"(or {settled} {need})" for need in own)
        so_far = applied(sign, so_far, later)
    return so_far


@lru_cache(maxsize=1 << 16)
def defined_and_true(statement: str) -> str:
    needs: list[str] = []
    truth = translate(ast.parse(statement, mode="eval").body, needs)
    return f"(and {truth} {' '.join(dict.fromkeys(needs))})"


@cache
def shared_solver() -> z3.Solver:
    solver = z3.SimpleSolver()
    solver.set(rlimit=EFFORT, timeout=MILLISECONDS)
    return solver


def solve(claim: Claim) -> Point | bool:
    """True if the claim is proved, a point if it is false there, and False if Z3 cannot tell."""
    script = [f"(declare-const {symbol} Int)" for symbol in claim.symbols()]
    script += [f"(assert {defined_and_true(premise)})" for premise in claim.premises]
    script.append(f"(assert (not {defined_and_true(claim.goal)}))")
    solver = shared_solver()
    with solver:
        solver.add(z3.parse_smt2_string("".join(script)))
        answer = solver.check()
        if answer != z3.sat:
            return bool(answer == z3.unsat)
        model = solver.model()
        return {name: model.eval(z3.Int(name), True).as_long() for name in claim.symbols()}
