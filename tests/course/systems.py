"""Imitations of Canvas, Moodle and Blackboard: their downloads, gradebooks and rules of import.

They follow docs/gradebooks.md, and share no code with the grader.
"""

import csv
import io
import json
import re
import zipfile
from typing import NamedTuple

import nbformat


class Person(NamedTuple):
    first: str
    last: str
    username: str
    number: str


PEOPLE = [
    Person("Student", "One", "sone", "001"),
    Person("Student", "Two", "s_two", "S002"),
    Person("Étudiant", "Trois", "etrois", "S003"),
    Person("=Student", "=Four", "sfour", "S004"),
    Person("Student", "Five", "sfive", "S005"),
]


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
    return path


class System:
    def __init__(self, folder, people=PEOPLE, out_of=10):
        self.folder, self.people, self.out_of = folder, list(people), out_of
        self.attempts = {}  # by week and person: lists of the files, whether they were late, and a serial
        self.marks, self.comments, self.returned = {}, {}, {}
        self.serial = 0

    def hand_in(self, week, person, *notebooks, late=False):
        self.serial += 10
        self.attempts.setdefault((week, person), []).append((notebooks, late, self.serial))

    def download(self, week):
        members = {}
        for (each, person), attempts in self.attempts.items():
            members |= self.files(week, person, attempts) if each == week else {}
        return write_zip(self.folder / "download.zip", members)

    def gradebook(self, week):
        (path := self.folder / "gradebook.csv").write_bytes(self.export(week))
        return path

    def cell(self, week, person):
        mark = self.marks.get((week, person), "")
        return mark if isinstance(mark, str) else f"{mark:.2f}"

    def marks_of(self, week):
        return {person.username: mark for (each, person), mark in self.marks.items() if each == week}


class Canvas(System):
    def user(self, person):
        return str(101 + self.people.index(person))

    def files(self, week, person, attempts):
        notebooks, late, serial = attempts[-1]
        start = re.sub(r"\W", "", person.last + person.first).lower() + "_LATE" * late
        return {
            f"{start}_{self.user(person)}_{9000 + serial + k}_hw-{k}.ipynb": each
            for k, each in enumerate(notebooks)
        }

    def export(self, week):
        rows = [
            [
                "Student",
                "ID",
                "SIS User ID",
                "SIS Login ID",
                "Section",
                "Quiz 1 (54)",
                "HW 1 (55)",
                "HW 2 (56)",
                "Final Score",
            ],
            ["", "", "", "", "", "", "Manual Posting", "", ""],
            ["    Points Possible", "", "", "", "", "5.00", *[f"{self.out_of:.2f}"] * 2, "(read only)"],
        ]
        for each in self.people:
            marks = ["4.00", self.cell(1, each), self.cell(2, each), "80"]
            rows.append(
                [f"{each.last}, {each.first}", self.user(each), each.number, each.username, "A", *marks]
            )
        return as_csv([*rows, ["Student, Test", "999", "", "0a1b2c", "A", "", "", "", ""]]).encode()

    def upload(self, week, path):
        head, *rows = csv.reader(io.StringIO(path.read_text(encoding="utf-8")), strict=True)
        assert head == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", f"HW {week} ({54 + week})"]
        for row in (row for row in rows if "Points Possible" not in row[0]):
            self.marks[week, self.people[int(row[1]) - 101]] = row[5] and float(row[5])

    def upload_feedback(self, week, path):
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                user, file = [field for field in name.split("_") if field.isdigit()][:2]
                person = self.people[int(user) - 101]
                assert int(file) // 10 * 10 - 9000 in [serial for _, _, serial in self.attempts[week, person]]
                nbformat.validate(notebook := nbformat.reads(archive.read(name).decode(), 4))
                self.returned[week, person] = notebook.cells[0].source


class Moodle(System):
    HEAD = (
        "Identifier,Full name,ID number,Email address,Status,Grade,Maximum Grade,Grade can be changed,"
        "Last modified (submission),Last modified (grade),Feedback comments"
    )

    def participant(self, week, person):
        return 700 * week + self.people.index(person)

    def files(self, week, person, attempts):
        folder = f"{person.first} {person.last}_{self.participant(week, person)}_assignsubmission_file"
        return {f"{folder}/hw-{k}.ipynb": each for k, each in enumerate(attempts[-1][0])}

    def export(self, week):
        rows = [self.HEAD.split(",")]
        for each in self.people:
            attempts = self.attempts.get((week, each))
            status = (
                "Submitted for grading" + " - 2 days late" * attempts[-1][1] if attempts else "No submission"
            )
            rows.append(
                [f"Participant {self.participant(week, each)}", f"{each.first} {each.last}", each.number]
            )
            rows[-1] += [f"{each.username}@example.org", status, self.cell(week, each), f"{self.out_of:.2f}"]
            rows[-1] += ["Yes", "-", "-", self.comments.get((week, each), "")]
        return as_csv(rows).encode("utf-8-sig")

    def upload(self, week, path):
        for row in csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig"))):
            person = self.people[int(row["Identifier"].removeprefix("Participant ")) - 700 * week]
            assert row["Last modified (grade)"] == "-"
            if row["Grade"] and 0 <= float(row["Grade"]) <= self.out_of:
                self.marks[week, person] = float(row["Grade"])
            if "Feedback comments" in row:
                self.comments[week, person] = row["Feedback comments"]

    def upload_feedback(self, week, path):
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                _, participant, *plugin, _ = name.split("_", 4)
                assert plugin == ["assignsubmission", "file"]
                self.returned[week, self.people[int(participant) - 700 * week]] = archive.read(name).decode()


class Blackboard(System):
    def files(self, week, person, attempts):
        members = {}
        for notebooks, _, serial in reversed(attempts):
            stem = f"Sheet_{week}_{person.username}_attempt_2027-03-01-14-{serial // 60:02}-{serial % 60:02}"
            members |= {f"{stem}_hw-{k}.ipynb": each for k, each in enumerate(notebooks)}
            members[f"{stem}.txt"] = f"Name: {person.first} {person.last} ({person.username})\n"
        return members

    def heading(self, week):
        return f"Sheet_{week} [Total Pts: {self.out_of} Score] |432{week}"

    def export(self, week):
        rows = [["Last Name", "First Name", "Username", "Student ID", "Last Access", "Availability"]]
        rows[0] += ["Total [Total Pts: up to 20 Score] |4320", self.heading(1), self.heading(2)]
        for each in self.people:
            marks = [self.cell(k, each) or "Needs Grading" * ((k, each) in self.attempts) for k in (1, 2)]
            rows.append([each.last, each.first, each.username, each.number, "", "Yes", "", *marks])
        return as_csv(rows, delimiter="\t", quoting=csv.QUOTE_ALL).encode("utf-16")

    def upload(self, week, path):
        assert path.read_bytes().startswith(b'\xef\xbb\xbf"')
        for row in csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig"))):
            (person,) = (each for each in self.people if each.username == row["Username"])
            self.marks[week, person] = row[self.heading(week)] and float(row[self.heading(week)])


SYSTEMS = [Canvas, Moodle, Blackboard]
