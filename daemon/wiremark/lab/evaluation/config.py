"""What one evaluation covers: its schemes, models, sizes, prompts and essays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wiremark import schemes
from wiremark.documents import files_at, read_documents
from wiremark.errors import InputError

# The kinds of work that schools set.
PROMPTS = (
    "Write an essay on whether towns should ban cars from their centres.",
    "Write a story about a girl who finds a map in an old coat.",
    "Explain in an essay why the Roman Empire fell.",
    "Write a letter to a newspaper arguing for longer library opening hours.",
    "Describe in detail a journey that changed the way you think.",
    "Write an essay on how bees and flowers depend on each other.",
    "Write a story about the last day of a long winter.",
    "Write an essay on whether homework does more harm than good.",
    "Write a long review of a restaurant that disappointed you.",
    "Explain in an essay how the printing press changed Europe.",
    "Write a speech welcoming new pupils to your school.",
    "Write a story about two brothers who build a boat.",
    "Write an essay on what makes a teacher memorable.",
    "Write a news article about a flood in a small village.",
    "Write an essay on whether zoos should still exist.",
    "Write a long diary entry about your first day in a new job.",
    "Write an essay on what Macbeth shows about ambition.",
    "Write a story about a robot that tends a garden.",
    "Explain in an essay why people need sleep.",
    "Write a long letter to a friend about a festival in your town.",
    "Write an essay on whether space travel is worth its cost.",
    "Describe in detail a market early in the morning.",
    "Write an essay on how music affects the way people feel.",
    "Write a story about a stranger who arrives during a storm.",
)


# These fit a whole signature or codeword into a reply, so they get fewer and longer samples.
_TOKENS_NEEDED = {"signature": 700, "bileve": 700, "prc": 700}
_FEWEST_WORDS = 20


@dataclass(frozen=True, kw_only=True)
class EvaluationConfig:
    schemes: Sequence[str]  # each a name, or a name with settings: "kgw:context=1,delta=2"
    model: str
    second_model: str  # paraphrases, and is the second model of Binoculars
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
