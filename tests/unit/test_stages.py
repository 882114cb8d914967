"""Metrics run in turn, which changes no score and repeats no model's work."""

import pytest

import radscore
from radscore.cli import run
from radscore.errors import InputError
from radscore.inference.runtime import Runtime
from radscore.pipeline.plan import make_plan
from radscore.scorers.chexbert import ChexbertF1
from radscore.scorers.rouge import Rouge
from radscore.workflows.stages import run_in_stages
from standins.samples import sample_reports
from support.commands import csv_rows, write_pairs

PREDICTIONS, REFERENCES = sample_reports(4, seed=1), sample_reports(4)


@pytest.mark.parametrize(
    ("scorers", "expected"),
    [
        (
            "BLEU-1,CheXbert,F1-RadGraph,ROUGE-L,SembScore",
            [["bleu", "rouge"], ["chexbert_f1", "sembscore"], ["radgraph_f1"]],
        ),
        ("CheXbert,BLEU-1,F1-RadGraph,RadCliQ", [["chexbert_f1", "radgraph_f1", "radcliq"], ["bleu"]]),
    ],
)
def test_metrics_that_share_a_model_share_a_stage(standins, scorers, expected):
    stages = []
    (result,), interruption = run_in_stages(
        make_plan(scorers),
        [PREDICTIONS],
        REFERENCES,
        Runtime(),
        after_stage=lambda results: stages.append(list(results[0].measurements)),
    )
    assert (stages, interruption) == (expected, None)
    assert result.to_dict() == radscore.score(PREDICTIONS, REFERENCES, scorers=scorers).to_dict()


def test_a_later_metrics_objection_comes_before_any_work(monkeypatch):
    monkeypatch.setattr(Rouge, "compare", lambda *_: pytest.fail("scoring started"))
    with pytest.raises(InputError, match="takes one reference"):
        run_in_stages(make_plan("ROUGE-L,CheXbert"), [["A."]], [("X.", "Y.")], Runtime())


def test_python_callers_get_their_interruption_once_the_rest_is_saved(standins, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ChexbertF1, "compare", interrupt)
    write_pairs("preds.json")
    with pytest.raises(KeyboardInterrupt, match="CheXbert was not computed"):
        run("preds.json", "ROUGE-L,CheXbert")
    assert csv_rows("results/preds.csv")[0]["ROUGE-L"]
