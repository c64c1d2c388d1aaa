"""What the marker sees: every answer, wherever it was typed, on a page that works anywhere."""

import base64
import io
import json
import shutil

from nbformat.v4 import new_code_cell, new_markdown_cell, new_output, new_raw_cell
from PIL import Image

UNTOUCHED = {"written-1c": "**Written 1c (3 marks): Why**\n\nYOUR ANSWER HERE"}


def picture(width):
    Image.new("RGB", (width, 5)).save(data := io.BytesIO(), "png")
    return base64.b64encode(data.getvalue()).decode()


def submit(course, student, cells=(), after="written-1c", changes=UNTOUCHED):
    notebook = course.notebook(student, changes)
    place = [cell["id"] for cell in notebook["cells"]].index(after) + 1
    notebook["cells"][place:place] = cells
    (course.inbox / f"{student}.ipynb").write_text(json.dumps(notebook))


def test_an_answer_is_shown_wherever_it_was_typed(course):
    submit(course, "before", [new_markdown_cell("Reason before")], "text-2")
    submit(course, "after", [new_raw_cell("Reason after")])
    submit(course, "heading", [new_markdown_cell("# Answer 1\nReason heading")])
    submit(course, "code", [new_code_cell("# Reason code")])
    submit(course, "end", [new_markdown_cell("Reason end")], "finding-2a")
    submit(course, "question", changes=UNTOUCHED | {"text-2": "Why is it so?\n\nReason question"})
    submit(course, "nothing")
    rows, page = course.grade(), course.sheet.with_suffix(".html").read_text(encoding="utf-8")
    assert rows.pop("nothing")["to mark"] == "0"
    assert len(rows) == 6
    for student, row in rows.items():
        assert row["to mark"] == "1"
        assert f"Reason {student}" in page


def test_the_same_answers_and_the_failed_tests_are_summed_up(course, capsys):
    submit(course, "ada", changes={"written-1c": "The ratio is a quotient of two numbers."})
    submit(course, "bob", changes={"written-1c": "the ratio is a  quotient\nof two numbers", "answer-2": ""})
    submit(course, "cy", changes={"written-1c": "The ratio is the quotient of b and a."})
    course.grade()
    printed = capsys.readouterr().out
    assert "[3/3] 01-toy" in printed
    assert "lowest 3, lower quartile 5, median 7, upper quartile 7, highest 7." in printed
    assert "Most often failed: Finding 2a, Doubled (1)." in printed
    assert "The same answer to Written 1c: ada, bob." in printed


def test_the_page_works_by_itself_and_keeps_answers_apart(course, browser, tmp_path):
    with (course.root / "source/01-toy/marking.toml").open("a") as file:
        file.write('\n[numbers.1c]\n"half of the number" = "ratio(2, number)"')
    macros = r"$\renewcommand{\alpha}{\beta} \def\gamma{\beta} \DeclareMathOperator{\pi}{Z}$ then $\alpha$"
    markup = '<img src=x onerror="document.title=1"></div><script>document.title=1</script> [a](javascript:x)'
    submit(
        course, "ada", changes={"written-1c": f"{macros} {markup} ![](https://example.org/a.png) $\\frac{{$"}
    )
    pasted = new_markdown_cell("**So** $\\alpha \\gamma \\pi$ ![](attachment:a%20b.png)")
    pasted["attachments"] = {"a b.png": {"image/png": picture(11)}}
    colab = new_markdown_cell(f"![image.png](data:image/png;base64,{picture(12)})\n\n\\[ \\pi \\]")
    drawn = new_code_cell("pass", outputs=[new_output("display_data", {"image/png": picture(13)})])
    submit(course, "bob", [pasted, colab, drawn], changes=UNTOUCHED | {"answer-1": "ratio = max"})
    course.grade()
    mailed = shutil.move(course.sheet.with_suffix(".html"), tmp_path / "mailed.html")
    shutil.rmtree(course.out)

    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(mailed.as_uri())
    page.wait_for_selector("body.typeset")
    ada, bob = (page.locator(f"[data-student={student}]") for student in ("ada", "bob"))

    def letters(answer):
        return [
            chr(int(code, 16))
            for code in answer.locator("use").evaluate_all("all => all.map(e => e.dataset.c)")
        ]

    assert (letters(ada), letters(bob)) == (["𝛽"], ["𝛼", "𝛾", "𝜋", "𝜋"])
    assert bob.locator("img").evaluate_all("all => all.map(e => e.naturalWidth)") == [11, 12, 13]
    assert bob.locator("strong").inner_text() == "So"
    assert bob.locator("td").inner_text() == str(sum(b"bob") / 2)
    assert markup in ada.inner_text()
    assert r"\frac{" in ada.inner_text()
    assert page.title() == "01-toy: written answers"
    assert [url for url in requests if not url.startswith("data:")] == [mailed.as_uri()]
    page.close()
