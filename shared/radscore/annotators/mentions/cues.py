"""Finding the vocabulary's phrases in a text, and what its layout adds: headings, items and line ends."""

import re
from collections.abc import Iterable, Iterator

from radscore.annotators.findings import ABSENT
from radscore.annotators.mentions.roles import (
    AFTER,
    AND,
    ASIDE,
    BEFORE,
    COLON,
    COMMA,
    EITHER,
    END,
    FINDING,
    HEADING,
    HISTORY,
    JOINT,
    OR,
    ORGAN,
    OTHER,
    VERB,
    VERDICT,
    Cue,
    Role,
)
from radscore.annotators.mentions.tokens import LINE_BREAK, Tokens
from radscore.annotators.mentions.vocabulary import MEANING, Vocabulary

_ITEM_START = re.compile(r"[-*#>]|[A-Za-z][A-Za-z /]{0,30}:")
_BULLET = re.compile(r"[-*•] |\d\d?[.)] ")
_CAPITALISED = re.compile(r"[A-Z][a-z]")
_LEAD_REACH = 4  # tokens from a trigger to its list
# After one of these words, a line is wrapped and a heading's word is only a word.
_UNFINISHED = frozenset((",", "or", "and", "of", "the", "this", "for", "in", "to", "prior"))


def find_cues(text: str, tokens: Tokens, vocabulary: Vocabulary) -> list[Cue]:
    # No phrase runs across the start of a paragraph or of a list's item.
    items = [line for line in sorted(tokens.lines) if _starts_item(line, text, tokens)]
    words = list(map(vocabulary.spellings.get, tokens.words, tokens.words))
    cues: list[Cue] = []
    for start, stop in zip([0, *items], [*items, len(tokens.words)], strict=True):
        if cues and cues[-1][:2] != (JOINT, COLON):
            cues.append((END, None, start, start))
        cues += _phrases(words, start, stop, vocabulary)
    if not tokens.lines:
        return list(_with_labels(cues, text, tokens))
    return _with_lead_ins(_with_labels(_with_line_ends(cues, text, tokens), text, tokens), text, tokens)


def _phrases(words: list[str], start: int, stop: int, vocabulary: Vocabulary) -> Iterator[Cue]:
    """The longest phrase at each place, left to right."""
    tree, taken = vocabulary.tree, start
    for first in range(start, stop):
        if first < taken or (node := tree.get(words[first])) is None:
            continue
        roles, last = node.get(MEANING), first + 1
        ahead = last
        while ahead < stop and (node := node.get(words[ahead])) is not None:
            ahead += 1
            if MEANING in node:
                roles, last = node[MEANING], ahead
        if roles is not None:
            taken = last
            for kind, value in roles:
                yield kind, value, first, last


def _starts_item(line: int, text: str, tokens: Tokens) -> bool:
    _, *blank_lines, indent = LINE_BREAK.split(tokens.gaps[line])
    if blank_lines or tokens.words[line - 1] in _UNFINISHED:
        return bool(blank_lines)
    return bool(_ITEM_START.match(text, tokens.edges[2 * line] - len(indent.lstrip())))


def _with_line_ends(cues: list[Cue], text: str, tokens: Tokens) -> Iterator[Cue]:
    upcoming = sorted(tokens.lines, reverse=True)
    for before, after in zip([None, *cues], cues, strict=False):
        while upcoming and upcoming[-1] <= after[2]:
            line = upcoming.pop()
            if before and before[3] <= line and _ends_sentence(line, before, after, text, tokens):
                yield END, None, line, line
        yield after


def _ends_sentence(line: int, before: Cue, after: Cue, text: str, tokens: Tokens) -> bool:
    """A line break does, unless the line looks wrapped."""
    if tokens.words[line - 1] in _UNFINISHED:
        return False
    ending = before[0] if before[3] == line else None
    if _CAPITALISED.match(text, tokens.edges[2 * line]):
        return ending not in (JOINT, BEFORE) or tokens.words[line - 2] == ":"
    kind, value, first, _ = after
    if first == line and (kind in (VERB, AFTER) or (kind == JOINT and value in (COMMA, AND, OR))):
        return False
    if ending == VERB:
        return kind <= OTHER
    return ending in (FINDING, OTHER, AFTER) or (ending == VERDICT and kind != ORGAN)


def _with_labels(cues: Iterable[Cue], text: str, tokens: Tokens) -> Iterator[Cue]:
    """Keeps the real headings, parts run-on labels ("heart: normal lungs: clear") and marks asides."""
    labelled = False  # whether the sentence has had a colon
    heading_end = 0
    for cue in cues:
        kind, value, first, last = cue
        if kind == HEADING:
            if _is_heading(first, last, text, tokens):
                heading_end, labelled = last + (tokens.words[last : last + 1] == [":"]), False
                yield kind, value, first, heading_end
        elif kind <= OTHER:
            if labelled and tokens.words[last : last + 1] == [":"]:
                yield END, None, first, first
            yield cue
            if "(-)" in tokens.gaps[last]:
                yield AFTER, ABSENT, last, last
            if "(+)" in tokens.gaps[last] or "(-)" in tokens.gaps[last]:
                yield END, None, last, last
            elif " - " in tokens.gaps[last] or "(" in tokens.gaps[last]:
                yield JOINT, COMMA, last, last
        elif first >= heading_end:
            labelled = kind != END and (labelled or (kind, value) == (JOINT, COLON))
            yield cue


def _is_heading(first: int, last: int, text: str, tokens: Tokens) -> bool:
    if last == len(tokens.words):
        return False
    starts_line = first == 0 or first in tokens.lines
    if tokens.words[last] == ":":
        return starts_line or tokens.words[first - 1] not in _UNFINISHED
    if starts_line and (last in tokens.lines or "- " in tokens.gaps[last]):
        return True
    start, stop = tokens.edges[2 * first], tokens.edges[2 * last]
    return text[start:stop].isupper() and bool(_CAPITALISED.match(text, stop))


def _with_lead_ins(cues: Iterable[Cue], text: str, tokens: Tokens) -> list[Cue]:
    """Repeats what introduces a bulleted list, such as "There is no:" or "History:", at each of its items."""
    upcoming = sorted(tokens.lines, reverse=True)
    result: list[Cue] = []
    lead: Role | None = None
    depth, is_due = 0, False
    for cue in cues:
        while upcoming and upcoming[-1] <= cue[2]:
            line = upcoming.pop()
            _, *blank_lines, gap = LINE_BREAK.split(tokens.gaps[line])
            indent = len(gap) - len(gap.lstrip())
            is_due = bool(_BULLET.match(text, tokens.edges[2 * line] - len(gap) + indent))
            if is_due and (opener := _lead_in(result[-3:], line, tokens.words)):
                lead, depth = opener, indent
            elif not is_due or blank_lines or indent < depth:
                lead = None
        if cue[0] == HEADING:
            lead = None
        if lead and is_due and cue[0] != END:
            is_due = False
            result.append((*lead, cue[2], cue[2]))
        result.append(cue)
    return result


def _lead_in(latest: list[Cue], line: int, words: list[str]) -> Role | None:
    """The heading or trigger that ends the line before."""
    for kind, value, _, last in latest:
        if kind == HEADING and value in (HISTORY, ASIDE) and last == line:
            return kind, value
        if kind not in (BEFORE, EITHER) or words[line - 1] != ":" or line - last > _LEAD_REACH:
            continue
        # "No evidence of:" denies its list, but "No comparison available:" does not.
        if value != ABSENT or last == line - 1 or words[line - 2] in _UNFINISHED:
            return BEFORE, value
    return None
