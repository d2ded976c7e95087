"""Makes new drafts for a signature, and mends edited ones so that they fit it again."""

import math
import re
from collections import defaultdict
from random import Random

from recorder.backend import Backend
from recorder.case import Tensor, Value
from recorder.conventions import HANDLES
from recorder.dice import RANKS, Dice
from recorder.signature import HIDDEN, Attr, Draft, Signature, Slot
from recorder.sketches import apply_sketches

CONSTANT_TYPE = re.compile(r"bool|string|u?int(8|16|32|64)|float(16|32|64)")
MAX_FLOAT16 = 65504.0
MAX_INPUTS = 6  # of one list


def can_be_constant(dtype: str) -> bool:
    return CONSTANT_TYPE.fullmatch(dtype) is not None


class Drafter:
    def __init__(self, backend: Backend, signature: Signature, random: Random) -> None:
        self.backend = backend
        self.signature = signature
        self.random = random
        self.wanted: set[int] = set()  # the parameters whose contents the framework asks for
        self.good_ranks: dict[int, list[int]] = defaultdict(list)
        self._counts = {param.counted_by for param in signature.params} - {""}
        structural = self._counts | {param.typed_by for param in signature.params}
        self.needed = [a for a in signature.attrs.values() if a.required or a.name in structural]

    def dice(self, draft: Draft) -> Dice:
        shapes = [(t.held[0] if t.held else t).shape for t in draft.inputs.values() if t]
        return Dice(self.random, [shape for shape in shapes if shape])

    def fresh(self, blank: bool) -> Draft:
        """A `blank` draft knows nothing of its inputs, which shape functions mostly accept."""
        dice = Dice(self.random)
        share = dice.pick((0.0, 0.0, 0.3, 0.3, 0.6, 1.0))
        attrs = self.signature.attrs.values()
        draft = Draft({a.name: dice.attr(a) for a in attrs if dice.chance(share * _sway(a))}, {})
        draft = self._with_needed(draft, dice)
        present = dice.pick((0.0, 0.3, 0.6, 1.0))
        common = dice.shape() if dice.chance(0.3) else None
        for slot, dtype in self.signature.slots(draft.attrs).items():
            if self.signature.params[slot[0]].optional and not dice.chance(present):
                draft.inputs[slot] = None
            elif blank or (common is not None and dice.chance(0.8)):
                draft.inputs[slot] = Tensor(None if blank else common, dtype=dtype)
            else:
                draft.inputs[slot] = self.tensor(draft, slot, dtype, dice)
        return apply_sketches(self.signature, draft, dice) if dice.chance(0.7) else draft

    def tensor(self, draft: Draft, slot: Slot, dtype: str, dice: Dice) -> Tensor:
        ranks = self.good_ranks[slot[0]]
        shape = dice.shape(dice.pick(ranks) if ranks and dice.chance(0.7) else None)
        if dtype in HANDLES and dice.chance(0.8):
            held = self.held(draft, dice)
            scalar = dice.chance(0.4 if self.signature.params[slot[0]].typed_by else 0.85)
            return Tensor(() if scalar else shape, held=held, dtype=dtype)
        if slot[0] in self.wanted and can_be_constant(dtype) and dice.chance(0.75):
            return dice.constant(dtype, shape if not shape or dice.chance(0.3) else None)
        if not ranks and slot[0] > 0 and dice.chance(0.4):
            shape = dice.pick(((), (), (dice.length(),)))
        return Tensor(shape, dtype=dtype)

    def held(self, draft: Draft, dice: Dice) -> tuple[Tensor, ...]:
        """Handle data, mostly of the types that the attributes name."""
        options: list[list[Value]] = [
            value if isinstance(value, list) else [value]
            for name, value in draft.attrs.items()
            if self.signature.attrs[name].item_kind == "type" and value not in HANDLES
        ]
        options = options or [["float32"], ["int32"], ["int64", "float32"]]
        types = dice.pick([options[0], *options]) if dice.chance(0.9) else ["float32"]
        if dice.chance(0.25):
            types = [name for option in options for name in option]
        return tuple(Tensor(dice.shape(), dtype=str(name)) for name in types)

    def fit(self, draft: Draft, dice: Dice) -> Draft:
        """Gives the draft the inputs, with the types, that its attributes call for."""
        draft = self._with_needed(draft, dice)
        inputs: dict[Slot, Tensor | None] = {}
        for slot, dtype in self.signature.slots(draft.attrs).items():
            tensor = draft.inputs.get(slot, inputs.get((slot[0], 0)))
            if tensor is None and not self.signature.params[slot[0]].optional:
                tensor = self.tensor(draft, slot, dtype, dice)
            if tensor is not None and tensor.dtype != dtype:
                tensor = _retyped(tensor, dtype)
                if dtype in HANDLES and not tensor.held and dice.chance(0.7):
                    tensor = tensor._replace(held=self.held(draft, dice))
            if tensor is not None and not self.backend.infers:
                tensor = self._runnable(tensor, dice)
            if tensor is not None and tensor.data is not None:
                tensor = tensor._replace(data=convert(tensor, dtype))
            inputs[slot] = tensor
        return Draft(draft.attrs, inputs)

    def _with_needed(self, draft: Draft, dice: Dice) -> Draft:
        for attr in self.needed:
            value = draft.attrs.get(attr.name)
            if value is None:
                value = dice.attr(attr)
                draft = draft.with_attr(attr.name, value)
            if attr.name in self._counts and isinstance(value, int):
                least = attr.minimum or 0
                if not least <= value <= max(least, MAX_INPUTS):
                    draft = draft.with_attr(attr.name, max(dice.count, least))
        return draft

    def _runnable(self, tensor: Tensor, dice: Dice) -> Tensor:
        if not tensor.known:
            sizes = dice.shape(dice.pick(RANKS)) if tensor.shape is None else tensor.shape
            tensor = tensor._replace(shape=tuple(dice.size() if n < 0 else n for n in sizes))
        if tensor.dtype.startswith("map("):
            tensor = tensor._replace(shape=())
        if "seq(" in tensor.dtype and not 0 < (tensor.length or 0) <= MAX_INPUTS:
            tensor = tensor._replace(length=dice.between(1, 4))
        if not self.backend.needs_contents(self.signature.op, tensor):
            return tensor._replace(data=None)
        if tensor.data is None:
            count = math.prod(tensor.shape or ())
            tensor = tensor._replace(data=dice.elements(tensor.dtype, count))
        return tensor


def _sway(attr: Attr) -> float:
    """How likely an attribute is to bear on the answer, by its kind."""
    inert = attr.item_kind in ("float", "func") or (attr.default == "" and not attr.choices)
    return 0.2 if inert and attr.name[0] != HIDDEN else 1.0


def _retyped(tensor: Tensor, dtype: str) -> Tensor:
    held = tensor.held if dtype in HANDLES else ()
    length = tensor.length if "seq(" in dtype else None
    return Tensor(tensor.shape, convert(tensor, dtype), held, dtype, length)


def convert(tensor: Tensor, dtype: str) -> tuple[int | float | str, ...] | None:
    """The tensor's contents as values of `dtype`, or None if it cannot hold them."""
    if tensor.data is None or not can_be_constant(dtype):
        return None
    if any(isinstance(element, str) != (dtype == "string") for element in tensor.data):
        return None
    if dtype == "float16":
        return tuple(max(-MAX_FLOAT16, min(float(n), MAX_FLOAT16)) for n in tensor.data)
    if dtype == "string" or "float" in dtype:
        return tensor.data
    if not all(math.isfinite(float(element)) for element in tensor.data):
        return None
    if dtype == "bool":
        return tuple(bool(element) for element in tensor.data)
    limit = 2 ** (int(dtype.lstrip("uint")) - 1)
    numbers = (abs(int(n)) if dtype[0] == "u" else int(n) for n in tensor.data)
    return tuple(max(-limit, min(number, limit - 1)) for number in numbers)
