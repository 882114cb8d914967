"""One study's way from draft to final report.

A discussion is a generator that yields the calls it needs and is sent their replies. So it reads from top to
bottom, while many of them share a server or a batch. It is never given the study's reference or id.
"""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple, TypeVar, get_args

from radscore.inference.chat import Reply
from radscore.march.agents import prompts
from radscore.march.agents.answers import (
    Revision,
    Ruling,
    Stance,
    UnusableError,
    parse_revision,
    parse_ruling,
    parse_stance,
)
from radscore.march.agents.calls import Call
from radscore.march.agents.panel import Fellow, Panel, Role
from radscore.march.agents.prompts import Prompt
from radscore.march.studies import Evidence

Outcome = Literal["consensus", "adjudicated", "round limit", "single round", "unconfirmed", "failed"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
Answer = TypeVar("Answer")
Asking = Generator[list[Call], list[Reply], Answer]
ATTENDING = 0  # Fellows count from 1.


class Lapse(NamedTuple):
    """An attempt that gave nothing to use."""

    round: int
    speaker: int
    problem: str
    is_final: bool  # no further attempt followed
    is_servers: bool  # the request failed, so a later run may get an answer


@dataclass(repr=False)
class Round:
    stances: dict[int, Stance]  # the usable ones, by Fellow. The first round has revisions instead.
    ruling: Ruling | None = None


@dataclass(repr=False)
class Discussion:
    draft: str
    fellows: list[Fellow]
    report: str  # the latest, which is the draft if the discussion failed
    outcome: Outcome = "failed"
    revisions: dict[int, Revision] = field(default_factory=dict)
    rounds: list[Round] = field(default_factory=list)
    lapses: list[Lapse] = field(default_factory=list)

    @property
    def ruling(self) -> Ruling | None:
        """The Attending's latest usable answer."""
        return next((each.ruling for each in reversed(self.rounds) if each.ruling), None)


def hold(panel: Panel, draft: str, evidence: Evidence) -> Asking[Discussion]:
    talk = Discussion(draft, panel.seat(evidence), draft)
    outcome = yield from _rounds(panel, talk)
    # Agreement on a draft that nobody could revise is a failure too.
    if talk.ruling or (panel.is_solo and talk.revisions):
        talk.outcome = outcome
    return talk


def _rounds(panel: Panel, talk: Discussion) -> Asking[Outcome]:
    talk.rounds.append(Round({}))
    talk.revisions = yield from _revisions(panel, talk)
    if talk.revisions and panel.is_solo:
        talk.report = talk.revisions[1].report
    elif talk.revisions:
        labels = [
            prompts.proposal_label(number, place + 1)
            for number, revision in talk.revisions.items()
            for place in range(len(revision.changes))
        ]
        yield from _ruling(panel, talk, prompts.merge(talk.draft, talk.revisions, labels), labels)

    # Without a usable merge, the Fellows take their stances on the draft, and dissent can still mend it.
    for number in range(2, panel.rounds + 1):
        talk.rounds.append(Round({}))
        stances = talk.rounds[-1].stances = yield from _stances(panel, talk)
        if all(stance.kind == "agree" for stance in stances.values()):
            return "consensus" if len(stances) == panel.fellows else "unconfirmed"
        labels = list(map(prompts.proposal_label, stances))
        ruling = yield from _ruling(panel, talk, prompts.update(talk.report, stances, labels, number), labels)
        if ruling is None:
            return "unconfirmed"
        if ruling.closes:
            return "adjudicated"
    return "round limit" if panel.rounds > 1 else "single round"


def _revisions(panel: Panel, talk: Discussion) -> Asking[dict[int, Revision]]:
    questions = {
        fellow.number: (
            prompts.revise(fellow, talk.draft),
            partial(parse_revision, draft=talk.draft, labels=fellow.labels),
        )
        for fellow in talk.fellows
    }
    return _ask(panel, talk, "fellow", questions)


def _stances(panel: Panel, talk: Discussion) -> Asking[dict[int, Stance]]:
    ruling = talk.ruling or Ruling(talk.draft, (), (), (), closes=False)
    own_reports = {number: revision.report for number, revision in talk.revisions.items()}
    questions = {
        fellow.number: (
            prompts.review(fellow, own_reports.get(fellow.number, talk.draft), ruling, len(talk.rounds)),
            partial(parse_stance, labels=fellow.labels),
        )
        for fellow in talk.fellows
    }
    return _ask(panel, talk, "fellow", questions)


def _ruling(panel: Panel, talk: Discussion, prompt: Prompt, labels: list[str]) -> Asking[Ruling | None]:
    parse = partial(parse_ruling, before=talk.report, proposals=labels, may_close=len(talk.rounds) > 1)
    answers = yield from _ask(panel, talk, "attending", {ATTENDING: (prompt, parse)})
    if ruling := answers.get(ATTENDING):
        talk.rounds[-1].ruling, talk.report = ruling, ruling.report
    return ruling


def _ask(
    panel: Panel,
    talk: Discussion,
    role: Role,
    questions: Mapping[int, tuple[Prompt, Callable[[str], Answer]]],
) -> Asking[dict[int, Answer]]:
    """The usable answers, by speaker."""
    answers = {}
    waiting = {speaker: Call(role, prompt, panel.max_tokens) for speaker, (prompt, _) in questions.items()}
    for attempt in range(1, panel.attempts + 1):
        if not waiting:
            break
        calls, waiting = waiting, {}
        replies = yield list(calls.values())
        for (speaker, call), reply in zip(calls.items(), replies, strict=True):
            prompt, parse = questions[speaker]
            try:
                answers[speaker] = parse(_finished_text(reply))
            except UnusableError as error:
                # A longer prompt fits no better, and the client has already retried a failed request.
                is_final = attempt == panel.attempts or reply.finish in ("no room", "failed")
                talk.lapses.append(
                    Lapse(len(talk.rounds), speaker, str(error), is_final, reply.finish == "failed")
                )
                if not is_final:
                    room = 2 * panel.max_tokens if reply.finish == "length" else call.max_tokens
                    waiting[speaker] = Call(role, prompts.again(prompt, str(error), attempt + 1), room)
    return dict(sorted(answers.items()))


def _finished_text(reply: Reply) -> str:
    problems = {
        "length": "it was cut off",
        "no room": "the prompt does not fit the model's context",
        "failed": f"the server failed: {reply.problem}",
    }
    if reply.finish in problems:
        raise UnusableError(problems[reply.finish])
    return reply.text
