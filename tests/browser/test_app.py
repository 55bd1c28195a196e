"""The app's Check, Draft and Set-up pages, in Chromium, against the real daemon."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from selenium.webdriver.support.expected_conditions import visibility_of_element_located
from selenium.webdriver.support.wait import WebDriverWait

from tests.support import STORY, human_prose
from wiremark.desktop import launcher
from wiremark.documents import read_document

FINAL = ".verdict:not([data-provisional]) h2"
# Notes each verdict as it is drawn, since the provisional one may be too brief to catch.
WATCH_VERDICTS = """() => {
  window.seen = [];
  new MutationObserver(() => {
    const view = document.querySelector(".verdict");
    if (view) seen.push([view.dataset.verdict, "provisional" in view.dataset]);
  }).observe(document.body, { childList: true, subtree: true });
}"""

expect.set_options(timeout=60_000)


def seed_drafts(page):
    def seeded(route):
        route.continue_(post_data={**route.request.post_data_json, "seed": 1})

    page.route("**/chat/completions", seeded)


def test_pasted_text_gets_a_provisional_verdict_and_then_the_final_one(open_app, marked):
    page, text = open_app("check"), f"🐝 <b>{human_prose(40)}</b>\n\n{marked}"
    page.get_by_label("Text", exact=True).fill(text)
    assert "#" not in page.url
    page.evaluate(WATCH_VERDICTS)
    page.keyboard.press("Control+Enter")
    expect(page.locator(FINAL)).to_have_text("Watermark found")
    seen = page.evaluate("seen")
    assert (seen[0], seen[-1]) == (["found", True], ["found", False])
    assert page.locator(".marked-text").text_content() == text
    assert page.locator(".marked-text .paint-for").count() > 10
    expect(page.locator("#announcer")).to_have_text("Watermark found")

    page.get_by_label("Text", exact=True).fill(" ")
    expect(page.locator(".verdict")).to_have_count(0)
    page.get_by_role("button", name="Check").click()
    expect(page.get_by_role("alert")).to_contain_text("There is no text")


def test_each_file_gets_its_own_verdict_or_reason(open_app, marked):
    page = open_app("check")
    files = {"<i>Zoë.pdf": b"%PDF-1.7 cut", "story.txt": marked.encode("utf-16")}
    page.wait_for_selector("#text")
    page.get_by_label("Open files").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    )
    expect(page.locator(".file-name")).to_have_text(list(files))
    expect(page.locator(FINAL)).to_have_text(["Could not check", "Watermark found"])


def test_what_a_file_holds_besides_its_text_is_shown_with_the_verdict(open_app, marked):
    page = open_app("check")
    essay = f"<p>{human_prose(150)}<p hidden>&lt;i&gt;{marked}".encode()
    page.wait_for_selector("#text")
    page.get_by_label("Open files").set_input_files(
        {"name": "essay.html", "mimeType": "text/html", "buffer": essay}
    )
    expect(page.locator(FINAL)).to_have_text("No watermark found")
    notes = read_document("essay.html", essay).notes
    assert "<i>" in notes[0]
    expect(page.locator(".unread .note")).to_have_text(list(notes))


def test_a_key_that_could_not_be_tried_never_reads_as_no_watermark(open_app, untriable_key):
    page = open_app("check")
    page.get_by_label("Text", exact=True).fill(human_prose(150))
    page.keyboard.press("Control+Enter")
    expect(page.locator(FINAL)).to_have_text("Could not check")
    expect(page.locator(".verdict-body > p", has_text="“school”")).to_be_visible()
    page.get_by_text("Details").click()
    shown = page.locator(".verdict").inner_text()
    assert ("No watermark" in shown, "p-value" in shown) == (False, False)


def test_a_conversation_has_a_live_meter_and_can_be_stopped(open_app, marked):
    seed_drafts(page := open_app("draft"))
    expect(page.locator("#key")).to_have_value("mine")
    page.get_by_label("Temperature").fill("1.5")  # so hot that it never stops by itself
    page.get_by_label("Your message").fill(STORY)
    page.keyboard.press("Enter")
    badge = page.locator(".reply .badge")
    expect(badge).to_have_text("First look: Watermark found")
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    with page.expect_response("**/v1/check") as checked:
        page.get_by_role("button", name="Stop").click()
    assert checked.value.request.post_data_json == {"text": page.text_content(".marked-text")}
    expect(badge).to_have_text(checked.value.json()["headline"])
    expect(page.locator(".reply[aria-busy=false]")).to_contain_text("Stopped.")
    expect(page.get_by_label("Your message")).to_be_focused()

    page.locator("#key").select_option(label="No watermark")
    page.get_by_label("Your message").fill("Go on.")
    with page.expect_request("**/chat/completions") as sent:
        page.keyboard.press("Enter")
    asked, first_reply = (
        sent.value.post_data_json,
        page.locator(".marked-text").first.text_content(),
    )
    assert [message["content"] for message in asked["messages"]] == [STORY, first_reply, "Go on."]
    assert asked["watermark"] is False
    page.get_by_role("button", name="New conversation").click()
    expect(page.locator(".reply")).to_have_count(0)


def test_a_first_visit_offers_the_demonstration(open_app, marked):
    page = open_app("check")
    page.get_by_role("link", name="See a demonstration").click()
    expect(page.locator("#folder code")).to_have_text(re.compile("extension$"))
    expect(page.get_by_role("button", name="Write both")).to_be_focused()
    seed_drafts(page)
    page.keyboard.press("Enter")
    expect(page.locator("#demo-status .legend")).to_be_visible()
    with_mark, plain = page.locator("#answers article").all()
    expect(with_mark.locator(FINAL)).to_have_text("Watermark found")
    expect(plain.locator(FINAL)).not_to_have_text("Watermark found")
    assert plain.locator(".paint-against").count() > 0
    page.get_by_role("link", name="Check", exact=True).click()
    expect(page.locator("#text")).to_be_visible()
    expect(page.locator("#offer")).to_be_hidden()


def test_a_tab_without_a_token_says_what_to_do_and_follows_a_new_sign_in(open_app):
    page = open_app("check")
    page.wait_for_selector("#text")
    page.evaluate("localStorage.setItem('token', 'from a daemon that has stopped')")
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("Open wiremark again")
    open_app("setup")
    expect(page.get_by_role("heading", level=1)).to_have_text("Check a text")


def test_a_program_that_takes_the_port_gets_no_token_and_no_essay(open_app, daemon):
    page, heard = open_app("check"), []
    page.get_by_label("Text", exact=True).fill(human_prose(30))
    token = page.evaluate("localStorage.token")
    launcher.stop()

    class Squatter(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(f"{self.requestline}\n{self.headers}")
            self.wfile.write(b'HTTP/1.0 200 OK\r\n\r\n{"protocol": 1, "proofs": ["00"]}')

        do_POST = do_GET  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", daemon.port), Squatter) as squatter:
        threading.Thread(target=squatter.serve_forever, daemon=True).start()
        page.get_by_role("button", name="Check").click()
        expect(page.get_by_role("alert")).to_contain_text("not answering")
        squatter.shutdown()
    assert heard
    assert all(one.startswith("GET /hello?") and token not in one for one in heard)
    assert token != daemon.token


@pytest.mark.parametrize("name", ["check", "draft", "setup"])
def test_pages_name_their_controls_fit_a_narrow_window_and_refuse_markup(open_app, name):
    page = open_app(name)
    page.wait_for_selector("#main")
    tree = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    roles = ("button", "link", "textbox", "combobox", "slider")
    controls = [node for node in tree if node.get("role", {}).get("value") in roles]
    assert controls
    assert all(node["name"]["value"] for node in controls)
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>text</b>'")


def test_the_check_page_in_firefox(firefox, marked):
    driver = firefox.driver
    driver.get(launcher.link("check"))
    wait = WebDriverWait(driver, 60).until
    box = wait(visibility_of_element_located(("id", "text")))
    driver.execute_script("arguments[0].value = arguments[1]", box, marked)
    driver.find_element("css selector", "button.primary").click()
    assert wait(visibility_of_element_located(("css selector", FINAL))).text == "Watermark found"
