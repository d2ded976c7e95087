"""usage: ./dev audit [DIMLY ARGUMENTS...]

Records what the algebra and the prover conclude on all cases and models, or in the one command
given, and checks each claim independently. Exits 1 if any is refuted.
"""

import shlex
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from audit.claims import Claim
from audit.enumeration import Point
from audit.runs import all_commands, record
from audit.verdicts import Verdict, judge_all

MOST_SHOWN = 10


def gather(program: Path, commands: list[list[str]]) -> tuple[dict[str, Claim], dict[str, str]]:
    """The distinct claims by key, and for each a command that made it."""
    claims: dict[str, Claim] = {}
    sources: dict[str, str] = {}
    errors: list[str] = []
    with ProcessPoolExecutor() as pool:
        recordings = pool.map(partial(record, program), commands)
        for command, (found, error) in zip(commands, recordings, strict=True):
            errors += [error] if error else []
            claims |= found
            sources |= dict.fromkeys(found, shlex.join(command))
    if errors:
        print(f"{len(errors)} of {len(commands)} commands refused their input; the first said:")
        print(f"  {errors[0]}")
    return claims, sources


def show(verdict: Verdict, claim: Claim, point: Point | None, source: str) -> None:
    print(f"{verdict.value}: a {claim.kind} in `dimly {source}`\n  claim {claim.goal}")
    for premise in claim.premises:
        print(f"  given {premise}")
    if point is not None:
        print("  false at", ", ".join(f"{name}={value}" for name, value in point.items()))


def main(program: Path, arguments: list[str]) -> int:
    if arguments in (["-h"], ["--help"]):
        print(__doc__, end="")
        return 0
    claims, sources = gather(program, [arguments] if arguments else all_commands())
    counts: Counter[Verdict] = Counter()
    for key, (verdict, point) in judge_all(claims, program.parent):
        counts[verdict] += 1
        if verdict in (Verdict.REFUTED, Verdict.UNCHECKED) and counts[verdict] <= MOST_SHOWN:
            show(verdict, claims[key], point, sources[key])
    kinds = Counter(claim.kind for claim in claims.values())
    print(
        f"{len(claims):,} distinct claims",
        *(f"{n:,} {k}s" for k, n in kinds.most_common()),
        sep=", ",
    )
    print(*(f"{counts[verdict]:,} {verdict.value}" for verdict in Verdict), sep=", ")
    if not claims:
        print("Nothing was recorded, so nothing was audited.", file=sys.stderr)
        return 2
    return 1 if counts[Verdict.REFUTED] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
