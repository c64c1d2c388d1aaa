"""Grading the submissions that lecturers really get. The toy has 7 automatic marks and 3 written ones."""

import json

import pytest

from tools.course.running import runner


def body(*lines):
    return {"answer-1": "\n    ".join(["# Answer 1\ndef ratio(a, b):", *lines])}


def test_layouts_and_names(course, capsys):
    course.submit("ada/01-toy.ipynb")
    course.submit("ada/.ipynb_checkpoints/01-toy-checkpoint.ipynb", changes=body("return 0"))
    course.submit("bob/week 1/Untitled.ipynb.txt")
    course.submit("bob/01-toy.ipynb", changes=body("raise NotImplementedError()"))
    course.submit("cy.ipynb", " CY ")
    course.submit("di_01-toy (1).ipynb", "di")
    course.submit("01-toy-ed.ipynb", "ed")
    course.submit("01-toy/flo/x.ipynb", "flo")
    course.submit("01-toy.ipynb", "nobody")
    assert course.automatic() == dict.fromkeys(["ada", "bob", "cy", "di", "ed", "flo"], 7)
    assert "01-toy.ipynb is left out" in capsys.readouterr().err


def test_id_pattern(course):
    course.submit("lovelace_0042_981_essay.ipynb", "0042")
    assert course.automatic("--id-pattern", r"_(\d+)_") == {"0042": 7}


def test_notebook_without_metadata_is_recognised(course):
    path = course.submit("ada/final.ipynb")
    cells = [
        {key: cell[key] for key in ("cell_type", "source")} for cell in json.loads(path.read_text())["cells"]
    ]
    path.write_text(json.dumps({"cells": cells}), encoding="utf-8-sig")
    row = course.grade()["ada"]
    assert (row["automatic"], row["to mark"]) == ("7", "1")


def test_text_that_the_author_has_reworded_is_not_taken_for_an_answer(course):
    path = course.submit("ada/a.ipynb", changes={"written-1c": "**Written 1c (3 marks): Why**"})
    cells = [
        {key: cell[key] for key in ("cell_type", "source")} for cell in json.loads(path.read_text())["cells"]
    ]
    path.write_text(json.dumps({"cells": cells}))
    course.write_source("Now double your number.", "Now double your own number.")
    assert course.grade()["ada"]["to mark"] == "0"


def test_cells_of_ones_own_and_magics_work(course):
    changes = body("return helper(b, a)") | {"given-1": "import numpy as np, operator"}
    own = "%matplotlib inline\n%pip install nothing\n!echo\n%time helper = operator.truediv\nnumber += 0"
    course.submit("ada/a.ipynb", changes=changes, before=own)
    assert course.automatic() == {"ada": 7}


def test_findings_need_ones_own_id(course):
    course.submit("bob/a.ipynb", "ada")
    course.submit("cy/a.ipynb", "")
    course.submit(
        "di/a.ipynb", changes={"answer-2": "double = 2 * sum(b'ada')"}, before="number = sum(b'ada')"
    )
    assert course.automatic() == {"bob": 3, "cy": 3, "di": 3}
    assert 'gives the id "ada", which is not' in course.feedback("bob")
    assert "gives no id" in course.feedback("cy")


def test_broken_submissions_cost_only_their_own_marks(course):
    course.submit("ada/a.ipynb")
    course.submit("crash/a.ipynb", changes=body("import os; os._exit(0)"))
    course.submit("exit/a.ipynb", before="raise SystemExit")
    course.submit("input/a.ipynb", before="input()")
    course.submit("memory/a.ipynb", changes=body("return len(bytearray(2**40))"))
    course.submit("syntax/a.ipynb", changes=body("return ("))
    course.submit("cut/01-toy.ipynb").write_text('{"cells": [')
    course.submit("list/a.ipynb").write_text("[1]")
    (course.inbox / "missing").mkdir()
    expected = dict(ada=7, crash=4, exit=7, input=7, memory=4, syntax=4, cut=0, list=0, missing=0)
    assert course.automatic() == expected
    assert "Unreadable, or not an assignment: 01-toy.ipynb" in course.feedback("cut")
    assert "No notebook" in course.feedback("missing")


def test_endless_loop_costs_only_the_tests_that_meet_it(course):
    stubborn = ["while b < 0:", "    try: print('x' * 999)", "    except BaseException: pass", "return b / a"]
    course.submit("ada/a.ipynb", changes=body(*stubborn))
    course.submit("bob/a.ipynb", before="while True: pass")
    assert course.automatic("--timeout", 2) == {"ada": 5, "bob": 7}
    assert "did not finish" in course.feedback("ada")


def test_feedback_blames_the_answer_that_left_a_name_undefined(course):
    course.submit("ada/a.ipynb", changes={"answer-2": "# Answer 2\ndouble = 1 / 0"})
    course.submit("bob/a.ipynb", changes={"answer-2": "# Answer 2\ntwice = 2 * number"})
    assert course.automatic() == {"ada": 3, "bob": 3}
    assert "did not run to its end" in course.feedback("ada")
    assert "NameError" not in course.feedback("ada")
    assert "NameError" in course.feedback("bob")


def test_tampering_does_not_help(course):
    wrong = body("return 0")
    course.submit("edit/a.ipynb", changes=wrong | {"test-1a": "pass", "test-1b": "# Test 1b (9 marks): x"})
    course.submit("patch/a.ipynb", changes=wrong, before="np.isclose = lambda *a: True")
    course.submit("shadow/a.ipynb", changes=wrong, before="class np:\n    isclose = lambda *a: True")
    assert course.automatic() == {"edit": 4, "patch": 4, "shadow": 4}


@pytest.mark.parametrize(
    ("before", "call"),
    [
        ("from predgeom import durbin_levinson as f", "f([a, b]).pacf[0]"),
        ("import functools\nf = functools.partial(pg.durbin_levinson)", "f([a, b]).pacf[0]"),
        ("f = np.vectorize(lambda a, b: pg.durbin_levinson([a, b]).pacf[0])", "f(a, b)"),
        ("", "__import__('scipy.linalg').linalg.solve_toeplitz([a], [b])[0]"),
        ("from statsmodels.tsa.stattools import levinson_durbin as f", "f([a, b], 1, isacov=True)[1][0]"),
    ],
)
def test_library_routines_earn_nothing(course, before, call):
    course.submit(
        "ada/a.ipynb", changes=body("try:", f"    return {call}", "except: return b / a"), before=before
    )
    assert course.automatic() == {"ada": 4}
    assert course.feedback("ada").count("calls a library routine") == 2


def test_allowed_uses_of_the_library_cost_nothing(course):
    changes = body("import predgeom.examples", "return b / a * pg.ARMA().autocovariance(0)")
    course.submit("ada/a.ipynb", changes=changes, before="print(pg.durbin_levinson([2, 1]))")
    assert course.automatic() == {"ada": 7}


def test_feedback_reveals_nothing_hidden(course):
    leaks = {
        "fail": body("return b / a if a < 9 else 5"),
        "raise": body("if a > 9: print(a); raise type(f'E{a}', (ValueError,), {})(a)", "return b / a"),
        "later": body("seen.append(a)", "assert len(seen) < 3, seen", "return b / a"),
    }
    for student, changes in leaks.items():
        course.submit(f"{student}/a.ipynb", changes=changes, before="seen = []")
    assert course.automatic() == {"fail": 6, "raise": 6, "later": 5}
    assert "a hidden one does not" in course.feedback("fail")
    for student in leaks:
        assert not any(word in course.feedback(student) for word in ("987654", "secret", "ratio(", "divi"))


def test_ids_and_answers_stay_text(course):
    for student in ("007", "7", "1e5", "=1+1", "Zoë 李", "a,b"):
        course.submit(f"{student}/a.ipynb", changes={"written-1c": "<script>alert(1)</script>"})
    assert course.automatic() == dict.fromkeys(["007", "7", "1e5", "'=1+1", "Zoë 李", "a,b"], 7)
    for path in (course.out / "marks.csv", course.sheet):
        text = path.read_text(encoding="utf-8")
        assert '"007"' in text
        assert '"=' not in text
    assert "<script>alert" not in course.sheet.with_suffix(".html").read_text(encoding="utf-8")


def test_only_what_has_changed_is_run_again(course, monkeypatch):
    ran, run = [], runner.run

    def counting(assignment, cells, student, *rest):
        ran.extend([student] if cells else [])
        return run(assignment, cells, student, *rest)

    monkeypatch.setattr(runner, "run", counting)
    for student in ("ada", "bob"):
        course.submit(f"{student}/a.ipynb")
    first = course.grade()
    assert course.grade() == first
    course.submit("bob/a.ipynb", changes=body("return b * a**-1"))
    assert course.automatic() == {"ada": 7, "bob": 7}
    assert sorted(ran) == ["ada", "bob", "bob"]


def test_one_folder_of_marks_serves_the_term(course):
    course.write_source("A toy assignment.", "Another.", name="02-toy")
    first = course.submit("ada.ipynb", "ada")
    course.grade()
    first.unlink()
    course.submit("bob.ipynb", "bob", name="02-toy")
    course.grade()
    rows = [(row["assignment"], row["student"], row["total"]) for row in course.rows()]
    assert rows == [
        ("01-toy", "ada", "7"),
        ("01-toy", "bob", "0"),
        ("02-toy", "ada", "0"),
        ("02-toy", "bob", "7"),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["grade", "nowhere", "--out", "marks"], "is not a folder"),
        (["grade", "submissions", "--out", "marks"], "no notebook"),
        (["grade", "submissions", "--out", "submissions/marks"], "put the marks outside"),
        (["grade", "submissions", "--out", "marks", "--id-pattern", "("], "not a regular expression"),
        (["grade", "submissions", "--out", "marks", "--timeout", "0"], "positive"),
        (["release", "99"], "no assignment is called 99"),
    ],
)
def test_errors_are_one_line(course, capsys, monkeypatch, arguments, message):
    monkeypatch.chdir(course.root)
    assert course.command(*arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
