"""The command line: one file a command, each with a typer `app`, imported only when it is run."""

import io
import logging
import sys
from importlib import import_module

from wiremark.errors import InputError, WiremarkError

# name: (module, what it does)
COMMANDS = {
    "check": ("check", "Look for a watermark in files, or in standard input."),
    "draft": ("draft", "Write watermarked text with a local model."),
    "class": ("classroom", "Check a whole class's submissions."),
    "verify": ("verify", "Check that a saved report is unchanged, and name its signer."),
    "scan": ("scan", "Check every row of a JSON Lines or Parquet corpus."),
    "keys": ("keys", "Make, list, share and remove keys."),
    "models": ("models", "List, add and remove drafting models."),
    "record": ("record", "Keep a record of your drafts, to recognise paraphrases of them."),
    "evaluate": ("evaluate", "Compare watermarking schemes on samples drafted for the purpose."),
    "serve": ("serve", "Run the daemon in the foreground."),
    "stop": ("stop", "Stop the daemon."),
    "token": ("token", "Print the bearer token of the daemon's API."),
    "doctor": ("doctor", "Say what is in use, and what needs mending."),
    "uninstall": ("uninstall", "Undo the set-up. Keys are kept."),
}


def usage() -> str:
    rows = "\n".join(f"  {name:<10} {summary}" for name, (_, summary) in COMMANDS.items())
    return (
        "Usage: wiremark [COMMAND] [ARGUMENTS]\n\n"
        "Find LLM text watermarks, and draft watermarked text. With no command,\n"
        "wiremark sets itself up, starts the daemon and opens the app.\n\n"
        f"Commands:\n{rows}\n\n"
        "`wiremark COMMAND --help` gives a command's options, `wiremark --version` the version."
    )


def main() -> None:
    """Exit with 0 for any verdict, 2 for bad input, and 1 for any other failure."""
    logging.basicConfig(format="%(message)s")
    # A pipe on Windows would otherwise get a code page that lacks most of Unicode.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        _run(sys.argv[1:])
    except (WiremarkError, OSError) as error:
        print(f"wiremark: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


def _run(arguments: list[str]) -> None:
    match arguments:
        case []:
            import_module(f"{__name__}.start").app([], prog_name="wiremark")
        case ["--help" | "-h" | "help", *_]:
            print(usage())
        case ["--version"]:
            from importlib.metadata import version

            print(f"wiremark {version('wiremark')}")
        case [name, *rest] if name in COMMANDS:
            module = import_module(f"{__name__}.{COMMANDS[name][0]}")
            module.app(rest, prog_name=f"wiremark {name}")
        case _:
            raise InputError(f"There is no command {arguments[0]!r}.\n\n{usage()}")
