"""Small changes to a draft: at random, or in answer to an error message."""

import re

from recorder.case import UNKNOWN, Dims, Shape
from recorder.conventions import HANDLES
from recorder.dice import SIZES, Dice
from recorder.drafting import Drafter, can_be_constant
from recorder.rows import Row, put, put_all, replaced, reshaped, rows, spliced
from recorder.signature import Draft, Slot

NUMBER = re.compile(r"(?<![\w.])-?\d{1,3}(?!\d|\.\d)")
WORD = re.compile(r"[a-z_0-9]+")


class Editor:
    """Each edit returns a changed draft, or the same one where it does not apply."""

    def __init__(self, drafter: Drafter, draft: Draft) -> None:
        self.drafter = drafter
        self.signature = drafter.signature
        self.draft = draft
        self.dice: Dice = drafter.dice(draft)
        self.rows = rows(draft)

    def mutate(self) -> Draft:
        edits = [self.any_attr] * 3
        if self.draft.inputs:
            edits += [self.any_input, self.any_input, self.contents]
        if len(self.drafter.wanted) > 1:
            edits += [self.all_contents] * 3
        if self.rows:
            edits += [self.number, self.number, self.rename, self.rename, self.rescale]
            edits += [self.length, self.add_axis, self.copy_row]
        if self.drafter.backend.infers and self.rows:
            edits += [self.blur] * 4
        return self.dice.pick(edits)()

    def any_attr(self) -> Draft:
        names = list(self.signature.attrs)
        return self.attr(self.dice.pick(names)) if names else self.draft

    def attr(self, name: str) -> Draft:
        if name in self.draft.attrs and self.dice.chance(0.25):
            return self.draft.with_attr(name, None)
        return self.draft.with_attr(name, self.dice.attr(self.signature.attrs[name]))

    def any_input(self) -> Draft:
        return self.input(self.dice.pick(list(self.draft.inputs)))

    def input(self, slot: Slot) -> Draft:
        param = self.signature.params[slot[0]]
        if param.optional and self.draft.inputs[slot] is not None and self.dice.chance(0.4):
            return self.draft.with_input(slot, None)
        dtype = self.signature.slots(self.draft.attrs)[slot]
        tensor = self.drafter.tensor(self.draft, slot, dtype, self.dice)
        if param.sketches and self.dice.chance(0.7):
            tensor = reshaped(tensor, self._sketched(self.dice.pick(param.sketches)))
        return self.draft.with_input(slot, tensor)

    def _sketched(self, sketch: tuple[str, ...]) -> Dims:
        """A documented shape, with the sizes that its names have in the rest of the draft."""
        sizes = {name: value for name, value in self.draft.attrs.items() if type(value) is int}
        for slot, tensor in reversed(self.draft.tensors()):
            for other in reversed(self.signature.params[slot[0]].sketches):
                if tensor.shape is not None and len(other) == len(tensor.shape):
                    sizes.update(zip(other, tensor.shape, strict=True))
        return tuple(int(n) if n.isdigit() else sizes.get(n) or self.dice.size() for n in sketch)

    def contents(self) -> Draft:
        """Gives an input new contents or handle data, or takes them away."""
        wanted = self.drafter.wanted
        options = [
            (slot, tensor)
            for slot, tensor in self.draft.tensors()
            if tensor.dtype in HANDLES or tensor.data is not None or slot[0] in wanted
        ]
        if not options:
            return self.any_input()
        slot, tensor = self.dice.pick(options)
        if self.dice.chance(0.25):
            tensor = tensor._replace(data=None, held=())
        elif tensor.dtype in HANDLES:
            tensor = tensor._replace(held=self.drafter.held(self.draft, self.dice))
        elif can_be_constant(tensor.dtype):
            tensor = self.dice.constant(tensor.dtype, tensor.shape)
        return self.draft.with_input(slot, tensor)

    def all_contents(self) -> Draft:
        """Some ops compute a size only once several inputs are constant, and of one length."""
        draft, vector = self.draft, (self.dice.between(1, max(self.dice.rank, 1)),)
        same_length = self.dice.chance(0.5)
        for slot, tensor in draft.tensors():
            if slot[0] in self.drafter.wanted and can_be_constant(tensor.dtype):
                shape = vector if same_length and tensor.shape != () else tensor.shape
                if tensor.data is None or shape != tensor.shape:
                    draft = draft.with_input(slot, self.dice.constant(tensor.dtype, shape))
        return draft

    def number(self, among: list[Row] | None = None) -> Draft:
        row = self.dice.pick(among or self.rows)
        at = self.dice.between(0, max(len(row.numbers) - 1, 0))
        if not row.is_shape:
            number = self.dice.integer()
        else:
            least = 0 if self.drafter.backend.infers and self.dice.chance(0.3) else 1
            number = least if self.dice.chance(0.25) else self.dice.size()
        return put(self.draft, row, spliced(row.numbers, at, 1, number))

    def length(self) -> Draft:
        row = self.dice.pick(self.rows)
        length = max(len(row.numbers) + self.dice.pick((-1, 1)), 0)
        return put(self.draft, row, self._resized(row, length))

    def _resized(self, row: Row, length: int) -> Dims:
        numbers = row.numbers
        while len(numbers) > length:
            numbers = spliced(numbers, self.dice.between(0, len(numbers) - 1), 1)
        while len(numbers) < length:
            number = self.dice.size() if row.is_shape else self.dice.pick(numbers or (1,))
            numbers = spliced(numbers, self.dice.between(0, len(numbers)), 0, number)
        return numbers

    def copy_row(self) -> Draft:
        return put(self.draft, self.dice.pick(self.rows), self.dice.pick(self.rows).numbers)

    def rename(self, new: int | None = None) -> Draft:
        """Changes a size wherever it occurs, which keeps equal sizes equal."""
        old = self.dice.pick(self.dice.pool)
        size = self.dice.pick(SIZES) if new is None else new
        everywhere = self.dice.chance(0.5)
        return put_all(
            self.draft,
            lambda r: replaced(r.numbers, old, size) if everywhere or r.is_shape else r.numbers,
        )

    def rescale(self) -> Draft:
        """Swaps a factor in all its multiples, which keeps products right."""
        old, new = self.dice.pick((2, 3, 3, 5, 7)), self.dice.pick((1, 2, 3, 4, 5))
        return put_all(
            self.draft,
            lambda r: tuple(
                n // old * new if 0 < n < 99 and n % old == 0 else n for n in r.numbers
            ),
        )

    def add_axis(self) -> Draft:
        """Adds or removes one axis in all shapes of one rank."""
        rank = len(self.dice.pick(self.rows).numbers)
        at = self.dice.between(0, rank)
        edit = (0, self.dice.size()) if rank < 5 and self.dice.chance(0.6) else (1,)
        return put_all(
            self.draft,
            lambda r: spliced(r.numbers, at, *edit) if len(r.numbers) == rank else r.numbers,
        )

    def blur(self) -> Draft:
        row = self.dice.pick([row for row in self.rows if row.is_shape] or self.rows)
        if not row.is_shape:
            return self.draft
        if self.dice.chance(0.2):
            return self.rename(UNKNOWN)
        shape = self.dice.blurred(row.numbers)
        if shape is not None:
            return put(self.draft, row, shape)
        if isinstance(row.owner, str):
            single = isinstance(self.draft.attrs[row.owner], Shape)
            return self.draft.with_attr(row.owner, Shape(None)) if single else self.draft
        tensor = self.draft.inputs[row.owner]
        assert tensor is not None
        if row.part == "held":
            held = tuple(item._replace(shape=None) for item in tensor.held)
            return self.draft.with_input(row.owner, tensor._replace(held=held))
        return self.draft.with_input(row.owner, reshaped(tensor, None))

    def repair(self, message: str, suspect: Slot | str | None = None) -> Draft:
        """Follows the numbers and names in an error message, or else guesses."""
        named = self._named(message)
        owners = [suspect] if suspect is not None and self.dice.chance(0.8) else named
        among = [row for row in self.rows if row.owner in owners]
        if self.dice.chance(0.8):
            numbers = [int(number) for number in NUMBER.findall(message)][:8]
            for candidates in (among, self.rows):
                if (draft := self._substitute(numbers, candidates, "rank" in message)) is not None:
                    return draft
        if not owners or self.dice.chance(0.2):
            return self.mutate()
        if among and self.dice.chance(0.3):
            return self.number(among)
        owner = self.dice.pick(owners)
        return self.attr(owner) if isinstance(owner, str) else self.input(owner)

    def _named(self, message: str) -> list[Slot | str]:
        words = set(WORD.findall(message.lower()))
        words |= {word + "s" for word in words}
        params = self.signature.params
        named: list[Slot | str] = [name for name in self.signature.attrs if name.lower() in words]
        return named + [s for s in self.draft.inputs if params[s[0]].name.lower() in words]

    def _substitute(self, numbers: list[int], among: list[Row], of_rank: bool) -> Draft | None:
        """Where one number of the message occurs as a size or a length, puts another."""
        pairs = [(old, new) for old in numbers for new in numbers if old != new]
        self.dice.random.shuffle(pairs)
        if pairs and self.dice.chance(0.6):  # messages tend to say "expected A, got B"
            pairs.insert(0, (numbers[1], numbers[0]))
        for old, new in pairs[:6]:
            by_length = [row for row in among if len(row.numbers) == old and 0 <= new <= 10]
            by_value = [row for row in among if old in row.numbers]
            if by_length and (not by_value or self.dice.chance(0.9 if of_rank else 0.3)):
                row = self.dice.pick(by_length)
                return put(self.draft, row, self._resized(row, new))
            if by_value:
                row = self.dice.pick(by_value)
                at = self.dice.pick([at for at, n in enumerate(row.numbers) if n == old])
                return put(self.draft, row, spliced(row.numbers, at, 1, new))
        return None
