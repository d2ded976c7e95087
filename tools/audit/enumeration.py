"""Tries claims at small, edge and large sizes, in Python's integers, which never overflow."""

import random
import re
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType

from audit.claims import Claim, symbols_in

Point = dict[str, int]

SMALL = range(10)
EDGES = [2**power + step for power in (12, 24, 31, 48, 62, 63) for step in (-2, -1, 0, 1)]
NUMBER = re.compile(r"(?<![x\d])\d+")
DEFINITION = re.compile(r"(x\d+) == (.*)")
FUNCTIONS = {"__builtins__": {"min": min, "max": max}}
# Values tried for one symbol before the point is given up.
TRIES = 12


@lru_cache(maxsize=1 << 16)
def compiled(text: str) -> CodeType:
    return compile(text, "<claim>", "eval")


def value_at(text: str, point: Point) -> int | None:
    """None where it divides by zero."""
    try:
        return int(eval(compiled(text), FUNCTIONS, point))
    except ZeroDivisionError:
        return None


def refutes(point: Point, claim: Claim) -> bool:
    return not value_at(claim.goal, point) and all(value_at(p, point) for p in claim.premises)


class Sampler:
    """Finds points that meet a claim's premises, choosing for one symbol after another."""

    def __init__(self, claim: Claim) -> None:
        self.dice = random.Random(0)
        self.numbers = sorted(set(map(int, NUMBER.findall(claim.goal + " ".join(claim.premises)))))
        # Each premise is tested as soon as its last symbol has a value.
        self.tests: dict[str, list[str]] = {symbol: [] for symbol in claim.symbols()}
        for premise in filter(symbols_in, claim.premises):
            self.tests[max(symbols_in(premise), key=lambda name: int(name[1:]))].append(premise)

    def points(self, attempts: int) -> Iterator[Point]:
        for _ in range(attempts):
            point: Point = {}
            if all(self.choose(symbol, point) for symbol in self.tests):
                yield point

    def choose(self, symbol: str, point: Point) -> bool:
        for value in self.candidates(symbol, point):
            point[symbol] = value
            if all(value_at(premise, point) for premise in self.tests[symbol]):
                return True
        return False

    def candidates(self, symbol: str, point: Point) -> Iterator[int]:
        for premise in self.tests[symbol]:
            found = DEFINITION.fullmatch(premise)
            if found and found[1] == symbol and symbol not in symbols_in(found[2]):
                yield value_at(found[2], point) or 0
        for _ in range(TRIES):
            yield self.any_value(point)

    def any_value(self, point: Point) -> int:
        pick = self.dice.choice
        match self.dice.randrange(8):
            case 0:
                return pick(EDGES)
            case 1:
                return self.dice.getrandbits(pick([6, 10, 20, 40]))
            case 2 | 3:
                return pick(self.numbers) * pick([1, 1, 2, 3, 32, -1]) + pick([0, 0, -1, 1])
            case 4 if point:
                return pick(list(point.values())) * pick([1, 1, 2, 3]) + pick([0, -1, 1])
            case _:
                return pick(SMALL)
