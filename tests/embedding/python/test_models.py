"""Models from Python, and the stand-ins for `onnx.shape_inference`."""

import inspect
import pickle
from pathlib import Path

import dimly
import onnx
import pytest


def make_model(columns: int = 3, declared: str = "?,?") -> onnx.ModelProto:
    return onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["": 18]>
        graph (float[n,{columns}] x, float[3,5] w) => (float[{declared}] z) {{
          y = MatMul(x, w)
          z = Concat <axis = 0> (y, y)
        }}""")


def sizes(value: onnx.ValueInfoProto) -> list[int | str]:
    return [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]


def test_forms_of_models(tmp_path: Path) -> None:
    proto, path = make_model(), tmp_path / "model.onnx"
    onnx.save(proto, path)
    for model in (proto, path, str(path), path.read_bytes(), bytearray(path.read_bytes())):
        result = dimly.infer_model(model)
        assert (list(result), result["z"].shape) == (["x", "w", "y", "z"], ("2*n", 5))
        assert (result.ok, result.outputs, result.unresolved) == (True, ("z",), ())


def test_options() -> None:
    assert dimly.infer_model(make_model(), sizes={"n": 4})["z"].shape == (8, 5)
    result = dimly.infer_model(make_model(), inputs={"x": (1, "k")})
    assert (str(result["y"]), result.constraints) == ("float32[1,5]", ("k == 3",))
    assert "MatMul" in result.explain("y")


def test_problems_are_values_and_unusable_models_raise() -> None:
    result = dimly.infer_model(make_model(columns=4))
    (problem,) = result.problems
    assert (result.ok, problem.kind, problem.op) == (False, "failed", "onnx.MatMul@18")
    assert isinstance(problem.error, dimly.RejectedError)
    with pytest.raises(dimly.MalformedError):
        dimly.infer_model(b"\xff\xff")
    with pytest.raises(OSError, match=r"such\.onnx"):
        dimly.infer_model("no/such.onnx")


@pytest.mark.parametrize("name", ["infer_shapes", "infer_shapes_path"])
def test_the_arguments_are_those_of_onnx(name: str) -> None:
    ours, theirs = (
        [
            (parameter.name, parameter.default)
            for parameter in inspect.signature(getattr(module, name)).parameters.values()
            if parameter.kind != parameter.KEYWORD_ONLY
        ]
        for module in (dimly.onnx, onnx.shape_inference)
    )
    assert ours == theirs


def test_infer_shapes() -> None:
    model = make_model()
    for given in (model, model.SerializeToString()):
        inferred = dimly.onnx.infer_shapes(given, True, True, True)
        onnx.checker.check_model(inferred, full_check=True)
        assert sizes(inferred.graph.value_info[0]) == ["n", 5]
        assert sizes(inferred.graph.output[0]) == ["2*n", 5]
    assert model == make_model()


@pytest.mark.parametrize("model", [make_model(columns=4), make_model(declared="?,6")])
def test_only_strict_mode_raises(model: onnx.ModelProto) -> None:
    dimly.onnx.infer_shapes(model)
    with pytest.raises(onnx.shape_inference.InferenceError) as raised:
        dimly.onnx.infer_shapes(model, strict_mode=True)
    assert isinstance(raised.value, dimly.onnx.InferenceError)


def test_infer_shapes_path(tmp_path: Path) -> None:
    path, output = tmp_path / "model.onnx", tmp_path / "inferred.onnx"
    onnx.save(make_model(), path)
    dimly.onnx.infer_shapes_path(path, output)
    assert onnx.load(path) == make_model()
    dimly.onnx.infer_shapes_path(str(path))
    assert onnx.load(path) == onnx.load(output) == dimly.onnx.infer_shapes(make_model())


def test_cost() -> None:
    result = dimly.infer_model(make_model())
    cost = result.cost
    assert (cost.parameters, cost.flops, cost.peak_bytes) == (0, "30*n", "max(28*n,60)+32*n")
    assert [(node.name, node.op, node.flops) for node in cost.nodes] == [
        ("y", "onnx.MatMul", "30*n"),
        ("z", "onnx.Concat", 0),
    ]
    assert (cost.ops["onnx.Concat"].nodes, cost.ops["onnx.Concat"].peak_bytes) == (1, "60*n")
    assert dimly.infer_model(make_model(), sizes={"n": 2}).cost.flops == 60
    assert pickle.loads(pickle.dumps(cost)) == cost
    with pytest.raises(dimly.UsageError):
        _ = pickle.loads(pickle.dumps(result)).cost


def test_what_a_cost_lacks() -> None:
    cost = dimly.infer_model(make_model(columns=4)).cost
    assert (cost.flops, cost.at_least["flops"]) == (None, 0)
    assert cost.uncounted[0] == ("flops", "node 'y' (onnx.MatMul)", "it failed")


def test_tables_for_notebooks_keep_names_as_text() -> None:
    model = make_model(columns=4)
    model.graph.node[0].output[0] = model.graph.node[1].input[0] = "<img src=x>"
    model.graph.node[1].input[1] = "<img src=x>"
    result = dimly.infer_model(model)
    for markup in (result._repr_html_(), result.cost._repr_html_()):
        assert "&lt;img src=x&gt;" in markup
        assert "<img" not in markup
    assert "float32[n,4]</td>" in result._repr_html_()
    assert "k == 3</td>" in dimly.infer("onnx.MatMul", "[m,k];[3,n]")._repr_html_()


def test_a_subgraph_that_runs_once_has_its_nodes_listed() -> None:
    model = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["": 18]>
        graph (float[n,2] x) => (float[] z) <bool yes = {1}, float[2,1] w = {1, 2}> {
          z = If(yes) <then_branch = a () => (float[] p) { p = MatMul(x, w) },
                       else_branch = b () => (float[] q) { q = Relu(x) }>
        }""")
    nodes = dimly.infer_model(model).cost.nodes
    assert [(node.name, node.parameters, node.flops, node.peak_bytes) for node in nodes] == [
        ("p", 2, "4*n", "12*n"),
        ("z", 1, 0, "12*n"),
    ]


def test_the_signature_and_the_tags_of_a_saved_model() -> None:
    tagger = Path(__file__).parents[2] / "models/tagger"
    chosen = dimly.infer_model(tagger, signature="serving_default", tags=["serve"])
    assert chosen.inputs == dimly.infer_model(tagger, tags="serve").inputs != ()
    with pytest.raises(dimly.UsageError, match="serving_default"):
        dimly.infer_model(tagger, signature="other")
    with pytest.raises(dimly.UsageError, match="serve"):
        dimly.infer_model(tagger, tags=["train"])
