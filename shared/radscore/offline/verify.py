"""Checking that scorers' weights are all here, and give their publishers' answers. It makes no request."""

from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn

from radscore.errors import ModelError, OptionError
from radscore.inference.checkpoints import Checkpoint
from radscore.inference.digests import hash_file
from radscore.inference.hub import Repository
from radscore.inference.runtime import Runtime
from radscore.offline.known_answers import Case, cases, published_sha256
from radscore.offline.needs import Needs, Survey
from radscore.scorers.base import Scorer

Status = Literal["passed", "failed", "missing", "not checked", "no weights"]


@dataclass(frozen=True)
class Check:
    case: str
    source: dict[str, str]
    examples: int
    differences: list[dict[str, Any]]


@dataclass(frozen=True)
class Verdict:
    status: Status
    notes: list[str] = field(default_factory=list)
    checkpoints: dict[str, str] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)


class _WithoutRequests(Survey):
    def download(self, repository: Repository, filename: str, revision: str) -> NoReturn:
        raise FileNotFoundError(f"it is not in {self.cache}")

    checksum = download


def installed(scorer: Scorer) -> Needs:
    return _WithoutRequests().needs(scorer)


def verify(scorer: Scorer, needs: Needs, runtime: Runtime) -> Verdict:
    """`needs` is `installed(scorer)`."""
    if needs.missing:
        return Verdict("missing", needs.missing)
    if not (scorer.spec.models or needs.checkpoints):
        return Verdict("no weights")
    names = {setting: str(checkpoint) for setting, checkpoint in needs.checkpoints.items()}
    notes = [note for checkpoint in needs.checkpoints.values() if (note := _sha256_note(checkpoint))]
    known = [case for case in cases() if scorer.spec.module in case.modules]
    try:
        checks, covered = _run(known, scorer, needs.checkpoints, runtime)
    except ModelError as error:
        return Verdict("failed", [str(error), *notes], names)
    if any(check.differences for check in checks):
        return Verdict("failed", notes, names, checks)

    unchecked = [] if known else [f"radscore holds no published answer for {needs.settings.get('model')}."]
    for setting in sorted({setting for case in known for setting in case.checkpoints} - covered):
        published = dict.fromkeys(case.checkpoints[setting] for case in known if setting in case.checkpoints)
        unchecked.append(
            f"radscore holds no published answer for {names[setting]}, and the answers of "
            f"{' or '.join(published)} were not reproduced."
        )
    return Verdict("not checked" if unchecked else "passed", unchecked + notes, names, checks)


def _run(
    known: list[Case], scorer: Scorer, checkpoints: dict[str, Checkpoint], runtime: Runtime
) -> tuple[list[Check], set[str]]:
    """The checks that count, and the settings whose checkpoints they speak for.

    A checkpoint with a published name must give that name's answers. One with another name may be a renamed
    copy, so it counts as a published one if it gives all of that one's answers.
    """
    groups: dict[tuple[tuple[str, str], ...], list[Case]] = {}
    for case in known:
        groups.setdefault(tuple(case.checkpoints.items()), []).append(case)
    named = [key for key in groups if all(_stem(checkpoints[s].label) == _stem(name) for s, name in key)]
    checks: list[Check] = []
    covered: set[str] = set()
    for key in sorted(groups, key=lambda key: key not in named):
        settings = {setting for setting, _ in key}
        if key not in named and settings <= covered:
            continue
        try:
            found = [
                Check(case.name, case.source, len(case.examples), case.differences(scorer, runtime))
                for case in groups[key]
            ]
        except OptionError:  # such as a layer that another model does not have
            if key in named:
                raise
            continue
        if key in named or not any(check.differences for check in found):
            checks += found
            covered |= settings
    return checks, covered


def _stem(name: str) -> str:
    return name.casefold().removesuffix(".tar.gz")


def _sha256_note(checkpoint: Checkpoint) -> str | None:
    """Only information: a file saved again has another SHA-256 and the same answers."""
    published = published_sha256(checkpoint.label)
    if published is None or not checkpoint.path.is_file():
        return None
    digest = hash_file(checkpoint.path)  # a fingerprint may come from a note
    if digest == published:
        return f"{checkpoint.label} has the known SHA-256."
    return f"{checkpoint.label} has the SHA-256 {digest}, and the known one is {published}."
