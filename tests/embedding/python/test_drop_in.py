"""`dimly.onnx` does what `onnx.shape_inference` does."""

import pickle
import signal
import time

import dimly
import numpy as np
import onnx
import pytest
from dimly import onnx as shape_inference
from onnx.helper import make_node, make_tensor_type_proto

FLOAT = onnx.TensorProto.FLOAT


def parse(text):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 18]> {text}')


def sizes(type_):
    dims = type_.tensor_type.shape.dim
    return [getattr(d, d.WhichOneof("value")) if d.WhichOneof("value") else None for d in dims]


def output(text, **options):
    return sizes(shape_inference.infer_shapes(parse(text), **options).graph.output[0].type)


def test_an_initializer_is_only_a_default():
    model = "g (float[n,3] x) => (y) <float[1,3] x = {0,0,0}> { y = Relu(x) }"
    assert output(model) == ["n", 3]


def test_the_elements_of_a_default_are_an_assumption():
    model = "g (float[6] x, int64[2] to) => (y) <int64[2] to = {2,3}> { y = Reshape(x, to) }"
    assert output(model) == [2, 3]
    [entry] = shape_inference.infer_shapes(parse(model)).metadata_props
    assert entry.value == "these inputs keep their defaults: to"
    assert output(model, assume=False) == ["_0", "_1"]


def test_annotations_are_carried_on():
    model = "g (float[n,4] x, int64[2] s) => (y) <float[8,2] r> { r = Reshape(x, s) y = Relu(r) }"
    assert output(model, strict_mode=True) == [8, 2]


def test_a_partial_graph():
    model = "g (float[2] x) => (y, lost) <float[5,1] w> { y = Add(x, w) z = Neg(nowhere) }"
    assert output(model) == [5, 2]
    with pytest.raises(dimly.MalformedError):
        dimly.infer_model(parse(model))


@pytest.mark.parametrize("declared", ["1,3", '"n + 1",3', "rows,columns"])
def test_strict_mode_accepts_what_may_be_right(declared):
    model = f"g (float[n,3] x) => (float[{declared}] y) {{ y = Relu(x) }}"
    assert output(model, strict_mode=True)[1] == 3


def test_strict_mode_accepts_a_merged_decoder():
    """With a cache, optimum's branch gives an empty constant under the other branch's names."""
    model = """g (float[b,4,src] x, bool[1] cached) => (float[b,4,src_out] y) {
        y = If(cached) <
          then_branch = t () => (float[b,4,src] p) { p = Constant<value = float[0,4,1] {}>() },
          else_branch = e () => (float[b,4,src_out] q) { q = Relu(x) }> }"""
    assert output(model, strict_mode=True) == ["b", 4, "src_out"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: shape_inference.infer_shapes(b"\xff\xff"), dimly.MalformedError),
        (lambda: shape_inference.infer_shapes_path("no/such.onnx"), dimly.FileError),
        (
            lambda: output("g (float[2] x) => (float[3] y) { y = Relu(x) }", strict_mode=True),
            dimly.RejectedError,
        ),
    ],
)
def test_every_error_is_an_inference_error_that_pickles(call, cause):
    with pytest.raises(shape_inference.InferenceError) as raised:
        call()
    copy = pickle.loads(pickle.dumps(raised.value))
    assert isinstance(copy, cause)
    assert isinstance(copy, onnx.shape_inference.InferenceError)
    assert (str(copy), copy.message) == (str(raised.value), raised.value.message)


def test_infer_node_outputs():
    schema, node = onnx.defs.get_schema("Reshape", 14), make_node("Reshape", ["x", "to"], ["y"])
    types = {
        "x": make_tensor_type_proto(FLOAT, ["n", None, 6]),
        "to": make_tensor_type_proto(onnx.TensorProto.INT64, [4]),
    }
    data = {"to": onnx.numpy_helper.from_array(np.array([0, 0, 2, 3]))}
    found = shape_inference.infer_node_outputs(schema, node, types, data)
    assert {name: sizes(type_) for name, type_ in found.items()} == {"y": ["n", None, 2, 3]}
    with pytest.raises(KeyError):
        shape_inference.infer_node_outputs(schema, node, {"x": types["x"]})


def test_infer_function_output_types():
    function = onnx.parser.parse_function("""<opset_import: ["": 18], domain: "local">
        F <along> (x, low) => (y) { t = Clip(x, low) y = Concat<axis: int = @along>(t, t) }""")
    inputs = [make_tensor_type_proto(FLOAT, ["n", 3]), onnx.TypeProto()]
    along = onnx.helper.make_attribute("along", 0)
    [found] = shape_inference.infer_function_output_types(function, inputs, [along])
    assert sizes(found) == ["2*n", 3]


def test_a_registered_schema_still_infers_its_op():
    port = onnx.defs.OpSchema.FormalParameter("x", "tensor(float)")
    schema = onnx.defs.OpSchema("Mine", "", 1, inputs=[port], outputs=[port])
    schema.set_type_and_shape_inference_function(
        lambda context: context.set_output_type(0, context.get_input_type(0))
    )
    onnx.defs.register_schema(schema)
    try:
        assert output("g (float[n] x) => (y) { t = Mine(x) y = Concat<axis=0>(t, t) }") == ["2*n"]
    finally:
        onnx.defs.deregister_schema("Mine", 1, "")


def test_a_result_outlives_its_file(tmp_path):
    path = tmp_path / "m.onnx"
    model = parse("g (float[n] x) => (y) { y = Relu(x) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(100_000), "w"))
    onnx.save(model, path)
    result = dimly.infer_model(path)
    path.write_bytes(b"")
    assert result["y"].shape == ("n",)
    with pytest.raises(dimly.FileError, match="has changed"):
        result.write(path)


def test_ctrl_c_stops_a_long_call():
    """Each function calls the next twice on other sizes, which makes 2^30 calls."""
    levels = "".join(
        f'<domain: "l", opset_import: ["": 18, "l": 1]> F{at} (a) => (c) '
        f"{{ b = l.F{at + 1}(a) c = l.F{at + 1}(b) }}"
        for at in range(30)
    )
    last = '<domain: "l", opset_import: ["": 18]> F30 (a) => (c) { c = NonZero(a) }'
    model = parse("g (int64[1,n] x) => (y) { y = l.F0(x) }" + levels + last)
    rules = dimly.Registry(limits={"graph_steps": 2**40})
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    start = time.monotonic()
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        with pytest.raises(KeyboardInterrupt):
            shape_inference.infer_shapes(model, registry=rules)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert time.monotonic() - start < 10
