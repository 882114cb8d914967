"""The CheXpert findings of a chest X-ray report, read by rules: no weights and no torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from radscore.annotators.base import Annotator
from radscore.annotators.findings import (
    ABSENT,
    BLANK,
    FINDINGS,
    PRESENT,
    STATE_NAMES,
    UNCERTAIN,
    states_by_name,
)
from radscore.annotators.mentions.cues import find_cues
from radscore.annotators.mentions.past import forget_the_past
from radscore.annotators.mentions.roles import (
    ALL_CLEAR,
    DEVICES,
    ORGAN,
    OTHER,
    REMOVED,
    RESOLVED,
    SIZED,
    TIME,
    VERDICT,
    Cue,
)
from radscore.annotators.mentions.scope import settle
from radscore.annotators.mentions.sections import reporting_sentences, with_references
from radscore.annotators.mentions.statements import Statement, read_statements
from radscore.annotators.mentions.tokens import tokenize
from radscore.annotators.mentions.vocabulary import Vocabulary, compile_vocabulary
from radscore.inference.runtime import Runtime

# In the signature. Raise it with any change to the code that moves a label.
RULES = 3

_COLUMNS = {finding: column for column, finding in enumerate(FINDINGS)}
_BY_STRENGTH = (BLANK, ABSENT, UNCERTAIN, PRESENT)
_PATHOLOGIES = slice(_COLUMNS[DEVICES])


class Mention(NamedTuple):
    """One place that names a finding. Spans can overlap, and No Finding has none."""

    finding: str
    state: int
    start: int  # offsets into the original text
    end: int
    side: str | None  # left, right or bilateral
    severity: str | None  # mild, moderate or severe
    change: str | None  # new, worse, better, stable or resolved


class Reading(NamedTuple):
    states: tuple[int, ...]  # in the order of FINDINGS
    mentions: tuple[Mention, ...]

    def to_dict(self) -> dict[str, Any]:
        spans = [{**mention._asdict(), "state": STATE_NAMES[mention.state]} for mention in self.mentions]
        return {"labels": states_by_name(self.states), "spans": spans}


@dataclass(frozen=True, kw_only=True)
class FindingsLabeler(Annotator[Reading]):
    extension: str = field(default="", repr=False)  # the content of a user's vocabulary file

    def settings(self, runtime: Runtime) -> dict[str, object]:
        return {"rules": RULES, "vocabulary": compile_vocabulary(self.extension).fingerprint}

    def annotate(self, texts: Sequence[str], runtime: Runtime) -> list[Reading]:
        vocabulary = compile_vocabulary(self.extension)
        return [read(text, vocabulary) for text in texts]


def read(text: str, vocabulary: Vocabulary) -> Reading:
    tokens = tokenize(text)
    sentences = reporting_sentences(find_cues(text, tokens, vocabulary), tokens)
    statements = [
        statement
        for cues in with_references(sentences, tokens.words, vocabulary)
        for statement in _read_sentence(cues, tokens.words, vocabulary)
        if statement.finding and statement.state != BLANK
    ]
    mentions = [_mention(statement, tokens.edges) for statement in _without_denied_signs(statements)]
    states = [BLANK] * len(FINDINGS)
    for mention in mentions:
        column = _COLUMNS[mention.finding]
        states[column] = max(states[column], mention.state, key=_BY_STRENGTH.index)

    signs = [statement.state for statement in statements if statement.is_sign]  # the denied ones too
    is_healthy = {PRESENT, UNCERTAIN}.isdisjoint([*states[_PATHOLOGIES], *signs])
    if is_healthy and _describes_a_chest(sentences, bool(mentions), tokens.words, vocabulary):
        states[_COLUMNS["No Finding"]] = PRESENT
    return Reading(tuple(states), tuple(mentions))


def _read_sentence(cues: list[Cue], words: list[str], vocabulary: Vocabulary) -> list[Statement]:
    times = [cue for cue in cues if cue[0] == TIME]
    others = [cue for cue in cues if cue[0] != TIME] if times else cues
    statements = read_statements(others, cues[0][2], words, vocabulary)
    settle(statements)
    if times:
        forget_the_past(statements, times, words, vocabulary)
    return statements


def _without_denied_signs(statements: list[Statement]) -> list[Statement]:
    """Congestion is Edema, but not in a report that denies edema by name."""
    denied = {
        statement.finding
        for statement in statements
        if statement.state in (ABSENT, RESOLVED)
        and not (statement.is_sign or statement.kind == ORGAN or statement.side or statement.change)
    }
    return [
        s for s in statements if not (s.is_sign and s.state in (PRESENT, UNCERTAIN) and s.finding in denied)
    ]


def _mention(statement: Statement, edges: list[int]) -> Mention:
    finding, first, last, state = str(statement.finding), statement.first, statement.last, statement.state
    if statement.kind == ORGAN and statement.verdict:
        first, last = min(first, statement.verdict[2]), max(last, statement.verdict[3])
    side = None if finding in SIZED else statement.side
    severity, change = None if finding == DEVICES else statement.severity, statement.change
    if state in (RESOLVED, REMOVED):
        state, severity, change = ABSENT, None, "resolved"
    elif state == ABSENT:
        severity = change = None
    return Mention(finding, state, edges[2 * first], edges[2 * last - 1], side, severity, change)


def _describes_a_chest(
    sentences: list[list[Cue]], has_mentions: bool, words: list[str], vocabulary: Vocabulary
) -> bool:
    """Keeps No Finding from an empty text, a refusal or a report on a knee."""
    says_enough = has_mentions or any(_is_all_clear(cues, words) for cues in sentences)
    if vocabulary.chest_words.isdisjoint(words):
        return says_enough and vocabulary.non_chest_words.isdisjoint(words)
    return says_enough or any(cue[0] in (OTHER, VERDICT) for cues in sentences for cue in cues)


def _is_all_clear(cues: list[Cue], words: list[str]) -> bool:
    """A sentence such as "No acute findings", or just "Normal"."""
    kind, value, first, last = cues[-2]
    alone = (first == 0 or not words[first - 1].isalpha()) and last == cues[-1][2]
    return (alone and (kind, value) == (VERDICT, ABSENT)) or any(cue[0] == ALL_CLEAR for cue in cues)
