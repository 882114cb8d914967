"""All studies' discussions, side by side."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from radscore.files.writing import write_text
from radscore.inference.chat import Reply
from radscore.inference.runtime import Runtime
from radscore.march.agents.calls import Call, Journal, Usage
from radscore.march.agents.discussion import OUTCOMES, Discussion, hold
from radscore.march.agents.panel import ROLES, Panel, Role
from radscore.march.agents.transcript import transcript
from radscore.march.file_names import safe_stem
from radscore.march.studies import Study, as_studies, read_studies

Studies = str | os.PathLike[str] | Iterable[Mapping[str, Any]]


@dataclass(frozen=True, repr=False)
class Session:
    """What `discuss` gives: a discussion for each study, in their order."""

    studies: Sequence[Study]
    discussions: list[Discussion]
    panel: Panel
    models: dict[Role, str]
    needed: dict[Role, Usage]  # all calls that the reports rest on
    new: dict[Role, Usage]  # those of them that this run made

    def __repr__(self) -> str:
        return f"Session(n={len(self.studies)}, outcomes={self.outcomes})"

    @property
    def reports(self) -> list[str]:
        return [talk.report for talk in self.discussions]

    @property
    def outcomes(self) -> dict[str, int]:
        counts = Counter(talk.outcome for talk in self.discussions)
        return {outcome: counts[outcome] for outcome in OUTCOMES}

    @property
    def has_failed_requests(self) -> bool:
        return any(lapse.is_servers for talk in self.discussions for lapse in talk.lapses)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. It holds no report text."""
        lapses = [lapse for talk in self.discussions for lapse in talk.lapses]
        return {
            "n": len(self.studies),
            "settings": {
                name: getattr(self.panel, name) for name in ("fellows", "rounds", "attempts", "max_tokens")
            },
            "outcomes": self.outcomes,
            "unusable_answers": dict(Counter(lapse.problem for lapse in lapses).most_common()),
            "unanswered": sum(lapse.is_final for lapse in lapses),
            "roles": {
                role: {"model": self.models[role], **asdict(self.needed[role]), "new": asdict(self.new[role])}
                for role in ROLES
            },
        }

    def write(self, path: str | os.PathLike[str]) -> None:
        """One JSON line a study, which radscore scores as it is."""
        rows = (
            {
                "id": study.id,
                **({} if study.patient is None else {"patient": study.patient}),
                "prediction": talk.report,
                **({} if study.reference is None else {"reference": study.reference}),
                "outcome": talk.outcome,
                "rounds": len(talk.rounds),
                "unusable_answers": len(talk.lapses),
            }
            for study, talk in zip(self.studies, self.discussions, strict=True)
        )
        write_text(Path(path), "".join(json.dumps(row) + "\n" for row in rows))

    def write_transcripts(self, folder: str | os.PathLike[str]) -> None:
        for study, talk in zip(self.studies, self.discussions, strict=True):
            write_text(Path(folder) / f"{safe_stem(study.id)}.txt", transcript(study.id, talk))


def discuss(studies: Studies, panel: Panel, **settings: Any) -> Session:
    """Let Fellows revise each draft and agree with the Attending on a final report.

    Args:
        studies: The file that `retrieve` wrote, or its records.
        panel: The models, and the numbers of Fellows and rounds.
        **settings: `device`, `dtype`, `batch_size`, `progress`, and `cache`, a folder for the journal.
    """
    return convene(load_studies(studies), panel, Journal(Runtime(**settings)))


def load_studies(studies: Studies) -> list[Study]:
    return read_studies(studies) if isinstance(studies, str | os.PathLike) else as_studies(studies)


def convene(studies: Sequence[Study], panel: Panel, journal: Journal) -> Session:
    """One role is asked at a time, with all studies' calls, so its model's own bound is the only one."""
    models = {role: journal.describe(panel.model(role)).partition("|")[2] for role in ROLES}
    needed, new = ({role: Usage() for role in ROLES} for _ in range(2))
    talks = [hold(panel, study.draft, study.evidence) for study in studies]
    waiting: dict[int, list[Call]] = {place: next(talk) for place, talk in enumerate(talks)}
    finished: dict[int, Discussion] = {}
    while waiting:
        for role in ROLES:
            asking = {place: calls for place, calls in waiting.items() if calls[0].role == role}
            if not asking:
                continue
            calls = [call for calls in asking.values() for call in calls]
            arrived = iter(journal.replies(panel.model(role), calls, new[role]))
            for place, own_calls in asking.items():
                replies: list[Reply] = [next(arrived) for _ in own_calls]
                for reply in replies:
                    needed[role].add(reply)
                try:
                    waiting[place] = talks[place].send(replies)
                except StopIteration as end:
                    finished[place] = end.value
                    del waiting[place]
    return Session(studies, [finished[place] for place in range(len(studies))], panel, models, needed, new)
