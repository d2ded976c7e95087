"""The checks for a pipeline: `--static`, `--expect` and ranges in `--dim`."""

import itertools
import json
import random

import pytest
from conftest import Dimly
from test_cost import LAYER, value
from test_model_files import parse, report, save
from test_valid_sizes import POSITIONS, SKIP_CONNECTION

# Its rule is each test's own.
CUSTOM = parse(
    "g (float[a,b] x) => (float[] y) { y = com.example.Check(x) }", '"": 18, "com.example": 1'
)


def dims(*ranges):
    return [part for text in ranges for part in ("--dim", text)]


def with_rule(dimly: Dimly, statements, *ranges):
    rule = f"op Check(x: T) -> T {{ [a, b] -> [a] where {{ {statements} }} }}"
    dimly.write("r.shape", f"pack com.example\n{rule}")
    return report(dimly, CUSTOM, "--rules", "r.shape", *dims(*ranges))


def breach(found):
    """The sizes that are named as not valid, or None if all are."""
    return found["failed_checks"][0]["sizes"] if "failed_checks" in found else None


def test_static(dimly: Dimly):
    assert dimly("model", LAYER, "--static", *dims("batch=1", "seq=8")).returncode == 0
    result = dimly("model", LAYER, "--static", *dims("batch=1"))
    assert result.returncode == 1
    assert "'tokens' is int64[1,seq], which is not static" in result.stderr
    found = report(dimly, "g (float[4] x) => (int64[] y) { y = NonZero(x) }", "--static")
    assert [(f["check"], f["tensor"]) for f in found["failed_checks"]] == [("static", "y")]


@pytest.mark.parametrize(
    ("expected", "fault"),
    [
        ("logits=float32[batch,seq,50257]", None),
        ("logits=[?,seq,?]", None),
        ("logits=float32?", None),
        ("positions=[min(seq,1024),768]", None),
        ("length=int64[1]=[seq]", None),
        ("length=int64[1]=[batch]", "the contents differ"),
        ("logits=float16[batch,seq,50257]", "the element type differs"),
        ("logits=[batch,50257]", "the rank differs"),
        ("logits=[batch,batch,50257]", "size 1 is seq, not batch"),
        ("logits=[1,seq,50257]", "size 0 is batch, not 1"),
        ("logits=seq(?)", "another kind of value"),
        ("logit=?", "did you mean 'logits'?"),
    ],
)
def test_expect(dimly: Dimly, expected, fault):
    result = dimly("model", LAYER, "--expect", expected)
    assert result.returncode == (1 if fault else 0)
    assert (fault or "") in result.stderr


def test_expect_takes_the_given_sizes(dimly: Dimly):
    expected = ("--expect", "logits=[batch,seq,50257]")
    assert dimly("model", LAYER, *expected, *dims("batch=4")).returncode == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ["--expect", "logits"],
        dims("seq=9..1"),
        dims("seq=1.."),
        dims("seq=-1..4"),
        dims("seq=1..4:0"),
        dims("seq=1..99999999999999999999"),
        dims("sqe=1..4"),
        dims("seq=1..4", "seq=2"),
        dims("seq=1..4", "seq=1..8"),
        ["--html", LAYER],
        ["--html", "a", "-o", "a"],
        ["--html", "missing/page.html"],
    ],
)
def test_bad_usage(dimly: Dimly, arguments):
    assert dimly("model", LAYER, *arguments).returncode == 2


def test_a_range_names_its_first_size_that_is_not_valid(dimly: Dimly):
    result = dimly("model", LAYER, *dims("seq=1..1000000000000"))
    assert result.returncode == 1
    assert "seq=1025 is not valid: the constraint seq <= 1024 does not hold" in result.stderr
    assert "node 'placed' (onnx.Add)" in result.stderr


def test_a_valid_range_gives_the_worst_cost(dimly: Dimly):
    def cost(*sizes):
        return json.loads(dimly("model", LAYER, "--json", "--cost", *dims(*sizes)).stdout)["cost"]

    for batch, top in [(["batch=1..8"], ["batch=8"]), ([], [])]:
        worst, there = cost("seq=1..1024", *batch), cost("seq=1024", *top)
        assert worst["worst_at"]["flops"]["seq"] == 1024
        assert (worst["flops"], worst["peak_bytes"]) == (there["flops"], there["peak_bytes"])


def test_a_pattern_of_sizes(dimly: Dimly):
    assert breach(report(dimly, SKIP_CONNECTION, *dims("h=4..4096"))) == {"h": 5}
    assert breach(report(dimly, SKIP_CONNECTION, *dims("h=4..4000000000000:4"))) is None


def test_sizes_that_limit_each_other(dimly: Dimly):
    assert breach(report(dimly, POSITIONS, *dims("seq=1..32", "past=0..32"))) is None
    sizes = breach(report(dimly, POSITIONS, *dims("seq=1..33", "past=0..32")))
    assert sizes == {"seq": 33, "past": 32}
    assert breach(report(dimly, POSITIONS, *dims("seq=1..100"))) == {"seq": 65}
    result = dimly("model", "m.onnx", *dims("seq=1..64"))
    assert result.returncode == 0
    assert "is valid, provided that " in result.stdout
    assert "past + seq <= 64\ncost at its worst" in result.stdout


@pytest.mark.parametrize(
    ("condition", "ranges", "sizes"),
    [
        ("a != 777777777", ["a=0..1000000000"], {"a": 777777777}),
        ("a % 1009 != 1008", ["a=0..1000000000"], {"a": 1008}),
        ("a != 3 * b + 999999", ["a=0..999999", "b=0..999999"], {"a": 999999, "b": 0}),
        ("a * b != 1009 * 1013", ["a=2..2000", "b=1012..2000"], {"a": 1009, "b": 1013}),
        ("a * b >= a + b - 1", ["a=1..1000000000", "b=1..1000000000"], None),
        ("(a + b) % 32 != 5", ["a=0..1000000000:2", "b=0..1000000000:4"], None),
        ("(a // 32) * (b // 32) >= 4", ["a=64..100000000", "b=64..100000000"], None),
        ("a % 2 == 0 or a < 2 ** 31", ["a=1..9999999999"], {"a": 2**31 + 1}),
    ],
)
def test_large_ranges(dimly: Dimly, condition, ranges, sizes):
    assert breach(with_rule(dimly, f"require {condition}", *ranges)) == sizes


def test_what_cannot_be_decided_does_not_pass(dimly: Dimly):
    found = with_rule(dimly, "require a * a != 2 * b * b", "a=1..100000000", "b=1..100000000")
    assert found["failed_checks"][0]["message"].startswith("cannot tell whether")


def test_sizes_at_which_an_assumption_is_false_are_tried(dimly: Dimly):
    rule = "if not assume a != 7: require b < 50"
    assert breach(with_rule(dimly, rule, "a=1..1000", "b=1..49")) is None
    assert breach(with_rule(dimly, rule, "a=1..1000", "b=1..1000")) == {"a": 7, "b": 50}


def formula(dice: random.Random, depth=2):
    if depth == 0:
        return dice.choice(["a", "b", str(dice.randrange(9))])
    form = dice.choice(["({} + {})", "({} - {})", "({} * {})", "min({}, {})", "max({}, {})"])
    rounding = dice.choice(["", " // 2", " // 3", " % 4", " % 7"])
    return f"({form.format(formula(dice, depth - 1), formula(dice, depth - 1))}{rounding})"


@pytest.mark.parametrize("seed", range(40))
def test_ranges_against_trying_every_size(dimly: Dimly, seed):
    dice = random.Random(seed)
    spans = [range(dice.randrange(9), dice.randrange(9, 40), dice.choice([1, 1, 3])) for _ in "ab"]
    ranges = [f"{name}={s[0]}..{s[-1]}:{s.step}" for name, s in zip("ab", spans, strict=True)]
    points = [{"a": a, "b": b} for a, b in itertools.product(*spans)]
    size, work = formula(dice), f"max({formula(dice)}, 0)"
    least = min(value(size, **at) for at in points)

    found = with_rule(dimly, f"require {size} >= {least}\n flops {work}", *ranges)
    assert breach(found) is None
    assert found["cost"]["flops"] == max(value(work, **at) for at in points)
    assert value(work, **found["cost"]["worst_at"]["flops"]) == found["cost"]["flops"]

    sizes = breach(with_rule(dimly, f"require {size} != {least}", *ranges))
    assert sizes in points
    assert value(size, **sizes) == least


def test_a_worst_that_is_only_a_bound_says_so(dimly: Dimly):
    found = with_rule(dimly, "flops (a % 5) * b + a", "a=1..12")["cost"]
    assert found["worst_at"]["flops"] is None
    assert all(value(found["flops"], b=b) >= a % 5 * b + a for a in range(1, 13) for b in range(9))
    assert "at most" in dimly("model", "m.onnx", "--rules", "r.shape", *dims("a=1..12")).stdout


def test_a_range_says_when_rules_are_missing(dimly: Dimly):
    save(dimly, CUSTOM)
    assert "as far as the model has rules" in dimly("model", "m.onnx", *dims("a=1..9")).stdout
