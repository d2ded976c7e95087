"""Rules, and what can be done with them."""

import functools
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from . import _native
from ._errors import UsageError
from ._models import Model, ModelInference, Path, encode_path, model_source
from ._types import Input, Type, from_attribute, readings, to_attribute, to_inputs, to_type, wrap

Inputs: TypeAlias = Input | Sequence[Input]


class Inference(tuple[Type, ...]):
    """The outputs of an op. `str` gives their notation, and they can be the next op's inputs."""

    #: What the symbols must satisfy for the op to run, such as `k == 768`.
    facts: tuple[str, ...] = ()
    #: What the outputs rely on without proof.
    assumptions: tuple[str, ...] = ()

    def __str__(self) -> str:
        return ";".join(map(str, self))


class CaseResult(NamedTuple):
    """How one conformance case went."""

    file: str
    line: int
    #: The name on the `test` line above it, or the op's name for an example.
    test: str
    #: The op and the inputs.
    case: str
    expected: str
    passed: bool
    #: For a failure: what the op gave, and why that is not what was expected.
    got: str
    reason: str


class Op:
    """A rule with its attributes bound. It is immutable, and many threads may use it at once."""

    def __init__(self, native: _native.Op) -> None:
        self._op = native

    @property
    def name(self) -> str:
        return self._op.name()

    def infer(self, *inputs: Inputs) -> Inference:
        """Raises `RejectedError` if the op cannot run on these inputs."""
        outputs, facts, assumptions = self._op.infer(to_inputs(inputs))
        result = Inference(map(wrap, outputs))
        result.facts, result.assumptions = facts, assumptions
        return result


class Registry:
    """The shipped packs, and whatever is loaded on top of them. Threads may share one."""

    def __init__(self, *paths: Path, limits: Mapping[str, int] | None = None) -> None:
        """Loads `paths`. `limits` changes the named fields of `dimly::Limits`."""
        self._rules = _native.Registry(to_limits(limits or {}))
        self._changing = threading.Lock()
        self.load(*paths)

    def load(self, *paths: Path) -> None:
        """Loads `*.shape` files, and folders of them, as one unit, or raises and loads nothing."""
        with self._changing:
            self._rules = self._rules.with_files([encode_path(path) for path in paths])

    def load_text(self, text: str, name: str = "<rules>") -> None:
        """The same for text; `name` stands for the file in messages."""
        with self._changing:
            self._rules = self._rules.with_text(text, name)

    def add_function(self, name: str, argument_count: int, function: Callable[..., Any]) -> None:
        """Lets the rules that are loaded afterwards call `function`, which must be pure.

        Tensors arrive as `Type`s. While another argument is unknown or symbolic, the function is
        not called and its result is unknown. An exception rejects the inputs with its message.
        """

        def call(arguments: "tuple[_native._Value, ...]") -> "_native._Value":
            return to_attribute(function(*map(from_attribute, arguments)))

        with self._changing:
            self._rules = self._rules.with_function(name, argument_count, call)

    def op_names(self, pack: str | None = None) -> list[str]:
        """The full names of the ops of one pack, or of all, sorted."""
        return self._rules.op_names(pack)

    def pack_names(self) -> list[str]:
        return self._rules.pack_names()

    def op(self, reference: str, /, **attributes: Any) -> Op:
        """Looks an op up and binds its attributes; one that is None is left out.

        `reference` is at least a name, and at most `onnx.Split@13(axis=1) outputs 3`.
        """
        given = {name: value for name, value in attributes.items() if value is not None}
        refusals = []
        for reading in readings(given):
            try:
                return Op(self._rules.op(reference, reading))
            except UsageError as refusal:
                refusals.append(refusal)
        raise refusals[0]

    def infer(self, reference: str, /, *inputs: Inputs, **attributes: Any) -> Inference:
        """The outputs of an op.

        An input is the notation (several may be joined by `;`), a shape such as `("b", None, 3)`,
        an array, a `Type`, or None if it is left out.
        """
        return self.op(reference, **attributes).infer(*inputs)

    def infer_model(
        self,
        model: Model,
        *,
        inputs: Mapping[str, Input] | None = None,
        sizes: Mapping[str, int] | None = None,
        use_defaults: bool = False,
        assume: bool = True,
        assume_defaults: bool = False,
        trust_annotations: bool = False,
        distinct: Sequence[str] = (),
        partial: bool = False,
    ) -> ModelInference:
        """Infers every value of an ONNX model: a path, bytes or a `ModelProto`.

        `inputs` replaces declared types, and `sizes` gives values for their symbols. `use_defaults`
        takes an input that has a default value to be that constant; `assume_defaults` does so only
        where the declared shape is the default's, and reports it as an assumption. Without
        `assume`, only what holds without any assumption is inferred. `trust_annotations` uses a
        declared type wherever inference cannot tell. `distinct` has names that the inputs use for
        sizes that need not be equal. `partial` accepts values that nothing defines. What goes wrong
        at a node is not raised, but is among the result's `problems`.
        """
        source, is_path = model_source(model)
        types = [(name, to_type(value)) for name, value in (inputs or {}).items()]
        options = _native.GraphOptions(
            types,
            dict(sizes or {}),
            use_defaults,
            assume,
            assume_defaults,
            trust_annotations,
            distinct,
        )
        return ModelInference(
            _native.ModelInference(self._rules, source, is_path, partial, options)
        )

    def run_cases(self, *paths: Path) -> list[CaseResult]:
        """Runs `*.infer` files, the examples of `*.shape` files, and folders of both."""
        ran = self._rules.run_files([encode_path(path) for path in paths])
        return [CaseResult(*fields) for fields in ran]


def to_limits(changes: Mapping[str, int]) -> _native.Limits:
    limits = _native.Limits()
    for name, value in changes.items():
        if name.startswith("_") or not hasattr(limits, name):
            raise ValueError(f"unknown limit {name!r}")
        if value < 0:
            raise ValueError(f"the limit {name!r} cannot be negative")
        setattr(limits, name, value)
    return limits


@functools.lru_cache(maxsize=1)
def registry_for(search_path: str) -> Registry:
    return Registry(*filter(None, search_path.split(os.pathsep)))


def default_registry() -> Registry:
    return registry_for(os.environ.get("DIMLY_PATH", ""))


def op(reference: str, /, **attributes: Any) -> Op:
    """Looks an op up and binds its attributes, to infer it many times. See `Registry.op`."""
    return default_registry().op(reference, **attributes)


def infer(reference: str, /, *inputs: Inputs, **attributes: Any) -> Inference:
    """The outputs of an op. See `Registry.infer`."""
    return default_registry().infer(reference, *inputs, **attributes)


def infer_model(
    model: Model,
    *,
    inputs: Mapping[str, Input] | None = None,
    sizes: Mapping[str, int] | None = None,
    use_defaults: bool = False,
    assume: bool = True,
    assume_defaults: bool = False,
    trust_annotations: bool = False,
    distinct: Sequence[str] = (),
    partial: bool = False,
) -> ModelInference:
    """Infers every value of an ONNX model. See `Registry.infer_model`."""
    return default_registry().infer_model(
        model,
        inputs=inputs,
        sizes=sizes,
        use_defaults=use_defaults,
        assume=assume,
        assume_defaults=assume_defaults,
        trust_annotations=trust_annotations,
        distinct=distinct,
        partial=partial,
    )


def run_cases(*paths: Path) -> list[CaseResult]:
    """Runs conformance files. See `Registry.run_cases`."""
    return default_registry().run_cases(*paths)
