"""`dimly model` on exported PyTorch programs."""

import json
import zipfile

import pytest
from conftest import ROOT, Dimly

from writers.programs import Graph, Number, save

HIGHER = "torch.ops.higher_order."
BFLOAT16 = {"as_scalar_type": 13}


def run(dimly: Dimly, program, *options: str):
    save(dimly.folder / "a.pt2", program.program() if isinstance(program, Graph) else program)
    return dimly("model", "a.pt2", *options)


def report(dimly: Dimly, program, *options: str):
    return json.loads(run(dimly, program, "--json", *options).stdout)


def types(dimly: Dimly, program, *options: str) -> dict[str, str]:
    found = report(dimly, program, *options)
    assert found["problems"] == []
    return {
        name: f"{tensor['dtype']}[{','.join(map(str, tensor['shape']))}]"
        for name, tensor in found["tensors"].items()
    }


def linear() -> Graph:
    graph = Graph({"p_w": "float32[4,8]", "x": "float32[s0,s1,8]"})
    return graph.add("y", "linear.default", input="x", weight="p_w")


def test_the_report_says_what_each_symbol_measures(dimly: Dimly) -> None:
    assert run(dimly, linear()).stdout.splitlines() == [
        *("inputs", "  x  float32[s0,s1,8]", "outputs", "  y  float32[s0,s1,4]"),
        *("symbols", "  s0 = x.size(0)", "  s1 = x.size(1)", "1 of 1 tensors resolved"),
    ]
    assert report(dimly, linear())["symbols"][1] == {"size": "s1", "input": "x", "axis": 1}


@pytest.mark.parametrize("name", ["attention", "regions"])
def test_an_archive_that_pytorch_wrote(dimly: Dimly, name: str) -> None:
    """It has PyTorch's own types, and any that differed would be reported as stale."""
    result = dimly("model", str(ROOT / f"tests/models/{name}.pt2"), "--strict")
    assert (result.returncode, result.stderr) == (0, "")
    assert "problems" not in result.stdout


def test_options(dimly: Dimly) -> None:
    assert types(dimly, linear(), "--dim", "s0=1")["y"] == "float32[1,s1,4]"
    assert types(dimly, linear(), "--input", "x=[b,t,8]")["y"] == "float32[b,t,4]"
    assert "aten.linear" in run(dimly, linear(), "--explain", "y").stdout
    assert "aten.linear" in run(dimly, linear(), "--dot").stdout
    refused = run(dimly, linear(), "-o", "b.pt2")
    assert refused.returncode == 2 and "cannot be written" in refused.stderr


def test_a_rejection_blames_the_right_input(dimly: Dimly) -> None:
    graph = Graph({"x": "float32[2,3]", "i": "float32[2]"})
    result = run(dimly, graph.add("y", "index_select.default", index="i", dim=0, self="x"))
    assert result.returncode == 1
    assert "input i: float32[2]  <- this one" in result.stdout


def test_arguments_go_by_name(dimly: Dimly) -> None:
    graph = Graph({"x": "int64[s0,1]", "high": "int64[3]"})
    graph.add("y", "clamp.Tensor", self="x", max="high")
    graph.add("z", "clamp.Tensor", self="x", min=None, max="high")
    graph.add("half", "mul.Tensor", self="x", other=0.5)
    graph.add("turned", "mul.Tensor", self="x", other={"as_complex": {"real": 0, "imag": 1}})
    found = types(dimly, graph)
    assert found["y"] == found["z"] == "int64[s0,3]"
    assert (found["half"], found["turned"]) == ("float32[s0,1]", "complex64[s0,1]")


def test_sizes_flow_as_numbers(dimly: Dimly) -> None:
    n, m, k = Number("n"), Number("m"), Number("k")
    graph = Graph({"x": "float32[s0,6]", k: "s1"})
    graph.add(n, "sym_size.int", self="x", dim=0).add(m, "_operator.mul", a=2, b=n)
    graph.add("y", "view.default", self="x", size=[m, 3]).add("z", "arange.default", end=k)
    found = types(dimly, graph)
    assert (found["y"], found["z"]) == ("float32[2*s0,3]", "int64[s1]")
    assert report(dimly, graph)["symbols"][1] == {"size": "s1", "input": "k", "axis": None}


def test_lists_of_tensors(dimly: Dimly) -> None:
    graph = Graph({"x": "float32[s0,6]", "i": "int64[s1]"})
    graph.add(["a", "b"], "split.Tensor", self="x", split_size=4, dim=1)
    graph.add("c", "cat.default", tensors=["b", "x"], dim=1)
    graph.add("d", "index.Tensor", self="c", indices=[None, "i"])
    found = types(dimly, graph)
    assert [found[name] for name in "bcd"] == ["float32[s0,2]", "float32[s0,8]", "float32[s0,s1]"]


def test_the_length_of_a_list_is_a_constraint(dimly: Dimly) -> None:
    graph = Graph({"x": "float32[s0]"}).add(["a", "b"], "split.Tensor", self="x", split_size=4)
    assert types(dimly, graph)["b"] == "float32[s0-4]"
    assert sorted(report(dimly, graph)["constraints"]) == ["s0 <= 8", "s0 >= 5"]
    assert "gives 3 tensors here" in run(dimly, graph, "--dim", "s0=9").stdout


def test_ranges_are_given_as_pytorch_checks_them(dimly: Dimly) -> None:
    program = linear().program(s0=(2, 64), s1=(3, None), u0=(5, None))
    assert sorted(report(dimly, program)["constraints"]) == ["s0 <= 64", "s1 >= 3"]
    assert run(dimly, program, "--dim", "s0=1").returncode == 0
    for option in (("--dim", "s0=65"), ("--input", "x=[65,t,8]")):
        [problem] = report(dimly, program, *option)["problems"]
        assert problem["kind"] == "broken_constraint" and "64 does" in problem["message"]
    assert sorted(report(dimly, program, "--input", "x=[b,t,8]")["constraints"]) == [
        "b <= 64",
        "t >= 3",
    ]


def test_a_derived_size(dimly: Dimly) -> None:
    graph = Graph({"x": "float32[Mul(Integer(32), Symbol('s3', positive=True, integer=True))]"})
    program = graph.add("y", "relu.default", self="x").program(**{"32*s3": (64, 512)})
    assert types(dimly, program)["y"] == "float32[32*s3]"
    assert run(dimly, program, "--input", "x=[512]").returncode == 0
    assert run(dimly, program, "--input", "x=[544]").returncode == 1


def test_guards(dimly: Dimly) -> None:
    graph = Graph({"xs_0": "float32[s0]", "batch_mask": "float32[s1]"})
    graph.add("y", "add.Tensor", self="xs_0", other="batch_mask")
    for left in ("L['xs'][0]", "L['flat_args'][0]"):
        guard = f"torch.sym_min({left}.size()[0], {left}.size()[0]) == L['batch'].Mask.size()[0]"
        assert types(dimly, graph.program((guard,)))["y"] == "float32[s0]"


@pytest.mark.parametrize(
    "guard",
    [
        "math.floor(L['x'].size()[0] * 0.5) > 1",
        "L['x'].stride()[0] == 8",
        "L['other'].size()[0] == 5",
        "L['x'].size()[3] == 5",
        "L['x'].size()[0] == 4",
        "u0 >= 1",
    ],
)
def test_a_guard_that_is_passed_over_is_named(dimly: Dimly, guard: str) -> None:
    found = report(dimly, linear().program((guard,)))
    assert found["constraints"] == []
    [problem] = found["problems"]
    assert problem["severity"] == "warning" and problem["message"].endswith(guard)


def test_declared_shapes_are_checked(dimly: Dimly) -> None:
    graph = linear()
    graph.declared["y"] = "float32[s0,s1,5]"
    found = report(dimly, graph)
    assert found["tensors"]["y"]["shape"] == ["s0", "s1", 4]
    assert [problem["kind"] for problem in found["problems"]] == ["stale_annotation"]


def test_an_assertion_becomes_a_fact(dimly: Dimly) -> None:
    n = Number("n")
    graph = Graph({"x": "float32[9]", "count": "int64[]"}, declared={"y": "float32[u0]"})
    graph.add(n, "item.default", self="count")
    for relation, bound in (("ge", 0), ("le", 9)):
        fits = {"as_sym_bool": {"as_name": relation}}
        graph.add(fits, f"_operator.{relation}", a=n, b=bound)
        graph.add((), "_assert_scalar.default", self=fits, assert_msg={"as_string": relation})
    graph.add("y", "slice.Tensor", self="x", end=n)
    assert types(dimly, graph)["y"] == "float32[u0]"


def counter() -> Graph:
    return Graph({"x": "float32[s0]"}).add("base", "full.default", size=[2], fill_value=3)


def sized_by(graph: Graph, tensor: str) -> Graph:
    graph.add("one", "select.int", self=tensor, dim=0, index=0)
    return graph.add(Number("n"), "item.default", self="one").add(
        "y", "zeros.default", size=[Number("n")]
    )


def test_contents_follow_an_op_in_place(dimly: Dimly) -> None:
    graph = counter().add("more", "add_.Tensor", self="base", other=1)
    assert types(dimly, sized_by(graph, "more"))["y"] == "float32[4]"


@pytest.mark.parametrize("written, read", [("view", "base"), ("base", "view")])
def test_contents_do_not_outlive_a_write(dimly: Dimly, written: str, read: str) -> None:
    def start() -> Graph:
        return counter().add("view", "slice.Tensor", self="base")

    write = Graph({"t": "int64[2]"}, "body").add("more", "add_.Tensor", self="t", other=1)
    assert types(dimly, sized_by(start(), read))["y"] == "float32[3]"
    for graph in (
        start().add("more", "add_.Tensor", self=written, other=1),
        start().add("more", "mul.out", self="base", other=2, out=written),
        start().add("more", HIGHER + "wrap_with_set_grad_enabled", False, write, written),
        start().add((), "torch.ops.mine.spoil.default", x=written),
    ):
        assert report(dimly, sized_by(graph, read))["tensors"]["y"]["shape"] == ["_0"]


def test_a_subgraph_does_not_return_old_contents(dimly: Dimly) -> None:
    body = Graph({}, "body", outputs=["base"]).add("base", "full.default", size=[2], fill_value=3)
    body.add("view", "slice.Tensor", self="base").add("zero", "zero_.default", self="view")
    graph = Graph({}).add("out", HIGHER + "wrap_with_set_grad_enabled", False, body)
    assert report(dimly, sized_by(graph, "out"))["tensors"]["y"]["shape"] == ["_0"]


def branch(name: str, copies: int) -> Graph:
    return Graph({"a": "float32[s0]"}, name).add("b", "cat.default", tensors=["a"] * copies)


def test_cond(dimly: Dimly) -> None:
    graph = Graph({"x": "float32[s0]", "flag": "bool[]"})
    graph.add("y", HIGHER + "cond", "flag", branch("yes", 2), branch("no", 1), ["x"])
    assert types(dimly, graph)["y"] == "float32[_0]"
    assert types(dimly, graph, "--input", "flag=bool[]=true")["y"] == "float32[2*s0]"
    assert set(report(dimly, graph)["subgraphs"]) == {"y/yes", "y/no"}


def test_while_loop_counts_its_trips(dimly: Dimly) -> None:
    i, n, j = Number("i"), Number("n"), Number("j")
    inputs = {i: "u0", "a": "float32[u1]", n: "s0"}
    goes_on = Graph(inputs, "test").add({"as_sym_bool": {"as_name": "c"}}, "_operator.lt", a=i, b=n)
    body = Graph(inputs, "body", outputs=[j, "b"]).add(j, "_operator.add", a=i, b=1)
    body.add("b", "constant_pad_nd.default", self="a", pad=[0, 2])
    graph = Graph({"x": "float32[3]", n: "s0"})
    start = {"as_sym_ints": [{"as_int": 0}, {"as_name": "x"}]}
    graph.add((Number("trips"), "y"), HIGHER + "while_loop", goes_on, body, start, [n])
    assert types(dimly, graph)["y"] == "float32[2*s0+3]"


def test_a_loop_whose_body_drops_a_value_can_take_no_trip(dimly: Dimly) -> None:
    inputs = {"a": "float32[3]", "go": "bool[]"}
    goes_on = Graph(inputs, "test").add("c", "clone.default", self="go")
    body = Graph(inputs, "body").add("b", "constant_pad_nd.default", self="a", pad=[0, 2])
    graph = Graph(inputs).add(("y", "z"), HIGHER + "while_loop", goes_on, body, ["a", "go"], [])
    assert types(dimly, graph)["y"] == "float32[3]"


def test_map_and_scan(dimly: Dimly) -> None:
    step = Graph({"h": "float32[s0]", "a": "float32[s0]"}, "step", outputs=["next", "total"])
    step.add("next", "add.Tensor", self="h", other="a").add("total", "sum.default", self="next")
    graph = Graph({"x": "float32[s1,s0]", "start": "float32[s0]"})
    graph.add(["y"], HIGHER + "map_impl", branch("each", 2), ["x"], [])
    graph.add(["last", "totals"], HIGHER + "scan", step, ["start"], ["x"], [])
    found = types(dimly, graph)
    assert found["y"] == "float32[s1,2*s0]"
    assert (found["last"], found["totals"]) == ("float32[s0]", "float32[s1]")


def autocast(graph: Graph, device: str, body: Graph, enabled: bool = True) -> Graph:
    settings = ({"as_string": device}, BFLOAT16, enabled, False)
    return graph.add("out", HIGHER + "wrap_with_autocast", *settings, body, "x")


@pytest.mark.parametrize(
    "tensors, region, op, dtype",
    [
        ("cpu", "cpu", "mm.default", "bfloat16"),
        ("cpu", "cpu", "mul.Tensor", "float32"),
        ("cpu", "cuda", "mm.default", "float32"),
        ("cuda", "cuda", "mm.default", "bfloat16"),
        ("meta", "cuda", "mm.default", None),
    ],
)
def test_autocast(dimly: Dimly, tensors: str, region: str, op: str, dtype: str | None) -> None:
    inputs = {"x": "float32[s0,s0]"}
    body = Graph(inputs, "body", tensors).add("y", op, self="x", second="x")
    found = report(dimly, autocast(Graph(inputs, device=tensors), region, body))
    assert found["tensors"]["out"] == {"dtype": dtype, "shape": ["s0", "s0"]}


def test_autocast_can_be_turned_off_again(dimly: Dimly) -> None:
    inputs = {"x": "float32[2,2]"}
    inner = Graph(inputs, "inner").add("y", "mm.default", self="x", mat2="x")
    outer = autocast(Graph(inputs, "outer"), "cpu", inner, enabled=False)
    assert types(dimly, autocast(Graph(inputs), "cpu", outer))["out"] == "float32[2,2]"


def test_a_custom_op(dimly: Dimly) -> None:
    n = Number("n")
    graph = Graph({"x": "float32[s0]"}).add(n, "sym_size.int", self="x", dim=0)
    graph.add(
        ["y", "z"], "torch.ops.mine.pair.default", bias=None, xs=["x", "x"], rows=n, fast=True
    )
    [problem] = report(dimly, graph)["problems"]
    dimly.write("stub.shape", problem["stub"])
    assert report(dimly, graph, "--rules", "stub.shape")["problems"] == []
    dimly.write(
        "mine.shape",
        """pack mine
        op pair(bias?: T, xs: list(T); rows: int, fast = false) -> list(T) {
          ?; s... -> [[rows, *s], s]
        }""",
    )
    assert types(dimly, graph, "--rules", "mine.shape")["y"] == "float32[s0,s0]"


def test_the_first_layout_and_schema(dimly: Dimly) -> None:
    def tagged(value):
        if isinstance(value, list):
            return list(map(tagged, value))
        if not isinstance(value, dict):
            return value
        fields = {key: tagged(item) for key, item in value.items()}
        is_union = len(fields) == 1 and next(iter(fields)).startswith("as_")
        return dict(zip(("$type", "$value"), *fields.items(), strict=True)) if is_union else fields

    graph = Graph({"x": "float32[(2*s0)]"})
    graph.add("y", "clamp.default", self="x", min=float("-inf"), max=float("inf"))
    graph.add(None, "_assert_tensor_metadata.default", a="y")
    program = tagged(graph.program()) | {"schema_version": 3, "note": 'NaN " Infinity'}
    save(dimly.folder / "old.pt2", program, "serialized_exported_program.json")
    result = dimly("model", "old.pt2", "--all")
    assert result.returncode == 0 and "y  float32[2*s0]" in result.stdout


def test_the_json_alone_and_a_folder(dimly: Dimly) -> None:
    dimly.write("model.json", json.dumps(linear().program(), indent=2))
    save(dimly.folder / "b.pt2", linear().program(), "top/models/encoder.json")
    for path in ("model.json", "."):
        assert "y  float32[s0,s1,4]" in dimly("model", path).stdout


def test_weights_of_any_size_are_not_read(dimly: Dimly) -> None:
    with (dimly.folder / "large.pt2").open("wb") as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("top/data/weights/weight_0", "")
        # A hole stands for the weights, and puts the graph where only zip64 reaches.
        archive.start_dir = file.seek(5 << 30)
        archive.writestr("top/models/model.json", json.dumps(linear().program()))
    assert "y  float32[s0,s1,4]" in dimly("model", "large.pt2").stdout


def test_zip64_fields_throughout(dimly: Dimly, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 0)
    with zipfile.ZipFile(dimly.folder / "a.pt2", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("top/archive_format", "pt2")
        archive.writestr("top/models/model.json", json.dumps(linear().program()))
    assert "y  float32[s0,s1,4]" in dimly("model", "a.pt2").stdout


@pytest.mark.parametrize(
    "entries, words",
    [
        (["m/data.pkl"], "checkpoint from torch.save"),
        (["m/data.pkl", "m/constants.pkl"], "TorchScript"),
        (["m/data/aotinductor/model/a.so"], "AOTInductor"),
        (["m/models/a.json", "m/models/b.json"], "2 programs"),
        (["notes.txt"], "no exported PyTorch program"),
        (["m/models/model.json"], "no valid JSON"),
    ],
)
def test_another_archive_is_told_what_it_is(dimly: Dimly, entries: list[str], words: str) -> None:
    with zipfile.ZipFile(dimly.folder / "a.pt", "w") as archive:
        for entry in entries:
            archive.writestr(entry, "{")
    result = dimly("model", "a.pt")
    assert result.returncode == 2 and words in result.stderr
    assert ("torch.export.export" in result.stderr) == entries[0].startswith("m/data")


def test_a_damaged_archive_is_refused(dimly: Dimly) -> None:
    path = save(dimly.folder / "a.pt2", linear().program())
    whole = path.read_bytes()
    for damaged in (whole[:4], whole[:-30], whole[:90] + bytes(8) + whole[98:]):
        path.write_bytes(damaged)
        result = dimly("model", "a.pt2")
        assert result.returncode == 2 and "the zip archive is damaged" in result.stderr


@pytest.mark.parametrize("size, words", [(1 << 27, "damaged"), (1 << 31, "limit: model_bytes")])
def test_a_false_size_is_refused(dimly: Dimly, size: int, words: str) -> None:
    with zipfile.ZipFile(dimly.folder / "a.pt2", "w") as archive:
        archive.writestr("top/models/model.json", "{}")
        archive.filelist[0].file_size = size
    result = dimly("model", "a.pt2")
    assert result.returncode == 2 and words in result.stderr


@pytest.mark.parametrize(
    "old, new, words",
    [
        ('"major": 8', '"major": 9', "schema has version 9"),
        ('"target"', '"goal"', "'target' is missing"),
        ('"as_int": 8', '"as_int": -8', "the type of 'p_w': a size is -8"),
        ('"as_int": 8', '"as_int": "8"', "the type of 'p_w'"),
        ('{"name": "x"}}}', '{"name": "z"}}}', "uses 'z'"),
        ('{"name": "y"}', '{"name": "x"}', "defined twice"),
    ],
)
def test_a_malformed_program_is_refused(dimly: Dimly, old: str, new: str, words: str) -> None:
    result = run(dimly, json.loads(json.dumps(linear().program()).replace(old, new)))
    assert result.returncode == 2 and words in result.stderr


def test_an_operand_of_a_subgraph_may_be_left_out(dimly: Dimly) -> None:
    body = Graph({"unused": "float32[3]", "a": "float32[s0]"}, "body")
    body.add("b", "abs.default", self="a")
    graph = Graph({"x": "float32[s0]"}).add("y", HIGHER + "wrap", body, None, "x")
    assert types(dimly, graph)["y"] == "float32[s0]"
    for options in (["--all", "--cost"], ["--dot"], ["--html", "page"], ["--explain", "y"]):
        assert run(dimly, graph, *options).returncode == 0


def test_subgraphs_may_not_nest_without_end(dimly: Dimly) -> None:
    graph = branch("inner", 1)
    for _ in range(40):
        graph = Graph({"a": "float32[s0]"}).add("b", HIGHER + "wrap", graph, "a")
    assert "limit: graph_nesting" in run(dimly, graph).stderr
