"""Scores that are made from other metrics' work."""

import numpy as np

from radscore.adapters.demo.markup import SIDES, mark, number, paragraph, table
from radscore.adapters.demo.views.base import Scored, View
from radscore.adapters.demo.views.labels import UNMENTIONED
from radscore.annotators.findings import states_by_name
from radscore.scorers.radcliq import PARTS, V1, Radcliq
from radscore.scorers.sembscore import Sembscore


def radcliq_terms(scorer: Radcliq, scored: Scored) -> View:
    parts = np.array([scored.scores[key] for key in PARTS.values()])
    summary = paragraph(
        "RadCliQ-v1 is the sum of the last column, and lower is better. A part above its average in the "
        "authors' data takes errors away, and one below it adds them. Their fit gives BLEU no weight."
    )
    rows = [
        [name, *map(number, values)]
        for name, *values in zip(PARTS, parts, V1.mean, V1.terms(parts), strict=True)
    ]
    headline = {"RadCliQ-v1": "radcliq_v1", "RadCliQ-v0": "radcliq_v0"}
    return View(summary + table(["Part", "This pair", "Average", "Adds"], rows), headline)


def chexbert_labels(scorer: Sembscore, scored: Scored) -> View:
    reference, prediction = (
        states_by_name(each.states) for each in scored.annotate(scorer.annotator(), scored.texts)
    )
    summary = paragraph(
        "The score is the cosine of two vectors. CheXbert reads these labels from the same vectors, so they "
        "show much of what differs."
    )
    rows = [
        [
            finding,
            reference[finding] or UNMENTIONED,
            prediction[finding] or UNMENTIONED,
            mark("same", "match") if reference[finding] == prediction[finding] else mark("differs", "missed"),
        ]
        for finding in reference
        if reference[finding] or prediction[finding]
    ]
    return View(summary + table(["Finding", *SIDES, "Label"], rows))
