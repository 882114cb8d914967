"""Real Trainers, on tiny models built here."""

import json
import math
import os
import runpy
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from datasets import Dataset
from transformers import Seq2SeqTrainer, Seq2SeqTrainingArguments
from trl import GRPOConfig, GRPOTrainer

import radscore
from radscore.errors import InputError
from standins.samples import sample_reports
from support.pages import blocks
from support.trainer_job import PROMPTS, REFERENCES, direct_scores, logged_scores, make_trainer
from support.training import annotated_texts, tiny_model, word_tokenizer

pytestmark = pytest.mark.usefixtures("standins")
CHECKOUT = Path(__file__).parents[2]


def assert_scores(logged, expected):
    assert {name: logged[name] for name in expected} == pytest.approx(expected, abs=1e-9)
    assert logged["n"] == len(REFERENCES)


@pytest.mark.parametrize("kind", ["t5", "llama"])
@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"batch_eval_metrics": True},
        {"eval_do_concat_batches": False},
        {"eval_accumulation_steps": 1, "include_for_metrics": ["inputs", "loss"]},
    ],
    ids=lambda arguments: next(iter(arguments), "plain"),
)
def test_logged_scores_are_the_direct_ones(kind, arguments, tmp_path):
    trainer = make_trainer(kind, tmp_path, **arguments)
    expected = direct_scores(trainer)
    assert_scores(logged_scores(trainer.evaluate()), expected)
    assert_scores(logged_scores(trainer.predict(trainer.eval_dataset).metrics, "test"), expected)


@pytest.mark.parametrize("kind", ["t5", "llama"])
def test_scoring_changes_no_loss_and_annotates_each_reference_once(kind, tmp_path):
    def train(**options):
        schedule = {"max_steps": 6, "logging_steps": 1, "eval_strategy": "steps", "eval_steps": 2}
        trainer = make_trainer(kind, tmp_path, learning_rate=0.01, **schedule, **options)
        trainer.train()
        trainer.save_state()
        return trainer, [logs["loss"] for logs in trainer.state.log_history if "loss" in logs]

    radscore.clear_cache()
    with annotated_texts() as seen:
        trainer, losses = train(metrics={"unload": True})
    assert len(set(losses)) == 6
    assert losses == train(scored=False)[1]
    assert [seen.count(reference) for reference in REFERENCES] == [2] * 7  # by CheXbert and by RadGraph
    evaluations = [logged_scores(logs) for logs in trainer.state.log_history if "eval_n" in logs]
    assert len({logs["BLEU-1"] for logs in evaluations}) > 1
    assert_scores(evaluations[-1], direct_scores(trainer))


def test_an_interrupted_evaluation_leaves_no_rows_behind(tmp_path, monkeypatch):
    trainer = make_trainer("t5", tmp_path, batch_eval_metrics=True)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        steps = iter([1, 0])
        patch.setattr(trainer.callback_handler, "on_prediction_step", lambda *a: 1 / next(steps) and a[2])
        trainer.evaluate()
    assert_scores(logged_scores(trainer.evaluate()), direct_scores(trainer))


def test_a_wrapped_function_still_finds_its_trainer(tmp_path):
    trainer = make_trainer("llama", tmp_path, include_for_metrics=[])
    inner = trainer.compute_metrics
    trainer.compute_metrics = lambda output: {**inner(output), "mine": 1}
    with pytest.raises(InputError, match="include_for_metrics"):
        trainer.evaluate()


@pytest.mark.parametrize("argmax", [False, True])
def test_teacher_forced_predictions_are_refused(argmax, tmp_path):
    trainer = make_trainer("t5", tmp_path, predict_with_generate=False)
    if argmax:
        trainer.preprocess_logits_for_metrics = lambda logits, labels: logits[0].argmax(-1)
    with pytest.raises(InputError, match="predict_with_generate=True"):
        trainer.evaluate()


@pytest.mark.parametrize("masked", [True, False])
def test_inputs_that_hold_the_reference_are_refused(masked, tmp_path):
    trainer = make_trainer("llama", tmp_path)
    for row, reference in zip(trainer.eval_dataset, REFERENCES, strict=True):
        prompt, answer = row["input_ids"], trainer.processing_class(reference)["input_ids"]
        row.update(input_ids=prompt + answer, attention_mask=[1] * len(prompt + answer))
        row["labels"] = ([-100] * len(prompt) if masked else prompt) + answer
    with pytest.raises(InputError, match="inputs hold the references"):
        trainer.evaluate()


def test_the_default_length_is_pointed_out(tmp_path):
    trainer = make_trainer("t5", tmp_path)
    trainer.model.generation_config.max_new_tokens = None
    with pytest.warns(UserWarning, match="generation_max_length"):
        trainer.evaluate()


def test_references_are_never_matched_to_other_rows(tmp_path):
    trainer = make_trainer("t5", tmp_path, metrics={"references": REFERENCES})
    with pytest.raises(InputError, match="5 rows were evaluated, but there are 7 references"):
        trainer.evaluate(trainer.eval_dataset[:5])
    with pytest.raises(InputError, match="Most references differ"):
        trainer.evaluate(trainer.eval_dataset[::-1])
    trainer.args.train_sampling_strategy = "group_by_length"
    with pytest.raises(InputError, match="reorders the rows"):
        trainer.evaluate()


def test_two_processes_give_the_scores_of_one_on_seven_rows(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = ["--master-addr", "127.0.0.1", "--master-port", str(free.getsockname()[1])]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", *address]
    path = os.pathsep.join(str(CHECKOUT / folder) for folder in ("scripts", "tests"))
    environment = os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "1"}
    subprocess.run([*launch, "-m", "support.trainer_job", tmp_path], env=environment, check=True, timeout=300)

    ranks = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1)]
    for kind in ("t5", "llama"):
        expected = direct_scores(make_trainer(kind, tmp_path))
        for run in (f"{kind} False", f"{kind} True"):
            for found in ranks:
                assert found[run]["rows"] == 12  # the Trainer does repeat rows
                for scores in found[run]["scores"]:
                    assert_scores(scores, expected)
            (first, again), (second, again_too) = (found[run]["annotated"] for found in ranks)
            assert first and second and sorted(first + second) == sorted(REFERENCES)
            assert not again + again_too
    rewards = radscore.reward("BERTScore")(PROMPTS, reference=REFERENCES)
    for rank, found in enumerate(ranks):
        assert "number of real rows is unknown" in found["outside"]
        assert found["rewards"] == pytest.approx(rewards[rank::2], abs=1e-5)


@pytest.mark.parametrize("chat", [False, True])
def test_grpo_logs_the_direct_rewards_and_trains_as_on_fixed_numbers(chat, tmp_path):
    prompts = [[{"role": "user", "content": prompt}] if chat else prompt for prompt in PROMPTS]
    written = []

    def watch(completions, report, **_):
        written.append(([each[0]["content"] if chat else each for each in completions], report))
        return [0.0] * len(completions)

    def train(reward):
        sizes = {"per_device_train_batch_size": 8, "num_generations": 4, "max_completion_length": 24}
        quiet = {"report_to": "none", "save_strategy": "no", "disable_tqdm": True, "use_cpu": True}
        arguments = GRPOConfig(tmp_path, max_steps=2, logging_steps=1, learning_rate=0.01, **sizes, **quiet)
        tokenizer = word_tokenizer(padding_side="left")
        dataset = Dataset.from_dict({"prompt": prompts, "report": REFERENCES})
        model = tiny_model("llama", tokenizer)
        trainer = GRPOTrainer(model, [reward, watch], arguments, dataset, processing_class=tokenizer)
        radscore.unload_models()  # so that they load inside the training loop
        trainer.train()
        return trainer.state.log_history[:2]

    weights = {"F1-RadGraph": 0.75, "ROUGE-L": 0.25}
    logs = train(radscore.reward(weights, reference_column="report", name="clinical"))
    direct = [radscore.score(*step, scorers=list(weights)).per_report() for step in written]
    mixes = [0.75 * step["F1-RadGraph"] + 0.25 * step["ROUGE-L"] for step in direct]
    for logged, parts, mix in zip(logs, direct, mixes, strict=True):
        assert logged["rewards/clinical/mean"] == pytest.approx(mix.mean())
        assert logged["rewards/clinical/rouge_l"] == pytest.approx(parts["ROUGE-L"].mean())
        assert logged["grad_norm"] > 0

    fixed = iter(mixes)
    unscored = train(lambda **_: next(fixed).tolist())
    assert written[2:] == written[:2]
    for key in ("loss", "grad_norm"):
        assert [step[key] for step in unscored] == [step[key] for step in logs]


def run_example(script, kind, files, folder, *options):
    tokenizer = word_tokenizer()
    for part in (tokenizer, tiny_model(kind, tokenizer)):
        part.save_pretrained(folder / "model")
    rows = [{"findings": text, "impression": text.partition(". ")[0]} for text in sample_reports(9)]
    (folder / "reports.jsonl").write_text("\n".join(map(json.dumps, rows)))
    places = [*[folder / "reports.jsonl"] * files, "--model", folder / "model", "--output", folder / "out"]
    main = runpy.run_path(str(CHECKOUT / "examples" / script))["main"]
    main([*map(str, places), "--max-tokens", "12", *options], standalone_mode=False)
    assert (folder / "out/model.safetensors").exists()
    return json.loads((folder / "out/trainer_state.json").read_text())


def test_the_fine_tuning_example(tmp_path):
    state = run_example("fine_tune.py", "t5", 2, tmp_path, "--epochs", "2")
    scores = [logs["eval_F1-RadGraph"] for logs in state["log_history"] if "eval_n" in logs]
    assert len(scores) == 3
    assert state["best_metric"] == max(scores[1:])


def test_the_grpo_example(tmp_path):
    logs = run_example("grpo.py", "llama", 1, tmp_path, "--steps", "1")["log_history"][0]
    parts = {"radgraph_f1": 0.5, "chexbert_example_f1_14": 0.3, "rouge_l": 0.2}
    mix = sum(weight * logs[f"rewards/clinical/{key}"] for key, weight in parts.items())
    assert logs["rewards/clinical/mean"] == pytest.approx(mix) != 0


def test_the_examples_of_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tokenizer = word_tokenizer()
    (encoder_decoder, decoder) = (tiny_model(kind, tokenizer) for kind in ("t5", "llama"))
    tokenizer.save_pretrained("policy")
    decoder.save_pretrained("policy")
    rows = [{**tokenizer(PROMPTS[0]), "labels": tokenizer(REFERENCES[0])["input_ids"]}]
    columns = {"prompt": PROMPTS, "generated": PROMPTS, "report": REFERENCES, "view": ["PA"] + ["AP"] * 6}
    names = {
        "radscore": radscore,
        "Seq2SeqTrainer": Seq2SeqTrainer,
        "Seq2SeqTrainingArguments": Seq2SeqTrainingArguments,
        "GRPOTrainer": lambda *model, **rest: GRPOTrainer(*model, args=GRPOConfig(use_cpu=True), **rest),
        **{"tokenizer": tokenizer, "train": rows, "validation": rows, "dataset": Dataset.from_dict(columns)},
    }
    evaluating, rewarding, *mapping = (
        block.code for block in blocks(CHECKOUT / "docs/training.md") if block.language == "python"
    )
    names["model"] = encoder_decoder
    exec(evaluating, names)
    assert math.isfinite(names["trainer"].evaluate()["eval_F1-RadGraph"])
    names["model"] = "policy"
    exec(rewarding, names)
    assert names["trainer"].reward_func_names == ["clinical"]
    exec("\n".join(mapping), names)
    assert (names["result"].n, len(names["labelled"]["report_chexbert"][0])) == (6, 14)
