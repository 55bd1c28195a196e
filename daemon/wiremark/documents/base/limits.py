"""How much is read. A file past a limit is refused, and the others go on."""

from wiremark.errors import InputError

MB = 1_000_000

DOCUMENT_BYTES = 100 * MB  # generous, because photographs fill documents
MARKUP_BYTES = 30 * MB  # a text, HTML or CSV file, or all the XML read from one office file
MARKUP_DEPTH = 200
PDF_PAGES = 1_000

# These bound the process that parses a document, since a file's size predicts neither.
READER_BYTES = 300 * MB
READER_SECONDS = 60  # of processor time

ARCHIVE_BYTES = 500 * MB
ARCHIVE_DEPTH = 3
# These bound everything that is read at once, nested archives included.
FILES = 5_000
EXPANDED_BYTES = 2_000 * MB
ALL_CHARACTERS = 20_000_000


def require_size(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"The file is larger than wiremark reads ({limit // MB} MB). Split it into parts."
        )
