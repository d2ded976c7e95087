"""ONNX files as producers write them, and what `dimly model -o` makes of them."""

import json
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import BINARY, ROOT, Dimly


def parse(text, opsets='"": 18'):
    return onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{opsets}]> {text}")


def save(dimly: Dimly, model):
    model = parse(model) if isinstance(model, str) else model
    data = model if isinstance(model, bytes) else model.SerializeToString()
    (dimly.folder / "m.onnx").write_bytes(data)


def report(dimly: Dimly, model, *options):
    save(dimly, model)
    result = dimly("model", "m.onnx", "--json", *options)
    assert result.returncode != 2, result.stderr
    return json.loads(result.stdout)


def shape(dimly: Dimly, model, *options):
    return report(dimly, model, *options)["tensors"]["y"]["shape"]


def kinds(found):
    return [problem["kind"] for problem in found["problems"]]


def written(dimly: Dimly, model, *options):
    """The sizes that the written model declares, by name."""
    save(dimly, model)
    dimly("model", "m.onnx", "-o", "out.onnx", *options)
    graph = onnx.load(dimly.folder / "out.onnx").graph
    return {
        value.name: [
            getattr(dim, dim.WhichOneof("value")) if dim.WhichOneof("value") else None
            for dim in value.type.tensor_type.shape.dim
        ]
        for value in [*graph.input, *graph.value_info, *graph.output]
    }


def run(path, **sizes):
    session = onnxruntime.InferenceSession(path)
    feeds = {name: np.ones(size, np.float32) for name, size in sizes.items()}
    return [output.shape for output in session.run(None, feeds)]


def test_nodes_out_of_order(dimly: Dimly):
    model = """g (float[n,3] x, bool c) => (float[?,?] y) {
        y = If(c) <then_branch = t () => (float[?,?] q) { q = Neg(p) p = Transpose(late) },
                   else_branch = e () => (float[?,?] r) { r = Transpose(late) }>
        late = Concat<axis=0>(x, x) }"""
    assert written(dimly, model)["y"] == [3, "2*n"]


@pytest.mark.parametrize(
    ("opsets", "expected"),
    [('"": 18', []), ('"ai.onnx.ml": 1', ["missing_opset"]), ('"": 99', ["newer_opset"])],
)
def test_opsets_that_the_rules_do_not_know(dimly: Dimly, opsets, expected):
    found = report(dimly, parse("g (float[n] x) => (y) { t = Relu(x) y = Neg(t) }", opsets))
    assert (kinds(found), found["tensors"]["y"]["shape"]) == (expected, ["n"])


def test_a_message_that_is_given_twice_is_merged(dimly: Dimly):
    first = parse("g (float[n,2] x) => (t) { t = Relu(x) }")
    second = parse("g () => (y) { y = Transpose(t) }")
    both = first.SerializeToString() + second.SerializeToString()
    assert written(dimly, both) == {"x": ["n", 2], "t": ["n", 2], "y": [2, "n"]}


def test_functions_whose_dotted_names_are_alike(dimly: Dimly):
    model = parse(
        """g (float[n] x) => (y) { t = a.b.c(x) y = a.twice(t) }
        <domain: "a.b", opset_import: ["": 18]> c (p) => (q) { q = Relu(p) }
        <domain: "a", opset_import: ["": 18]> twice (p) => (q) { q = Concat<axis=0>(p, p) }""",
        '"": 18, "a": 1, "a.b": 1',
    )
    model.graph.node[1].op_type = model.functions[1].name = "b.c"
    assert shape(dimly, model) == ["2*n"]


def test_a_graph_as_the_default_of_an_attribute(dimly: Dimly):
    model = parse(
        """g (float[n] x) => (y, z) {
          c = Constant<value = bool {1}>()
          y = l.F(c, x)
          z = l.F<way = own () => (s) { s = Constant<value_floats = [1.0]>() }>(c, x) }
        <domain: "l", opset_import: ["": 18]>
        F <way: graph = usual () => (r) { r = Concat<axis=0>(p, p) }> (c, p) => (q) {
          q = If(c) <then_branch: graph = @way, else_branch: graph = @way> }""",
        '"": 18, "l": 1',
    )
    tensors = report(dimly, model)["tensors"]
    assert (tensors["y"]["shape"], tensors["z"]["shape"]) == (["2*n"], [1])


@pytest.mark.parametrize("indices", [[1, 2], [[1], [2]]])
def test_a_sparse_constant_has_contents(dimly: Dimly, indices):
    model = parse("g (float[2,3,4] x) => (y) { y = Reshape(x, to) }")
    values = onnx.numpy_helper.from_array(np.array([6, 2]), "to")
    places = onnx.numpy_helper.from_array(np.array(indices))
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, places, [3]))
    assert shape(dimly, model) == [2, 6, 2]


# The mask and the output are as long as past and new together, whatever their names say.
CACHE = """g (float[past] cache, float[new] x, float["past + 1"] mask) => (float["past + 1"] y) {
    all = Concat<axis=0>(cache, x) y = Neg(all) z = Add(all, mask) }"""


def test_a_name_that_only_looks_like_arithmetic(dimly: Dimly):
    prefill = ("--dim", "past=3", "--dim", "new=5")
    assert "--dim 'past + 1=SIZE'" in report(dimly, CACHE, *prefill)["problems"][0]["message"]
    for name in ("past + 1", "past+1"):
        found = report(dimly, CACHE, *prefill, "--dim", f"{name}=8")
        assert (kinds(found), found["tensors"]["z"]["shape"]) == ([], [8])
    assert any("'past + 1'" in line for line in report(dimly, CACHE)["assumptions"])
    assert report(dimly, CACHE, "--no-assume")["tensors"]["mask"]["shape"] == ["`past + 1`"]
    assert written(dimly, CACHE, "--no-assume")["y"] == ["past + 1"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("batch size", [4, "x_dim1"]),
        ("`batch size`", [4, "x_dim1"]),
        ("x_dim1", ["`batch size`", 4]),
        ("columns", ["`batch size`", 4]),
    ],
)
def test_dim_takes_a_name_as_spelled_or_printed(dimly: Dimly, name, expected):
    model = 'g (float["batch size",?] x) => (float[?,columns] y) { y = Relu(x) }'
    assert shape(dimly, model, "--dim", f"{name}=4") == expected


def test_equal_names_can_be_unrelated(dimly: Dimly):
    model = """g (float[len] a, float[len] b) => (float[?] y) {
        both = Concat<axis=0>(a, b) y = Neg(both) }"""
    assert written(dimly, model)["y"] == ["2*len"]
    assert written(dimly, model, "--distinct", "len")["y"] == ["a_dim0+b_dim0"]
    assert run(dimly.folder / "out.onnx", a=2, b=5) == [(7,)]


def test_the_models_own_spellings_and_names_stay(dimly: Dimly):
    model = """g (float[?,"past + new"] x) => (float[batch,"new+past"] y) {
        t = Relu(x) y = Neg(t) }"""
    sizes = written(dimly, model)
    assert sizes == {
        "x": [None, "past + new"],
        "t": ["x_dim0", "past + new"],
        "y": ["batch", "new+past"],
    }


def test_no_backticks_are_written(dimly: Dimly):
    model = 'g (float["batch size"] x) => (y) { t = Relu(x) y = Concat<axis=0>(t, t) }'
    sizes = written(dimly, model)
    assert (sizes["t"], sizes["y"]) == (["batch size"], ["2*(batch size)"])


def test_a_declared_size_stays_unless_it_is_refuted(dimly: Dimly):
    model = "g (float[9] x) => (int64[1,{}] y) {{ y = NonZero(x) }}"
    assert kinds(report(dimly, model.format(4))) == []
    assert written(dimly, model.format(4))["y"] == [1, 4]
    assert kinds(report(dimly, model.format(10))) == ["stale_annotation"]
    assert written(dimly, model.format(10))["y"] == [1, "_0"]


def test_no_stale_name_after_a_rejection(dimly: Dimly):
    model = """g (float[n,2] x, float[3,3] w) => (float[n,_7] y) { y = MatMul(x, w) }"""
    assert written(dimly, model, "--dim", "n=4")["y"] == [4, None]


def test_a_message_has_the_final_names_of_sizes(dimly: Dimly):
    model = """g (float[9] x) => (int64[1,count] found, y) <int64[1,1] one = {1}> {
        found = NonZero(x)
        longer = Concat<axis=1>(found, one)
        y = Concat<axis=0>(found, longer) }"""
    message = report(dimly, model)["problems"][0]["message"]
    assert "count+1" in message
    assert "_0" not in message


def test_trusted_annotations_are_carried_on(dimly: Dimly):
    model = """g (float[n,4] x, int64[2] to) => (y) <float[8,rest] r, float[5,4] same> {
        r = Reshape(x, to) y = Transpose(r) same = Relu(x) }"""
    assert shape(dimly, model)[1] != 8
    tensors = report(dimly, model, "--trust-annotations")["tensors"]
    assert (tensors["y"]["shape"], tensors["same"]["shape"]) == (["rest", 8], ["n", 4])


def test_assumptions_are_told_recorded_and_can_be_refused(dimly: Dimly):
    save(
        dimly,
        """g (float[1,1,h] x) => (float[?,?,?] y) {
        p = MaxPool<kernel_shape=[2], strides=[2]>(x) y = Cos(p) }""",
    )
    assert "--no-assume" in dimly("model", "m.onnx", "-o", "m.onnx").stderr
    dimly("model", "m.onnx", "-o", "m.onnx")
    [entry] = onnx.load(dimly.folder / "m.onnx").metadata_props
    assert (entry.key, entry.value) == ("dimly.assumptions", "h >= 2")

    assert dimly("model", "m.onnx", "--no-assume", "-o", "m.onnx").stderr == ""
    assert not onnx.load(dimly.folder / "m.onnx").metadata_props
    result = json.loads(dimly("model", "m.onnx", "--no-assume", "--json").stdout)
    assert (result["assumptions"], kinds(result)) == ([], [])
    assert run(dimly.folder / "m.onnx", x=(1, 1, 1)) == [(1, 1, 1)]


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_a_model_goes_through_a_pipeline(output):
    model = parse("g (float[n] x) => (y) { y = Concat<axis=0>(x, x) }").SerializeToString()
    command = [BINARY, "model", "-", "-o", output]
    result = subprocess.run(command, input=model, capture_output=True, check=True)
    [y] = onnx.load_from_string(result.stdout).graph.output
    assert y.type.tensor_type.shape.dim[0].dim_param == "2*n"
    assert b"1 of 1 tensors resolved" in result.stderr


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
@pytest.mark.parametrize(("option", "part"), [("--junit", "<testsuites"), ("--lcov", "SF:")])
def test_a_test_report_is_added_to_a_log(dimly: Dimly, option, part, output):
    dimly.write("a.shape", "op A {\n  [n] -> [n]\n  example [2] -> [2]\n}\n")
    log = dimly.write("log", "earlier\n")
    with log.open("a") as stream:
        result = dimly("test", "a.shape", option, output, stdout=stream)
    assert log.read_text().startswith("earlier\n")
    assert part in log.read_text()
    assert "passed" in result.stderr
    assert "passed" not in log.read_text()


def test_an_attribute_that_has_become_an_input(dimly: Dimly):
    model = "g (float[2,3] x) => (y) { y = ReduceMean<axes=[0]>(x) }"
    assert kinds(report(dimly, parse(model, '"": 17'))) == []
    assert kinds(report(dimly, parse(model, '"": 18'))) == ["unknown_attribute"]


def test_the_manuals_recipe_for_the_quantiser(dimly: Dimly):
    model = parse("""g (float[b,t,8] x) => (float[?,?] y) <int64[2] rows = {-1, 8}> {
        flat = Reshape(x, rows) y = MatMul(flat, w) }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones((8, 4), np.float32), "w"))
    save(dimly, model)
    assert dimly("model", "m.onnx", "-o", "shaped.onnx").returncode == 0
    page = (ROOT / "docs/models.md").read_text(encoding="utf-8")
    recipe = page.partition('title="quantise.py"\n')[2].partition("```")[0]
    subprocess.run([sys.executable, "-c", recipe], cwd=dimly.folder, check=True)
    quantised = onnx.load(dimly.folder / "quantised.onnx")
    assert "MatMulInteger" in [node.op_type for node in quantised.graph.node]
    assert run(dimly.folder / "quantised.onnx", x=(3, 5, 8)) == [(15, 4)]
