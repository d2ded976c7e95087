"""A rule as the fake implementation of a PyTorch op."""

import functools
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch

from ._errors import RejectedError, UsageError
from ._registry import Inference, Registry, default_registry
from ._scope import Scope
from ._sym_ints import Fixed, SymInts
from ._types import Type, dtype_name

DTYPES = {dtype_name(one): one for one in vars(torch).values() if isinstance(one, torch.dtype)}
# These two are as `kind_of` gives them.
NUMBER_KINDS = ("int", "float", "bool", "number")
SHAPELESS_KINDS = ("Device", "Layout", "MemoryFormat", "Generator")


def register_fake(
    op: Any,
    registry: Registry | None = None,
    *,
    rule: str | None = None,
    lib: torch.library.Library | None = None,
) -> None:
    """Makes a rule the fake implementation of an op, for `torch.compile` and `torch.export`.

    `op` is a name such as "mylib::pool", an overload, or what `torch.library.custom_op` gives, and
    must be defined already. Its rule is `mylib.pool`, unless `rule` names another. `lib` is as for
    `torch.library.register_fake`. Raises `UsageError` if the rule does not fit the op's schema.
    """
    schema = overload_of(op)._schema
    name = ".".join(filter(None, (schema.name, schema.overload_name)))
    fake = Fake(schema, registry or default_registry(), rule or name.replace("::", "."))
    # An op of C++ names the module that registers its fake, which is our caller.
    torch.library.register_fake(name, fake, lib=lib, _stacklevel=2)


def overload_of(op: Any) -> Any:
    if isinstance(op, str):
        try:
            return torch._library.utils.lookup_op(op)
        except AttributeError:
            raise UsageError(f"PyTorch has no op {op}; define it before its fake") from None
    if isinstance(op, torch._ops.OpOverloadPacket):
        return op.default
    return op._opoverload if isinstance(op, torch.library.CustomOpDef) else op


def kind_of(argument: Any) -> str:
    """The type of an argument or a result, whether or not it is optional."""
    kind = argument.real_type
    name = str(kind.getElementType() if isinstance(kind, torch.OptionalType) else kind)
    return name.removeprefix("Sym").lower() if name.startswith("Sym") else name


@functools.cache
def dtypes_by_code() -> dict[int, torch.dtype]:
    with warnings.catch_warnings():  # Some are experimental, and some deprecated.
        warnings.simplefilter("ignore")
        plain = [one for name, one in DTYPES.items() if not name.startswith("q")]
        return {torch.ops.prim.dtype(torch.empty(0, dtype=one)): one for one in plain}


def default_of(argument: Any) -> Any:
    value = argument.default_value
    is_code = kind_of(argument) == "ScalarType" and value is not None
    return dtypes_by_code()[value] if is_code else value


class Fake:
    """Which arguments of an op are which inputs and attributes of its rule."""

    def __init__(self, schema: Any, registry: Registry, rule: str) -> None:
        self.schema, self.registry, self.rule = schema, registry, rule
        self._signature = registry.op(rule).signature
        self._defaults = {argument.name: default_of(argument) for argument in schema.arguments}
        self.tensors = [one.name for one in schema.arguments if "Tensor" in kind_of(one)]
        #: The arguments that the op writes to, by the letters that its results know them by.
        self.written = {
            letter: one.name
            for one in schema.arguments
            if one.alias_info and one.alias_info.is_write
            for letter in one.alias_info.before_set
        }
        self._check_results()
        self.inputs = self._inputs()
        self.attributes = self._attributes()
        has_list = any(kind_of(result).startswith("List") for result in schema.returns)
        is_counted = schema.returns and not has_list
        self.reference = f"{rule} outputs {len(schema.returns)}" if is_counted else rule

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        # The dispatcher leaves out the arguments that have their defaults.
        arguments = {**self._defaults, **dict(zip(self._defaults, args, strict=False)), **kwargs}
        try:
            results = Call(self, arguments).results()
        except RejectedError as error:
            raise RuntimeError(f"{self.schema.name}: {error.message}") from error
        return results[0] if len(results) == 1 else tuple(results) or None

    def _check_results(self) -> None:
        for result in self.schema.returns:
            if result.alias_info and not result.alias_info.before_set & self.written.keys():
                raise UsageError(f"{self.schema.name} returns a view, whose strides no rule tells")
            if "Tensor" not in kind_of(result) and kind_of(result) not in NUMBER_KINDS:
                raise UsageError(f"{self.schema.name} returns a {result.type}, as no rule does")

    def _inputs(self) -> list[str | None]:
        """An input takes the argument of its name, or else the next tensor that none has taken."""
        tensors, ports = self.tensors, [port.name for port in self._signature.inputs]
        others = iter([name for name in tensors if name not in ports])
        inputs: list[str | None] = []
        for name in ports:
            if name not in self._defaults:
                inputs.append(next(others, None))
            else:
                is_attribute = name not in tensors and name in self._signature.attributes
                inputs.append(None if is_attribute else name)
        return [*inputs, *others]

    def _attributes(self) -> list[str]:
        """An argument that the rule lacks may be misspelt there, so it must be ignored by name."""
        declared = self._signature.attributes
        others = [one for one in self.schema.arguments if one.name not in self.inputs]
        for argument in others:
            if argument.name in declared or kind_of(argument) in SHAPELESS_KINDS:
                continue
            try:
                self.registry.op(self.rule, **{argument.name: 0})
            except UsageError as error:
                raise UsageError(
                    f"{self.schema.name} has the argument '{argument.name}', but {error.message}."
                    f" If it affects no shape, write `ignore {argument.name}` in the rule."
                ) from None
        return [argument.name for argument in others if argument.name in declared]


class Call:
    """One use of an op."""

    def __init__(self, fake: Fake, arguments: Mapping[str, Any]) -> None:
        self._fake, self._arguments = fake, arguments
        self._sizes = SymInts()
        self._inputs = [self._sizes.noted(self._described(name)) for name in fake.inputs]
        self._attributes = {name: self._sizes.noted(arguments[name]) for name in fake.attributes}

    def results(self) -> list[Any]:
        sizes = self._sizes
        if sizes.have_examples():
            self._infer(sizes.examples())  # Only numbers give a rejection in the rule's words.
        while True:
            outputs = self._infer(sizes.fixed)
            if not all(map(self._can_be_made, outputs)):
                self._specialise(outputs)
            elif not self._avoid(outputs) and sizes.guard_assumptions(outputs.assumptions):
                break
        pairs = list(zip(self._fake.schema.returns, self._grouped(outputs), strict=True))
        made = [output for result, output in pairs if result.alias_info is None]
        sizes.invent(size for output in made for size in sizes_in(output))
        results = [self._result(*pair) for pair in pairs]
        sizes.check(outputs.facts, self._fake.schema.name)
        return results

    def _described(self, name: str | None) -> Any:
        """Where the rule takes a tensor and the op numbers, those are its contents."""
        value = None if name is None else self._arguments[name]
        is_tensor = value is None or name in self._fake.tensors
        return described(value) if is_tensor else {"contents": value}

    def _infer(self, fixed: Fixed) -> Inference:
        scope = Scope(self._fake.registry)
        for condition in self._sizes.conditions(fixed):
            scope.require(condition)
        translate = functools.partial(self._sizes.translated, fixed=fixed)
        inputs = [to_input(translate(description)) for description in self._inputs]
        while inputs and inputs[-1] is None:
            inputs.pop()
        attributes = {name: translate(value) for name, value in self._attributes.items()}
        return scope.infer(self._fake.reference, *inputs, **attributes)

    def _can_be_made(self, output: Type) -> bool:
        """PyTorch has unknown sizes, but no unknown rank, element type or length of a list."""
        if output.kind != "list":
            return output.kind == "absent" or None not in (output.shape, output.dtype)
        if not isinstance(output.length, int):
            parts = (output.length, *sizes_in(output))
            if not all(map(self._sizes.has_formula, parts)):
                return False
        return all(map(self._can_be_made, output.inner))

    def _suffices(self, fixed: Fixed) -> bool:
        return all(map(self._can_be_made, self._infer(fixed)))

    def _specialise(self, outputs: Inference) -> None:
        """Fixes the sizes that a rank or a length needs at their present values, and no others."""
        fixed = self._sizes.fixed | self._sizes.examples()
        if not self._suffices(fixed):
            raise UsageError(
                f"{self._fake.rule} gives {outputs}, but PyTorch needs the element type and the"
                " rank of each output, and the length of each list"
            )
        for name in sorted(fixed.keys() - self._sizes.fixed.keys()):
            fewer = {other: size for other, size in fixed.items() if other != name}
            if self._suffices(fewer):
                fixed = fewer
        self._sizes.fix(sorted(fixed.keys() - self._sizes.fixed.keys()))

    def _avoid(self, outputs: Inference) -> bool:
        """Hides the sizes of assumptions that, as assertions, could stop a valid run."""
        hidden = dict.fromkeys(self._sizes.unguardable(outputs.assumptions))
        if not hidden or not self._suffices(self._sizes.fixed | hidden):
            return False
        self._sizes.fixed |= hidden
        return True

    def _grouped(self, outputs: Sequence[Type]) -> list[Type]:
        """One for each result. The outputs of a `T...` are one list to PyTorch."""
        grouped, returns = list(outputs), self._fake.schema.returns
        for at, result in enumerate(returns):
            is_grouped = at < len(grouped) and grouped[at].kind == "list"
            if kind_of(result).startswith("List") and not is_grouped:
                end = max(at, len(grouped) - (len(returns) - at - 1))
                grouped[at:end] = [Type.list(grouped[at:end])]
        are_lists = [kind_of(result).startswith("List") for result in returns]
        if returns and [output.kind == "list" for output in grouped] != are_lists:
            raise UsageError(
                f"{self._fake.rule} gives {outputs}, which does not fit {self._fake.schema}"
            )
        return grouped[: len(returns)]

    def _result(self, result: Any, output: Type) -> Any:
        if result.alias_info is not None:
            return self._arguments[self._fake.written[min(result.alias_info.before_set)]]
        if "Tensor" in kind_of(result):
            return self._tensors(output)
        return self._sizes.number(output.contents, DTYPES[str(output.dtype)])

    def _tensors(self, output: Type) -> Any:
        if output.kind == "absent":
            return None
        if output.kind != "list":
            shape = [self._sizes.size(size) for size in output.shape or ()]
            return torch.empty(shape, dtype=DTYPES[str(output.dtype)], device=self._device())
        items = output.inner
        if not isinstance(output.length, int):
            items *= int(self._sizes.size(output.length))
        return [self._tensors(item) for item in items]

    def _device(self) -> torch.device:
        """A kernel for another device may take some of its tensors on the CPU."""
        values = torch.utils._pytree.tree_leaves(list(self._arguments.values()))
        named = [value for value in values if isinstance(value, torch.device)]
        used = [value.device for value in values if isinstance(value, torch.Tensor)]
        return next(iter(named + [one for one in used if one.type != "cpu"]), torch.device("cpu"))


def described(value: Any) -> Any:
    """A tensor, or each of a list, as the arguments of `Type`."""
    if not isinstance(value, torch.Tensor):
        return None if value is None else [described(item) for item in value]
    shape, dtype = list(value.shape), dtype_name(value.dtype)
    return {"shape": shape, "dtype": dtype, "contents": constant_in(value)}


def constant_in(tensor: torch.Tensor) -> Any:
    """PyTorch follows the value of a constant that has one element."""
    if getattr(tensor, "constant", None) is None or tensor.numel() != 1 or tensor.is_complex():
        return None
    return functools.reduce(lambda inner, _: [inner], tensor.shape, tensor.item())


def to_input(description: Any) -> Type | None:
    if isinstance(description, list):
        return Type.list(map(to_input, description))
    return None if description is None else Type(**description)


def sizes_in(output: Type) -> Iterator[Any]:
    yield from output.shape or ()
    for item in output.inner:
        yield from sizes_in(item)
