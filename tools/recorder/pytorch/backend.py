"""Runs ATen ops on the CPU."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch

from recorder import spoiling
from recorder.case import Answer, Case, Node, RecorderError, Tensor
from recorder.pytorch import execution, schemas, truth
from recorder.signature import Signature
from recorder.worker import Worker

# A refusal for the data, the element types or the strides says nothing about shapes.
BESIDE_THE_POINT = re.compile(
    r"(?i)not implemented|dtype|scalar type|stride|contiguous|storage|memory|alloc|internal assert"
    r"|out of bounds|singular|positive.definite|converge|overflow"
)


class PyTorch:
    infers = False

    def __init__(self, libraries: Sequence[Path]) -> None:
        if libraries:
            raise RecorderError("only PyTorch's own ops are recorded; --library is for the others")
        torch.set_num_threads(1)  # A thread pool does not survive a fork.
        warnings.simplefilter("ignore")
        self._trying = Worker[Node, Answer](execution.try_once, timeout_seconds=5)
        self._settling = Worker[Node, Answer](execution.settle, timeout_seconds=20)
        self._signature = Signature("aten", "", [], {})
        # The meta kernels load much on first use, which each new worker would do again.
        execution.settle(Node("aten", "relu", {}, (Tensor((1,), dtype="float32"),)))

    def header(self, seed: int) -> str:
        version = torch.__version__.partition("+")[0]
        return f"# Runs on PyTorch {version} on the CPU, for seed {seed}.\ncompare values\n"

    def ops(self) -> list[str]:
        return [op for op in schemas.all_ops() if not truth.UNCHECKED.fullmatch(op)]

    def signatures(self, op: str) -> list[Signature]:
        """Inputs of one type soonest give a valid node, and mixed ones show promotion."""
        alike, mixed = (schemas.signature_of(op, mixes_types) for mixes_types in (False, True))
        assert alike is not None and mixed is not None
        self._signature = mixed
        return [alike, mixed] if len(mixed.attrs) > len(alike.attrs) else [alike]

    def starters(self, op: str) -> list[Node]:
        return []

    def needs_contents(self, op: str, tensor: Tensor) -> bool:
        return False

    def ask(self, node: Node) -> Answer | None:
        if node.is_too_large:
            return Answer(False, "too large")
        if (objection := truth.objection(self._signature, node)) is not None:
            return Answer(False, objection)
        return self._trying(node)

    def is_clear(self, node: Node, answer: Answer) -> bool:
        return answer.ok and truth.is_clear(node, answer.text)

    def confirm(self, node: Node, answer: Answer, random: Random) -> Case | None:
        if not answer.ok:
            return (node, answer) if self.ask(node) == answer else None
        settled = self._settling(node)
        return (node, settled) if settled is not None and self.is_clear(node, settled) else None

    def rejections(self, nodes: Sequence[Node], tries: int, random: Random) -> list[Case]:
        chosen = spoiling.some_children(nodes, self._spoiled, tries, random)
        asked = [(node, self.ask(node)) for node in chosen]
        return [
            (node, answer)
            for node, answer in asked
            if answer
            and not (answer.ok or answer.binding_words or BESIDE_THE_POINT.search(answer.text))
        ]

    def _spoiled(self, parent: Node) -> list[Node]:
        """Nothing unless the parent runs, for only then is the change what is refused."""
        signature = self.signatures(parent.op)[-1]
        draft = signature.adopt(parent)
        answer = self.ask(signature.node(draft))
        runs = answer is not None and answer.ok
        return [signature.node(child) for child in spoiling.spoiled(signature, draft) if runs]

    def close(self) -> None:
        self._trying.close()
        self._settling.close()
