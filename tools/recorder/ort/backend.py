"""Runs single nodes on onnxruntime."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random

import onnx
import onnxruntime

from recorder import spoiling
from recorder.case import Answer, Case, Node, RecorderError, Tensor
from recorder.dice import MAX_CONTENTS
from recorder.ort import execution, limits, model, truth
from recorder.ort.schemas import Schemas, signature_from_examples
from recorder.reader import read_nodes
from recorder.signature import VERSION, Signature
from recorder.worker import Worker

DOMAINS = {"onnx": "", "onnx.ml": "ai.onnx.ml", "ort": "com.microsoft"}
STARTERS = Path(__file__).with_name("starters.txt")
MAX_SCALES = 8  # a vector of floats this short may set sizes, as Resize's does
# An op depends on data if more than this share of its runs varied with it.
DATA_DEPENDENT_SHARE = 0.05
SOURCE_PLACE = re.compile(r"\S+\.(h|cc):\d+ (\w+ )?|\bvoid .*\] ")

Request = tuple[Node, dict[str, str], int, dict[str, int], bool]


class OnnxRuntime:
    infers = False

    def __init__(
        self, pack: str, libraries: Sequence[Path], examples: dict[str, list[Node]]
    ) -> None:
        self._pack = pack
        self._domain = DOMAINS.get(pack, pack)
        self._custom = examples if libraries else {}
        if libraries and not examples:
            raise RecorderError("onnxruntime has no schemas of custom ops; give a case with --from")
        try:
            self._options = execution.session_options(libraries)
        except Exception as error:  # onnxruntime's exceptions have no common base
            raise RecorderError(f"cannot load a custom-op library: {error}") from None
        self._worker = Worker[Request, Answer](self._execute, timeout_seconds=10)
        self._opsets = {"": self._newest_opset()}
        newest = {**self._opsets, "ai.onnx.ml": onnx.defs.onnx_ml_opset_version()}
        self._schemas = Schemas(self._domain, newest.get(self._domain, 1))
        self._starters = [node for node in read_nodes(STARTERS) if node.pack == pack]
        self._signatures: list[Signature] = []
        self._runs = 0
        self._varied: Counter[int] = Counter()  # for each output of the current op

    def _newest_opset(self) -> int:
        node = Node("onnx", "Identity", {}, (Tensor((1,), dtype="float32"),))
        for opset in range(onnx.defs.onnx_opset_version(), 0, -1):
            answer = self._worker((node._replace(version=opset), {}, 1, {}, True))
            if answer is not None and answer.ok:
                return opset
        raise RecorderError("onnxruntime runs no model; check its installation")

    def header(self, seed: int) -> str:
        version = onnxruntime.__version__
        return f"# Runs on onnxruntime {version}, for seed {seed}.\ncompare values\n"

    def ops(self) -> list[str]:
        return sorted(self._custom) or self._schemas.ops()

    def signatures(self, op: str) -> list[Signature]:
        self._runs, self._varied = 0, Counter()
        self._signatures = self._schemas.signatures(self._pack, op) or [
            signature_from_examples(self._pack, self._custom[op])
        ]
        return self._signatures

    def starters(self, op: str) -> list[Node]:
        return [node for node in self._starters if node.op == op]

    def needs_contents(self, op: str, tensor: Tensor) -> bool:
        if op == truth.READS_TOKENS:
            return False
        shape = tensor.shape or ()
        count = math.prod(shape)
        if tensor.dtype in ("int32", "int64") or (tensor.dtype == "bool" and self._carries(op)):
            return count <= MAX_CONTENTS and (count > 0 or len(shape) == 1)
        if "(" in tensor.dtype or tensor.dtype == "string" or not model.is_numpy_type(tensor.dtype):
            return False
        return count == 1 or (tensor.dtype == "float32" and len(shape) == 1 and count <= MAX_SCALES)

    def _carries(self, op: str) -> bool:
        return self._pack == "onnx" and op in truth.CARRY_CONTENTS

    def ask(self, node: Node) -> Answer | None:
        if node.is_too_large:
            return Answer(False, "too large")
        signature = self._signature_of(node)
        if (objection := truth.objection(signature, node)) is not None:
            return Answer(False, objection)
        answer = self._run(node, declared=True)
        if answer is not None and answer.ok:
            self._runs += 1
            self._varied.update(_varying_outputs(answer))
        return answer

    def _run(self, node: Node, declared: bool) -> Answer | None:
        signature = self._signature_of(node)
        kinds = {name: signature.attrs[name].kind for name in node.attrs}
        outputs = node.outputs or signature.outputs
        return self._worker((node, kinds, outputs, self._opsets, declared))

    def rejections(self, nodes: Sequence[Node], tries: int, random: Random) -> list[Case]:
        if nodes:
            self.signatures(nodes[0].op)
        chosen = spoiling.some_children(nodes, self._spoiled, tries, random)
        return [(node, answer) for node in chosen if (answer := self._rejection(node))]

    def _spoiled(self, parent: Node) -> list[Node]:
        """Nothing unless the parent runs, for only then is the change what is refused."""
        for signature in self._signatures:
            draft = signature.adopt(parent)
            if parent.version is None:
                draft = draft.with_attr(VERSION, signature.attrs[VERSION].choices[-1])
            if VERSION not in draft.attrs:
                continue
            for start in (spoiling.without_data(signature, draft), draft):
                answer = self._run(signature.node(start), declared=False)
                if answer is not None and answer.ok:
                    return [signature.node(d) for d in spoiling.spoiled(signature, start)]
        return []

    def _rejection(self, node: Node) -> Answer | None:
        """The kernel must refuse: some nodes that fail the checks on loading run without them."""
        answer = None if truth.unclarity(node) else self._run(node, declared=False)
        if answer is None or answer.ok or not limits.is_binding(node, answer.text):
            return None
        return Answer(False, SOURCE_PLACE.sub("", answer.text), binding_words=False)

    def _signature_of(self, node: Node) -> Signature:
        return next(s for s in self._signatures if node.version in s.attrs[VERSION].choices)

    def _execute(self, request: Request) -> Answer:
        node = request[0]
        try:
            serialized = model.build(*request, DOMAINS.get(node.pack, node.pack))
        except (KeyError, OverflowError, TypeError, ValueError):
            return Answer(False, "cannot be written as a model")
        given = all(
            t is None or (t.data is not None and "float" not in t.dtype) for t in node.inputs
        )
        with_contents = self._carries(node.op) and (given or node.op in ("Shape", "Size"))
        return execution.execute(node, serialized, self._options, with_contents)

    def is_clear(self, node: Node, answer: Answer) -> bool:
        return answer.ok

    def confirm(self, node: Node, answer: Answer, random: Random) -> Case | None:
        """Where sizes depend on data, keeps only cases that give none and show that they do."""
        if not answer.ok:
            return (node, answer) if self._rejection(node) == answer else None
        varying = {at for at, n in self._varied.items() if n > DATA_DEPENDENT_SHARE * self._runs}
        if varying:
            node = node._replace(inputs=tuple(t and t._replace(data=None) for t in node.inputs))
        again = self.ask(node)
        if again is None or not again.ok or _varying_outputs(again) != varying:
            return None
        return (node, again) if varying or again == answer else None

    def close(self) -> None:
        self._worker.close()


def _varying_outputs(answer: Answer) -> set[int]:
    outputs = enumerate(answer.text.split(";"))
    return {at for at, text in outputs if "*" in text and text != "*" and "(" not in text}
