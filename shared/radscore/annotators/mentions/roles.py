"""What a phrase of the vocabulary can do. Plain numbers and tuples, since every word passes through them."""

from typing import Any

from radscore.annotators.findings import ABSENT, BLANK, FINDINGS, PRESENT, UNCERTAIN

# Kinds of cue. The first three are heads: what a statement is about.
FINDING, ORGAN, OTHER, SIDE, SEVERITY, CHANGE, VERDICT = range(7)
VERB, AFFIRM, BEFORE, AFTER, EITHER, JOINT, HEADING, END, ALL_CLEAR, SIGN, TIME, NO_CHANGE = range(7, 19)
# What a trigger can make of a finding, besides the four states. Both mean absent.
RESOLVED, REMOVED = range(4, 6)
# How a statement hangs on the one before it.
TOUCHING, COMMA, AND, OR, WITH, COLON, STOP = range(7)
SINGULAR, PLURAL = range(1, 3)
HISTORY, ASIDE, BODY, REPORT = range(4)
DATED, FORMER, COMPARED = range(3)

Role = tuple[int, Any]  # a kind and its value
Cue = tuple[int, Any, int, int]  # a role, its first token, and the token after its last

DEVICES = "Support Devices"
# Of the organs, only these say something by being large. They have no side.
SIZED = ("Cardiomegaly", "Enlarged Cardiomediastinum")
SIDES = ("left", "right", "bilateral")
SEVERITIES = ("mild", "moderate", "severe")
CHANGES = ("new", "worse", "better", "stable", "resolved")

# By the names that head a vocabulary's sections.
ROLES: dict[str, Role] = {
    **{finding: (FINDING, finding) for finding in FINDINGS if finding != "No Finding"},
    "sign": (SIGN, None),
    "other": (OTHER, None),
    "heart": (ORGAN, "Cardiomegaly"),
    "mediastinum": (ORGAN, "Enlarged Cardiomediastinum"),
    "lungs": (ORGAN, "Lung Opacity"),
    "pleura": (ORGAN, "Pleural Effusion"),
    "vessels": (ORGAN, "Edema"),
    "enlarged": (VERDICT, PRESENT),
    "borderline": (VERDICT, UNCERTAIN),
    "normal": (VERDICT, ABSENT),
    **{side: (SIDE, side) for side in SIDES},
    **{severity: (SEVERITY, severity) for severity in SEVERITIES},
    **{change: (CHANGE, change) for change in CHANGES if change != "resolved"},
    "changed": (CHANGE, None),  # in no given direction
    **{
        f"{verb} {direction}": (kind, effect)
        for verb, effect in (
            ("negates", ABSENT),
            ("hedges", UNCERTAIN),
            ("supposes", BLANK),
            ("resolves", RESOLVED),
            ("removes", REMOVED),
        )
        for direction, kind in (("next", BEFORE), ("previous", AFTER))
    },
    "hedges either": (EITHER, UNCERTAIN),
    "earlier time": (TIME, DATED),
    "former": (TIME, FORMER),
    "comparing": (TIME, COMPARED),
    "denies change": (NO_CHANGE, None),
    "affirms": (AFFIRM, None),
    "singular verb": (VERB, SINGULAR),
    "verb": (VERB, PLURAL),
    "and": (JOINT, AND),
    "or": (JOINT, OR),
    "with": (JOINT, WITH),
    "link": (JOINT, TOUCHING),
    "stop": (JOINT, STOP),
    "history heading": (HEADING, HISTORY),
    "aside heading": (HEADING, ASIDE),
    "findings heading": (HEADING, BODY),
    "report heading": (HEADING, REPORT),
    "all clear": (ALL_CLEAR, None),
}
# Sections of single words, which are looked up beside the phrases and take no part in matching them.
WORD_LISTS = ("preposition", "filler", "pronoun", "past word", "present word", "chest word", "non-chest word")
