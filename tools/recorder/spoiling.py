"""Makes nodes that may well be refused, each one change away from a node that runs."""

import re
from collections.abc import Callable, Iterator, Sequence
from random import Random

from recorder.case import Dims, Node
from recorder.dice import at_most
from recorder.rows import Row, put, rows, spliced
from recorder.signature import Draft, Signature, Slot

MAX_PARENTS = 12  # valid nodes of one op that are spoiled
# The attributes and inputs whose values are axes, sizes, counts or positions.
SETS_SIZES = re.compile(
    r"(\w+_)?(ax[ie]s|shape|sizes?|dims?|heads|groups?|length|strides|dilations|pads|padding)"
    r"|[kKN]|perm|split|repeats|starts|ends|steps|limit|start|delta|depth|scales|blocksize|border"
    r"|indices|position|frame_step|num_\w+|output_(height|width)|inputdimensions"
    r"|dim[012]|dimension|stride|dilation|sections|chunks"
)
# Those of them that only tune how an op computes, or that hold data.
TUNES = re.compile(
    r"(local|left|right)_window_size|(chunk|group|ngram|min_ngram)_size|m.._gram_length|n_group|topk_group"
    r"|cumulative_sequence_length|vocab_sizes|state_length"
)
# Flags that say which axis is which.
SWAPS_AXES = re.compile(r"trans\w*[AB]|channels_last")


def some_children(
    parents: Sequence[Node], children_of: Callable[[Node], list[Node]], count: int, random: Random
) -> list[Node]:
    chosen = at_most(MAX_PARENTS, parents, random)
    return at_most(count, [child for parent in chosen for child in children_of(parent)], random)


def sets_sizes(signature: Signature, owner: Slot | str) -> bool:
    name = owner if isinstance(owner, str) else signature.params[owner[0]].name
    return bool(SETS_SIZES.fullmatch(name)) and not TUNES.fullmatch(name)


def without_data(signature: Signature, draft: Draft) -> Draft:
    """Drops the contents that set no size, so that they cannot be the cause of a refusal."""
    for slot, tensor in draft.tensors():
        if not sets_sizes(signature, slot):
            draft = draft.with_input(slot, tensor._replace(data=None))
    return draft


def spoiled(signature: Signature, draft: Draft) -> Iterator[Draft]:
    for row in rows(draft):
        for numbers in dict.fromkeys(_changes(signature, row)):
            changed = put(draft, row, numbers)
            if changed != draft and _constants(changed) == _constants(draft):
                yield changed


def _constants(draft: Draft) -> list[bool]:
    return [tensor.data is not None for _, tensor in draft.tensors()]


def _changes(signature: Signature, row: Row) -> Iterator[Dims]:
    numbers = row.numbers
    if row.is_shape:
        for at, size in enumerate(numbers):
            yield from (spliced(numbers, at, 1, new) for new in (size + 1, max(size // 2, 1)))
        yield from (numbers[1:], numbers[:-1], (2, *numbers), (*numbers, 2))
    elif isinstance(row.owner, str) and SWAPS_AXES.fullmatch(row.owner):
        yield (1 - numbers[0],)
    elif sets_sizes(signature, row.owner):
        for at, n in list(enumerate(numbers))[-3:]:
            yield from (spliced(numbers, at, 1, new) for new in (n + 1, n + 7, 0, -9))
        yield from (numbers[:-1] or numbers, (*numbers, numbers[0]))
