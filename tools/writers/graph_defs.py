"""Writes small GraphDefs and SavedModels, by the field numbers of TensorFlow's messages."""

import struct
from dataclasses import dataclass
from typing import Any

FLOAT, INT32, STRING, INT64, BOOL, RESOURCE, VARIANT = 1, 3, 7, 9, 10, 20, 21


def varint(number: int) -> bytes:
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def field(tag: int, value: int | float | str | bytes) -> bytes:
    if isinstance(value, int):
        return varint(tag << 3) + varint(value)
    if isinstance(value, float):
        return varint(tag << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return varint(tag << 3 | 2) + varint(len(data)) + data


def entries(tag: int, items: dict[str, Any]) -> bytes:
    return b"".join(field(tag, field(1, key) + field(2, value)) for key, value in items.items())


@dataclass
class Value:
    """One field of an `AttrValue`."""

    tag: int
    payload: int | float | str | bytes


def dtype(code: int) -> Value:
    return Value(6, code)


def shape(*sizes: int) -> Value:
    return Value(7, b"".join(field(2, field(1, size)) for size in sizes))


def func(name: str) -> Value:
    return Value(10, field(1, name))


ANY_SHAPE = Value(7, field(3, 1))


def value_of(given: Any) -> Value:
    tags = {str: 2, int: 3, float: 4, bool: 5}
    return given if isinstance(given, Value) else Value(tags[type(given)], given)


def attribute(given: Any) -> bytes:
    if not isinstance(given, list):
        return field(value_of(given).tag, value_of(given).payload)
    items = [value_of(item) for item in given]
    return field(1, b"".join(field(min(item.tag, 9), item.payload) for item in items))


def node(name: str, op: str, /, *inputs: str, **attributes: Any) -> bytes:
    named = entries(5, {key: attribute(value) for key, value in attributes.items()})
    return field(1, name) + field(2, op) + b"".join(field(3, text) for text in inputs) + named


def placeholder(name: str, *sizes: int, code: int = FLOAT) -> bytes:
    return node(name, "Placeholder", dtype=dtype(code), shape=shape(*sizes))


def tensor(code: int, sizes: list[int], payload: bytes = b"") -> Value:
    return Value(8, field(1, code) + field(2, shape(*sizes).payload) + payload)


def weights(name: str, *sizes: int) -> bytes:
    return node(name, "Const", value=tensor(FLOAT, [*sizes]))


def ints(name: str, values: int | list[int], *controls: str) -> bytes:
    sizes, flat = ([len(values)], values) if isinstance(values, list) else ([], [values])
    packed = field(7, b"".join(map(varint, flat)))
    return node(name, "Const", *controls, value=tensor(INT32, sizes, packed))


def function(name: str, arguments: str, nodes: list[bytes], *results: str) -> bytes:
    keys = [f"result{at}" for at in range(len(results))]
    signature = field(1, name) + b"".join(field(2, field(1, text)) for text in arguments.split())
    signature += b"".join(field(3, field(1, key)) for key in keys)
    returns = entries(4, dict(reversed([*zip(keys, results, strict=True)])))
    return field(1, signature) + b"".join(field(3, one) for one in nodes) + returns


def graph(nodes: list[bytes], *functions: bytes, version: int = 2129) -> bytes:
    library = field(2, b"".join(field(1, one) for one in functions))
    return b"".join(field(1, one) for one in nodes) + library + field(4, field(1, version))


def signature(inputs: dict[str, str], outputs: dict[str, str]) -> bytes:
    return b"".join(
        entries(tag, {key: field(1, name) for key, name in names.items()})
        for tag, names in ((1, inputs), (2, outputs))
    )


def meta_graph(body: bytes, signatures: dict[str, bytes], tags: str = "serve") -> bytes:
    info = b"".join(field(4, tag) for tag in tags.split())
    return field(1, info) + field(2, body) + entries(5, signatures)


def saved_model(*meta_graphs: bytes) -> bytes:
    return field(1, 1) + b"".join(field(2, one) for one in meta_graphs)
