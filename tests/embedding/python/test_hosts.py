"""Signatures, trees, scopes, lists, symbolic attributes and graphs from Python."""

import copy
import itertools
import random
from concurrent.futures import ThreadPoolExecutor

import dimly
import numpy as np
import pytest
from dimly import Computed, Expression, Forwarded, Graph, Node, Type

RULES = """
op Few { [n] -> [n] where { require n <= 4 } }
op Many { [n] -> [n] where { require n >= 10 } }
op Head { [n] -> [2 if assume n >= 2 else n] }
op View(x: T) -> T {
  attr size: [int], label = "none"
  s -> reshaped(s, size)
}
op Count(x: T, xs: list(any?)) -> int64 { ?; ... -> [len(xs)] }
op Twice(x: T) -> list(T) { s -> [s, s] }
"""


@pytest.fixture(scope="module")
def rules():
    registry = dimly.Registry()
    registry.load_text(RULES)
    return registry


def unique():
    return dimly.infer("onnx.Unique outputs 2", "int64[9]")[0]


def joined(*inputs):
    return str(dimly.infer("onnx.Concat", *inputs, axis=0)[0].shape[0])


def test_a_signature():
    pad = dimly.op("onnx.Pad@18").signature
    assert [port.name for port in pad.inputs] == ["x", "pads", "value", "axes"]
    assert [port.is_optional for port in pad.inputs] == [False, False, True, True]
    assert (pad.inputs[0].type_variable, pad.inputs[3].dtypes) == ("T", ("int32", "int64"))
    mode = pad.attributes["mode"]
    assert (mode.kinds, mode.default, mode.choices[1]) == (("string",), "constant", "reflect")
    assert ("pads" in pad.attributes, "pads" in dimly.op("onnx.Pad@2").signature.attributes) == (
        False,
        True,
    )
    assert len(dimly.op("onnx.Pad@11").signature.inputs) == 3
    assert dimly.op("onnx.Unique").signature.outputs[3].name == "counts"
    concat = dimly.op("tf.ConcatV2").signature
    assert (concat.inputs[0].is_variadic, concat.inputs[0].count_variable) == (True, "N")


def test_every_shipped_op_has_a_signature_whose_defaults_it_takes():
    registry = dimly.Registry()
    for name in registry.op_names():
        attributes = registry.op(name).signature.attributes
        defaults = {key: attribute.default for key, attribute in attributes.items()}
        assert registry.op(name, **defaults).name == name


def test_trees():
    (pooled,) = dimly.infer("onnx.MaxPool", "[b,3,h]", kernel_shape=[2], strides=[2])
    size = Expression.of(pooled.shape[2])
    assert (size.kind, size.operands[0].name, size.operands[1].number) == ("//", "h", 2)
    assert (size.evaluate(h=9), size.evaluate()) == (4, None)
    assert Type([(size * 2 - 1) % 3 + "k", Expression.of(None)]).at(h=9, k=1).shape == (2, None)
    assert (1 + (10 - 2 * size) // 2).evaluate(h=9) == 2
    fact = Expression.of(dimly.infer("onnx.MatMul", "[n,k];[768,2]").facts[0])
    assert (fact.kind, str(fact)) == ("==", "k == 768")
    assert fact.evaluate(k=768) is True
    assert Expression.of("sizes held in 32-bit integers fit them").kind == "words"
    with pytest.raises(dimly.MalformedError):
        Expression.parse("n <")


@pytest.mark.parametrize(
    "text", ["(a - b) // 3 % 4 in (0, 3) or not a > b and a != 2", "-a // 2 - min(a, b) * -3"]
)
def test_trees_mean_what_python_means(text):
    tree = Expression.parse(text)
    for sizes in ({"a": a, "b": b} for a in range(8) for b in range(8)):
        assert tree.evaluate(sizes) == eval(text, {}, sizes) == eval(str(tree), {}, sizes)


def test_invented_sizes_stay_apart_by_every_route():
    a, b = unique(), unique()
    (m,), (n,) = a.shape, b.shape
    assert isinstance(m, str)
    assert m == "_0" == n
    assert m != n
    assert a != b
    assert a.shape != b.shape
    assert len({m, n, a.shape[0]}) == 2
    for route in (
        lambda t: t,
        lambda t: t.shape,
        lambda t: list(copy.deepcopy(t.shape)),
        lambda t: (Expression.of(t.shape[0]),),
        lambda t: dimly.infer("onnx.Shape", t)[0].contents,
        lambda t: (Type.repeated("[]", t.shape[0]).length,),
        lambda t: Type.list([t]).inner[0],
        lambda t: dimly.infer("tf.Placeholder", dtype="int64", shape=t.shape)[0],
        copy.copy,
        copy.deepcopy,
    ):
        assert (joined(route(a), route(b)), joined(route(a), route(a))) == ("_0+_1", "2*_0")


def test_invented_sizes_stay_apart_in_a_graph(rules):
    a, b = unique(), unique()
    nodes = [Node("onnx.Concat", ["a", "b"], "y", {"axis": 0}), Node("Few", "b", "z")]
    result = rules.infer_graph(Graph({"a": a, "b": b.shape}, nodes))
    assert result["y"].at({a.shape[0]: 1, b.shape[0]: 4}).shape == (5,)
    (few,) = map(Expression.of, result.constraints)
    assert (few.evaluate({a.shape[0]: 5}), few.evaluate({b.shape[0]: 5})) == (None, False)


def test_an_invented_size_as_a_key():
    a, b = unique(), unique()
    (both,) = dimly.infer("onnx.Concat", a, b, b, axis=0)
    assert both.at({b.shape[0]: 4}).shape == ("_0+8",)
    assert Expression.of(both.shape[0]).evaluate({a.shape[0]: 1, b.shape[0]: 4}) == 9
    assert a.at({b.shape[0]: 4}) == a
    with pytest.raises(dimly.UsageError, match=r"Type\.at"):
        dimly.infer_graph(Graph({"x": a}), sizes={a.shape[0]: 1})


def test_a_scope(rules):
    scope = dimly.Scope(rules)
    assert scope.infer("Few", ("n",)).facts == ("n <= 4",)
    with pytest.raises(dimly.RejectedError):
        scope.infer("Many", ("n",))
    (found,) = scope.infer(rules.op("onnx.NonZero"), "bool[n,2]")
    count = found.shape[1]
    assert count == "_0"
    with pytest.raises(dimly.RejectedError):
        scope.infer("Many", (count,))
    with pytest.raises(dimly.UsageError, match="Text cannot stand for it"):
        scope.infer("Few", str(Type([count])))
    holds = [Expression.of(fact).evaluate({count: 7}, n=3) for fact in scope.facts]
    assert (holds[0], all(holds)) == (True, False)
    assert str(scope.infer("View", found, size=[count, -1])) == "int64[_0,2]"
    scope.require(Expression("==", (Expression.of(count), Expression.of(3))))
    assert scope.simplified(found).shape == (2, 3)
    scope.infer("Head", ("k",))
    assert scope.assumptions == ("k >= 2",)
    with pytest.raises(TypeError):
        scope.infer(rules.op("Few"), ("n",), axis=0)


def test_threads_share_a_scope():
    scope = dimly.Scope()
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: scope.infer("onnx.NonZero", "bool[9]")[0], range(100)))
    assert len({str(one) for one in found}) == len(scope.facts) == 100


def test_lists(rules):
    gaps = Type.list([("b", 2), None, np.zeros((300,), np.int8)])
    assert (gaps.kind, str(gaps), gaps.length) == ("list", "list([b,2],_,int8[300])", 3)
    assert str(Type.repeated("float32[2]", "n")) == "list(float32[2]...,n)"
    assert str(rules.infer("Count", (1,), Type.repeated((2,), "n"))) == "int64[n]"
    for given, count in [
        (gaps, 3),
        ([(2,), None, "[3]"], 3),
        ([], 0),
        ([None], 1),
        (rules.infer("Twice", (5,)), 2),
    ]:
        assert rules.infer("Count", (1,), given)[0].shape == (count,)
    assert joined([(2,), (3,)]) == "5"


def test_symbolic_attributes(rules):
    assert str(rules.infer("View", "[b,t,8]", size=["b", -1], label="b")) == "[b,8*t]"
    assert str(rules.infer("View", "[n,4]", size=(Expression.of("n") * 2, 2))) == "[2*n,2]"
    assert str(rules.infer("View", "[6,2]", size=[None, 4])) == "[3,4]"
    with pytest.raises(dimly.UsageError):
        rules.op("onnx.EyeLike", dtype="flaot32")


def test_a_graph_with_subgraphs_functions_and_computed_attributes(rules):
    join = Graph(["a"], [Node("onnx.Concat", ["a", "a"], "c", {"axis": Forwarded("along")})], "c")
    join.defaults = {"along": 1}
    branch = Graph(nodes=[Node("onnx.Neg", "rows", "inner")], outputs="inner")
    graph = Graph(
        inputs={"x": "float32[b,t,8]", "flag": "bool[]", "w": ("k", 2)},
        constants={"zero": np.array(0)},
        functions={"my.Join": join},
        annotations={"odd": "float32[3]"},
        outputs=["y"],
    )
    graph.nodes += [
        Node("onnx.Shape", "x", "s"),
        Node("onnx.Gather", ["s", "zero"], "b"),
        Node("View", "x", "rows", {"size": [Computed("b"), -1]}),
        Node("View", "rows", "back", {"size": Computed("s")}),
        Node("View", "x", "named", {"size": ["b*t", 8]}),
        Node("my.Join", "x", "wide"),
        Node("my.Join", "x", "tall", {"along": 0}),
        Node("onnx.MatMul", ["x", "w"], "product"),
        Node("onnx.Clip", ["x", None, None], "clipped"),
        Node("onnx.If", "flag", "y", {"then_branch": branch, "else_branch": branch}, "choice"),
        Node("my.Odd", "x", "odd", {"mode": "fast"}),
    ]
    result = rules.infer_graph(graph)
    shapes = {name: result[name].shape for name in ("y", "back", "named", "wide", "tall", "odd")}
    assert shapes == {
        "y": ("b", "8*t"),
        "back": ("b", "t", 8),
        "named": ("b*t", 8),
        "wide": ("b", "2*t", 8),
        "tall": ("2*b", "t", 8),
        "odd": (3,),
    }
    assert [problem.kind for problem in result.problems] == ["no_rule"]
    assert ("k == 8" in result.constraints, result.outputs) == (True, ("y",))
    assert "inner" in result.subgraphs["choice/then_branch"]
    assert "View" in result.explain("rows")
    assert rules.infer_graph(graph, inputs={"x": (8, 4096, 8)})["y"].shape == (8, 32768)


def test_a_malformed_graph_raises():
    with pytest.raises(dimly.MalformedError, match="missing"):
        dimly.infer_graph(Graph(nodes=[Node("onnx.Relu", "missing", "y")]))


@pytest.mark.parametrize("seed", range(20))
def test_a_scope_against_trying_all_sizes(seed):
    """Its facts allow just the sizes that were required, and it rejects only if none is left."""
    dice, scope = random.Random(seed), dimly.Scope()
    left = [dict(zip("abc", sizes, strict=True)) for sizes in itertools.product(range(7), repeat=3)]
    everything = list(left)

    def comparison():
        x, y, k = dice.choice("abc"), dice.choice("abc"), dice.randint(1, 4)
        side = dice.choice(
            [x, f"{x} + {y}", f"{x} * {y}", f"{x} // {k}", f"{x} % {k}", f"max({x}, {y})"]
        )
        return f"{side} {dice.choice(['<=', '>=', '==', '!='])} {dice.choice([k, k - 1, y])}"

    for name in "abc":
        scope.require(f"{name} < 7")
    for _ in range(6):
        condition = " or ".join(comparison() for _ in range(dice.choice([1, 1, 2])))
        passing = [sizes for sizes in left if eval(condition, {}, sizes)]
        try:
            scope.require(condition)
            left = passing
        except dimly.RejectedError:
            assert not passing
        facts = compile(" and ".join(f"({fact})" for fact in scope.facts), "facts", "eval")
        assert [sizes for sizes in everything if eval(facts, {}, sizes)] == left
