"""Running a command in this process, which saves each test the seconds that imports take."""

import io
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from wiremark.cli import main


class Done(NamedTuple):
    status: int
    out: str
    err: str


def wiremark(*arguments):
    out, err, status = io.StringIO(), io.StringIO(), 0
    typed = patch("sys.argv", ["wiremark", *map(str, arguments)])
    with typed, redirect_stdout(out), redirect_stderr(err):
        try:
            main()
        except SystemExit as ending:
            status = ending.code
    return Done(status, out.getvalue(), err.getvalue())
