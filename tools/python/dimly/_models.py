"""What is inferred of a graph or a model."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple, NoReturn, Protocol, TypeAlias, TypeVar, get_args

from . import _native
from ._cost import Cost, to_cost
from ._errors import Error, UsageError
from ._expressions import Identified
from ._tables import listing, table
from ._types import Input, Type

Path: TypeAlias = str | os.PathLike[str]
#: The names of values, or just one. None or an empty name leaves an optional one out.
Names: TypeAlias = str | Sequence[str | None]
Self = TypeVar("Self")
ProblemKind: TypeAlias = Literal[
    "failed",
    "broken_constraint",
    "no_rule",
    "dead_branch",
    "unknown_attribute",
    "stale_annotation",
    "missing_opset",
    "newer_opset",
    "incomplete_constraints",
    "only_empty",
]

# In the order of dimly::Problem::Kind.
PROBLEM_KINDS: tuple[ProblemKind, ...] = get_args(ProblemKind)


class Proto(Protocol):
    def SerializeToString(self) -> bytes: ...


#: A path, the bytes of a model, or an `onnx.ModelProto`.
Model: TypeAlias = Path | bytes | bytearray | memoryview | Proto


def encode_path(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError("a path cannot hold a null byte")
    return encoded


def to_names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else [name or "" for name in names]


def model_source(model: Model) -> tuple[bytes, bool]:
    """The bytes of the model or of its path, and whether they are a path."""
    if isinstance(model, str | os.PathLike):
        return encode_path(model), True
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model), False
    if hasattr(model, "SerializeToString"):
        return model.SerializeToString(), False
    raise TypeError(f"a model is a path, bytes or a ModelProto, not {type(model).__name__}")


def graph_options(
    inputs: Mapping[str, Input] | None,
    sizes: Mapping[str, int] | None,
    use_defaults: bool = False,
    assume: bool = True,
    assume_defaults: bool = False,
    trust_annotations: bool = False,
    distinct: Sequence[str] = (),
) -> _native.GraphOptions:
    if any(isinstance(name, Identified) for name in sizes or {}):
        raise UsageError(
            "sizes goes by names, which invented sizes may share; use Type.at on the input"
        )
    types = [(name, _native.to_type(value)) for name, value in (inputs or {}).items()]
    flags = map(bool, (use_defaults, assume, assume_defaults, trust_annotations))
    return _native.GraphOptions.make(types, dict(sizes or {}), tuple(flags), to_names(distinct))


class Problem(NamedTuple):
    """Something wrong with a graph, after which inference went on."""

    kind: ProblemKind
    #: Otherwise it is a warning.
    is_error: bool
    error: Error
    #: The name of the node that it is about and its op with the attributes, or empty.
    node: str
    op: str
    #: All of the above in a few lines.
    text: str

    def __str__(self) -> str:
        return self.text.rstrip("\n")


class Pickled:
    """Stands in for the extension's inference after pickling: its answers without its graph."""

    def __init__(self, native: "_native.GraphInference") -> None:
        # Each is a function that gives a copy of the answer, and that pickles.
        self.values: partial[list[Any]] = partial(list, native.values())
        for name in ("inputs", "outputs", "problems", "constraints", "assumptions"):
            setattr(self, name, partial(tuple, getattr(native, name)()))

    def explain(self, *arguments: object) -> NoReturn:
        raise UsageError(
            "a result that was pickled has no graph to explain, count or write; infer again"
        )

    annotated = cost = write = explain


class GraphInference(Mapping[str, Type]):
    """The types of a graph's values by name, in the order of their definition.

    Its pickle holds what was inferred and not the graph, so the copy has no `explain` or `cost`.
    """

    def __init__(self, native: _native.GraphInference) -> None:
        self._inference = native

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (Pickled(self._inference),)

    def __copy__(self: Self) -> Self:
        return self

    def __deepcopy__(self: Self, memo: object) -> Self:
        return self

    def __getitem__(self, name: str) -> Type:
        return self._scopes[""][name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._scopes[""])

    def __len__(self) -> int:
        return len(self._scopes[""])

    @cached_property
    def _scopes(self) -> dict[str, dict[str, Type]]:
        scopes: dict[str, dict[str, Type]] = {"": {}}
        for scope, name, type_, _ in self._inference.values():
            scopes.setdefault(scope, {})[name] = type_
        return scopes

    @property
    def subgraphs(self) -> Mapping[str, Mapping[str, Type]]:
        """The values of subgraphs, by the nodes and attributes that lead there: `loop/body`."""
        return {scope: types for scope, types in self._scopes.items() if scope}

    @property
    def inputs(self) -> tuple[str, ...]:
        return self._inference.inputs()

    @property
    def outputs(self) -> tuple[str, ...]:
        return self._inference.outputs()

    @property
    def unresolved(self) -> tuple[str, ...]:
        """The computed values whose type does not follow from the inputs and the data."""
        return tuple(name for _, name, _, is_open in self._inference.values() if is_open)

    @property
    def constraints(self) -> tuple[str, ...]:
        """What the inputs' symbols must satisfy for the graph to run, such as `seq <= 512`."""
        return self._inference.constraints()

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the types rely on without proof."""
        return self._inference.assumptions()

    @cached_property
    def problems(self) -> tuple[Problem, ...]:
        found = self._inference.problems()
        return tuple(Problem(PROBLEM_KINDS[problem[0]], *problem[1:-1]) for problem in found)

    def _refuted(self) -> list[Problem]:
        """The stale annotations that hold at no size at all."""
        found = zip(self.problems, self._inference.problems(), strict=True)
        return [problem for problem, native in found if native[-1]]

    @property
    def ok(self) -> bool:
        """Whether every problem is only a warning."""
        return not any(problem.is_error for problem in self.problems)

    def explain(self, name: str) -> str:
        """A few lines on how a value got its shape, or on which node lost it and why."""
        return self._inference.explain(name)

    @cached_property
    def cost(self) -> Cost:
        """The parameters, the FLOPs and the peak of memory. They are worked out on first use."""
        return to_cost(self._inference.cost())

    def _repr_html_(self) -> str:
        roles = dict.fromkeys(self.inputs, "input") | dict.fromkeys(self.outputs, "output")
        roles |= dict.fromkeys(self.unresolved, "not resolved")
        names = [name for name in dict.fromkeys([*roles, *self]) if name in self]
        rows = [(name, self[name], roles.get(name, "")) for name in names]
        return (
            table("Tensors", ["name", "type", ""], rows)
            + listing("Constraints", self.constraints)
            + listing("Assumptions", self.assumptions)
            + listing("Problems", self.problems)
        )


class ModelInference(GraphInference):
    """The same for a model. A copy that was pickled has no model to annotate or write."""

    _inference: _native.ModelInference

    def annotated(self) -> bytes:
        """The model with the inferred types written in. Its file must not have changed."""
        return self._inference.annotated()

    def write(self, path: Path) -> None:
        """Writes the same to a file, which may be the model's own. An error leaves it untouched."""
        self._inference.write(encode_path(path))
