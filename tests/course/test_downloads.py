"""Folders and zips as they really arrive, and the limits on them."""

import json
import shutil
import zipfile

import pytest
from course.systems import PEOPLE, Blackboard, Canvas, write_zip

from tools.course import CourseError
from tools.course.collecting import download, file_names


@pytest.mark.parametrize(
    "paths",
    [
        {"week 1/ada/a.ipynb": "ada", "week 1/bob/a.ipynb": "bob"},
        {"Downloads/week 1/ada.ipynb": "ada", "Downloads/week 1/bob (2).ipynb": "bob"},
        {"week 1/ada/a.ipynb": "ada"},
        {"ada/week 1/a.ipynb": "ada"},
        {"group a/ada.ipynb": "ada", "group a/bob.ipynb": "bob", "cy/x_1_2_final.ipynb": "cy"},
        {"s_2027_014_b.ipynb": "s_2027_014_b", "s_2027_015_b.ipynb": "s_2027_015_b"},
    ],
)
def test_students_are_found_inside_outer_folders(course, paths):
    for path, student in paths.items():
        course.submit(path, student)
    assert course.automatic() == dict.fromkeys(paths.values(), 7)


def test_an_outer_folder_is_seen_even_if_no_typed_id_is_right(course):
    course.submit("all/ada/a.ipynb", "1")
    course.submit("all/bob/a.ipynb", "2")
    assert course.automatic() == {"ada": 3, "bob": 3}


def test_a_copy_under_the_authors_name_stays_in_the_copiers_folder(course):
    course.submit("ada/ada.ipynb", "ada")
    course.submit("bob/ada.ipynb", "ada")
    assert course.automatic() == {"ada": 7, "bob": 3}


def test_zips_inside_a_zip_from_any_system(course, capsys):
    inner = write_zip(course.root / "inner.zip", {"work/a.ipynb": course.notebook("bob")}).read_bytes()
    members = {
        "all/Zo__/a.ipynb": course.notebook("Zoë"),
        "__MACOSX/all/._cy.ipynb": "litter",
        "all/bob.zip": inner,
        "all\\cy\\a.ipynb": course.notebook("cy"),
        "all/di.zip": inner[:100],
    }
    path = write_zip(course.root / "all.zip", members)
    path.write_bytes(path.read_bytes().replace(b"Zo__", "Zoë".encode()))  # as macOS writes a name
    rows = course.decide("grade", path)
    assert {student: row["automatic"] for student, row in rows.items()} == dict(Zoë="7", bob="7", cy="7")
    assert "di.zip is left out" in capsys.readouterr().err


def test_nothing_is_written_outside_the_marks_folder(course):
    system = Canvas(course.root, [PEOPLE[0]._replace(username="../../x"), PEOPLE[1]._replace(username="..")])
    notebook = course.notebook("001")
    members = {
        "../../onestudent_101_9_a.ipynb": notebook,
        "/nobody/../../a.ipynb": notebook,
        "b" * 300: notebook,
    }
    path, roster = write_zip(course.root / "a.zip", members), system.gradebook(1)
    course.out = course.root / "deep/er/marks"
    before = set(course.root.rglob("*"))
    assert course.decide("grade", path, "--roster", roster)["../../x"]["automatic"] == "7"
    assert {
        each
        for each in set(course.root.rglob("*")) - before
        if each.is_file() and course.out not in each.parents
    } == set()
    assert len([each for each in (course.out / "unmatched").rglob("*") if each.is_file()]) == 2


def test_a_zip_past_the_limit_is_refused_before_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "MOST_UNPACKED_BYTES", 10**5)
    inner = write_zip(tmp_path / "inner.zip", {"a.ipynb": "{" * 60_000}).read_bytes()
    assert len(download.read_download(write_zip(tmp_path / "a.zip", {"a.zip": inner}))) == 1
    with pytest.raises(CourseError, match=r"b\.zip takes the download past the limit"):
        download.read_download(write_zip(tmp_path / "a.zip", {"a.zip": inner, "b.zip": inner}))


def test_a_damaged_zip_is_named(tmp_path):
    path = write_zip(tmp_path / "a.zip", {"ada.ipynb": "{}"})
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(CourseError, match="download it again"):
        download.read_download(path)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("ada.ipynb", "{}")
    assert "unpack it yourself" in download.read_download(path)[0].problem


@pytest.mark.parametrize(
    ("name", "system", "key", "is_late"),
    [
        ("onestudent_101_9001_hw.ipynb", "Canvas", "101", False),
        ("two_student_LATE_102_9002_hw_3_4_x-1.ipynb", "Canvas", "102", True),
        ("onestudent_101_text.html", "Canvas", "101", False),
        ("LATE_anon_a1B2c_9002_hw.ipynb", "Canvas", "anon_a1B2c", True),
        ("Student One_701_assignsubmission_file_", "Moodle", "701", False),
        ("Student Two_702_assignsubmission_file_hw_1_2_x.ipynb", "Moodle", "702", False),
        ("onestudent_101_9001_hw_saved_2027-03-01-14-05-09.ipynb", "Canvas", "101", False),
        ("HW_1_2_stwo_attempt_2027-03-01-14-05-09_hw.ipynb", "Blackboard", "stwo", False),
        ("HW_1_2_sone_poging_2027-03-01-14-05-09_hw.ipynb", "Blackboard", "sone", False),
    ],
)
def test_file_names(name, system, key, is_late):
    origin = file_names.parse(name, is_username="sone".__eq__)
    assert (origin.system, origin.key, origin.is_late) == (system, key, is_late)


def test_blackboards_receipt_gives_the_owner_of_a_file_without_a_username(course):
    members = {
        "HW_sone_attempt_2027-03-01-14-05-09.txt": "Naam: S One (sone)\n\tBestandsnaam: HW_a1b2.ipynb\n",
        "HW_a1b2.ipynb": course.notebook("001"),
    }
    path, roster = write_zip(course.root / "a.zip", members), Blackboard(course.root).gradebook(1)
    assert course.decide("grade", path, "--roster", roster)["sone"]["automatic"] == "7"


def test_with_a_roster_any_id_may_name_a_file_and_nothing_is_guessed(course, capsys):
    course.submit("S002/a.ipynb", "s_two")
    course.submit("One-001-final.ipynb", "001")
    course.submit("Trois.ipynb", "etrois")
    marks = course.automatic("--roster", Canvas(course.root).gradebook(1))
    assert marks == dict(etrois=0, s_two=7, sfive=0, sfour=0, sone=7)
    assert "Trois.ipynb is left out" in capsys.readouterr().err
    shutil.move(course.out / "unmatched/Trois.ipynb", course.out / "unmatched/S003.ipynb")
    assert course.decide("grade")["etrois"]["automatic"] == "7"
    assert json.loads((course.out / "course.json").read_text())["settings"]["roster"]
