"""Which refusals a rule can be held to. onnxruntime also refuses nodes that are valid."""

import re

from recorder.case import Node

# Refusals that say nothing of the node's shapes.
NO_FAULT_OF_SHAPES = re.compile(
    r"(?i)not (yet )?(implemented|supported)|not_implemented|unsupported"
    r"|only supports?|supports? only|could not find an implementation"
    r"|allocat|bad_alloc|overflow|type error|cannot be written"
)

# Refusals that come from one kernel and not from the op's specification, which the comments call
# "it". Each entry has the ops, and words of the message.
OWN_LIMITS = {
    # The specification sets no lower bound, and an empty result is well defined.
    r"\w+Window|AffineGrid|CropAndResize|DFT|MaxRoiPool|MaxUnpool|Multinomial|OneHot|Resize|TopK": (
        r"greater than (0|zero)|be positive|_ > 0|k_temp > 0|is < 1|is negative|than minimum"
    ),
    # It lets a mask broadcast or fall short, and the axes of an ellipsis broadcast.
    r"Attention|Einsum": r"between attn_mask|Ellipsis must indicate",
    # The kernels for other element types run the same node.
    r"Expand": r"must be 1 dimensional",
    # It allows any rank, with no spatial axis too.
    r"\w*Global\w+Pool|InstanceNormalization": r"less than 3|^$",
    r"Imputer|MeanVarianceNormalization|Slice": r"Empty input|No valid axes|slice scalars",
    # It allows any rank, and defines a window of even size.
    r"LRN": r"",
    # It allows padding of any width.
    r"\w+Pool|MaxpoolWithMask|Pad": r"smaller than kernel|Pad reflect|zero effective input",
    # It allows a scale and a zero point for each row.
    r"MatMulInteger|QLinearMatMul": r"input1? (zero point|scale) must be a scalar",
    # It lets one scale serve a whole tensor, whatever the size of a block.
    r"(Q|Deq)uantizeLinear": r"block_size must be 0",
    # ONNX's own tests of inference hold such nodes to be valid.
    r"ConvTranspose|LinearClassifier": r"output_shape is inconsistent|coefficients size",
    # It counts one feature in a vector, which it otherwise reads as one sample.
    r"TreeEnsemble\w*": r"has 1 features",
    # The layouts that a kernel has code for are its own affair.
    r"GatherBlockQuantized|MatMulNBits|MatMulBnb4": (
        r"For uint8_t|not be the same|power.of.|only block"
    ),
    r"GatherPacked": r"row_bytes",
    r"CausalConvWithState|DecoderMasked\w+": r"extended attributes|length should be 1",
    # These are faults of values that set no size.
    r"BifurcationDetector|Varlen\w+|M?RotaryEmbedding|MoEGroupRouter": (
        r"ngram_size_|length mismatch|non-decreasing|exceeds cos/sin|top_k parameters"
    ),
}


def is_binding(node: Node, message: str) -> bool:
    """Whether any runtime would have to refuse the node."""
    return not NO_FAULT_OF_SHAPES.search(message) and not any(
        re.fullmatch(ops, node.op) and re.search(words, message)
        for ops, words in OWN_LIMITS.items()
    )
