"""Rules as the fakes of custom ops, held against their real kernels."""

import itertools
import runpy
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import dimly.torch
import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch._subclasses import FakeTensorMode
from torch.export import Dim
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols

EXAMPLE = Path(__file__).parents[2] / "examples/custom_op"
NAMES = (f"op{number}" for number in itertools.count())
Define = Callable[[str, Callable[..., Any], str], Any]


@pytest.fixture
def define() -> Iterator[Define]:
    """Takes a schema and a rule, both without a name, and a kernel."""
    torch.compiler.reset()
    with torch.library._scoped_library("custom", "FRAGMENT") as library:

        def defined(schema: str, kernel: Callable[..., Any], rule: str) -> Any:
            name, registry = next(NAMES), dimly.Registry()
            library.define(name + schema)
            library.impl(name, kernel, "CPU")
            registry.load_text(f"pack custom\nop {name}{rule}")
            dimly.torch.register_fake(f"custom::{name}", registry, lib=library)
            return getattr(torch.ops.custom, name).default

        yield defined


def compilations(function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]) -> int:
    counter = CompileCounterWithBackend("aot_eager")

    def with_sizes(*arguments: Any) -> Any:
        """The compiled code takes these from the fake's formulas."""
        leaves = torch.utils._pytree.tree_leaves(results := function(*arguments))
        return results, [list(leaf.shape) for leaf in leaves if isinstance(leaf, torch.Tensor)]

    compiled = torch.compile(with_sizes, backend=counter, dynamic=True, fullgraph=True)
    for arguments in calls:
        torch.testing.assert_close(compiled(*arguments), with_sizes(*arguments))
    return counter.frame_count


def exported(function: Callable[..., Any], *arguments: Any, sizes: Any = None) -> Any:
    module = torch.nn.Module()
    module.forward = lambda *given: function(*given)
    free = [dict.fromkeys(range(one.dim()), Dim.DYNAMIC) for one in arguments]
    return torch.export.export(module, arguments, dynamic_shapes=[tuple(sizes or free)])


def results_of(program: Any) -> list[Any]:
    return [node.meta["val"] for node in program.graph.output_node().args[0]]


def ones(*shapes: Sequence[int]) -> tuple[torch.Tensor, ...]:
    return tuple(torch.ones(shape) for shape in shapes)


@pytest.fixture(scope="module")
def example() -> dict[str, Any]:
    return runpy.run_path(str(EXAMPLE / "pytorch_op.py"), run_name="__main__")


def test_the_example_passes_opcheck(example: dict[str, Any]) -> None:
    for shape, size in [((2, 3, 8, 12), 4), ((0, 3, 4, 4), 2), ((1, 1, 1, 1), 1)]:
        torch.library.opcheck(example["patchify"], (torch.rand(shape), size))
    torch.library.opcheck(example["patchify"], (torch.rand(2, 3, 16, 32).half(),))


def test_the_example_compiles_once(example: dict[str, Any]) -> None:
    shapes = [(2, 3, 32, 48), (5, 4, 64, 32), (7, 2, 48, 160)]
    assert compilations(example["patchify"], [ones(shape) for shape in shapes]) == 1


def test_the_example_is_exported_with_formulas(example: dict[str, Any], tmp_path: Path) -> None:
    program = example["program"]
    (images,) = program.graph.find_nodes(op="placeholder")
    batch, _, height, _ = images.meta["val"].shape
    assert str(results_of(program)[0].shape) == str(torch.Size([batch, 14 * (height // 16), 768]))
    torch.export.save(program, tmp_path / "patches.pt2")
    inferred = example["rules"].infer_model(tmp_path / "patches.pt2")
    assert inferred.ok and not inferred.problems


def test_a_fact_is_checked_when_the_program_runs(example: dict[str, Any]) -> None:
    sizes = [{2: Dim.DYNAMIC}]
    program = exported(example["patchify"], torch.ones(2, 3, 32, 32), sizes=sizes).module()
    assert program(torch.ones(2, 3, 48, 32)).shape == (2, 6, 768)
    with pytest.raises((AssertionError, RuntimeError), match="% 16"):
        program(torch.ones(2, 3, 40, 32))


def test_a_rejection_has_the_rules_words(example: dict[str, Any]) -> None:
    words = "mylib::patchify: patches of 16 do not tile 40 by 32"
    with pytest.raises(RuntimeError, match=words):
        exported(example["patchify"], torch.ones(2, 3, 40, 32))
    with pytest.raises(RuntimeError, match=words):
        example["patchify"](torch.ones(2, 3, 40, 32, device="meta"))


def test_several_outputs_and_their_types(define: Define) -> None:
    op = define(
        "(Tensor x, SymInt k) -> (Tensor, Tensor)",
        lambda x, k: tuple(x.topk(k)),
        """(x: T; k: int) -> T, int64 {
          [*rows, n] -> [*rows, k]; [*rows, k] where { require k <= n }
        }""",
    )
    torch.library.opcheck(op, (torch.rand(3, 9), 4))
    calls = [(torch.rand(3, 9), 4), (torch.rand(5, 7), 2), (torch.rand(2, 30), 11)]
    assert compilations(op, calls) == 1


@pytest.mark.parametrize("tensors", ["list(T)", "T..."])
def test_lists_of_tensors(define: Define, tensors: str) -> None:
    op = define(
        "(Tensor[] xs, Tensor scale) -> (Tensor, Tensor[])",
        lambda xs, scale: (torch.cat(xs) * scale, [x.sum(1) for x in xs]),
        f"""(scale: T, xs: {tensors}) -> T, {tensors} {{
          []; [each n, k]... -> [sum(n), k]; {"*" * (tensors == "T...")}[[m] for m in n]
        }}""",
    )
    calls = [(list(ones((a, k), (b, k))), torch.ones(())) for a, b, k in [(2, 3, 4), (7, 5, 6)]]
    torch.library.opcheck(op, calls[0])
    assert compilations(op, calls) == 1


def test_optional_inputs_gaps_and_outputs(define: Define) -> None:
    op = define(
        "(Tensor x, Tensor? bias, Tensor?[] more) -> (Tensor, Tensor?)",
        lambda x, bias, more: (
            x.new_ones(sum(one is not None for one in more)),
            None if bias is None else x + bias,
        ),
        """(x: T, bias?: T, more: list(T?)) -> T, T? {
          let count = len([1 for one in more if given(one)])
          s; _; ... -> [count]; _
          [n, k]; [k]; ... -> [count]; [n, k]
        }""",
    )
    x, bias = ones((2, 3), (3,))
    for arguments in [(x, bias, [x, None, bias]), (x, None, [None]), (x, None, [])]:
        torch.library.opcheck(op, arguments, test_utils="test_faketensor")


def test_attributes_of_every_kind_with_the_schemas_defaults(define: Define) -> None:
    def kernel(x, pads=(1, 2), *, scale=0.5, mode="same", flip=True, axis=None, fill=1.5, **rest):
        shape = [int(x.shape[0] * scale) + sum(pads), len(mode), 2 + flip, axis or 9]
        return torch.full(shape, fill, dtype=rest.get("dtype", torch.float16))

    op = define(
        "(Tensor x, int[] pads=[1, 2], *, float scale=0.5, str mode='same', bool flip=True,"
        " int? axis=None, Scalar fill=1.5, ScalarType dtype=half, Generator? generator=None)"
        " -> Tensor",
        kernel,
        """(x; pads: [int], scale: float, mode = "", flip = false, axis = 9) -> dtype {
          attr dtype: dtype
          ignore fill
          [n] -> [int(n * scale) + sum(pads), len(mode), 3 if flip else 2, axis]
        }""",
    )
    given = {"scale": 2, "mode": "float32", "flip": False, "axis": 4, "dtype": torch.int8}
    torch.library.opcheck(op, (torch.ones(6), [-3]), given | {"fill": 3})
    torch.library.opcheck(op, ones((6,)))
    assert compilations(op, [ones((6,)), ones((9,)), ones((200,))]) == 1


def test_symbolic_integers_in_a_list(define: Define) -> None:
    op = define(
        "(Tensor x, SymInt[] size) -> Tensor",
        lambda x, size: x.reshape(size).clone(),
        "(x: T; size: [int]) -> T { s -> reshaped(s, size) }",
    )
    calls = [ones((2, 3, 4)), ones((5, 6, 7)), ones((9, 2, 8))]
    assert compilations(lambda x: op(x, [x.shape[0] * x.shape[1], -1]), calls) == 1


def test_a_symbolic_integer_may_be_negative(define: Define) -> None:
    op = define(
        "(Tensor x, SymInt by) -> Tensor",
        lambda x, by: x.new_ones(x.shape[0] + abs(by), max(by, 2)),
        "(x: T; by: int) -> T { [n] -> [n + max(by, -by), max(by, 2)] }",
    )
    calls = [(torch.ones(n), by) for n, by in [(5, 3), (6, 4), (7, -2), (8, -5)]]
    assert compilations(op, calls) == 2
    program = exported(lambda x, by: op(x, by.item()).shape, torch.ones(5), torch.tensor(3))
    assert list(program.module()(torch.ones(4), torch.tensor(-6))) == [10, 2]


def test_a_number_for_an_input_of_the_rule(define: Define) -> None:
    """ONNX and TensorFlow have a tensor where PyTorch has sizes."""
    op = define(
        "(Tensor input, SymInt[] times) -> Tensor",
        lambda x, times: x.repeat(times),
        "(x: T, times: int64) -> T { s; [?] -> [n * k for n, k in zip(s, elements(times))] }",
    )
    calls = [ones((2, 3)), ones((4, 5)), ones((7, 6))]
    assert compilations(lambda x: op(x, [2, x.shape[0]]), calls) == 1
    assert op(torch.ones((), device="meta"), []).shape == ()


def test_a_number_in_place_of_a_tensor(define: Define) -> None:
    op = define(
        "(Tensor x, Scalar other) -> Tensor",
        torch.mul,
        "(x: T, other: T | number) -> T { s; [] -> s }",
    )
    torch.library.opcheck(op, (torch.ones(3), 0.5))
    program = exported(lambda x: op(x, x.sum().item()), torch.ones(3))
    assert program.module()(torch.ones(2)).tolist() == [2, 2]


def test_broadcasting_needs_no_special_sizes(define: Define) -> None:
    op = define(
        "(Tensor a, Tensor b) -> Tensor", torch.add, "(a: T, b: T) -> T { p; q -> broadcast(p, q) }"
    )
    calls = [ones((n, k), (k,)) for n, k in [(2, 3), (4, 5), (7, 6)]]
    assert compilations(op, calls) == 1
    assert compilations(op, [ones((2, 1), (0,)), ones((1, 1), (1,))]) == 2


SELECT = """(x: T, keep: bool) -> T, int64, int64 {
  [n]; [n] -> [k]; [k, 1]; [k + 1] where { k = fresh(0, n) }
}"""


def select(x: torch.Tensor, keep: torch.Tensor) -> tuple[torch.Tensor, ...]:
    return x[keep], keep.nonzero().contiguous(), torch.arange(int(keep.sum()) + 1)


def test_a_size_that_depends_on_data_is_unbacked(define: Define) -> None:
    op = define("(Tensor x, Tensor keep) -> (Tensor, Tensor, Tensor)", select, SELECT)
    calls = [(x, x > 0.5) for x in map(torch.rand, (8, 5, 40))]
    calls += [(x, x > 1) for x in map(torch.rand, (3,))]
    torch.library.opcheck(op, calls[0])
    assert compilations(op, calls) == 1
    kept, positions, offsets = results_of(exported(op, *calls[0]))
    (count,) = free_unbacked_symbols(kept)
    assert (positions.shape[0].node.expr, offsets.shape[0].node.expr) == (count, count + 1)


def test_the_bounds_of_such_a_size_are_known(define: Define) -> None:
    op = define("(Tensor x, Tensor keep) -> (Tensor, Tensor, Tensor)", select, SELECT)

    def needs_the_bound(x: torch.Tensor) -> torch.Tensor:
        kept = op(x, x > 0)[0]
        return kept if kept.shape[0] <= x.shape[0] else -kept

    for sizes in [None, [{}]]:
        program = exported(needs_the_bound, torch.ones(6), sizes=sizes)
        assert program.module()(torch.arange(6.0)).tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("size", ["?", "2 * fresh() + 1", "n if n % 3 == 0 else 2 * n + 1"])
def test_a_size_without_a_formula_is_unbacked(define: Define, size: str) -> None:
    op = define(
        "(Tensor x) -> Tensor",
        lambda x: x.new_ones(n if (n := len(x)) % 3 == 0 else 2 * n + 1),
        f"(x: T) -> T {{ [n] -> [{size}] }}",
    )
    assert compilations(op, [ones((4,)), ones((9,)), ones((5,))]) == 1


def test_a_size_from_the_contents_of_an_input(define: Define) -> None:
    op = define(
        "(Tensor x, Tensor count) -> Tensor",
        lambda x, count: x.new_ones(len(x), int(count)),
        "(x: T, count: int64) -> T { [n]; [] -> [n, contents(count)] }",
    )
    (constant,) = results_of(exported(lambda x: op(x, torch.tensor(3)), torch.ones(5)))
    assert constant.shape[1] == 3
    assert compilations(lambda x: op(x, torch.tensor(3)), [ones((4,)), ones((6,))]) == 1
    assert compilations(op, [(torch.ones(n), torch.tensor(n + 2)) for n in (4, 6, 9)]) == 1


def test_an_assumption_is_a_guard(define: Define) -> None:
    op = define(
        "(Tensor x) -> Tensor",
        lambda x: x.reshape(-1, 2).clone() if len(x) % 2 == 0 else x.clone(),
        "(x: T) -> T { [n] -> [n // 2, 2] if assume n % 2 == 0 else [n] }",
    )
    assert compilations(op, [ones((n,)) for n in (4, 7, 10, 9)]) == 2


def test_nothing_is_assumed_of_a_size_that_depends_on_data(define: Define) -> None:
    op = define(
        "(Tensor a, Tensor b) -> Tensor", torch.add, "(a: T, b: T) -> T { p; q -> broadcast(p, q) }"
    )
    program = exported(lambda a, b: op(a[a > 0], b[b > 0]).shape[0], *ones((4,), (4,))).module()
    none, one, four = torch.zeros(4), torch.eye(4)[0], torch.ones(4)
    assert [program(none, one), program(four, one), program(one, none)] == [0, 4, 0]


def test_unless_a_rank_needs_it(define: Define) -> None:
    op = define(
        "(Tensor x) -> Tensor",
        lambda x: x.squeeze().clone(),
        "(x: T) -> T { [n] -> [n] if assume n != 1 else [] }",
    )
    program = exported(lambda x: op(x[x > 0]), torch.ones(4)).module()
    assert program(torch.ones(3)).shape == (3,)
    with pytest.raises(RuntimeError, match="Runtime assertion failed"):
        program(torch.eye(4)[0])


def test_only_the_size_that_a_rank_needs_is_fixed(define: Define) -> None:
    op = define(
        "(Tensor x) -> Tensor",
        lambda x: x.new_ones([len(x)] * x.shape[1]),
        "(x: T) -> T { [n, k] -> repeat(n, k) }",
    )
    assert compilations(op, [ones(shape) for shape in [(4, 2), (5, 2), (6, 2), (4, 3)]]) == 2


def test_only_the_length_of_a_list_is_fixed(define: Define) -> None:
    op = define(
        "(Tensor x) -> Tensor[]",
        lambda x: [x[0].clone() for _ in range(len(x) // 4)],
        "(x: T) -> list(T) { [n, k] -> repeat([k], n // 4) }",
    )
    assert compilations(op, [ones(shape) for shape in [(8, 2), (9, 3), (11, 5), (12, 2)]]) == 2


def test_results_that_are_numbers(define: Define) -> None:
    op = define(
        "(Tensor x) -> (Tensor, SymInt, SymInt)",
        lambda x: (x.clone(), 2 * len(x), int(x.sum())),
        "(x: T) -> T, int64, int64 { [n] -> [n]; [] = 2 * n; [] }",
    )
    calls = [(torch.full((n,), fill),) for n, fill in [(4, 1.0), (6, -2.0), (9, 0.0)]]
    assert compilations(op, calls) == 1


def test_an_op_that_writes_to_its_argument(define: Define) -> None:
    def add(out: torch.Tensor, x: torch.Tensor) -> None:
        out += x

    rule = "(out: T, x: T) -> T { s; s -> s }"
    silent = define("(Tensor(a!) out, Tensor x) -> ()", add, rule)
    torch.library.opcheck(silent, ones((3,), (3,)))
    returning = define("(Tensor(a!) out, Tensor x) -> Tensor(a!)", torch.Tensor.add_, rule)
    out, other = torch.ones(3, device="meta"), torch.ones(4, device="meta")
    assert returning(out, out.clone()) is out
    with pytest.raises(RuntimeError, match="must be equal"):
        silent(out, other)


def test_devices(define: Define) -> None:
    op = define(
        "(Tensor index, Tensor x, Device? device=None) -> Tensor",
        lambda index, x, device=None: x[index],
        "(index: int64, x: T) -> T { [k]; [?] -> [k] }",
    )
    with FakeTensorMode():
        index, x = torch.ones(2, dtype=torch.int64), torch.empty(5, device="cuda:1")
        assert op(index, x).device == x.device
        assert op(index, x, torch.device("cpu")).device.type == "cpu"
        assert op(index, torch.empty(5)).device.type == "cpu"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("convolution", (*ones((2, 3, 9, 11), (4, 3, 3, 3)), None, [2], [1], [1], False, [0], 1)),
        ("max_pool2d_with_indices", (*ones((2, 3, 9, 11)), [3], [2], [1], [1], True)),
        ("upsample_nearest2d.vec", (*ones((2, 3, 9, 11)), None, [1.5, 0.5])),
        ("native_layer_norm", (*ones((2, 3, 5)), [5], None, None, 0.1)),
        ("split_copy.Tensor", (*ones((7, 4)), 3)),
        ("squeeze_copy", ones((4, 1, 3))),
        ("stack", (list(ones((2, 3), (2, 3))), -1)),
        ("index.Tensor", (*ones((4, 5, 6)), [None, torch.ones(5, dtype=torch.bool)])),
        ("add.Scalar", (torch.ones(3, dtype=torch.int8), 0.5)),
        ("arange.start_step", (2, 9, 3)),
        ("unique_consecutive", (*ones((6,)), True, True)),
    ],
)
def test_atens_rules_serve_for_ops_with_their_schemas(name: str, arguments: Any) -> None:
    original, copy = torch._library.utils.lookup_op(f"aten::{name}"), next(NAMES)
    with torch.library._scoped_library("custom", "FRAGMENT") as library:
        library.define(copy + "(" + str(original._schema).partition("(")[2])
        library.impl(copy, original, "CompositeExplicitAutograd")
        dimly.torch.register_fake(f"custom::{copy}", rule=f"aten.{name}", lib=library)
        op = getattr(torch.ops.custom, copy).default
        tests = ("test_faketensor", "test_aot_dispatch_dynamic")
        torch.library.opcheck(op, arguments, test_utils=tests)


def test_an_overload_and_a_rule_of_another_name() -> None:
    with torch.library._scoped_library("custom", "FRAGMENT") as library:
        library.define("product.plain(Tensor left, Tensor right) -> Tensor")
        dimly.torch.register_fake(torch.ops.custom.product.plain, rule="aten.mm", lib=library)
        left, right = torch.ones(2, 3, device="meta"), torch.ones(3, 5, device="meta")
        assert torch.ops.custom.product(left, right).shape == (2, 5)


@pytest.mark.parametrize(
    ("schema", "rule", "words"),
    [
        ("(Tensor x, int width) -> Tensor", "(x: T; widht = 1) -> T { s -> s }", "ignore width"),
        ("(Tensor x) -> Tensor", "(x: T) -> T { s -> ? }", "needs the element type and the rank"),
        ("(Tensor x) -> Tensor", " { s -> s }", "needs the element type and the rank"),
        ("(Tensor(a) x) -> Tensor(a)", "(x: T) -> T { s -> s }", "returns a view"),
        ("(Tensor x) -> str", "(x: T) -> T { s -> s }", "returns a str"),
        ("(Tensor x) -> (Tensor, Tensor)", "(x: T) -> T { s -> s }", "output"),
        ("(Tensor x) -> Tensor", "(x: T) -> list(T) { s -> [s] }", "does not fit"),
    ],
)
def test_a_rule_that_does_not_fit(define: Define, schema: str, rule: str, words: str) -> None:
    with pytest.raises((dimly.UsageError, RuntimeError), match=words):
        define(schema, torch.clone, rule)(torch.ones(2, device="meta"))


def test_an_op_or_a_rule_that_is_missing() -> None:
    with pytest.raises(dimly.UsageError, match="PyTorch has no op custom::missing"):
        dimly.torch.register_fake("custom::missing")
    with torch.library._scoped_library("custom", "FRAGMENT") as library:
        library.define("lonely(Tensor x) -> Tensor")
        with pytest.raises(dimly.UsageError, match=r"custom\.lonely"):
            dimly.torch.register_fake("custom::lonely", lib=library)
