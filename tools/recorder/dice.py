"""Random shapes, contents and attribute values that tend to go together."""

import math
import re
from collections.abc import Sequence
from random import Random
from typing import TypeVar

from recorder import conventions
from recorder.case import UNKNOWN, Dims, DType, Element, Func, Shape, Tensor, TypeOf, Value
from recorder.signature import Attr

Item = TypeVar("Item")
SIZES = (1, 2, 2, 3, 3, 4, 4, 5, 6, 6, 7, 8, 8, 9, 10, 12, 16)
RANKS = (0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5)
FRACTIONS = (0.25, 0.5, 0.75, 1.0, 1.0, 1.5, 2.0, 2.0, 2.5, 3.0)
COMMON_TYPES = ("float32", "int32", "int64")
MAX_CONTENTS = 16  # elements; enough for the pads of a tensor of rank 8

AXIS = re.compile(r"axis|axes|_dims?$|^dim$|^dimension|perm")
COUNT = re.compile(r"^(N|M|num)([A-Z_a-z]|$)")
WINDOW = re.compile(r"stride|dilation|ksize|rates|kernel|pool|window")


def at_most(count: int, items: Sequence[Item], random: Random) -> list[Item]:
    return random.sample(items, min(len(items), count))


class Dice:
    """Draws from a small pool of sizes around one rank and one count, so that values agree."""

    def __init__(self, random: Random, shapes: Sequence[Dims] = ()) -> None:
        self.random = random
        self.shapes = list(shapes)
        self.rank = len(self.pick(shapes[:2])) if shapes else self.pick(RANKS)
        self.count = self.pick((0, 1, 1, 1, 2, 2, 2, 3))
        self.pool = [size for shape in shapes for size in shape if size > 0]
        self.pool += [self.pick(SIZES) for _ in range(1 if self.pool else 3)]

    def pick(self, items: Sequence[Item]) -> Item:
        return items[int(self.random.random() * len(items))]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def between(self, low: int, high: int) -> int:
        return low + int(self.random.random() * (high - low + 1))

    def size(self) -> int:
        roll = self.random.random()
        if roll < 0.6:
            return self.pick(self.pool)
        if roll < 0.68:
            return min(self.pick(self.pool) * self.pick((2, 3, 4, *self.pool)), 96)
        return self.pick(SIZES) if roll < 0.88 else self.between(1, 4)

    def shape(self, rank: int | None = None) -> Dims:
        """Often the whole, the start or the end of a shape that was drawn before."""
        if rank is None:
            rank = self.rank if self.chance(0.5) else self.pick(RANKS)
        model = self.pick(self.shapes) if self.shapes and self.chance(0.55) else ()
        if len(model) < rank or UNKNOWN in model:
            shape = tuple(self.size() for _ in range(rank))
        else:
            shape = model[:rank] if self.chance(0.5) else model[len(model) - rank :]
        if shape:
            self.shapes.append(shape)
        return shape

    def blurred(self, shape: Dims) -> Dims | None:
        if self.chance(0.25):
            return None
        share = self.pick((0.3, 0.5, 1.0))
        return tuple(UNKNOWN if self.chance(share) else size for size in shape)

    def axis(self) -> int:
        return self.between(-self.rank if self.chance(0.5) else 0, max(self.rank - 1, 0))

    def integer(self) -> int:
        roll = self.random.random()
        return self.axis() if roll < 0.35 else self.size() if roll < 0.75 else self.between(-1, 3)

    def length(self) -> int:
        spatial = max(self.rank - 2, 1)
        return self.pick((self.rank, self.rank, self.rank, spatial, 2 * self.rank, 1, 1, 2, 3))

    def axes(self, length: int) -> list[int]:
        rank = max(self.rank, length)
        axes = self.random.sample(range(rank), length)
        return [axis - rank * self.chance(0.5) for axis in axes] if self.chance(0.35) else axes

    def integers(self, length: int) -> list[int]:
        roll = self.random.random()
        if roll < 0.3:
            sizes = list(self.shape(length))
            if sizes and self.chance(0.25):
                sizes[self.between(0, length - 1)] = -1
            return sizes
        if roll < 0.5:
            return self.axes(length)
        if roll < 0.7 and length >= 4:  # a window, given as an input
            return [1, *(self.between(1, 3) for _ in range(length - 2)), 1]
        low, high = self.pick(((0, 1), (0, 3), (1, 2), (1, 3), (1, 4), (-4, 6)))
        return [self.between(low, high) for _ in range(length)]

    def window(self) -> list[int]:
        """Sizes or steps for the spatial axes, with or without ones for batch and channels."""
        steps = [self.pick((1, 1, 2, 2, 3)) for _ in range(max(self.rank - 2, 1))]
        return self.pick((steps, steps, [1, *steps, 1], [1, *steps, 1], [1, 1, *steps]))

    def padding(self) -> list[int]:
        pads = [self.pick((0, 0, 1, 1, 2)) for _ in range(2 * max(self.rank - 2, 1))]
        return self.pick((pads, pads, [0, 0, *pads, 0, 0], [0, 0, 0, 0, *pads], pads[::2]))

    def elements(self, dtype: str, count: int) -> tuple[Element, ...]:
        if dtype == "string":
            return tuple(self.pick(conventions.STRING_CONTENTS) for _ in range(count))
        if dtype == "bool":
            return tuple(self.chance(0.5) for _ in range(count))
        if "float" in dtype and self.chance(0.7):
            return tuple(self.pick(FRACTIONS) for _ in range(count))
        return (self.integer(),) if count == 1 else tuple(self.integers(count))

    def constant(self, dtype: str, shape: Dims | None = None) -> Tensor:
        if shape is None or UNKNOWN in shape or math.prod(shape) > MAX_CONTENTS:
            vector = (self.length(),)
            shape = self.pick(((), (), vector, vector, vector, (min(self.length(), 5), 2)))
        return Tensor(shape, self.elements(dtype, math.prod(shape)), dtype=dtype)

    def attr(self, attr: Attr) -> Value:
        if not attr.choices and (usual := conventions.usual_value(attr, self)) is not None:
            return usual
        if attr.kind == "list(int)":
            return list(self._integers_for(attr.name))
        if attr.kind.startswith("list"):
            length = self.count if self.chance(0.9) else self.between(0, 3)
            return [self.item(attr) for _ in range(max(length, attr.minimum or 0))]
        return self.item(attr)

    def item(self, attr: Attr) -> Value:
        kind = attr.item_kind
        if kind == "type" and not attr.choices and self.chance(0.2):
            return DType(self.pick(conventions.HANDLES))
        if kind == "type":
            return self._dtype(attr.choices or conventions.ANY_TYPE)
        if attr.choices:
            return self.pick(attr.choices)
        match kind:
            case "int":
                number = self._integer_for(attr)
                return number if attr.minimum is None else max(number, attr.minimum)
            case "float":
                return self.pick(FRACTIONS)
            case "bool":
                return self.chance(0.5)
            case "shape":
                return Shape(self.blurred(self.shape()) if self.chance(0.25) else self.shape())
            case "tensor":
                return self.constant(self.pick(COMMON_TYPES), (1,) if self.chance(0.4) else None)
            case "func":
                return Func("f")
            case "type_proto":
                return TypeOf(self.pick(("float32[2,3]", "int64[4]", "seq(int32[2])")))
        return attr.default if isinstance(attr.default, str) and attr.default else "a"

    def _dtype(self, choices: Sequence[Value]) -> DType:
        common = [name for name in COMMON_TYPES if name in choices]
        return DType(self.pick(common if common and self.chance(0.6) else choices))

    def _integer_for(self, attr: Attr) -> int:
        if AXIS.search(attr.name) and self.chance(0.85):
            return self.axis()
        if COUNT.match(attr.name) and self.chance(0.7):
            return self.count
        if attr.name.endswith("_mask"):
            return self.between(0, 7) if self.chance(0.6) else 0
        if attr.default in (0, 1) and self.chance(0.7):
            return self.between(0, 1)
        return self.size() if self.chance(0.55) else self.between(0, 4)

    def _integers_for(self, name: str) -> list[int]:
        if self.chance(0.85):
            if WINDOW.search(name):
                return self.window()
            if "pad" in name and self.chance(0.8):
                return self.padding()
            if AXIS.search(name):
                return self.axes(self.rank if name == "perm" else self.between(0, self.rank))
        return self.integers(self.pick((self.length(), self.count)))
