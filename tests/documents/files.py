"""Saving a text in each format: by hand, which is quick, and with LibreOffice, which is real."""

import io
import re
import subprocess
import tempfile
from functools import cache
from html import escape
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from tests.support import human_prose

ODF = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in {
        "office": "office",
        "text": "text",
        "style": "style",
        "fo": "xsl-fo-compatible",
    }.items()
)
RUNNING_HEADER = "Placeholder School, second term"


def zipped(members, method=ZIP_DEFLATED):
    with ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def word_file(body):
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
    return zipped({"word/document.xml": document})


def open_document(body):
    content = f"<office:document-content {ODF}><office:body>{body}</office:body>"
    manifest = {"META-INF/manifest.xml": "<manifest/>"}
    return zipped({"content.xml": content + "</office:document-content>", **manifest})


def workbook(rows):
    """As Excel saves one: shared strings, and no element for an empty cell."""
    strings = list(dict.fromkeys(cell for row in rows for cell in row if cell))
    sheet = "".join(
        f'<row r="{number}">'
        + "".join(
            f'<c r="{chr(65 + column)}{number}" t="s"><v>{strings.index(cell)}</v></c>'
            for column, cell in enumerate(row)
            if cell
        )
        + "</row>"
        for number, row in enumerate(rows, 1)
    )
    shared = "".join(f"<si><t>{escape(cell)}</t></si>" for cell in strings)
    return zipped(
        {
            "xl/sharedStrings.xml": f"<sst>{shared}</sst>",
            "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{sheet}</sheetData></worksheet>",
        }
    )


def _each_paragraph(text, template):
    return "".join(template.format(escape(part)) for part in text.split("\n") if part)


def _rtf(text):
    units = memoryview(text.encode("utf-16-le")).cast("h")
    plain = {10: "\\par\n"} | {
        code: chr(code) for code in range(32, 127) if chr(code) not in "\\{}"
    }
    return ("{\\rtf1\\ansi " + "".join(plain.get(u, f"\\u{u}?") for u in units) + "}").encode()


BY_HAND = {
    "docx": lambda text: word_file(_each_paragraph(text, "<w:p><w:r><w:t>{}</w:t></w:r></w:p>")),
    "odt": lambda text: open_document(_each_paragraph(text, "<text:p>{}</text:p>")),
    "rtf": _rtf,
    "html": lambda text: _each_paragraph(text, "<p>{}</p>\n").encode(),
    "txt": str.encode,
    "md": str.encode,
}


def _styled(text, hyphenate, spacing):
    """Justified on small pages, so that a short text has many wraps, hyphens and page breaks."""
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document {ODF} office:version="1.3"
  office:mimetype="application/vnd.oasis.opendocument.text">
<office:styles><style:style style:name="Essay" style:family="paragraph">
  <style:paragraph-properties fo:text-align="{"justify" if hyphenate else "start"}" {spacing}/>
  <style:text-properties fo:font-family="DejaVu Serif" fo:font-size="12pt" fo:language="en"
    fo:country="US" fo:hyphenate="{str(hyphenate).lower()}"/>
</style:style></office:styles>
<office:automatic-styles><style:page-layout style:name="Small">
  <style:page-layout-properties fo:page-width="14cm" fo:page-height="12cm" fo:margin="1.5cm"/>
</style:page-layout></office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="Small">
  <style:header><text:p>{RUNNING_HEADER}</text:p></style:header>
  <style:footer><text:p>Page <text:page-number/> of <text:page-count/></text:p></style:footer>
</style:master-page></office:master-styles>
<office:body><office:text>{_each_paragraph(text, '<text:p text:style-name="Essay">{}</text:p>')}
</office:text></office:body></office:document>"""


SPACED = 'fo:margin-bottom="0.3cm"'
INDENTED = 'fo:text-indent="1cm" fo:line-height="150%"'


def by_libreoffice(suffix, texts, styles=((True, SPACED),)):
    """Each text saved as `suffix`, in one run. The styles are (hyphenate, spacing), in turn."""
    with tempfile.TemporaryDirectory() as folder:
        sources = [Path(folder, f"{number}.fodt") for number in range(len(texts))]
        for number, (source, text) in enumerate(zip(sources, texts, strict=True)):
            source.write_text(_styled(text, *styles[number % len(styles)]), encoding="utf-8")
        profile = f"-env:UserInstallation={Path(_profile().name).as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", suffix, "--outdir", folder]
        subprocess.run([*command, *sources], check=True, capture_output=True)
        return [source.with_suffix(f".{suffix}").read_bytes() for source in sources]


@cache
def _profile():
    """The first run makes it, and the later ones start faster for it."""
    return tempfile.TemporaryDirectory()


def honest_essay(number, words=600):
    """Prose by people, in paragraphs of five sentences. There are 30 that share no passage."""
    sentences = re.split(r"(?<=\.) ", human_prose(words, start=number * words))
    return "\n\n".join(" ".join(sentences[n : n + 5]) for n in range(0, len(sentences), 5))
