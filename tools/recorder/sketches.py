"""Uses the shapes that a schema documents, such as "(batch_size, 3 * hidden_size)", as guesses."""

import re

from recorder.case import Dims
from recorder.dice import Dice
from recorder.rows import reshaped
from recorder.signature import Draft, Signature

BRACKETED = re.compile(r"[(\[]((?:[^()\[\]]|\([^()]*\))+)[)\]]")
SIZE = re.compile(r"\w+(\s*[*+/]\s*\w+)*")


def find_sketches(description: str) -> tuple[tuple[str, ...], ...]:
    description = " ".join(description.split())
    found: list[tuple[str, ...]] = []
    for match in BRACKETED.finditer(description):
        sizes = [size.split(" or ")[0].strip() for size in re.split(r",| x ", match[1])]
        sizes = [size or "rows" for size in sizes[:-1]] + list(filter(None, sizes[-1:]))
        introduced = re.search(r"(shape|size|dimension|or)\W.{0,8}$", description[: match.start()])
        is_shape = introduced or (len(sizes) > 1 and not sizes[0].isdigit())
        if sizes and is_shape and all(map(SIZE.fullmatch, sizes)):
            found.append(tuple(size.replace(" ", "") for size in sizes))
    if re.search(r"\b[Ss]calar\b", description):
        found.append(())
    return tuple(found)


class _Sizes:
    """Gives each name one size. A name that is an integer attribute's also sets the attribute."""

    def __init__(self, signature: Signature, dice: Dice) -> None:
        self._dice = dice
        self._multiple = dice.pick((1, 1, 2, 8, 16))  # kernels often want aligned heads
        self.values: dict[str, int] = {}
        self._attrs = signature.attrs

    def of_name(self, name: str) -> int:
        if name.isdigit():
            return int(name)
        if name not in self.values:
            self.values[name] = self._draw(name)
        return self.values[name]

    def _draw(self, name: str) -> int:
        if name.endswith("hidden_size") and "num_heads" in self._attrs:
            heads = "kv_num_heads" if name.startswith("kv_") else "num_heads"
            return self.of_name(heads) * self.of_name("head_size")
        for prefix in ("kv_", "v_", "total_", "max_"):
            if name.startswith(prefix) and self._dice.chance(0.7):
                return self.of_name(name.removeprefix(prefix))
        if name == "num_directions":
            return 1
        return self._dice.between(1, 5) * (self._multiple if name == "head_size" else 1)

    def of_product(self, text: str) -> int:
        size = 1
        for operator, name in re.findall(r"([*/]?)(\w+)", text):
            factor = self.of_name(name)
            size = -(-size // max(factor, 1)) if operator == "/" else size * factor
        return size

    def of_sketch(self, sketch: tuple[str, ...]) -> Dims:
        return tuple(sum(map(self.of_product, size.split("+"))) for size in sketch)


def apply_sketches(signature: Signature, draft: Draft, dice: Dice) -> Draft:
    sizes = _Sizes(signature, dice)
    for slot, tensor in draft.tensors():
        if sketches := signature.params[slot[0]].sketches:
            sketch = sketches[0] if dice.chance(0.5) else dice.pick(sketches)
            draft = draft.with_input(slot, reshaped(tensor, sizes.of_sketch(sketch)))
    for name, attr in signature.attrs.items():
        if attr.kind == "int" and (name in sizes.values or (sizes.values and "heads" in name)):
            draft = draft.with_attr(name, sizes.of_name(name))
    return draft
