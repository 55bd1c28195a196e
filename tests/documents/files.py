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
from tests.tools import require

ODF = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in {
        "office": "office",
        "text": "text",
        "style": "style",
        "fo": "xsl-fo-compatible",
        "svg": "svg-compatible",
        "draw": "drawing",
        "table": "table",
        "presentation": "presentation",
    }.items()
)
RUNNING_HEADER = "Placeholder School, second term"


def zipped(members, method=ZIP_DEFLATED):
    with ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def relationships(**parts):
    """A part's list of links. Each keyword is both a link's id and its kind."""
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    links = "".join(
        f'<Relationship Id="{kind}" Type="{kinds}/{kind.rstrip("0123456789")}" Target="{target}"/>'
        for kind, target in parts.items()
    )
    return f"<Relationships>{links}</Relationships>"


def word_parts(body, **related):
    """Each keyword is the kind of a related part, and gives that part's name and content."""
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    return {
        "_rels/.rels": relationships(officeDocument="word/document.xml"),
        "word/document.xml": f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>',
        "word/_rels/document.xml.rels": relationships(**{k: v[0] for k, v in related.items()}),
        **{f"word/{name}": content for name, content in related.values()},
    }


def word_file(body, **related):
    return zipped(word_parts(body, **related))


def open_document(body, styles=""):
    content = (
        f"<office:document-content {ODF}><office:automatic-styles>{styles}"
        f"</office:automatic-styles><office:body>{body}</office:body></office:document-content>"
    )
    return zipped({"content.xml": content, "META-INF/manifest.xml": "<manifest/>"})


def workbook(rows, hidden_rows=()):
    """As Excel saves one: shared strings, and no element for an empty cell."""
    cells = (cell for row in [*rows, *hidden_rows] for cell in row)
    strings = list(dict.fromkeys(cell for cell in cells if cell and isinstance(cell, str)))

    def value(cell):
        return f't="s"><v>{strings.index(cell)}' if isinstance(cell, str) else f"><v>{cell}"

    def sheet(rows):
        data = "".join(
            f'<row r="{number}">'
            + "".join(
                f'<c r="{chr(65 + column)}{number}" {value(cell)}</v></c>'
                for column, cell in enumerate(row)
                if cell
            )
            + "</row>"
            for number, row in enumerate(rows, 1)
        )
        return f"<worksheet><sheetData>{data}</sheetData></worksheet>"

    shared = "".join(f"<si><t>{escape(cell)}</t></si>" for cell in strings)
    tabs = '<sheet name="Answers" sheetId="1" r:id="worksheet1"/>'
    if hidden_rows:
        tabs += '<sheet name="Last year" sheetId="2" state="hidden" r:id="worksheet2"/>'
    return zipped(
        {
            "_rels/.rels": relationships(officeDocument="xl/workbook.xml"),
            "xl/workbook.xml": f"<workbook><sheets>{tabs}</sheets></workbook>",
            "xl/_rels/workbook.xml.rels": relationships(
                worksheet1="worksheets/sheet1.xml", worksheet2="worksheets/sheet2.xml"
            ),
            "xl/sharedStrings.xml": f"<sst>{shared}</sst>",
            "xl/worksheets/sheet1.xml": sheet(rows),
            "xl/worksheets/sheet2.xml": sheet(hidden_rows),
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
    sources = [_styled(text, *styles[number % len(styles)]) for number, text in enumerate(texts)]
    return converted(sources, "fodt", suffix)


def converted(sources, source_suffix, suffix):
    """Flat OpenDocument files, as LibreOffice saves them in another format."""
    require("LibreOffice")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.{source_suffix}") for number in range(len(sources))]
        for path, source in zip(paths, sources, strict=True):
            path.write_text(source, encoding="utf-8")
        profile = f"-env:UserInstallation={Path(_profile().name).as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", suffix, "--outdir", folder]
        subprocess.run([*command, *paths], check=True, capture_output=True)
        return [path.with_suffix(f".{suffix}").read_bytes() for path in paths]


@cache
def _profile():
    """The first run makes it, and the later ones start faster for it."""
    return tempfile.TemporaryDirectory()


def honest_essay(number, words=600):
    """Prose by people, in paragraphs of five sentences. There are 30 that share no passage."""
    sentences = re.split(r"(?<=\.) ", human_prose(words, start=number * words))
    return "\n\n".join(" ".join(sentences[n : n + 5]) for n in range(0, len(sentences), 5))
