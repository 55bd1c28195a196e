"""Long unmarked texts of several kinds. No guard against false positives was tuned on them."""

import random
import re
import sysconfig
from functools import cache
from pathlib import Path

from tests.support import translations
from tests.tools import require


def _joined(parts, length):
    """The first `length` characters of the distinct parts."""
    kept, size = {}, 0
    for part in parts:
        if part not in kept:
            kept[part] = None
            size += len(part) + 2
        if size > length + 2:
            return "\n\n".join(kept)[:length]
    raise LookupError(f"Only {size:,} characters of this kind are installed, not {length:,}.")


@cache
def prose(length):
    """The paragraphs of Perl's manual, from Debian's perl-doc. Over 6 million characters."""
    require("Perl's manual")
    pages = sorted(
        Path("/usr/share/perl").glob("*.*.*/**/*.p[om]*"), key=lambda p: p.suffix != ".pod"
    )
    paragraphs = (
        re.sub(r"\b[A-Z]<([^<>]*)>", r"\1", " ".join(paragraph.split()))
        for page in pages
        for paragraph in page.read_text(encoding="utf-8", errors="ignore").split("\n\n")
        if re.match(r"[A-Z][^\n]*\n\w", paragraph)
    )
    return _joined(paragraphs, length)


@cache
def code(length):
    """Python's standard library, without the manual that it holds."""
    files = sorted(Path(sysconfig.get_path("stdlib")).rglob("*.py"))
    others = {"site-packages", "pydoc_data", "test"}
    sources = (path for path in files if not others & set(path.parts))
    return _joined((path.read_text(encoding="utf-8", errors="ignore") for path in sources), length)


@cache
def random_words(length):
    words = sorted(set(re.findall(r"\b[a-z]{2,12}\b", prose(1_000_000))))
    return " ".join(random.Random(0).choices(words, k=length // 3))[:length]


@cache
def cyrillic(length):
    """Russian, and then its neighbours, from the system's translations."""
    languages = "ru", "uk", "bg", "sr"
    return _joined((part for language in languages for part in translations(language)), length)
