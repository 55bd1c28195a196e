"""Time and memory to read documents: a class in each format, and files that reach the limits."""

import threading
import time
from contextlib import suppress

import psutil

from tests.documents.files import BY_HAND, by_libreoffice, honest_essay
from tests.documents.pdfs import line, pdf
from wiremark.documents import File, read_documents
from wiremark.documents.base import limits
from wiremark.errors import MAX_CHARACTERS

CLASS_SIZE = 300


def measure(label, files):
    """The peak is of this process and its worker together."""
    process, peak, finished = psutil.Process(), 0, threading.Event()

    def watch():
        nonlocal peak
        while not finished.wait(0.02):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))

    threading.Thread(target=watch).start()
    start = time.perf_counter()
    errors = {document.error for document in read_documents(files)}
    seconds = time.perf_counter() - start
    finished.set()
    print(f"{label:<28}{seconds:6.1f} s {peak / limits.MB:5.0f} MB  {errors.pop() or 'read'}")


def main():
    essay = honest_essay(0)
    for suffix in ("txt", "html", "rtf", "odt", "docx", "pdf"):
        (content,) = by_libreoffice(suffix, [essay])
        measure(
            f"{CLASS_SIZE} essays as {suffix}", [File.holding(f"a.{suffix}", content)] * CLASS_SIZE
        )
    longest = (essay + "\n\n") * (MAX_CHARACTERS // (len(essay) + 2))
    for suffix in ("html", "rtf", "odt", "docx"):
        measure(f"The longest {suffix}", [File.holding(f"a.{suffix}", BY_HAND[suffix](longest))])
    pages = [
        "".join(
            line(f"Line {row} " + "of words " * 8 + "x" * (n % 9), 740 - 14 * row)
            for row in range(45)
        )
        for n in range(limits.PDF_PAGES)
    ]
    measure("The longest PDF", [File.holding("a.pdf", pdf(*pages))])
    measure("A PDF with a huge plot", [File.holding("a.pdf", pdf("9 9 m 20 20 l S " * 5_000_000))])


if __name__ == "__main__":
    main()
