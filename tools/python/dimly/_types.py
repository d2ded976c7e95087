"""Types, and the ways from Python's values to inputs and attributes."""

import numbers
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias, get_args, runtime_checkable

from . import _native
from ._expressions import Expression, Identified, by_name, is_torch_symbol
from ._native import to_type

#: A number, an expression or a name such as "(h+1)//2", or None for an unknown size.
Size: TypeAlias = int | str | None
Kind: TypeAlias = Literal["tensor", "absent", "sequence", "optional", "sparse", "map", "list"]

# In the order of dimly::Type::Kind.
KINDS: tuple[Kind, ...] = get_args(Kind)
# Larger arrays are data rather than shapes, axes or scales.
MOST_ELEMENTS = 256
# The types of the PyTorch tensors whose elements are read.
LISTED_DTYPES = ("bool", "uint8", "int8", "int16", "int32", "int64", "float32", "float64")
SYMBOL_DTYPES = {"SymInt": "int64", "SymFloat": "float64", "SymBool": "bool"}


class DType(str):
    """An element type's name, marked as such for an attribute or a host function's result."""

    __slots__ = ()


class Type(_native.TypeBase):
    """What is known of one input or output. It is immutable, and `str` gives its notation."""

    __slots__ = ()

    def __init__(
        self,
        shape: Iterable[Size | Expression] | None = None,
        dtype: str | None = None,
        contents: Any = None,
    ) -> None:
        """A tensor. `contents` is a scalar or nested lists, and stands in for a missing shape."""
        if isinstance(shape, str | bytes):
            raise TypeError("a shape is a tuple of sizes; Type.parse reads the notation")
        if contents is not None:
            sizes, elements = flatten(contents)
            if dtype == "string":
                elements = [item.encode() if isinstance(item, str) else item for item in elements]
            shape, contents = sizes if shape is None else shape, (sizes, elements)
        super().__init__(dtype, shape, contents)

    @staticmethod
    def parse(text: str) -> "Type":
        """Reads one value of the notation, such as `float32[batch,3]` or `seq(int64[2])`."""
        return _native.parse_type(text)

    @staticmethod
    def list(items: "Iterable[Input]") -> "Type":
        """One input or output that is a list of tensors. None is a gap."""
        if isinstance(items, str):
            raise TypeError("a list has inputs as its items; Type.parse reads the notation")
        return _native.list_of([to_type(item) for item in items])

    @staticmethod
    def repeated(item: "Input", length: Size | Expression = None) -> "Type":
        """A list of `length` tensors that are all like one."""
        return _native.repeated(to_type(item), length)

    @property
    def kind(self) -> Kind:
        return KINDS[self._kind()]

    @property
    def contents(self) -> Any:
        """The elements as a scalar or nested lists, or None if they are unknown."""
        contents = self._contents()
        return None if contents is None else nest(*contents)

    @property
    def inner(self) -> tuple["Type", ...]:
        """The one type that a container holds, or the tensors that a handle refers to.

        A list has each of its items here or, if its length is no number, the type that they share.
        """
        return self._inner()

    @property
    def length(self) -> Size:
        """Of a sequence or a list."""
        return self._length()

    def at(self, sizes: Mapping[str, int] | None = None, /, **more: int) -> "Type":
        """The type with these values for its symbols; others stay.

        An invented size that is itself a key stands for that size alone, whatever its name here.
        """
        named, invented = by_name({**(sizes or {}), **more})
        return (with_names(self, invented) if invented else self)._at(named)

    def __eq__(self, other: object) -> bool:
        return self._equals(other) if isinstance(other, Type) else NotImplemented

    def __hash__(self) -> int:
        # Equal sizes may be written differently, so only the rank counts.
        return hash((self.kind, self.dtype, len(self.shape or ())))

    def __repr__(self) -> str:
        return f"Type.parse({str(self)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return from_parts, self._parts()


@runtime_checkable
class Array(Protocol):
    """A NumPy array, a PyTorch tensor, or anything else with a shape and a dtype."""

    @property
    def shape(self) -> Any: ...
    @property
    def dtype(self) -> Any: ...


#: The notation, a shape, an array, a `Type`, or None for an input that is left out.
Input: TypeAlias = str | Sequence[Size | Expression] | Array | Type | None


def from_parts(*parts: Any) -> Type:
    """Pickles name this function."""
    return _native.from_parts(*parts)


def with_names(type_: Type, invented: Collection[int]) -> Type:
    """The type with the names that `by_name` gave to these invented sizes."""

    def named(size: object) -> object:
        return Expression.of(size)._named(invented) if isinstance(size, Identified) else size

    kind, dtype, sizes, contents, inner, length = type_._parts()
    return _native.from_parts(
        kind,
        dtype,
        None if sizes is None else list(map(named, sizes)),
        None if contents is None else (contents[0], list(map(named, contents[1]))),
        [with_names(part, invented) for part in inner],
        named(length),
    )


def kept_symbolic(size: Any) -> Any:
    """The extension calls this for a size of a class that it does not know."""
    return Expression.of(size) if is_torch_symbol(size) else size


def flatten(contents: Any) -> tuple[list[int], list[Any]]:
    """The shape and the elements of a scalar or of nested lists."""
    if hasattr(contents, "tolist"):
        contents = contents.tolist()
    if not isinstance(contents, list | tuple):
        return [], [contents]
    rows = [flatten(row) for row in contents]
    inner = rows[0][0] if rows else []
    if any(shape != inner for shape, _ in rows):
        raise ValueError("the rows of the contents differ in shape")
    return [len(rows), *inner], [element for _, elements in rows for element in elements]


def nest(shape: Sequence[int], elements: Sequence[Any]) -> Any:
    if not shape:
        return elements[0]
    step = len(elements) // max(shape[0], 1)
    return [nest(shape[1:], elements[at * step : (at + 1) * step]) for at in range(shape[0])]


def dtype_name(dtype: Any) -> str:
    """The notation's name for an element type of NumPy, PyTorch or TensorFlow."""
    if getattr(dtype, "kind", None) in ("U", "S", "O", "T"):
        return "string"
    name = str(getattr(dtype, "name", dtype)).removeprefix("torch.").replace("_", "")
    return "float8e8m0" if name == "float8e8m0fnu" else name


def has_few_elements(array: Any) -> bool:
    """Whether they are numbers that are at hand. A fake, meta or sparse tensor has none to list."""
    if not hasattr(array, "is_cpu"):
        is_number = getattr(array.dtype, "kind", None) in ("b", "i", "u", "f")
        return is_number and hasattr(array, "tolist") and 0 < array.size <= MOST_ELEMENTS
    is_plain = type(array).__name__ in ("Tensor", "Parameter") and array.is_cpu
    is_listed = str(array.layout) == "torch.strided" and dtype_name(array.dtype) in LISTED_DTYPES
    return is_plain and is_listed and 0 < array.numel() <= MOST_ELEMENTS


def array_type(array: Any) -> Type:
    try:
        return Type(
            array.shape, dtype_name(array.dtype), array if has_few_elements(array) else None
        )
    except (OverflowError, RuntimeError):  # The largest values of uint64; a tensor inside vmap.
        return Type(array.shape, dtype_name(array.dtype))


def foreign_type(value: object) -> Type:
    """The extension calls this for an input of a class that it does not know."""
    if isinstance(value, Array):
        return array_type(value)
    if is_torch_symbol(value):
        return Type((), SYMBOL_DTYPES[type(value).__name__], value)
    raise TypeError(f"an input is the notation, a shape, an array or a Type, not {value!r}")


def size_attribute(size: Size | Expression) -> "_native._Value":
    """An integer that is no number travels as the type `?=n`."""
    canonical = _native.canonical_size(size)
    if isinstance(canonical, int):
        return canonical
    return _native.from_parts(KINDS.index("tensor"), None, None, ([], [canonical]), [], None)


def text_attribute(text: str, bases: Collection[str]) -> "_native._Value":
    """Only the attribute's kinds tell a string from an element type, and either from a size."""
    is_string = any(base in bases for base in ("string", "func"))
    is_dtype = any(base in bases for base in ("dtype", "any"))
    if isinstance(text, DType) or ((is_dtype or not is_string) and _native.is_dtype(text)):
        return str(text)
    if not is_string and not is_dtype and any(base in bases for base in ("int", "number", "shape")):
        return size_attribute(text)
    return text.encode()


def to_attribute(value: Any, bases: Collection[str] = ("any",)) -> "_native._Value":
    """`bases` are the kinds that the attribute may have, without their brackets."""
    takes_types = any(base in bases for base in ("tensor", "shape", "any"))
    if not takes_types and hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    if isinstance(value, Identified | Expression) or is_torch_symbol(value):
        return size_attribute(value)
    if isinstance(value, str):
        return text_attribute(value, bases)
    if isinstance(value, bool | bytes):
        return value
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, tuple | list) and any(item is None for item in value):
        if takes_types or "int" not in bases:
            return Type(value)  # Otherwise only a shape has unknown items.
        value = [Expression() if item is None else item for item in value]
    if isinstance(value, tuple | list | range):
        return tuple(to_attribute(item, bases) for item in value)
    if isinstance(value, Type | Array) and not isinstance(value, type):
        return to_type(value)
    if hasattr(value, "itemsize"):  # numpy.float32, or a dtype object.
        return dtype_name(getattr(value, "__name__", value))
    if type(value).__module__ == "torch":  # A device, a layout or a memory format.
        return str(value).encode()
    raise TypeError(f"{value!r} cannot be the value of an attribute")


def is_plain(value: object) -> bool:
    """Whether it means the same to an attribute of any kind."""
    return (
        all(map(is_plain, value))
        if isinstance(value, tuple | list)
        else isinstance(value, int | float)
    )


def is_constant(value: object) -> bool:
    """Whether it is one of a few objects that never change, which an address can stand for."""
    kind = type(value)
    is_choice = kind.__module__ == "torch" and kind.__name__ in ("dtype", "layout", "memory_format")
    return is_choice or value is None or kind is type or kind.__module__ == "numpy.dtypes"


def to_attributes(
    attributes: Mapping[str, Any], bases: Callable[[], Mapping[str, Collection[str]]] = dict
) -> "dict[str, _native._Value]":
    """One that is None is left out. `bases` is called only if a value depends on it."""
    given = {name: value for name, value in attributes.items() if value is not None}
    known = {} if all(map(is_plain, given.values())) else bases()
    return {name: to_attribute(value, known.get(name, ("any",))) for name, value in given.items()}


def from_attribute(value: "_native._Value") -> Any:
    if isinstance(value, str):
        return DType(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, tuple):
        return list(map(from_attribute, value))
    return value
