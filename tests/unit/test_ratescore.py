import json
import shutil

import numpy as np
import pytest

import radscore
from radscore.adapters.demo.answers import Demo
from radscore.annotators.annotations import Annotations
from radscore.annotators.entities import Entity, EntityTagger, EntityVector, EntityVectors, Tagged
from radscore.annotators.entities.sentences import clinical_sentences
from radscore.annotators.entities.tags import original_loses_last, spans
from radscore.errors import OptionError, WeightsError
from radscore.inference.runtime import Runtime
from radscore.pipeline.plan import make_plan
from standins.ratescore import TAGGER
from standins.samples import SENTENCES, sample_reports
from support.demo_pages import first_example, parsed, shown_scores

pytestmark = pytest.mark.usefixtures("standins")

VECTORS = {
    "effusion": (1, 0),
    "fluid": (0.8, 0.6),
    "lung": (0, 1),
    "opposite": (-1, 0),
    "slant": (0.1, 0.995),
}
ENTITIES = {
    "Effusion.": [("effusion", "ABNORMALITY")],
    "No effusion.": [("effusion", "NON-ABNORMALITY")],
    "Lung fluid.": [("lung", "ANATOMY"), ("fluid", "ABNORMALITY")],
    "Opposite.": [("opposite", "ABNORMALITY")],
    "Slant.": [("slant", "DISEASE")],
    "Lost.": [("lung", "ANATOMY"), ("effusion", "ABNORMALITY")],
    "Nothing.": [],
}


@pytest.fixture
def scripted(monkeypatch):
    def tag(self, texts, runtime):
        return [Tagged([Entity(*each) for each in ENTITIES[text]], text == "Lost.", False) for text in texts]

    def embed(self, texts, runtime):
        return [EntityVector(np.float32(VECTORS[text]), tuple(text.encode()), False) for text in texts]

    monkeypatch.setattr(EntityTagger, "annotate", tag)
    monkeypatch.setattr(EntityVectors, "annotate", embed)
    radscore.clear_cache()
    yield
    radscore.clear_cache()


def score(prediction, reference, **options):
    return radscore.load("ratescore", **options).compute(predictions=[prediction], references=[reference])


def test_a_pair_worked_by_hand(scripted):
    # Lung takes effusion at cosine 0, with the weight of anatomy against abnormality.
    precision, recall = 0.8 * 0.42761 / (0.42761 + 0.74878), 0.8
    scores = score("Lung fluid.", "Effusion.")
    assert [scores["ratescore_precision"], scores["ratescore_recall"], scores["ratescore"]] == pytest.approx(
        [precision, recall, 2 * precision * recall / (precision + recall)], abs=1e-5
    )


@pytest.mark.parametrize(("affinity", "expected"), [("long", 0.87166), ("short", 0.36116)])
def test_a_denial_is_penalised(scripted, affinity, expected):
    scores = score("No effusion.", "Effusion.", affinity=affinity)
    assert scores["ratescore"] == pytest.approx(expected, abs=1e-5)


def test_a_name_with_two_types_matches_its_own_type(scripted):
    text = "No effusion. Effusion."
    assert score(text, text)["ratescore"] == 1 > score(text, text, ties="topk")["ratescore"]


@pytest.mark.parametrize("pair", [("Nothing.", "Effusion."), ("Effusion.", ""), ("", "Nothing.")])
def test_finding_nothing_earns_nothing(scripted, pair):
    assert (score(*pair)["ratescore"], score(*pair)["ratescore_without_entities"]) == (0, 1)
    assert radscore.score(*zip(pair), scorers="RaTEScore", protocol="radeval").scores["RaTEScore"] == 0.5


def test_halves_of_opposite_sign_score_0(scripted):
    scores = score("Effusion.", "Opposite. Slant.")
    assert scores["ratescore_recall"] < 0 == scores["ratescore"] < scores["ratescore_precision"]


def test_the_last_entity_is_kept_unless_asked(scripted):
    assert score("Lost.", "Effusion.")["ratescore_recall"] == 1
    assert score("Lost.", "Effusion.", keep_last_entity=False)["ratescore_recall"] == 0


@pytest.mark.parametrize("value", [2, "nan"])
def test_a_value_outside_the_range_is_refused(value):
    with pytest.raises(OptionError, match="without_entities"):
        radscore.load("ratescore", without_entities=value)


def test_tags_merge_into_spans():
    tags = ["I-X", "B-A", "I-B", "B-C", "O", "I-C", "B-D", "I-D"]
    assert spans(tags) == [(1, 3, "A"), (3, 4, "C"), (6, 8, "D")]
    assert [original_loses_last(spans(tags), tags, end) for end in ("I-D", "O", "B-D")] == [
        True,
        False,
        False,
    ]


def test_each_sentence_is_tagged_once_and_each_entity_embedded_once(monkeypatch):
    seen = {EntityTagger: [], EntityVectors: []}
    for kind, texts in seen.items():

        def annotate(self, new, runtime, texts=texts, original=kind.annotate):
            texts += new
            return original(self, new, runtime)

        monkeypatch.setattr(kind, "annotate", annotate)
    radscore.clear_cache()
    radscore.score(sample_reports(20), sample_reports(20, seed=1), scorers="RaTEScore")
    assert all(len(set(texts)) == len(texts) > 30 for texts in seen.values())


@pytest.mark.parametrize("truncate", [False, True])
def test_long_sentences_and_entities_are_read_whole(truncate):
    annotate = Annotations(Runtime())
    endings = (SENTENCES[11], SENTENCES[17])
    tagged = annotate(EntityTagger(truncate=truncate), ["heart " * 510 + ending for ending in endings])
    assert tagged[0].long and (tagged[0].entities == tagged[1].entities) == truncate
    for words in (28, 510):
        first, second = annotate(
            EntityVectors(truncate=truncate), ["heart " * words + end for end in endings]
        )
        assert np.allclose(first.vector, second.vector, atol=1e-6) == truncate


def test_a_tagger_of_other_types_is_refused(standins, tmp_path):
    folder = shutil.copytree(standins.snapshot(TAGGER), tmp_path / "tagger")
    config = json.loads((folder / "config.json").read_text())
    config["id2label"]["0"] = "B-PERSON"
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(WeightsError, match="B-PERSON"):
        Annotations(Runtime())(EntityTagger(model=str(folder)), ["Edema."])


@pytest.mark.parametrize(
    "sentences",
    [
        ["Two findings.", "1. Fracture of T12.", "2. A 1.5 cm nodule.", "No edema."],
        ["no edema.", "the heart is normal."],
        ["no edema . the heart is normal ."],
        ["Told to Dr. Smith.", "Tip in the SVC.", "No edema."],
    ],
)
def test_sentences(sentences):
    assert clinical_sentences(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("**Lungs:** Clear.\n**Heart:** Normal size.", ["**Lungs:** Clear.", "**Heart:** Normal size."]),
        ("Findings: No edema. 2) Small effusion.", ["Findings: No edema.", "2) Small effusion."]),
        ("On CT. No edema. No mass. Normal heart.", ["On CT. No edema. No mass.", "Normal heart."]),
    ],
)
def test_sentences_are_pyrushs_even_where_it_slips(text, sentences):
    assert clinical_sentences(text) == sentences


def test_line_breaks_end_sentences_but_not_wrapped_ones():
    text = "FINDINGS:\r\nThe heart is\r\nnormal\r\nNo edema\r\n\r\nOk"
    assert clinical_sentences(text) == ["FINDINGS:", "The heart is\nnormal", "No edema\n\nOk"]


def test_the_demos_tables_add_up_to_its_scores():
    html = Demo(make_plan("ratescore"), Runtime(progress=False), None).answer(*first_example("ratescore"))
    for body, key in zip(parsed(html).select(".sides tbody"), ("recall", "precision"), strict=True):
        rows = [[float(cell.text) for cell in row.select("td")[2:]] for row in body.select("tr")]
        assert np.prod(rows, axis=1).sum() == pytest.approx(shown_scores(html)[f"ratescore_{key}"], abs=0.01)
