"""Sees a draft as rows of integers (shapes, contents, attributes), so that one edit fits all."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

from recorder.case import UNKNOWN, Dims, Shape, Tensor, Value
from recorder.dice import MAX_CONTENTS
from recorder.signature import HIDDEN, Draft, Slot


class Row(NamedTuple):
    """`part` is "shape", "data" or "held" for an input, and "ints" or "shape" for an attribute."""

    owner: Slot | str
    part: str
    numbers: Dims
    position: int = 0  # in handle data or a list of shapes

    @property
    def is_shape(self) -> bool:
        return self.part in ("shape", "held")


def rows(draft: Draft) -> list[Row]:
    found = []
    for slot, tensor in draft.inputs.items():
        if tensor is None:
            continue
        if tensor.shape is not None:
            found.append(Row(slot, "shape", tensor.shape))
        if tensor.data and "int" in tensor.dtype:
            found.append(Row(slot, "data", tuple(map(int, tensor.data))))
        for position, held in enumerate(tensor.held):
            if held.shape is not None:
                found.append(Row(slot, "held", held.shape, position))
    for name, value in draft.attrs.items():
        if name[0] != HIDDEN and not isinstance(value, str):
            found += _attr_rows(name, value if isinstance(value, list) else [value])
    return found


def _attr_rows(name: str, items: list[Value]) -> list[Row]:
    if numbers := tuple(item for item in items if type(item) is int):
        return [Row(name, "ints", numbers)]
    return [
        Row(name, "shape", item.dims, position)
        for position, item in enumerate(items)
        if isinstance(item, Shape) and item.dims is not None
    ]


def put(draft: Draft, row: Row, numbers: Dims) -> Draft:
    if row.is_shape:
        numbers = tuple(max(size, UNKNOWN) for size in numbers)
    if isinstance(row.owner, str):
        return draft.with_attr(row.owner, _put_attr(draft.attrs[row.owner], row, numbers))
    tensor = draft.inputs[row.owner]
    assert tensor is not None
    return draft.with_input(row.owner, _put_input(tensor, row, numbers))


def _put_attr(value: Value, row: Row, numbers: Dims) -> Value:
    if not isinstance(value, list):
        return Shape(numbers) if row.is_shape else numbers[0] if numbers else value
    if not row.is_shape:
        return list(numbers)
    return [Shape(numbers) if at == row.position else item for at, item in enumerate(value)]


def _put_input(tensor: Tensor, row: Row, numbers: Dims) -> Tensor:
    if row.part == "shape":
        return reshaped(tensor, numbers)
    if row.part == "held":
        held = list(tensor.held)
        held[row.position] = held[row.position]._replace(shape=numbers)
        return tensor._replace(held=tuple(held))
    fits = tensor.shape is not None and len(numbers) == math.prod(tensor.shape)
    return tensor._replace(data=numbers, shape=tensor.shape if fits else (len(numbers),))


def reshaped(tensor: Tensor, shape: Dims | None) -> Tensor:
    """Contents are cut or repeated to fit, as long as the tensor stays small."""
    if not tensor.data or shape is None or UNKNOWN in shape or math.prod(shape) > MAX_CONTENTS:
        return tensor._replace(shape=shape, data=None)
    data = itertools.islice(itertools.cycle(tensor.data), math.prod(shape))
    return tensor._replace(shape=shape, data=tuple(data))


def put_all(draft: Draft, change: Callable[[Row], Dims]) -> Draft:
    for row in rows(draft):
        if (numbers := change(row)) != row.numbers:
            draft = put(draft, row, numbers)
    return draft


def replaced(numbers: Dims, old: int, new: int) -> Dims:
    return tuple(new if number == old else number for number in numbers)


def spliced(numbers: Dims, at: int, removed: int, *inserted: int) -> Dims:
    return numbers[:at] + inserted + numbers[at + removed :]
