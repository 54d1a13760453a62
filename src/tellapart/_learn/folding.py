"""Unicode normalisation and case folding, and the table that lets a kernel do them a character at a time."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

# An entry holds the folded character's UTF-8 in its low 32 bits, then its length in 3 bits, then these flags.
# MARK is the lowest, so that its negative is a mask of the others.
LENGTH_SHIFT = 32
MARK, LETTER, ALONE, SPACE, NEEDS_CONTEXT, FILLED = (1 << bit for bit in range(40, 46))

# Soft hyphens, direction marks, word joiners and byte-order marks do not change what a text says.
INVISIBLE = "\u00ad\u200e\u200f\u2060\ufeff"
# Thai, Lao, Myanmar, Khmer, kana and Han put no space between words, so each character counts as one.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
)

# Filled as characters turn up. Threads that race here write the same values.
TABLE = np.zeros(0x110000, np.int64)


def fold(text: str) -> str:
    """Text in NFKC, with case folded."""
    for character in INVISIBLE:
        text = text.replace(character, "")
    text = unicodedata.normalize("NFKC", text)
    folded = text.casefold()
    return text if folded == text else unicodedata.normalize("NFKC", folded)


def fill(code_points: Iterable[int]) -> None:
    """Work out these characters' entries in `TABLE`."""
    for point in code_points:
        folded = fold(chr(point))
        simple = len(folded) == 1 and not _may_combine(folded)
        # Text with any other character goes through `fold` first, and is then taken as it stands.
        character = folded if simple else chr(point)
        spelled = character.encode(errors="surrogatepass")
        flags = _role(character) | FILLED | (0 if simple else NEEDS_CONTEXT)
        spelled = b" " if flags & SPACE else spelled
        TABLE[point] = int.from_bytes(spelled, "little") | len(spelled) << LENGTH_SHIFT | flags


def _may_combine(character: str) -> bool:
    category = unicodedata.category(character)
    jamo = "\u1100" <= character <= "\u11ff"
    return category[0] == "M" or jamo or (category[0] == "L" and "\uffff" < character < "\U00020000")


def _role(character: str) -> int:
    if character.isspace():
        return SPACE
    category = unicodedata.category(character)[0]
    if category == "M" or character in "\u200c\u200d":  # joiners are part of Persian and Indic spelling
        return MARK
    if category in "LN" or character == "_":
        return ALONE if _UNSPACED.match(character) else LETTER
    return 0


fill(range(128))
