"""At which sizes `dimly model` says that a model runs."""

import pytest
from conftest import Dimly
from test_model_files import kinds, report, shape

SKIP_CONNECTION = """
g (float[1,1,h] x) => (float[] y) <float[1,1,4] k = {1,1,1,1}> {
  small = AveragePool<kernel_shape=[4], strides=[4], ceil_mode=1>(x)
  large = ConvTranspose<strides=[4]>(small, k)
  y = Concat<axis=1>(x, large)
}"""

POSITIONS = """
g (float[b,seq] x, float[b,past] cache, float[64,8] table) => (float[] y)
<int64 one = {1}, int64[1] front = {0}, int64[2] twice = {2,1}> {
  xs = Shape(x)
  caches = Shape(cache)
  count = Gather(xs, one)
  first = Gather(caches, one)
  last = Add(first, count)
  positions = Range(first, last, one)
  row = Unsqueeze(positions, front)
  rows = Tile(row, twice)
  y = Gather(table, rows)
}"""

# `mask[rows[:, None], columns]`, as PyTorch exports it.
COORDINATES = """
g (float[b,seq] x, float[n,length] mask) => (float[] y)
<int64 zero = {0}, int64 one = {1}, int64[1] last = {-1}> {
  xs = Shape(x)
  height = Gather(xs, zero)
  width = Gather(xs, one)
  down = Range(zero, height, one)
  along = Range(zero, width, one)
  column = Unsqueeze(down, last)
  rows = Expand(column, xs)
  columns = Expand(along, xs)
  first = Unsqueeze(rows, last)
  second = Unsqueeze(columns, last)
  pairs = Concat<axis=-1>(first, second)
  y = GatherND(mask, pairs)
}"""

# A range, as exporters made one before opset 11.
POSITIONS_OF_ONES = """
g (float[seq] x, float[512,8] table) => (float[] y) <int64[1] last = {1}> {
  length = Shape(x)
  ones = ConstantOfShape<value=int64[1] {1}>(length)
  row = NonZero(ones)
  column = Transpose<perm=[1,0]>(row)
  positions = Squeeze(column, last)
  y = Gather(table, positions)
}"""

OPTIONAL_SQUEEZE = """
g (float[n,4,t] x) => (float[] y) <int64[1] one = {1}, int64[1] last = {2}> {
  length = Shape<start=2>(x)
  single = Equal(length, one)
  kept = If(single) <
    then_branch = a () => (float[] p) { p = Squeeze(x, last) },
    else_branch = b () => (float[] q) { q = Identity(x) }>
  y = Transpose<perm=%s>(kept)
}"""


def admits(found, **sizes):
    return all(eval(constraint, {}, sizes) for constraint in found["constraints"])


def test_a_broadcast_is_a_constraint(dimly: Dimly) -> None:
    found = report(dimly, "g (float[a] x, float[b] z) => (float[] y) { y = Add(x, z) }")
    pairs = [(3, 3), (1, 5), (5, 1), (0, 1), (2, 3), (0, 2)]
    assert [admits(found, a=a, b=b) for a, b in pairs] == [True] * 4 + [False] * 2


def test_a_periodic_constraint_is_short_and_simplifies_the_sizes(dimly: Dimly) -> None:
    found = report(dimly, SKIP_CONNECTION)
    assert "h % 4 == 0" in found["constraints"]
    assert found["tensors"]["large"]["shape"] == [1, 1, "h"]


def test_positions_must_lie_in_their_table(dimly: Dimly) -> None:
    found = report(dimly, POSITIONS)
    assert admits(found, b=8, past=60, seq=4)
    assert not admits(found, b=8, past=60, seq=5)


@pytest.mark.parametrize(
    ("b", "seq", "n", "length", "runs"),
    [
        (8, 4096, 8, 4096, True),
        (8, 4096, 8, 4095, False),
        (8, 20, 7, 20, False),
        (2, 3, 1, 3, False),
        (1, 1, 2, 5, True),
        (0, 9, 0, 3, True),
    ],
)
def test_each_coordinate_must_lie_on_its_axis(dimly: Dimly, b, seq, n, length, runs) -> None:
    sizes = {"b": b, "seq": seq, "n": n, "length": length}
    assert admits(report(dimly, COORDINATES), **sizes) == runs
    fixed = report(dimly, COORDINATES, *(f"--dim={name}={size}" for name, size in sizes.items()))
    assert ("failed" not in kinds(fixed)) == runs


def test_the_positions_of_ones_are_a_range(dimly: Dimly) -> None:
    assert report(dimly, POSITIONS_OF_ONES)["constraints"] == ["seq <= 512"]


def test_a_part_of_a_range_keeps_its_ends(dimly: Dimly) -> None:
    model = """g (float[seq] x, float[512,8] table) => (float[] y)
    <int64 zero = {0}, int64 one = {1}, int64[1] front = {0}, int64[2] starts = {0,2},
     int64[2] ends = {1,-3}> {
      length = Size(x)
      all = Range(zero, length, one)
      row = Unsqueeze(all, front)
      inner = Slice(row, starts, ends)
      y = Gather(table, inner)
    }"""
    assert report(dimly, model)["constraints"] == ["seq <= 515"]


@pytest.mark.parametrize(
    ("node", "constraint"),
    [
        ("Neg(all)", "seq <= 513"),
        ("Div(all, four)", "seq <= 2048"),
        ("Max(four, all)", "seq <= 512"),
        ("Min(all, far)", "seq <= 512"),
        ("Clip(all, four, far)", "seq <= 512"),
        ("Clip(all, one, four)", None),
        ("Concat<axis=0>(start, all)", "seq <= 512"),
    ],
)
def test_a_range_keeps_its_ends_through_what_keeps_order(dimly: Dimly, node, constraint) -> None:
    model = """g (float[seq] x, float[512,8] table) => (float[] y)
    <int64 zero = {0}, int64 one = {1}, int64 four = {4}, int64 far = {600}, int64[1] start = {7}> {
      length = Size(x)
      all = Range(zero, length, one)
      moved = %s
      y = Gather(table, moved)
    }"""
    assert report(dimly, model % node)["constraints"] == ([constraint] if constraint else [])


def test_stages_with_excuses_of_their_own_share_one_line(dimly: Dimly) -> None:
    stage = """
      pooled{1} = MaxPool<kernel_shape=[2,2], strides=[2,2]>(x{0})
      strided{1} = MaxPool<kernel_shape=[1,1], strides=[2,2]>(x{0})
      x{1} = Concat<axis=1>(pooled{1}, strided{1})"""
    stages = "".join(stage.format(at, at + 1) for at in range(4))
    found = report(dimly, f"g (float[1,1,h,w] x0) => (float[] x4) {{ {stages} }}")
    assert found["assumptions"] == ["h >= 16", "w >= 16"]
    assert found["constraints"][2:] == [
        "h <= 15 or h % 16 == 0 or w <= 15",
        "w <= 15 or w % 16 == 0 or h <= 15",
    ]


def test_a_bound_that_follows_from_the_least_factors_is_no_constraint(dimly: Dimly) -> None:
    condition = "4 * h * w >= 2 * h + 2 * w"
    rule = f"op Table {{ [h, w] -> [h] where {{ require h > 0 and w > 0 and {condition} }} }}"
    dimly.write("table.shape", f"pack onnx\n{rule}")
    found = report(dimly, "g (float[h,w] x) => (float[] y) { y = Table(x) }", "--rules=table.shape")
    assert found["constraints"] == ["h >= 1", "w >= 1"]


def test_a_node_that_fits_only_empty_inputs_is_named(dimly: Dimly) -> None:
    model = "g (float[b,s,32] x) => (float[] y) <int64[4] to = {0,0,2,%d}> { y = Reshape(x, to) }"
    found = report(dimly, model % 8)
    assert (kinds(found), found["constraints"]) == (["only_empty"], ["b == 0 or s == 0"])
    assert (found["problems"][0]["node"], found["problems"][0]["severity"]) == ("y", "warning")
    assert kinds(report(dimly, model % 16)) == []


@pytest.mark.parametrize("option", ["--dim=h=1082", "--input=x=[1,1,1082]"])
def test_a_broken_constraint_names_its_node_and_the_nearest_sizes(
    dimly: Dimly, option: str
) -> None:
    problem = report(dimly, SKIP_CONNECTION, option)["problems"][-1]
    assert (problem["kind"], problem["node"]) == ("broken_constraint", "y")
    assert "h=1082 does not fit; 1080 and 1084 do" in problem["message"]


def test_a_broken_constraint_is_told_first_and_with_the_rejection_of_its_node(dimly: Dimly) -> None:
    report(dimly, SKIP_CONNECTION)
    lines = dimly("model", "m.onnx", "--dim=h=1082").stdout.split("problems\n")[1].splitlines()
    assert [line for line in lines if "node 'y'" in line] == lines[:1]
    assert "the constraint h % 4 == 0 does not hold" in lines[0]
    assert "1080 and 1084 do" in lines[1]
    assert "are 1082 and 1084" in lines[2]


def test_a_condition_too_large_to_keep_is_reported(dimly: Dimly) -> None:
    choices = "any(n // k == 7 * k for k in range(2, 2000))"
    dimly.write("many.shape", f"pack onnx\nop Many {{ [n] -> [n] where {{ require {choices} }} }}")
    found = report(dimly, "g (float[n] x) => (float[] y) { y = Many(x) }", "--rules=many.shape")
    assert kinds(found) == ["incomplete_constraints"]
    assert found["problems"][0]["node"] == "y"


@pytest.mark.parametrize(
    ("perm", "sizes", "constraint"),
    [("[2,1,0]", ["t", 4, "n"], "t != 1"), ("[1,0]", [4, "n"], "t == 1")],
)
def test_a_later_node_settles_the_way_of_a_branch(dimly: Dimly, perm, sizes, constraint) -> None:
    found = report(dimly, OPTIONAL_SQUEEZE % perm)
    assert (found["tensors"]["y"]["shape"], found["constraints"]) == (sizes, [constraint])


def test_a_later_node_settles_the_rank_of_an_input(dimly: Dimly) -> None:
    model = "g (float[] x, float[n,3] z) => (float[] y) { y = Relu(x)\n both = %s(y, z) }"
    product = model % 'Einsum<equation="ij,jk->ik">'
    assert shape(dimly, product) == ["x_dim0", "x_dim1"]
    assert shape(dimly, product, "--no-assume") is None
    assert shape(dimly, model % "Add") is None


CHUNKS = """
g (float[n,4] x) => (float[] y) <int64 three = {3}, int64 first = {0}, int64 last = {-1}> {
  parts = SplitToSequence(x, three)
  %s
}"""


@pytest.mark.parametrize(
    ("nodes", "size"),
    [
        ("y = ConcatFromSequence<axis=0>(parts)", lambda n: n),
        ("y = SequenceAt(parts, first)", lambda n: min(n, 3)),
        ("y = SequenceAt(parts, last)", lambda n: (n - 1) % 3 + 1),
        ("more = SequenceInsert(parts, x)\n y = ConcatFromSequence<axis=0>(more)", lambda n: 2 * n),
        ("more = SequenceInsert(parts, x, first)\n y = SequenceAt(more, first)", lambda n: n),
        (
            "less = SequenceErase(parts, first)\n y = ConcatFromSequence<axis=0>(less)",
            lambda n: n - 3,
        ),
    ],
)
def test_a_long_sequence_keeps_its_ends_and_its_total(dimly: Dimly, nodes, size) -> None:
    found = report(dimly, CHUNKS % nodes)
    valid = [n for n in range(1, 20) if admits(found, n=n)]
    assert valid == [n for n in range(1, 20) if size(n) > 0]
    formula = found["tensors"]["y"]["shape"][0]
    assert [eval(str(formula), {"n": n}) for n in valid] == [size(n) for n in valid]


def test_only_the_same_op_on_the_same_values_shares_an_invented_size(dimly: Dimly) -> None:
    model = """g (float[n] x, float[n] z) => (float[] y) {
      a = NonZero(x)
      b = NonZero(%s)
      y = Concat<axis=1>(a, b)
    }"""
    assert shape(dimly, model % "x") == [1, "2*_0"]
    assert shape(dimly, model % "z") == [1, "_0+_1"]


def test_scales_to_spare_are_overlooked_only_for_an_empty_result(dimly: Dimly) -> None:
    model = 'g (float[%d] x) => (float[] y) <float[2] s = {1,2}> { y = Resize(x, "", s) }'
    assert shape(dimly, model % 0) == [0]
    assert kinds(report(dimly, model % 4)) == ["failed"]


def test_a_target_may_lack_only_empty_axes(dimly: Dimly) -> None:
    model = 'g (float[3,%d] x) => (float[] y) <int64[1] s = {6}> { y = Resize(x, "", "", s) }'
    assert shape(dimly, model % 0) == [6, 0]
    assert kinds(report(dimly, model % 4)) == ["failed"]


@pytest.mark.parametrize("seq", [65, 129, 256, 257, 4096])
def test_positions_are_checked_however_many_they_are(dimly: Dimly, seq) -> None:
    found = report(dimly, POSITIONS, "--dim=b=2", "--dim=past=0", f"--dim=seq={seq}")
    assert kinds(found) == ["failed", "broken_constraint"]


def test_a_model_that_runs_only_against_an_assumption_is_not_rejected(dimly: Dimly) -> None:
    # The second half must be 0, which copies the size.
    model = """g (float[h] x) => (float[] y) <int64[1] two = {2}> {
      length = Shape(x)
      half = Div(length, two)
      pairs = Concat<axis=0>(half, two)
      rows = Reshape(x, pairs)
      quarter = Div(half, two)
      fewer = Concat<axis=0>(quarter, two)
      first = Gather(x, half)
      y = Reshape(rows, fewer)
    }"""
    found = report(dimly, model)
    assert kinds(found) == []
    lines = found["constraints"] + found["assumptions"]
    assert [h for h in range(9) if all(eval(line, {"h": h}) for line in lines)] == [2]


# The pooling assumes that the window fits, and the crop then leaves no room for t = 0.
CROPPED_POOL = """g (float[n,0,t] x, float[0,3] w) => (float[] y, float[] z)
<int64[6] pads = {0,0,1,0,0,-2}> {
  pooled = MaxPool<kernel_shape=[2], pads=[1,0], strides=[2]>(x)
  y = Pad<mode="edge">(pooled, pads)
  z = MatMul(x, w)
}"""


def test_a_rejection_that_rests_on_an_assumption_is_only_a_warning(dimly: Dimly) -> None:
    found = report(dimly, CROPPED_POOL)
    assert (kinds(found), found["assumptions"]) == (["only_empty", "incomplete_constraints"], [])
    assert "cannot run where t >= 1" in found["problems"][1]["message"]
    assert "t == 0" in found["constraints"]
    assert found["tensors"]["z"]["shape"] == [0, 0, 3]


def test_a_rejection_stands_if_it_does_where_the_assumptions_are_false(dimly: Dimly) -> None:
    # Only the assumption that neither size is 0 gives the sum a formula.
    model = """g (float[n] a, float[m] b, float[1] one) => (float[] y) <int64[1] front = {0}> {
      both = Add(a, b)
      longer = Concat<axis=0>(both, one)
      row = Unsqueeze(both, front)
      other = Unsqueeze(longer, front)
      y = Concat<axis=0>(row, other)
    }"""
    assert kinds(report(dimly, model)) == ["failed"]


def test_nothing_is_assumed_of_the_number_of_a_trip(dimly: Dimly) -> None:
    # The first trip asks for 0 rows, which keeps those that there are.
    model = """g (float[24] x) => (float[] y)
    <int64 trips = {4}, bool go = {1}, int64[1] front = {0}, int64[1] rest = {-1}> {
      y = Loop(trips, go, x) <body = b (int64 i, bool c, float[] s) => (bool d, float[] t) {
        rows = Unsqueeze(i, front)
        target = Concat<axis=0>(rows, rest)
        t = Reshape(s, target)
        d = Identity(c)
      }>
    }"""
    found = report(dimly, model)
    assert (kinds(found), found["assumptions"]) == ([], [])
    assert found["tensors"]["y"]["shape"] == [3, 8]


def test_an_assumption_that_a_later_node_refutes_is_withdrawn(dimly: Dimly) -> None:
    # The Add would assume that neither size is 0.
    model = """g (float[1,n] a, float[1,m] b, float[1,0] empty) => (float[] y, float[] z) {
      y = Add(a, b)
      z = Concat<axis=0>(a, empty)
    }"""
    found = report(dimly, model)
    lines = found["constraints"] + found["assumptions"]
    sizes = [{"n": n, "m": m} for n in range(3) for m in range(3)]
    fitting = [each for each in sizes if all(eval(line, {}, each) for line in lines)]
    assert fitting == [{"n": 0, "m": 0}, {"n": 0, "m": 1}]
    assert (kinds(found), found["tensors"]["y"]["shape"]) == (["only_empty"], [1, 0])


def test_assumptions_that_only_together_contradict_a_constraint_are_withdrawn(dimly: Dimly) -> None:
    model = """g (float[n] a, float[m] b, float[n,m] c) => (float[] y, float[] z)
    <int64[1] none = {0}> {
      y = Add(a, b)
      z = Reshape<allowzero=1>(c, none)
    }"""
    found = report(dimly, model)
    lines = found["constraints"] + found["assumptions"]
    sizes = [{"n": n, "m": m} for n in range(3) for m in range(3)]
    assert {"n": 0, "m": 1} in [each for each in sizes if all(eval(x, {}, each) for x in lines)]
    assert kinds(found) == ["only_empty"]


def test_a_size_that_a_slice_must_keep_has_a_plain_bound(dimly: Dimly) -> None:
    model = """g (float[a,b] x) => (float[] y)
    <int64[1] all = {-1}, int64[1] front = {0}, int64[1] end = {1000}> {
      flat = Reshape(x, all)
      part = Slice(flat, front, end)
      row = Unsqueeze(flat, front)
      other = Unsqueeze(part, front)
      y = Concat<axis=0>(row, other)
    }"""
    assert report(dimly, model)["constraints"] == ["a * b <= 1000"]


@pytest.mark.parametrize("layers", [3, 2000])
def test_each_layer_may_have_a_length_of_its_own(dimly: Dimly, layers) -> None:
    inputs = "".join(f", float[p{k}] c{k}" for k in range(layers))
    nodes = "".join(f"k{k} = Concat<axis=0>(c{k}, x) s{k} = Add(k{k}, m) " for k in range(layers))
    model = f"g (float[seq] x, float[all] m{inputs}) => (float[] y) {{ {nodes} y = Relu(s0) }}"
    found = report(dimly, model)
    assert (kinds(found), found["tensors"]["y"]["shape"]) == ([], ["max(all,p0+seq)"])
    sizes = {"seq": 2, "all": 7} | {f"p{k}": 5 for k in range(layers)}
    lines = found["constraints"] + found["assumptions"]
    assert all(eval(line, {}, sizes) for line in lines)
    assert not all(eval(line, {}, sizes | {f"p{layers - 1}": 4}) for line in lines)


def test_the_parts_of_a_split_add_up_with_one_more(dimly: Dimly) -> None:
    model = """g (float[n] x) => (float[] y) <int64 three = {3}> {
      parts = SplitToSequence(x, three)
      more = SequenceInsert(parts, x)
      y = ConcatFromSequence<axis=0>(more)
    }"""
    assert shape(dimly, model) == ["2*n"]
