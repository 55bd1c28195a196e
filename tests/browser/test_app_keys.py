"""The Keys page, and a signed draft's trip through the browser."""

import html
import os

import pytest
from playwright.sync_api import expect

from tests.keys.seeded import named_key
from tests.released.frozen import old_draft
from tests.support import human_prose
from wiremark.keys import signer, store
from wiremark.keys.files import key_file, sharing
from wiremark.keys.stored import path_of

DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "school.wiremark-key"));
    document.querySelector(".drop-zone").dispatchEvent(
        new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
ISSUER = "<b>Example School</b>"


@pytest.fixture(autouse=True)
def keys_as_before(own_key):
    before = [stored.name for stored in store.stored_keys()]
    yield
    for stored in store.stored_keys():
        if stored.name not in before:
            store.remove(stored.name)


@pytest.fixture
def issued(tmp_path):
    def in_another_home(key):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("WIREMARK_HOME", str(tmp_path))
            signer.rename(ISSUER)
            return key_file.write(key).decode()

    return in_another_home


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_dropped_key_is_shown_before_it_is_trusted(open_app, issued):
    content, page = issued(key := named_key("school")), open_app("keys")
    page.locator(".key").first.wait_for()
    page.evaluate(DROP, content.replace("school", "scheol"))
    page.get_by_text("changed after its issuer signed it").wait_for()

    page.evaluate(DROP, content)
    shown = page.get_by_role("dialog").inner_text()
    assert all(fact in shown for fact in (ISSUER, key.fingerprint, "can forge"))
    press(page, "Cancel")
    assert "school" not in [stored.name for stored in store.stored_keys()]

    page.evaluate(DROP, content)
    press(page, "Trust and import")
    page.get_by_text(f"From {ISSUER}").wait_for()
    assert store.load("school").secret == key.public().secret


def test_a_key_is_made_retired_and_removed(open_app):
    page = open_app("keys")
    page.locator(".key").first.wait_for()
    page.get_by_label("Name").fill("Year 9")
    page.get_by_label("Scheme").select_option("kgw")
    press(page, "Make")
    press(page, "Retire Year 9")
    expect(page.get_by_role("button", name="Reinstate Year 9")).to_be_focused(timeout=60_000)
    assert (store.load("Year 9").scheme, store.load("Year 9").retired) == ("kgw", True)
    press(page, "Remove Year 9")
    assert "in no backup" in page.get_by_role("dialog").inner_text()
    press(page, "Remove")
    page.get_by_role("heading", name="Year 9", exact=True).wait_for(state="detached")
    assert "Year 9" not in [stored.name for stored in store.stored_keys()]


def test_a_damaged_key_is_pointed_out_and_can_be_removed(open_app):
    store.add(named_key("spoilt"))
    os.truncate(path_of("spoilt"), 100)
    open_app("setup").get_by_text("'spoilt' cannot be opened").wait_for()
    page = open_app("keys")
    page.get_by_text("'spoilt' cannot be opened").wait_for()
    press(page, "Remove spoilt")
    press(page, "Remove")
    page.get_by_role("heading", name="spoilt", exact=True).wait_for(state="detached")


def test_the_signing_name_can_be_changed(open_app):
    before, page = signer.own_signer(), open_app("keys")
    page.locator(".key").first.wait_for()
    press(page, "Change name")
    page.get_by_role("dialog").get_by_role("textbox").fill("Teacher 01")
    press(page, "Save name")
    page.get_by_text("reports as Teacher 01").wait_for()
    assert signer.own_signer().fingerprint == before.fingerprint
    signer.rename(before.name)


def test_a_signed_draft_verifies_on_a_web_page_and_a_changed_one_does_not(
    chromium, site, daemon, issued
):
    key, text = old_draft("signature")
    sharing.accept(key_file.read(issued(key).encode()), name="signed")

    def overlay_for(draft):
        parts = [f"🐝 {human_prose(60)}", *draft.split("\n"), human_prose(60, 60)]
        paragraphs = "\n".join(f"<p>\n  {html.escape(part)}\n</p>" for part in parts if part)
        chromium.open(site.add(f"<article>{paragraphs}</article>"))
        chromium.select("article")
        chromium.right_click("article p")
        return chromium.verdict(), chromium.overlay_text()

    verdict, words = overlay_for(text)
    assert verdict == "found"
    assert f"Only {ISSUER} could have made" in words
    assert overlay_for(text.replace(" ", " not ", 1))[0] != "found"
