"""The slips that typing and dictation make in long words."""

from collections.abc import Iterator

# Shorter words lie too close to others: "mass" and "mess", "nodule" and "module".
_MIN_LETTERS = 8
_VOWELS = "aeiouy"


def misspellings(word: str) -> Iterator[str]:
    """With one letter after the first dropped, doubled or swapped with the next, or one vowel for another."""
    if len(word) < _MIN_LETTERS:
        return
    for place in range(1, len(word)):
        start, letter, rest = word[:place], word[place], word[place + 1 :]
        yield start + rest
        yield start + 2 * letter + rest
        yield start + rest[:1] + letter + rest[1:]
        if letter in _VOWELS:
            yield from (start + vowel + rest for vowel in _VOWELS)
