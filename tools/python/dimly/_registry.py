"""Rules, and what can be done with them."""

import functools
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from . import _native
from ._graphs import Graph, GraphTranslator
from ._models import (
    GraphInference,
    Model,
    ModelInference,
    Path,
    encode_path,
    graph_options,
    model_source,
    to_names,
)
from ._rules import Rules
from ._signature import Signature, read_signature
from ._tables import listing, table
from ._types import Input, Type

Inputs: TypeAlias = Input | Sequence[Input]


class Inference(tuple[Type, ...]):
    """The outputs of an op. They can be the next op's inputs.

    `str` gives their notation, which is for reading: as text, the `_0` of two results is one name.
    """

    #: What the symbols must satisfy for the op to run, such as `k == 768`.
    facts: tuple[str, ...] = ()
    #: What the outputs rely on without proof.
    assumptions: tuple[str, ...] = ()

    def __str__(self) -> str:
        return ";".join(map(str, self))

    def _repr_html_(self) -> str:
        outputs = table("Outputs", [], list(enumerate(self)))
        return outputs + listing("Requires", self.facts) + listing("Assumes", self.assumptions)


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

    def __init__(
        self, rules: Rules, reference: str, attributes: "dict[str, _native._Value]"
    ) -> None:
        self._made_from = rules, reference, attributes
        self._op = rules.native.op(reference, attributes)

    @property
    def name(self) -> str:
        return self._op.name()

    @property
    def signature(self) -> Signature:
        """What it takes and gives at its version. The bound attributes do not change that."""
        return read_signature(self._op)

    def infer(self, *inputs: Inputs) -> Inference:
        """Raises `RejectedError` if the op cannot run on these inputs."""
        return self._op.infer(inputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return Op, self._made_from


class Registry:
    """The shipped packs, and whatever is loaded on top of them. Threads may share one.

    Its pickle holds the text of the rules that were loaded, and its host functions, which must
    themselves pickle.
    """

    def __init__(self, *paths: Path, limits: Mapping[str, int] | None = None) -> None:
        """Loads `paths`. `limits` changes the named fields of `dimly::Limits`."""
        self._rules = Rules.shipped(limits or {})
        self._changing = threading.Lock()
        self.load(*paths)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_changing"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _changing=threading.Lock())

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
        with self._changing:
            self._rules = self._rules.with_function(name, argument_count, function)

    def op_names(self, pack: str | None = None) -> list[str]:
        """The full names of the ops of one pack, or of all, sorted."""
        return self._rules.native.op_names(pack)

    def pack_names(self) -> list[str]:
        return self._rules.native.pack_names()

    def op(self, reference: str, /, **attributes: Any) -> Op:
        """Looks an op up and binds its attributes; one that is None is left out.

        `reference` is at least a name, and at most `onnx.Split@13(axis=1) outputs 3`. Where an
        attribute can only be integers, text is a symbolic one, as in `size=["b", -1]`.
        """
        rules = self._rules
        return Op(rules, reference, rules.convert(reference, attributes))

    def infer(self, reference: str, /, *inputs: Inputs, **attributes: Any) -> Inference:
        """The outputs of an op.

        An input is the notation (several may be joined by `;`), a shape such as `("b", None, 3)`,
        an array, a `Type`, or None if it is left out. Pass an earlier output as the `Type` that it
        is: text cannot tell the sizes that two inferences invented apart.
        """
        rules = self._rules
        return rules.native.infer(reference, inputs, attributes, rules.convert)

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
        signature: str | None = None,
        tags: Sequence[str] = (),
    ) -> ModelInference:
        """Infers every value of a model: a path, bytes or an ONNX `ModelProto`.

        `inputs` replaces declared types, and `sizes` gives values for their symbols. `use_defaults`
        takes an input that has a default value to be that constant; `assume_defaults` does so only
        where the declared shape is the default's, and reports it as an assumption. Without
        `assume`, only what holds without any assumption is inferred. `trust_annotations` uses a
        declared type wherever inference cannot tell. `distinct` has names that the inputs use for
        sizes that need not be equal. `partial` accepts values that nothing defines. Of a
        SavedModel, `tags` choose the graph and `signature` its inputs and outputs. What goes wrong
        at a node is not raised, but is among the result's `problems`.
        """
        source, is_path = model_source(model)
        options = graph_options(
            inputs, sizes, use_defaults, assume, assume_defaults, trust_annotations, distinct
        )
        reading = _native.ReadOptions.make(bool(partial), signature or "", to_names(tags))
        return ModelInference(
            _native.infer_model(self._rules.native, source, is_path, reading, options)
        )

    def infer_graph(
        self,
        graph: Graph,
        *,
        inputs: Mapping[str, Input] | None = None,
        sizes: Mapping[str, int] | None = None,
        assume: bool = True,
        trust_annotations: bool = False,
        distinct: Sequence[str] = (),
    ) -> GraphInference:
        """Infers every value of a graph that the host describes, as `infer_model` does."""
        rules = self._rules
        native = GraphTranslator(rules, graph.functions).graph("", graph)
        options = graph_options(
            inputs, sizes, assume=assume, trust_annotations=trust_annotations, distinct=distinct
        )
        return GraphInference(_native.infer_graph(rules.native, native, options))

    def run_cases(self, *paths: Path) -> list[CaseResult]:
        """Runs `*.infer` files, the examples of `*.shape` files, and folders of both."""
        ran = self._rules.native.run_files([encode_path(path) for path in paths])
        return [CaseResult(*fields) for fields in ran]


@functools.lru_cache(maxsize=1)
def registry_for(search_path: bytes) -> Registry:
    return Registry(*filter(None, os.fsdecode(search_path).split(os.pathsep)))


def default_registry() -> Registry:
    return registry_for(_native.search_path())


def op(reference: str, /, **attributes: Any) -> Op:
    """Looks an op up and binds its attributes, to infer it many times. See `Registry.op`."""
    return default_registry().op(reference, **attributes)


def infer(reference: str, /, *inputs: Inputs, **attributes: Any) -> Inference:
    """The outputs of an op. See `Registry.infer`."""
    # `default_registry().infer` would add two calls of Python, which take as long as a small op.
    rules = registry_for(_native.search_path())._rules
    return rules.native.infer(reference, inputs, attributes, rules.convert)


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
    signature: str | None = None,
    tags: Sequence[str] = (),
) -> ModelInference:
    """Infers every value of a model. See `Registry.infer_model`."""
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
        signature=signature,
        tags=tags,
    )


def infer_graph(
    graph: Graph,
    *,
    inputs: Mapping[str, Input] | None = None,
    sizes: Mapping[str, int] | None = None,
    assume: bool = True,
    trust_annotations: bool = False,
    distinct: Sequence[str] = (),
) -> GraphInference:
    """Infers every value of a graph that the host describes. See `Registry.infer_graph`."""
    return default_registry().infer_graph(
        graph,
        inputs=inputs,
        sizes=sizes,
        assume=assume,
        trust_annotations=trust_annotations,
        distinct=distinct,
    )


def run_cases(*paths: Path) -> list[CaseResult]:
    """Runs conformance files. See `Registry.run_cases`."""
    return default_registry().run_cases(*paths)
