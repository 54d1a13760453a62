"""What counts as a token in text and DNA, and where a long text can be cut without changing its tokens."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tellapart._base.errors import InputError
from tellapart._base.text import quoted, shown
from tellapart._learn.folding import INVISIBLE
from tellapart._learn.spans import NotABase, Spans, dna_spans, text_spans

BATCH = 1 << 18  # characters or items: small enough to stay in the cache, large enough to hide Python
LONGEST_UNBROKEN = 1 << 22

# A cut goes before a match. What follows it can neither continue a word nor combine with what precedes it.
_STANDS_ALONE = "\0-\xac\xc0-\u02af\u0391-\u0481\u0e01-\u0e2e\u3000-\u3029\u3041-\u3096\u4e00-\u9fff"
_CUTS = {
    "word": re.compile("[\\s!-/:-@、。，\u3041-\u3096\u4e00-\u9fff]"),
    "char": re.compile(f"(?<=[^\\s{INVISIBLE}])[{_STANDS_ALONE}]"),
    "dna": re.compile(".", re.DOTALL),
}


class TextTokens:
    """`kind` is "word", "char" or "dna"."""

    def __init__(self, kind: str, ngram: int) -> None:
        self.kind, self.ngram = kind, ngram

    def prepare(self, samples: Sequence[Any], *, learn: bool) -> Sequence[Any]:
        """The samples as `spans` takes them."""
        for kind in set(map(type, samples)):
            if not issubclass(kind, str):
                at = next(at for at, sample in enumerate(samples) if type(sample) is kind)
                raise InputError(
                    f"Sample {at} is of type {kind.__name__}, but {self.kind} tokens need strings: "
                    'for lists of symbols, use tokens="item".'
                )
        return list(map(str.strip, samples)) if self.kind == "char" else samples

    def spans(self, texts: Sequence[Any], names: Sequence[str] | None = None) -> Spans:
        """The tokens. `names` are for errors."""
        if self.kind != "dna":
            return text_spans(texts, self.ngram, words=self.kind == "word")
        try:
            return dna_spans(texts, self.ngram)
        except NotABase as error:
            which, at = error.args
            text, where = texts[which], shown(names[which]) if names else "A sequence"
            raise InputError(
                f"{where} holds {quoted(text[at])} (in {quoted(text[max(at - 10, 0) : at + 11])}), "
                'which is not a base: for proteins or text, use "char" tokens.'
            ) from None

    def spell(self, token: bytes) -> Any:
        return token.decode(errors="surrogatepass")

    def symbol_spans(self, symbols: Sequence[Any], *, learn: bool) -> Spans:
        """The tokens of symbols that are given by name, one text each."""
        return self.spans([str(symbol) for symbol in symbols])

    def fragments(self, sample: Any) -> Iterator[Any]:
        """A long sample in parts that have, between them, exactly its tokens."""
        return self.stream(sample[at : at + BATCH] for at in range(0, len(sample), BATCH))

    def stream(self, chunks: Iterable[str], name: str = "A sample") -> Iterator[str]:
        """Like `fragments`, for a text that arrives in chunks. There is at least one fragment."""
        rest, context, started = "", "", False
        for chunk in chunks:
            rest += chunk if started else chunk.lstrip()
            started = started or bool(rest)
            cut = _CUTS[self.kind].search(rest, max(len(rest) - 1000, 1))
            cut = cut or _CUTS[self.kind].search(rest, max(len(rest) - len(chunk), 1))
            if cut:
                fragment, rest = context + rest[: cut.start()], rest[cut.start() :]
                context = self._context(fragment)
                yield fragment
            elif len(rest) > LONGEST_UNBROKEN:
                raise InputError(
                    f"{name} runs for over {LONGEST_UNBROKEN:,} characters without a break between tokens: "
                    'if it is DNA, use "dna" tokens.'
                )
        yield context + rest.rstrip()

    def _context(self, text: str) -> str:
        """The last ngram - 1 words, characters or bases, with which the next fragment must start."""
        if self.ngram == 1:
            return ""
        size = 32 * self.ngram
        while True:
            tail, whole = text[-size:], size >= len(text)
            if self.kind == "dna":
                bases = "".join(tail.split())
                if whole or len(bases) >= self.ngram:
                    return bases[1 - self.ngram :]
            else:
                data, starts, ends, *_ = text_spans([tail], 1, words=self.kind == "word")
                if not len(starts) and whole:
                    return ""
                if whole or len(starts) > self.ngram + 4:  # the first few may have lost their beginning
                    return str(self.spell(data[starts[1 - self.ngram :][0] : ends[-1]].tobytes()))
            size *= 4
