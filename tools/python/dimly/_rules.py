"""The rules of a registry at one moment, and how to come by them again in another process."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from . import _native
from ._signature import read_signature
from ._types import from_attribute, to_attribute, to_attributes

#: A method of `Rules` that adds to them, and its arguments.
Step: TypeAlias = tuple[str, tuple[Any, ...]]


class Rules:
    """It is immutable, so that ops can keep it while their registry goes on loading."""

    def __init__(
        self, native: _native.Registry, limits: dict[str, int], steps: tuple[Step, ...]
    ) -> None:
        self.native, self._limits, self._steps = native, limits, steps
        #: For an op reference: the kinds of each attribute, without their brackets.
        self.bases = functools.lru_cache(maxsize=1024)(functools.partial(attribute_bases, native))
        #: Reduces the attributes for an op reference to the kinds that the extension takes.
        self.convert = functools.partial(converted, self.bases)

    @staticmethod
    def shipped(limits: Mapping[str, int]) -> "Rules":
        return Rules(_native.Registry(to_limits(limits)), dict(limits), ())

    def with_files(self, paths: list[bytes]) -> "Rules":
        return self.with_rules(self.native.read_rules(paths)) if paths else self

    def with_rules(self, files: tuple[tuple[bytes, bytes], ...]) -> "Rules":
        return self._after(self.native.with_rules(files), "with_rules", files)

    def with_text(self, text: str, name: str) -> "Rules":
        return self._after(self.native.with_text(text, name), "with_text", text, name)

    def with_function(self, name: str, count: int, function: Callable[..., Any]) -> "Rules":
        def call(arguments: "tuple[_native._Value, ...]") -> "_native._Value":
            return host_result(function(*map(from_attribute, arguments)))

        native = self.native.with_function(name, count, call)
        return self._after(native, "with_function", name, count, function)

    def _after(self, native: _native.Registry, method: str, *arguments: Any) -> "Rules":
        return Rules(native, self._limits, (*self._steps, (method, arguments)))

    def __reduce__(self) -> tuple[Any, ...]:
        return replay, (self._limits, self._steps)

    def __deepcopy__(self, memo: object) -> "Rules":
        return self


def replay(limits: Mapping[str, int], steps: Sequence[Step]) -> Rules:
    rules = Rules.shipped(limits)
    for method, arguments in steps:
        rules = getattr(rules, method)(*arguments)
    return rules


def host_result(value: object) -> "_native._Value":
    """Text stays a string, unless it is a `DType`."""
    return to_attribute(value, ("string", "tensor"))


def attribute_bases(registry: _native.Registry, reference: str) -> dict[str, set[str]]:
    attributes = read_signature(registry.op(reference, {})).attributes
    return {name: {kind.strip("[]") for kind in one.kinds} for name, one in attributes.items()}


def converted(
    bases: Callable[[str], dict[str, set[str]]], reference: str, attributes: Mapping[str, Any]
) -> "dict[str, _native._Value]":
    return to_attributes(attributes, lambda: bases(reference))


def to_limits(changes: Mapping[str, int]) -> _native.Limits:
    limits = _native.Limits()
    for name, value in changes.items():
        if name.startswith("_") or not hasattr(limits, name):
            raise ValueError(f"unknown limit {name!r}")
        if value < 0:
            raise ValueError(f"the limit {name!r} cannot be negative")
        setattr(limits, name, value)
    return limits
