"""Values of attributes that signatures call plain strings or lists, but that have a syntax."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from recorder.case import Value
from recorder.signature import Attr

if TYPE_CHECKING:
    from recorder.dice import Dice

ANY_TYPE = ("float16", "float32", "float64", "int32", "int64", "bool", "string")
HANDLES = ("resource", "variant")
STRING_CONTENTS = ("a", "b", "", "4 3 0,2:-", "6 1,3", "2 5 -:-")  # slices of saved tensors too

ELEMENT_TYPE = re.compile(r"to|(output_)?d(ata)?type|stash_type|(softmax_)?precision")
ONNX_TYPE_CODES = (1, 1, 1, 1, 2, 3, 4, 5, 6, 6, 7, 7, 8, 9, 10, 11, 12, 13, 16, 17, 19, 21, 22)

WORDS: dict[str, tuple[str, ...]] = {
    "data_format": ("NHWC", "NCHW", "NDHWC", "NCDHW", "NCHW_VECT_C"),
    "src_format": ("NHWC", "NCHW"),
    "dst_format": ("NHWC", "NCHW"),
    "padding": ("SAME", "VALID", "EXPLICIT"),
    "precision_config": ("",),
    "config": ("",),
    "auto_pad": ("NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"),
    "activation": ("Relu", "Tanh", "Sigmoid", "silu", "none"),
    "set_operation": ("a-b", "union", "intersection"),
}


def equation(dice: Dice) -> Value:
    """An einsum equation for one or two operands."""

    def term(letters: list[str], ellipsis: bool) -> str:
        at = dice.between(0, len(letters))
        return "".join([*letters[:at], "..." * ellipsis, *letters[at:]])

    ellipsis = dice.chance(0.4)
    operands = [dice.random.sample("abcd", dice.between(0, 3)) for _ in range(dice.between(1, 2))]
    if dice.chance(0.1):
        operands[0] += operands[0][:1]
    used = sorted({letter for operand in operands for letter in operand})
    result = term(dice.random.sample(used, dice.between(0, len(used))), ellipsis)
    left = ",".join(term(operand, ellipsis and dice.chance(0.8)) for operand in operands)
    return left if dice.chance(0.15) else f"{left}->{result}"


def dimension_numbers(dice: Dice) -> Value:
    """A serialized protobuf of XLA's, for a dot or a gather, or the empty one."""

    def packed(*fields: list[int]) -> str:
        parts = [[8 * n + 10, len(field), *field] for n, field in enumerate(fields) if field]
        return "".join(chr(byte) for part in parts for byte in part)

    rank = max(dice.rank, 1)
    left, right = dice.random.sample(range(rank), rank), dice.random.sample(range(rank), rank)
    cut = dice.between(0, rank)
    end = dice.between(cut, rank)
    dot = packed(left[:cut], right[:cut], left[cut:end], right[cut:end])
    gather = packed(list(range(rank - cut)), sorted(left[:cut]), left[: max(cut, 1)])
    return dice.pick(("", dot, gather + chr(32) + chr(dice.between(0, 2))))


def row_partition_types(dice: Dice) -> Value:
    count = max(dice.count, 1)
    splits: list[Value] = ["ROW_SPLITS"] * count
    row_ids: list[Value] = ["FIRST_DIM_SIZE", *["VALUE_ROWIDS"] * (count - 1)]
    return dice.pick((splits, row_ids))


def pooling_ratio(dice: Dice) -> Value:
    return [1.0, dice.pick((1.0, 1.5, 2.0)), dice.pick((1.25, 1.5, 3.0)), 1.0]


MAKERS: dict[str, Callable[[Dice], Value]] = {
    "equation": equation,
    "dimension_numbers": dimension_numbers,
    "row_partition_types": row_partition_types,
    "pooling_ratio": pooling_ratio,
    "input_order": lambda dice: "".join(dice.pick("DRS") for _ in range(dice.between(1, 4))),
}


def usual_value(attr: Attr, dice: Dice) -> Value | None:
    if attr.kind == "int" and ELEMENT_TYPE.fullmatch(attr.name):
        return dice.pick(ONNX_TYPE_CODES)
    if attr.name in MAKERS:
        return MAKERS[attr.name](dice)
    if attr.kind == "string" and attr.name in WORDS:
        return dice.pick(WORDS[attr.name])
    return None
