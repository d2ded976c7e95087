"""Rules as schemas, for onnx's own checker and shape inference."""

import subprocess
import sys
from pathlib import Path

import dimly
import onnx
import pytest
from onnx.defs import OpSchema

EXAMPLE = Path(__file__).parents[3] / "examples/custom_op"


def register(rules: str, **options: object) -> None:
    registry = dimly.Registry()
    registry.load_text(f"pack custom\nuse onnx\n{rules}")
    dimly.onnx.register_schema("custom.Op", registry, **options)


def model_of(inputs: str, nodes: str, version: int = 1) -> onnx.ModelProto:
    return onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["": 18, "custom": {version}]>'
        f"graph ({inputs}) => () {{ {nodes} }}"
    )


def inferred(inputs: str, nodes: str, version: int = 1) -> str:
    """The types of the values whose names start with y. onnx numbers the unknown sizes."""
    model = model_of(inputs, nodes, version)
    if "[] " not in inputs:  # The checker wants the inputs' ranks.
        onnx.checker.check_model(model, full_check=True)
    graph = onnx.shape_inference.infer_shapes(model, True, True, data_prop=True).graph
    types = [text_of(value.type) for value in graph.value_info if value.name.startswith("y")]
    return ";".join(types)


def text_of(type_: onnx.TypeProto) -> str:
    graph = onnx.GraphProto(input=[onnx.ValueInfoProto(name="x", type=type_)])
    return onnx.printer.to_text(graph).partition("(")[2].partition(" x)")[0].replace('"', "")


def test_the_example() -> None:
    printed = subprocess.check_output([sys.executable, "-c", RUN_EXAMPLE], text=True)
    assert '=> (float[batch,"14*(height//16)",64] tokens)' in printed
    assert printed.endswith("(2, 28, 64)\n")


RUN_EXAMPLE = f"import runpy; runpy.run_path({str(EXAMPLE / 'onnx_op.py')!r})"


def test_the_schema_has_the_signature() -> None:
    register("""op Op(x: T, bias?: T, rest: int32 | int64...) -> y: T, z: bool? {
      attr axis = -1, mode: "a" | "b" = "a", scale = 1.0, pads: [int] = [], flip = true
      attr depth: int, names?: [string], to: int | dtype = float16, gain: float = 2
      type T: float32 | float16
      s; ?; ... -> s; s
    }""")
    schema = onnx.defs.get_schema("Op", 1, "custom")
    ports = [(port.name, port.option.name, sorted(port.types)) for port in schema.inputs]
    assert ports == [
        ("x", "Single", ["tensor(float)", "tensor(float16)"]),
        ("bias", "Optional", ["tensor(float)", "tensor(float16)"]),
        ("rest", "Variadic", ["tensor(int32)", "tensor(int64)"]),
    ]
    assert [(port.name, port.option.name) for port in schema.outputs] == [
        ("y", "Single"),
        ("z", "Optional"),
    ]
    value = onnx.helper.get_attribute_value
    attributes = {
        name: (one.type.name, one.required, value(one.default_value))
        for name, one in schema.attributes.items()
    }
    assert attributes == {
        "axis": ("INT", False, -1),
        "mode": ("STRING", False, b"a"),
        "scale": ("FLOAT", False, 1.0),
        "pads": ("INTS", False, []),
        "flip": ("INT", False, 1),
        "depth": ("INT", True, None),
        "names": ("STRINGS", False, None),
        "to": ("INT", False, onnx.TensorProto.FLOAT16),
        "gain": ("FLOAT", False, 2.0),
    }


@pytest.mark.parametrize(
    ("inputs", "node", "words"),
    [
        ("float[2] x", "y = custom.Op(x)", "Required attribute 'size' is missing"),
        ("float[2] x", "y = custom.Op<size=1, sise=2>(x)", "Unrecognized attribute: sise"),
        ("float[2] x", "y = custom.Op<size=1.5>(x)", "Mismatched attribute type"),
        ("float[2] x", "y = custom.Op<size=1>(x, x)", "input size 2 not in range"),
        ("int32[2] x", "y = custom.Op<size=1>(x)", "int32"),
        ("float[7] x", "[cut] y = custom.Op<size=2>(x)", r"\(cut\): 2 does not divide 7"),
    ],
)
def test_the_checker_refuses(inputs: str, node: str, words: str) -> None:
    register("""op Op(x: T; size: int) -> T {
      type T: float32
      [n] -> [n // size] where { require n % size == 0 else "{size} does not divide {n}" }
    }""")
    errors = (onnx.checker.ValidationError, onnx.shape_inference.InferenceError)
    with pytest.raises(errors, match=words):
        onnx.checker.check_model(model_of(inputs, node), full_check=True)


def test_attributes_reach_the_rule() -> None:
    register("""op Op(x) -> U {
      attr pads = [1, 1], mode = "same", flip = false, scale = 1.0, to: int | dtype = int8
      attr counts?: tensor
      type U = element_type(to)
      [n] -> [n + sum(pads), len(mode), int(flip), int(8 * scale), *(elements(counts) ?? [])]
    }""")
    assert inferred("float[n] x", "y = custom.Op(x)") == "int8[n+2,4,0,8]"
    given = 'pads=[3], mode="valid", flip=1, scale=0.5, to=10, counts=int64[2] {6, 7}'
    assert inferred("float[0] x", f"y = custom.Op<{given}>(x)") == "float16[3,5,1,4,6,7]"


def test_optional_and_variadic_values() -> None:
    register("""op Op(x: T, bias?: T, rest: T...) -> T, int64... {
      s; ?; ... -> [int(given(bias)), len(rest)]; s...
    }""")
    assert inferred("float[n] x", 'y = custom.Op(x, "")') == "float[0,0]"
    types = inferred("float[n] x", 'y, y1, "", y3 = custom.Op(x, "", x, x)')
    assert types == "float[0,2];int64[n];int64[n]"


def test_unknown_ranks_types_and_containers() -> None:
    register("op Op(x: T, xs: seq(T)) -> T, seq(T) { s; seq(item) -> [len(s)]; seq([1, *item]) }")
    types = inferred("float[] x, seq(float[k]) xs", "y, ys = custom.Op(x, xs)")
    assert types == "float[unk__0];seq(float[1,k])"
    register("op Op(x: T, other) -> T { s; ? -> s }")
    assert inferred("float[] x", "lost = custom.Other(x) y = custom.Op(x, lost)") == "float[]"


def test_contents_of_constants_and_of_shapes() -> None:
    register("op Op(x: T, size: int64) -> T { ?; [?] -> [2 * n for n in elements(size)] }")
    constant = "size = Constant<value_ints=[3, 4]>() y = custom.Op(x, size)"
    assert inferred("float[1] x", constant) == "float[6,8]"
    computed = "size = Shape(other) y = custom.Op(x, size)"
    assert inferred("float[1] x, float[n,5] other", computed) == "float[2*n,10]"
    assert inferred("float[1] x, int64[1] size", "y = custom.Op(x, size)") == "float[unk__0]"


def test_sizes_that_depend_on_data_differ_from_node_to_node() -> None:
    register("op Op(x: T) -> T { [n, k] -> [fresh(0, n), k] }")
    types = inferred("float[n,k] x", "y = custom.Op(x) y1 = custom.Op(x) y2 = custom.Op(y)")
    assert types == "float[unk__0,k];float[unk__1,k];float[unk__2,k]"


def test_nothing_is_assumed() -> None:
    register("op Op(x: T) -> T { [n] -> [n if assume n % 3 == 0 else ?] }")
    assert inferred("float[n] x", "y = custom.Op(x)") == "float[unk__0]"


def test_each_opset_has_its_rule() -> None:
    register("""
    op Op@2(x: T) -> T { [n] -> [n, 1 if version < 4 else 2] }
    op Op@7(x: T; by = 3) -> T { [n] -> [n, by] }
    """)
    found = [inferred("float[n] x", "y = custom.Op(x)", version) for version in (2, 3, 4, 7, 1000)]
    assert found == ["float[n,1]", "float[n,1]", "float[n,2]", "float[n,3]", "float[n,3]"]
    assert not onnx.defs.has("Op", 1, "custom")
    with pytest.raises(onnx.checker.ValidationError, match="Unrecognized attribute: by"):
        inferred("float[n] x", "y = custom.Op<by=5>(x)", 6)


def test_attributes_whose_type_the_rule_does_not_tell() -> None:
    rule = "op Op(x: T; by: int | [int] = 1) -> T { ignore seed\n ? -> by }"
    register(rule, attributes={"seed": OpSchema.AttrType.FLOAT, "by": OpSchema.AttrType.INTS})
    assert inferred("float[n] x", "y = custom.Op<seed=1.0, by=[2, 3]>(x)") == "float[2,3]"


def test_a_subgraph_is_not_run_at_a_guessed_opset() -> None:
    register("op Op(x: T; body: func) -> T { ? -> call(body, [x])[0] }")
    body = "body = g (float[n,2] a) => (float[] b) { b = Transpose(a) }"
    assert inferred("float[n,2] x", f"y = custom.Op<{body}>(x)") == "float[]"


def test_a_shipped_rule_under_its_domain_or_another_name() -> None:
    dimly.onnx.register_schema("custom.Op", rule="onnx.MatMul", versions=[13])
    assert inferred("float[n,2] a, float[2,k] b", "y = custom.Op(a, b)", 13) == "float[n,k]"
    dimly.onnx.register_schema("com.microsoft.Gelu", versions=[1])
    assert onnx.defs.get_schema("Gelu", "com.microsoft").since_version == 1
    onnx.defs.deregister_schema("Gelu", 1, "com.microsoft")


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("op Other { s -> s }", r"custom\.Op"),
        ("op Op(xs: list(T)) -> T { s... -> s }", r"write T\.\.\. or seq"),
        ("op Op(xs: T..., y: T) -> T { s...; ? -> s }", "only its last input"),
        ("op Op(x; to: dtype) -> to { s -> s }", "declare it as `int | dtype`"),
        ("op Op(x: T; by: [[int]]) -> T { s -> s }", "give its type in `attributes`"),
    ],
)
def test_what_no_schema_can_say(rule: str, words: str) -> None:
    with pytest.raises(dimly.UsageError, match=words):
        register(rule)


def test_a_rule_without_a_signature() -> None:
    register("op Op { [n]; [k] -> int64[n + k] }")
    assert inferred("float[n] a, bool[2] b", "y = custom.Op(a, b)") == "int64[n+2]"


def test_a_schema_of_onnx_stays() -> None:
    with pytest.raises(dimly.UsageError, match="a schema of its own"):
        dimly.onnx.register_schema("onnx.Relu")
