import json
import shutil

import numpy as np
import pytest
from safetensors.torch import load_file, save_file

import radscore
from radscore import CXRFEScore
from radscore.errors import InputError, OptionError, WeightsError
from radscore.inference.seq2seq import Answer, Seq2Seq
from standins.cxrfescore import BIOVIL, CXRFE, ENCODERS, EXTRACTOR, LEAVES, STATUSES
from standins.encoders import CXR_BERT, DISTILBERT
from standins.fact_extractor import rule_facts
from standins.samples import SENTENCES, sample_reports
from standins.training_traces import save_checkpoint

pytestmark = pytest.mark.usefixtures("standins")

FACTS = ["no pneumothorax", "small left pleural effusion", "moderate cardiomegaly"]


def metric(*models, **options):
    return CXRFEScore(*models, use_cache=False, **options)


@pytest.fixture
def extractor_writes(monkeypatch):
    """Makes the extractor give one answer to everything. Gives the requests that it then gets."""

    def set_answer(text, *, cut_off=False):
        seen = []

        def generate(self, requests, **options):
            seen.extend(requests)
            return [Answer(text, cut_off)] * len(requests)

        monkeypatch.setattr(Seq2Seq, "generate", generate)
        return seen

    return set_answer


def test_a_reports_facts_are_distinct_and_in_order():
    first, second = SENTENCES[11], SENTENCES[12]
    assert rule_facts(second)[0] in rule_facts(first)
    (facts,) = metric().extract_facts([f"  {SENTENCES[3]}\n{first} {second} {first}"])
    assert facts == rule_facts(SENTENCES[3]) + rule_facts(first)


def test_the_score_is_the_mean_of_both_sides_mean_best_cosines():
    predictions, references = sample_reports(5, seed=1), sample_reports(5, seed=2)
    scorer = metric(LEAVES)
    halves = []
    for pair in zip(predictions, references, strict=True):
        left, right = (scorer.embed_facts(facts) for facts in scorer.extract_facts(pair))
        cosines = left @ right.T / np.outer(np.linalg.norm(left, axis=1), np.linalg.norm(right, axis=1))
        halves.append((cosines.max(axis=1).mean(), cosines.max(axis=0).mean()))
    result = scorer(predictions, references)
    assert result["per_pair_similarity"].dtype == np.float32
    assert result["per_pair_similarity"] == pytest.approx(np.mean(halves, axis=1), abs=1e-6)
    scores = radscore.load("cxrfescore", model=LEAVES).compute(predictions=predictions, references=references)
    found = [scores[f"cxrfescore_{key}"] for key in ("precision", "recall", "similarity")]
    assert found == pytest.approx([*np.mean(halves, axis=0), result["mean_similarity"]], abs=1e-6)
    assert result["signature"] == scores["cxrfescore_signature"]


def test_a_side_without_facts_scores_0():
    result = metric()(["", SENTENCES[0], " \n", SENTENCES[0]], [SENTENCES[0], "", "", SENTENCES[0]])
    assert result["per_pair_similarity"] == pytest.approx([0, 0, 0, 1], abs=1e-6)
    assert result["counts"] == {"long": 0, "cut_off": 0, "nothing_to_compare": 1}
    assert metric()([""], [""])["mean_similarity"] == 0


@pytest.mark.parametrize("encoder", ENCODERS)
def test_every_encoder_loads_by_name_and_from_a_renamed_folder(standins, tmp_path, encoder):
    folder = shutil.copytree(standins.snapshot(encoder), tmp_path / "copy")
    (folder / "modeling_cxrbert.py").write_text("raise SystemExit('remote code ran')")
    vectors = metric(encoder).embed_facts(FACTS)
    projected = encoder not in (LEAVES, STATUSES)
    assert vectors.shape == (3, 128 if projected else 48)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1) == projected
    assert np.array_equal(metric(folder).embed_facts(FACTS), vectors)
    assert metric(folder).embed_facts([]).shape == (0, vectors.shape[1])


def test_a_projection_is_found_in_a_whole_masked_model_that_calls_itself_bert(standins, tmp_path):
    folder = shutil.copytree(standins.snapshot(CXRFE), tmp_path / "copy")
    config = json.loads((folder / "config.json").read_text())
    borrowed = {name: f"owner/other--{code}" for name, code in config["auto_map"].items()}
    changes = {"model_type": "bert", "auto_map": borrowed, "gradient_checkpointing": False}
    (folder / "config.json").write_text(json.dumps(config | changes))
    weights = load_file(standins.snapshot(CXRFE) / "model.safetensors")
    weights["cls.predictions.decoder.weight"] = weights["bert.embeddings.word_embeddings.weight"]
    (folder / "model.safetensors").unlink()
    save_checkpoint(weights, folder / "pytorch_model.bin", zip_format=True, on_gpu=True)
    assert np.array_equal(metric(folder).embed_facts(FACTS), metric(CXRFE).embed_facts(FACTS))


def test_srr_bert_borrows_its_tokenizer_even_beside_another(standins, tmp_path):
    folder = shutil.copytree(standins.snapshot(LEAVES), tmp_path / "SRR-BERT-Leaves")
    pieces = (standins.snapshot(CXR_BERT) / "vocab.txt").read_text("utf-8").splitlines()
    (folder / "vocab.txt").write_text("\n".join(pieces[:5] + pieces[:4:-1]), "utf-8")
    expected = metric(LEAVES).embed_facts(FACTS)
    assert np.array_equal(metric(folder).embed_facts(FACTS), expected)
    assert not np.allclose(metric(folder, tokenizer=folder).embed_facts(FACTS), expected)
    assert "|tokenizer:BiomedVLP-CXR-BERT-general@" in metric(folder)(FACTS, FACTS)["signature"]


@pytest.mark.parametrize("lost", ["cls_projection_head.", "cls_projection_head.LayerNorm.bias", "bert.enc"])
def test_missing_weights_are_named(standins, tmp_path, lost):
    folder = shutil.copytree(standins.snapshot(CXRFE), tmp_path / "copy")
    weights = load_file(standins.snapshot(CXRFE) / "model.safetensors")
    save_file({n: t for n, t in weights.items() if not n.startswith(lost)}, folder / "model.safetensors")
    with pytest.raises(WeightsError, match=f"lacks the weight {lost}"):
        metric(folder).embed_facts(FACTS)


@pytest.mark.parametrize(
    ("lost", "message"), [("vocab.txt", "tokenizer"), ("pytorch_model.bin", "has no model.safetensors")]
)
def test_missing_files_are_named(standins, tmp_path, lost, message):
    folder = shutil.copytree(standins.snapshot(BIOVIL), tmp_path / "copy")
    (folder / lost).unlink()
    with pytest.raises(WeightsError, match=message):
        metric(folder).embed_facts(FACTS)


@pytest.mark.parametrize("encoder", [DISTILBERT, EXTRACTOR])
def test_an_encoder_of_another_family_is_refused(encoder):
    with pytest.raises(WeightsError, match="not a BERT"):
        metric(encoder).embed_facts(FACTS)


@pytest.mark.parametrize(("encoder", "capacity"), [(CXRFE, 510), (LEAVES, 126)])
def test_a_long_fact_is_read_whole_unless_truncated(extractor_writes, encoder, capacity):
    head, tail = "heart " * capacity, "effusion " * 40
    first, last, whole = metric(encoder).embed_facts([head, tail, head + tail])
    mean = np.average([first, last], axis=0, weights=[capacity + 2, 42])
    assert whole == pytest.approx(mean / np.linalg.norm(mean) if encoder == CXRFE else mean, abs=1e-5)
    assert metric(encoder, truncate=True).embed_facts([head + tail])[0] == pytest.approx(first, abs=1e-5)
    extractor_writes("no list")
    assert metric(encoder)([head, head + "heart"], ["Normal."] * 2)["counts"]["long"] == 1


def test_a_long_sentence_reaches_the_extractor_whole_in_windows(extractor_writes):
    requests = extractor_writes('["a"]')
    assert metric()(["heart " * 1200], [""])["counts"]["long"] == 1
    assert [len(request.ids) - 1 for request in requests] == [511, 511, 178]


def test_a_sentences_allowance_does_not_depend_on_its_batch(extractor_writes):
    requests = extractor_writes('["a"]')
    metric().extract_facts(["heart"])
    metric().extract_facts(["heart " * 99, "heart"])
    assert [request.max_new_tokens for request in requests] == [264, 656, 264]


def test_a_cut_off_list_keeps_its_finished_facts_and_is_counted(extractor_writes):
    extractor_writes('["no edema", "no no edema", "no eff', cut_off=True)
    assert metric().extract_facts(["Text."]) == [["no edema"]]
    assert metric()(["Text.", ""], ["", ""])["counts"]["cut_off"] == 1


def test_measurements_are_damaged_only_on_request(extractor_writes):
    extractor_writes(json.dumps(["2 x 2 x 2 cm nodule"]))
    assert metric().extract_facts(["Text."]) == [["2 x 2 x 2 cm nodule"]]
    assert metric(keep_measurements=False).extract_facts(["Text."]) == [["2 x cm nodule"]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda scorer: scorer(["a"], ["a", "b"]), "1 predictions but 2"),
        (lambda scorer: scorer([], []), "no reports"),
        (lambda scorer: scorer(["a"], [None]), r"refs\[0\] is None"),
        (lambda scorer: scorer.extract_facts("one report"), "must be a list"),
        (lambda scorer: scorer.embed_facts([["nested"]]), r"facts\[0\]"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call(metric())


@pytest.mark.parametrize(
    "options", [{"batch_size": 0}, {"device": "gpu"}, {"keep_measurement": True}], ids=str
)
def test_bad_options(options):
    with pytest.raises(OptionError):
        metric(**options)
