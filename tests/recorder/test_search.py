"""The search and its isolation, on a framework made for the purpose."""

import os
import time
import unittest
from random import Random

import support  # noqa: F401

from recorder.case import Answer, Node, Tensor
from recorder.recording import record
from recorder.signature import Attr, Param, Signature
from recorder.sketches import find_sketches
from recorder.worker import Worker


class Toy:
    """One op that wants [m,k], [k,n] and [n], and crashes on a size of 7."""

    infers = True

    def __init__(self, password: int | None = None) -> None:
        self._password = password

    def header(self, seed: int) -> str:
        return ""

    def ops(self) -> list[str]:
        return ["Dense"]

    def signatures(self, op: str) -> list[Signature]:
        params = [Param(name, dtype="float32") for name in ("x", "weights", "bias")]
        return [Signature("toy", op, params, {"key": Attr("key", "int", required=True)})]

    def starters(self, op: str) -> list[Node]:
        return []

    def needs_contents(self, op: str, tensor: Tensor) -> bool:
        return False

    def ask(self, node: Node) -> Answer | None:
        if self._password not in (None, node.attrs["key"]):
            return Answer(False, "refused")
        x, weights, bias = shapes = [(tensor and tensor.shape) or () for tensor in node.inputs]
        if any(7 in shape for shape in shapes):
            return None
        for shape, rank in zip(shapes, (2, 2, 1), strict=True):
            if len(shape) != rank:
                return Answer(False, f"must be rank {rank} but is rank {len(shape)}")
        for left, right in ((x[1], weights[0]), (weights[1], bias[0])):
            if left != right:
                return Answer(False, f"must be equal, but are {left} and {right}")
        return Answer(True, f"[{x[0]},{bias[0]}]")

    def is_clear(self, node: Node, answer: Answer) -> bool:
        return "-" not in answer.text

    def confirm(self, node: Node, answer: Answer, random: Random) -> tuple[Node, Answer] | None:
        return None if answer.text.startswith("[2,") else (node, answer)

    def close(self) -> None:
        pass


class SearchTest(unittest.TestCase):
    def test_finds_valid_nodes_and_some_errors(self) -> None:
        for seed in range(5):
            answers = [answer for _, answer in record(Toy(), "Dense", [], seed, 8).cases]
            self.assertGreaterEqual(sum(answer.ok for answer in answers), 4)
            self.assertIn(sum(not answer.ok for answer in answers), (1, 2, 3))

    def test_drops_unclear_and_unstable_answers(self) -> None:
        for _, answer in record(Toy(), "Dense", [], 1, 50).cases:
            self.assertNotRegex(answer.text, r"-|^\[2,")

    def test_the_seed_decides(self) -> None:
        first, same, other = (record(Toy(), "Dense", [], seed, 8) for seed in (1, 1, 2))
        self.assertEqual(first, same)
        self.assertNotEqual(first, other)

    def test_an_example_opens_what_guessing_cannot(self) -> None:
        inputs = (Tensor((3, 4)), Tensor((4, 5)), Tensor((5,)))
        example = Node("toy", "Dense", {"key": 4099}, inputs)
        alone = record(Toy(password=4099), "Dense", [], 1, 8)
        helped = record(Toy(password=4099), "Dense", [example], 1, 8)
        self.assertEqual(alone.refusal, "refused")
        self.assertFalse(any(answer.ok for _, answer in alone.cases))
        self.assertGreater(len({answer.text for _, answer in helped.cases if answer.ok}), 2)

    def test_documented_shapes(self) -> None:
        text = "In the range [0, 1], with shape (batch, 3 * size) or (batch or 1)"
        self.assertEqual(find_sketches(text), (("batch", "3*size"), ("batch",)))


def fragile(request: str) -> str:
    if request == "abort":
        os.abort()
    if request == "hang":
        time.sleep(60)
    return {"ping": "pong"}[request]


class WorkerTest(unittest.TestCase):
    def test_survives_a_crash_an_exception_and_a_hang(self) -> None:
        worker = Worker(fragile, timeout_seconds=1)
        self.addCleanup(worker.close)
        for request in ("abort", "raise", "hang"):
            self.assertIsNone(worker(request))
            self.assertEqual(worker("ping"), "pong")
