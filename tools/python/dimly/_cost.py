"""What it takes to run a graph, as formulas of its sizes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from . import _native
from ._tables import listing, table
from ._types import Size

# In the order of dimly::Amounts, and of dimly::Cost::Uncounted::Kind.
AMOUNTS = ("parameters", "parameter_bytes", "flops", "peak_bytes")
LACKING: tuple[Literal["parameter_bytes", "flops", "peak_bytes"], ...] = (
    "parameter_bytes",
    "flops",
    "peak_bytes",
)


@dataclass(frozen=True)
class Amounts:
    """Each is a number or an expression, as a size is, or None if a part of it is missing."""

    parameters: Size
    parameter_bytes: Size
    flops: Size
    peak_bytes: Size
    #: What could be counted of those that are None, by their names.
    at_least: Mapping[str, Size]

    def _cells(self) -> list[str]:
        def text(size: Size) -> str:
            return f"{size:,}" if isinstance(size, int) else str(size)

        return [
            f"at least {text(self.at_least[name])}"
            if name in self.at_least
            else text(getattr(self, name))
            for name in AMOUNTS
        ]


@dataclass(frozen=True)
class OpCost(Amounts):
    """The nodes of one op, in subgraphs and functions too."""

    nodes: int


@dataclass(frozen=True)
class NodeCost(Amounts):
    """One node, with the loops, branches and functions that it runs.

    A subgraph that simply runs once has its nodes listed too, before its owner and apart from it.
    The peak is the most that is live while the node runs.
    """

    #: The node's own name, or else that of its first output.
    name: str
    op: str


class Uncounted(NamedTuple):
    """Something that is missing from an amount."""

    amount: Literal["parameter_bytes", "flops", "peak_bytes"]
    subject: str
    reason: str


@dataclass(frozen=True)
class Cost(Amounts):
    """The totals. Their formulas hold wherever the constraints and the assumptions do."""

    ops: Mapping[str, OpCost]
    #: In the order in which they run.
    nodes: tuple[NodeCost, ...]
    uncounted: tuple[Uncounted, ...]
    #: The symbols that depend on data, each with the node at which it first appears.
    data_sizes: Mapping[str, str]

    def __repr__(self) -> str:
        return f"Cost({', '.join(f'{name}={getattr(self, name)!r}' for name in AMOUNTS)})"

    def _repr_html_(self) -> str:
        rows = [["total", sum(op.nodes for op in self.ops.values()), *self._cells()]]
        for name, op in self.ops.items():
            if (op.flops, op.parameters) != (0, 0):
                rows.append([name, op.nodes, *op._cells()])
        heads = ["op", "nodes", "parameters", "parameter bytes", "FLOPs", "peak bytes"]
        return (
            table("Cost", heads, rows)
            + table("Sizes that depend on data", ["size", "node"], list(self.data_sizes.items()))
            + listing(
                "Not counted", [f"{what} of {who}: {why}" for what, who, why in self.uncounted]
            )
        )


def fields_of(native: "_native._Amounts") -> dict[str, Any]:
    named = dict(zip(AMOUNTS, native, strict=True))
    totals = {name: size if is_whole else None for name, (size, is_whole) in named.items()}
    return {**totals, "at_least": {name: named[name][0] for name in named if totals[name] is None}}


def to_cost(native: "_native._Cost") -> Cost:
    totals, ops, nodes, uncounted, data_sizes = native
    return Cost(
        **fields_of(totals),
        ops={op: OpCost(**fields_of(own), nodes=count) for own, op, count in ops},
        nodes=tuple(NodeCost(**fields_of(own), name=name, op=op) for own, name, op in nodes),
        uncounted=tuple(Uncounted(LACKING[kind], who, why) for kind, who, why in uncounted),
        data_sizes=dict(data_sizes),
    )
