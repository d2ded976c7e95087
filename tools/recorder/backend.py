"""What the search needs from a framework."""

from collections.abc import Sequence
from random import Random
from typing import Protocol

from recorder.case import Answer, Case, Node, Tensor
from recorder.signature import Signature


class Backend(Protocol):
    # True for shape functions, which take unknown sizes and whose every error is worth recording.
    # False for real runs.
    infers: bool

    def header(self, seed: int) -> str:
        """The first lines of a recorded file."""

    def ops(self) -> list[str]:
        """The ops that can be recorded; those of the custom-op libraries, if there are any."""

    def signatures(self, op: str) -> list[Signature]:
        """One for each version of the op, the newest first."""

    def starters(self, op: str) -> list[Node]:
        """Valid nodes of an op that the search would hardly find alone."""

    def needs_contents(self, op: str, tensor: Tensor) -> bool:
        """Whether the input must have contents for the answer to mean anything."""

    def ask(self, node: Node) -> Answer | None:
        """None if the framework crashed."""

    def is_clear(self, node: Node, answer: Answer) -> bool:
        """Whether a rule can be held to this answer."""

    def confirm(self, node: Node, answer: Answer, random: Random) -> Case | None:
        """The case as it is to be written, or None if asking again shows it to be unstable."""

    def rejections(self, nodes: Sequence[Node], tries: int, random: Random) -> list[Case]:
        """Refusals that a search does not find by itself, made from nodes that are valid."""

    def close(self) -> None:
        """Ends the processes that the back end started."""
