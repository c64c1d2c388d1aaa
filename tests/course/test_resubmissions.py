"""No mark is lost by what a student hands in later, or by a later version of the grader."""

import shutil
from pathlib import Path

import pytest
from course.conftest import read_table

from tools.course.marking import Marker

SIGN_SLIP = {"answer-1": "# Answer 1\ndef ratio(a, b):\n    return abs(b / a)"}
RELEASED_MARKS = Path(__file__).with_name("marks-0.1.0")


@pytest.mark.parametrize(
    ("changes", "reason", "after"),
    [
        (SIGN_SLIP, "would lower the mark", ("5", "1")),
        ({"written-1c": ""}, "lacks a written answer", ("7", "0")),
    ],
)
def test_a_worse_submission_is_held_until_it_is_accepted(course, capsys, changes, reason, after):
    course.submit("ada/a.ipynb")
    course.grade()
    course.submit("ada/a.ipynb", changes=changes)
    course.grade()
    shutil.rmtree(course.inbox)
    capsys.readouterr()
    row = course.decide("grade")["ada"]
    assert (row["total"], row["to mark"]) == ("7", "1")
    assert f"is held, because it {reason}" in capsys.readouterr().err
    row = course.decide("accept", "01", "ADA")["ada"]
    assert (row["total"], row["to mark"], row["notes"]) == (*after, "")


def test_a_rejected_submission_is_not_listed_again(course, capsys):
    course.submit("ada/a.ipynb")
    course.grade()
    course.submit("ada/a.ipynb", changes=SIGN_SLIP)
    course.grade()
    course.decide("reject", "01", "ada")
    capsys.readouterr()
    assert course.automatic() == {"ada": 7}
    assert course.command("accept", "01", "ada", "--out", course.out) == 1
    assert capsys.readouterr().err == "error: nothing of ada is held for 01-toy\n"
    course.grade("--again")
    assert course.decide("accept", "01", "ada")["ada"]["total"] == "5"


def test_an_interrupted_run_keeps_the_notebooks_that_it_has_not_run(course, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    course.submit("ada/a.ipynb")
    course.submit("bob/a.ipynb", changes=SIGN_SLIP)
    with monkeypatch.context() as patch:
        patch.setattr(Marker, "update", interrupt)
        assert course.command("grade", course.inbox, "--out", course.out) != 0
    shutil.rmtree(course.inbox)
    assert {student: row["total"] for student, row in course.decide("grade").items()} == {
        "ada": "7",
        "bob": "5",
    }


def test_a_new_notebook_is_listed_even_if_the_total_stays(course, capsys):
    course.submit("ada/a.ipynb")
    course.grade()
    course.submit("ada/a.ipynb", changes={"answer-2": "double = number + number"})
    course.grade()
    assert "01-toy, ada: 7 -> 7, by a new notebook" in capsys.readouterr().out


def test_a_change_to_marked_work_is_held_for_that_reason(course, capsys):
    course.submit("ada/a.ipynb")
    course.grade()
    course.enter("ada", "Written 1c", mark="3")
    course.submit("ada/a.ipynb", changes={"written-1c": "**Written 1c (3 marks): Why**\n\nA ratio."})
    assert course.grade()["ada"]["total"] == "10"
    assert "is held, because it changes work that you have marked" in capsys.readouterr().err


def test_an_unusual_total_is_pointed_out(course, capsys):
    course.submit("ada/a.ipynb")
    course.submit("bob/a.ipynb").write_text("{")
    course.grade()
    course.enter("ada", "Adjustment", mark="5")
    course.decide("close", "01")
    warnings = capsys.readouterr().err
    assert "ada: the adjustment makes the total 12, above the maximum of 10" in warnings
    assert "bob: gets 0, but handed in" in warnings


def test_an_unreadable_file_leaves_the_mark(course, capsys):
    path = course.submit("ada/01-toy.ipynb")
    course.grade()
    path.write_text('{"cells": [')
    assert course.automatic() == {"ada": 7}
    assert "01-toy.ipynb is left out: it is unreadable" in capsys.readouterr().err


def test_an_adjustment_outlasts_every_submission(course):
    course.submit("ada/a.ipynb")
    (course.inbox / "bob").mkdir()
    course.grade()
    course.enter("bob", "Adjustment", mark="-2")
    for changes, total in ((SIGN_SLIP, "3"), ({}, "5")):
        course.submit("bob/a.ipynb", changes=changes)
        assert course.grade()["bob"]["total"] == total


def test_a_closed_assignment_holds_new_work_but_follows_a_mended_test(course, capsys):
    course.submit("ada/a.ipynb", changes=SIGN_SLIP)
    course.submit("bob/a.ipynb")
    course.grade()
    course.decide("close", "01")
    course.submit("cy/a.ipynb")
    assert course.automatic() == {"ada": 5, "bob": 7, "cy": 0}
    assert "came while the assignment was closed" in capsys.readouterr().err
    course.write_source("ratio(4, -1), -0.25", "ratio(4, -1), 0.25")
    course.decide("grade")
    assert (
        "Totals that changed:\n  01-toy, ada: 5 -> 7\n  01-toy, bob: 7 -> 5\n01-toy"
        in capsys.readouterr().out
    )
    assert course.decide("accept", "01", "cy")["cy"]["total"] == "5"
    course.decide("reopen", "01")
    course.submit("di/a.ipynb")
    assert course.automatic()["di"] == 5


def test_an_id_can_be_added_but_not_taken_from_another(course, capsys):
    course.submit("ada/a.ipynb", "a.l")
    course.submit("bob/a.ipynb", "ada")
    course.grade()
    course.enter("ada", "Written 1c", mark="3")
    assert course.decide("add-id", "ada", "a.l")["ada"]["total"] == "10"
    assert course.command("add-id", "bob", "ada", "--out", course.out) == 1
    assert "is an id of ada" in capsys.readouterr().err


def test_the_pattern_for_ids_is_remembered(course):
    course.submit("essay-by-ada-final.ipynb", "ada")
    course.grade("--id-pattern", r"by-(\w+)")
    course.submit("essay-by-bob-final.ipynb", "bob")
    assert course.automatic() == {"ada": 7, "bob": 7}


@pytest.fixture
def released(course, monkeypatch):
    """Release 0.1.0 wrote this folder, with --id-pattern. It gave 0043 nothing for a right finding."""
    if not RELEASED_MARKS.exists():
        pytest.skip("the public copy leaves out every marks folder")
    shutil.copytree(RELEASED_MARKS, course.out, ignore=shutil.ignore_patterns("handed-in"))
    monkeypatch.chdir(course.root)
    return course


def test_a_folder_of_release_0_1_0_opens_whole_without_its_submissions(released, capsys):
    before, sheet = released.rows(), released.sheet.read_bytes()
    feedback = {row["student"]: released.feedback(row["student"]) for row in before}
    released.decide("grade")
    for old, new in zip(before, released.rows(), strict=True):
        assert new["notes"].startswith(old.pop("notes"))
        assert new.items() >= old.items()
        assert released.feedback(old["student"]) == feedback[old["student"]]
    assert released.sheet.read_bytes() == sheet
    assert "3 of its notebooks have no copy here" in capsys.readouterr().err


def test_a_folder_of_release_0_1_0_carries_on_with_its_notebooks_and_a_roster(released, capsys):
    for path in RELEASED_MARKS.glob("handed-in/*.json"):  # named so that no tool formats or runs them
        shutil.copy(path, released.inbox / f"{path.stem}.ipynb")
    totals = {student: row["total"] for student, row in released.grade().items()}
    assert totals == {"0042": "8.5", "0043": "10", "0044": "9"}
    assert "Totals that changed:\n  01-toy, 0043: 6 -> 10\n01-toy" in capsys.readouterr().out
    assert "Très bien,\n    but why?" in released.feedback("0042")

    released.submit("one_0042_990_essay.ipynb", "0042", {"answer-2": "double = number + number"})
    (roster := released.root / "roster.csv").write_text(
        "Student,ID,SIS Login ID,Section,HW (5)\nOne,42,sone,A,\nTwo,43,stwo,A,\nThree,44,sthree,A,\n"
    )
    rows = released.grade("--roster", roster)
    assert {student: row["total"] for student, row in rows.items()} == totals
    assert rows["0042"]["notes"] == "Of 2 notebooks, one_0042_990_essay.ipynb was marked."
    assert [row["HW (5)"] for row in read_table(released.out / "upload/01-toy.csv")] == [
        "8.50",
        "10.00",
        "9.00",
    ]
