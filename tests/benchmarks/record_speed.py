"""What the record of drafts adds to a draft and to a check.

python -m tests.benchmarks.record_speed
"""

import os
import tempfile
from statistics import median
from timeit import repeat

from tests.support import human_prose
from wiremark import record
from wiremark.record import sentences, store


def show(label, work):
    work()
    print(f"{label:<48} {1000 * median(repeat(work, number=1, repeat=5)):.3f} ms")


def main():
    draft, essay, thesis = human_prose(200, 9000), human_prose(500), human_prose(5000)
    show("Off", lambda: record.recall(essay))
    record.turn_on()
    show("Recording 200 words", lambda: record.remember(draft))
    vectors = sentences.embed(draft, sentences.split(draft))
    for held in (100, 1000):
        for _ in range(held - len(store.entries())):
            store.add(draft, vectors)
        show(f"500 words against {held:,} drafts", lambda: record.recall(essay))
    show("5,000 words against 1,000 drafts", lambda: record.recall(thesis))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["WIREMARK_HOME"]:
        main()
