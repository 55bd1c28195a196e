"""What one evaluation covers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wiremark import schemes
from wiremark.documents import files_at, read_documents
from wiremark.errors import InputError

# These fit a whole signature or codeword into a reply, so they get fewer and longer samples.
_TOKENS_NEEDED = {"signature": 700, "bileve": 700, "prc": 700}
_FEWEST_WORDS = 20


@dataclass(frozen=True, kw_only=True)
class Plan:
    schemes: Sequence[str]  # each a name, or a name with settings: "kgw:context=1,delta=2"
    model: str
    second_model: str  # paraphrases, and partners `model` in Binoculars
    samples: int
    tokens: int
    temperature: float
    essays: Sequence[str] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        for scheme in self.schemes:
            schemes.configure(*parse_scheme(scheme))

    def size_for(self, scheme: str) -> tuple[int, int]:
        """How many samples a scheme gets, and of how many tokens."""
        needed = _TOKENS_NEEDED.get(parse_scheme(scheme)[0], 0)
        if needed > self.tokens:
            return max(2, self.samples // 4), needed
        return self.samples, self.tokens


def parse_scheme(scheme: str) -> tuple[str, dict[str, str]]:
    name, _, settings = scheme.partition(":")
    pairs = (setting.partition("=") for setting in settings.split(",") if setting)
    return name, {setting.strip(): value.strip() for setting, _, value in pairs}


def read_essays(path: Path) -> tuple[list[str], list[str]]:
    """The texts in a folder, archive or table, and a line on each file that gave none."""
    essays, problems = [], []
    for document in read_documents(files_at(path)):
        if len(document.text.split()) >= _FEWEST_WORDS:
            essays.append(document.text)
        else:
            reason = document.error or f"It has under {_FEWEST_WORDS} words."
            problems.append(f"{document.source} is left out. {reason}")
    if not essays:
        raise InputError(f"No essay could be read in {path}. Give a folder of people's essays.")
    return essays, problems
