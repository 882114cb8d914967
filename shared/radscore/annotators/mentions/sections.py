"""Choosing the sentences to read: those that report on the image, each with any that refers back to it."""

from radscore.annotators.findings import ABSENT
from radscore.annotators.mentions.roles import (
    AFTER,
    ASIDE,
    BODY,
    CHANGE,
    END,
    HEADING,
    HISTORY,
    JOINT,
    ORGAN,
    OTHER,
    REMOVED,
    RESOLVED,
    STOP,
    VERDICT,
    Cue,
)
from radscore.annotators.mentions.tokens import Tokens
from radscore.annotators.mentions.vocabulary import Vocabulary


def reporting_sentences(cues: list[Cue], tokens: Tokens) -> list[list[Cue]]:
    """The cues of each sentence, closed by an END.

    The first sentence under a history or aside heading is left out. Those after it may be the report itself,
    with no heading of its own, so they go only when what follows shows that they were not.
    """
    sentences: list[list[Cue]] = []
    sentence: list[Cue] = []
    section = None  # HISTORY or ASIDE, while the last heading was one
    opening = doubtful = 0  # that section's first token, and where its later sentences begin
    skipping = False
    size = len(tokens.words)
    for cue in [*cues, (END, None, size, size)]:
        kind, value, first, last = cue
        if kind not in (END, HEADING):
            sentence.append(cue)
            continue
        if sentence and not skipping:
            sentences.append([*sentence, (END, None, first, first)])
        sentence = []
        if kind == HEADING and section is not None and value == BODY:
            del sentences[doubtful:]
        elif section == HISTORY and (kind == HEADING or (opening < last < size and last in tokens.lines)):
            if not any(map(_judges_an_organ, sentences[doubtful:])):
                del sentences[doubtful:]
            section = ASIDE
        if kind == HEADING:
            skipping = value in (HISTORY, ASIDE)
            section, opening, doubtful = value if skipping else None, last, len(sentences)
        elif first > opening:
            skipping = False
    return sentences


def _judges_an_organ(sentence: list[Cue]) -> bool:
    return {ORGAN, VERDICT} <= {kind for kind, *_ in sentence}


def with_references(sentences: list[list[Cue]], words: list[str], vocabulary: Vocabulary) -> list[list[Cue]]:
    """Makes "This has resolved" a clause of the sentence before it."""
    joined = sentences[:1]
    for sentence in sentences[1:]:
        stop = joined[-1][-1][2]
        start = stop + (words[stop : stop + 1] == ["."])
        if not vocabulary.pronouns.isdisjoint(words[start : start + 1]) and _updates(
            sentence, start, words, vocabulary
        ):
            joined[-1][-1:] = [(JOINT, STOP, stop, start), *sentence]
        else:
            joined.append(sentence)
    return joined


def _updates(sentence: list[Cue], start: int, words: list[str], vocabulary: Vocabulary) -> bool:
    """Whether it tells of a change, or of an absence today, before it names anything."""
    for kind, value, first, _ in sentence:
        if kind <= OTHER:
            break
        if kind == CHANGE or (kind == AFTER and value in (RESOLVED, REMOVED)):
            return True
        if (kind, value) == (AFTER, ABSENT):
            return vocabulary.past_words.isdisjoint(words[start:first])
    return False
