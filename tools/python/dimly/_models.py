"""What is inferred of an ONNX model."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Literal, NamedTuple, Protocol, TypeAlias, get_args

from . import _native
from ._errors import Error
from ._types import Type, wrap

Path: TypeAlias = str | os.PathLike[str]
ProblemKind: TypeAlias = Literal[
    "failed",
    "broken_constraint",
    "no_rule",
    "dead_branch",
    "unknown_attribute",
    "stale_annotation",
    "missing_opset",
    "newer_opset",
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


def model_source(model: Model) -> tuple[bytes, bool]:
    """The bytes of the model or of its path, and whether they are a path."""
    if isinstance(model, str | os.PathLike):
        return encode_path(model), True
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model), False
    if hasattr(model, "SerializeToString"):
        return model.SerializeToString(), False
    raise TypeError(f"a model is a path, bytes or a ModelProto, not {type(model).__name__}")


class Problem(NamedTuple):
    """Something wrong with a model, after which inference went on."""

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


class ModelInference(Mapping[str, Type]):
    """The types of a model's values by name, in the order of their definition."""

    def __init__(self, native: _native.ModelInference) -> None:
        self._inference = native

    def __getitem__(self, name: str) -> Type:
        return self._scopes[""][name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._scopes[""])

    def __len__(self) -> int:
        return len(self._scopes[""])

    @cached_property
    def _scopes(self) -> dict[str, dict[str, Type]]:
        scopes: dict[str, dict[str, Type]] = {"": {}}
        for scope, name, native, _ in self._inference.values():
            scopes.setdefault(scope, {})[name] = wrap(native)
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
        """What the inputs' symbols must satisfy for the model to run, such as `seq <= 512`."""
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

    def annotated(self) -> bytes:
        """The model with the inferred types written in. Its file must not have changed."""
        return self._inference.annotated()

    def write(self, path: Path) -> None:
        """Writes the same to a file, which may be the model's own. An error leaves it untouched."""
        self._inference.write(encode_path(path))
