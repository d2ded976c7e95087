"""A rule as an op's schema in onnx. The package imports this module, so it must not import onnx."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._errors import UsageError
from ._onnx_nodes import DOMAINS, infer_node
from ._registry import Registry, default_registry
from ._signature import Parameter, Port, Signature
from ._types import DType, Type

if TYPE_CHECKING:
    from onnx.defs import OpSchema

PACKS = {domain: pack for pack, domain in DOMAINS.items()}
ATTRIBUTE_TYPES = {
    "int": "INT", "bool": "INT", "float": "FLOAT", "number": "FLOAT", "string": "STRING",
    "shape": "INTS", "tensor": "TENSOR", "type": "TYPE_PROTO", "func": "GRAPH",
}  # fmt: skip
CONTAINERS = {"sequence": "seq({})", "optional": "optional({})"}
DOC = "Made by dimly from the rule "


def register_schema(
    op: str,
    registry: Registry | None = None,
    *,
    rule: str | None = None,
    versions: Iterable[int] = range(1, 65),
    attributes: "Mapping[str, OpSchema.AttrType] | None" = None,
) -> None:
    """Makes an op known to onnx's checker and to its shape inference.

    `op` is a domain and a type, such as "com.example.Patchify". Its rule has the same name, unless
    `rule` gives another. onnx does not tell an inference function the model's opset, so each of
    the `versions` that has a rule gets a schema, and the last serves for all later opsets.
    `attributes` has the types of those that the rule ignores or allows to be of several kinds.
    Schemas from an earlier call are replaced. Raises `UsageError` if no schema can say what the
    rule takes and gives.
    """
    from onnx import defs

    registry = registry or default_registry()
    pack, _, name = op.rpartition(".")
    domain = DOMAINS.get(pack, pack)
    rule = rule or f"{PACKS.get(domain, domain)}.{name}"
    schemas = []
    for version, signature in signatures(registry, rule, versions).items():
        parts = SchemaParts(signature, attributes or {}).arguments()
        schemas.append(defs.OpSchema(name, domain, version, DOC + rule, **parts))
        infer = functools.partial(infer_node, registry, rule, version, [*schemas[-1].attributes])
        schemas[-1].set_type_and_shape_inference_function(infer)
    remove_schemas(name, domain)
    for schema in schemas:
        defs.register_schema(schema)


def signatures(registry: Registry, rule: str, versions: Iterable[int]) -> dict[int, Signature]:
    found, failure = {}, UsageError("no versions are given")
    for version in versions:
        try:
            found[version] = registry.op(f"{rule}@{version}").signature
        except UsageError as error:
            failure = error
    if not found:
        raise failure
    return found


def remove_schemas(name: str, domain: str) -> None:
    from onnx import defs

    while defs.has(name, domain):
        schema = defs.get_schema(name, domain)
        if not (schema.doc or "").startswith(DOC):
            raise UsageError(f"onnx has a schema of its own for {name} in the domain '{domain}'")
        defs.deregister_schema(name, schema.since_version, domain)


@functools.cache
def element_types() -> dict[str, tuple[str, int]]:
    """onnx's name and number for each element type of the notation that it has."""
    from onnx import TensorProto

    respelt = {"float": "float32", "double": "float64"}
    named = [(name.lower(), code) for name, code in TensorProto.DataType.items() if code != 0]
    return {respelt.get(name, name): (name, code) for name, code in named}


class SchemaParts:
    """The inputs, outputs, type constraints and attributes for one signature."""

    def __init__(self, signature: Signature, given: "Mapping[str, OpSchema.AttrType]") -> None:
        self._signature, self._given = signature, given
        self._constraints: dict[str, list[str]] = {}

    def arguments(self) -> dict[str, Any]:
        signature = self._signature
        from_node = [one.name for one in signature.attributes.values() if comes_from_node(one)]
        return {
            "inputs": self._ports(signature.inputs, "input"),
            "outputs": self._ports(signature.outputs, "output"),
            "type_constraints": [(name, types, "") for name, types in self._constraints.items()],
            "attributes": list(map(self._attribute, dict.fromkeys([*from_node, *self._given]))),
        }

    def _refusal(self, reason: str) -> UsageError:
        return UsageError(f"onnx can have no schema for {self._signature.name}: {reason}")

    def _ports(self, ports: Sequence[Port], role: str) -> "list[OpSchema.FormalParameter]":
        if any(port.is_list for port in ports):
            raise self._refusal(f"it has no list(T); write T... or seq(T) for such an {role}")
        if any(port.is_variadic for port in ports[:-1]):
            raise self._refusal(f"only its last {role} may stand for several")
        return [self._port(port, port.name or f"{role}{at}") for at, port in enumerate(ports)]

    def _port(self, port: Port, name: str) -> "OpSchema.FormalParameter":
        from onnx.defs import OpSchema

        options = OpSchema.FormalParameterOption
        option = options.Optional if port.is_optional else options.Single
        variable = self._signature.attributes.get(port.type_variable)
        is_shared = variable is not None and not variable.kinds[0].startswith("[")
        constraint = "_".join([*port.containers, port.type_variable]) if is_shared else f"T_{name}"
        self._constraints[constraint] = self._types(port)
        return OpSchema.FormalParameter(
            name,
            constraint,
            param_option=options.Variadic if port.is_variadic else option,
            is_homogeneous=is_shared or not port.is_variadic,
            min_arity=0 if port.is_variadic else 1,
        )

    def _types(self, port: Port) -> list[str]:
        """The rule checks what is left open here."""
        known = element_types()
        names = [known[dtype][0] for dtype in port.dtypes or known if dtype in known]
        forms = ["sparse_tensor({})" if "sparse" in port.containers else "tensor({})"]
        if not (port.type_variable or port.dtypes or port.containers):
            forms += ["seq(tensor({}))", "optional(tensor({}))", "optional(seq(tensor({})))"]
        for container in reversed(port.containers):
            if container == "map":
                forms = [f"map({key},{form})" for key in ("int64", "string") for form in forms]
            elif container != "sparse":
                forms = [CONTAINERS[container].format(form) for form in forms]
        return [form.format(name) for form in forms for name in names]

    def _attribute(self, name: str) -> "OpSchema.Attribute":
        from onnx import helper
        from onnx.defs import OpSchema

        parameter = self._signature.attributes.get(name)
        if parameter is None:
            return OpSchema.Attribute(name, self._given[name], required=False)
        kind: Any = self._given[name] if name in self._given else self._attribute_type(parameter)
        if parameter.default is None or isinstance(parameter.default, Type):
            return OpSchema.Attribute(name, kind, required=parameter.is_required)
        try:
            value = helper.make_attribute(
                name, plain(parameter.default, kind.name), None, kind.value
            )
        except TypeError:  # The default is of another of its kinds.
            return OpSchema.Attribute(name, kind, required=False)
        return OpSchema.Attribute(name, value)

    def _attribute_type(self, parameter: Parameter) -> "OpSchema.AttrType":
        """That of the first kind which onnx has."""
        from onnx.defs import OpSchema

        for kind in parameter.kinds:
            name = ATTRIBUTE_TYPES.get(kind.strip("[]"), "") + "S" * kind.count("[")
            if hasattr(OpSchema.AttrType, name):
                found: OpSchema.AttrType = getattr(OpSchema.AttrType, name)
                return found
        advice = "give its type in `attributes`"
        if "dtype" in parameter.kinds:
            advice = "declare it as `int | dtype`, and read it with the onnx pack's `element_type`"
        kinds = " | ".join(parameter.kinds)
        raise self._refusal(f"the attribute '{parameter.name}' is of kind {kinds}; {advice}")


def comes_from_node(parameter: Parameter) -> bool:
    """ONNX has no attribute for a type variable, even one that the inputs do not tell."""
    is_variable = parameter.kinds == ("dtype",) and parameter.name[0].isupper()
    return not parameter.is_inferred and not is_variable


def plain(value: Any, kind: str) -> Any:
    if isinstance(value, list):
        return [plain(item, kind) for item in value]
    if isinstance(value, DType):
        return element_types()[value][1]
    if isinstance(value, int):
        return float(value) if kind.startswith("FLOAT") else int(value)
    return value
