"""The word tokens of the text metrics."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

from radscore.annotators.base import Annotator
from radscore.annotators.stems import stem
from radscore.inference.runtime import Runtime

_STOPS = frozenset(".,:;")
_ONLY_ALPHANUMERIC = bytes(
    byte if chr(byte) in "abcdefghijklmnopqrstuvwxyz0123456789" else 32 for byte in range(256)
)


@dataclass(frozen=True)
class Words13a(Annotator[list[str]]):
    """sacreBLEU's 13a tokens."""

    def annotate(self, texts: Sequence[str], runtime: Runtime) -> list[list[str]]:
        # Past the joining of hyphenated lines, no rule looks across white space. So the slow tokenizer need
        # see only each distinct word that has unusual punctuation in it.
        split = [text.rstrip().replace("<skipped>", "").replace("-\n", "").split() for text in texts]
        tokens_of = {word: _tokens_13a(word) for word in set(chain.from_iterable(split))}
        return [list(chain.from_iterable(map(tokens_of.__getitem__, words))) for words in split]


def _tokens_13a(word: str) -> list[str]:
    if word.isalnum() or word in _STOPS:
        return [word]
    if word[-1] in _STOPS and word[:-1].isalnum():
        return [word[:-1], word[-1]]
    # It must not remove a "<skipped>" that the first removal brought together.
    return _tokenizer_13a()(word.replace("<skipped>", "< skipped>")).split()


@cache
def _tokenizer_13a() -> Callable[[str], str]:
    from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

    return Tokenizer13a()


@dataclass(frozen=True)
class RougeWords(Annotator[list[str]]):
    """rouge-score's tokens: runs of a-z and 0-9 in the lower-cased text."""

    stem: bool = False

    def annotate(self, texts: Sequence[str], runtime: Runtime) -> list[list[str]]:
        split = [text.lower().encode().translate(_ONLY_ALPHANUMERIC).decode().split() for text in texts]
        if not self.stem:
            return split
        stem_of = {word: stem(word) if len(word) > 3 else word for word in set(chain.from_iterable(split))}
        return [[stem_of[word] for word in words] for words in split]
