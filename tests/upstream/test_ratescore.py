"""RaTEScore against RadEval 2.2.1's copy of ratescore 0.6.0, on the same stand-ins."""

import random
import textwrap
from itertools import product
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import torch

import radscore
from peers import ratescore as peer
from radscore.annotators.annotations import Annotations
from radscore.annotators.entities import ENTITY_TYPES
from radscore.annotators.entities.sentences import clinical_sentences
from radscore.annotators.entities.tags import original_loses_last, spans
from radscore.inference.runtime import Runtime
from radscore.pipeline.plan import make_plan
from radscore.scorers.ratescore_tables import AFFINITIES
from standins.samples import SENTENCES, sample_reports
from support.shared_data import real_pairs, shared_path, shared_rows

pytestmark = pytest.mark.usefixtures("standins")
ODD = ["Épanchement of 2 × 3 cm 肺, at 45° (μm)", "Heart  is\nlarge", "heart " * 510 + SENTENCES[11]]


def ours(predictions, references, *, protocol="radeval", **options):
    choice = {"scorers": "RaTEScore", "protocol": protocol, "options": {"ratescore": options}}
    return radscore.score(predictions, references, **choice).per_report()["RaTEScore"]


def read(texts):
    scorer = make_plan("RaTEScore", protocol="radeval").scorers["ratescore"]
    return scorer.read(texts, Annotations(Runtime()))


def has_tie(report):
    return len(set(zip(report.names, (kind for _, kind in report.entities), strict=True))) > len(
        report.vectors
    )


def cosines_with_exact_ties(vectors, vector):
    """Upstream's product rounds equal rows differently, and so settles some ties by chance."""
    first_equal = ((vectors[:, None] - vectors).abs().amax(dim=2) < 1e-5).int().argmax(dim=1)
    return (vectors @ vector)[first_equal]


def assert_equal_to_radeval(predictions, references, affinity="long"):
    radeval = peer.scorer(affinity)
    steady = SimpleNamespace(matmul=cosines_with_exact_ties, topk=torch.topk)
    with mock.patch.object(peer.module("utils"), "torch", steady):
        theirs, *entities = radeval.compute_score(predictions, references)
    sides = read(predictions), read(references)
    assert [[report.entities for report in side] for side in sides] == entities
    assert {kind for report in entities[0] for _, kind in report} == set(ENTITY_TYPES)
    assert any(map(has_tie, sides[0] + sides[1]))
    assert ours(predictions, references, affinity=affinity) == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize("affinity", AFFINITIES)
def test_the_protocol_equals_radeval(affinity):
    predictions = [*SENTENCES, *ODD, *sample_reports(20)]
    references = [*SENTENCES[::-1], *SENTENCES[: len(ODD)], *sample_reports(20, seed=1)]
    assert_equal_to_radeval(predictions, references, affinity)
    theirs = peer.scorer(affinity).affinity_matrix
    expected = [theirs[types] for types in product(ENTITY_TYPES, repeat=2)]
    assert np.ravel(AFFINITIES[affinity].weights) == pytest.approx(expected, rel=1e-9)


def test_the_protocol_equals_radeval_on_real_reports():
    pairs = zip(*real_pairs(count=40), strict=True)
    split_alike = [pair for pair in pairs if all(clinical_sentences(t) == peer.sentences(t) for t in pair)]
    assert len(split_alike) > 35
    assert_equal_to_radeval(*map(list, zip(*split_alike, strict=True)))


def test_every_short_run_of_tags_merges_as_in_the_original():
    merge, lost = peer.module("utils").post_process, 0
    speller = SimpleNamespace(convert_tokens_to_string=list)
    for length in range(2, 8):
        for first, *tags, last in product(["O", "B-X", "B-Y", "I-X"], repeat=length):
            found = spans(tags)
            if original_loses_last(found, tags, last):
                lost += bool(found.pop())
            theirs = merge(["[CLS]", *range(len(tags)), "[SEP]"], [first, *tags, last], speller)
            assert [(list(range(start, stop)), kind) for start, stop, kind in found] == theirs
    assert lost


def test_the_original_misaligns_the_pairs_after_an_empty_report():
    references = SENTENCES[11], SENTENCES[17], SENTENCES[27]
    predictions = ["", *references[1:]]
    theirs = peer.scorer().compute_score(predictions, list(references))[0]
    assert len(theirs) == 2 and max(theirs) < 0.999
    assert ours(predictions, references, protocol=None) == pytest.approx([0, 1, 1], abs=1e-6)


def test_the_original_gives_half_marks_for_no_entities():
    candidates = [word for word in " ".join(SENTENCES).split() if len(word) > 5]
    text = next(
        word for word, report in zip(candidates, read(candidates), strict=True) if not report.entities
    )
    pair = [text], [SENTENCES[11]]
    assert peer.scorer().compute_score(*pair)[0] == [0.5] == ours(*pair).tolist()
    assert ours(*pair, protocol=None) == [0]


def test_the_original_marks_down_a_perfect_report_with_a_tie():
    texts = sample_reports(100)
    texts = [text for text, report in zip(texts, read(texts), strict=True) if has_tie(report)]
    assert min(peer.scorer().compute_score(texts, texts)[0]) < 0.999
    assert ours(texts, texts, protocol=None) == pytest.approx(1, abs=1e-6)


def iu_reports():
    rows = shared_rows("data/iu_xray_reports.jsonl")
    return sorted({f"{row['findings'] or ''} {row['impression'] or ''}".strip() for row in rows})[1::2]


def generated_reports():
    systems = [path.stem for path in shared_path("data/pairs").glob("*.jsonl")]
    return sorted({text for system in systems for text in real_pairs(system)[0]})


def ct_reports():
    return [row["report"] for row in shared_rows("data/ct/parrot_v0_ct.jsonl")]


@pytest.mark.parametrize(
    ("reports", "expected"),
    [(iu_reports, (1171, 1174)), (generated_reports, (920, 920)), (ct_reports, (19, 19))],
)
def test_sentences_equal_pyrushs_as_often_as_the_card_says(reports, expected):
    texts = reports()
    assert (sum(clinical_sentences(text) == peer.sentences(text) for text in texts), len(texts)) == expected


AWKWARD = [
    "Compared with the prior CT.",
    "5 mm nodule in the right upper lobe.",
    "Stenosis of about 50%.",
    "Fracture of T12.",
    "Unchanged since ___.",
    "A 2.5 cm mass (series 3, image 41).",
    "Told to Dr. ___ at 5 p.m. today.",
    "(No prior study.)",
    "Is there pneumonia?",
    "Mild edema, e.g. from overload.",
    "Effusion - small.",
    "No effusion..",
]


def listed(sentences, bullet, between="\n"):
    return between.join(bullet.format(number) + each for number, each in enumerate(sentences, start=1))


def wrapped(sentences):
    return "\n ".join(textwrap.wrap("  ".join(sentences), 78))


def by_organ(sentences, form, between):
    organs = zip(["Lungs", "HEART", "Soft Tissues", "Bones"], sentences, strict=False)
    return between.join(form.format(*organ) for organ in organs)


LAYOUTS = {
    "running": lambda a, b: " ".join(a + b),
    "lower case": lambda a, b: " ".join(a + b).lower(),
    "sections in a line": lambda a, b: f"FINDINGS: {' '.join(a)} IMPRESSION: {listed(b, '{}. ', ' ')}",
    "wrapped": lambda a, b: f"FINDINGS: \n \n {wrapped(a)}\n \n IMPRESSION:  {wrapped(b)}",
    "lists": lambda a, b: f"Findings:\n{listed(a, '- ')}\n\nImpression:\n{listed(b, '{}. ')}",
    "other lists": lambda a, b: f"FINDINGS:\n{listed(a, '• ')}\n\nIMPRESSION:\n{listed(b, '{}) ')}",
    "by organ": lambda a, b: by_organ(a, "{}: {}", "\n") + "\n\n" + by_organ(b, "{}:\n{}", "\n\n"),
    "Markdown": lambda a, b: "\n\n".join(
        ["**Findings:**", by_organ(a, "- **{}:** {}", "\n"), by_organ(b, "**{}:** {}", "\n\n")]
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_sentences_equal_pyrushs_in_the_usual_layouts(layout):
    chance, pool = random.Random(0), [*SENTENCES, *AWKWARD]
    texts = [
        LAYOUTS[layout](*(chance.sample(pool, chance.randint(1, most)) for most in (6, 3)))
        for _ in range(100)
    ]
    assert [clinical_sentences(text) for text in texts] == [peer.sentences(text) for text in texts]
