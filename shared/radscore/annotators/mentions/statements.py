"""Cutting a sentence's cues into statements, each about one thing at most."""

from dataclasses import dataclass

from radscore.annotators.findings import ABSENT, BLANK, PRESENT, UNCERTAIN
from radscore.annotators.mentions.roles import (
    AFFIRM,
    AFTER,
    AND,
    BEFORE,
    CHANGE,
    COLON,
    COMMA,
    EITHER,
    END,
    FINDING,
    JOINT,
    NO_CHANGE,
    OR,
    ORGAN,
    OTHER,
    RESOLVED,
    SEVERITIES,
    SEVERITY,
    SIDE,
    SIGN,
    SINGULAR,
    STOP,
    TOUCHING,
    VERB,
    VERDICT,
    Cue,
)
from radscore.annotators.mentions.vocabulary import Vocabulary

# Tokens from a preposition to its noun, and from an adjective to its noun.
_PLACE_REACH = 4
_ADJECTIVE_REACH = 2
_CUE_REACH = 6  # cues from a trigger to its head


@dataclass(slots=True)
class Statement:
    joint: int  # how it hangs on the one before
    start: int
    stop: int = 0
    kind: int | None = None  # of its head
    finding: str | None = None
    first: int = 0  # the head's tokens
    last: int = 0
    opens: int | None = None  # what a trigger before the head makes of it
    closes: int | None = None  # and one after it
    verdict: Cue | None = None  # on an organ: enlarged, borderline or normal
    verb: int = 0
    affirmed: bool = False
    is_sign: bool = False  # the head only implies its finding
    denies_change: bool = False  # so that an "or" after it makes a list, and no doubt
    side: str | None = None
    severity: str | None = None
    change: str | None = None
    change_follows: bool = False
    state: int = PRESENT

    def repeat_head(self, other: "Statement") -> None:
        self.kind, self.finding, self.first, self.last = other.kind, other.finding, other.first, other.last
        self.joint = STOP

    def add_details(self, side: str | None, severity: str | None, change: str | None) -> None:
        if side:
            self.side = side if self.side in (None, side) else "bilateral"
        if severity:
            self.severity = max(severity, self.severity or severity, key=SEVERITIES.index)
        if change and self.change in (None, "stable"):  # "persists but is smaller" is better
            self.change = change


def read_statements(cues: list[Cue], start: int, words: list[str], vocabulary: Vocabulary) -> list[Statement]:
    """`cues` end with an END, and `start` is their sentence's first token that matters."""
    statements: list[Statement] = []
    current = Statement(STOP, start)
    details: list[Cue] = []  # held back, since the last of them may belong to the next head

    def start_next(joint: int, stop: int, start: int) -> Statement:
        current.stop = stop
        if details:
            _take_details(current, details)
        statements.append(current)
        return Statement(joint, start)

    for place, cue in enumerate(cues):
        kind, value, first, last = cue
        if kind <= OTHER:
            if current.kind is not None:
                touches = first - current.last <= 1 and not (details and details[-1][2] >= current.last)
                if touches and kind == FINDING == current.kind and value == current.finding:
                    current.last, current.is_sign = last, False  # "pacemaker leads"
                    continue
                if kind != FINDING and _names_a_place(first, current, words, vocabulary):
                    continue
                if not (touches and current.kind == ORGAN):  # "mediastinal drain" is about the drain
                    moved = _leading_details(details, cue, current, words, vocabulary)
                    current = start_next(TOUCHING, first, first)
                    details += moved
            current.kind, current.finding, current.first, current.last = kind, value, first, last
        elif kind <= VERDICT:
            details.append(cue)
        elif kind == JOINT:
            current = start_next(value, first, last)
        elif kind == END:
            start_next(STOP, first, last)
        elif kind == VERB:
            current.verb = current.verb or value
        elif kind == NO_CHANGE:
            current.denies_change = current.kind is None
        elif kind == SIGN:
            current.is_sign = True
        elif kind == AFFIRM:
            current.affirmed = True
        elif kind in (BEFORE, AFTER, EITHER):
            if _looks_back(cues, place, current, words, vocabulary):
                current.closes = value if current.closes is None else current.closes
                continue
            if current.kind is not None:
                current = start_next(TOUCHING, first, first)
            if current.opens is None or value == BLANK or (value != UNCERTAIN and current.opens == UNCERTAIN):
                current.opens = value
    return _without_loose_ends(statements, cues, words, vocabulary) if len(statements) > 1 else statements


def _looks_back(
    cues: list[Cue], place: int, current: Statement, words: list[str], vocabulary: Vocabulary
) -> bool:
    """Whether the trigger at `place` is about what came before it."""
    kind, value, first, last = cues[place]
    if kind == AFTER:
        return current.kind is not None or not _head_follows(cues, place)
    next_kind, joint, next_first, _ = cues[place + 1]
    ends = next_first == last and (next_kind == END or (next_kind == JOINT and joint in (COMMA, STOP, AND)))
    if kind == BEFORE:  # "Effusion: no", "pneumonia is difficult to exclude"
        is_whole = last - first > 2 and words[last - 1] not in vocabulary.prepositions
        return ends and (words[first] in ("no", "nil") or (value == UNCERTAIN and is_whole))
    placed = bool(current.verb) and not vocabulary.prepositions.isdisjoint(words[last : last + 1])
    return ends or (placed and not _head_follows(cues, place))


def _head_follows(cues: list[Cue], place: int) -> bool:
    for kind, value, *_ in cues[place + 1 : place + _CUE_REACH]:
        if kind not in (SIDE, SEVERITY, CHANGE, VERDICT, AFFIRM) and (kind, value) != (JOINT, TOUCHING):
            return kind == FINDING
    return False


def _names_a_place(first: int, current: Statement, words: list[str], vocabulary: Vocabulary) -> bool:
    """As the heart does in "an opacity behind the heart"."""
    return not vocabulary.prepositions.isdisjoint(words[max(current.last, first - _PLACE_REACH) : first])


def _leading_details(
    details: list[Cue], head: Cue, current: Statement, words: list[str], vocabulary: Vocabulary
) -> list[Cue]:
    """Takes from `details` those that lead up to a second head, as in "left effusion right pneumothorax"."""
    moved: list[Cue] = []
    edge = head[2]
    while details:
        kind, _, first, last = details[-1]
        keeps_verdict = (
            kind == VERDICT and current.kind == ORGAN and (len(details) < 2 or details[-2][2] != first)
        )
        if first < current.last or edge - last > _ADJECTIVE_REACH or keeps_verdict:
            break
        placed = not vocabulary.prepositions.isdisjoint(words[max(current.last, first - 2) : first])
        if kind == SIDE and placed and current.kind == FINDING:
            break
        moved.append(details.pop())
        edge = first
    return moved[::-1]


def _take_details(statement: Statement, details: list[Cue]) -> None:
    for place, cue in enumerate(details):
        kind, value, first, last = cue
        if kind == VERDICT:
            statement.verdict = _joined_verdict(statement.verdict, cue)
        elif kind == SIDE:
            statement.add_details(value, None, None)
        elif kind == CHANGE:
            statement.add_details(None, None, value)
            statement.change_follows = first >= statement.last
        elif (
            statement.kind != ORGAN
            or last - first > 1
            or place + 1 == len(details)
            or details[place + 1][2] != first
        ):
            statement.add_details(None, value, None)  # "large" grades an effusion, but not a heart
    details.clear()


def _joined_verdict(earlier: Cue | None, later: Cue) -> Cue:
    if earlier is None:
        return later
    # "Borderline enlarged" is borderline, and "normal to mildly enlarged" too.
    state = earlier[1] if earlier[1] == later[1] else UNCERTAIN
    return VERDICT, state, earlier[2], later[3]


def _without_loose_ends(
    statements: list[Statement], cues: list[Cue], words: list[str], vocabulary: Vocabulary
) -> list[Statement]:
    """Gives what a statement without a head says to the head that it is about."""
    starts = {cue[2] for cue in cues}
    after_sides = starts.intersection(cue[3] for cue in cues if cue[0] == SIDE)
    covered = {place for cue in cues for place in range(cue[2], cue[3])}
    kept: list[Statement] = []
    host: Statement | None = None
    for statement, following in zip(statements, [*statements[1:], None], strict=True):
        if statement.kind is not None:
            host = statement
        elif following and _leads_up_to(statement, following, host, starts):
            following.add_details(statement.side, statement.severity, statement.change)
        elif host and _affirms_the_other_side(statement, host, covered, words, vocabulary):
            statement.repeat_head(host)
        elif host and _turns_to_the_other_side(statement, host):
            # "The left has resolved" is a second effusion, but "the left breast is absent" is not.
            if any(place in after_sides for place in range(statement.start, statement.stop)):
                statement.repeat_head(host)
        elif host and (
            _continues(statement, words, starts, vocabulary) or _finishes(statement, host, words, vocabulary)
        ):
            _bring_up_to_date(host, statement, words, vocabulary)
            if _give(statement, host):
                continue
        elif host and statement.side and not statement.verb and statement.joint == AND and host.side:
            host.add_details(statement.side, None, None)  # "in the right base and the left apex"
        elif statement.verb or (
            statement.joint == STOP and not _is_aside(statement, following, host, words, vocabulary)
        ):
            host = None
        kept.append(statement)
    return kept


def _leads_up_to(
    statement: Statement, following: Statement, host: Statement | None, starts: set[int]
) -> bool:
    """As "small right" does in "small right and large left effusions"."""
    if (
        statement.closes is not None
        or statement.verdict
        or not (statement.side or statement.severity or statement.change)
    ):
        return False
    if host is None:
        return following.joint != STOP or not statement.verb
    return (
        following.joint in (AND, OR)
        and statement.stop - 1 in starts
        and not statement.verb
        and bool(statement.side and following.side)
    )


def _turns_to_the_other_side(statement: Statement, host: Statement) -> bool:
    stands_alone = statement.closes is not None or bool(statement.verb and host.verb)
    return stands_alone and {statement.side, host.side} == {"left", "right"}


def _affirms_the_other_side(
    statement: Statement, host: Statement, covered: set[int], words: list[str], vocabulary: Vocabulary
) -> bool:
    """As in "no effusion on the left, but there is one on the right"."""
    if host.opens != ABSENT or {statement.side, host.side} != {"left", "right"} or statement.joint != STOP:
        return False
    places = range(statement.start, statement.stop)
    return not statement.verdict and all(p in covered or words[p] in vocabulary.fillers for p in places)


def _finishes(statement: Statement, host: Statement, words: list[str], vocabulary: Vocabulary) -> bool:
    """As in "the pneumothorax seen after the biopsy has resolved"."""
    is_waiting = host.verb != SINGULAR and not host.change and host.stop == statement.start - 1
    return is_waiting and statement.closes == RESOLVED and words[host.stop] in vocabulary.prepositions


def _is_aside(
    statement: Statement,
    following: Statement | None,
    host: Statement | None,
    words: list[str],
    vocabulary: Vocabulary,
) -> bool:
    """As in "the heart, although rotated, is normal" and "but now there is none"."""
    if vocabulary.fillers.issuperset(words[statement.start : statement.stop]):
        return True
    return bool(host and not host.verb and following and following.joint == COMMA and following.verb)


def _continues(statement: Statement, words: list[str], starts: set[int], vocabulary: Vocabulary) -> bool:
    """Whether it has no subject of its own, not even one that the vocabulary lacks."""
    if statement.joint == COLON:
        return True
    for place in range(statement.start, statement.stop):
        if place in starts:
            return True
        if words[place] not in vocabulary.fillers:
            break
    return False


def _bring_up_to_date(
    host: Statement, statement: Statement, words: list[str], vocabulary: Vocabulary
) -> None:
    """As in "the heart was normal and is now enlarged"."""
    own_words = words[statement.start : statement.stop]
    if statement.opens is None and not vocabulary.present_words.isdisjoint(own_words):
        host.stop = statement.stop
        if statement.verdict and "now" in own_words:
            host.verdict = host.severity = None


def _give(statement: Statement, host: Statement) -> bool:
    """Whether nothing is left of the statement afterwards."""
    if statement.verdict and host.kind == ORGAN:
        if host.verdict is None:
            host.verdict, host.closes = statement.verdict, statement.opens or statement.closes
            host.add_details(None, statement.severity, statement.change)
        elif statement.joint == OR:
            host.verdict = _joined_verdict(host.verdict, statement.verdict)
        elif statement.verdict[1] == PRESENT:
            host.severity = host.severity or statement.severity
        host.verb = host.verb or statement.verb
        return True
    if statement.joint == COLON and host.kind == FINDING:
        if statement.stop == host.last + 1:
            host.closes = BLANK  # a label with nothing after it
        is_normal = statement.verdict is not None and statement.verdict[1] == ABSENT
        if is_normal or statement.opens is not None:
            host.closes = ABSENT if is_normal else statement.opens
    if statement.opens is not None:
        return False
    if host.closes is None or (host.closes == UNCERTAIN and statement.closes in (ABSENT, RESOLVED)):
        host.closes = statement.closes
    host.add_details(
        statement.side if not host.side or statement.joint == AND else None,
        statement.severity if not host.severity else None,
        statement.change,
    )
    host.change_follows = host.change_follows or bool(statement.change)
    host.affirmed = host.affirmed or statement.affirmed
    host.verb = host.verb or statement.verb
    return statement.joint != STOP and bool(
        statement.closes is not None or statement.joint == COLON or statement.change or statement.side
    )
