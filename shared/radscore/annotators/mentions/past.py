"""Leaving out what a sentence says only of an earlier study or of the past."""

from radscore.annotators.findings import BLANK
from radscore.annotators.mentions.roles import COMPARED, DATED, DEVICES, FINDING, FORMER, REMOVED, STOP, Cue
from radscore.annotators.mentions.statements import Statement
from radscore.annotators.mentions.vocabulary import Vocabulary

# What was broken, scarred or placed last month still shows.
_LASTING = ("Fracture", "Pleural Other", DEVICES)
_FORMER_REACH = 4  # tokens from "previous" to its noun, across a place


def forget_the_past(
    statements: list[Statement], times: list[Cue], words: list[str], vocabulary: Vocabulary
) -> None:
    """Blanks what is dated and in the past tense, or is called "previous", unless it is updated."""
    dates = {first for _, value, first, _ in times if value == DATED}
    formers = {first for _, value, first, _ in times if value == FORMER}
    comparisons = {first for _, value, first, _ in times if value == COMPARED}
    dated = past = False  # each carries on through a clause
    for statement in statements:
        places = range(statement.start, statement.stop)
        own_words = words[statement.start : statement.stop]
        is_current = not (vocabulary.present_words.isdisjoint(own_words) and comparisons.isdisjoint(places))
        if statement.joint == STOP or is_current:
            dated = past = False
        if is_current:
            continue
        dated = dated or not dates.isdisjoint(places)
        past = past or not vocabulary.past_words.isdisjoint(own_words)
        if _is_event(statement, dates, words, vocabulary):
            past = False
        if statement.change or statement.closes is not None or statement.finding in _LASTING:
            continue
        if (dated and past) or _is_former(statement, formers):
            statement.state = BLANK


def _is_event(statement: Statement, dates: set[int], words: list[str], vocabulary: Vocabulary) -> bool:
    """As "the tube was removed yesterday" is. What follows it tells how things stand now."""
    if statement.finding not in (None, DEVICES):
        return False
    date = max(dates.intersection(range(statement.start, statement.stop)), default=statement.start)
    return statement.closes == REMOVED or not vocabulary.past_words.isdisjoint(words[statement.start : date])


def _is_former(statement: Statement, formers: set[int]) -> bool:
    """As "previous left basal pneumonia" is. What is graded or has a verb is being described now."""
    if statement.kind != FINDING or statement.verb or statement.severity:
        return False
    reach = _FORMER_REACH if statement.side else 1
    return not formers.isdisjoint(range(max(statement.start, statement.first - reach), statement.first))
