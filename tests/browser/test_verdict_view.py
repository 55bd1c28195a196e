"""The shared view, given reports with every part that a check can fill in."""

from dataclasses import replace

import pytest

from tests.support import human_prose
from wiremark import Detector
from wiremark.detect.report import NotChecked, Oddity, Span
from wiremark.detect.wording import FORGED

TEXT = f"😀 <img src=x> {human_prose(200)}"
DRAW = """async ([text, report]) => {
    const { renderMarkedText, renderVerdict } = await import("/shared/verdict.js");
    document.body.replaceChildren(renderVerdict(report, { text }), renderMarkedText(text, report));
}"""


@pytest.fixture
def draw(open_app, own_key):
    page, plain = open_app(), Detector([own_key], assistant=None).check(TEXT)
    page.get_by_role("heading", name="Check a text").wait_for()

    def draw_with(**fields):
        page.evaluate(DRAW, [TEXT, replace(plain, **fields).to_dict()])
        return page

    draw_with.key = plain.keys[0]
    return draw_with


def test_every_finding_is_shown_and_stays_text(draw):
    page = draw(
        verdict="found",
        key="mine",
        spans=[Span(2, 100, "mine", 1e-9), Span(300, 400, "school", 1e-8)],
        message=b"Hi",
        oddities=[Oddity("hidden", 500, 501), Oddity("look_alike", 510, 511)],
        left_out=[(600, 700)],
        not_checked=[NotChecked("theirs", "Its tokenizer is not here.")],
        custody="inconsistent",
        headline=FORGED,
    )
    shown = page.locator(".verdict").inner_text()
    for part in ["<img src=x>", "key “school”", "4869 (“Hi”)", "hidden characters", "look-alike"]:
        assert part in shown
    for part in ["not a watermark", "Left out", "could not be tried", "may be a forgery"]:
        assert part in shown
    assert page.locator("img").count() == 0
    assert page.locator(".marked-text").text_content() == TEXT
    assert page.locator(".paint-left-out").text_content() == TEXT[600:700]
    # The scores are the best key's, so the other key's passage has no green or red.
    assert TEXT[300:400] in page.locator(".paint-passage").all_text_contents()


def test_details_sum_up_the_well_known_keys(draw):
    published = [replace(draw.key, name=f"default {n}", origin="well_known") for n in range(60)]
    page = draw(keys=[draw.key, *published], native_score={"z_score": 1.23456})
    page.get_by_text("Details").click()
    shown = page.locator(".figures").inner_text()
    assert all(part in shown for part in ["60 well-known keys", draw.key.fingerprint, "1.235"])
    assert "default 7" not in shown
    assert page.locator("mark").count() == 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_each_verdict_has_its_own_icon_and_legible_colours(draw, scheme):
    contrast = """header => {
        const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)
            .map(part => ((part / 255 + 0.055) / 1.055) ** 2.4)
            .reduce((sum, part, n) => sum + part * [0.2126, 0.7152, 0.0722][n], 0.05);
        const { color, backgroundColor } = getComputedStyle(header);
        const ratio = light(color) / light(backgroundColor);
        return Math.max(ratio, 1 / ratio);
    }"""
    icons = set()
    for verdict in ["found", "weak", "none", "too_short"]:
        page = draw(verdict=verdict)
        page.emulate_media(color_scheme=scheme)
        icons.add(page.locator(".verdict > header path").get_attribute("d"))
        assert page.locator(".verdict > header").evaluate(contrast) >= 4.5
    assert len(icons) == 4
