"""Inferring one node for onnx, as a model of its own and so just as within a whole one."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ._expressions import Expression
from ._registry import Registry
from ._types import Type

if TYPE_CHECKING:
    from onnx import AttributeProto, TensorShapeProto, TypeProto
    from onnx.shape_inference import InferenceContext

# The packs whose names are not those of their domains.
DOMAINS = {
    "onnx": "",
    "onnx.ml": "ai.onnx.ml",
    "onnx.training": "ai.onnx.preview.training",
    "ort": "com.microsoft",
}
# A larger constant is a weight, which is not worth copying.
MOST_ELEMENTS = 4096


def infer_node(
    registry: Registry,
    rule: str,
    version: int,
    attributes: Sequence[str],
    context: "InferenceContext",
) -> None:
    """The inference function of a schema that has these attributes."""
    from onnx import ModelProto, shape_inference

    lone = LoneNode(context, rule, version, attributes)
    inference = registry.infer_model(lone.model, inputs=lone.computed, assume=False, partial=True)
    for problem in inference.problems:
        if problem.is_error:
            place = context.get_display_name()
            raise shape_inference.InferenceError(f"{place}: {problem.error.message}")
    outputs = [value.type for value in ModelProto.FromString(inference.annotated()).graph.output]
    forget_other_names(outputs, lone.sizes)
    for at, output in enumerate(outputs):
        if output.WhichOneof("value"):
            context.set_output_type(at, output)


class LoneNode:
    def __init__(
        self, context: "InferenceContext", rule: str, version: int, attributes: Sequence[str]
    ) -> None:
        from onnx import ModelProto

        self.model = ModelProto(ir_version=8)
        #: The inputs whose contents onnx has followed from sizes, which a model cannot declare.
        self.computed: dict[str, Type] = {}
        #: All that the node is given.
        self.sizes: list[TensorShapeProto.Dimension] = []
        pack, _, name = rule.rpartition(".")
        opset = self.model.opset_import.add(domain=DOMAINS.get(pack, pack), version=version)
        node = self.model.graph.node.add(op_type=name, domain=opset.domain)
        node.attribute.extend(map(hollowed, filter(None, map(context.get_attribute, attributes))))
        for at in range(context.get_num_inputs()):
            node.input.append(self._add_input(context, at) if context.has_input(at) else "")
        for at in range(context.get_num_outputs()):
            node.output.append(self.model.graph.output.add(name=f"output {at}").name)

    def _add_input(self, context: "InferenceContext", at: int) -> str:
        name, type_, graph = f"input {at}", context.get_input_type(at), self.model.graph
        dims = dims_of(type_) if type_ else []
        self.sizes += dims
        is_small = math.prod(dim.dim_value for dim in dims) <= MOST_ELEMENTS
        if is_small and (constant := context.get_input_data(at)):
            constant.name = name
            graph.initializer.append(constant)
            return name
        graph.input.add(name=name, type=type_)
        if type_ and type_.tensor_type.HasField("shape") and len(dims) <= 1:
            self._add_contents(name, context.get_symbolic_input(at), is_scalar=not dims)
        return name

    def _add_contents(self, name: str, sizes: "TensorShapeProto | None", is_scalar: bool) -> None:
        if sizes is not None and sizes.dim:
            self.sizes += sizes.dim
            contents = list(map(size_of, sizes.dim))
            self.computed[name] = Type(contents=contents[0] if is_scalar else contents)


def hollowed(attribute: "AttributeProto") -> "AttributeProto":
    """The opsets of a subgraph's nodes are not known here, so only what it declares can count."""
    for graph in [attribute.g] if attribute.HasField("g") else attribute.graphs:
        graph.ClearField("node")
    return attribute


def size_of(dim: "TensorShapeProto.Dimension") -> Expression:
    if dim.HasField("dim_value"):
        return Expression.of(dim.dim_value)
    return Expression("symbol", name=dim.dim_param) if dim.dim_param else Expression()


def forget_other_names(
    outputs: "Iterable[TypeProto]", given: "Iterable[TensorShapeProto.Dimension]"
) -> None:
    """Makes unknown each size with a name that the given ones lack, such as an invented one."""
    known = {"min", "max"}.union(*map(words_of, given))
    for output in outputs:
        for dim in dims_of(output):
            if not words_of(dim) <= known:
                dim.ClearField("dim_param")


def words_of(dim: "TensorShapeProto.Dimension") -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", dim.dim_param))


def dims_of(type_: "TypeProto") -> "Sequence[TensorShapeProto.Dimension]":
    match type_.WhichOneof("value"):
        case "tensor_type" | "sparse_tensor_type" as kind:
            return list(getattr(type_, kind).shape.dim)
        case "sequence_type" | "optional_type" as kind:
            return dims_of(getattr(type_, kind).elem_type)
        case "map_type":
            return dims_of(type_.map_type.value_type)
    return []
