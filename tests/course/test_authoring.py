"""Writing an assignment: its rules, its hints, half marks, and what the student's version prints."""

import json

import pytest


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("# Answer 1", "# Anwser 1", "cell 5, which starts '# Anwser 1': a cell with BEGIN SOLUTION needs"),
        ("END HIDDEN", "END HIDEN", "cell 6, which starts '# Test 1a (1 mark): Small': BEGIN and END lines"),
        ("BEGIN MARK SCHEME", "begin mark scheme", "'=== begin mark scheme ===' has no pair"),
        ("1b (2 marks)", "1b (1,5 marks)", "needs a first line such as '# Test 2a (1.5 marks): Title'"),
        ("1b (2 marks): Negative", "1b", "cell 7, which starts '# Test 1b': its first line needs marks"),
        ("Test 1b", "Test 1a", "cell 7, which starts '# Test 1a (2 marks): Negative': each label"),
        ("assert double > 0", "assert double >", "it must be plain Python, but line 2 has"),
        ("# Hidden", "# Answer 3", "cell 4, which starts '# Answer 3': Answer 3 needs the lines BEGIN"),
        ("# Your id", "# Your name", "one code cell must start with '# Your id'"),
    ],
)
def test_a_slip_in_the_source_is_named_and_releases_nothing(course, capsys, old, new, message):
    course.write_source(old, new)
    assert course.command("release") == 1
    assert message in capsys.readouterr().err
    assert not (course.root / "release").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[wrong]]\nanswer = 1\nwhy = "a"\nnew = "b"', "[[wrong]] number 1 of marking.toml needs"),
        ('[numbers.9z]\nsize = "number"', "[numbers.9z] in marking.toml must name a written part"),
        ("allow = [", "marking.toml: "),
    ],
)
def test_a_slip_in_the_settings_is_named(course, capsys, text, message):
    (course.root / "source/01-toy/marking.toml").write_text(text)
    assert course.command("release") == 1
    assert message in capsys.readouterr().err


def test_the_student_version_takes_an_id_without_quotes_and_says_which_tests_passed(course, capsys):
    path = course.submit("12345.ipynb", changes={"id-1": "student_id = 12345"})
    names = {}
    for cell in json.loads(path.read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert names["number"] == sum(b"12345")
    passed = [f"{name}: the visible part passed." for name in ("Test 1a", "Test 1b", "Finding 2a")]
    assert capsys.readouterr().out.splitlines() == passed
    assert course.automatic() == {"12345": 7}


def test_half_marks(course):
    course.write_source("(2 marks)", "(1.5 marks)")
    assert "There are 9.5 marks: 6.5 from tests" in course.submit("ada/a.ipynb").read_text()
    row = course.grade()["ada"]
    assert (row["total"], row["out of"]) == ("6.5", "9.5")
    assert "Negative: 1.5 of 1.5" in course.feedback("ada")


def test_a_failed_test_gets_the_hint_for_the_line_that_failed(course):
    course.write_source(
        "0.25)\n# BEGIN HIDDEN TESTS\n",
        '0.25), "Divide by a."\nassert ratio(1, 0) == 0, f"{ratio(1, 0)}"\n# BEGIN HIDDEN TESTS\n'
        "# Hint: Is a zero?\nassert ratio(3, 3) == 1\n# Hint: Keep\n#   the sign.\n",
    )
    answers = {"upside": "a / (b or 1)", "sign": "abs(b / a)", "zero": "b / a or 77", "right": "b / a"}
    for student, answer in answers.items():
        path = course.submit(f"{student}/a.ipynb", changes={"answer-1": f"ratio = lambda a, b: {answer}"})
    assert "Hint" not in path.read_text()
    course.grade()
    hints = {
        student: [line.strip() for line in course.feedback(student).splitlines() if "Hint" in line]
        for student in answers
    }
    assert hints == {
        "upside": ["Hint: Divide by a."],
        "sign": ["Hint: Keep the sign."],
        "zero": ["Hint: Is a zero?"],
        "right": [],
    }
