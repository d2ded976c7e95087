"""Which runs a rule can be held to. PyTorch also runs calls that have no defined meaning."""

import re

from recorder.case import Node
from recorder.signature import Signature

# These kernels leave their checks to autograd, or to the module or public op that calls them. On
# sizes that are made up they read beyond their inputs, and mostly get away with it.
UNCHECKED = re.compile(
    r".*(pool.*|pad.d|softmax|norm|loss|loss2d|entropy|glu|cdist|cpu|convolution|noise|interface)"
    r"_(backward|jvp).*|_(native_)?batch_norm.*|native_batch_norm|_(cdist|pdist)_forward"
    r"|_reshape_alias|_local_scalar_dense|(lstm|gru|rnn_\w+)\.input|gradient\.tensorarray.*"
    r"|_euclidean_dist|_histogramdd_bin_edges|_scaled_dot_product_attention_math|_trilinear"
    r"|binary_cross_entropy|log_sigmoid_backward|nll_loss2d_forward"
)
# The results that an op has only for its kernel's own use, from this position on.
BOOKKEEPING = {"embedding_bag": 1, "log_sigmoid_forward": 1, "linalg_lstsq": 1}
# The results of `unique` after its first, each with the flag that asks for it.
ON_REQUEST = ("return_inverse", "return_counts")


def is_promised(node: Node, position: int) -> bool:
    """Whether the op says what this result is."""
    name = re.sub(r"^_|_forward_only|\..*", "", node.op)
    if name.startswith("unique") and position > 0:
        return bool(node.attrs.get(ON_REQUEST[position - 1]))
    return position < BOOKKEEPING.get(name, position + 1)


def objection(signature: Signature, node: Node) -> str | None:
    """Why the node is not worth running, in the manner of an error message."""
    for name, value in node.attrs.items():
        attr = signature.attrs[name]
        if attr.kind == "int" and attr.choices and value not in attr.choices:
            return f"{name} must be 0, 1 or 2"
        if name == "filename":
            return "it could overwrite a file of the user's"
        if name == "length" and isinstance(value, int) and value < 0:
            return "length must be at least 0"
    return None


def is_clear(node: Node, outputs: str) -> bool:
    """Some results are accidents, which other kernels of the same op do not repeat."""
    has_empty_input = any(
        tensor is not None and 0 in (tensor.shape or ()) for tensor in node.inputs
    )
    return not (
        "-" in outputs  # `resize_` takes a negative size beside a 0.
        or ("conv" in node.op and re.search(r",0[,\]]", outputs))
        or (node.op == "addmv" and has_empty_input)
        # A few fillings cannot show which of many pieces' sizes vary.
        or ("list(" in outputs and "*," in outputs.replace("]", ","))
    )
