import io
import tarfile
from dataclasses import replace
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import pytest

import radscore
from radscore.annotators.radgraph import MAX_WORDS, Radgraph
from radscore.annotators.radgraph.graph import Entity, Graph
from radscore.annotators.radgraph.network import Network
from radscore.annotators.radgraph.relations import unordered_pairs
from radscore.annotators.radgraph.words import split_words
from radscore.errors import OptionError, WeightsError
from radscore.inference.archives import unpacked
from radscore.inference.checkpoints import Checkpoint
from radscore.scorers.base import Pairs
from radscore.scorers.radgraph import RadgraphF1
from standins.hub import SCORERS_REPO
from standins.radgraph import PUBLISHED, write_radgraph
from standins.samples import sample_reports

REPORTS = sample_reports(10)


def test_each_model_has_its_own_word_splitting():
    text = "2.5 cm (left), T12-L1; 20%."
    assert split_words(text, xl=False) == ["2", ".", "5", "cm", "(", "left", ")", ",", "T12-L1;", "20%", "."]
    assert " ".join(split_words(text, xl=True)) == "2 . 5 cm ( left ), T12 - L1 ; 20 % ."


def graph(text, *relations):
    """Every word is an entity; each relation is a pair of word numbers."""
    words = text.split()
    links = [[("modify", target) for source, target in relations if source == at] for at in range(len(words))]
    return Graph(words, [Entity(at, at, "OBS-DP", found) for at, found in enumerate(links)], False, False)


def score_graphs(prediction, reference, **options):
    scorer = RadgraphF1(**options)
    rows = scorer.compare(Pairs(["p"], [("r",)]), lambda annotator, texts: [prediction, reference])
    return {key: float(value) for key, value in scorer.aggregate(rows.values[0], 1).items()}


def test_each_level_asks_for_more():
    scores = score_graphs(
        graph("small left effusion", (0, 1), (1, 2)), graph("small left effusion edema", (0, 2))
    )
    found = [
        scores[f"radgraph_{level}_{m}"]
        for level in ("simple", "partial", "complete")
        for m in ("precision", "recall")
    ]
    assert found == pytest.approx([1, 3 / 4, 2 / 3, 2 / 4, 1 / 3, 1 / 4])
    assert scores["radgraph_f1"] == pytest.approx(4 / 7)


def test_case_is_kept_or_folded_and_the_signature_says_which(standins):
    pair = graph("Small effusion"), graph("small effusion")
    assert [score_graphs(*pair, case=case)["radgraph_f1"] for case in ("kept", "folded")] == [0.5, 1]
    result = radscore.score(
        REPORTS, REPORTS, scorers="F1-RadGraph", options={"F1-RadGraph": {"case": "folded"}}
    )
    assert "|case:folded|" in result.signatures["F1-RadGraph"]


def test_no_entities_score_zero():
    assert set(score_graphs(graph(""), graph("")).values()) == {0}


@pytest.mark.parametrize("model", PUBLISHED)
def test_annotations_have_the_originals_shape_and_survive_the_cache(standins, model):
    radscore.clear_cache()
    graphs = radscore.radgraph_annotations(["", *REPORTS, "\u200b"], model=model)
    assert graphs[0] == {"text": "", "entities": {}, "data_source": None, "data_split": "inference"}
    linked = [
        (each, entity) for each in graphs for entity in each["entities"].values() if entity["relations"]
    ]
    assert len(linked) > 10
    for each, entity in linked:
        assert entity["tokens"] == " ".join(each["text"].split()[entity["start_ix"] : entity["end_ix"] + 1])
        assert all(target in each["entities"] for _, target in entity["relations"])
    assert radscore.radgraph_annotations(["", *REPORTS, "\u200b"], model=model) == graphs


def test_an_archive_its_folder_and_an_early_namespace_give_the_same_graphs(standins, tmp_path):
    early = write_radgraph(
        tmp_path / "early.tar.gz", standins, replace(PUBLISHED["radgraph"], namespace=None)
    )
    expected = radscore.radgraph_annotations(REPORTS)
    assert radscore.radgraph_annotations(REPORTS, model=early) == expected
    assert radscore.radgraph_annotations(REPORTS, model=unpacked(Checkpoint.of_file(early))) == expected


def test_a_misspelt_model_suggests_the_nearest():
    with pytest.raises(OptionError, match="Did you mean 'radgraph-xl'"):
        radscore.radgraph_annotations(REPORTS, model="radgraph_xl")


@pytest.mark.parametrize(
    ("changes", "message"), [({"coref_prop": 1}, "coreference"), ({"namespace": "echograph"}, "EchoGraph")]
)
def test_a_model_that_would_be_misread_is_refused(standins, tmp_path, changes, message):
    model = write_radgraph(tmp_path / "other.tar.gz", standins, replace(PUBLISHED["radgraph"], **changes))
    with pytest.raises(WeightsError, match=message):
        radscore.radgraph_annotations(REPORTS, model=model)


def test_a_report_past_the_limit_is_refused_before_the_model_runs_and_spares_other_scores(
    standins, monkeypatch
):
    monkeypatch.setattr(Network, "graphs", lambda self, reports, _: [graph("") for _ in reports])
    radscore.clear_cache()
    assert len(radscore.radgraph_annotations(["edema " * MAX_WORDS])) == 1
    radscore.clear_cache()
    monkeypatch.delattr(Network, "graphs")
    with pytest.raises(radscore.IncompleteRunError, match="has 10,001 words") as refused:
        radscore.score(["edema " * MAX_WORDS + "."], ["edema"], scorers=["F1-RadGraph", "ROUGE-L"])
    assert "edema" not in str(refused.value)
    assert refused.value.result.scores["ROUGE-L"] > 0


@pytest.mark.parametrize("block", [1, 7, 1024])
def test_each_unordered_pair_of_a_report_is_tested_once(block):
    report, several_words = np.array([0, 0, 0, 0, 0, 2, 3, 3]), np.array([1, 0, 1, 0, 0, 1, 0, 1], bool)
    blocks = list(unordered_pairs(report, several_words, block))
    found = [(*sorted(pair), one_word) for one_word, pairs in blocks for pair in pairs.T.tolist()]
    assert sorted(found) == [
        (a, b, not several_words[[a, b]].any())
        for a, b in combinations_with_replacement(range(len(report)), 2)
        if report[a] == report[b]
    ]
    assert max(pairs.shape[1] for _, pairs in blocks) <= block


def published_archive(standins):
    return standins.snapshot(SCORERS_REPO) / f"{Radgraph.model}.tar.gz"


def test_an_archive_that_is_cut_short_is_refused_every_time(standins, tmp_path):
    (tmp_path / "short.tar.gz").write_bytes(published_archive(standins).read_bytes()[:100_000])
    for _ in range(2):
        with pytest.raises(WeightsError, match=r"short\.tar\.gz is cut short"):
            radscore.radgraph_annotations(REPORTS, model=tmp_path / "short.tar.gz")


def archive_of(path, *names):
    with tarfile.open(path, "w:gz") as archive:
        for name in names:
            member = tarfile.TarInfo(name)
            member.size = 2
            archive.addfile(member, io.BytesIO(b"{}"))
    return Checkpoint.of_file(path)


def test_an_archive_of_something_else_is_refused(tmp_path):
    with pytest.raises(WeightsError, match="not a whole RadGraph model"):
        radscore.radgraph_annotations(
            REPORTS, model=archive_of(tmp_path / "other.tar.gz", "config.json").path
        )


@pytest.mark.parametrize("name", ["../escaped", "{folder}/escaped", "a/../../escaped", "..\\escaped"])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, monkeypatch, name):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", tmp_path / "assets")
    with pytest.raises(WeightsError, match="outside its folder"):
        unpacked(archive_of(tmp_path / "bad.tar.gz", name.format(folder=tmp_path)))
    assert not list(tmp_path.rglob("*escaped"))


def test_an_interrupted_unpacking_is_done_again(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", tmp_path / "assets")
    archive = archive_of(tmp_path / "model.tar.gz", "config.json", "weights.th")
    left_behind = tmp_path / "assets/radscore/unpacked" / f"{archive.fingerprint}.partial"
    left_behind.mkdir(parents=True)
    (left_behind / "stale").touch()
    assert sorted(path.name for path in unpacked(archive).iterdir()) == ["config.json", "weights.th"]


def test_an_archive_opens_when_the_cache_cannot_be_written(tmp_path, monkeypatch):
    # A file in the folder's place stops even root.
    (tmp_path / "assets").touch()
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", tmp_path / "assets")
    assert (
        Path(unpacked(archive_of(tmp_path / "model.tar.gz", "config.json")), "config.json").read_text()
        == "{}"
    )


@pytest.mark.parametrize("name", ["F1-RadGraph", "RadCliQ"])
def test_an_overlong_report_is_named_before_any_is_read_and_earns_what_silence_does(
    standins, monkeypatch, name
):
    endless = "edema " * MAX_WORDS + "."
    paid = radscore.reward(name)(completions=[endless, ""], reference=["Mild edema."] * 2)
    assert paid[0] == paid[1]
    monkeypatch.setattr(Radgraph, "steps", None)
    with pytest.raises(radscore.errors.ModelError, match="pair at index 1: A report of 60,001 characters"):
        radscore.score(["New opacity.", "Clear."], ["No opacity.", endless], scorers=name)
