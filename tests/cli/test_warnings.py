"""Rules that load, and most likely do not mean what they say. `‸` marks each warning's place."""

import re

import pytest
from conftest import Dimly

# By a part of the message.
WARNED = {
    "dropped at the end of each turn": [
        "fn f(s) { total = 1\n for d in s: ‸total = total * d\n return total }",
        "fn f(s) { last = 0\n for d in s { if d > 1: ‸last = d }\n return last }",
        "fn f(s, a, b) { for d in s: ‸a, ‸b = [b, a + d]\n return a }",
        "fn f(s) { before = 0\n for d in s { require d > before\n ‸before = d } }",
        "fn f(rows) { for row in rows { n = 0\n for d in row: ‸n = d\n require n > 0 } }",
        "op A { s -> s where { for d in [1, 2]: ‸s = s + [d] } }",
    ],
    "is already bound": [
        "op A { [a, b] -> [a, b] where { [‸a, ‸b] = [b, a] } }",
        "op A { [h, w] -> [h, w] where { [‸h, ‸w] = [d // 2 for d in [h, w]] } }",
        "op A { [h, w] -> [h, w] where { [h, ‸w] = [h, 2 * w] } }",
        "fn f(h, w) = [h, 2 * w]\nop A { [h, w] -> [h, w] where { [‸h, ‸w] = f(h, w) } }",
        "fn f(s) { [first, *‸s] = s\n return [*s, first] }",
    ],
    "is also an attribute": [
        "op A { attr dim = 0\n [b, ‸dim] -> [b] }",
        "op A { attr size: [int]\n s -> size where { [n, *‸size] = s } }",
        "op A(x: T) -> T { [B, ‸T, D] -> [B, D] }",
        "op A(xs: N * T) -> T { [‸N, C]... -> [C] }",
        "op A { [inputs, ‸outputs] -> [inputs] }",
    ],
    "did you mean 'float32'?": [
        "op A(x: ‸Flaot32) { ? -> }",
        "op A(x: seq(‸float_32)) { ? -> }",
        "op A(x) -> ‸Float { s -> s }",
    ],
    "did you mean 'int64'?": ["op A(x: ‸Int64) { ? -> }", "op A(x: ‸Long) { ? -> }"],
    "add 'use onnx'": ["op A(x: ‸Floats) { ? -> }", "pack my\nop A(x: ‸Flaots) { ? -> }"],
    "did you mean the set 'Floats'?": ["use onnx\nop A(x: ‸Flots) { ? -> }"],
    "declare the set": ["op A(x: ‸Decimals) { ? -> }"],
    "did you mean 'Tvalue'?": ["op A(x: Tvalue) -> ‸Tvaleu { s -> s }"],
    "is used only here": [
        "op A { [b, hidden]; [‸hiden, k] -> [b, hidden, k] }",
        "op A { [b, hidden]; [‸hiden, k] -> [b, k] }",
        "op A { [‸btach, n]; [batch] -> [batch, n] }",
        "op A { [channels]; [‸channel] -> [channels] }",
        "op A { [head_size]; [‸headsize] -> [head_size] }",
        "fn f(total) { if total < 0: ‸totl = 0\n return total }",
    ],
    "each take half of the inputs": ["op A(a: T..., ‸b: T...) { ...; ... -> }"],
    "is never read": [
        "op A { attr ‸axis = 0\n s -> s }",
        "op A { attr ‸axis = 0\n let axis = 1\n s -> [s[axis]] }",
        "op A { attr ‸axis = 0\n s -> [axis for axis in s] }",
        "fn f(axis) = axis\nop A { attr ‸axis = 0\n s -> [f(axis = 1)] }",
    ],
    "write // to round down": [
        "op A { [n] -> [n ‸/ 2] }",
        "op A { [n] -> int64[(n + 1) ‸/ 2 + 1] }",
        "op A { [n] -> [max(half, 1)] where { half = n ‸/ 2 } }",
        "op A { s -> s[:1] + [d ‸/ 2 for d in s[1:]] }",
        "op A { [n]; [(n ‸/ 2)] -> [n] }",
        "op A { [n] -> [half(n)] }\nfn half(n) = n ‸/ 2",
    ],
    "makes a size a float": [
        "op A { [n] -> [n * ‸0.5] }",
        "op A { attr ‸scale = 2.0\n [n] -> [n * scale] }",
    ],
}
QUIET = [
    "fn f(shapes, s) { require len(s) > 0\n for x in shapes { s = x[1:]\n require len(s) > 0 } }",
    "fn f(s) = fold(total * d for d in s from total = 1)",
    "op A { [a, b] -> [a, b] where { a, b = [b, a] } }",
    "op A { [n]; s -> [n, k] where { [n, k] = s } }",
    "fn f(s, n) = [n, s[0] // n]\nop A { [n]; s -> [d] where { [n, d] = f(s, n) } }",
    "op A { attr size = 0\n [b, (size)] -> [b] }",
    "op A(x: T, i: Tidx, j: Tindices) -> out_type { s; ?; ? -> s }",
    "op A(x: T1, y: T2, a: Tinput, b: Tfilter) -> Tout { s; ?; ?; ? -> s }",
    "op A(x: Floats) { type Floats: float32 | float64\n ? -> }",
    "pack onnx.ml\nop A(x: Floats) { ? -> }",
    "op A { [q_len, size1, outh, rows]; [k_len, size2, outw, cols] -> [q_len, size1, outh] }",
    "op A { [size, *sizes] -> sizes }",
    'op A(x: T) -> T { attr T = float32, mode: "a" | "b" = "a", late@7 = 0\n s -> s }',
    'op A { attr axis = 0\n s -> s where { require len(s) > 0 else "no {axis}" } }',
    "op A { [n] -> [ceil(n / 2), n // 2, 1 if n / 2 > 1 else 2] }",
    "op A { [n] -> [1] = [n / 2] }",
    "op A { [n] -> [half] where { half = n / 2\n half = floor(half) } }",
]


@pytest.mark.parametrize("words", WARNED)
def test_each_warning_has_its_place_and_its_mend(dimly: Dimly, words: str) -> None:
    for marked in WARNED[words]:
        dimly.write("a.shape", marked.replace("‸", ""))
        result = dimly("check", "a.shape")
        expected = [
            (str(number), str(mark.start() - earlier + 1))
            for number, line in enumerate(marked.split("\n"), 1)
            for earlier, mark in enumerate(re.finditer("‸", line))
        ]
        found = re.findall(r"^a\.shape:(\d+):(\d+): warning: (.*)", result.stderr, re.MULTILINE)
        assert ([each[:2] for each in found], result.returncode) == (expected, 0), marked
        assert all(words in each[2] for each in found), marked


@pytest.mark.parametrize("rules", QUIET)
def test_what_is_meant_passes(dimly: Dimly, rules: str) -> None:
    dimly.write("a.shape", rules)
    result = dimly("check", "--strict", "a.shape")
    assert (result.stderr, result.stdout, result.returncode) == ("", "1 file checked\n", 0)


def test_only_a_strict_check_fails(dimly: Dimly) -> None:
    dimly.write("a.shape", "op A {\n  attr axis = 0\n  s -> s\n}\n")
    result = dimly("check", "--strict", "a.shape")
    assert (result.stdout, result.returncode) == ("1 file checked, 1 warning\n", 1)
    assert result.stderr == (
        "a.shape:2:8: warning: the attribute 'axis' is never read; "
        "if it cannot affect a shape, write 'ignore axis'\n"
        "    attr axis = 0\n"
        "         ^\n"
    )
    result = dimly("infer", "--rules", "a.shape", "A", "[2]")
    assert (result.stdout, result.stderr) == ("[2]\n", "")


@pytest.mark.parametrize(
    ("attribute", "complaint"),
    [
        ("seed=1", ""),
        ("keep_dim=true", ""),
        ("keepdims=true", "has no attribute 'keepdims'; did you mean 'keep_dims'?"),
        ("x=1", "has no attribute 'x'"),
        ("late=1", "only from version 7"),
    ],
)
def test_ignoring_the_rest_still_catches_slips(
    dimly: Dimly, attribute: str, complaint: str
) -> None:
    body = "attr keep_dims = false, late@7 = 0\n ignore keep_dim\n s -> s if keep_dims else []"
    dimly.write("a.shape", f"ignore *\nop A(x) -> any {{ {body} }}")
    result = dimly("infer", "--rules", "a.shape", f"A@6({attribute})", "[2]")
    assert (result.returncode, complaint in result.stderr) == (2 if complaint else 0, True)
