"""The child process that parses documents. `isolation.py` starts it and enforces its limits.

It sends its process id, and then answers each pickled name and content on standard input with a
pickled Reading or InputError on standard output.
"""

import os
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

from wiremark.documents.base import refusals
from wiremark.documents.reading import read_file
from wiremark.errors import InputError


def main() -> None:
    # Ctrl+C reaches every process in the terminal, and the parent handles it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The pipes move off the standard streams, so that a parser that prints cannot garble them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    _send(os.getpid(), replies)
    # Another thread parses, so that this one sees the pipe close at once if the parent dies.
    parser = ThreadPoolExecutor(1)
    try:
        while True:
            parser.submit(_answer, replies, *pickle.load(requests))
    finally:
        os._exit(0)


def _answer(replies: BinaryIO, name: str, content: bytes) -> None:
    try:
        _send(read_file(name, content), replies)
    except InputError as error:
        _send(error, replies)
    except MemoryError:
        _send(InputError(refusals.TOO_MUCH_MEMORY), replies)
    except BaseException:
        # This includes a panic in Rust. Nothing can be trusted after one, so the process ends,
        # and the parent refuses the file as it does after any other crash.
        os._exit(1)


def _send(reply: object, replies: BinaryIO) -> None:
    pickle.dump(reply, replies)
    replies.flush()


if __name__ == "__main__":
    main()
