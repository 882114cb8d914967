"""Prints the figures on the findings_f1 card."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from peers.environment import CHECKOUT
from peers.reports import distinct_reports
from radscore.annotators.findings import FINDINGS, PRESENT, STATE_NAMES, UNCERTAIN
from radscore.annotators.mentions import FindingsLabeler, Reading
from radscore.inference.runtime import Runtime
from radscore.scorers.base import precision_recall_f1

DATA = CHECKOUT.parent / "shared/data"
FIXTURES = CHECKOUT / "tests/fixtures"
# The collection's codes for each finding that has any.
CODES = {
    **{name: {name} for name in ("Cardiomegaly", "Consolidation", "Pneumonia", "Pneumothorax")},
    "Pleural Effusion": {"Pleural Effusion"},
    "Edema": {"Pulmonary Edema"},
    "Atelectasis": {"Pulmonary Atelectasis"},
    "Fracture": {"Fractures, Bone"},
    "Lung Lesion": {"Nodule", "Mass"},
    "Lung Opacity": {"Opacity", "Airspace Disease", "Infiltrate"},
}
REPEATED = [
    "no pleural effusion ",
    "left effusion and ",
    "effusion, resolved, ",
    "the heart is ",
    "edema\n",
    "a",
]
Labels = dict[str, dict[str, str]]  # from a finding to its state and details


def read_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def label(texts: Sequence[str]) -> list[Reading]:
    return FindingsLabeler().annotate(texts, Runtime())


def positives(texts: Sequence[str], findings: Sequence[str]) -> np.ndarray:
    states = np.array([reading.states for reading in label(texts)])
    return np.isin(states[:, [FINDINGS.index(finding) for finding in findings]], (PRESENT, UNCERTAIN))


def against_codes(data: Path, splits: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The labeller's and the coders' positives, as (reports, findings)."""
    rows = [row for row in read_rows(data / "iu_xray_reports.jsonl") if row["r2gen_split"] in splits]
    coded = np.array([[not codes.isdisjoint(row["problems"]) for codes in CODES.values()] for row in rows])
    return positives([f"{row['findings']} {row['impression']}" for row in rows], list(CODES)), coded


def f1(found: np.ndarray, expected: np.ndarray) -> float:
    return float(precision_recall_f1((found & expected).sum(), found.sum(), expected.sum())[2])


def described(reading: Reading) -> Labels:
    """In the shape of the sentence fixtures: each finding's state, and the details that go with it."""
    labels: Labels = {}
    for mention in reading.mentions:
        if mention.state == reading.states[FINDINGS.index(mention.finding)]:
            details = {"side": mention.side, "severity": mention.severity, "change": mention.change}
            known = labels.setdefault(mention.finding, {"state": str(STATE_NAMES[mention.state])})
            known.update({name: value for name, value in details.items() if value and name not in known})
    return labels


def has_states(answer: Labels, expected: Labels) -> bool:
    """A finding that the labels leave out may be absent or not mentioned."""
    found = {name: it["state"] for name, it in answer.items() if name in expected or it["state"] != "absent"}
    return found == {name: it["state"] for name, it in expected.items()}


def has_details(answer: Labels, expected: Labels) -> bool:
    """The states, and each side, severity and change that the labels give."""
    return has_states(answer, expected) and all(
        it.items() <= answer[name].items() for name, it in expected.items()
    )


@click.group(help=__doc__)
def main() -> None:
    pass


data_option = click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA)


@main.command()
@data_option
@click.option("--split", "splits", type=click.Choice(["train", "val"]), multiple=True, default=["val"])
def agreement(data: Path, splits: list[str]) -> None:
    """Against the human codes of IU X-Ray, and against CheXbert's labels of its findings sections."""
    found, coded = against_codes(data, splits)
    draws = np.random.default_rng(0).integers(len(found), size=(2000, len(found)))
    low, high = np.quantile([f1(found[draw], coded[draw]) for draw in draws], [0.025, 0.975])
    print(f"Human codes, {len(found)} reports: micro F1 {f1(found, coded):.3f} ({low:.3f} to {high:.3f})\n")

    rows = [row for row in read_rows(data / "labels/iu_chexbert.jsonl") if row["split"] in splits]
    ours = positives([row["text"] for row in rows], FINDINGS)
    theirs = np.array([[row["labels"][finding] in (1, -1) for finding in FINDINGS] for row in rows])
    print("| Finding | Coded | F1, codes | Rules | CheXbert | F1, CheXbert |\n|---|---|---|---|---|---|")
    for finding, mine, other in zip(FINDINGS, ours.T, theirs.T, strict=True):
        human = " | "
        if finding in CODES:
            column = list(CODES).index(finding)
            human = f"{coded[:, column].sum()} | {f1(found[:, column], coded[:, column]):.2f}"
        print(f"| {finding} | {human} | {mine.sum()} | {other.sum()} | {f1(mine, other):.2f} |")


@main.command()
@click.argument(
    "part",
    type=click.Choice(
        ["development", "held_out", "second_set_misses", "styles_development", "styles_held_out"]
    ),
)
def sentences(part: str) -> None:
    """On the model-labelled sentences."""
    rows = read_rows(FIXTURES / f"findings_{part}.jsonl")
    answers = [described(reading) for reading in label([row["text"] for row in rows])]
    wrong = [
        (row, answer)
        for row, answer in zip(rows, answers, strict=True)
        if not has_details(answer, row["labels"])
    ]
    for row, answer in wrong:
        print(f"{row['text']!r}\n  expected {row['labels']}\n  found    {answer}")
    states = sum(not has_states(answer, row["labels"]) for row, answer in wrong)
    print(f"Of {len(rows)}: {len(rows) - states} right in states, {len(rows) - len(wrong)} in details too")


@main.command()
@data_option
def speed(data: Path) -> None:
    """Reports a second of CPU time, and how time grows with the length of one repeated phrase."""

    def seconds(texts: list[str]) -> float:
        times = []
        for _ in range(3):
            start = time.process_time()
            label(texts)
            times.append(time.process_time() - start)
        return sorted(times)[1]

    reports = distinct_reports(data / "iu_xray_reports.jsonl", 3000)
    print(f"{len(reports) / seconds(reports):,.0f} distinct reports a second")
    for phrase in REPEATED:
        short, long = (seconds([phrase * (size // len(phrase))]) for size in (10_000, 100_000))
        print(f"{phrase!r:24} 10 kB: {1000 * short:5.1f} ms, 100 kB: {1000 * long:5.1f} ms")


if __name__ == "__main__":
    main()
