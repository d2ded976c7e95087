"""`dimly model` on TensorFlow's files: what is read of them, and what is refused."""

import io
import json
import random
import resource
import struct
import zipfile
from typing import Any

import pytest
from conftest import ROOT, Dimly

from writers.graph_defs import (
    ANY_SHAPE,
    FLOAT,
    INT32,
    INT64,
    STRING,
    Value,
    dtype,
    field,
    func,
    function,
    graph,
    ints,
    meta_graph,
    node,
    placeholder,
    saved_model,
    shape,
    signature,
    tensor,
    weights,
)

X = placeholder("x", -1, 3)
RELU = graph([X, node("y", "Relu", "x")])


def report(dimly: Dimly, model: bytes, *options: str) -> Any:
    (dimly.folder / "m.pb").write_bytes(model)
    result = dimly("model", "m.pb", "--json", *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def shapes(dimly: Dimly, model: bytes, *options: str) -> dict[str, Any]:
    found = report(dimly, model, *options)["tensors"]
    return {name: value["shape"] for name, value in found.items()}


def refusal(dimly: Dimly, model: bytes, *options: str) -> str:
    (dimly.folder / "m.pb").write_bytes(model)
    result = dimly("model", "m.pb", *options)
    assert result.returncode == 2, result.stdout
    return result.stderr


def calling(name: str, *inputs: str, results: int = 1) -> bytes:
    return node("call", "PartitionedCall", *inputs, f=func(name), Tout=[dtype(FLOAT)] * results)


def test_a_graph_ends_in_what_nothing_uses_whatever_the_order(dimly: Dimly) -> None:
    nodes = [
        node("top", "TopKV2", "y:0", "k", "^x"),
        node("y", "Relu", "x", _class=["loc:@x"]),
        ints("k", 2),
        placeholder("unused_control_flow_input_1"),
        X,
    ]
    found = report(dimly, graph(nodes))
    assert (found["inputs"], found["outputs"]) == (["x:0"], ["top:0", "top:1"])
    assert found["tensors"]["top:1"] == {"dtype": "int32", "shape": ["x_dim0", 2]}
    assert found["problems"] == []


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (tensor(INT32, [3], field(4, struct.pack("<3i", 4, 5, 6))), [4, 5, 6]),
        (tensor(INT32, [3], field(7, 2) + field(7, 1)), [2, 1, 1]),
        (tensor(INT64, [2], field(10, b"\x07")), [7, 7]),
        (tensor(INT32, [2]), [0, 0]),
        (tensor(INT32, [0]), []),
    ],
)
def test_each_form_of_a_constant(dimly: Dimly, value: Value, expected: list[int]) -> None:
    nodes = [node("sizes", "Const", value=value), weights("one"), node("y", "Fill", "sizes", "one")]
    assert shapes(dimly, graph(nodes))["y:0"] == expected


def test_a_float_constant_scales_a_size(dimly: Dimly) -> None:
    nodes = [
        X,
        node("sizes", "Shape", "x"),
        node("real", "Cast", "sizes", DstT=dtype(FLOAT)),
        node("factor", "Const", value=tensor(FLOAT, [], field(5, 2.0))),
        node("scaled", "Mul", "real", "factor"),
        node("whole", "Cast", "scaled", DstT=dtype(INT32)),
        node("y", "Fill", "whole", "factor"),
    ]
    assert shapes(dimly, graph(nodes))["y:0"] == ["2*x_dim0", 6]


def test_an_early_placeholder_without_sizes_has_any_rank(dimly: Dimly) -> None:
    assert shapes(dimly, graph([placeholder("x")], version=21))["x:0"] is None
    assert shapes(dimly, graph([placeholder("x")], version=22))["x:0"] == []


def test_a_placeholder_may_have_a_default(dimly: Dimly) -> None:
    model = graph(
        [
            ints("usual", [2, 5]),
            node("sizes", "PlaceholderWithDefault", "usual", dtype=dtype(INT32), shape=shape(2)),
            node("y", "RandomUniform", "sizes", dtype=dtype(FLOAT)),
        ]
    )
    assert shapes(dimly, model)["y:0"] == ["_0", "_1"]
    assert shapes(dimly, model, "--use-defaults")["y:0"] == [2, 5]


def test_options_take_a_name_without_its_number(dimly: Dimly) -> None:
    assert shapes(dimly, RELU, "--input", "x=[n,3]")["y:0"] == ["n", 3]
    assert shapes(dimly, RELU, "--dim", "x_dim0=7")["y:0"] == [7, 3]
    assert dimly("model", "m.pb", "--explain", "y").stdout.startswith("y:0: float32[x_dim0,3]")


def test_output_shapes_are_checked(dimly: Dimly) -> None:
    found = report(dimly, graph([X, node("y", "Relu", "x", _output_shapes=[shape(-1, 4)])]))
    assert found["tensors"]["y:0"]["shape"] == ["x_dim0", 3]
    assert [problem["kind"] for problem in found["problems"]] == ["stale_annotation"]


def test_a_function_names_outputs_as_the_registry_does(dimly: Dimly) -> None:
    body = [
        node("parts", "Split", "one:output:0", "a", num_split=3),
        node("top", "TopKV2", "a", "one:output:0"),
        node("like", "Cast", "top:indices:0", DstT=dtype(FLOAT)),
        node("joined", "AddN", "parts:output", N=3),
        node("unused", "MatMul", "a", "a"),
        ints("one", 1),
    ]
    library = function("f", "a", body, "like:y:0", "a", "joined:sum:0")
    found = report(dimly, graph([X, calling("f", "x", results=3)], library))
    assert [found["tensors"][f"call:{at}"]["shape"][1] for at in range(3)] == [1, 3, 1]
    assert found["subgraphs"]["call/f"]["top:1"] == {"dtype": "int32", "shape": ["x_dim0", 1]}
    assert found["constraints"] == []


def test_a_function_is_an_op_with_attributes_of_its_own(dimly: Dimly) -> None:
    cast = node("cast", "Cast", "a", DstT=Value(9, "to"))
    library = function("Retype", "a", [cast], "cast:y:0")
    calls = [node(name, "Retype", "x", to=dtype(code)) for name, code in [("i", 3), ("l", 9)]]
    found = report(dimly, graph([X, *calls], library))["tensors"]
    assert (found["i:0"]["dtype"], found["l:0"]["dtype"]) == ("int32", "int64")


@pytest.mark.parametrize(
    ("library", "warning"),
    [
        (function("g", "a", [], "a"), "no function 'f'"),
        (function("f", "a", [calling("f", "a")], "call:output:0"), "'f' calls itself"),
    ],
)
def test_a_call_that_cannot_be_followed(dimly: Dimly, library: bytes, warning: str) -> None:
    found = report(dimly, graph([X, calling("f", "x")], library))
    assert found["tensors"]["call:0"] == {"dtype": "float32", "shape": None}
    assert warning in found["problems"][0]["message"]


def test_a_custom_op_takes_its_outputs_from_its_rule(dimly: Dimly) -> None:
    library = function("f", "a", [node("halves", "Halve", "a")], "halves:rest:0")
    model = graph([X, calling("f", "x")], library)
    assert "no rule for tf.Halve" in report(dimly, model)["problems"][0]["message"]
    rule = "pack tf\nop Halve(x: T) -> first: T, rest: T { [n, 3] -> [n, 1]; [n, 2] }\n"
    dimly.write("named.shape", rule)
    assert shapes(dimly, model, "--rules", "named.shape")["call:0"] == ["x_dim0", 2]
    dimly.write("unnamed.shape", rule.replace("rest: ", ""))
    found = report(dimly, model, "--rules", "unnamed.shape")
    assert found["tensors"]["call:0"]["shape"] is None
    assert "no output of that name" in found["problems"][0]["message"]


SERVED = graph(
    [
        X,
        placeholder("other", 5),
        node("w", "VarHandleOp", dtype=dtype(FLOAT), shape=shape(3, 8)),
        node("w/read", "ReadVariableOp", "w", dtype=dtype(FLOAT)),
        calling("dense", "x", "w"),
        node("square", "MatMul", "x", "x"),
        node("negated", "Neg", "other"),
        placeholder("saver_filename", code=STRING),
        node("restored", "RestoreV2", *["saver_filename"] * 3, dtypes=[dtype(FLOAT)]),
        node("table", "ParseTensor", "blob", out_type=dtype(FLOAT)),
        node("blob", "Const", value=tensor(STRING, [])),
    ],
    function(
        "dense",
        "a handle",
        [
            node("read", "ReadVariableOp", "handle", dtype=dtype(FLOAT)),
            node("product", "MatMul", "a", "read:value:0"),
        ],
        "product:product:0",
    ),
)
SIGNATURES = {
    "serving_default": signature({"rows": "x:0"}, {"scores": "call:0"}),
    "negate": signature({"values": "other:0"}, {"result": "negated:0"}),
    "__saved_model_init_op": signature({}, {"init": "nothing"}),
}
SAVED = saved_model(meta_graph(SERVED, SIGNATURES))


def test_a_saved_model_is_its_signature(dimly: Dimly) -> None:
    found = report(dimly, SAVED, "--strict")
    assert (found["inputs"], found["outputs"]) == (["x:0"], ["call:0"])
    assert found["keys"] == {"x:0": "rows", "call:0": "scores"}
    assert found["tensors"]["call:0"]["shape"] == ["x_dim0", 8]
    assert found["tensors"]["w/read:0"]["shape"] == [3, 8]
    assert not {"square:0", "negated:0", "restored:0", "table:0"} & set(found["tensors"])
    assert found["constraints"] == []
    assert shapes(dimly, SAVED, "--input", "rows=[n,3]")["call:0"] == ["n", 8]
    assert report(dimly, SAVED, "--signature", "negate")["outputs"] == ["negated:0"]
    assert "it has negate, serving_default\n" in refusal(dimly, SAVED, "--signature", "train")
    assert "no signatures" in refusal(dimly, RELU, "--signature", "negate")


def test_tags_choose_among_graphs(dimly: Dimly) -> None:
    negating = {"only": SIGNATURES["negate"]}
    both = saved_model(meta_graph(SERVED, negating, "serve gpu"), meta_graph(SERVED, SIGNATURES))
    assert report(dimly, both)["outputs"] == ["call:0"]
    assert report(dimly, both, "--tag", "gpu")["outputs"] == ["negated:0"]
    assert "it has [serve, gpu], [serve]" in refusal(dimly, both, "--tag", "train")
    assert report(dimly, meta_graph(SERVED, negating))["outputs"] == ["negated:0"]


def test_a_signature_may_feed_any_tensor(dimly: Dimly) -> None:
    info = field(1, "y:0") + field(2, FLOAT) + field(3, shape(-1, 7).payload)
    fed = field(1, field(1, "in") + field(2, info)) + signature({}, {"out": "z:0"})
    body = graph([X, node("y", "Relu", "x"), node("z", "Neg", "y")])
    found = report(dimly, saved_model(meta_graph(body, {"serving_default": fed})))
    assert (found["inputs"], found["tensors"]["z:0"]["shape"]) == (["y:0"], ["y_dim0", 7])


def test_a_folder_is_a_saved_model_that_cannot_be_written(dimly: Dimly) -> None:
    dimly.write("served/fingerprint.pb", "no model")
    (dimly.folder / "served/saved_model.pb").write_bytes(SAVED)
    assert "call:0 (scores)  float32[x_dim0,8]" in dimly("model", "served").stdout
    result = dimly("model", "served", "-o", "out.pb")
    assert result.returncode == 2 and "cannot be written" in result.stderr
    assert not (dimly.folder / "out.pb").exists()


def test_saving_and_initialising_are_no_outputs_of_a_graph(dimly: Dimly) -> None:
    nodes = [
        X,
        node("w", "VariableV2", dtype=dtype(FLOAT), shape=shape(3, 8)),
        weights("start", 3, 8),
        node("w/Assign", "Assign", "w", "start"),
        node("y", "MatMul", "x", "w"),
        node("name", "Const", value=tensor(STRING, [])),
        node("path", "PlaceholderWithDefault", "name", dtype=dtype(STRING), shape=shape()),
        node("restored", "RestoreV2", "path", "name", "name", dtypes=[dtype(FLOAT)]),
        node("save/Assign", "Assign", "w", "restored"),
    ]
    found = report(dimly, graph(nodes), "--strict")
    assert (found["inputs"], found["outputs"]) == (["x:0"], ["y:0"])


def test_a_file_is_known_by_its_contents(dimly: Dimly) -> None:
    assert "pooled" in shapes(dimly, (ROOT / "tests/models/encoder.onnx").read_bytes())
    (dimly.folder / "graph.onnx").write_bytes(RELU)
    assert "y:0" in dimly("model", "graph.onnx").stdout


def keras_archive() -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name in ("metadata.json", "config.json", "model.weights.h5"):
            archive.writestr(name, "{}")
    return data.getvalue()


@pytest.mark.parametrize(
    ("data", "what", "advice"),
    [
        (b'# A graph\nnode {\n  name: "x"\n}\n', ".pbtxt", "as_text=False"),
        (b"saved_model_schema_version: 1\n", ".pbtxt", "as_text=False"),
        (keras_archive(), ".keras archive", "model.export"),
        (b"\x89HDF\r\n\x1a\n\0\0", "HDF5", "model.export"),
        (b"\x1c\0\0\0TFL3\0\0", "TensorFlow Lite", "give the SavedModel"),
    ],
    ids=["graph", "saved_model", "keras", "h5", "tflite"],
)
def test_other_files_are_named(dimly: Dimly, data: bytes, what: str, advice: str) -> None:
    message = refusal(dimly, data)
    assert what in message and advice in message


MALFORMED = {
    "'y' uses 'z:1', which no node defines": graph([X, node("y", "Relu", "z:1")]),
    "the node 'x' is defined twice": graph([X, X]),
    "a cycle that is no loop": graph([X, node("a", "Add", "x", "b"), node("b", "Neg", "a")]),
    "the constant 'c' has no value": graph([X, node("c", "Const"), node("y", "Add", "x", "c")]),
    "'f' uses 'n:y:1'": graph(
        [X, calling("f", "x")], function("f", "a", [node("n", "Neg", "a")], "n:y:1")
    ),
    "must have one LoopCond": graph([X, node("in", "Enter", "x"), node("y", "Neg", "in")]),
    "leaves a loop other than": graph([X, node("y", "Exit", "x")]),
    "the graph is truncated": SAVED[:-9],
    "the graph is corrupt": RELU + field(1, b"\x0a\x7f"),
    "(limit: rank)": graph([placeholder("x", *[1] * 257)]),
    "(limit: outputs)": graph([X, node("y", "Unpack", "x", num=2**40)]),
}


@pytest.mark.parametrize("message", MALFORMED)
def test_a_malformed_graph_is_refused(dimly: Dimly, message: str) -> None:
    assert message in refusal(dimly, MALFORMED[message])


def chain_of_calls(depth: int, calls: int) -> bytes:
    def level(at: int) -> bytes:
        inputs = ["a", *(f"c{k}:output:0" for k in range(calls))]
        nodes = [node(f"c{k}", f"f{at + 1}", inputs[k]) for k in range(calls)]
        return function(f"f{at}", "a", nodes, inputs[-1])

    library = [*map(level, range(depth)), function(f"f{depth}", "a", [], "a")]
    return graph([X, calling("f0", "x")], *library)


def test_calls_are_bounded(dimly: Dimly) -> None:
    assert shapes(dimly, chain_of_calls(30, 1))["call:0"] == ["x_dim0", 3]
    assert "(limit: graph_nesting)" in refusal(dimly, chain_of_calls(40, 1))
    assert "(limit: graph_steps)" in refusal(dimly, chain_of_calls(30, 2))


def test_weights_are_not_read(dimly: Dimly) -> None:
    def opened(tag: int, start: bytes, rest: int) -> bytes:
        return field(tag, b"")[:1] + field(1, len(start) + rest)[1:] + start

    size = 2**30
    start = tensor(FLOAT, [4, size // 16]).payload
    assert isinstance(start, bytes)
    value = opened(2, opened(8, start + opened(4, b"", size), size), size)
    constant = node("w", "Const") + opened(5, field(1, "value") + value, size)
    with (dimly.folder / "large.pb").open("wb") as file:
        file.write(opened(1, constant, size))
        file.seek(size, io.SEEK_CUR)
        file.write(graph([placeholder("x", -1, 4), node("y", "MatMul", "x", "w")]))
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
    assert f"float32[x_dim0,{size // 16}]" in dimly("model", "large.pb").stdout
    pages = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt - before
    assert pages * resource.getpagesize() < size // 8


def test_damaged_files_end_in_a_report_or_an_error(dimly: Dimly) -> None:
    dice = random.Random(0)
    originals = [SAVED, *(path.read_bytes() for path in sorted(ROOT.glob("tests/models/**/*.pb")))]
    names = [f"{number}.pb" for number in range(300)]
    for name in names:
        data = bytearray(dice.choice(originals))
        data[dice.randrange(len(data))] = dice.randrange(256)
        (dimly.folder / name).write_bytes(data[: dice.choice([None, dice.randrange(len(data))])])
    result = dimly("model", "--json", *names)
    assert result.returncode == 2
    assert [json.loads(line)["file"] for line in result.stdout.splitlines()] == names


def test_an_input_of_unknown_rank_is_settled(dimly: Dimly) -> None:
    x = node("x", "Placeholder", dtype=dtype(FLOAT), shape=ANY_SHAPE)
    model = graph([x, weights("w", 3, 8), node("y", "MatMul", "x", "w")])
    assert shapes(dimly, model)["y:0"] == ["x_dim0", 8]
