"""dimly test: reports, selection, known failures, profiles and coverage."""

from xml.etree import ElementTree

import pytest
from conftest import Dimly, last_line

CASES = """use tf
test merging
op Assign
[1,?];[?,2] -> [d0_0,d1_1]
[1,2];[1,2] -> in1
test größe
op Identity
[größe] -> in0
"""

RULES = """pack my
op Rows(x: T) -> T {
  [n] -> [n]
  [n, m] -> [n] where {
    require m > 0
  }
  example [3] -> [3]
}
op Unused(x: T) -> T { s -> s }
"""


def test_a_failure_shows_its_place_and_both_results(dimly: Dimly) -> None:
    dimly.write("a.infer", CASES)
    result = dimly("test", "a.infer")
    assert result.returncode == 1
    assert result.stdout == (
        "a.infer:5: FAILED merging\n"
        "  case:     tf.Assign: [1,2];[1,2]\n"
        "  expected: in1\n"
        "  got:      in0\n"
        "  why:      output 0: the shape is in0, not in1\n"
        "\n"
        "2 passed, 1 failed\n"
    )


def test_folders_hold_cases_and_examples(dimly: Dimly) -> None:
    dimly.write("ops/rows.shape", RULES)
    dimly.write("ops/deep/rows.infer", "op my.Rows\n[3,4] -> [d0_0]\n")
    dimly.write("ops/notes.txt", "not a case")
    result = dimly("test", "ops", "ops/rows.shape")
    assert (result.returncode, result.stdout) == (0, "2 passed, 0 failed\n")


def test_load_is_relative_to_its_file_and_stays_in_it(dimly: Dimly) -> None:
    dimly.write("ops/rows.shape", RULES)
    dimly.write("tests/a.infer", 'load "../ops/rows.shape"\nop my.Rows\n[3] -> [d0_0]\n')
    dimly.write("tests/b.infer", "op my.Rows\n[3] -> [d0_0]\n")
    assert last_line(dimly("test", "tests", "-j", "1")) == "1 passed, 1 failed"


def test_loading_malformed_rules_is_trouble(dimly: Dimly) -> None:
    dimly.write("bad.shape", "op A { s -> t }\n")
    dimly.write("a.infer", 'load "bad.shape"\nop tf.Identity\n[1] -> in0\n')
    result = dimly("test", "a.infer")
    assert (result.returncode, last_line(result)) == (2, "1 passed, 1 failed")
    assert "bad.shape:1:13: error:" in result.stderr


@pytest.mark.parametrize(
    ("text", "summary"), [("größe", "1 passed, 0 failed"), ("tf.Assign", "1 passed, 1 failed")]
)
def test_filter_looks_at_test_and_op_names(dimly: Dimly, text: str, summary: str) -> None:
    dimly.write("a.infer", CASES)
    assert last_line(dimly("test", "a.infer", "--filter", text)) == summary


def test_finding_no_case_is_an_error(dimly: Dimly) -> None:
    dimly.write("empty/a.infer", "# Nothing yet.\n")
    dimly.write("a.infer", CASES)
    assert dimly("test", "empty").returncode == 2
    assert dimly("test", "a.infer", "--filter", "nothing").returncode == 2


def test_output_does_not_depend_on_jobs(dimly: Dimly) -> None:
    for number in range(40):
        dimly.write(f"{number:02}.infer", CASES * (40 - number))
    assert dimly("test", ".", "-j", "8").stdout == dimly("test", ".", "-j", "1").stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(dimly: Dimly, encoding: str) -> None:
    path = dimly.write("größe.infer", CASES)
    clean = dimly("test", path.name).stdout
    path.write_bytes(CASES.replace(" ", "\t").replace("\n", " \r\n").rstrip().encode(encoding))
    assert dimly("test", path.name).stdout == clean


def test_known_failures_are_counted_apart(dimly: Dimly) -> None:
    dimly.write("a.infer", CASES)
    dimly.write("known.txt", "tf.Assign: [1, 2]; [1, 2]  # left wins\ntf.Identity: [größe] # old\n")
    result = dimly("test", "a.infer", "--known-failures", "known.txt")
    assert (result.returncode, last_line(result)) == (0, "2 passed, 0 failed, 1 skipped")
    assert "a.infer:8: a known failure now passes; remove it from known.txt:2" in result.stdout


def test_a_known_failure_needs_a_reason(dimly: Dimly) -> None:
    dimly.write("a.infer", CASES)
    dimly.write("known.txt", "tf.Assign: [1,2];[1,2]\n")
    result = dimly("test", "a.infer", "--known-failures", "known.txt")
    assert result.returncode == 2
    assert "known.txt:1:23: error:" in result.stderr


def test_junit_keeps_users_text_as_text(dimly: Dimly) -> None:
    path = dimly.write("a&b.infer", "")
    path.write_bytes(CASES.encode() + b'test <x y="1">\x1b[2J\xff\n[1] -> [2]\n[\x01 -> ?\n')
    dimly.write("known.txt", "tf.Assign: [1,2];[1,2]  # a < b\n")
    result = dimly("test", path.name, "--junit", "out.xml", "--known-failures", "known.txt")
    assert "\x1b" not in result.stdout
    report = ElementTree.parse(dimly.folder / "out.xml").getroot()
    assert [report.get(count) for count in ("tests", "failures", "skipped")] == ["5", "2", "1"]
    assert [skip.get("message") for skip in report.iter("skipped")] == ["a < b"]
    names = [case.get("name") for case in report.iter("testcase")]
    assert names[3] == '<x y="1">\\u001b[2J\\xff, line 10'


def test_profile_measures_each_rule(dimly: Dimly) -> None:
    dimly.write("a.infer", CASES)
    result = dimly("test", "a.infer", "--profile")
    rows = [line.split() for line in result.stdout.splitlines() if line.endswith(" tf.Assign")]
    assert len(rows) == 3
    average_us, memory, calls = float(rows[0][2]), int(rows[0][5]), int(rows[0][6])
    assert average_us > 0
    assert memory > 0
    assert calls == 2
    assert last_line(result) == "2 passed, 1 failed"


def test_coverage_lists_what_no_case_reached(dimly: Dimly) -> None:
    dimly.write("rows.shape", RULES)
    assert dimly("test", "rows.shape", "--coverage", "--lcov", "lcov.info").stdout == (
        "rows.shape:4: arm not reached: [n, m] -> [n] where {\n"
        "rows.shape:5: require not reached: require m > 0\n"
        "rows.shape:9: op not reached: my.Unused\n"
        "rows.shape:9: arm not reached: s -> s\n"
        "reached 1 of 2 ops, 1 of 3 arms and 0 of 1 require\n"
        "1 passed, 0 failed\n"
    )
    assert (dimly.folder / "lcov.info").read_text() == (
        "TN:\nSF:rows.shape\nFN:2,my.Rows\nFN:9,my.Unused\nFNDA:1,my.Rows\nFNDA:0,my.Unused\n"
        "FNF:2\nFNH:1\nDA:2,1\nDA:3,1\nDA:4,0\nDA:5,0\nDA:9,0\nLF:5\nLH:2\nend_of_record\n"
    )


def test_coverage_adds_up_over_files_that_load_the_same_rules(dimly: Dimly) -> None:
    dimly.write("rows.shape", RULES)
    dimly.write("tests/a.infer", 'load "../rows.shape"\nop my.Rows\n[3,4] -> *\n')
    dimly.write("tests/b.infer", 'load "../rows.shape"\nop my.Rows\n[3] -> *\n')
    assert "1 of 2 ops, 2 of 3 arms and 1 of 1" in dimly("test", "tests", "--coverage").stdout


def test_coverage_tells_versions_apart_and_sees_checks_of_attributes(dimly: Dimly) -> None:
    dimly.write(
        "a.shape",
        "fn checked(n) = n where {\n  require n > 0\n}\n"
        "op A@1 { s -> s }\n"
        "op A@5 {\n  attr n = 1\n  ? -> [checked(n)]\n  example @7: ? -> [1]\n}\n",
    )
    report = dimly("test", "a.shape", "--coverage").stdout
    assert "a.shape:4: op not reached: A@1\n" in report
    assert "1 of 2 ops, 1 of 2 arms and 1 of 1 require" in report


def test_coverage_without_own_rules_is_about_the_packs_that_ran(dimly: Dimly) -> None:
    dimly.write("a.infer", CASES)
    report = dimly("test", "a.infer", "--coverage").stdout
    assert "op not reached: tf.MatMul\n" in report
    assert "op not reached: tf.Assign\n" not in report
    assert "op not reached: onnx" not in report
