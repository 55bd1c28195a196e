"""Keyed synonym substitution: a baseline from before language models, which marks finished text."""

import hashlib
import re
from collections.abc import Iterator

from scipy.special import bdtrc

_PAIRS = """
almost/nearly also/likewise area/region assist/aid began/started begin/start benefits/advantages
big/large buy/purchase chance/opportunity children/youngsters choose/pick crucial/vital
difficult/hard entire/whole especially/particularly extremely/exceedingly famous/renowned
finally/eventually frequently/often furthermore/moreover gift/present happy/glad
however/nevertheless huge/enormous idea/notion important/significant improve/enhance issue/matter
issues/matters kind/sort little/small mainly/chiefly many/numerous maybe/perhaps need/require
place/spot problem/difficulty problems/difficulties provide/supply provides/supplies quickly/rapidly
quiet/silent really/truly reduce/lessen remember/recall said/stated seemed/appeared several/various
show/display simply/merely someone/somebody story/tale strange/odd students/pupils suddenly/abruptly
therefore/thus though/although tired/weary try/attempt understand/grasp unique/distinctive
use/employ usually/normally want/wish way/manner ways/means while/whilst
"""
_PAIR_OF = {word: tuple(pair.split("/")) for pair in _PAIRS.split() for word in pair.split("/")}
_WORD = re.compile(r"\w+")


def _slots(secret: bytes, text: str) -> Iterator[tuple[re.Match[str], str, bytes]]:
    """Each word that has a synonym, the one that the key prefers there, and that choice's hash."""
    previous = ""
    for word in _WORD.finditer(text):
        lower = word[0].lower()
        if pair := _PAIR_OF.get(lower):
            seed = hashlib.blake2b(f"{previous} {pair[0]}".encode(), key=secret).digest()
            yield word, pair[seed[0] & 1], seed
        previous = pair[0] if pair else lower


def mark(secret: bytes, text: str) -> str:
    for word, preferred, _ in reversed(list(_slots(secret, text))):
        cased = preferred.capitalize() if word[0][0].isupper() else preferred
        text = text[: word.start()] + cased + text[word.end() :]
    return text


def p_value(secret: bytes, text: str) -> float:
    agreements = {
        seed: word[0].lower() == preferred for word, preferred, seed in _slots(secret, text)
    }
    return float(bdtrc(sum(agreements.values()) - 1, len(agreements), 0.5))
