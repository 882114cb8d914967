"""Reading vocabulary files into a tree of phrases. docs/findings.md describes their format."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, product
from math import prod
from pathlib import Path
from typing import Any

from radscore.annotators.findings import FINDINGS, UNCERTAIN
from radscore.annotators.mentions.roles import (
    AFTER,
    COLON,
    COMMA,
    DEVICES,
    END,
    JOINT,
    ROLES,
    STOP,
    WORD_LISTS,
    Role,
)
from radscore.annotators.mentions.spelling import misspellings
from radscore.annotators.mentions.tokens import QUESTION, tokenize
from radscore.errors import OptionError

MAX_BYTES = 1_000_000
MAX_PHRASES = 100_000
MAX_PHRASE_WORDS = 12
MAX_PHRASE_CHARACTERS = 200
MEANING = ""  # in a node of the tree, the key of the roles of the phrase that ends there
# The names in a section's heading, and one of its phrases, as words with a space between them.
Entry = tuple[tuple[str, ...], str]

_IGNORE = "ignore"
# Not devices: a thoracotomy is no thoracostomy.
_SPELT_LOOSELY = frozenset(FINDINGS) - {DEVICES}
_CHOICE = re.compile(r"\(([^()]*)\)")
_PUNCTUATION: dict[str, tuple[Role, ...]] = {
    ",": ((JOINT, COMMA),),
    ":": ((JOINT, COLON),),
    ";": ((JOINT, STOP),),
    "|": ((JOINT, COLON),),
    QUESTION: ((AFTER, UNCERTAIN), (END, None)),
    **dict.fromkeys([".", "!", *(f"{digit})" for digit in range(10))], ((END, None),)),
}


@dataclass(frozen=True, eq=False)
class Vocabulary:
    fingerprint: str  # of the meanings, so comments and layout do not move it
    tree: dict[str, Any]  # from a word to the node of the words that can follow it
    spellings: dict[str, str]  # from a misspelt word to the right one
    # In the order of WORD_LISTS.
    prepositions: frozenset[str]
    fillers: frozenset[str]
    pronouns: frozenset[str]
    past_words: frozenset[str]
    present_words: frozenset[str]
    chest_words: frozenset[str]
    non_chest_words: frozenset[str]


def read_extension(path: str) -> str:
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise OptionError(f"The vocabulary {path} is larger than {MAX_BYTES:,} bytes.")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise OptionError(f"Cannot read the vocabulary {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        pass  # raised below, so that the file's bytes are not chained to the error
    raise OptionError(f"The vocabulary {path} is not UTF-8 text.")


@lru_cache(maxsize=4)
def compile_vocabulary(extension: str = "") -> Vocabulary:
    """The built-in vocabulary, then the extension. A phrase keeps the last meaning that it is given."""
    phrases: dict[str, tuple[str, ...]] = {}
    lists: dict[str, set[str]] = {name: set() for name in WORD_LISTS}
    built_in = built_in_entries()
    for names, phrase in chain(built_in, entries(extension)):
        if names[0] in lists:
            lists[names[0]].add(phrase)
        else:
            phrases[phrase] = names

    tree: dict[str, Any] = {mark: {MEANING: roles} for mark, roles in _PUNCTUATION.items()}
    meanings = {names: tuple(ROLES[n] for n in names if n != _IGNORE) for names in set(phrases.values())}
    for phrase, names in phrases.items():
        node = tree
        for word in phrase.split():
            node = node.setdefault(word, {})
        node[MEANING] = meanings[names]
    content = repr([sorted(phrases.items()), *map(sorted, lists.values())])
    fingerprint = hashlib.sha256(content.encode()).hexdigest()[:12]
    known = set(" ".join(phrases).split())
    spellings = {
        slip: phrase
        for names, phrase in built_in
        if names[0] in _SPELT_LOOSELY and " " not in phrase
        for slip in misspellings(phrase)
        if slip not in known
    }
    return Vocabulary(fingerprint, tree, spellings, *map(frozenset, lists.values()))


def built_in_entries() -> list[Entry]:
    files = (Path(__file__).with_name(name) for name in ("vocabulary.txt", "grammar.txt"))
    return [entry for file in files for entry in entries(file.read_text(encoding="utf-8"))]


def entries(source: str) -> Iterator[Entry]:
    names: tuple[str, ...] = ()
    count = 0
    for number, whole_line in enumerate(source.splitlines(), start=1):
        line, place = whole_line.partition("#")[0].strip(), f"Line {number} of the vocabulary"
        if line.startswith("[") and line.endswith("]"):
            names = _section(line[1:-1], place)
            continue
        if line and not names:
            raise OptionError(f"{place} comes before any heading, such as [Pneumonia].")
        for pattern in filter(str.strip, line.split(",")):
            choices = _choices(pattern, place)
            count += prod(map(len, choices))
            if count > MAX_PHRASES:
                raise OptionError(f"{place} takes it past {MAX_PHRASES:,} phrases.")
            for parts in product(*choices):
                phrase = "".join(parts)
                # Most phrases are plain already, and tokenizing them all would delay every start.
                plain = phrase.isascii() and phrase.replace(" ", "").isalpha()
                words = phrase.lower().split() if plain else tokenize(phrase).words
                if not 0 < len(words) <= MAX_PHRASE_WORDS or len(phrase) > MAX_PHRASE_CHARACTERS:
                    raise OptionError(
                        f"{place} needs phrases of 1 to {MAX_PHRASE_WORDS} words and at most "
                        f"{MAX_PHRASE_CHARACTERS} characters."
                    )
                if len(words) > 1 and names[0] in WORD_LISTS:
                    raise OptionError(f"{place} has a phrase, but [{names[0]}] takes single words.")
                yield names, " ".join(words)


def _section(heading: str, place: str) -> tuple[str, ...]:
    known = {name.casefold(): name for name in (*ROLES, *WORD_LISTS, _IGNORE)}
    names = []
    for name in map(str.strip, heading.split("+")):
        if name.casefold() not in known:
            # It is not quoted, in case the file is one of reports.
            raise OptionError(f"{place} has an unknown heading. Choose from: {', '.join(known.values())}.")
        names.append(known[name.casefold()])
    if len(set(names)) < len(names) or (len(names) > 1 and not all(name in ROLES for name in names)):
        raise OptionError(f"{place} joins headings that cannot be joined.")
    return tuple(names)


def _choices(pattern: str, place: str) -> list[list[str]]:
    """`a (b|c)` as [["a "], ["b", "c"], [""]]."""
    parts = _CHOICE.split(pattern)
    if any(mark in fixed for fixed in parts[::2] for mark in "()|[]"):
        raise OptionError(f"{place} has a stray bracket or bar. Write choices as (one|other), unnested.")
    return [part.split("|") for part in parts]
