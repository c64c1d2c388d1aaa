"""Gradebooks in other languages and as spreadsheets save them."""

import pytest

from tools.course import CourseError
from tools.course.collecting import gradebook


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "a.csv").write_bytes(text.encode(encoding))
    return gradebook.read(path)


@pytest.mark.parametrize(
    ("text", "encoding", "expected"),
    [
        (
            "Student;ID;SIS User ID;SIS Login ID;Section;HW (55)\r\n    Points Possible;;;;;12,50\r\n"
            "Zoë, Une;101;007;zune;A;8,50\r\n",
            "utf-8-sig",
            ("Canvas", "101", "Zoë, Une", ["zune", "007"], 5, 12.5, ","),
        ),
        (
            "LastName,FirstName,ID,Section,Notes,HW (55)\nPoints Possible,,,,,10\nZoë,Une,101,A,x,\n",
            "cp1252",
            ("Canvas", "101", "Zoë, Une", [], 5, 10, "."),
        ),
        (
            "Identifier,Full name,Status,Grade,Last modified (grade)\n"
            "Participant 701,Zoë Une,Submitted,8.50,-\n",
            "utf-8-sig",
            ("Moodle", "701", "Zoë Une", [], 3, None, "."),
        ),
        (
            "ID,Vollständiger Name,E-Mail-Adresse,Matrikelnummer,Status,Bewertung,Bestwertung,Änderbar,"
            "Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar\n"
            'Teilnehmer/in701,Zoë Une,zune@example.org,007,Abgegeben,"5,00","100,00",Ja,-,-,"Gut,\nso"\n',
            "utf-8-sig",
            ("Moodle", "701", "Zoë Une", ["007", "zune@example.org"], 5, 100, ","),
        ),
        (
            "Identifier,Status,Grade,Maximum grade,Last modified (grade)\n"
            "Participant 701,Submitted,,33.00,-\n",
            "utf-8",
            ("Moodle", "701", "", [], 2, 33, "."),
        ),
        (
            "Nom\tPrénom\tUtilisateur\tCode\tAccès\tHW [Points : 10 Note] |4321\n"
            "Zoë\tUne\tzune\t007\t\t8,50\n",
            "utf-16",
            ("Blackboard", "zune", "Zoë, Une", ["zune", "007"], 5, 10, ","),
        ),
    ],
)
def test_forms(tmp_path, text, encoding, expected):
    book = read(tmp_path, text, encoding)
    (row,), (column,) = book.rows, book.columns
    assert (book.system, row.key, row.name, row.ids, column.index, column.out_of, book.decimal) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "First name,Last name,Email address,Course total (Real)\nA,B,a@example.org,5\n",
            "grading worksheet",
        ),
        ("name,id\nA,1\n", "no line has the headings of Canvas's"),
        ("Student,ID,Section,HW (5)\n", "lists no student"),
        ("Student,ID,Section\nA,1.01E+08,x\n", "is not a whole number"),
        ("Student,ID,Section\nA,1,x\nB,1,x\n", "is in more than one row"),
        ("Student,ID,Section,HW (5),B (6)\nPoints Possible,,,ten,5\nA,1,x,,\n", "maximum mark 'ten'"),
        ("PK\3\4\0\0", "Save it as CSV"),
    ],
)
def test_other_files_are_refused(tmp_path, text, message):
    with pytest.raises(CourseError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("cell", "mark"),
    [
        ("", None),
        ("Needs Grading", None),
        ("Needs Grading(8.50)", 8.5),
        ("B+", "B+"),
        ("８.５", 8.5),
        ("0", 0),
    ],
)
def test_what_a_cell_of_blackboard_holds(tmp_path, cell, mark):
    book = read(tmp_path, f"Last Name,First Name,Username,HW |1\nA,B,ab,{cell}\n")
    assert book.mark(book.rows[0], book.columns[0]) == mark
