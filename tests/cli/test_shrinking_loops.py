"""Loops that divide a size until it is small enough, held against their runs."""

import pytest
from conftest import Dimly
from test_model_files import report

PYRAMID = """g (float[h,w] x) => (float[] y, int64[] trips)
<int64[1] least = {{{least}}}, int64[1] first = {{{first}}}, int64 limit = {{{limit}}},
 int64[2] starts = {{{start},{start}}}, int64[2] ends = {{{end},{end}}},
 int64[2] axes = {{0,1}}, int64[2] steps = {{{step},{step}}}> {{
  height = Shape<end=1>(x)
  go = Greater(height, first)
  y, trips = Loop(limit, go, x)
  <body = b (int64 i, bool c, float[] s) => (bool d, float[] t, int64 j) {{
    t = Slice(s, starts, ends, axes, steps)
    left = Shape<end=1>(t)
    d = Greater(left, least)
    j = Identity(i)
  }}>
}}"""
USUAL = {"least": 4, "first": 4, "start": 0, "end": 2**63 - 1, "step": 2, "limit": 2**63 - 1}
HEIGHTS = [*range(70), 999, 1000, 1001, 4097, 10**6, 2**31 - 1]


def run(h, w, *, least, first, start, end, step, limit):
    trips = 0
    while trips < limit and h > (least if trips else first):
        h, w, trips = *(len(range(n)[start:end:step]) for n in (h, w)), trips + 1
    return [h, w, trips]


def sizes_of(dimly: Dimly, settings):
    found = report(dimly, PYRAMID.format(**settings))
    return found["tensors"]["y"]["shape"] + found["tensors"]["trips"]["shape"]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"least": 1, "first": 1},
        {"start": 1},
        {"step": 3},
        {"end": 1000},
        {"first": -1},
        {"first": 40, "end": 30},
    ],
)
def test_the_sizes_and_the_count_are_formulas(dimly: Dimly, changes) -> None:
    sizes = sizes_of(dimly, USUAL | changes)
    for h, w in [(h, w) for h in HEIGHTS for w in (0, 1, 37, 5000)]:
        assert [eval(size, {"h": h, "w": w}) for size in sizes] == run(h, w, **USUAL | changes)


@pytest.mark.parametrize("changes", [{"limit": 9}, {"least": 0}, {"start": 1, "step": 3}])
def test_other_loops_get_no_such_formula(dimly: Dimly, changes) -> None:
    assert sizes_of(dimly, USUAL | changes)[0].startswith("_")


def test_a_count_that_is_a_remainder_is_short_enough_to_follow(dimly: Dimly) -> None:
    model = """g (float[n] x) => (float[] y) <int64 three = {3}, bool go = {1}> {
      size = Size(x)
      trips = Mod(size, three)
      y = Loop(trips, go, x) <body = b (int64 i, bool c, float[] s) => (bool d, float[] t) {
        t = Concat<axis=0>(s, s)
        d = Identity(c)
      }>
    }"""
    [size] = report(dimly, model)["tensors"]["y"]["shape"]
    assert [eval(size, {"n": n}) for n in range(9)] == [n * 2 ** (n % 3) for n in range(9)]
