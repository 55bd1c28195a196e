import csv
import io
import json
from dataclasses import replace
from html import escape
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from tests.classroom.classes import (
    BROKEN,
    MARKED,
    SIZE,
    download,
    marked_essays,
    school_key,
    student,
)
from tests.documents.files import honest_essay, workbook
from tests.released.frozen import FOLDER, old_draft
from tests.support import run_cli
from wiremark.classroom.reports import signed
from wiremark.keys import store

PATIENCE = 180_000


@pytest.fixture
def school(own_key):
    store.add(school_key())
    yield
    store.remove(school_key().name)


def drop(page, path):
    """As the operating system does it, so that folders and their entries are real."""
    box = page.locator(".drop-zone").bounding_box()
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        event = {"type": step, "x": box["x"] + 30, "y": box["y"] + 30, "data": data}
        devtools.send("Input.dispatchDragEvent", event)


def finish(page):
    expect(page.get_by_role("button", name="Save CSV")).to_be_visible(timeout=PATIENCE)


def save(page, button):
    with page.expect_download() as saving:
        page.get_by_role("button", name=button, exact=True).click()
    return saving.value


def students(page):
    return page.locator("#rows td:first-child").all_inner_texts()


def test_the_page_first_says_what_cannot_be_found(open_app):
    page = open_app("class")
    expect(page.locator("#keys")).to_contain_text("your own key")
    expect(page.get_by_text("ChatGPT, Claude and Gemini")).to_be_visible()
    expect(page.get_by_text("You have no school key yet")).to_be_visible()


def test_from_a_dropped_zip_to_a_saved_report(open_app, school, tmp_path):
    (archive := tmp_path / "Essay one.zip").write_bytes(download("Moodle"))
    page = open_app("class")
    expect(page.locator("#keys")).to_contain_text("from Placeholder School")
    drop(page, archive)
    expect(page.locator("#rows tr")).to_have_count(SIZE, timeout=PATIENCE)
    address = page.url
    page.close()

    page = open_app("class")
    page.locator("#keys li").first.wait_for(state="attached")
    page.goto(address)
    finish(page)
    assert students(page)[:4] == [*map(student, MARKED), student(BROKEN)]
    expect(page.locator("#rows tr").nth(3)).to_contain_text("Not checked")
    expect(page.locator("#caveats")).to_contain_text("once in 30 classes")
    page.get_by_role("button", name="Student", exact=True).click()
    assert students(page) == [student(number) for number in range(SIZE)]
    page.locator("#tally-found").click()
    assert students(page) == [*map(student, MARKED)]

    page.get_by_role("button", name=student(4)).click()
    expect(page.locator("#reader mark").first).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#reader .marked-text")).to_contain_text(marked_essays()[1][:30])
    report = save(page, "Save report")
    assert report.suggested_filename == "Report for Student 15.html"
    record, _ = signed.unseal(report.path().read_bytes())
    assert (record.student, record.checks[0].verdict) == (student(15), "found")

    page.keyboard.press("Escape")
    table = csv.DictReader(io.StringIO(save(page, "Save CSV").path().read_text("utf-8-sig")))
    assert [row["student"] for row in table if row["verdict"] == "found"] == students(page)
    assert len(ZipFile(save(page, "Save all reports").path()).namelist()) == SIZE + 1

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Forget").click()
    expect(page.locator(".drop-zone")).to_be_visible()
    expect(page.get_by_role("link", name="Essay one.zip")).to_have_count(0)


def test_a_dropped_folder_keeps_names_as_text_and_shows_a_class_finding(open_app, school, tmp_path):
    names = ["=1+1", "<script>alert(1)</script>", "<img src=x onerror=alert(1)>"]
    assignment = honest_essay(9, words=30)
    answers = [f"{assignment}\n\n{marked_essays()[0]}\n\n{honest_essay(n, 30)}" for n in range(3)]
    (folder := tmp_path / "class" / "inner").mkdir(parents=True)
    form = workbook([["Name", "Answer"], *zip(names, answers, strict=True)])
    (folder / "form.xlsx").write_bytes(form)
    page = open_app("class")
    page.get_by_label("The assignment").fill(assignment)
    drop(page, folder.parent)
    finish(page)
    assert sorted(students(page)) == sorted(names)
    expect(page.locator("#finding")).to_contain_text("3 students")
    expect(page.locator("#tally-found")).to_have_count(0)
    page.get_by_role("button", name=names[1]).click()
    expect(page.locator("#reader mark.paint-left-out").first).to_be_visible()
    expect(page.locator("#reader")).to_contain_text("words from the assignment")
    assert page.locator("main script, main img").count() == 0


def test_overlay_table_command_line_and_report_agree(open_app, school, chromium, site, tmp_path):
    text = " ".join(marked_essays()[0].split())
    (essay := tmp_path / "essay.txt").write_text(text, encoding="utf-8")
    printed = json.loads(run_cli("check", essay, "--json").stdout)
    assert printed["verdict"] == "found"

    chromium.open(site.add(f"<p>{escape(text)}</p>"))
    chromium.select("p")
    chromium.right_click("p")
    assert chromium.verdict() == "found"
    overlay = chromium.overlay_text()

    page = open_app("class")
    page.locator("#files").set_input_files(essay)
    finish(page)
    expect(page.locator("#rows .badge")).to_have_text(printed["headline"])
    page.locator("#rows button").click()
    reader = page.locator("#reader .verdict").inner_text()
    save(page, "Save report").save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    for view in (overlay, reader, page.locator(".verdict").inner_text()):
        assert all(words in view for words in [printed["headline"], *printed["explanation"]]), view


def test_the_table_says_what_was_not_tried_and_not_read(open_app, own_key, tmp_path):
    key, _ = old_draft("gumbel", name="school")
    store.add(replace(key, tokenizers=(str(tmp_path),), origin="imported"))
    try:
        page = open_app("class")
        page.locator("#files").set_input_files(FOLDER / "essays" / "hidden.docx")
        finish(page)
    finally:
        store.remove("school")
    expect(page.get_by_role("alert").filter(has_text="“school” could not be tried")).to_be_visible()
    expect(page.locator("#tallies button")).to_have_text(["1Could not check"])
    expect(page.locator("#rows tr")).to_contain_text("Hidden text was not checked")
    page.locator("#rows button").click()
    for words in ("Could not check", "“school” could not be tried", "Hidden text was not checked"):
        expect(page.locator("#reader .verdict")).to_contain_text(words)
