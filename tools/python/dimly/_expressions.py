"""Sizes and conditions as trees, and as text that knows which invented sizes it means."""

import operator
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias, get_args

from . import _native

Kind: TypeAlias = Literal[
    "unknown", "number", "symbol", "+", "*", "//", "%", "min", "max",
    "==", "!=", "<", "<=", ">", ">=", "and", "or", "not", "words",
]  # fmt: skip

# In the order of dimly::Expression::Kind.
KINDS: tuple[Kind, ...] = get_args(Kind)
# By the names of the classes that PyTorch builds its sizes from.
SYMPY_KINDS: dict[str, Kind] = {
    "Add": "+", "Mul": "*", "FloorDiv": "//", "CleanDiv": "//", "Mod": "%", "PythonMod": "%",
    "Min": "min", "Max": "max",
}  # fmt: skip
LARGEST_EXPONENT = 8


class Identified(str):
    """A size or a condition that mentions invented sizes, with the identity behind each name.

    Against plain text only the text counts, and so the hash is that of the text.
    """

    __slots__ = ("_identities",)
    _identities: Mapping[str, int]

    def __new__(cls, text: str, identities: Mapping[str, int]) -> "Identified":
        result = super().__new__(cls, text)
        result._identities = identities
        return result

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Identified):
            return str.__eq__(self, other)
        mine, theirs = Expression.of(self), Expression.of(other)
        if mine.is_condition or theirs.is_condition:
            return mine == theirs
        return _native.same_size(mine, theirs)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return Identified, (str(self), self._identities)

    def _tree_state(self) -> "_native._Tree":
        return _native.read_tree(self, self._identities)


@dataclass(frozen=True, slots=True, repr=False)
class Expression:
    """A size or a condition as a tree. It may stand wherever a size may.

    `a - b` is `a + -1*b`, and `x in (1, 2)` is `x == 1 or x == 2`. `+`, `*`, `min`, `max`, `and`
    and `or` have any number of operands. An assumption that is no formula has the kind "words".
    """

    kind: Kind = "unknown"
    operands: tuple["Expression", ...] = ()
    number: int = 0
    #: A symbol's name without backticks, or the words.
    name: str = ""
    #: Of a symbol that a rule invented, else 0. It stands for that size whatever its name is.
    identity: int = 0

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"{self.kind!r} is no kind of expression")

    @staticmethod
    def of(value: "Operand") -> "Expression":
        """The tree of a size, a fact, a constraint or an assumption, as dimly gave it."""
        if isinstance(value, Expression):
            return value
        if isinstance(value, Identified):
            return from_state(value._tree_state())
        if isinstance(value, str):
            return from_state(_native.read_tree(value, {}))
        if is_torch_symbol(value):
            node: Any = value.node  # type: ignore[union-attr]
            is_formula = type(value).__name__ == "SymInt" and hasattr(node, "expr")
            return from_sympy(node.expr, node.shape_env) if is_formula else Expression()
        return Expression() if value is None else Expression("number", number=operator.index(value))

    @staticmethod
    def parse(text: str) -> "Expression":
        """The same, but text that is no size or condition raises `MalformedError`."""
        if isinstance(text, Identified):
            return Expression.of(text)
        return from_state(_native.parse_tree(text))

    @property
    def is_condition(self) -> bool:
        return KINDS.index(self.kind) >= KINDS.index("==")

    def evaluate(self, sizes: Mapping[str, int] | None = None, /, **more: int) -> int | None:
        """The number, or a condition's `bool`, at these sizes, which are given as for `Type.at`.

        It is None if that needs a symbol that has no size, divides by zero or passes 64 bits.
        """
        named, invented = by_name({**(sizes or {}), **more})
        value = _native.evaluate(self._named(invented)._tree_state(), named)
        return bool(value) if self.is_condition and value is not None else value

    def __add__(self, other: "Operand") -> "Expression":
        return joined("+", self, other)

    def __sub__(self, other: "Operand") -> "Expression":
        return joined("+", self, joined("*", -1, other))

    def __mul__(self, other: "Operand") -> "Expression":
        return joined("*", self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: "Operand") -> "Expression":
        return Expression.of(other) - self

    def __floordiv__(self, other: "Operand") -> "Expression":
        return joined("//", self, other)

    def __mod__(self, other: "Operand") -> "Expression":
        return joined("%", self, other)

    def __str__(self) -> str:
        return _native.tree_text(self._tree_state())

    def __repr__(self) -> str:
        return f"Expression.of({str(self)!r})"

    def _tree_state(self) -> "_native._Tree":
        operands = tuple(operand._tree_state() for operand in self.operands)
        return KINDS.index(self.kind), operands, self.number, self.name, self.identity

    def _named(self, invented: Collection[int]) -> "Expression":
        """The tree with the names that `by_name` gave to these invented sizes."""
        if self.identity in invented:
            return Expression("symbol", name=stand_in(self.identity))
        return replace(self, operands=tuple(part._named(invented) for part in self.operands))


Operand: TypeAlias = Expression | int | str | None


def joined(kind: Kind, *operands: Operand) -> Expression:
    return Expression(kind, tuple(map(Expression.of, operands)))


def from_state(state: "_native._Tree") -> Expression:
    kind, operands, number, name, identity = state
    return Expression(KINDS[kind], tuple(map(from_state, operands)), number, name, identity)


def is_torch_symbol(value: object) -> bool:
    """Asking one of these for its number would fix it at that of PyTorch's example."""
    return type(value).__name__ in ("SymInt", "SymFloat", "SymBool")


def from_sympy(expression: Any, environment: Any) -> Expression:
    """Unknown if a part has no counterpart, as a symbol that may be negative has none."""
    if expression.is_Integer:
        return Expression.of(int(expression))
    if expression.is_Symbol:
        bounds = environment.var_to_range.get(expression) if environment else None
        is_size = expression.is_nonnegative or (bounds is not None and bounds.lower >= 0)
        return Expression("symbol", name=expression.name) if is_size else Expression()
    name = type(expression).__name__
    parts = [from_sympy(part, environment) for part in expression.args]
    if any(part.kind == "unknown" for part in parts):
        return Expression()
    if name in ("Pow", "PowByNatural") and 0 < parts[1].number <= LARGEST_EXPONENT:
        return joined("*", 1, *[parts[0]] * parts[1].number)
    return joined(SYMPY_KINDS[name], *parts) if name in SYMPY_KINDS else Expression()


def stand_in(identity: int) -> str:
    return f"invented size {identity}"


def by_name(sizes: Mapping[str, int]) -> tuple[dict[str, int], set[int]]:
    """The sizes with a name of its own for each invented one, and the identities of those."""
    named, invented = {}, set()
    for key, size in sizes.items():
        identity = Expression.of(key).identity if isinstance(key, Identified) else 0
        named[stand_in(identity) if identity else key] = size
        invented.add(identity)
    return named, invented - {0}
