"""Marks and comments entered by hand: read as spreadsheets save them, and never lost."""

import pytest

from tools.course import CourseError
from tools.course.running import runner
from tools.course.storage import sheet

KEY = "k0123456789ab-0123456789ab"


@pytest.fixture
def marked(course):
    course.submit("007/a.ipynb")
    assert course.grade()["007"]["to mark"] == "1"
    course.enter("007", "Written 1c", mark="2.5", comment="Très bien,\nbut why?", marker="GH")
    return course


def test_hand_marks_reach_the_table_and_the_feedback(marked):
    marked.enter("007", "Adjustment", mark="-1", comment="A day late.")
    marked.submit("ada/a.ipynb", changes={"written-1c": "**Written 1c (3 marks): Why**\n\nYOUR ANSWER HERE"})
    for _ in range(2):
        rows = marked.grade()
        assert [rows["007"][column] for column in ("total", "written", "to mark")] == ["8.5", "2.5", "0"]
        assert rows["ada"]["to mark"] == "0"
    for text in ("2.5 of 3", "Très bien", "A day late."):
        assert text in marked.feedback("007")
    assert '"GH"' in marked.sheet.read_text(encoding="utf-8")


def test_an_id_that_a_spreadsheet_has_spoilt_is_put_right(marked):
    marked.enter("007", "Written 1c", **{"out of": "3.00"})
    marked.sheet.write_bytes(marked.sheet.read_bytes().replace(b"\n007,", b"\n7,"))
    assert marked.grade()["007"]["written"] == "2.5"
    assert '"007"' in marked.sheet.read_text(encoding="utf-8")


def test_a_changed_answer_is_marked_again_and_the_old_mark_is_kept(marked, capsys):
    marked.submit("007/a.ipynb", changes={"written-1c": "We multiply."})
    assert marked.grade()["007"]["written"] == "2.5"
    row = marked.decide("accept", "01", "007")["007"]
    assert (row["written"], row["to mark"]) == ("0", "1")
    assert "Changed since" in row["notes"]
    assert "mark it again" in capsys.readouterr().err
    assert "Très bien" not in marked.feedback("007")
    marked.submit("007/a.ipynb")
    marked.grade()
    assert "is an earlier version" in capsys.readouterr().err
    assert marked.decide("accept", "01", "007")["007"]["written"] == "2.5"


def test_a_change_to_another_problem_keeps_the_mark(marked):
    marked.submit("007/a.ipynb", changes={"answer-2": "double = number + number"})
    row = marked.grade()["007"]
    assert (row["total"], row["notes"]) == ("9.5", "")


def test_an_interrupted_run_loses_nothing(marked, monkeypatch):
    def interrupt_at_bob(*arguments, run=runner.run):
        if arguments[2] == "bob":
            raise KeyboardInterrupt
        return run(*arguments)

    for student in ("ada", "bob"):
        marked.submit(f"{student}/a.ipynb")
    with monkeypatch.context() as patch:
        patch.setattr(runner, "run", interrupt_at_bob)
        assert marked.command("grade", marked.inbox, "--out", marked.out, "--jobs", 1) == 130
    assert (marked.out / "records/01-toy/ada.json").exists()
    assert [row["total"] for row in marked.grade().values()] == ["9.5", "7", "7"]


@pytest.mark.parametrize(
    ("mark", "message"), [("4", "out of 3"), ("two", "not a number"), ("nan", "not a number")]
)
def test_a_bad_mark_stops_the_run_and_changes_nothing(marked, capsys, mark, message):
    marked.enter("007", "Written 1c", mark=mark)
    before = marked.sheet.read_bytes()
    assert marked.command("grade", marked.inbox, "--out", marked.out) == 1
    assert message in capsys.readouterr().err
    assert marked.sheet.read_bytes() == before


def test_an_edit_to_a_generated_file_is_kept(marked, capsys):
    with (marked.out / "marks.csv").open("a") as file:
        file.write("my own note\n")
    marked.grade()
    assert "marks.csv was edited" in capsys.readouterr().err
    assert any(b"my own note" in path.read_bytes() for path in (marked.out / "history").iterdir())


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f"mark,comment,key\n2.5,Très bien,{KEY}\n", "utf-8"),
        (f"sep=;\r\nMark;Comment;Key;;\r\n2,5;Très bien;{KEY};;\r\n;;;;\r\n", "cp1252"),
        (f"key\tmark\tcomment\r\n{KEY}\t 2.50 \tTrès bien\r\n", "utf-16"),
        (f'Week 1\r\rmark, comment, key\r"2,5", "Très bien", {KEY}', "utf-8-sig"),
    ],
)
def test_spreadsheet_dialects(tmp_path, text, encoding):
    (path := tmp_path / "a.csv").write_bytes(text.encode(encoding))
    row = sheet.read(path).versions[KEY[:13]][KEY]
    assert (row.mark, row.cells["comment"]) == (2.5, "Très bien")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no line has the headings mark, comment and key"),
        ("PK\3\4\0\0", "a.csv cannot be read as CSV"),
        ("mark,comment,key\n2,good,\n", "line 2: the key"),
        (f"mark,comment,key\n2,good, but why,{KEY}\n", "line 2: too many cells"),
        (f"mark,comment,key\n2,,{KEY}\n3,,{KEY}\n", "marks the same answer differently"),
        (f"mark,comment,key\n02-Mar,,{KEY}\n", "not a number"),
    ],
)
def test_doubtful_tables_are_refused(tmp_path, text, message):
    (path := tmp_path / "a.csv").write_text(text)
    with pytest.raises(CourseError, match=message):
        sheet.read(path)
