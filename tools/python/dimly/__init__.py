"""Shape inference for tensor ops and ONNX models.

>>> print(dimly.infer("onnx.MatMul", "[b,m,k];[k,n]"))
[b,m,n]

The functions here use the shipped rules and those in `DIMLY_PATH`. A `Registry` has the same
functions as methods, for rules of your own.
"""

from . import _native, onnx
from ._errors import (
    Error,
    FileError,
    LimitError,
    MalformedError,
    RejectedError,
    RuleError,
    UsageError,
)
from ._models import ModelInference, Problem
from ._registry import CaseResult, Inference, Op, Registry, infer, infer_model, op, run_cases
from ._types import DType, Type

__version__: str = _native.version

__all__ = [
    "CaseResult",
    "DType",
    "Error",
    "FileError",
    "Inference",
    "LimitError",
    "MalformedError",
    "ModelInference",
    "Op",
    "Problem",
    "Registry",
    "RejectedError",
    "RuleError",
    "Type",
    "UsageError",
    "infer",
    "infer_model",
    "onnx",
    "op",
    "run_cases",
]
