"""The lexical types of Python, as far as they can be told from a program that is half written."""

import re

# Listed here, since shipped tables are indexed by them and Python's own list grows.
_RESERVED = """and as assert async await break class continue def del elif else except finally for
from global if import in is lambda nonlocal not or pass raise return try while with yield"""
NAME, NUMBER, STRING, NEWLINE, OTHER = range(5)
_SIGNS = "()[]{}.,:;=<>!+-*/%&|@"
_LITERALS = {word: kind for kind, word in enumerate([*_RESERVED.split(), *_SIGNS], 5)}
KINDS = 5 + len(_LITERALS)
KEYWORDS = [kind for word, kind in _LITERALS.items() if word.isalpha()]

_LEXEME = re.compile(
    r"""(?P<comment>\#.*)
    | (?P<string>[rbfRBF]{0,2}(?:
        (?P<long>'''|\""")(?s:\\.|.)*?(?:(?P=long)|(?P<open_long>\Z))
        | (?P<short>['"])(?:\\.|.)*?(?:(?P=short)|(?P<open_short>$))))
    | (?P<number>\d[\w.]*) | (?P<word>\w+) | (?P<newline>\n\s*) | \S""",
    re.VERBOSE | re.MULTILINE,
)
_GROUPS = {"string": STRING, "number": NUMBER, "word": NAME, "newline": NEWLINE}


def _kind(lexeme: re.Match[str]) -> int:
    return _LITERALS.get(lexeme[0], _GROUPS.get(lexeme.lastgroup or "", OTHER))


def kinds_in(code: str) -> list[int]:
    return [_kind(lexeme) for lexeme in _LEXEME.finditer(code) if not lexeme["comment"]]


def ends_in_free_text(code: str) -> bool:
    """Whether the code stops inside a comment or a string, where anything may follow."""
    *_, last = _LEXEME.finditer("\n" + code)
    unclosed = last["open_long"] is not None or last["open_short"] is not None
    return unclosed or last.lastgroup == "comment"
