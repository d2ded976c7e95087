"""PyTorch's tensors, sizes and types as the inputs and attributes of one op."""

import dimly
import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv


def same(value: object) -> dimly.Type:
    return dimly.infer("aten.clone", value)[0]


def test_only_a_small_real_tensor_has_contents() -> None:
    assert same(torch.tensor([[2, -1]])).contents == [[2, -1]]
    assert same(torch.tensor(True)).contents is True
    assert same(torch.zeros(300, dtype=torch.int64)).contents is None
    assert str(same(torch.zeros(2, dtype=torch.int64, device="meta"))) == "int64[2]"
    assert str(same(torch.eye(2).to_sparse())) == "float32[2,2]"
    with FakeTensorMode():
        assert str(same(torch.zeros(2, dtype=torch.int64))) == "int64[2]"


def test_a_symbolic_size_stays_a_symbol() -> None:
    environment = ShapeEnv()
    x = FakeTensorMode(shape_env=environment).from_tensor(torch.zeros(3, 8), static_shapes=False)
    b, t = x.shape
    assert same(x).shape == same(x.shape).shape == (str(b), str(t))
    assert same(t).contents == str(t)
    (y,) = dimly.infer("aten.new_zeros", x, size=[b * b, (t + 1) // 2, torch.sym_max(b, t % 5)])
    assert y.at({str(b): 2, str(t): 9}).shape == (4, 5, 4)
    assert environment.guards == []
    # An integer that data decides may be negative, as no size may.
    assert same(environment.create_unbacked_symint()).contents is None


@pytest.mark.parametrize(
    "dtype",
    sorted({v for v in vars(torch).values() if isinstance(v, torch.dtype)}, key=str),
    ids=str,
)
def test_every_type_has_a_name(dtype: torch.dtype) -> None:
    (made,) = dimly.infer("aten.zeros", size=[2], dtype=dtype, device=torch.device("cpu"))
    assert str(dtype).removeprefix("torch.").replace("_", "").startswith(made.dtype)
    assert same(torch.empty(2, dtype=dtype)).dtype == made.dtype


def test_a_list_of_tensors() -> None:
    tensors = [torch.zeros(2, 300), torch.zeros(3, 300, dtype=torch.float64, device="meta")]
    assert str(dimly.infer("aten.cat", tensors)) == "float64[5,300]"
