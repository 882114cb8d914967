"""The agents' answers, and the checks that one must pass to be used."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from radscore.files.reading import limits
from radscore.march.studies import is_unicode

STANCES = ("agree", "correct", "add")
CONFIDENCES = (1, 2, 3)
_LEVELS = 10  # of nesting. What is asked for has 4.
_WORD = re.compile(r"\w")


class UnusableError(Exception):
    """Its words go into counts and into the next attempt's prompt, so they never quote the answer."""


@dataclass(frozen=True, repr=False)
class Change:
    text: str
    sources: tuple[str, ...]  # a Fellow names cases, and the Attending names Fellows' proposals


@dataclass(frozen=True, repr=False)
class Revision:
    report: str
    changes: tuple[Change, ...]


@dataclass(frozen=True, repr=False)
class Stance:
    kind: str
    confidence: int
    reason: str
    proposal: str
    evidence: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Ruling:
    """The Attending's report after a round."""

    report: str
    changes: tuple[Change, ...]
    findings: tuple[str, ...]
    questions: tuple[str, ...]
    closes: bool


def parse_revision(answer: str, *, draft: str, labels: Collection[str]) -> Revision:
    fields = _object(answer)
    report = _text(fields, "report")
    return Revision(report, _changes(fields, "evidence", labels, needed=report.split() != draft.split()))


def parse_stance(answer: str, *, labels: Collection[str]) -> Stance:
    fields = _object(answer)
    kind = _text(fields, "stance").lower()
    if kind not in STANCES:
        raise UnusableError('"stance" is not agree, correct or add')
    confidence = fields.get("confidence", 0)
    if isinstance(confidence, bool) or confidence not in (*CONFIDENCES, *map(str, CONFIDENCES)):
        raise UnusableError('"confidence" is not 1, 2 or 3')
    evidence = _names(fields, "evidence", labels)
    if kind == "agree":
        if _says_something(fields.get("proposal")):
            raise UnusableError('"proposal" must be empty when the stance is agree')
    elif not evidence:
        raise UnusableError('"evidence" names no case')
    proposal = "" if kind == "agree" else _text(fields, "proposal")
    return Stance(kind, int(confidence), _text(fields, "reason"), proposal, evidence)


def parse_ruling(answer: str, *, before: str, proposals: Collection[str], may_close: bool) -> Ruling:
    fields = _object(answer)
    report = _text(fields, "report")
    if may_close and not isinstance(fields.get("close"), bool):
        raise UnusableError('"close" is not true or false')
    return Ruling(
        report,
        _changes(fields, "from", proposals, needed=report.split() != before.split()),
        _texts(fields, "findings"),
        _texts(fields, "questions"),
        may_close and fields["close"],
    )


def _object(answer: str) -> dict[str, Any]:
    """The one JSON object of an answer, which may follow reasoning or stand in a code fence."""
    answer = answer.rpartition("</think>")[2]
    if "<think>" not in answer:
        try:
            body = answer[answer.index("{") : answer.rindex("}") + 1]
            fields = json.loads(body, strict=False, object_pairs_hook=_without_repeats)
            if _is_shallow(fields, _LEVELS):
                return fields
        except (ValueError, RecursionError):
            pass  # It holds the answer, so it must not become the context of the error below.
    raise UnusableError("it is not one JSON object")


def _is_shallow(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    inner = value.values() if isinstance(value, dict) else value
    return levels > 0 and all(_is_shallow(each, levels - 1) for each in inner)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {key.lower(): value for key, value in pairs}
    if len(fields) < len(pairs):
        raise UnusableError("a key is repeated")
    return fields


def _says_something(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_WORD.search(value)) and value.strip(" .").lower() not in ("none", "n/a", "null")
    return bool(value)


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    if not (isinstance(value, str) and _says_something(value) and is_unicode(value)):
        raise UnusableError(f'"{key}" holds no text')
    if len(value) > limits.REPORT_CHARACTERS:
        raise UnusableError(f'"{key}" is too long')
    return value.strip()


def _list(fields: dict[str, Any], key: str) -> list[Any]:
    value = fields.get(key) or []
    if not isinstance(value, list | str):
        raise UnusableError(f'"{key}" is not a list')
    return value if isinstance(value, list) else [value]


def _texts(fields: dict[str, Any], key: str) -> tuple[str, ...]:
    return tuple(_text({key: item}, key) for item in _list(fields, key) if _says_something(item))


def _names(fields: dict[str, Any], key: str, known: Collection[str]) -> tuple[str, ...]:
    spellings = {name.lower(): name for name in known}
    names = [name.lower() for name in _texts(fields, key)]
    if not spellings.keys() >= set(names):
        raise UnusableError(f'"{key}" holds a label that was not given')
    return tuple(spellings[name] for name in dict.fromkeys(names))


def _changes(fields: dict[str, Any], key: str, known: Collection[str], *, needed: bool) -> tuple[Change, ...]:
    items = _list(fields, "changes")
    if not all(isinstance(item, dict) for item in items):
        raise UnusableError('"changes" is not a list of objects')
    if needed and not items:
        raise UnusableError('the report was changed, but "changes" is empty')
    return tuple(Change(_text(item, "change"), _names(item, key, known)) for item in items)
