"""dimly test --update."""

import pytest
from conftest import Dimly, last_line

HEAD = "# Stays.\nop tf.Assign\n\n"
RANKS = '"Shapes must be equal rank, but are 1 and 0"'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("  [1];[1]   ->  in1   # why", "  [1];[1]   ->  in0   # why"),
        ("[1];[1] ->  # why", "[1];[1] -> in0  # why"),
        ("[1];[1]", "[1];[1] -> in0"),
        ("[1];[1] -> TODO", "[1];[1] -> in0"),
        ('"[1,?];[?,2]" -> error', '"[1,?];[?,2]" -> "[d0_0,d1_1]"'),
        ("[1];[] -> in0", f"[1];[] -> error {RANKS}"),
        ("compare values\n[1,?];[?,n] ->", "compare values\n[1,?];[?,n] -> [1,n]"),
        ('INFER_OK(x, "[1];[1]",\n  "");  // why', 'INFER_OK(x, "[1];[1]",\n  "in0");  // why'),
        ('INFER_OK(x, "[1];[]", "?");', f'INFER_ERROR({RANKS}, x, "[1];[]");'),
        ('INFER_ERROR("a,b", x, "[1];[1]");', 'INFER_OK(x, "[1];[1]", "in0");'),
        ('INFER_ERROR("other", x, "[1];[]");', f'INFER_ERROR({RANKS}, x, "[1];[]");'),
        (" [1];[1] -> [2,  # inside\n 3]", " # inside\n [1];[1] -> in0"),
        ("[1];[1] -> in0 | in1", "[1];[1] -> in0 | in1"),
    ],
)
def test_only_the_expectation_changes(dimly: Dimly, before: str, after: str) -> None:
    path = dimly.write("a.infer", f"{HEAD}{before}\n\n# The end.\n")
    result = dimly("test", "a.infer", "--update")
    assert path.read_text() == f"{HEAD}{after}\n\n# The end.\n"
    assert (result.returncode, last_line(result)) == (0, "1 passed, 0 failed")


def test_examples_are_filled_in(dimly: Dimly) -> None:
    rule = "op Pick {{\n  [n] -> [n + 1, k, k] where {{ k = fresh() }}\n  example [2] ->{}\n}}\n"
    path = dimly.write("pick.shape", rule.format(""))
    result = dimly("test", "pick.shape", "--update")
    assert result.stdout == "pick.shape: updated 1 expectation\n1 passed, 0 failed\n"
    assert path.read_text() == rule.format(" [3,?,?]")


def test_what_cannot_run_or_was_not_chosen_stays(dimly: Dimly) -> None:
    text = "op tf.Nothing\n[1] ->\nop tf.Identity\n[1, ->\n[2] -> ?\nop tf.Abs\n[1] -> ?\n"
    path = dimly.write("a.infer", text)
    dimly.write("known.txt", "tf.Identity: [2]  # a reason\n")
    result = dimly("test", ".", "--update", "--known-failures", "known.txt", "--filter", "i")
    assert (result.returncode, path.read_text()) == (1, text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encoding_and_line_ends_stay(dimly: Dimly, encoding: str) -> None:
    path = dimly.folder / "a.infer"
    path.write_bytes("# größe 😀\r\nop tf.Identity\r\n[1] ->".encode(encoding))
    dimly("test", "a.infer", "--update")
    assert path.read_bytes() == "# größe 😀\r\nop tf.Identity\r\n[1] -> in0".encode(encoding)
