"""Judges claims, and remembers the verdicts from one run to the next."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from enum import Enum
from pathlib import Path

from audit.claims import Claim
from audit.enumeration import Point, Sampler, refutes, value_at
from audit.solver import solve

FIRST_POINTS = 4
ALL_POINTS = 2000


class Verdict(Enum):
    PROVED = "proved by Z3"
    ENUMERATED = "checked by enumeration"
    UNCHECKED = "unchecked"
    REFUTED = "refuted"


Finding = tuple[Verdict, Point | None]

# Many claims differ only in facts that they do not need.
narrow_proofs: dict[str, bool] = {}


def by_enumeration(claim: Claim, attempts: int) -> Finding:
    verdict = Verdict.UNCHECKED
    for point in Sampler(claim).points(attempts):
        if not value_at(claim.goal, point):
            return Verdict.REFUTED, point
        verdict = Verdict.ENUMERATED
    # The claim that premises contradict each other is borne out by finding no point.
    return Verdict.ENUMERATED if claim.goal == "False" else verdict, None


def holds_narrowly(claim: Claim) -> bool:
    narrow = claim.narrowed()
    if narrow == claim:
        return False
    key = narrow.key()
    if key not in narrow_proofs:
        narrow_proofs[key] = solve(narrow) is True
    return narrow_proofs[key]


def judge(claim: Claim) -> Finding:
    if holds_narrowly(claim):
        return Verdict.PROVED, None
    if (finding := by_enumeration(claim, FIRST_POINTS))[0] is Verdict.REFUTED:
        return finding
    answer = solve(claim)
    if answer is True:
        return Verdict.PROVED, None
    if answer is False:
        return by_enumeration(claim, ALL_POINTS)
    if not refutes(answer, claim):
        raise AssertionError(f"Z3 and Python disagree on {claim} at {answer}")
    return Verdict.REFUTED, answer


def cache_file(folder: Path) -> Path:
    """Verdicts hold only as long as the code that reached them stays the same."""
    modules = ["claims", "enumeration", "solver", "verdicts"]
    code = b"".join(Path(__file__).with_stem(module).read_bytes() for module in modules)
    return folder / f"verdicts-{hashlib.blake2b(code, digest_size=6).hexdigest()}.txt"


def judge_all(claims: dict[str, Claim], folder: Path) -> Iterator[tuple[str, Finding]]:
    """The finding for each key. Only claims that passed are remembered."""
    path = cache_file(folder)
    words = path.read_text().split() if path.exists() else []
    known = dict(zip(words[::2], words[1::2], strict=False))
    passed = {verdict.name: verdict for verdict in (Verdict.PROVED, Verdict.ENUMERATED)}
    new = [key for key in claims if known.get(key) not in passed]
    yield from ((key, (passed[known[key]], None)) for key in claims.keys() - new)
    with ProcessPoolExecutor() as pool, path.open("a") as file:
        findings = pool.map(judge, (claims[key] for key in new), chunksize=200)
        for key, finding in zip(new, findings, strict=True):
            if finding[0].name in passed:
                file.write(f"{key} {finding[0].name}\n")
            yield key, finding
