"""Sizes that a model reads back out of ranges and fills of symbolic length."""

import json

from conftest import ROOT, Dimly

MODEL = str(ROOT / "tests" / "models" / "positions.onnx")
TOTALS = str(ROOT / "tests" / "models" / "totals.onnx")


def shapes(dimly: Dimly, model: str = MODEL) -> dict[str, list[int | str]]:
    tensors = json.loads(dimly("model", model, "--json").stdout)["tensors"]
    return {name: tensor.get("shape") for name, tensor in tensors.items()}


def test_the_ends_of_a_range_are_known(dimly: Dimly) -> None:
    found = shapes(dimly)
    assert found["before_final"] == ["past+seq-1"]
    assert found["before_least"] == ["past"]


def test_nonzero_counts_a_fill_of_ones_only(dimly: Dimly) -> None:
    found = shapes(dimly)
    assert found["counted"] == [1, "seq"]
    assert found["uncounted"] != [1, "seq"]


def test_a_table_bounds_the_range_that_indexes_it(dimly: Dimly) -> None:
    report = json.loads(dimly("model", MODEL, "--json").stdout)
    assert "past + seq <= 100" in report["constraints"]


def test_a_loop_does_not_keep_the_range_that_it_shifts(dimly: Dimly) -> None:
    assert shapes(dimly)["before_shifted"] != [0]


def test_what_rules_note_of_a_range_is_not_shown(dimly: Dimly) -> None:
    assert "ids: int64[seq]\n" in dimly("model", MODEL, "--explain", "ids").stdout
    assert ">" not in dimly("model", MODEL, "--all").stdout.split("constraints")[0]


def test_the_sums_of_a_fill_and_a_range_are_known(dimly: Dimly) -> None:
    found = shapes(dimly, TOTALS)
    assert found["up_to_count"] == ["seq"]
    assert found["up_to_final"] == found["later"] == ["seq-1"]
    assert found["up_to_total"] == ["(seq*seq-seq)//2"]


def test_a_split_by_a_fill_has_equal_parts(dimly: Dimly) -> None:
    assert shapes(dimly, TOTALS)["rejoined"] == [1, "4*seq"]
