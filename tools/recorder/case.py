"""What the recorder asks a framework, and what it hears back."""

import math
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

UNKNOWN = -1
MAX_ELEMENTS = 40_000  # of an input that a kernel is run on
Dims: TypeAlias = tuple[int, ...]
Element: TypeAlias = int | float | str


class RecorderError(Exception):
    """A problem that the user can mend; it is printed without a traceback."""


class Tensor(NamedTuple):
    """An input. For a sequence or an optional, `dtype` reads like "seq(float32)"."""

    shape: Dims | None = None
    data: tuple[Element, ...] | None = None
    held: "tuple[Tensor, ...]" = ()
    dtype: str = ""
    length: int | None = None

    @property
    def known(self) -> bool:
        return self.shape is not None and UNKNOWN not in self.shape


# A list of tensors has this for its type, and its items as `held`.
LIST = "list"
GAP = Tensor(dtype="_")


class DType(str):
    """An element type as an attribute's value."""


class Func(str):
    """A function's name as an attribute's value."""


class TypeOf(str):
    """A whole type, in the notation, as an attribute's value."""


@dataclass(frozen=True)
class Shape:
    """A shape as an attribute's value."""

    dims: Dims | None


Value: TypeAlias = Element | Shape | Tensor | list["Value"]


class Node(NamedTuple):
    """An op with its attributes and inputs, as a case in a file states them."""

    pack: str
    op: str
    attrs: dict[str, Value]
    inputs: tuple[Tensor | None, ...]
    version: int | None = None
    outputs: int | None = None

    @property
    def is_too_large(self) -> bool:
        tensors = [item for tensor in self.inputs if tensor for item in (tensor, *tensor.held)]
        return any(math.prod(tensor.shape or ()) > MAX_ELEMENTS for tensor in tensors)


class Answer(NamedTuple):
    """The outputs in the notation, or an error's message."""

    ok: bool
    text: str
    wanted: tuple[int, ...] = ()  # the inputs whose contents the framework asked for
    binding_words: bool = True  # whether a rule must reject in the words of this error


Case: TypeAlias = tuple[Node, Answer]
