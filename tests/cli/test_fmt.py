"""dimly fmt."""

import random
import re
import shutil

import pytest
from conftest import ROOT, Dimly

RULES = {
    "spaces": (
        "op  A ,B@13( x:T,y?:int32|int64)->T?{ [ *a,n ];?->[*a,- n*2**k] }",
        "op A, B@13(x: T, y?: int32 | int64) -> T? { [*a, n]; ? -> [*a, -n * 2 ** k] }",
    ),
    "expressions": (
        "fn f(a,b=1e-3,*c)=g(a[ 1 : -1 ],k=a??b) if not(a)else[x//2 for x in a[::2]]",
        "fn f(a, b = 1e-3, *c) = g(a[1:-1], k = a ?? b) if not (a) else [x // 2 for x in a[::2]]",
    ),
    "lists of tensors": (
        "op A(x:N*T,y:*U,z:seq(T))->T...{ int32[each n] ...;? ...;...->*s=v;s ... }",
        "op A(x: N * T, y: *U, z: seq(T)) -> T... { int32[each n]...; ?...; ... -> *s = v; s... }",
    ),
    "indentation and blank lines": (
        "\n\nfn f(a) {\n\n\tif a {\nreturn 1\n      }\n else:\n return 2\n\n\n\n    f(a)\n\n}\n\n",
        "fn f(a) {\n  if a {\n    return 1\n  }\n  else:\n    return 2\n\n  f(a)\n}",
    ),
    "a block of several lines": (
        "op A { attr k=1,m=2\n s->s }",
        "op A {\n  attr k = 1, m = 2\n  s -> s\n}",
    ),
    "comments": (
        "  #top  \nop A { #head\n#inner\ns->s #why # so\n#last\n}\n #end",
        "#top\nop A {  #head\n  #inner\n  s -> s  #why # so\n  #last\n}\n#end",
    ),
    "strings": (
        'fn f(a)=fail("x  #y {{ {g( "}  #" ,a)}\\"  "\n "z")',
        'fn f(a) = fail("x  #y {{ {g( "}  #" ,a)}\\"  "\n  "z")',
    ),
    "quoted arms": (
        'op A {"[1,?];[?,2]"->"[d0_0,d1_1]"}',
        'op A { "[1,?];[?,2]" -> "[d0_0,d1_1]" }',
    ),
    "lines that only indentation joins": (
        "op A {\n[a];\n [b]->\n   [a]\n}",
        "op A {\n  [a];\n    [b] ->\n      [a]\n}",
    ),
    "an arm without outputs": ("op A {\n    []->\n ?->\n}", "op A {\n  [] ->\n  ? ->\n}"),
    "columns": (
        "op A {\n[a]   ->[a]  # one\n[a,b] ->[b]  # two\n\n[]    ->[]\n}",
        "op A {\n  [a]    -> [a]  # one\n  [a, b] -> [b]  # two\n\n  [] -> []\n}",
    ),
    "lines under a bracket": (
        "fn f(a)=g(a,\n          a)+h(\na\n    )",
        "fn f(a) = g(a,\n            a) + h(\n              a\n            )",
    ),
    "examples": (
        'op A {\ns->s\nexample  B@2 ( k = [1, 2],m="a  b" )outputs 2 :\n [n + 1] ;?->error"x"\n}',
        'op A {\n  s -> s\n  example B@2(k=[1,2], m="a  b") outputs 2:\n'
        '    [n+1];? -> error "x"\n}',
    ),
}

CASES = {
    "values": (
        "  op  tf.A( a = 1,b=[1, 2] )\n float32 [2, `a  b`] ; seq( [1], n )->in0 | ?#why",
        "op tf.A(a=1, b=[1,2])\nfloat32[2,`a  b`]; seq([1],n) -> in0|?  #why",
    ),
    "directives": (
        'test   two  words \n\n\n\nuse  "a-b".c\nload  "x"\ntolerance  1e-3\n->\n[1]->',
        'test two  words\n\nuse "a-b".c\nload "x"\ntolerance 1e-3\n->\n[1] ->',
    ),
    "macros": (
        '// why\nINFER_OK( op,"[1, 2]" ,\n"in0" ) ; // so',
        '// why\nINFER_OK(op, "[1, 2]",\n  "in0");  // so',
    ),
    "columns": ("[1]    -> [1]\n[1, 2] -> [2]", "[1]   -> [1]\n[1,2] -> [2]"),
    "the first semicolon decides": ("?;?; ?->?; ?\n?; ?;?->?;?", "?;?;? -> ?;?\n?; ?; ? -> ?; ?"),
    "negations": ("[a - 1, 2 * - 1] -> []", "[a-1,2*- 1] -> []"),
}


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [pytest.param("a.shape", *pair, id=f"rules: {what}") for what, pair in RULES.items()]
    + [pytest.param("a.infer", *pair, id=f"cases: {what}") for what, pair in CASES.items()],
)
def test_layout(dimly: Dimly, name: str, before: str, after: str) -> None:
    file = dimly.write(name, before)
    assert dimly("fmt", name).stderr == ""
    assert file.read_text() == after + "\n"
    assert dimly("fmt", "--check", name).returncode == 0


def test_check_names_the_first_line_and_writes_nothing(dimly: Dimly) -> None:
    file = dimly.write("a.shape", "pack a\nop A{s->s}\n")
    dimly.write("empty.infer", "")
    result = dimly("fmt", "--check", ".")
    assert result.returncode == 1
    assert result.stdout.endswith("a.shape:2: not formatted\n1 file to format, 1 unchanged\n")
    assert file.read_text() == "pack a\nop A{s->s}\n"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("bad.shape", "op A {\n  s ->  (\n}\n", "bad.shape:3:"),
        ("bad.shape", "op A {\n  s->s\n  example (1,2) -> []\n}\n", "bad.shape:3:"),
        ("bad.infer", "op  A\n[1 2] -> []\n", "bad.infer:2:"),
        ("notes.txt", "op  A { s -> s }\n", "neither a *.shape nor an *.infer file"),
    ],
)
def test_a_mistake_leaves_only_its_file_alone(
    dimly: Dimly, name: str, text: str, message: str
) -> None:
    bad, good = dimly.write(name, text), dimly.write("good.shape", "op A{s->s}")
    result = dimly("fmt", name, "good.shape")
    assert result.returncode == 2
    assert message in result.stderr
    assert (bad.read_text(), good.read_text()) == (text, "op A { s -> s }\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encoding_and_line_ends_stay(dimly: Dimly, encoding: str) -> None:
    file = dimly.folder / "a.shape"
    file.write_bytes("# größe\r\nop A{s->s}\r\n".encode(encoding))
    assert dimly("fmt", "a.shape").returncode == 0
    assert file.read_bytes() == "# größe\r\nop A { s -> s }\r\n".encode(encoding)


def test_broken_rules_on_the_path_do_not_matter(dimly: Dimly) -> None:
    dimly.write("a.shape", "op A { s -> t }\n")
    assert dimly("fmt", "--check", "a.shape", env={"DIMLY_PATH": "."}).returncode == 0


def test_the_shipped_rules_come_back_from_stray_spaces(dimly: Dimly) -> None:
    dice = random.Random(1)

    def loosen(line: str) -> str:
        if re.search(r'["#]', line) or line.count("(") > line.count(")"):
            return line
        return re.sub(r"[,(\[]", lambda sign: sign[0] + " " * dice.randrange(3), line)

    for folder in ("stdlib", "ops"):
        shutil.copytree(ROOT / folder, dimly.folder / folder)
    assert dimly("fmt", ".").returncode == 0
    assert dimly("fmt", "--check", ".").returncode == 0
    tidy = {file: file.read_text() for file in dimly.folder.rglob("*.shape")}
    for file, text in tidy.items():
        file.write_text("\n".join(map(loosen, text.splitlines())))
    assert dimly("fmt", ".").returncode == 0
    assert [file for file, text in tidy.items() if file.read_text() != text] == []
