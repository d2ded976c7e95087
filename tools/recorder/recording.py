"""Records one op: searches each of its versions, then chooses among the findings."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from recorder.backend import Backend
from recorder.case import Answer, Node
from recorder.search import Search
from recorder.selection import Finding, select

MAX_STARTERS = 40  # for one signature


class Recording(NamedTuple):
    cases: list[tuple[Node, Answer]]
    refusal: str  # the framework's first error, which tells most if nothing was valid


def record(
    backend: Backend, op: str, examples: Sequence[Node], seed: int, cases: int, effort: int = 1
) -> Recording:
    """An op's cases depend on the seed alone, not on the ops that are recorded with it."""
    random = Random(f"{seed} {op}")
    findings: list[Finding] = []
    refusal = ""
    signatures = backend.signatures(op)
    for signature in signatures:
        starters = random.sample(examples, min(len(examples), MAX_STARTERS)) + backend.starters(op)
        # What one version accepts is the best guess for the next.
        starters += [found.node for found in random.sample(findings, min(len(findings), 8))]
        breadth = 6 * len(signature.params) + 2 * len(signature.attrs)
        patience = effort * (15 + breadth + 2 * cases // len(signatures))
        if not backend.infers:  # runs accept far fewer drafts than shape functions do
            patience *= 2
        if findings:
            patience //= 3
        search = Search(backend, signature, random)
        findings += search.run(starters, patience)
        refusal = refusal or search.first_refusal
    return Recording(select(backend, findings, cases, random), refusal)
