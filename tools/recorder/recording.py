"""Records one op: searches each of its versions, then chooses among the findings."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from recorder.backend import Backend
from recorder.case import Case, Node
from recorder.dice import at_most
from recorder.search import Search
from recorder.selection import Finding, behaviour, select

MAX_STARTERS = 40  # for one signature
TRIES_PER_REJECTION = 20  # most changes leave a node valid, or are refused in the same words


class Recording(NamedTuple):
    cases: list[Case]
    refusal: str  # the framework's first error, which tells most if nothing was valid


def record(
    backend: Backend, op: str, examples: Sequence[Node], seed: int, cases: int, effort: int = 1
) -> Recording:
    """An op's cases depend on the seed alone, not on the ops that are recorded with it."""
    random = Random(f"{seed} {op}")
    findings, refusal = _search(backend, op, examples, random, cases, effort)
    return Recording(select(backend, findings, cases, random), refusal)


def record_rejections(
    backend: Backend, op: str, examples: Sequence[Node], seed: int, cases: int, effort: int = 1
) -> Recording:
    """Errors only. A runtime needs no search for them if it is given valid nodes to spoil."""
    random = Random(f"{seed} {op}")
    findings: list[Finding] = []
    if backend.infers or not examples:
        findings, _ = _search(backend, op, examples, random, cases, effort)
        examples = [found.node for found in findings if found.answer.ok]
    for node, answer in backend.rejections(examples, TRIES_PER_REJECTION * cases * effort, random):
        findings.append(Finding(node, answer, behaviour(answer)))
    return Recording(select(backend, findings, cases, random, only_errors=True), "")


def _search(
    backend: Backend, op: str, examples: Sequence[Node], random: Random, cases: int, effort: int
) -> tuple[list[Finding], str]:
    """What was found in all versions, and the first refusal."""
    findings: list[Finding] = []
    refusal = ""
    signatures = backend.signatures(op)
    for signature in signatures:
        starters = at_most(MAX_STARTERS, examples, random) + backend.starters(op)
        # What one version accepts is the best guess for the next.
        starters += [found.node for found in at_most(8, findings, random)]
        breadth = 6 * len(signature.params) + 2 * len(signature.attrs)
        patience = effort * (15 + breadth + 2 * cases // len(signatures))
        if not backend.infers:  # runs accept far fewer drafts than shape functions do
            patience *= 2
        if findings:
            patience //= 3
        search = Search(backend, signature, random)
        findings += search.run(starters, patience)
        refusal = refusal or search.first_refusal
    return findings, refusal
