"""How far each trigger reaches: ConText (Harkema et al., 2009), over statements instead of words."""

from itertools import pairwise

from radscore.annotators.findings import ABSENT, BLANK, PRESENT, UNCERTAIN
from radscore.annotators.mentions.roles import (
    AND,
    COLON,
    COMMA,
    DEVICES,
    FINDING,
    OR,
    ORGAN,
    OTHER,
    REMOVED,
    SINGULAR,
    SIZED,
    STOP,
    TOUCHING,
    WITH,
)
from radscore.annotators.mentions.statements import Statement

# Reports deny a large effusion, but seldom a small one.
_LOW_GRADES = ("mild", "moderate")


def settle(statements: list[Statement]) -> None:
    """Sets the state of each of a sentence's statements."""
    several = len(statements) > 1
    if several:
        _deny_the_change(statements)
        _reach_back(statements)
    _reach_forward(statements)
    if several:
        for earlier, later in pairwise(statements):
            _share(earlier, later)
    for statement in statements:
        if statement.kind == ORGAN:
            statement.state = _organ_state(statement)
        elif statement.finding in SIZED and statement.state == PRESENT and statement.verdict:
            statement.state = UNCERTAIN if statement.verdict[1] == UNCERTAIN else PRESENT  # "borderline"
        elif statement.is_sign and statement.state == PRESENT and statement.verdict:
            statement.state = ABSENT if statement.verdict[1] == ABSENT else PRESENT  # "within normal limits"


def _deny_the_change(statements: list[Statement]) -> None:
    """In "neither the effusion nor the edema has increased", both are there."""
    for earlier, later in pairwise(statements):
        changes = later.verb and later.change_follows and later.change in (None, "worse", "better")
        if changes and later.joint == OR and earlier.opens == later.opens == ABSENT and not earlier.verb:
            earlier.opens = later.opens = None
            later.joint, later.change = AND, "stable"
            earlier.change = "stable"


def _reach_back(statements: list[Statement]) -> None:
    """What ends a list holds for all of it: "effusion and pneumothorax are not seen"."""
    ending = statements[-1]
    listed = False
    for later, earlier in pairwise(reversed(statements)):
        listed = _is_listed(earlier, later, ending, listed)
        if not listed:
            ending = earlier
            continue
        # "Stable cardiomegaly and effusion resolved" says two things.
        described = earlier.change or (not ending.verb and (earlier.severity or earlier.side))
        if not described or later.joint == OR or earlier.finding == DEVICES:
            earlier.closes = ending.closes
        if ending.verdict and ending.verdict[2] >= ending.last:
            earlier.verdict = ending.verdict
        if ending.change_follows and ending.verb and not earlier.change:
            earlier.change = ending.change


def _is_listed(earlier: Statement, later: Statement, ending: Statement, later_is_listed: bool) -> bool:
    if earlier.verb or earlier.closes is not None or earlier.verdict or earlier.change_follows:
        return False
    if later.joint == OR:
        return True
    if later.opens is not None:
        return False
    if later.joint == AND:  # "atelectasis and pneumonia is not excluded" is two clauses
        return ending.verb != SINGULAR or earlier.kind == ORGAN == ending.kind
    if later.joint == COMMA:
        return later_is_listed or FINDING not in (earlier.kind, ending.kind)
    return _is_compound(earlier, later)


def _is_compound(earlier: Statement, later: Statement) -> bool:
    """As "consolidative opacity" is."""
    return later.joint == TOUCHING and earlier.kind == FINDING == later.kind and later.first <= earlier.last


def _reach_forward(statements: list[Statement]) -> None:
    scope = PRESENT
    previous = statements[0]
    for statement, in_list in zip(statements, _before_an_or(statements), strict=True):
        if scope != PRESENT and _ends_scope(scope, previous, statement, in_list):
            scope = PRESENT
        # A hedge yields to what is around it: "no opacity to suggest pneumonia".
        if statement.opens is not None and (
            scope in (PRESENT, UNCERTAIN, REMOVED) or statement.opens == BLANK
        ):
            scope = statement.opens
        state = scope if statement.closes is None or scope == BLANK else statement.closes
        if state == UNCERTAIN and scope == ABSENT:
            state = ABSENT
        if statement.finding == DEVICES:
            state = _device_state(state, previous, statement)
        elif state == REMOVED and statement.finding != "Lung Lesion":
            state = PRESENT
        statement.state, previous = state, statement


def _before_an_or(statements: list[Statement]) -> list[bool]:
    """Whether each statement is an item of a list that goes on to an "or"."""
    found = [False] * len(statements)
    for place in range(len(statements) - 2, -1, -1):
        following = statements[place + 1]
        if following.opens is None and not statements[place].verb:
            found[place] = following.joint == OR or (
                following.joint in (COMMA, TOUCHING) and found[place + 1]
            )
    return found


def _ends_scope(scope: int, previous: Statement, statement: Statement, in_list: bool) -> bool:
    joint = statement.joint
    if joint == STOP or (joint == COLON and previous.kind == FINDING):
        return True
    if joint == WITH:
        return scope != UNCERTAIN or statement.opens is not None or statement.affirmed
    if joint == TOUCHING:
        if statement.opens is not None:
            return False
        # Unpunctuated, as in "no pneumothorax small effusion".
        runs_on = scope == ABSENT and previous.kind == FINDING and statement.start == statement.first
        if runs_on and not in_list and statement.severity in _LOW_GRADES:
            return not _is_compound(previous, statement)
        return statement.kind == ORGAN and statement.verdict is not None
    if joint not in (COMMA, AND):
        return False
    if statement.opens is not None:
        return not in_list or statement.opens != UNCERTAIN
    if previous.verb and previous.kind is not None and previous.opens is None and statement.verb:
        return True
    if statement.closes is not None or (statement.change_follows and statement.change):
        return True
    if in_list:
        return False
    if statement.verdict or (statement.verb == SINGULAR and previous.joint != COMMA):
        return True
    if scope not in (ABSENT, BLANK) and joint == AND:
        return bool(statement.verb or (statement.change and scope != UNCERTAIN))
    graded = statement.severity in _LOW_GRADES or statement.change not in (None, "new")
    list_is_over = scope == ABSENT and previous.joint == OR and joint == AND and statement.verb
    return bool(graded or statement.side or statement.affirmed or list_is_over)


def _device_state(state: int, previous: Statement, statement: Statement) -> int:
    """A device is there unless the words deny the device itself, not its tip or a complication."""
    if state == REMOVED or previous is statement or statement.opens is not None:
        return state
    if statement.joint == TOUCHING and previous.kind is not None and previous.finding != DEVICES:
        return BLANK if state == BLANK else PRESENT
    if statement.closes is None and previous.kind == FINDING and previous.finding != DEVICES:
        return state if statement.joint == OR or state == BLANK else PRESENT
    return state


def _share(earlier: Statement, later: Statement) -> None:
    """What two neighbours say about each other."""
    joint = later.joint
    if joint == COLON:
        # In "Effusion: no effusion", the first is only a label.
        if earlier.kind == FINDING and earlier.closes is None:
            if later.finding == earlier.finding:
                earlier.state = BLANK
            elif later.state == ABSENT and later.kind != FINDING:
                earlier.state = ABSENT
        elif earlier.kind == ORGAN:
            later.side = later.side or earlier.side  # "Left lung: consolidation"
        return
    both_diagnoses = earlier.kind in (FINDING, OTHER) and later.kind in (FINDING, OTHER)
    if joint == OR and both_diagnoses and DEVICES not in (earlier.finding, later.finding):
        if earlier.denies_change and earlier.kind == later.kind:
            later.denies_change, later.change = True, later.change or earlier.change
        elif earlier.finding != later.finding:
            for statement in (earlier, later):
                if statement.state == PRESENT:
                    statement.state = UNCERTAIN
        earlier.side, later.side = earlier.side or later.side, later.side or earlier.side
    elif _is_compound(earlier, later):
        later.add_details(earlier.side, earlier.severity, earlier.change)
        earlier.add_details(later.side, later.severity, later.change)
    elif joint == TOUCHING and (earlier.kind, later.kind) == (FINDING, ORGAN) and not later.verdict:
        earlier.side = earlier.side or later.side  # "thickening encases the left lung"
    elif joint in (AND, OR, COMMA) and later.opens is None and not later.verb:
        if (
            earlier.kind == ORGAN
            and earlier.verdict
            and not later.verdict
            and earlier.verdict[3] <= earlier.first
        ):
            later.verdict = earlier.verdict  # "normal heart size and mediastinum"
        bare = joint == AND or not (later.side or later.severity)
        if bare and not later.change and not earlier.change_follows and earlier.kind is not None:
            later.change = earlier.change


def _organ_state(statement: Statement) -> int:
    if statement.verdict is None or statement.state == BLANK:
        return BLANK
    verdict = statement.verdict[1]
    if verdict == ABSENT:
        return BLANK if statement.closes == ABSENT else ABSENT  # "not clear"
    if statement.finding not in SIZED:
        return BLANK
    return verdict if statement.state == PRESENT else statement.state
