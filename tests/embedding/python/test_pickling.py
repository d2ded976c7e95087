"""Everything in the package pickles, into another process too."""

import copy
import math
import os
import pickle
import subprocess
import sys
from pathlib import Path

import dimly
import pytest
from dimly import Expression, Graph, Node, Type

CUSTOM = Path(__file__).parents[3] / "examples/custom_op"


def again(value, protocol=pickle.DEFAULT_PROTOCOL):
    return pickle.loads(pickle.dumps(value, protocol))


def elsewhere(expression, value):
    """What another process makes of `x`."""
    code = "import dimly, pickle, sys; x = pickle.load(sys.stdin.buffer); "
    code += f"pickle.dump({expression}, sys.stdout.buffer)"
    env = {**os.environ, "PYTHONPATH": str(Path(dimly.__file__).parents[1])}
    output = subprocess.check_output(
        [sys.executable, "-c", code], input=pickle.dumps(value), env=env
    )
    return pickle.loads(output)


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_plain_values(protocol):
    texts = [
        "?",
        "_",
        "int64[2]=[-n,?]",
        "float32[2]=[nan,1.5]",
        'string[1]=["a b"]',
        "bool[]=true",
        "[`a b`,(h+1)//2]<float32[1]>",
        "map(string,seq(int8[2],n))",
        "list(int64[]=a,_)",
        "list([2]...,n)",
    ]
    result = dimly.infer("onnx.MatMul", "[n,k];[768,2]")
    graph = Graph({"x": Type(("n",))}, [Node("my.Op", "x", "y", {"size": dimly.Computed("x")})])
    for value in [
        *map(Type.parse, texts),
        result,
        graph,
        dimly.DType("int8"),
        Expression.parse("n % 4 in (0, 1)"),
        dimly.op("tf.Placeholder").signature,
    ]:
        assert (again(value, protocol), type(again(value, protocol))) == (value, type(value))
    assert again(result, protocol).facts == ("k == 768",)


def test_invented_sizes_in_another_process():
    a, b = (dimly.infer("onnx.Unique outputs 2", "int64[9]")[0] for _ in range(2))
    sums = "[dimly.infer('onnx.Concat', x[0], y, axis=0)[0] for y in x[1:]]"
    twice, apart = elsewhere(sums, (a, a.shape, b))
    assert (str(twice), str(apart)) == ("int64[2*_0]", "int64[_0+_1]")
    assert apart == dimly.infer("onnx.Concat", a, b, axis=0)[0]
    assert elsewhere("dimly.infer('onnx.Unique outputs 2', 'int64[9]')[0]", None) != a


def test_registries_and_ops_carry_their_rules(tmp_path):
    (tmp_path / "a.shape").write_text("op Root { [n] -> [padded(n)] }")
    (tmp_path / "b.shape").write_text("fn padded(n) = isqrt(n) + 1")
    registry = dimly.Registry(limits={"rank": 2})
    registry.add_function("isqrt", 1, math.isqrt)
    registry.load(tmp_path)
    registry.load_text("op Fill {\n attr size: [int]\n -> size\n}")
    ops = registry.op("Root"), registry.op("Fill", size=["n", 2])
    (tmp_path / "a.shape").unlink()
    registry.load_text("op Root { s -> [] }")
    ran = "[str(x[0].infer('Root', (81,))), str(x[1].infer((81,))), str(x[2].infer())]"
    assert elsewhere(ran, (registry, *ops)) == ["[]", "[10]", "[n,2]"]
    with pytest.raises(dimly.LimitError):
        again(registry).infer("Root", (1, 2, 3))


def test_a_host_function_that_does_not_pickle():
    registry = dimly.Registry()
    registry.add_function("twice", 1, lambda n: 2 * n)
    with pytest.raises((pickle.PicklingError, AttributeError), match="lambda"):
        pickle.dumps(registry)
    copied = copy.deepcopy(registry)
    copied.load_text("op Twice { [n] -> [twice(n)] }")
    assert str(copied.infer("Twice", (2,))) == "[4]"
    assert "Twice" not in registry.op_names()


def test_a_scope():
    scope = dimly.Scope()
    (found,) = scope.infer("onnx.NonZero", "bool[9]")
    scope.require("n <= 4")
    sent, second = elsewhere("(x, x.infer('onnx.NonZero', 'bool[n]')[0])", scope)
    assert (str(second), sent.facts[:2]) == ("int64[1,_1]", scope.facts)
    for size in (found.shape[1], second.shape[1]):
        with pytest.raises(dimly.RejectedError):
            sent.infer("onnx.MatMul", (1, size), (10, 1))
    copy.copy(scope).require("n == 1")
    assert scope.facts == ("_0 <= 9", "n <= 4")


def test_errors():
    with pytest.raises(dimly.FileError) as raised:
        dimly.Registry("no/such.shape", "nor/this.shape")
    error = again(raised.value)
    assert (type(error), str(error)) == (dimly.FileError, str(raised.value))
    assert "nor/this" in str(error.others[0])


def test_results_of_graphs_and_models():
    model = dimly.Registry(CUSTOM).infer_model(CUSTOM / "model.onnx")
    nodes = [Node("onnx.NonZero", "x", "y"), Node("my.Op", "y", "z")]
    for result in (model, dimly.infer_graph(Graph({"x": "bool[n]"}, nodes))):
        sent = again(elsewhere("x", result))
        assert (type(sent), dict(sent)) == (type(result), dict(result))
        for name in ("constraints", "assumptions", "inputs", "outputs", "unresolved", "ok"):
            assert getattr(sent, name) == getattr(result, name)
        assert list(map(str, sent.problems)) == list(map(str, result.problems))
        with pytest.raises(dimly.UsageError, match="pickled"):
            sent.explain(result.inputs[0])
    assert copy.deepcopy(model).annotated() == model.annotated()
