"""PyTorch's symbolic integers on their way into a rule, and a rule's formulas on their way back."""

import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeAlias

import torch
from torch.fx.experimental.symbolic_shapes import guard_or_true, statically_known_true
from torch.utils._pytree import tree_map_only

from ._errors import UsageError
from ._expressions import Expression
from ._types import Size

#: Numbers in place of symbols, or None to make one unknown.
Fixed: TypeAlias = Mapping[str, int | None]

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "*": operator.mul, "//": operator.floordiv, "%": operator.mod,
    "min": torch.sym_min, "max": torch.sym_max,
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge, "and": operator.and_, "or": operator.or_,
}  # fmt: skip
# A bound beyond this says nothing of a size, and would only make a rule's arithmetic overflow.
LARGEST_BOUND = 2**62


class SymInts:
    """The symbolic integers of one call.

    Each is one symbol to the rule, whatever its expression is. So any expression can pass, and
    results are computed from the very objects that came in. Nothing here asks one for its value,
    which would add a guard, except `fix` and `plain_or_unknown`.
    """

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}
        #: What PyTorch knows, or has a guard for.
        self._known: list[Expression] = []
        #: The symbols that the compiled code is specialised for, and those kept from the rule.
        self.fixed: dict[str, int | None] = {}

    def noted(self, value: Any) -> Any:
        """The value, or nested lists of them, with an `Expression` for each symbolic integer."""
        value = tree_map_only((torch.SymFloat, torch.SymBool), plain_or_unknown, value)
        return tree_map_only(torch.SymInt, self._signed, value)

    def translated(self, value: Any, fixed: Fixed) -> Any:
        """What `noted` gave, with numbers for these symbols."""
        return tree_map_only(Expression, lambda tree: substituted(tree, fixed), value)

    def conditions(self, fixed: Fixed) -> list[Expression]:
        hidden = {name for name, size in fixed.items() if size is None}
        return [substituted(one, fixed) for one in self._known if hidden.isdisjoint(names_in(one))]

    def examples(self) -> dict[str, int]:
        """The symbols' values in the run that is traced. One that depends on data has none."""
        hints = {name: value.node.hint for name, value in self._values.items()}
        return {name: int(hint) for name, hint in hints.items() if hint is not None}

    def have_examples(self) -> bool:
        return 0 < len(self.examples()) == len(self._values)

    def fix(self, names: Iterable[str]) -> None:
        self.fixed |= {name: int(self._values[name]) for name in names}

    def unguardable(self, assumptions: Iterable[str]) -> set[str]:
        """The symbols in these assumptions that depend on data, and so cannot be in a guard."""
        stated = self._stated(assumptions)
        doubted = [one for one in stated if not statically_known_true(self._value(one))]
        return {name for one in doubted for name in names_in(one)} - self.examples().keys()

    def guard_assumptions(self, assumptions: Iterable[str]) -> bool:
        """Makes guards of them. False at one that does not hold: the rule must then run again."""
        for assumption in self._stated(assumptions):
            condition = self._value(assumption)
            if guard_or_true(condition):
                torch._check(condition)
                continue
            opposite = Expression("not", (assumption,))
            if opposite in self._known:  # The rule's prover could not use it.
                free = (set(names_in(assumption)) & self.examples().keys()) - self.fixed.keys()
                if not free:
                    raise UsageError(f"the rule assumes {assumption}, which does not hold")
                self.fix(sorted(free))
            self._known.append(opposite)
            return False
        return True

    def check(self, facts: Iterable[str], op: str) -> None:
        for fact in self._stated(facts):
            torch._check(self._value(fact), functools.partial("{} needs {}".format, op, fact))

    def invent(self, sizes: Iterable[Size]) -> None:
        """Makes an unbacked size of each one that the rule invented.

        PyTorch must be able to read it off an output, so one that is only part of a size gets none.
        """
        for tree in map(Expression.of, sizes):
            if tree.identity and tree.name not in self._values:
                self._values[tree.name] = torch.library.get_ctx().new_dynamic_size()

    def has_formula(self, size: Size) -> bool:
        return size is not None and self._has_values(Expression.of(size))

    def size(self, size: Size) -> Any:
        if self.has_formula(size):
            return self._value(Expression.of(size))
        if size is None:
            return torch.library.get_ctx().new_dynamic_size()
        if str(size) not in self._values:
            self._values[str(size)] = torch.library.get_ctx().new_dynamic_size()
        return self._values[str(size)]

    def number(self, contents: Any, dtype: torch.dtype) -> Any:
        """A result that is no tensor. Unlike a size, one that depends on data may be negative."""
        is_formula = isinstance(contents, str)
        if contents is not None and not is_formula:
            return contents
        if not is_formula or dtype.is_floating_point or dtype == torch.bool:
            return torch.empty((), dtype=dtype).item()
        if not self.has_formula(contents) and str(contents) not in self._values:
            self._values[str(contents)] = torch.empty((), dtype=dtype).item()
        return self.size(contents)

    def _signed(self, value: torch.SymInt) -> Expression | int:
        """A rule's symbols are never negative, but an argument may be."""
        if value.node.expr.is_Integer:
            return int(value)
        if bounds_of(value).lower >= 0:
            return self._symbol(value)
        if value.node.hint is not None:
            return self._symbol(value) if value >= 0 else -1 * self._symbol(-value)
        below = torch.sym_max(-value, 0)
        return self._symbol(value + below) - self._symbol(below)

    def _symbol(self, value: Any) -> Expression:
        symbol = Expression("symbol", name=str(value.node.expr))
        if symbol.name not in self._values:
            self._values[symbol.name] = value
            bounds = bounds_of(value)
            if 0 < bounds.lower < LARGEST_BOUND:
                self._known.append(Expression(">=", (symbol, Expression.of(int(bounds.lower)))))
            if bounds.upper < LARGEST_BOUND:
                self._known.append(Expression("<=", (symbol, Expression.of(int(bounds.upper)))))
        return symbol

    def _stated(self, conditions: Iterable[str]) -> list[Expression]:
        """Those that are formulas of sizes which PyTorch has."""
        trees = map(Expression.of, conditions)
        return [tree for tree in trees if tree.kind != "words" and self._has_values(tree)]

    def _has_values(self, tree: Expression) -> bool:
        return all(name in self._values for name in names_in(tree))

    def _value(self, tree: Expression) -> Any:
        if tree.kind in ("number", "symbol"):
            return self._values[tree.name] if tree.kind == "symbol" else tree.number
        operands = [self._value(operand) for operand in tree.operands]
        if tree.kind == "not":
            return torch.sym_not(operands[0])
        return functools.reduce(OPERATORS[tree.kind], operands)


def plain_or_unknown(value: Any) -> float | bool | Expression:
    """A rule has no symbols for floats and truths."""
    if value.node.hint is None:
        return Expression()
    return bool(value) if isinstance(value, torch.SymBool) else float(value)


def bounds_of(value: Any) -> Any:
    return value.node.shape_env.bound_sympy(value.node.expr)


def names_in(tree: Expression) -> Iterator[str]:
    if tree.kind == "symbol":
        yield tree.name
    for operand in tree.operands:
        yield from names_in(operand)


def substituted(tree: Expression, sizes: Fixed) -> Expression:
    if tree.kind == "symbol" and tree.name in sizes:
        return Expression.of(sizes[tree.name])
    operands = tuple(substituted(operand, sizes) for operand in tree.operands)
    return Expression(tree.kind, operands, tree.number, tree.name)
