"""Claims, and the logs that claim_log.cpp writes of them.

A line `=TEXT` gives the next number, from 0, to a statement: a Python expression over the integers
x1, x2, ... Any other line is a claim: its kind, and the numbers of its goal and its premises.
"""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

SYMBOL = re.compile(r"x\d+")


@cache
def symbols_in(statement: str) -> frozenset[str]:
    return frozenset(SYMBOL.findall(statement))


@dataclass(frozen=True)
class Claim:
    """Wherever every premise is defined and true, so is the goal."""

    kind: str
    goal: str
    # The first is what was given with the question; the facts and the symbols' ranges follow.
    premises: tuple[str, ...]

    def symbols(self) -> list[str]:
        """From the oldest to the newest."""
        names = symbols_in(self.goal).union(*map(symbols_in, self.premises))
        return sorted(names, key=lambda name: int(name[1:]))

    def narrowed(self) -> "Claim":
        """A stronger claim, without the facts that bring in further symbols."""
        own = symbols_in(self.goal) | symbols_in(self.premises[0])
        return Claim(self.kind, self.goal, tuple(p for p in self.premises if symbols_in(p) <= own))

    def key(self) -> str:
        """The same for claims that differ only in the names of their symbols."""
        names: dict[str, str] = {}
        text = SYMBOL.sub(
            lambda found: names.setdefault(found[0], f"x{len(names)}"),
            "\n".join([self.goal, *self.premises]),
        )
        return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def read_log(path: Path) -> Iterator[Claim]:
    statements: list[str] = []
    with path.open() as lines:
        for line in lines:
            if line.startswith("="):
                statements.append(line[1:-1])
                continue
            kind, goal, *premises = line.split()
            yield Claim(kind, statements[int(goal)], tuple(statements[int(p)] for p in premises))
