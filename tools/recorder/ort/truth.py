"""Which runs a rule can be held to. onnxruntime also runs nodes that have no defined meaning."""

from collections.abc import Callable

from recorder.case import Node
from recorder.signature import Signature

# The ops that shape computations pass through, whose rules are expected to know contents.
CARRY_CONTENTS = {
    "Abs", "Add", "And", "Cast", "Concat", "Constant", "ConstantOfShape", "Div", "Equal", "Expand",
    "Gather", "Greater", "GreaterOrEqual", "Identity", "Less", "LessOrEqual", "Max", "Min", "Mod",
    "Mul", "Neg", "Not", "Or", "Range", "ReduceProd", "ReduceSum", "Reshape", "Shape", "Size",
    "Slice", "Split", "Squeeze", "Sub", "Tile", "Transpose", "Unsqueeze", "Where", "Xor",
}  # fmt: skip
# Its integer inputs are short, yet they are data and not sizes.
READS_TOKENS = "BifurcationDetector"
# Inputs that say what an op is to do: one number, or a list of them.
NUMBERS = ("axis", "position")
LISTS = ("axes", "ends", "repeats", "shape", "split", "starts", "steps")
FIRST_OPSETS = {8: 9, 16: 13, 17: 19, 19: 19, 21: 21, 22: 21}  # by element type


def _integers(node: Node, name: str) -> list[int]:
    value = node.attrs.get(name, [])
    return [n for n in (value if isinstance(value, list) else [value]) if isinstance(n, int)]


def _shape(node: Node, index: int) -> tuple[int, ...]:
    tensor = node.inputs[index] if index < len(node.inputs) else None
    return (tensor.shape or ()) if tensor else ()


def _pads_to_same(node: Node) -> bool:
    return str(node.attrs.get("auto_pad")).startswith("SAME")


def dilated_same_window(node: Node) -> bool:
    """onnxruntime pads for the undilated kernel, unlike the specification."""
    return _pads_to_same(node) and any(n != 1 for n in _integers(node, "dilations"))


def same_transpose_with_gaps(node: Node) -> bool:
    """The specification asks for negative padding, which runtimes treat differently."""
    steps = zip(_integers(node, "strides"), _shape(node, 1)[2:], strict=False)
    return "ConvTranspose" in node.op and _pads_to_same(node) and any(s > k for s, k in steps)


def two_kinds_of_padding(node: Node) -> bool:
    """The specification forbids `pads` together with `auto_pad`."""
    return node.attrs.get("auto_pad", "NOTSET") != "NOTSET" and "pads" in node.attrs


def window_beyond_input(node: Node) -> bool:
    """No window fits, and runtimes round the negative count in different ways."""
    kernel, pads = _integers(node, "kernel_shape"), _integers(node, "pads")
    if not node.op.endswith("Pool") or _pads_to_same(node):
        return False
    channels_last = node.attrs.get("channels_last") or node.op.startswith("Nhwc")
    sizes = _shape(node, 0)[1:-1] if channels_last else _shape(node, 0)[2:]
    dilations = _integers(node, "dilations") or [1] * len(kernel)
    return any(
        (width - 1) * dilation + 1 > size + sum(pads[axis :: len(kernel)])
        for axis, (size, width, dilation) in enumerate(zip(sizes, kernel, dilations, strict=False))
    )


def newer_type(node: Node) -> bool:
    return any(FIRST_OPSETS.get(code, 0) > (node.version or 0) for code in _integers(node, "to"))


def _has_negative_contents(node: Node) -> bool:
    return any(float(n) < 0 for tensor in node.inputs if tensor for n in tensor.data or ())


def _has_axis_beyond_rank(node: Node) -> bool:
    rank = len(_shape(node, 0))
    return any(not -rank <= axis < rank for axis in _integers(node, "axes"))


# What the specification rules out and the op's kernel does not check.
UNCHECKED: dict[str, Callable[[Node], bool]] = {
    "CenterCropPad": lambda node: node.attrs.get("axes") == [],
    "Compress": lambda node: len(_shape(node, 1)) != 1,
    "Constant": lambda node: len(node.attrs) != 1,
    "GatherND": lambda node: not 0 <= sum(_integers(node, "batch_dims")) < len(_shape(node, 1)),
    "LinearAttentionGate": lambda node: _shape(node, 3) not in ((), _shape(node, 0)),
    "LinearClassifier": lambda node: not any(v for k, v in node.attrs.items() if "labels" in k),
    "MeanVarianceNormalization": _has_axis_beyond_rank,
    "MelWeightMatrix": _has_negative_contents,
    "ReverseSequence": lambda node: any(node.attrs[name] not in (0, 1) for name in node.attrs),
    "WordConvEmbedding": lambda node: [len(_shape(node, at)) for at in range(4)] != [2, 4, 1, 2],
}

# Each with the words that steer the search away from it.
UNCLEAR: dict[str, Callable[[Node], bool]] = {
    "auto_pad with dilations": dilated_same_window,
    "auto_pad with strides": same_transpose_with_gaps,
    "auto_pad with pads": two_kinds_of_padding,
    "kernel_shape is too large": window_beyond_input,
    "to is newer than the opset": newer_type,
    "not allowed": lambda node: node.op in UNCHECKED and UNCHECKED[node.op](node),
}


def objection(signature: Signature, node: Node) -> str | None:
    """Why the node is not worth running, in the manner of an error message."""
    for name, value in node.attrs.items():
        if signature.attrs[name].choices == (0, 1) and value not in (0, 1):
            return f"{name} must be 0 or 1"
    for param, tensor in zip(signature.params, node.inputs, strict=False):
        if tensor and param.ranks and (rank := len(tensor.shape or ())) not in param.ranks:
            return f"{param.name} must have rank {max(param.ranks)}, not {rank}"
        if tensor and param.name in NUMBERS + LISTS:
            if tensor.data is None or len(tensor.shape or ()) > 1:
                return f"{param.name} must be a short vector"
            if param.name in NUMBERS and len(tensor.data) != 1:
                return f"{param.name} must have 1 element, not {len(tensor.data)}"
    return unclarity(node)


def unclarity(node: Node) -> str | None:
    return next((words for words, applies in UNCLEAR.items() if applies(node)), None)
