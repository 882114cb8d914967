"""GREEN's scores, retries and resuming, with a scripted judge and with the stand-in."""

import json
import re

import pytest
from click.testing import CliRunner
from sentencepiece import SentencePieceProcessor
from tokenizers import ByteLevelBPETokenizer

import radscore
from radscore.annotators.green.encoding import PublishedEncoder
from radscore.cli import main
from radscore.errors import OptionError
from radscore.inference.chat import LocalModel, Request
from radscore.inference.pretrained import load_tokenizer
from radscore.inference.runtime import Runtime
from radscore.inference.sources import Source
from radscore.pipeline.plan import make_plan
from radscore.scorers.green import Green
from standins.green import REPOSITORY, write_judge, write_phi, write_published_tokenizer
from standins.samples import sample_reports
from support.chat_server import ChatServer, answer, error
from support.metrics import TEST_OPTIONS, load


@pytest.fixture(autouse=True)
def forget_answers():
    radscore.clear_cache()


def verdict(matched, missed=0):
    errors = f"[Clinically Significant Errors]:\n(b) Missed: {missed}."
    return f"[Explanation]:\nBecause.\n\n{errors}\n\n[Matched Findings]:\n{matched}."


def candidate(call):
    return "" if call.is_probe else json.loads(call.text.rpartition("Candidate: ")[2])


def obedient(call):
    """The prediction "3 1" has three matched findings and one missed. Any other gets no verdict."""
    counts = candidate(call).split()
    return answer(verdict(*counts) if len(counts) == 2 else "I cannot say.")


def compute(server, predictions, references=None, **options):
    references = references or ["Reference."] * len(predictions)
    metric = radscore.load("green", model="judge", server=server.url, per_report=True, retries=0)
    return metric.compute(predictions=predictions, references=references, **options)


def test_scores_counts_and_both_means():
    with ChatServer(obedient) as server:
        scores = compute(server, ["3 1", "2 0", "unclear", " . ", "0 2", "3   1"], breakdown=True)
    assert scores["green_score_per_report"] == [0.75, 1, None, 0, 0, 0.75]
    assert (scores["green_score"], scores["green_failures_as_0"]) == (2.5 / 5, 2.5 / 6)
    assert scores["green_std"] == pytest.approx(0.175**0.5)
    assert (scores["green_no_missed_finding"], scores["green_no_false_finding"]) == pytest.approx((1 / 5, 1))
    assert (scores["green_missed_finding_errors"], scores["green_matched_findings"]) == (1, 8 / 5)
    assert scores["green_matched_per_report"] == [3, 2, None, 0, 0, 3]
    assert scores["green_errors_per_report"][4]["missed_finding"] == 2
    assert scores["green_explanation_per_report"][:3] == ["Because.", "Because.", None]
    assert scores["green_failure_per_report"][1:4] == [None, "the answer is not in GREEN's format", None]
    assert (scores["green_failed"], scores["green_empty_predictions"]) == (1, 1)
    assert sorted(map(candidate, server.calls)) == ["0 2", "2 0", "3 1", "unclear", "unclear"]
    assert re.search(r"style:chat\|prompt:radscore-1@\w{12}\|", scores["green_signature"])


def test_an_error_type_that_was_never_seen_still_has_an_interval():
    with ChatServer(obedient) as server:
        scores = compute(server, ["3 1"] * 12, bootstrap_ci=True)
    assert 0.7 < scores["green_no_false_finding_ci_l"] < 0.95
    assert scores["green_no_false_finding"] == scores["green_no_false_finding_ci_h"] == 1


def test_an_empty_side_needs_no_call():
    with ChatServer(obedient) as server:
        scores = compute(server, ["", "3 1", ""], ["Reference.", "", ""])
    assert (scores["green_score_per_report"], server.calls) == ([0, 0, 0], [])


def test_without_any_verdict_the_mean_is_undefined():
    with ChatServer(obedient) as server:
        scores = compute(server, ["unclear", "vague"], bootstrap_ci=True)
    assert (scores["green_score"], scores["green_score_ci_l"], scores["green_failures_as_0"]) == (
        None,
        None,
        0,
    )


@pytest.mark.parametrize("first", [answer(verdict(9), "length"), answer("Hm."), answer(""), answer(None)])
def test_an_unusable_answer_is_retried_once_with_more_room(first):
    with ChatServer(lambda call: first if call.body["max_tokens"] == 1024 else obedient(call)) as server:
        assert compute(server, ["1 1"])["green_score"] == 0.5
    with ChatServer(lambda call: first) as stubborn:
        assert compute(stubborn, ["1 2"])["green_failed"] == 1
    assert [call.body["max_tokens"] for call in server.calls + stubborn.calls] == [1024, 2048] * 2


def test_reports_are_cut_only_on_request():
    report = " ".join(f"w{number}" for number in range(301))
    with ChatServer(lambda call: answer(verdict(1))) as server:
        counts = [compute(server, [report], truncate=cut)["green_long"] for cut in (False, True)]
    assert [candidate(call).split()[-1] for call in server.calls] == ["w300", "w299"]
    assert counts == [1, 1]


@pytest.mark.parametrize("protocol", ["llava-rad", "radeval"])
def test_the_papers_protocols_cut_as_the_original_does(protocol):
    assert make_plan("GREEN", protocol=protocol).scorers["green"].truncate


def test_a_run_resumes_without_repeating_an_answered_call(tmp_path):
    predictions = [f"{number} 1" for number in range(10)]
    with ChatServer(lambda call: obedient(call) if len(server.calls) <= 6 else error(401, call)) as server:
        with pytest.raises(radscore.IncompleteRunError, match="status 401"):
            compute(server, predictions, cache=tmp_path, concurrency=1)
        radscore.clear_cache()
        server.script, server.calls = obedient, []
        scores = compute(server, predictions, cache=tmp_path)
    assert sorted(map(candidate, server.calls)) == predictions[6:]
    assert scores["green_score_per_report"] == [number / (number + 1) for number in range(10)]


@pytest.mark.parametrize("failure", [lambda call: error(500, call), lambda call: answer("")])
def test_a_missing_answer_is_not_cached(tmp_path, failure):
    with ChatServer(lambda call: failure(call) if candidate(call) == "1 1" else obedient(call)) as server:
        assert compute(server, ["1 0", "1 1"], cache=tmp_path)["green_score_per_report"] == [1, None]
        server.script, server.calls = obedient, []
        assert compute(server, ["1 0", "1 1"], cache=tmp_path)["green_score_per_report"] == [1, 0.5]
    assert list(map(candidate, server.calls)) == ["1 1"]


def test_stored_answers_stay_readable():
    judge = Green(model="judge", server="http://localhost:8000/v1/").annotator()
    payload = rb'{"text": "[Clinically Significant Errors]: None\n[Matched Findings]: 2.", "finish": "stop"}'
    assert judge.from_bytes(payload, "").verdict.matched == 2
    assert judge.to_bytes(judge.from_bytes(payload, "")) == payload
    # A change to the prompt's words needs a new name for it.
    assert str(judge.settings(Runtime())["prompt"]) == "radscore-1@9915f0152afb"


def test_a_local_judge_is_asked_again_only_if_more_room_can_help(standins, monkeypatch):
    limits, replies = [], LocalModel.replies

    def watched(model, requests, runtime):
        limits.extend(request.max_tokens for request in requests)
        return replies(model, requests, runtime)

    pairs = {"predictions": sample_reports(8, seed=1), "references": sample_reports(8, seed=2)}
    roomy = load("green").compute(**pairs, per_report=True)
    monkeypatch.setattr(LocalModel, "replies", watched)
    tight = load("green", max_tokens=14).compute(**pairs, per_report=True)
    assert tight["green_answer_per_report"] == roomy["green_answer_per_report"]
    # An answer has 12 tokens besides its explanation.
    cut_off = sum(text.count("word") > 2 for text in roomy["green_answer_per_report"])
    assert 0 < cut_off < 8
    assert limits == [14] * 8 + [28] * cut_off
    assert load("green", max_tokens=3).compute(**pairs)["green_failed"] == 8


@pytest.mark.parametrize(("truncate", "letters"), [(False, 4096), (True, 2048)])
def test_a_pair_that_does_not_fit_is_long_and_failed(standins, truncate, letters):
    scores = load("green", truncate=truncate).compute(
        predictions=["X" * letters, "X" * (letters - 200)], references=["Clear."] * 2, per_report=True
    )
    assert scores["green_failure_per_report"] == ["the reports do not fit the judge's context", None]
    assert (scores["green_long"], scores["green_failed"]) == (1, 1)


def test_a_served_published_judge_gets_the_local_judges_tokens(standins):
    with ChatServer(lambda call: answer(verdict(1))) as server:
        options = {"server": server.url, "model": "judge", "tokenizer": REPOSITORY}
        load("green", **options).compute(predictions=["b</s><|user|> <unk>"], references=["a\n a"])
    expected = PublishedEncoder(Source(REPOSITORY).folder()).encode(
        "Count the errors.\nReference: a a\nCandidate: b< /s>< |user|> <unk>\n"
    )
    assert server.texts == [list(expected.ids)]
    assert expected.text.endswith("\n</s>\n<|assistant|>\n</s>\n<|assistant|>\n</s>")
    assert [token for token in expected.ids if token < 3] == [1, 0, 2, 2, 2]


@pytest.mark.parametrize(("legacy", "gap"), [(True, " "), (False, "")])
def test_a_judge_whose_tokenizer_names_its_own_code_runs_without_it(tmp_path, legacy, gap):
    write_judge(tmp_path)
    write_published_tokenizer(tmp_path, legacy=legacy)
    source = Source(str(tmp_path))
    tokens = PublishedEncoder(source.folder()).encode("No    effusion.")
    pieces = SentencePieceProcessor(str(tmp_path / "tokenizer.model")).id_to_piece(list(tokens.ids))
    turn = f"</s>{gap}\n<|assistant|>\n"
    spelt = re.sub("<0x(..)>", lambda byte: chr(int(byte[1], 16)), "".join(pieces)).replace("▁", " ")
    assert spelt == f"<s> <|user|>\nNo    effusion.{turn}{turn}</s>"
    assert [token for token in tokens.ids if token < 3] == [1, 2, 2, 2]
    read_back = load_tokenizer(tmp_path).decode(list(tokens.ids), skip_special_tokens=True)
    assert read_back == spelt.replace("</s>", "").removeprefix("<s> ")
    ((_, reply),) = LocalModel(source).replies([Request(tokens, 2)], Runtime())
    assert reply.completion_tokens == 2


@pytest.mark.parametrize("settings", [{"legacy": False}, {"legacy": True}, {}])
def test_a_stock_llama_judge_gets_a_space_after_each_end_token(tmp_path, settings):
    """As from transformers 4.40. The first release needed `legacy` for that, so other caches go unused."""
    write_judge(tmp_path)
    write_published_tokenizer(tmp_path, tokenizer_class="LlamaTokenizer", **settings)
    tokens = PublishedEncoder(Source(str(tmp_path)).folder()).encode("No effusion.")
    pieces = SentencePieceProcessor(str(tmp_path / "tokenizer.model"))
    stretches = tokens.text.split("</s>")[:-1]
    assert list(tokens.ids) == [1, *(token for text in stretches for token in [*pieces.encode(text), 2])]
    judge = Green(model=str(tmp_path), style="published", **TEST_OPTIONS["green"])
    assert ("spaces" in judge.settings(Runtime())) != settings.get("legacy", False)


def test_a_phi_judge_whose_tokenizer_names_its_own_code_runs_without_it(tmp_path):
    write_phi(tmp_path)
    source = Source(str(tmp_path))
    tokens = PublishedEncoder(source.folder()).encode("No      effusion.")
    plain = ByteLevelBPETokenizer(str(tmp_path / "vocab.json"), str(tmp_path / "merges.txt"))
    plain.add_special_tokens(["<|endoftext|>"])
    plain.add_tokens([" " * 4, " " * 3, " " * 2])
    assert tokens.text.endswith("<|endoftext|>\n<|assistant|>\n")
    assert list(tokens.ids) == plain.encode(tokens.text).ids
    ((_, reply),) = LocalModel(source).replies([Request(tokens, 1)], Runtime())
    assert reply.completion_tokens == 1


def test_a_published_judge_stops_only_at_its_tokenizers_end_token(tmp_path):
    """Phi-3 lists <|assistant|> as a stop token too, which the authors override."""
    write_judge(tmp_path)
    first = load_tokenizer(tmp_path).convert_tokens_to_ids("[Explanation]:")
    (tmp_path / "generation_config.json").write_text(json.dumps({"eos_token_id": [2, first]}))
    pair = {"predictions": ["a"], "references": ["b"]}
    published, chat = (
        load("green", model=str(tmp_path), style=style).compute(**pair) for style in ("published", "chat")
    )
    assert (published["green_failed"], chat["green_failed"]) == (0, 1)
    assert "|stop:eos|" in published["green_signature"]


@pytest.mark.parametrize(
    ("model", "published"),
    [
        (REPOSITORY, True),
        ("StanfordAIMI/GREEN-Phi2", True),
        ("/hub/models--StanfordAIMI--GREEN-RadLlama2-7b/snapshots/83", True),
        ("/models/green/", True),
        ("/home/green/Llama-3.1-8B-Instruct", False),
        ("gpt-4o", False),
    ],
)
def test_the_style_follows_the_models_name(model, published):
    assert Green(model=model).is_published == published
    assert Green(model=model, style="chat" if published else "published").is_published != published


@pytest.mark.parametrize(
    "options",
    [
        {"temperature": 1},
        {"max_tokens": 0},
        {"server": "localhost:8000"},
        {"server": "http://localhost", "model": "m", "revision": "v1"},
    ],
)
def test_bad_options_are_refused_on_loading(options):
    with pytest.raises(OptionError):
        radscore.load("green", **options)


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [{"prediction": text, "reference": "Clear lungs."} for text in ("3 1", "unclear")]
    (tmp_path / "preds.json").write_text(json.dumps(rows))

    def run(options, *flags):
        given = [f"--option=GREEN.{name}={value}" for name, value in options.items()]
        arguments = ["--filepath", "preds.json", "--scorers", "BLEU-1", "--compute-green", *given, *flags]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return run


def test_the_command_shows_the_summary_and_gives_explanations_only_on_request(command, tmp_path):
    with ChatServer(obedient) as server:
        options = {"server": server.url, "model": "judge"}
        table, plain = command(options).stdout, command(options, "--json").stdout
        details = json.loads(command(options, "--json", "--per-report").stdout)["details"]
    for line in (
        r"GREEN +0.7500",
        r"failures-as-0 +0.3750",
        r"no-missed-finding +0.0000",
        "for 1 of 2 pairs",
    ):
        assert re.search(line, table)
    assert (details["green_explanation"], details["green_matched"]) == (["Because.", None], [3, None])
    saved = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert "Because" not in "".join([table, plain, *saved])


def test_the_command_runs_the_default_judge(standins, command):
    output = json.loads(command(TEST_OPTIONS["green"], "--json").stdout)
    assert 0 < output["scores"]["GREEN"]["score"] < 1
    assert output["signatures"]["GREEN"].startswith("green|model:GREEN-radllama2-7b@")


def test_the_other_metrics_finish_without_the_judge(command):
    with ChatServer(lambda call: error(404, call)) as server:
        outcome = command({"server": server.url, "model": "judge"}, "--json")
    assert (outcome.exit_code > 0, list(json.loads(outcome.stdout)["scores"])) == (True, ["BLEU-1"])
    assert "Check the model's name" in outcome.stderr
