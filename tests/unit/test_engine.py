import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

import radscore
from radscore.annotators.chexbert import Chexbert
from radscore.annotators.token_vectors import TokenVectors
from radscore.errors import ModelError, OptionError
from radscore.inference import memory_cache
from radscore.inference.batching import map_batches
from radscore.inference.devices import place
from radscore.inference.encoder import Encoder
from radscore.inference.linear import FastLinear
from radscore.inference.runtime import Runtime
from radscore.inference.tensors import Tensors
from radscore.inference.windows import WindowTokenizer
from radscore.pipeline import rows
from standins.samples import SENTENCES, sample_reports

quick = settings(derandomize=True, max_examples=60, deadline=None)


@quick
@given(st.lists(st.text("x", max_size=70)), st.integers(1, 200), st.none() | st.integers(1, 9), st.booleans())
def test_batches_keep_order_budget_and_size_and_waste_little(items, budget, batch_size, padded):
    def run_batch(batch):
        tokens = sum(map(len, batch))
        cost = len(batch) * max(map(len, batch)) if padded else tokens
        assert len(batch) == 1 or (cost <= budget and len(batch) <= (batch_size or len(items)))
        assert tokens >= 0.9 * cost
        return batch

    assert map_batches(run_batch, items, token_budget=budget, batch_size=batch_size, padded=padded) == items


@pytest.mark.parametrize("error", [torch.OutOfMemoryError("CUDA"), RuntimeError("MPS backend out of memory")])
def test_batches_shrink_after_running_out_of_memory(error):
    sizes = []

    def run_batch(batch):
        sizes.append(len(batch))
        if sum(map(len, batch)) > 25:
            raise error
        return batch

    items = [str(digit) * 10 for digit in range(8)]
    assert map_batches(run_batch, items, token_budget=1000) == items
    assert sizes == [8, 4, 2, 2, 2, 2]
    with pytest.raises(ModelError, match="single input of 30 tokens"):
        map_batches(run_batch, ["x" * 30], token_budget=1000)


def test_other_errors_are_not_taken_for_lack_of_memory():
    with pytest.raises(RuntimeError, match="size"):
        map_batches(lambda batch: torch.ones(2) @ torch.ones(3), ["a", "b"], token_budget=9)


@pytest.mark.parametrize(
    ("gpus", "mps", "expected"), [(2, True, "cuda:1"), (0, True, "mps"), (0, False, "cpu")]
)
def test_the_best_device_is_chosen(monkeypatch, gpus, mps, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 1)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert str(place(Runtime()).device) == expected


@pytest.mark.parametrize(
    "setting", [{"device": "gpu"}, {"dtype": "half"}, {"batch_size": 0}, {"batch_size": "8"}]
)
def test_wrong_runtime_settings_are_refused(setting):
    with pytest.raises(OptionError):
        Runtime(**setting)


@pytest.mark.parametrize("gelu", [False, True])
@pytest.mark.parametrize("shape", [(1, 24), (70, 24), (3, 5, 24)])
def test_fast_linear_equals_torchs(gelu, shape):
    generator = torch.Generator().manual_seed(0)
    inputs, weight, bias = (torch.randn(size, generator=generator) for size in (shape, (9, 24), (9,)))
    expected = torch.nn.functional.linear(inputs, weight, bias)
    expected = torch.nn.functional.gelu(expected) if gelu else expected
    torch.testing.assert_close(FastLinear(weight, bias, gelu=gelu)(inputs), expected)


@pytest.fixture(scope="module")
def tokenizer(standins):
    return WindowTokenizer(
        transformers.AutoTokenizer.from_pretrained(standins.snapshot("bert-base-uncased")), 42
    )


@quick
@given(st.lists(st.sampled_from([*SENTENCES, "\n", "no end " * 30, "-" * 90]), max_size=12).map(" ".join))
def test_windows_fit_and_lose_nothing(tokenizer, text):
    (whole,), (cut,) = (tokenizer.windows([text], truncate=flag) for flag in (False, True))
    (pieces,) = tokenizer.pieces([text])
    assert [piece for window in whole.sequences for piece in window[1:-1]] == pieces
    assert max(map(len, whole.sequences)) <= 42
    assert cut.sequences == [tokenizer.tokenizer(text, truncation=True, max_length=42)["input_ids"]]
    assert whole.long == cut.long == (len(pieces) > 40)


def test_windows_end_with_sentences_not_at_line_breaks_or_decimals(tokenizer):
    (report,) = tokenizer.windows(["There is no\n1.2 cm nodule. " * 20], truncate=False)
    endings = {tokenizer.tokenizer.decode(window[:-1]).replace(" ", "")[-7:] for window in report.sequences}
    assert len(report.sequences) > 3
    assert endings == {"nodule."}


def spy(monkeypatch, owner, method):
    """The first argument of each call."""
    calls, original = [], getattr(owner, method)

    def recording(self, first, *others, **named):
        calls.append(first)
        return original(self, first, *others, **named)

    monkeypatch.setattr(owner, method, recording)
    radscore.clear_cache()
    return calls


def test_batch_size_is_honoured(standins, monkeypatch):
    batches = spy(monkeypatch, Encoder, "_run")
    radscore.chexbert_labels(sample_reports(20), batch_size=3)
    assert [len(batch) for batch in batches] == [3] * 6 + [2]


def test_a_model_loads_once_until_it_is_unloaded(standins, monkeypatch):
    radscore.unload_models()
    loads = spy(monkeypatch, Tensors, "under")
    radscore.chexbert_labels(["One."])
    radscore.score(["Two."], ["Three."], scorers="CheXbert", truncate=True)
    assert len(loads) == 1
    radscore.unload_models()
    radscore.chexbert_labels(["Four."])
    assert len(loads) == 2


def test_each_distinct_text_is_annotated_once_across_chunks_even_with_no_cache(standins, monkeypatch):
    monkeypatch.setattr(memory_cache, "REFERENCE_BYTES", 1)
    monkeypatch.setattr(memory_cache, "OTHER_BYTES", 1)
    reports = sample_reports(30)
    pairs = reports[:7] * 6, reports[5:26] * 2
    expected = radscore.score(*pairs, scorers="CheXbert").per_report()["Micro-F1-14"]
    monkeypatch.setattr(rows, "_CHUNK_CHARACTERS", 1500)
    steps = spy(monkeypatch, Chexbert, "annotate")
    assert list(radscore.score(*pairs, scorers="CheXbert").per_report()["Micro-F1-14"]) == list(expected)
    assert len(steps) > 5
    assert sorted(text for step in steps for text in step) == sorted(reports[:26])
    radscore.clear_cache()


def test_references_stay_cached_while_predictions_pass_through_a_bounded_cache(standins, monkeypatch):
    monkeypatch.setattr(memory_cache, "OTHER_BYTES", 30_000)
    steps = spy(monkeypatch, TokenVectors, "annotate")
    references = sample_reports(10)
    for seed in (1, 2, 3, 1):
        radscore.score(sample_reports(10, seed=seed), references, scorers="BERTScore")
    annotated = [text for step in steps for text in step]
    assert [annotated.count(text) for text in references] == [1] * 10
    assert len(annotated) == 50
    radscore.clear_cache()
