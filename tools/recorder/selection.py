"""Chooses, from all that a search found, a few cases that differ as much as they can."""

import re
from collections.abc import Hashable, Iterator
from random import Random
from typing import NamedTuple

from recorder.backend import Backend
from recorder.case import UNKNOWN, Answer, Case, DType, Node, Tensor, Value
from recorder.dice import at_most

ERROR_SHARE = 0.2
CANDIDATES = 6  # weighed for each case that is wanted
SIZE = re.compile(r"(?<![\w])-?\d+(\.\d+)?")
TYPE = re.compile(r"\b(?!in\d|d\d)[a-z]\w+(?=[\[?*])")
CONTENTS = re.compile(r"=[^;]*")
BRACKETED = re.compile(r"\[[^\]]*\]|'[^']*'")

Features = dict[Hashable, float]


class Finding(NamedTuple):
    node: Node
    answer: Answer
    behaviour: str


def behaviour(answer: Answer) -> str:
    """The answer without its particular sizes and types."""
    if answer.ok:
        return TYPE.sub("", SIZE.sub("n", CONTENTS.sub("=", answer.text)))
    return SIZE.sub("n", BRACKETED.sub("", answer.text))


def _gist(value: Value) -> Hashable:
    if isinstance(value, list):
        return min(len(value), 4), any(type(item) is int and item < 0 for item in value)
    if isinstance(value, int):
        return max(-1, min(value, 2))
    return value if isinstance(value, str) else None


def _is_telling(value: Value) -> bool:
    """Whether an attribute's value is of a kind that may well bear on sizes."""
    if isinstance(value, list):
        return any(map(_is_telling, value))
    return not isinstance(value, float | DType) and value != "a"


def _input_features(index: int, tensor: Tensor, weight: float) -> Features:
    shape = tensor.shape or ()
    traits = {
        ("rank", None if tensor.shape is None else len(shape)): 0.6,
        ("shape", tensor.shape): 1.5,
        ("known", tensor.known): 1.0,
        ("partly known", UNKNOWN in shape): 0.5,
        ("contents", tensor.data is not None): 1.5,
        ("held", len(tensor.held)): 1.5,
        ("empty", 0 in shape): 0.3,
        ("one", 1 in shape): 0.3,
    }
    return {(index, trait): value * weight for trait, value in traits.items()}


def _features(finding: Finding) -> Features:
    node, text = finding.node, finding.answer.text
    features: Features = {finding.behaviour: 4.0, ("version", node.version): 2.0}
    features["outputs", node.outputs] = 2.0
    if finding.answer.ok:
        # A computed size tests a rule far better than an unknown one.
        computed = finding.behaviour.count("n,") + finding.behaviour.count("n]")
        constants = sum(t is not None and t.data is not None for t in node.inputs)
        features["sizes", finding.behaviour] = min(computed, 2) + min(constants, 3)
        features["sharp", all(t is None or t.known for t in node.inputs), "?" in text] = 2.0
        features["varied", text] = 0.4 * len(set(re.findall(r"\b[2-9]\d*", text)))
    if node.pack == "aten":  # There the inputs' types may differ, and promote.
        tensors = [item for tensor in node.inputs if tensor for item in tensor.held or (tensor,)]
        types = tuple(dict.fromkeys(tensor.dtype for tensor in tensors))
        features["types", types] = 0.5 + 3.0 * (len(types) > 1)
    crowd = (1 + len(node.attrs)) ** 0.3
    for name, value in node.attrs.items():
        if isinstance(value, list) and _is_telling(value):
            features["value", name, str(value)] = 1.5 / crowd
        features["attr", name, _gist(value)] = (1.5 if _is_telling(value) else 0.3) / crowd
    for index, tensor in enumerate(node.inputs):
        if tensor is not None:
            features["given", index] = 0.5
            features.update(_input_features(index, tensor, 1 / len(node.inputs)))
    return features


def _most_novel_first(findings: list[Finding], count: int, random: Random) -> Iterator[Finding]:
    groups: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        node = finding.node
        sharp = all(tensor is None or tensor.known for tensor in node.inputs)
        groups.setdefault((finding.behaviour, node.version, sharp), []).append(finding)
    share = max(CANDIDATES * count // max(len(groups), 1), 2)
    chosen = [f for group in groups.values() for f in at_most(share, group, random)]
    random.shuffle(chosen)
    candidates = [(finding, _features(finding)) for finding in chosen]
    while candidates:
        best = max(range(len(candidates)), key=lambda at: sum(candidates[at][1].values()))
        finding, shown = candidates.pop(best)
        if not shown:
            return
        yield finding
        for _, features in candidates:
            for feature in shown.keys() & features.keys():
                del features[feature]


def select(
    backend: Backend, findings: list[Finding], count: int, random: Random, only_errors: bool = False
) -> list[Case]:
    def confirmed(ok: bool, wanted: int) -> list[Case]:
        cases: list[Case] = []
        ranked = _most_novel_first([f for f in findings if f.answer.ok == ok], count, random)
        while len(cases) < wanted and (finding := next(ranked, None)):
            if case := backend.confirm(finding.node, finding.answer, random):
                cases.append(case)
        return cases

    if only_errors:
        return confirmed(False, count)
    # Many ops refuse nothing, so those that do get more than the overall share.
    errors = confirmed(False, min(int(count * ERROR_SHARE * 1.4 + random.random()), count - 1))
    return confirmed(True, count - len(errors)) + errors or confirmed(False, 1)
