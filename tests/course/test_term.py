"""A term in each system, from the download to the marks in the gradebook. The toy is out of 7 + 3."""

import pytest
from course.systems import PEOPLE, SYSTEMS, Blackboard, Canvas, Moodle, Person, write_zip

ONE, TWO, THREE, FOUR, FIVE = PEOPLE
SIGN_SLIP = {"answer-1": "# Answer 1\ndef ratio(a, b):\n    return abs(b / a)"}
NO_PROSE = {"written-1c": "YOUR ANSWER HERE"}
BLANK = NO_PROSE | dict.fromkeys(["answer-1", "answer-2"], "raise NotImplementedError()")


def grade(course, system, week, *options):
    course.decide("grade", system.download(week), "--roster", system.gradebook(week), *options)


def upload(course, system, week):
    system.upload(week, course.out / f"upload/0{week}-toy.csv")
    return system.marks_of(week)


def id_of(course, person):
    (student,) = {row["student"] for row in course.rows() if person.last in row["name"]}
    return student


@pytest.mark.parametrize("kind", SYSTEMS)
def test_a_term(course, capsys, kind):
    course.write_source("A toy assignment.", "Another.", name="02-toy")
    system = kind(course.root)
    system.marks[1, FIVE], system.comments[1, ONE] = 6, "Seen in class."
    system.hand_in(1, ONE, course.notebook("001"))
    system.hand_in(1, TWO, course.notebook("S_two ", SIGN_SLIP), late=True)
    system.hand_in(1, THREE, course.notebook("sone"))
    grade(course, system, 1)
    assert [row["automatic"] for row in course.rows()].count("0") == 2
    assert not (course.out / "upload/01-toy.csv").exists()
    late = {row["student"]: row["handed in"] for row in course.rows()}[id_of(course, TWO)]
    assert (
        late
        == {Canvas: "late", Moodle: "Submitted for grading - 2 days late", Blackboard: "2027-03-01 14:00:20"}[
            kind
        ]
    )

    course.enter(id_of(course, ONE), "Written 1c", mark="2.5", comment="Good.")
    course.enter(id_of(course, TWO), "Written 1c", mark="3")
    course.enter(id_of(course, TWO), "Adjustment", mark="-1")
    course.decide("grade")
    assert upload(course, system, 1) == {"sone": 9.5, "s_two": 7, "sfive": 6}
    if kind is not Blackboard:
        system.upload_feedback(1, course.out / "upload/01-toy-feedback.zip")
        assert system.returned.keys() == {(1, ONE), (1, TWO)}
        assert "Total: 9.5 of 10" in system.returned[1, ONE]

    # The late student mends the slip. The penalty stands, and the changed problem is marked again.
    system.hand_in(1, TWO, course.notebook("S002"), late=True)
    grade(course, system, 1)
    course.decide("accept", "1", "s_two")
    course.enter(id_of(course, TWO), "Written 1c", mark="3")
    course.enter(id_of(course, THREE), "Written 1c", mark="1")
    capsys.readouterr()
    course.decide("close", "01")
    assert f"01-toy, {id_of(course, TWO)}: 6 -> 9" in capsys.readouterr().out
    first = {"sone": 9.5, "s_two": 9, "etrois": 4, "sfour": 0, "sfive": 6}
    assert upload(course, system, 1) == first

    # Weeks later a blank copy of assignment 1 comes with assignment 2, and so does a new student.
    system.people.append(six := Person("Student", "Six", "ssix", "S006"))
    system.hand_in(2, ONE, course.notebook("sone", NO_PROSE, name="02-toy"), course.notebook("", BLANK))
    system.hand_in(2, six, course.notebook("S006", NO_PROSE, name="02-toy"))
    grade(course, system, 2)
    assert "is held, because it would lower the mark. The total of 9.5 stands" in capsys.readouterr().err
    assert upload(course, system, 2) == {"sone": 7, "ssix": 7}
    assert upload(course, system, 1).items() >= first.items()
    assert len(course.rows()) == 12
    assert system.comments == {(1, ONE): "Seen in class."}
    for path in course.out.rglob("*.csv"):
        assert path.parent.name == "copies" or b'"=' not in path.read_bytes()


@pytest.mark.parametrize("kind", SYSTEMS)
def test_without_a_roster_and_then_with_one(course, kind):
    course.write_source("A toy assignment.", "Another.", name="02-toy")
    system = kind(course.root)
    for week in (1, 2):
        for person in (ONE, TWO):
            system.hand_in(week, person, course.notebook(person.number, name=f"0{week}-toy"))
        students = course.decide("grade", system.download(week))
    assert [row["automatic"] for row in course.rows()] == ["7"] * 4
    for student in students:
        course.enter(student, "Written 1c", mark="2")
    grade(course, system, 1)
    assert len(course.rows()) == 10
    assert upload(course, system, 1) == {"sone": 9, "s_two": 9}


@pytest.mark.parametrize("kind", [Canvas, Moodle])
def test_an_id_that_cannot_be_checked_is_reported_if_two_type_it(course, capsys, kind):
    system = kind(course.root)
    for person in (ONE, TWO):
        system.hand_in(1, person, course.notebook("001"))
    course.decide("grade", system.download(1))
    assert capsys.readouterr().err.count("typed the same id, '001'") == 2


def test_the_later_attempt_in_blackboard_is_marked(course, capsys):
    system = Blackboard(course.root)
    for person, changes in ((ONE, ({}, SIGN_SLIP)), (TWO, (SIGN_SLIP, {})), (THREE, ({}, BLANK))):
        for each in changes:
            system.hand_in(1, person, course.notebook(person.username, each))
    rows = course.decide("grade", system.download(1))
    assert {student: row["automatic"] for student, row in rows.items()} == dict(
        sone="5", s_two="7", etrois="7"
    )
    assert capsys.readouterr().err.count("is held") == 1


@pytest.mark.parametrize("kind", SYSTEMS)
def test_a_file_that_matches_nobody_waits_for_a_newer_roster(course, capsys, kind):
    system = kind(course.root, PEOPLE[:1])
    roster = system.gradebook(1)
    system.people.append(TWO)
    system.hand_in(1, ONE, course.notebook("sone", NO_PROSE))
    system.hand_in(1, TWO, course.notebook("S002", NO_PROSE))
    assert len(course.decide("grade", system.download(1), "--roster", roster)) == 1
    assert "its name matches no student" in capsys.readouterr().err
    course.decide("grade", "--roster", system.gradebook(1))
    assert capsys.readouterr().err == ""
    assert upload(course, system, 1) == {"sone": 7, "s_two": 7}


def test_another_assignments_worksheet_is_refused(course, capsys):
    system = Moodle(course.root)
    system.hand_in(1, ONE, course.notebook("sone"))
    assert (
        course.command("grade", system.download(1), "--roster", system.gradebook(2), "--out", course.out) == 1
    )
    assert "the worksheet of this assignment" in capsys.readouterr().err
    assert not course.out.exists()


def test_two_students_with_one_name_stay_apart(course):
    system = Moodle(course.root, [ONE, ONE._replace(username="sone2", number="002")])
    for person in system.people:
        system.hand_in(
            1, person, course.notebook(person.number, NO_PROSE if person == ONE else NO_PROSE | SIGN_SLIP)
        )
    assert len(course.decide("grade", system.download(1))) == 2
    grade(course, system, 1)
    assert upload(course, system, 1) == {"sone": 7, "sone2": 5}


def test_the_upload_is_scaled_and_spares_what_was_entered_in_the_gradebook(course, capsys):
    system = Canvas(course.root, out_of=100)
    system.marks = {(1, ONE): "EX", (1, TWO): 95, (1, THREE): 0}
    for person in PEOPLE[:4]:
        system.hand_in(1, person, course.notebook(person.username, NO_PROSE))
    grade(course, system, 1)
    assert "scaled from 10 to 100" in capsys.readouterr().out
    assert upload(course, system, 1) == {"sone": "EX", "s_two": 95, "etrois": 70, "sfour": 70}
    system.marks[1, FOUR] = 60
    course.enter("etrois", "Adjustment", mark="-8")
    course.decide("grade", "--roster", system.gradebook(1))
    assert "sfour: 60 was entered in the gradebook" in capsys.readouterr().err
    course.decide("accept", "01", "s_two")
    assert upload(course, system, 1) == {"sone": "EX", "s_two": 70, "etrois": 0, "sfour": 60}


@pytest.mark.parametrize("kind", SYSTEMS)
def test_a_zero_entered_after_the_upload_is_not_taken_for_the_automatic_one(course, kind):
    system = kind(course.root)
    system.marks[1, ONE] = 0
    for person in (ONE, TWO):
        system.hand_in(1, person, course.notebook(person.username, NO_PROSE))
    grade(course, system, 1)
    assert upload(course, system, 1) == {"sone": 7, "s_two": 7}
    system.marks[1, ONE] = 0
    grade(course, system, 1)
    assert upload(course, system, 1) == {"sone": 0, "s_two": 7}


@pytest.mark.parametrize(("kind", "entered"), [(Canvas, "EX"), (Blackboard, "B+"), (Moodle, 9)])
def test_an_older_export_does_not_undo_what_was_entered(course, kind, entered):
    system = kind(course.root)
    for person in (ONE, TWO):
        system.hand_in(1, person, course.notebook(person.username, NO_PROSE))
    (older := course.root / "older.csv").write_bytes(system.export(1))
    system.marks[1, ONE] = entered
    grade(course, system, 1)
    course.decide("grade", "--roster", older)
    assert upload(course, system, 1) == {"sone": entered, "s_two": 7}
    course.decide("accept", "01", "sone")
    assert upload(course, system, 1) == {"sone": 7, "s_two": 7}


@pytest.mark.parametrize("kind", [Canvas, Blackboard])
def test_an_older_download_does_not_replace_a_later_attempt(course, capsys, kind):
    system = kind(course.root)
    system.hand_in(1, ONE, course.notebook("sone"))
    older = system.download(1).rename(course.root / "older.zip")
    system.hand_in(1, ONE, course.notebook("sone", SIGN_SLIP))
    grade(course, system, 1)
    assert course.decide("grade", older)["sone"]["automatic"] == "5"
    assert "is held, because it is an earlier version" in capsys.readouterr().err


def test_a_stray_copy_does_not_take_an_assignment_from_its_worksheet(course):
    course.write_source("A toy assignment.", "Another.", name="02-toy")
    system = Moodle(course.root)
    for person in (ONE, TWO):
        system.hand_in(1, person, course.notebook(person.username, NO_PROSE))
    grade(course, system, 1)
    system.hand_in(2, THREE, course.notebook("etrois", NO_PROSE))
    grade(course, system, 2)
    assert upload(course, system, 1) == {"sone": 7, "s_two": 7, "etrois": 7}


def test_a_name_that_a_student_chose_does_not_give_the_work_to_another(course, capsys):
    system = Moodle(course.root)
    path = "Student Gone_799_assignsubmission_file/sone.ipynb"
    system.hand_in(1, TWO, course.notebook("s_two"))
    download = write_zip(
        course.root / "a.zip", {path: course.notebook("x")} | system.files(1, TWO, system.attempts[1, TWO])
    )
    course.decide("grade", download, "--roster", system.gradebook(1))
    assert {row["name"] for row in course.rows() if row["automatic"] != "0"} == {"Student Two"}
    assert "its name matches no student" in capsys.readouterr().err


def test_two_students_with_one_name_stay_apart_all_term_without_a_roster(course):
    course.write_source("A toy assignment.", "Another.", name="02-toy")
    system = Moodle(course.root, [ONE, ONE._replace(username="sone2", number="002")])
    for week in (1, 2):
        for person in system.people:
            changes = NO_PROSE if person == ONE else NO_PROSE | SIGN_SLIP
            system.hand_in(week, person, course.notebook(person.number, changes, name=f"0{week}-toy"))
        course.decide("grade", system.download(week))
    assert len(course.rows()) == 4
    assert len({(row["student"], row["automatic"]) for row in course.rows()}) == 2


def test_a_column_that_its_title_does_not_give_is_asked_for(course, capsys):
    system = Canvas(course.root)
    system.hand_in(1, ONE, course.notebook("sone", NO_PROSE))
    (roster := system.gradebook(1)).write_bytes(system.export(1).replace(b"HW 1", b"Windows"))
    course.decide("grade", system.download(1), "--roster", roster)
    assert "'Quiz 1' (54), 'Windows' (55)" in capsys.readouterr().err
    assert not (course.out / "upload").exists()
    course.decide("grade", "--column", "windows")
    course.decide("grade", "--roster", system.gradebook(1))
    assert upload(course, system, 1) == {"sone": 7}


def test_a_number_in_a_title_is_not_trusted_once_an_assignment_was_skipped(course, capsys):
    course.write_source("A toy assignment.", "Another.", name="02-toy")
    system = Canvas(course.root)
    system.hand_in(1, ONE, course.notebook("sone", NO_PROSE, name="02-toy"))
    grade(course, system, 1)
    assert "02-toy has no upload" in capsys.readouterr().err
