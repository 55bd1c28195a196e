import struct
import tracemalloc
from zipfile import ZIP_BZIP2, ZIP_STORED, ZipInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.documents.files import BY_HAND, open_document, word_file, workbook, zipped
from wiremark import InputError
from wiremark.documents import File, files_at, read_documents, read_text
from wiremark.documents.base import limits, refusals


def outcomes(name, content):
    return {d.source: d.error or d.text for d in read_documents([File.holding(name, content)])}


def test_every_member_is_accounted_for_and_clutter_is_not():
    inner = zipped({"deep/b.txt": "Two"})
    members = {"a.txt": "One", "bad.docx": "junk", "more.zip": inner, "folder/": ""}
    clutter = {"__MACOSX/._a.txt": "x", "folder/.DS_Store": "x", "~$a.docx": "x"}
    assert outcomes("c.zip", zipped(members | clutter)) == {
        "c.zip/a.txt": "One",
        "c.zip/bad.docx": refusals.DAMAGED,
        "c.zip/more.zip/deep/b.txt": "Two",
    }


def test_a_folder_is_read_with_its_zips_and_broken_links(tmp_path):
    (folder := tmp_path / "class" / "Student 01").mkdir(parents=True)
    (folder / "work.zip").write_bytes(zipped({"a.txt": "One"}))
    (folder / "gone.txt").symlink_to(tmp_path / "nowhere")
    found = {d.source: d.error or d.text for d in read_documents(files_at(tmp_path / "class"))}
    assert found == {
        "class/Student 01/gone.txt": refusals.EMPTY,
        "class/Student 01/work.zip/a.txt": "One",
    }


def test_names_are_read_as_macos_and_windows_write_them():
    unflagged = zipped({"Zoe__/x.txt": "One"}).replace(b"Zoe__", "Zoe\u0308".encode())
    assert list(outcomes("c.zip", unflagged)) == ["c.zip/Zoë/x.txt"]
    assert list(outcomes("c.zip", zipped({"..\\..\\a\\x.txt": "One"}))) == ["c.zip/a/x.txt"]


def test_a_locked_or_oddly_packed_member_is_refused():
    locked = bytearray(zipped({"a.txt": "One"}))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    assert outcomes("c.zip", bytes(locked)) == {"c.zip/a.txt": refusals.LOCKED}
    assert "rare way" in outcomes("c.zip", zipped({"a.txt": "One"}, ZIP_BZIP2))["c.zip/a.txt"]


def test_nesting_is_limited():
    content = zipped({"a.txt": "One"})
    for _ in range(limits.ARCHIVE_DEPTH - 1):
        content = zipped({"z.zip": content})
    assert read_text("z.zip", content) == "One"
    with pytest.raises(InputError, match="lies within"):
        read_text("z.zip", zipped({"z.zip": content}))


def test_the_count_is_limited_across_nested_zips(monkeypatch):
    monkeypatch.setattr(limits, "FILES", 10)
    five = zipped({f"{n}.txt": "One" for n in range(5)})
    found = outcomes("c.zip", zipped({"a.zip": five, "b.zip": five, "c.txt": "Last"}))
    assert "over 10 files" in found.pop("c.zip/b.zip")
    assert list(found.values()) == ["One"] * 5 + ["Last"]


def declaring(content, size):
    """The same one-member zip, claiming another expanded size."""
    at = content.index(b"PK\x01\x02") + 24
    return content[:at] + struct.pack("<I", size) + content[at + 4 :]


HUGE = b" " * (limits.MARKUP_BYTES + 1)
LAUGHS = '<!DOCTYPE d [<!ENTITY a "ha"><!ENTITY b "&a;&a;">]><d><p><t>&b;</t></p></d>'
BOMBS = {
    "large.zip": (declaring(zipped({"a.txt": "x"}), limits.DOCUMENT_BYTES + 1), "larger than"),
    "total.zip": (declaring(zipped({"a.txt": "x"}), limits.EXPANDED_BYTES + 1), "at once"),
    "lying.zip": (declaring(zipped({"a.txt": HUGE}), 10), "damaged"),
    "large.docx": (zipped({"word/document.xml": HUGE}), "larger than"),
    "entities.docx": (zipped({"word/document.xml": LAUGHS}), "damaged"),
    "deep.docx": (word_file("<w:p>" * 1000 + "</w:p>" * 1000), "damaged"),
    "spaces.odt": (open_document('<text:p><text:s text:c="9999999999"/></text:p>'), "no text"),
    "repeats.xlsx": (workbook([["word " * 20_000] * 20] * 5), "characters"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_small_file_cannot_fill_memory(name):
    content, reason = BOMBS[name]
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=reason):
            read_text(name, content)
        assert tracemalloc.get_traced_memory()[1] < 10 * limits.MB
    finally:
        tracemalloc.stop()


@given(st.text(st.sampled_from("./\\:\n\x1b\u202e aé") | st.characters(codec="utf-8"), max_size=30))
def test_any_member_name_is_only_a_printable_label(name):
    content = zipped({ZipInfo(name + "x.txt"): "One", "other.txt": "Two"})
    documents = list(read_documents([File.holding("c.zip", content)]))
    assert documents[-1].text == "Two"
    for document in documents:
        assert document.source.isprintable()
        assert not {"", ".", ".."} & set(document.path)


SAMPLE = "One paragraph of a “short” text, long enough to count as an answer.\n\nAnd another."
SAMPLES = {suffix: save(SAMPLE) for suffix, save in BY_HAND.items()} | {
    "xlsx": workbook([["Name", "Answer"], ["Student 01", SAMPLE]]),
    "csv": f'Name,Answer\nStudent 01,"{SAMPLE}"'.encode(),
    "zip": zipped({"a/b.txt": SAMPLE}, ZIP_STORED),
}


def assert_read_or_refused(name, content):
    documents = list(read_documents([File.holding(name, content)]))
    assert documents
    for document in documents:
        assert bool(document.error) != bool(document.text.strip().encode())


@settings(max_examples=500)
@given(
    st.sampled_from(sorted(SAMPLES)),
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 4), st.binary(max_size=4)), max_size=4),
)
def test_damaged_bytes_are_read_or_refused(suffix, edits):
    content = bytearray(SAMPLES[suffix])
    for place, length, replacement in edits:
        content[place % len(content) : place % len(content) + length] = replacement
    assert_read_or_refused(f"a.{suffix}", bytes(content))


TAGS = st.sampled_from(["p", "h", "t", "s", "tab", "del", "note", "si", "row", "c", "v"])
ATTRIBUTES = st.sampled_from(["", 'text:c="-1"', 'text:c="x"', 'r="B9"', 'r="7"', 'r=""', 't="s"'])
MARKUP = st.recursive(
    st.sampled_from(["", "0", "99", "-5", SAMPLE, "&#0;", "_xD800_"]),
    lambda inner: st.builds(
        lambda tag, attribute, children: f"<x:{tag} {attribute}>{''.join(children)}</x:{tag}>",
        TAGS,
        ATTRIBUTES,
        st.lists(inner, max_size=3),
    ),
)


@settings(max_examples=200)
@given(MARKUP)
def test_any_arrangement_of_office_markup_is_read_or_refused(markup):
    assert_read_or_refused("a.docx", word_file(markup))
    assert_read_or_refused("a.odt", open_document(markup))
    parts = dict.fromkeys(["xl/sharedStrings.xml", "xl/worksheets/a.xml"], f"<a>{markup}</a>")
    assert_read_or_refused("a.xlsx", zipped(parts))
