"""Counts which lexical types follow each pair in Python's own library, for `codeip`.

python -m training.lexical_types
"""

import sysconfig
from pathlib import Path

import numpy as np

from wiremark.schemes.learned import shipped
from wiremark.schemes.message import lexing

# A type is usual after a pair of types if it follows them at least this often.
_RAREST = 0.003


def main() -> None:
    counts = np.zeros((lexing.KINDS,) * 3)
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        kinds = lexing.kinds_in(path.read_text(encoding="utf-8"))
        np.add.at(counts, (kinds[:-2], kinds[1:-1], kinds[2:]), 1)
    usual = counts >= _RAREST * counts.sum(axis=2, keepdims=True)
    # A token that looks like a keyword may grow into a name, and blanks or a comment fit anywhere.
    usual[:, :, lexing.KEYWORDS] |= usual[:, :, [lexing.NAME]]
    usual[:, lexing.NEWLINE, lexing.NEWLINE] = usual[:, :, lexing.OTHER] = True
    shipped.save("lexical_types", [usual])
    print(f"{counts.sum():,.0f} lexemes, {counts[usual].sum() / counts.sum():.1%} of them usual")


if __name__ == "__main__":
    main()
