"""Shape inference for tensor ops, graphs and ONNX models.

>>> print(dimly.infer("onnx.MatMul", "[b,m,k];[k,n]"))
[b,m,n]

The functions here use the shipped rules and those in `DIMLY_PATH`. A `Registry` has the same
functions as methods, for rules of your own.
"""

from . import _native, onnx
from ._cost import Cost, NodeCost, OpCost, Uncounted
from ._errors import (
    Error,
    FileError,
    LimitError,
    MalformedError,
    RejectedError,
    RuleError,
    UsageError,
)
from ._expressions import Expression
from ._graphs import Computed, Forwarded, Graph, Node
from ._models import GraphInference, ModelInference, Problem
from ._registry import (
    CaseResult,
    Inference,
    Op,
    Registry,
    infer,
    infer_graph,
    infer_model,
    op,
    run_cases,
)
from ._scope import Scope
from ._signature import Parameter, Port, Signature
from ._types import DType, Type

__version__: str = _native.version

__all__ = [
    "CaseResult",
    "Computed",
    "Cost",
    "DType",
    "Error",
    "Expression",
    "FileError",
    "Forwarded",
    "Graph",
    "GraphInference",
    "Inference",
    "LimitError",
    "MalformedError",
    "ModelInference",
    "Node",
    "NodeCost",
    "Op",
    "OpCost",
    "Parameter",
    "Port",
    "Problem",
    "Registry",
    "RejectedError",
    "RuleError",
    "Scope",
    "Signature",
    "Type",
    "Uncounted",
    "UsageError",
    "infer",
    "infer_graph",
    "infer_model",
    "onnx",
    "op",
    "run_cases",
]
