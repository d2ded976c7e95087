"""Reads the ops and inputs of existing *.infer files, for the search to start from."""

import codecs
import json
import math
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from recorder.case import (
    GAP,
    LIST,
    UNKNOWN,
    Dims,
    DType,
    Element,
    Func,
    Node,
    RecorderError,
    Shape,
    Tensor,
    TypeOf,
    Value,
)
from recorder.notation import tensor_text

Item = TypeVar("Item")
TOKEN = re.compile(
    r'"(?:[^"\\\n]|\\.)*"|`[^`\n]*`|#.*|^[ \t]*//.*|(?<=\);)[ \t]*//.*|->|\.\.\.|-inf\b'
    r"|-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?|[A-Za-z_][\w.]*|\n|\S",
    re.MULTILINE,
)
NUMBER = re.compile(r"-?(\d|inf$|nan$)")
DTYPE = re.compile(r"bool|string|resource|variant|(q?u?int|b?float|b?complex|bits)\d\w*")
WRAPPERS = ("shape", "tensor", "type", "func")
OTHER_STATEMENTS = ("test", "load", "compare", "tolerance")
MAX_REPEATS = 8  # the largest size that a symbol becomes


class Parser:
    """Parses one statement's tokens. Raises ValueError where they are malformed."""

    def __init__(self, tokens: list[str]) -> None:
        self._rest = tokens[::-1]

    def peek(self, ahead: int = 0) -> str:
        return self._rest[-1 - ahead] if ahead < len(self._rest) else ""

    def take(self) -> str:
        if not self._rest:
            raise ValueError("the statement ends early")
        return self._rest.pop()

    def accept(self, token: str) -> bool:
        return self.peek() == token and bool(self.take())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise ValueError(f"expected '{token}', found {self.peek() or 'the end of the line'!r}")

    def items(self, item: Callable[[], Item], close: str) -> list[Item]:
        items: list[Item] = []
        while not self.accept(close):
            if items:
                self.expect(",")
            items.append(item())
        return items

    def element(self) -> Element:
        """A literal. A symbolic expression becomes a small size, the same one wherever it is."""
        tokens, depth = [self.take()], 0
        while (depth := depth + (tokens[-1] == "(") - (tokens[-1] == ")")) > 0 or (
            self.peek() not in ("", ",", "]", ")", ";", "->")
        ):
            tokens.append(self.take())
        text = "".join(tokens)
        if text[0] == '"':
            joined = "".join(str(json.loads(token, strict=False)) for token in tokens)
            return joined.encode(errors="replace").decode()
        if len(tokens) == 1 and NUMBER.match(text):
            return int(text) if text.lstrip("-").isdigit() else float(text)
        literals: dict[str, Element] = {"?": UNKNOWN, "true": True, "false": False}
        return literals.get(text, 2 + zlib.crc32(text.encode()) % 7)

    def size(self) -> int:
        size = self.element()
        if not isinstance(size, int) or size < UNKNOWN:
            raise ValueError(f"{size!r} is not a size")
        return size

    def shape(self) -> Dims | None:
        if self.accept("?"):
            return None
        self.expect("[")
        return tuple(self.items(self.size, "]"))

    def data(self) -> tuple[Dims, tuple[Element, ...]]:
        if not self.accept("["):
            return (), (self.element(),)
        rows = self.items(self.data, "]")
        shape = (len(rows), *(rows[0][0] if rows else ()))
        data = tuple(element for _, row in rows for element in row)
        if len(data) != math.prod(shape):
            raise ValueError("the rows of these contents differ in length")
        return shape, data

    def list_items(self) -> list[Tensor]:
        """One item, or the several that `...` stands for."""
        item = GAP if self.accept("_") else self.tensor()
        if not self.accept("..."):
            return [item]
        length = self.size() if self.accept(",") else UNKNOWN
        return [item] * (2 if length == UNKNOWN else min(length, MAX_REPEATS))

    def container(self, kind: str) -> Tensor:
        if kind == LIST:
            items = [item for run in self.items(self.list_items, ")") for item in run]
            return Tensor((), held=tuple(items), dtype=LIST)
        key = ""
        if kind == "map":
            key = self.take() + self.take()
        inner = self.tensor()
        length = self.size() if self.accept(",") else inner.length
        self.expect(")")
        return inner._replace(dtype=f"{kind}({key}{inner.dtype})", length=length)

    def tensor(self) -> Tensor:
        dtype = self.take() if self.peek()[:1].isalpha() else ""
        if self.accept("("):
            return self.container(dtype)
        shape = self.shape()
        held = tuple(self.items(self.tensor, ">")) if self.accept("<") else ()
        if not self.accept("="):
            return Tensor(shape, None, held, dtype)
        own_shape, data = self.data()
        return Tensor(shape if not data and shape and 0 in shape else own_shape, data, held, dtype)

    def inputs(self) -> tuple[Tensor | None, ...]:
        if self.peek().startswith('"'):
            return Parser(TOKEN.findall(str(self.element()))).inputs()
        inputs: list[Tensor | None] = []
        while self.peek() not in ("", "->"):
            if inputs:
                self.expect(";")
            inputs.append(None if self.accept("_") else self.tensor())
        return tuple(inputs)

    def macro_inputs(self) -> tuple[Tensor | None, ...]:
        skipped = 2 if self.take() == "INFER_ERROR" else 1
        while skipped:
            skipped -= self.take() == ","
        return self.inputs()

    def value(self) -> Value:
        if self.accept("["):
            return self.items(self.value, "]")
        if DTYPE.fullmatch(self.peek()):
            return DType(self.take())
        if self.peek() not in WRAPPERS or self.peek(1) != "(":
            return self.element()
        word, _ = self.take(), self.take()
        value = self.wrapped_value(word)
        self.expect(")")
        return value

    def wrapped_value(self, word: str) -> Value:
        if word == "shape":
            return Shape(self.shape())
        if word == "func":
            return Func(self.element())
        return self.tensor() if word == "tensor" else TypeOf(tensor_text(self.tensor()))

    def attr(self) -> tuple[str, Value]:
        name = self.take()
        self.expect("=")
        return name, self.value()

    def name(self) -> str:
        """Of an op or a pack. The pack may have hyphens, or stand in quotes."""
        parts = [self.take()]
        while self.peek() not in ("", "@", "(", "outputs"):
            parts.append(self.take())
        return "".join(json.loads(part) if part[0] == '"' else part for part in parts)

    def op(self, default_pack: str) -> Node:
        whole = self.name()
        pack, _, name = whole.rpartition(".")
        if "aten" in (default_pack, whole.partition(".")[0]):  # There a dot starts the overload.
            pack, name = "aten", whole.removeprefix("aten.").removesuffix(".default")
        version = self.size_token() if self.accept("@") else None
        attrs = dict(self.items(self.attr, ")")) if self.accept("(") else {}
        outputs = self.size_token() if self.accept("outputs") else None
        return Node(pack or default_pack, name, attrs, (), version, outputs)

    def size_token(self) -> int:
        return Parser([self.take()]).size()


def read_tensor(text: str) -> Tensor:
    return Parser(TOKEN.findall(text)).tensor()


def statements(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each statement's first line and tokens. It goes on while a bracket is open."""
    tokens: list[str] = []
    depth, line, start = 0, 1, 1
    for token in TOKEN.findall(text + "\n"):
        if token == "\n":
            line += 1
            if tokens and (depth <= 0 or tokens[0] in OTHER_STATEMENTS):
                yield start, tokens
                tokens, depth = [], 0
        elif not token.lstrip().startswith(("#", "//")):
            start = start if tokens else line
            tokens.append(token)
            depth += (token in ("(", "[")) - (token in (")", "]"))
    if tokens:
        yield start, tokens


def read_text(path: Path) -> str:
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise RecorderError(f"cannot read {path}: {error.strerror}") from None
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return re.sub(r"\r\n?", "\n", raw.decode("utf-16" if wide else "utf-8-sig", errors="replace"))


def read_nodes(path: Path) -> list[Node]:
    """The file's cases without their expectations, which the recorder never uses."""
    nodes: list[Node] = []
    pack, op = "", None
    for line, tokens in statements(read_text(path)):
        parser = Parser(tokens)
        try:
            if parser.accept("use"):
                pack = parser.name()
            elif parser.accept("op"):
                op = parser.op(pack)
            elif tokens[0] not in OTHER_STATEMENTS:
                if op is None:
                    raise ValueError("a case needs an 'op' line before it")
                read = parser.macro_inputs if tokens[0].startswith("INFER_") else parser.inputs
                nodes.append(op._replace(inputs=read()))
        except (ValueError, RecursionError) as error:
            raise RecorderError(f"{path}:{line}: {error}") from None
    return nodes
