"""`dimly model --cost`: what is counted, and what is named as missing."""

import json
import math
import random

import pytest
from conftest import ROOT, Dimly
from test_graph_defs import SAVED
from test_model_files import parse, report, save

from writers import programs

LAYER = str(ROOT / "tests/models/layer.onnx")


def cost(dimly: Dimly, model, *options):
    return report(dimly, model, "--cost", *options)["cost"]


def value(formula, **sizes):
    return eval(str(formula), sizes)


def reasons(found):
    return [(gap["amount"], gap["subject"], gap["reason"]) for gap in found["uncounted"]]


def test_formulas_and_numbers_agree(dimly: Dimly):
    general = json.loads(dimly("model", LAYER, "--cost", "--json").stdout)["cost"]
    bound = dimly("model", LAYER, "--cost", "--json", "--dim", "batch=3", "--dim", "seq=7")
    numbers = json.loads(bound.stdout)["cost"]
    assert numbers["parameters"] == 768 * (2 * 50257 + 1024 + 2304) + 1
    assert numbers["parameter_bytes"] == 4 * numbers["parameters"] + 4
    assert numbers["flops"] == 2 * 21 * 768 * (2304 + 7 + 7 + 50257)
    assert numbers["peak_bytes"] == 4 * 21 * (768 + 50257)
    for name in ("flops", "peak_bytes"):
        assert value(general[name], batch=3, seq=7) == numbers[name]
    assert numbers["ops"]["onnx.Einsum"]["flops"] == 2 * 21 * 7 * 768
    assert numbers["ops"]["onnx.MatMul"]["nodes"] == 3


def test_no_cost_unless_asked_for(dimly: Dimly):
    assert "cost" not in json.loads(dimly("model", LAYER, "--json").stdout)


@pytest.mark.parametrize(
    ("op", "inputs", "flops"),
    [
        ("onnx.Relu", "[n]", "0"),
        ("onnx.MatMul", "[b,1,m,k];[h,k,n]", "2*b*h*m*k*n"),
        ("onnx.MatMul", "[k];[b,k,n]", "2*b*k*n"),
        ("onnx.MatMul", "[b,4096,8192];[8192,128000]", "2*b*4096*8192*128000"),
        ("onnx.Gemm@13(transA=1)", "[k,m];[k,n];[n]", "2*m*k*n"),
        ("onnx.Conv(group=2)", "[b,4,9];[6,2,3]", "2*b*6*7*2*3"),
        ("onnx.ConvTranspose(strides=[2])", "[b,4,9];[4,6,3]", "2*b*4*9*6*3"),
        ('onnx.Einsum(equation="...mk,kn")', "[b,m,5];[5,n]", "2*b*m*5*n"),
        ('onnx.Einsum(equation="m,n->mn")', "[m];[n]", "0"),
        ('onnx.Einsum(equation="hmk,kn->mn")', "[h,m,5];[5,n]", "2*m*5*n"),
        ('onnx.Einsum(equation="mk,kh,hn->mn")', "[m,5];[5,4];[4,n]", "2*m*5*4+2*m*4*n"),
        ("onnx.Attention", "[b,4,m,8];[b,2,n,8];[b,2,n,6]", "2*b*4*m*n*14"),
        ("onnx.LSTM(hidden_size=2)", "[n,b,3];[1,8,3];[1,8,2]", "2*n*b*8*5"),
        ("ort.FusedMatMul(transA=1)", "[k,m];[k,n]", "2*m*k*n"),
        ("ort.MatMulNBits(K=32, N=4, block_size=32)", "[m,32];[4,1,16];[4]", "2*m*32*4"),
        ("ort.Attention(num_heads=4)", "[b,n,20];[20,96];[96]", "2*b*n*(20*96+n*64)"),
        ("ort.MultiHeadAttention(num_heads=2)", "[b,m,8];[b,n,8];[b,n,12]", "2*b*m*n*20"),
        (
            "ort.GroupQueryAttention(num_heads=4, kv_num_heads=2)",
            "[1,n,64];_;_;_;_;[1];[]=n",
            "2*4*n*n*16",
        ),
        ("ort.MoE(k=2)", "[m,8];[m,4];float32[4,16,8];_;float32[4,8,16]", "2*m*2*2*128"),
        ("aten.linear", "[b,m,k];[n,k];[n]", "2*b*m*k*n"),
        ("aten.conv_transpose1d(stride=[2])", "[4,9];[4,6,3]", "2*4*9*6*3"),
        ("aten.scaled_dot_product_attention", "[b,8,m,4];[b,8,n,4];[b,8,n,6]", "2*b*8*m*n*10"),
        ("aten.gru_cell", "[b,3];[b,5];[15,3];[15,5]", "2*b*15*8"),
        ("tf.MatMul(transpose_a=true)", "[k,m];[k,n]", "2*m*k*n"),
        ("tf.BatchMatMulV2(adj_y=true)", "[b,m,k];[n,k]", "2*b*m*k*n"),
        ('tf.Conv2D(strides=[1,1,1,1], padding="SAME")', "[b,m,n,4];[3,3,4,6]", "2*b*m*n*216"),
        (
            'tf.DepthwiseConv2dNative(strides=[1,1,1,1], padding="SAME")',
            "[b,m,n,4];[3,3,4,2]",
            "2*b*m*n*72",
        ),
        ("tf.Conv2DBackpropFilter", "[b,m,n,4];int32[4]=[3,3,4,6];[b,m,n,6]", "2*b*m*n*216"),
    ],
)
def test_the_work_of_an_op(dimly: Dimly, op, inputs, flops):
    found = json.loads(dimly("infer", op, inputs, "--cost", "--json").stdout)["flops"]
    sizes = {"b": 11, "h": 13, "m": 17, "k": 19, "n": 23}
    assert value(found, **sizes) == value(flops, **sizes)


@pytest.mark.parametrize(
    ("body", "inputs", "flops"),
    [
        ("[n] -> [n]\n flops 3 * n", "[k]", "3*k"),
        ("flops 3 * n\n [n] -> [n]", "[k]", "3*k"),
        ("[n] -> [m] where { m = n + 1\n flops 2 * m }", "[k]", "2*k+2"),
        ("[n] -> [n, 5]\n flops product(out0)", "[k]", "5*k"),
        ("[n] -> [n]\n flops n\n [n, m] -> [n]\n flops n * m", "[k,4]", "4*k"),
        ("[n] -> [n]\n flops n\n [n, m] -> [n]", "[k,4]", 0),
        ("[n] -> [n]\n [n, ?] -> [n]\n flops n", "[k]", "k"),
        ("when d0_0 > 9: [n] -> [n]\n flops n\n [n] -> [n]\n flops 20", "[k]", "max(k,20)"),
        ("[n] -> [n]\n flops ?", "[k]", None),
        ("[n] -> [n]\n flops n - 5", "[3]", None),
        ("[n] -> [n]\n flops 1 // n", "[0]", None),
        ("[n] -> [n]\n flops n * n * n", "[4000000000]", None),
    ],
)
def test_flops_lines(dimly: Dimly, body, inputs, flops):
    dimly.write("a.shape", f"op A {{\n{body}\n}}")
    result = dimly("infer", "A", inputs, "--rules", "a.shape", "--cost", "--json")
    assert json.loads(result.stdout)["flops"] == flops


BRANCH = """g (float[n,4] x, float[4,4] small, float[4,9] large, bool c) => (float[] y) {
  y = If(c) <then_branch = a () => (float[] p) { p = MatMul(x, small) },
             else_branch = b () => (float[] q) { %s }>
}"""


def test_a_branch_counts_as_its_dearer_way(dimly: Dimly):
    model = BRANCH % "wide = MatMul(x, large) q = Relu(x)"
    found = cost(dimly, model)
    assert found["flops"] == found["ops"]["onnx.MatMul"]["flops"] == "72*n"
    assert cost(dimly, model, "--input", "c=bool[]=true")["flops"] == "32*n"
    # The inputs live until the node that holds their users has run.
    assert found["peak_bytes"] == f"{16 + 36}*n+{64 + 144 + 1}"


def test_the_dearer_way_may_depend_on_sizes(dimly: Dimly):
    found = cost(dimly, BRANCH % "other = MatMul(small, large) q = Relu(x)")
    assert found["flops"] == found["ops"]["onnx.If"]["flops"] == "max(32*n,288)"


LOOP = """g (float[n,4] x, float[4,4] w, float[t] steps, bool on, int64 given) => (float[] y)
<bool yes = {1}> {
  trips = Size(steps)
  y = Loop(%s, x) <body = turn (int64 i, bool go, float[] s) => (bool again, float[] next) {
    again = Identity(go)
    %s
  }>
}"""
GROWING = """pairs = Einsum<equation="ik,jk->ij">(s, s) next = Concat<axis=0>(s, x)"""


def test_a_loop_multiplies_by_its_trips(dimly: Dimly):
    model = LOOP % ("trips, yes", "next = MatMul(s, w)")
    assert cost(dimly, model)["flops"] == "32*n*t"
    assert cost(dimly, model, "--dim", "t=0")["flops"] == 0


@pytest.mark.parametrize("t", [1, 2, 5, 1000])
def test_trips_that_grow_are_summed(dimly: Dimly, t):
    general = cost(dimly, LOOP % ("trips, yes", GROWING))
    bound = cost(dimly, LOOP % ("trips, yes", GROWING), "--dim", f"t={t}", "--dim", "n=3")
    flops = sum(2 * 4 * (3 * i) ** 2 for i in range(1, t + 1))
    assert value(general["flops"], n=3, t=t) == bound["flops"] == flops
    assert value(general["peak_bytes"], n=3, t=t) == bound["peak_bytes"]
    assert bound["peak_bytes"] >= 4 * (3 * t) ** 2


def test_a_first_trip_that_differs_from_the_others(dimly: Dimly):
    model = """g (float[1,4] x, float[n,4] rows, float[4,4] w) => (float[] y)
    <int64 trips = {100}, bool yes = {1}> {
      y = Loop(trips, yes, x) <body = b (int64 i, bool go, float[] s) => (bool on, float[] next) {
        on = Identity(go)
        p = MatMul(s, w)
        next = Add(p, rows)
      }>
    }"""
    assert cost(dimly, model, "--dim", "n=5")["flops"] == 32 * (1 + 99 * 5)


def test_trips_that_no_formula_covers(dimly: Dimly):
    model = LOOP % ("trips, yes", "m = MatMul(s, w) next = Concat<axis=0>(m, m)")
    assert cost(dimly, model, "--dim", "t=3")["flops"] == f"{32 * (1 + 2 + 4)}*n"
    found = cost(dimly, model)
    assert found["flops"] is None
    assert "node 'y/body/m' (onnx.MatMul)" in [subject for _, subject, _ in reasons(found)]


def test_trips_that_data_decides_get_a_name(dimly: Dimly):
    found = cost(dimly, LOOP % ("given, on", "next = MatMul(s, w)"))
    (name,) = found["data_sizes"]
    assert value(found["flops"], n=5, **{name: 7}) == 32 * 5 * 7


def test_a_size_that_differs_on_each_trip_is_not_multiplied(dimly: Dimly):
    body = "at = NonZero(s) f = Cast<to=1>(at) p = Gemm<transB=1>(f, f) next = Relu(s)"
    found = cost(dimly, LOOP % ("trips, yes", body))
    assert found["flops"] is None
    assert ("flops", "node 'y' (onnx.Loop)", "no formula covers all of its trips") in reasons(found)


def test_a_scan_counts_each_step(dimly: Dimly):
    model = """g (float[t,n,4] x, float[4,4] w) => (float[] y) {
      y = Scan(x) <num_scan_inputs = 1, body = b (float[] r) => (float[] p) { p = MatMul(r, w) }>
    }"""
    assert cost(dimly, model)["flops"] == "32*n*t"


def test_each_call_of_a_function_counts_at_its_own_sizes(dimly: Dimly):
    model = parse(
        """g (float[n,n] x, float[3,3] z) => (float[] y, float[] u) {
          a = local.Cube(x) y = local.Cube(a) u = local.Cube(z)
        }
        <domain: "local", opset_import: ["": 18]>
        Cube (m) => (r) { s = MatMul(m, m) r = MatMul(s, m) }""",
        '"": 18, "local": 1',
    )
    found = cost(dimly, model)
    assert found["ops"]["onnx.MatMul"]["flops"] == "8*n*n*n+108"
    assert value(found["peak_bytes"], n=10) == 3 * 400 + 36


def test_what_is_missing_is_named_and_is_not_zero(dimly: Dimly):
    model = parse(
        """g (float[n,4] x, float[4,4] w) => (float[] y) {
          a = MatMul(x, w) b = com.example.Mystery(a) y = MatMul(b, w)
        }""",
        '"": 18, "com.example": 1',
    )
    found = cost(dimly, model)
    assert (found["flops"], found["peak_bytes"], found["parameters"]) == (None, None, 0)
    assert found["at_least"] == {"flops": "32*n", "peak_bytes": "32*n+64"}
    assert ("flops", "node 'b' (com.example.Mystery)", "it has no rule") in reasons(found)
    assert ("peak_bytes", "tensor 'y'", "its type is not resolved") in reasons(found)
    text = dimly("model", "m.onnx", "--cost").stdout
    assert "at least 32*n\n" in text
    assert "the FLOPs of node 'y' (onnx.MatMul): " in text


def test_weights_in_nodes_and_in_inputs_are_parameters(dimly: Dimly):
    weights = ",".join(["1"] * 40)
    model = f"""g (float[n,4] x, float[10] bias = {{{weights[:19]}}}) => (float[] y) {{
      w = Constant<value = float[4,10] {{{weights}}}>()
      p = MatMul(x, w)
      y = Add(p, bias)
    }}"""
    found = cost(dimly, model)
    assert (found["parameters"], found["peak_bytes"]) == (50, "80*n")


def test_a_node_that_is_listed_late_runs_just_before_it_is_needed(dimly: Dimly):
    model = """g (float[n] x) => (float[] y) {
      a = Concat<axis=0>(x, x, x)
      b = ReduceSum(a)
      y = Add(b, late)
      late = Relu(x)
    }"""
    assert value(cost(dimly, model)["peak_bytes"], n=10) == 4 * (10 + 30 + 1)


@pytest.mark.parametrize(
    ("model", "peak"),
    [
        ("g (float[n] x) => (float[n] x) {}", "4*n"),
        ("g (int4[n] x) => (int4[] y) { y = Identity(x) }", "2*((n+1)//2)"),
        ("g (float[n] x) => (float[] y) { a = Relu(x) b = Relu(a) y = Relu(b) }", "8*n"),
        (
            "g (float[n] x) => (float[] a, float[] y) { a = Relu(x) b = Relu(a) y = Relu(b) }",
            "12*n",
        ),
        ("g (float[n] x) => (float[] y) { unused = Relu(x) y = Relu(x) }", "8*n"),
        ("g (float[n] x) => (seq(float[]) y) { y = SequenceConstruct(x, x) }", "12*n"),
    ],
)
def test_the_peak(dimly: Dimly, model, peak):
    assert cost(dimly, parse(model, '"": 21'))["peak_bytes"] == peak


@pytest.mark.parametrize("seed", range(8))
def test_the_peak_of_a_random_graph_is_that_of_a_simulation(dimly: Dimly, seed):
    dice = random.Random(seed)
    steps = [
        "Relu({0})",
        "Concat<axis=1>({0}, {0})",
        "Concat<axis=2>({0}, {0})",
        "MaxPool<kernel_shape=[1,1], strides=[2,2]>({0})",
        "MaxPool<kernel_shape=[1,1], strides=[3,1]>({0})",
        "GlobalMaxPool({0})",
        'Einsum<equation="bchw,bckw->bchk">({0}, {0})',
    ]
    sources = [dice.randrange(max(0, at - 3), at + 1) for at in range(16)]
    nodes = [f"t{at + 1} = {dice.choice(steps).format(f't{k}')}" for at, k in enumerate(sources)]
    found = report(
        dimly, f"g (float[b,2,h,w] t0) => (float[] t16) {{ {' '.join(nodes)} }}", "--cost"
    )
    for _ in range(200):
        sizes = {name: int(2 ** dice.uniform(0, 9)) for name in "bhw"}
        shapes = [found["tensors"][f"t{at}"]["shape"] for at in range(17)]
        room = [4 * math.prod(value(size, **sizes) for size in shape) for shape in shapes]
        live = [
            room[at + 1] + sum(room[k] for k in set(sources[at:]) if k <= at) for at in range(16)
        ]
        assert value(found["cost"]["peak_bytes"], **sizes) == max(live)


def test_terms_that_are_never_the_largest_are_dropped(dimly: Dimly):
    model = """g (float[b,8,h,w] x) => (float[] y) {
      half = MaxPool<kernel_shape=[1,1], strides=[2,2]>(x)
      quarter = MaxPool<kernel_shape=[1,1], strides=[2,2]>(half)
      y = Relu(quarter)
    }"""
    assert cost(dimly, model)["peak_bytes"] == "32*b*((h+1)//2)*((w+1)//2)+32*b*h*w"


def test_sizes_of_zero_and_beyond_64_bits(dimly: Dimly):
    model = "g (float[n,n] x) => (float[] y) { y = MatMul(x, x) }"
    assert cost(dimly, model, "--dim", "n=0")["flops"] == 0
    found = cost(dimly, model, "--dim", "n=3000000")
    assert (found["flops"], found["peak_bytes"]) == (None, 8 * 3000000**2)


def test_the_profile_says_what_it_times(dimly: Dimly):
    save(dimly, "g (float[n] x) => (float[] y) { y = Relu(x) }")
    assert "not those of running the model" in dimly("model", "m.onnx", "--profile").stdout


def test_a_drawing_has_only_the_flow_of_data(dimly: Dimly):
    plain, full = (dimly("model", LAYER, "--dot", *more).stdout for more in ([], ["--all"]))
    for clutter in ("onnx.Shape", "embed.words", '"zero"'):
        assert clutter in full
        assert clutter not in plain
    assert plain.count("onnx.MatMul") == full.count("onnx.MatMul") == 3
    save(dimly, "g (float[n] x) => (int64[] y) { y = Neg(s) s = Shape(x) }")
    drawing = dimly("model", "m.onnx", "--dot").stdout
    assert all(edge in drawing for edge in ("v0 -> n1", "n1 -> n0", "n0 -> o0"))


def test_an_exported_program(dimly: Dimly):
    def at(*inputs):
        options = [f"--input={text}" for text in inputs]
        result = dimly(
            "model", str(ROOT / "tests/models/attention.pt2"), "--cost", "--json", *options
        )
        return json.loads(result.stdout)["cost"]

    found = at("x=[3,5,4]", "past=[2,3,7,4]")
    assert (found["parameters"], found["parameter_bytes"]) == (4 * 12 + 12, 240)
    assert found["flops"] == 2 * 3 * 5 * (4 * 12 + 2 * (7 + 5) * 4)


def test_any_number_of_nodes_may_be_the_highest(dimly: Dimly):
    nodes = " ".join(f"x{at + 1} = Not(x{at}) y{at} = NonZero(x{at + 1})" for at in range(100))
    found = cost(dimly, f"g (bool[n] x0) => (int64[] y99) {{ {nodes} }}")
    sizes = dict.fromkeys(found["data_sizes"], 1)
    assert len(sizes) == 100
    assert {value(found["peak_bytes"], **sizes | {"n": 9, name: 5}) for name in sizes} == {49}


def test_a_saved_model_counts_its_variables_and_only_its_signature(dimly: Dimly):
    (dimly.folder / "m.pb").write_bytes(SAVED)
    found = json.loads(dimly("model", "m.pb", "--cost", "--json").stdout)["cost"]
    assert (found["parameters"], found["flops"], found["uncounted"]) == (24, "48*x_dim0", [])
    assert value(found["peak_bytes"], x_dim0=10) == 4 * (30 + 24 + 80)


def test_plain_numbers_of_a_program_take_no_memory(dimly: Dimly):
    n = programs.Number("n")
    graph = programs.Graph({"x": "float32[s0,6]"}).add(n, "sym_size.int", self="x", dim=0)
    graph.add("y", "view.default", self="x", size=[n, 2, 3])
    programs.save(dimly.folder / "a.pt2", graph.program())
    found = json.loads(dimly("model", "a.pt2", "--cost", "--json").stdout)["cost"]
    assert (found["parameters"], found["peak_bytes"]) == (0, "48*s0")
