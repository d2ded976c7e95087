"""Files as people save and type them."""

from collections.abc import Callable

import pytest
from conftest import Dimly, last_line

FILES = {
    "règles 形/größe.shape": """\
pack "größe"

# Verdoppelt 😀
op Twice {
  [n] -> [2 * n] where {
    require n > 0 else "größer als 0"
  }
  example [0] -> error "größer als 0"
}
""",
    "règles 形/prüfung.infer": """\
test größe 😀
op "größe.Twice"
[`länge`] -> [2*`länge`]  # 形
INFER_OK(op, "[3]",
         "[6]");
[4] -> [9]
""",
    "bekannt 形.txt": '# Schon bekannt.\n"größe.Twice": [4]\n',
}
SAVED: dict[str, Callable[[str], bytes]] = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "tabs": lambda text: text.replace("  ", "\t").replace(" -> ", "\t->\t").encode(),
    "trailing spaces": lambda text: text.replace("\n", " \t\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "utf-16": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "utf-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_form_reads_as_the_clean_one(dimly: Dimly, form: str) -> None:
    for name, text in FILES.items():
        dimly.write(name, "").write_bytes(SAVED[form](text))
    result = dimly("test", "règles 形", "--known-failures", "bekannt 形.txt")
    assert (result.stdout, result.stderr) == ("3 passed, 0 failed, 1 skipped\n", "")
    assert "règles 形/prüfung.infer:6: FAILED größe 😀\n" in dimly("test", "règles 形").stdout


def test_extensions_in_capitals(dimly: Dimly) -> None:
    dimly.write("in/A.SHAPE", "op A{s->s}")
    cases = dimly.write("in/A.INFER", "op A\n[1]->in0")
    assert last_line(dimly("test", "in")) == "1 passed, 0 failed"
    assert last_line(dimly("fmt", "in")) == "2 files formatted, 0 unchanged"
    assert cases.read_text() == "op A\n[1] -> in0\n"


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("a.shape", "op A { s -> s where { require s else \u201cno\u201d } }", 'a straight "'),
        ("a.shape", "op A { s\u00a0-> s }", "write a plain space"),
        ("a.shape", "op A { (a, b) -> [a] }", "write [a, b]"),
        ("a.shape", "op A { [a, b] -> (a, b) }", "write [a, b]"),
        ("a.shape", "op A { [a] -> [a, None] }", "write ?"),
        ("a.shape", "op A { [None, a] -> [a] }", "write ?"),
        ("a.shape", "op A { [a] -> [a, -1] }", "write ?"),
        ("a.shape", "op A { [-1, a] -> [a] }", "write ?"),
        ("a.infer", "op tf.Neg\n[1] -> error \u201cno\u201d", 'a straight "'),
        ("a.infer", "op tf.Neg\n[1]\u00a0-> in0", "write a plain space"),
        ("a.infer", "op tf.Neg\n(1,2) -> in0", "write [1,2]"),
        ("a.infer", "op tf.Neg\n[1,2] -> (1,2)", "write [1,2]"),
        ("a.infer", "op tf.Neg\n[None] -> in0", "write ?"),
        ("a.infer", "op tf.Neg\n[?] -> [None]", "write ?"),
        ("a.infer", "op tf.Neg\n[-1] -> in0", "write ?"),
        ("a.infer", "op tf.Neg\n[?] -> [-1]", "write ?"),
    ],
)
def test_a_slip_says_what_to_write(dimly: Dimly, name: str, text: str, advice: str) -> None:
    dimly.write(name, text)
    result = dimly("test", name)
    assert result.returncode != 0
    assert advice in result.stdout + result.stderr
