"""Sentence splitting that follows medspaCy's PyRuSH, slips included.

RaTEScore's published values rest on PyRuSH, which needs spaCy and, before Python 3.12, NumPy 1. Unlike
NLTK, it keeps a list number with its item, ends a sentence at most line breaks and after "e.g.", and
leaves lower-cased text with spaced stops ("clear . no edema .") in one piece.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from radscore.annotators.entities.boundaries import is_wide_break, possible_beginnings, possible_ends

_SHORTEST = 3
_LONGEST_SCRAP = 5
_WORDS = re.compile(r'\s*(\S.*(?:[^\W_]|[.!?)\]"]))?', re.DOTALL)


def clinical_sentences(text: str) -> list[str]:
    """As in RaTEScore, without those of under three characters."""
    text = text.replace("\r\n", "\n").strip()
    parts = []
    for (start, end), (following, _) in pairwise([(0, 0), *_marked(text), (len(text), 0)]):
        # Unmarked words are a sentence too or, if few, join the one before. Punctuation after them does not.
        between = _WORDS.match(text, end, following)
        assert between
        last_word = max(between.end(1), end)
        if len(between[1] or "") > _LONGEST_SCRAP:
            parts += [text[start:end], text[end:last_word]]
        else:
            parts.append(text[start:last_word])
        parts += text[last_word:following].split("\n", 1)
    return [sentence for part in parts if len(sentence := part.strip()) >= _SHORTEST]


def _marked(text: str) -> Iterator[tuple[int, int]]:
    """Each runs from a possible beginning to the last possible end before the next sentence's."""
    ends = possible_ends(text)
    start, done = None, 0
    for beginning, following in pairwise([*possible_beginnings(text), len(text)]):
        if beginning < done:
            continue
        start = beginning if start is None else start
        first, last = bisect_right(ends, start), bisect_right(ends, following) - 1
        if last < first:
            continue
        if last == first + 1 and is_wide_break(text, ends[last], following):
            last = first  # the rest is left unmarked, and so becomes a sentence
        elif last > first and last == len(ends) - 2:
            last += 1  # PyRuSH then takes the text's last end unchecked
        yield start, ends[last]
        start, done = None, ends[last]
    if start is not None and len(text) - start > _LONGEST_SCRAP:
        start = len(text[:start].rstrip("*"))
        yield start, start  # nothing ends it, so it is left unmarked
