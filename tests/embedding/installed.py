"""Tries an installed package, and its command, on a model of each format. It needs nothing else.

usage: installed.py FOLDER_OF_MODELS
"""

import platform
import subprocess
import sys
import sysconfig
from pathlib import Path

import dimly

TOKENS = "serving_default_tokens_dim0,serving_default_tokens_dim1"
OUTPUTS = [
    ("encoder.onnx", "pooled", "float32[batch,seq//2,4]"),
    ("attention.pt2", "getitem_3", "float32[s64,s27+s93,4]"),
    ("tagger", "StatefulPartitionedCall:0", f"float32[{TOKENS},4]"),
]

for name, tensor, expected in OUTPUTS:
    model = Path(sys.argv[1], name)
    assert str(dimly.infer_model(model)[tensor]) == expected
    command = Path(sysconfig.get_path("scripts"), "dimly")
    assert expected in subprocess.check_output([command, "model", model], text=True)

# A rejection is an exception on its way through the extension, which brings its own unwinder.
try:
    dimly.infer("onnx.MatMul", "[2,3]", "[4,5]")
except dimly.RejectedError:
    print(f"dimly works with Python {platform.python_version()}")
else:
    sys.exit("a product of [2,3] and [4,5] was accepted")
