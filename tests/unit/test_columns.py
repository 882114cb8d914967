"""The callables for datasets.map. Forks and other interpreters are tested in tests/end_to_end."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from datasets import Dataset, concatenate_datasets, load_from_disk
from datasets.fingerprint import Hasher

import radscore
from radscore.annotators.green import REPOSITORY as JUDGE
from radscore.errors import InputError, OptionError, WeightsError
from standins.chexbert import write_chexbert
from standins.samples import sample_reports
from support.metrics import MODULES, TEST_OPTIONS, sample_pairs

pytestmark = pytest.mark.usefixtures("standins")
TEXT = ["BLEU-1", "BLEU-4", "ROUGE-L"]
REPORTS = ["", "", *sample_reports(4), "Left\0lung clear."]
RELEASED_ROWS = list(
    map(json.loads, (Path(__file__).parents[1] / "fixtures/rows_format_1.jsonl").read_text().splitlines())
)


def pairs(name="bleu", count=8):
    predictions, references = sample_pairs(name, count)
    return Dataset.from_dict({"prediction": ["", *predictions[1:]], "reference": references})


def assert_same(result, direct):
    assert result.scores == pytest.approx(direct.scores, abs=1e-6, nan_ok=True)
    assert (result.signatures, result.counts) == (direct.signatures, direct.counts)
    assert result.reference_hashes.tolist() == direct.reference_hashes.tolist()
    intervals = [list(each.intervals(resamples=20).values()) for each in (result, direct)]
    np.testing.assert_allclose(*intervals, atol=1e-6)


@pytest.mark.parametrize("name", MODULES)
def test_every_metrics_columns_give_its_direct_result(name, tmp_path):
    dataset, options = pairs(name), {name: TEST_OPTIONS.get(name, {})}
    add = radscore.score_columns(name, corpus=dataset["reference"], options=options)
    fingerprint = Hasher.hash(add)
    dataset.map(add, batched=True, batch_size=3).save_to_disk(tmp_path)
    assert Hasher.hash(add) == fingerprint
    assert len(pickle.dumps(add)) < 20_000

    scored = load_from_disk(tmp_path)
    direct = radscore.score(dataset["prediction"], dataset["reference"], scorers=name, options=options)
    for column, values in direct.per_report().items():
        np.testing.assert_allclose(scored[column], values, atol=1e-6)
    assert_same(add.result(scored), direct)
    some = scored.select([7, 0, 3, 2]).filter(lambda row: row["prediction"] != "")
    assert_same(add.result(some), direct.subset([7, 3, 2]))


def test_several_references_two_systems_formats_and_parquet(tmp_path):
    dataset = pairs()
    references = [[text, "Clear."][: 1 + row // 4] for row, text in enumerate(dataset["reference"])]
    dataset = dataset.add_column("several", references)
    first = radscore.score_columns(TEXT, reference_column="several")
    second = radscore.score_columns(TEXT, prediction_column="reference", prefix="copy_")
    scored = dataset.with_format("numpy").map(first, batched=True, batch_size=4).map(second, batched=True)
    scored.to_parquet(tmp_path / "scored.parquet")
    for stored in (scored, Dataset.from_parquet(str(tmp_path / "scored.parquet"))):
        assert_same(first.result(stored), radscore.score(dataset["prediction"], references, scorers=TEXT))
        assert second.result(stored).scores["ROUGE-L"] == 1


def test_columns_of_other_settings_or_other_reports_are_refused():
    dataset, add = pairs(), radscore.score_columns(TEXT)
    other = radscore.score_columns(TEXT, options={"BLEU-1": {"lowercase": True}})
    scored = dataset.map(add, batched=True)
    assert Hasher.hash(add) != Hasher.hash(other)
    for wrong, message in [
        (concatenate_datasets([scored, dataset.map(other, batched=True)]), "bleu_row was made as"),
        (concatenate_datasets([scored, dataset]), "lack the column bleu_row"),
        (dataset, "lack the column bleu_row"),
        (
            scored.map(radscore.score_columns("rouge", reference_column="prediction"), batched=True),
            "different",
        ),
        (scored.select([]), "no reports"),
        ({"test": scored}, "one datasets.Dataset"),
    ]:
        with pytest.raises(InputError, match=message):
            add.result(wrong)


@pytest.mark.parametrize("clean", [None, "r2gen-iu"])
def test_a_collapse_is_seen_across_batches_while_the_predictions_are_kept(clean):
    sides = ["Clear lungs.", "CLEAR LUNGS."] * 50, sample_reports(100)
    add = radscore.score_columns("BLEU-1", clean=clean)
    scored = Dataset.from_dict(dict(zip(("prediction", "reference"), sides, strict=True))).map(
        add, batched=True, batch_size=7
    )
    direct = radscore.score(*sides, scorers="BLEU-1", clean=clean)
    assert direct.collapse.distinct_predictions == (1 if clean else 2)
    assert add.result(scored).collapse == direct.collapse
    assert add.result(scored.select(range(0, 100, 2))).collapse == direct.subset(range(0, 100, 2)).collapse
    for without in (scored.remove_columns("prediction"), scored.map(lambda _: {"prediction": [1]})):
        assert (add.result(without).collapse, add.result(without).scores) == (None, direct.scores)


def test_a_stored_record_of_the_first_release_is_read():
    signature = "cider|variant:D|tokens:whitespace|studies:1|idf:e3b0c44298fc|references:1|version:0.0.1"
    flags = {"flags": {"nothing_to_compare": False}, "empty_prediction": False, "empty_reference": False}
    record = {"signature": signature, **flags, "reference_hash": 1, "references": 1}
    stored = Dataset.from_dict({"cider_row": [{**record, "values": [value]} for value in (1.0, 2.0)]})
    result = radscore.score_columns("CIDEr", corpus=["Clear."]).result(stored)
    assert (result.scores, result.signatures) == ({"CIDEr": 1.5}, {"CIDEr": signature})


def test_rows_made_under_earlier_rules_open_with_their_own_signature(tmp_path):
    released = "findings_f1|rules:2|vocabulary:e435a3dfba11|version:0.1.0"
    add = radscore.score_columns("Findings")
    new = pairs().map(add, batched=True)
    old = new.map(lambda row: {"findings_f1_row": row["findings_f1_row"] | {"signature": released}})
    assert add.result(old).scores == add.result(new).scores
    assert add.result(old).signatures == {"Findings-F1": released} != add.result(new).signatures
    with pytest.raises(InputError, match="mixes"):
        add.result(concatenate_datasets([old, new]))
    (tmp_path / "mine.txt").write_text("[Lung Opacity]\nshimmering\n")
    extended = radscore.score_columns("Findings", options={"Findings": {"vocabulary": tmp_path / "mine.txt"}})
    with pytest.raises(InputError, match="was made as"):
        extended.result(new)


def test_rows_from_before_a_judge_was_corrected_open_with_their_own_signature(standins, tmp_path):
    judge = shutil.copytree(standins.snapshot(JUDGE), tmp_path / "judge")
    (judge / "generation_config.json").write_text('{"eos_token_id": [2, 3]}')
    options = TEST_OPTIONS["green"] | {"model": judge, "style": "published", "max_tokens": 2}
    add = radscore.score_columns("green", options={"green": options})
    new = pairs(count=2).map(add, batched=True)
    released = new[0]["green_row"]["signature"].replace("|stop:eos", "")
    old = new.map(lambda row: {"green_row": row["green_row"] | {"signature": released}})
    assert add.result(old).signatures["GREEN"] == released != add.result(new).signatures["GREEN"]
    with pytest.raises(InputError, match="mixes"):
        add.result(concatenate_datasets([old, new]))


@pytest.mark.parametrize("stored", RELEASED_ROWS, ids=lambda stored: stored["module"])
def test_rows_of_format_1_keep_their_meaning(stored):
    """The fixture holds sums of 8 rows made on stand-ins, for each released metric. No line may change."""
    name = stored["module"]
    result = radscore.score(*sample_pairs(name, 2), scorers=name, options={name: TEST_OPTIONS.get(name, {})})
    now = result.measurements[name]
    assert [part.partition(":")[0] for part in now.signature.split("|")[1:]] == stored["settings"]
    assert (sorted(now.rows.flags), len(now.totals)) == (stored["flags"], len(stored["totals"]))
    scores = now.scorer.aggregate(np.array(stored["totals"], float), np.asarray(8.0))
    assert {key: float(scores[key]) for key in stored["scores"]} == pytest.approx(stored["scores"], abs=1e-6)


def test_the_fingerprint_follows_the_checkpoints_content_and_the_corpus(standins, tmp_path):
    path = write_chexbert(tmp_path / "chexbert.pth", standins)
    adders = [
        radscore.score_columns("CheXbert", options={"CheXbert": {"model": path}}),
        radscore.annotation_column("chexbert", model=path),
    ]
    before, scored = list(map(Hasher.hash, adders)), pairs().map(adders[0], batched=True)
    write_chexbert(path, standins, seed=1)
    assert not set(before) & set(map(Hasher.hash, adders))
    with pytest.raises(InputError, match="was made as"):
        adders[0].result(scored)
    corpora = [sample_reports(5, seed=seed) for seed in (1, 1, 2)]
    first, same, other = (Hasher.hash(radscore.score_columns("CIDEr", corpus=each)) for each in corpora)
    assert first == same != other


def annotated(kind):
    """Its first batch holds only empty reports."""
    dataset, add = Dataset.from_dict({"reference": REPORTS}), radscore.annotation_column(kind)
    mapped = dataset.map(add, batched=True, batch_size=2)
    assert mapped.features == dataset.select([2, 3]).map(add, batched=True).features
    assert mapped.features == dataset.select([0]).map(add, batched=True).features
    return list(mapped[f"reference_{kind}"])


def test_rule_based_labels():
    add = radscore.annotation_column("findings")
    dataset = Dataset.from_dict({"reference": ["No pneumothorax. Possible edema."]}).map(add, batched=True)
    (labels,) = dataset["reference_findings"]
    assert [labels[name] for name in ("Pneumothorax", "Edema", "Fracture")] == [
        "absent",
        "uncertain",
        "unmentioned",
    ]


def test_labels():
    labels = radscore.chexbert_labels(REPORTS)
    assert annotated("chexbert") == [
        {f: state or "unmentioned" for f, state in row.items()} for row in labels
    ]
    assert annotated("ct") == radscore.ct_labels(REPORTS)


def test_graphs():
    graphs = radscore.radgraph_annotations(REPORTS)
    cells = annotated("radgraph")
    assert any(cell["relations"]["label"] for cell in cells)
    for cell, graph in zip(cells, graphs, strict=True):
        entities = list(graph["entities"].values())
        assert cell["text"] == graph["text"]
        assert cell["entities"] == {
            part: [entity[part] for entity in entities] for part in ("tokens", "label", "start_ix", "end_ix")
        }
        assert list(
            zip(*(cell["relations"][part] for part in ("source", "label", "target")), strict=True)
        ) == [
            (source, label, int(target) - 1)
            for source, entity in enumerate(entities)
            for label, target in entity["relations"]
        ]


def test_facts():
    facts = annotated("facts")
    assert facts == radscore.CXRFEScore().extract_facts(REPORTS)
    assert not facts[0] and facts[2]


def test_mistakes_are_named(tmp_path):
    add = radscore.score_columns(TEXT)
    with pytest.raises(InputError, match="batched=True"):
        pairs().map(add)
    with pytest.raises(InputError, match=r"with_format\(None\)"):
        pairs().with_format("pandas").map(add, batched=True)
    with pytest.raises(OptionError, match="Did you mean 'references'"):
        pairs().rename_column("reference", "references").map(add, batched=True)
    with pytest.raises(OptionError, match="corpus="):
        radscore.score_columns("CIDEr")
    with pytest.raises(OptionError, match="Did you mean 'radgraph'"):
        radscore.annotation_column("graph")
    with pytest.raises(OptionError, match="cannot be distributed"):
        radscore.score_columns(TEXT, distributed=True)
    with pytest.raises(WeightsError):
        radscore.score_columns("CheXbert", options={"CheXbert": {"model": tmp_path / "missing.pth"}})
