"""The text that is checked is the text that a reader sees. The rest is reported."""

import pytest

from tests.documents.files import ODF, converted, open_document, word_file
from tests.documents.pdfs import SCAN, line, pdf
from wiremark import InputError
from wiremark.documents import read_document
from wiremark.documents.base import refusals

OWN, OTHER = "The first words are plain to see.", "Other words"
HIDDEN_NOTE = "Hidden text was not checked: 11 characters, reading “Other words”."


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def docx(properties="", paragraph="", styles="", around="{}"):
    other = around.format(f"<w:p><w:pPr>{paragraph}</w:pPr>{run(OTHER, properties)}</w:p>")
    styles = ("styles.xml", f"<w:styles>{styles}</w:styles>")
    return "a.docx", word_file(f"<w:p>{run(OWN)}</w:p>{other}", styles=styles)


def style(name, properties="", parent="", more=""):
    return (
        f'<w:style w:styleId="{name}"><w:basedOn w:val="{parent}"/>{more}'
        f"<w:rPr>{properties}</w:rPr></w:style>"
    )


def odt(letters, area="", around="{}"):
    styles = (
        f'<style:style style:name="A" style:family="paragraph"><style:text-properties {letters}/>'
        f'</style:style><style:style style:name="B" style:family="paragraph" '
        f'style:parent-style-name="A"><style:paragraph-properties {area}/></style:style>'
    )
    other = around.format(f'<text:p text:style-name="B">{OTHER}</text:p>')
    return "a.odt", open_document(f"<text:p>{OWN}</text:p>{other}", styles)


def rtf(other):
    colours = r"{\colortbl;\red255\green255\blue255;\red0\green0\blue90;}"
    return "a.rtf", (
        r"{\rtf1" + colours + OWN + r"\par " + other.replace("@", OTHER) + "}"
    ).encode()


def html(other, sheet=""):
    return "a.html", f"<style>{sheet}</style><p>{OWN}</p>{other.replace('@', OTHER)}".encode()


def styled(css):
    return html(f'<div style="{css}"><p>@</p></div>')


def page(before="", after="", entries="", **other):
    operators = line(OWN) + before + line(OTHER, **{"y": 600} | other) + after
    return "a.pdf", pdf(operators, entries=entries)


WHITE, IN_A = '<w:color w:val="FFFFFF"/>', '<w:pStyle w:val="A"/>'
NAVY = '<w:shd w:val="clear" w:fill="000060"/>'
CELL = f"<w:tbl><w:tr><w:tc><w:tcPr>{NAVY}</w:tcPr>{{}}</w:tc></w:tr></w:tbl>"
TABLE = '<w:tbl><w:tblPr><w:tblStyle w:val="A"/></w:tblPr><w:tr><w:tc>{}</w:tc></w:tr></w:tbl>'
BAND = "60 590 300 30 re f "

HIDDEN = {
    "docx hidden": docx("<w:vanish/>"),
    "docx white": docx(WHITE),
    "docx nearly white": docx('<w:color w:val="FAFAF5"/>'),
    "docx one point": docx('<w:sz w:val="2"/>'),
    "docx squeezed": docx('<w:w w:val="1"/>'),
    "docx no fill": docx("<w14:textFill><w14:noFill/></w14:textFill>"),
    "docx navy on navy": docx('<w:color w:val="000060"/>', around=CELL),
    "docx white highlight in a dark cell": docx(
        WHITE + '<w:highlight w:val="white"/>', around=CELL
    ),
    "docx inherited style": docx("", IN_A, style("A", parent="B") + style("B", WHITE, "A")),
    "docx character style": docx('<w:rStyle w:val="A"/>', styles=style("A", "<w:vanish/>")),
    "docx table style": docx(styles=style("A", WHITE), around=TABLE),
    "odt hidden": odt('text:display="none"'),
    "odt white": odt('fo:color="#ffffff"'),
    "odt transparent": odt('fo:color="#000000" loext:opacity="0%"'),
    "odt shrunk": odt('fo:font-size="5%"'),
    "odt section": odt("", around='<text:section text:display="none">{}</text:section>'),
    "rtf hidden": rtf(r"{\v @}"),
    "rtf white": rtf(r"\cf1 @"),
    "rtf one point": rtf(r"\fs2 @"),
    "rtf white after shading ends": rtf(r"\cbpat2\pard\cf1 @"),
    "html attribute": html("<p hidden>@</p>"),
    "html font": html("<font color=FFFFFF>@</font>"),
    "html dialog": html("<dialog>@</dialog>"),
    "html sheet": html("<div class=a><p>@</p></div>", "p::before, .a > p {display: none}"),
    "html specificity": html("<p id=a class=b>@", "#a {color: white} p.b {color: black}"),
    "html important": html("<p id=a style='color:red'>@", "#a {color: #fff !important}"),
    "html media": html("<b>@</b>", "p:odd(){} @media screen {b {font: 1px serif}}"),
    "html variable": html("<b>@</b>", ":root {--ink: #fff} b {color: var(--ink)}"),
    **{
        f"html {css}": styled(css)
        for css in [
            "DISPLAY: None",
            "visibility: hidden",
            "opacity: 0",
            "color: rgb(254 254 254)",
            "color: hsl(0, 0%, 100%)",
            "color: transparent",
            "background: black",
            "font-size: 0",
            "font-size: .05em",
            "position: absolute; left: -9999px",
            "height: 0; overflow: hidden",
        ]
    },
    "pdf render mode": page(style="3 Tr"),
    "pdf white": page(style="1 g"),
    "pdf nearly white in CMYK": page(style="0 0 0 0.02 k"),
    "pdf white over other text": page(style="1 g", y=701),
    "pdf transparent": page(style="/Clear gs"),
    "pdf one point": page(size=1),
    "pdf shrunk": page("q 0.05 0 0 0.05 0 0 cm ", "Q"),
    "pdf off the page": page(y=-50),
    "pdf cropped": page(entries="/CropBox [0 650 612 792]"),
    "pdf black on black": page(BAND),
    "pdf covered": page(after="1 g " + BAND),
    "pdf clipped": page("q 0 0 5 5 re W n ", "Q"),
    "pdf layer switched off": page("/OC /Off BDC ", "EMC"),
    "pdf invisible over a small picture": page(
        "q 99 0 0 50 60 590 cm /Speckled Do Q ", style="3 Tr"
    ),
}

VISIBLE = {
    "docx grey small print": docx('<w:color w:val="BFBFBF"/><w:sz w:val="12"/>'),
    "docx shaded paragraph": docx(WHITE, NAVY),
    "docx shaded by its style": docx(WHITE, IN_A, style("A", more=f"<w:pPr>{NAVY}</w:pPr>")),
    "docx dark cell": docx(WHITE, around=CELL),
    "docx automatic colour in a dark cell": docx(around=CELL),
    "docx highlighted": docx(WHITE + '<w:highlight w:val="black"/>'),
    "docx style overridden": docx('<w:vanish w:val="0"/>', IN_A, style("A", "<w:vanish/>")),
    "docx hidden twice": docx('<w:rStyle w:val="A"/>', IN_A, style("A", "<w:vanish/>")),
    "docx hidden paragraph mark": docx(paragraph="<w:rPr><w:vanish/></w:rPr>"),
    "odt shaded": odt('fo:color="#ffffff"', 'fo:background-color="#000060"'),
    "odt automatic colour": odt('style:use-window-font-color="true" loext:opacity="0%"'),
    "rtf shown again": rtf(r"\v\v0 @"),
    "rtf reset": rtf(r"\cf1\fs2\plain @"),
    "rtf highlighted": rtf(r"\cf1\highlight2 @"),
    "rtf second cell": rtf(r"\trowd\cellx9\clcbpat2\cellx99\intbl\cell\cf1 @\cell\row"),
    "html dark": styled("color: white; background: #123 none"),
    "html dark cell": html("<table><td bgcolor=navy><font color=white>@</table>"),
    "html print only": html("<b>@</b>", "@media print {b {display: none}}"),
    "html shown again": html("<div style='visibility:hidden'><p style='visibility:visible'>@"),
    "html size reset": html("<div style='font-size:0'><p style='font-size:1rem'>@"),
    "html gradient letters": styled("color: transparent; background-clip: text"),
    "pdf grey small print": page(style="0.75 g", size=5),
    "pdf black over a white copy": page(line(OTHER, y=600, style="1 g")),
    "pdf white on black": page(BAND, style="1 g"),
    "pdf white on a dark picture": page("q 99 0 0 50 60 590 cm /Dark Do Q ", style="1 g"),
    "pdf white with an outline": page(style="1 g 2 Tr"),
    "pdf one point magnified": page("q 12 0 0 12 0 0 cm ", "Q", size=1, x=6, y=50),
    **{
        f"pdf turned by {angle}": page(
            BAND, style="1 g", entries=f"/Rotate {angle} /CropBox [30 400 500 780]"
        )
        for angle in (90, 180, 270)
    },
}


@pytest.mark.parametrize("case", HIDDEN)
def test_hidden_text_is_reported_and_not_checked(case):
    document = read_document(*HIDDEN[case])
    assert (document.text, document.notes) == (OWN, (HIDDEN_NOTE,))


@pytest.mark.parametrize("case", VISIBLE)
def test_text_that_shows_is_checked_whatever_its_colour(case):
    document = read_document(*VISIBLE[case])
    assert sorted(document.text.split()) == sorted(f"{OWN} {OTHER}".split())
    assert document.notes == ()


BEHIND = (
    '<w:p><w:r><wp:anchor behindDoc="1"><wp:extent cx="9" cy="9"/><wp:wrapNone/><pic:pic/>'
    "</wp:anchor></w:r></w:p>{}"
)
FIRST_ROW = f'<w:tblStylePr w:type="firstRow"><w:tcPr>{NAVY}</w:tcPr></w:tblStylePr>'


@pytest.mark.parametrize(
    "file",
    [
        docx(WHITE, around=BEHIND),
        docx(WHITE, styles=style("A", more=FIRST_ROW), around=TABLE),
        docx(WHITE, around="<w:p><wp:inline><wps:wsp/><wps:wsp>{}</wps:wsp></wp:inline></w:p>"),
        styled("color: white; background: url(night.jpg)"),
    ],
    ids=["picture", "table style", "grouped shapes", "page background"],
)
def test_white_text_on_an_unknown_background_is_checked_with_a_note(file):
    document = read_document(*file)
    assert document.text.endswith(OTHER)
    assert [note.partition(",")[0] for note in document.notes] == ["White text was checked"]


def test_filler_between_words_and_within_them_leaves_the_words_whole():
    runs = [("Од", ""), ("zz", "<w:vanish/>"), ("на", ""), ("x", WHITE), ("две ", "")]
    runs += [("filler", '<w:sz w:val="2"/>'), (" три", ""), (" ", WHITE), ("четыре", "")]
    body = "".join(run(*pair) for pair in runs)
    document = read_document("a.docx", word_file(f"<w:p>{body}</w:p>"))
    assert document.text == "Одна две три четыре"
    assert "zz x filler" in document.notes[0]


def test_a_thin_glyph_is_seen_wherever_it_falls_between_pixels():
    dashes = "".join(line("_", x=72 + 20 * n, y=600 + n / 10, size=6) for n in range(10))
    document = read_document("a.pdf", pdf(line(OWN) + dashes))
    assert (document.text.count("_"), document.notes) == (10, ())


def test_a_long_hidden_passage_is_given_by_its_length_and_opening():
    passage = "\x1b" + "word " * 400
    (note,) = read_document("a.html", f"{OWN}<p hidden>{passage}".encode()).notes
    assert "2,000 characters" in note
    assert note.isprintable()
    assert len(note) < 130


def test_a_file_whose_text_is_all_hidden_says_so():
    with pytest.raises(InputError) as refusal:
        read_document("a.docx", word_file(f"<w:p>{run(OTHER, WHITE)}</w:p>"))
    assert str(refusal.value) == f"{refusals.ALL_HIDDEN} {HIDDEN_NOTE}"


@pytest.mark.parametrize(
    "operators",
    [SCAN + line(OWN, style="3 Tr"), line(OWN) + SCAN],
    ids=["over the scan", "under the scan"],
)
def test_a_scans_recognised_text_is_its_visible_text(operators):
    document = read_document("a.pdf", pdf(operators + line(OTHER, y=-50, style="3 Tr")))
    assert document.text == OWN
    assert document.notes[0] == HIDDEN_NOTE
    assert "page 1 is what the scanner recognised" in document.notes[1]


WRITTEN = f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document {ODF} office:version="1.3"
  office:mimetype="application/vnd.oasis.opendocument.text">
<office:styles>
  <style:style style:name="Pale" style:family="paragraph">
    <style:text-properties fo:color="#ffffff"/></style:style>
  <style:style style:name="Gone" style:family="text">
    <style:text-properties text:display="none"/></style:style>
  <style:style style:name="Frame" style:family="graphic"/>
</office:styles><office:automatic-styles>
  <style:style style:name="Banner" style:family="paragraph" style:parent-style-name="Pale">
    <style:paragraph-properties fo:background-color="#000080"/></style:style>
  <style:style style:name="Tiny" style:family="text">
    <style:text-properties fo:font-size="1pt"/></style:style>
  <style:style style:name="Cell" style:family="table-cell">
    <style:table-cell-properties fo:background-color="#202020"/></style:style>
  <style:style style:name="Box" style:family="graphic" style:parent-style-name="Frame">
    <style:graphic-properties fo:background-color="#800000"/></style:style>
</office:automatic-styles><office:body><office:text>
  <text:p>Plain <text:span text:style-name="Gone">GONE </text:span>слова
    <text:span text:style-name="Tiny">TINY</text:span> here</text:p>
  <text:p text:style-name="Pale">WHITE</text:p><text:p text:style-name="Banner">banner</text:p>
  <table:table><table:table-column/><table:table-row><table:table-cell table:style-name="Cell">
    <text:p text:style-name="Pale">cell</text:p></table:table-cell></table:table-row></table:table>
  <text:p><draw:frame draw:style-name="Box" text:anchor-type="paragraph" svg:width="5cm"
    svg:height="2cm"><draw:text-box><text:p text:style-name="Pale">boxed</text:p></draw:text-box>
    </draw:frame>anchor</text:p>
</office:text></office:body></office:document>"""


@pytest.mark.parametrize("suffix", ["docx", "odt", "rtf", "pdf"])
def test_what_libreoffice_hides_and_shows_is_told_apart(suffix):
    document = read_document(f"a.{suffix}", *converted([WRITTEN], "fodt", suffix))
    assert document.text.startswith("Plain слова here")
    assert sorted(document.text.split()[3:]) == ["anchor", "banner", "boxed", "cell"]
    (note,) = document.notes
    assert note.endswith("TINY WHITE”.")
