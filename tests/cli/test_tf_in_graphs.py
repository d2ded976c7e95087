"""What the tf pack tells of a graph, beyond what it tells of one op."""

import json
from typing import Any

import pytest
from conftest import ROOT, Dimly

from writers.graph_defs import (
    ANY_SHAPE,
    BOOL,
    FLOAT,
    INT32,
    STRING,
    VARIANT,
    dtype,
    func,
    function,
    graph,
    ints,
    node,
    placeholder,
    weights,
)

# `x` is [n, m], and `rows` and `columns` are those two sizes.
START = [
    placeholder("x", -1, -1),
    node("sizes", "Shape", "x"),
    node("size", "Unpack", "sizes", num=2),
    node("rows", "Identity", "size:0"),
    node("columns", "Identity", "size:1"),
    ints("zero", 0),
    ints("one", 1),
    ints("five", 5),
    placeholder("flag", code=BOOL),
    node("few", "Less", "rows", "five"),
]


class Inferred:
    def __init__(self, dimly: Dimly, nodes: list[bytes], *functions: bytes, x: str = "[n,m]"):
        (dimly.folder / "m.pb").write_bytes(graph(START + nodes, *functions))
        result = dimly("model", "m.pb", "--json", "--cost", "--input", f"x={x}")
        assert result.returncode == 0, result.stderr
        self.report = json.loads(result.stdout)

    def __getitem__(self, name: str) -> Any:
        return self.report["tensors"][name]["shape"]

    def at(self, name: str, **sizes: int) -> list[int]:
        return [eval(str(size), {}, sizes) for size in self[name]]


DOUBLE = function(
    "double",
    "a",
    [ints("axis", 0), node("both", "ConcatV2", "a", "a", "axis:output:0", N=2)],
    "both:output:0",
)
SQUARE = function("square", "a", [node("product", "MatMul", "a", "a")], "product:product:0")
KEEP = function("keep", "a", [], "a")


def functional_if(predicate: str, then: str) -> list[bytes]:
    branches = {"then_branch": func(then), "else_branch": func("keep")}
    return [node("y", "If", predicate, "x", Tout=[dtype(FLOAT)], **branches)]


def lowered_if(predicate: str, then: str) -> list[bytes]:
    double = node("then", "ConcatV2", "switch:1", "switch:1", "axis", N=2)
    return [
        node("y", "Merge", "switch:0", "then", N=2),
        double if then == "double" else node("then", "MatMul", "switch:1", "switch:1"),
        ints("axis", 0, "^pivot"),
        node("pivot", "Identity", "choice:1"),
        node("choice", "Switch", predicate, predicate),
        node("same_predicate", "Identity", predicate),
        node("switch", "Switch", "x", "same_predicate"),
    ]


each_if = pytest.mark.parametrize("form", [functional_if, lowered_if])


@each_if
def test_a_branch_on_sizes_gives_a_formula(dimly: Dimly, form: Any) -> None:
    found = Inferred(dimly, form("few", "double"), DOUBLE, KEEP)
    assert [found.at("y:0", n=n, m=2) for n in (0, 4, 5)] == [[0, 2], [8, 2], [5, 2]]


@each_if
def test_a_branch_on_data_gives_a_size_that_depends_on_it(dimly: Dimly, form: Any) -> None:
    found = Inferred(dimly, form("flag", "double"), DOUBLE, KEEP)
    assert (found["y:0"], found.report["unresolved"]) == (["_0", "m"], [])


@each_if
def test_what_one_branch_requires_binds_no_other(dimly: Dimly, form: Any) -> None:
    found = Inferred(dimly, form("flag", "square"), SQUARE, KEEP)
    assert (found["x:0"], found.report["constraints"]) == (["n", "m"], [])
    assert Inferred(dimly, form("few", "square"), SQUARE, KEEP, x="[7,2]")["y:0"] == [7, 2]


def test_a_later_branch_may_use_an_earlier_one_of_its_predicate(dimly: Dimly) -> None:
    later = [
        node("again", "Switch", "y", "few"),
        node("sum", "AddV2", "again:1", "then"),
        node("z", "Merge", "again:0", "sum", N=2),
    ]
    found = Inferred(dimly, lowered_if("few", "double") + later)
    assert [found.at("z:0", n=n, m=2) for n in (4, 5)] == [[8, 2], [5, 2]]


FUNCTIONAL_CASE = [
    node("y", "Case", "rows", "x", branches=[*map(func, ["keep", "double"])], Tout=[dtype(FLOAT)])
]
LOWERED_CASE = [
    node("switch", "_SwitchN", "x", "rows", num_outs=2),
    node("both", "ConcatV2", "switch:1", "switch:1", "zero", N=2),
    node("y", "Merge", "both", "switch:0", N=2),
]


@pytest.mark.parametrize("nodes", [FUNCTIONAL_CASE, LOWERED_CASE], ids=["functional", "lowered"])
def test_an_index_past_the_branches_takes_the_last(dimly: Dimly, nodes: list[bytes]) -> None:
    found = Inferred(dimly, nodes, DOUBLE, KEEP)
    assert [found.at("y:0", n=n, m=2)[0] for n in (0, 1, 9)] == [0, 2, 18]


def functional_loop(initial: str, op: str, *operands: str, **attributes: Any) -> Any:
    """`state = op(operands)` for `i` below `columns`. An operand may also be `x` or `zero`."""
    arguments = "i state end x zero"
    step = [
        ints("one", 1),
        node("next", "AddV2", "i", "one:output:0"),
        node("step", op, *operands, **attributes),
    ]
    types = [INT32, VARIANT if op.startswith("TensorList") else FLOAT, INT32, FLOAT, INT32]
    loop = {"cond": func("test"), "body": func("trip")}
    nodes = [
        node(
            "loop", "While", "zero", initial, "columns", "x", "zero", T=[*map(dtype, types)], **loop
        ),
        node("y", "Identity", "loop:1"),
    ]
    test = function("test", arguments, [node("less", "Less", "i", "end")], "less:z:0")
    trip = function("trip", arguments, step, "next:z:0", "step:output:0", "end", "x", "zero")
    return nodes, test, trip


def test_a_loop_whose_body_drops_a_state_can_take_no_trip(dimly: Dimly) -> None:
    nodes, test, _ = functional_loop("x", "Identity", "state")
    found = Inferred(dimly, nodes, test, function("trip", "i state end x zero", [], "i"))
    assert [problem["kind"] for problem in found.report["problems"]] == ["only_empty"]
    assert found.report["constraints"] == ["m == 0"]


def lowered_loop(initial: str, op: str, *operands: str, **attributes: Any) -> Any:
    inner = {"i": "i/switch:1", "state": "state/switch:1", "x": "x/in", "zero": "zero/in"}
    nodes = [node(f"{name}/in", "Enter", name, frame_name="f") for name in ("x", "zero", "columns")]
    for name, first, following in [("i", "zero", "next"), ("state", initial, "step")]:
        nodes += [
            node(f"{name}/first", "Enter", first, frame_name="f"),
            node(name, "Merge", f"{name}/first", f"{name}/again", N=2),
            node(f"{name}/switch", "Switch", name, "goes_on"),
            node(f"{name}/again", "NextIteration", following),
        ]
    return [
        [
            *nodes,
            node("less", "Less", "i", "columns/in"),
            node("goes_on", "LoopCond", "less"),
            node("counter", "Identity", "i/switch:1"),
            ints("unit", 1, "^counter"),
            node("next", "AddV2", "counter", "unit"),
            node("step", op, *(inner[name] for name in operands), **attributes),
            # A gradient's way out waits for nodes within the loop.
            node("gate", "Identity", "state/switch:0", "^state"),
            node("y", "Exit", "gate"),
        ]
    ]


each_loop = pytest.mark.parametrize("form", [functional_loop, lowered_loop])


@each_loop
def test_a_state_grows_with_each_trip(dimly: Dimly, form: Any) -> None:
    found = Inferred(dimly, *form("x", "ConcatV2", "state", "x", "zero", N=2))
    assert found.at("y:0", n=3, m=4) == [15, 4]
    assert found.at("y:0", n=3, m=0) == [3, 0]


@each_loop
def test_a_state_that_the_first_trip_broadcasts(dimly: Dimly, form: Any) -> None:
    nodes, *functions = form("start", "AddV2", "state", "x")
    found = Inferred(dimly, [*nodes, weights("start", 1, 1)], *functions)
    assert found.at("y:0", n=3, m=4) == [3, 4]
    assert found.at("y:0", n=3, m=0) == [1, 1]


FLOATS = {"element_dtype": dtype(FLOAT)}


@each_loop
def test_a_list_knows_its_length_and_what_was_written(dimly: Dimly, form: Any) -> None:
    around = [
        ints("any", -1),
        node("empty", "EmptyTensorList", "any", "any", **FLOATS),
        node("stack", "TensorListStack", "y", "any", **FLOATS),
        node("joined", "TensorListConcat", "y", **FLOATS),
    ]
    nodes, *functions = form("empty", "TensorListPushBack", "state", "x", **FLOATS)
    found = Inferred(dimly, nodes + around, *functions)
    assert found["stack:0"] == ["m", "n", "m"]
    assert (found.at("joined:0", n=2, m=3), found["joined:1"]) == ([6, 3], ["m"])


@each_loop
def test_a_declared_element_stands_where_no_trip_writes_one(dimly: Dimly, form: Any) -> None:
    around = [
        ints("declared", [2, 7]),
        node("reserved", "TensorListReserve", "declared", "five", **FLOATS),
        node("stack", "TensorListStack", "y", "declared", **FLOATS),
    ]
    nodes, *functions = form("reserved", "TensorListSetItem", "state", "i", "x", **FLOATS)
    found = Inferred(dimly, nodes + around, *functions, x="[n,0]")
    assert (found["stack:0"], found.report["constraints"]) == ([5, 2, 7], [])


def test_only_a_stack_keeps_the_values_of_its_elements(dimly: Dimly) -> None:
    whole = {"element_dtype": dtype(INT32)}

    def popped(maker: str) -> Any:
        nodes = [
            ints("any", -1),
            node("list", maker, "any", "five", **whole),
            node("pushed", "TensorListPushBack", "list", "sizes", **whole),
            node("popped", "TensorListPopBack", "pushed", "any", **whole),
            node("y", "Fill", "popped:1", "one"),
        ]
        return Inferred(dimly, nodes)["y:0"]

    assert popped("EmptyTensorList") == ["n", "m"]
    assert popped("TensorListReserve") == ["_0", "_1"]


def test_the_flow_of_an_array_tracks_it(dimly: Dimly) -> None:
    floats = {"dtype": dtype(FLOAT)}
    nodes = [
        node("array", "TensorArrayV3", "zero", dynamic_size=True, **floats),
        node("written", "TensorArrayWriteV3", "array", "five", "x", "array:1"),
        node("length", "TensorArraySizeV3", "array", "written"),
        node("all", "Range", "zero", "length", "one"),
        node("y", "TensorArrayGatherV3", "array", "all", "written", **floats),
    ]
    found = Inferred(dimly, nodes)
    assert (found["array:0"], found["y:0"]) == ([], [6, "n", "m"])


def test_an_optional_has_the_value_of_the_branch_that_gives_one(dimly: Dimly) -> None:
    some = function("some", "a", [node("o", "OptionalFromValue", "a")], "o:optional:0")
    none = function("keep", "a", [node("o", "OptionalNone")], "o:optional:0")
    branches = {"then_branch": func("some"), "else_branch": func("keep")}
    nodes = [
        node("o", "If", "flag", "x", Tout=[dtype(VARIANT)], **branches),
        node("y", "OptionalGetValue", "o", output_types=[dtype(FLOAT)], output_shapes=[ANY_SHAPE]),
    ]
    assert Inferred(dimly, nodes, some, none)["y:0"] == ["n", "m"]


def test_a_table_tells_its_values_through_a_call(dimly: Dimly) -> None:
    find = node("find", "LookupTableFindV2", "table", "keys", "keys", Tout=dtype(FLOAT))
    nodes = [
        node("t", "HashTableV2", key_dtype=dtype(FLOAT), value_dtype=dtype(FLOAT)),
        node("y", "StatefulPartitionedCall", "t", "x", f=func("f"), Tout=[dtype(FLOAT)]),
    ]
    found = Inferred(dimly, nodes, function("f", "table keys", [find], "find:values:0"))
    assert found["y:0"] == ["n", "m"]


def test_a_gradient_is_summed_over_axes_that_may_be_one(dimly: Dimly) -> None:
    nodes = [
        node("pair", "Pack", "rows", "one", N=2),
        node("axes", "BroadcastGradientArgs", "pair", "sizes"),
        node("y", "Sum", "x", "axes:0", keep_dims=True),
    ]
    found = Inferred(dimly, nodes)
    sizes = [{"n": n, "m": m} for n, m in [(3, 4), (1, 4), (3, 1)]]
    assert [found.at("axes:0", **size) for size in sizes] == [[1], [2], [0]]
    assert [found.at("y:0", **size) for size in sizes] == [[3, 1], [1, 1], [3, 1]]


def test_sizes_that_data_decides_stay_related(dimly: Dimly) -> None:
    nodes = [
        placeholder("text", 4, code=STRING),
        placeholder("separator", code=STRING),
        node("words", "StringSplitV2", "text", "separator"),
        node("dense", "SparseToDense", "words:0", "words:2", "words:1", "separator"),
        placeholder("lengths", 4, code=INT32),
        node("longest", "Max", "lengths", "zero"),
        node("either", "Maximum", "rows", "longest"),
        node("capped", "Minimum", "rows", "either"),
        node("y", "Range", "zero", "capped", "one"),
    ]
    found = Inferred(dimly, nodes)
    assert found["words:0"] == [*found["words:1"], 2]
    assert (found["dense:0"][0], found["y:0"], found.report["unresolved"]) == (4, ["n"], [])


def test_an_assertion_is_a_constraint(dimly: Dimly) -> None:
    found = Inferred(dimly, [node("check", "Assert", "few", "x", T=[dtype(FLOAT)])])
    assert found.report["constraints"] == ["n <= 4"]


def test_a_loop_counts_its_trips_in_the_cost(dimly: Dimly) -> None:
    for form in (functional_loop, lowered_loop):
        found = Inferred(dimly, *form("x", "MatMul", "state", "x"), x="[3,3]")
        assert found.report["cost"]["flops"] == 3 * 2 * 27


WINDOW = {"ksize": [1, 3, 3, 1], "strides": [1, 1, 1, 1], "padding": "VALID"}
RATIO = {"pooling_ratio": [1.0, 2.0, 1.0, 1.0]}


# Each is what TensorFlow's kernel gives, and not what its shape function says.
@pytest.mark.parametrize(
    ("x", "given", "output", "expected"),
    [
        ("[1,2,9,4]", node("y", "MaxPool", "x", **WINDOW), "y:0", [1, 0, 7, 4]),
        ("[1,8,9,4]", node("y", "FractionalMaxPool", "x", **RATIO), "y:1", [5]),
        ("[4,4]", node("y", "Svd", "x", compute_uv=False), "y:1", []),
        ("[4,4]", node("y", "SelfAdjointEigV2", "x", compute_v=False), "y:1", []),
        ("[2,3]", node("y", "RiscAdd", "x", "any"), "y:0", [2, 3]),
    ],
    ids=["window", "fractional", "svd", "eig", "unknown_rank"],
)
def test_a_graph_gets_what_runs(
    dimly: Dimly, x: str, given: bytes, output: str, expected: list[Any]
) -> None:
    start = [placeholder("x"), placeholder("blob", code=STRING)]
    unranked = node("any", "ParseTensor", "blob", out_type=dtype(FLOAT))
    (dimly.folder / "m.pb").write_bytes(graph([*start, unranked, given]))
    result = dimly("model", "m.pb", "--json", "--input", f"x={x}")
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["tensors"][output]["shape"] == expected


@pytest.mark.parametrize("name", ["tagger", "tagger_lowered.pb"])
def test_files_that_tensorflow_wrote(dimly: Dimly, name: str) -> None:
    result = dimly("model", str(ROOT / "tests/models" / name), "--json", "--strict")
    found = json.loads(result.stdout)
    [tokens] = [found["tensors"][name]["shape"] for name in found["inputs"]]
    [scores] = [found["tensors"][name]["shape"] for name in found["outputs"]]
    assert (result.returncode, scores, found["problems"]) == (0, [*tokens, 4], [])
