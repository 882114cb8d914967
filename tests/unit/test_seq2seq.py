"""The decoder against transformers' `generate`, one sentence at a time."""

import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from peers.cxrfescore import generated
from radscore.errors import ModelError, WeightsError
from radscore.inference.devices import Placement
from radscore.inference.seq2seq import Request, Seq2Seq
from radscore.inference.sources import Source
from radscore.inference.t5_decoder import T5Decoder
from standins.cxrfescore import EXTRACTOR
from standins.encoders import BERT
from standins.fact_extractor import write_untrained
from standins.samples import SENTENCES

TEXTS = SENTENCES[::4]


def load(folder, dtype=torch.float32):
    return Seq2Seq(Source(str(folder)).folder(), Placement(torch.device("cpu"), dtype))


def answers(model, texts, limits, **options):
    sequences = [model.tokenizer.wrap(pieces) for pieces in model.tokenizer.pieces(texts)]
    return model.generate([Request(*request) for request in zip(sequences, limits, strict=True)], **options)


def written(folder, texts, limits):
    return [answer.text for answer in answers(load(folder), texts, limits)]


@pytest.fixture
def extractor(standins, tmp_path):
    return shutil.copytree(standins.snapshot(EXTRACTOR), tmp_path / "extractor")


def set_generation(folder, **settings):
    usual = {"decoder_start_token_id": 0, "pad_token_id": 0, "eos_token_id": 1}
    (folder / "generation_config.json").write_text(json.dumps(usual | settings))


def test_each_sentence_gets_what_it_would_alone(extractor):
    limits = [200 + place % 7 for place in range(len(SENTENCES))]
    expected = generated(extractor, SENTENCES, limits)
    assert len(set(expected)) > 30
    model = load(extractor)
    for batch_size in (None, 3):
        found = answers(model, SENTENCES, limits, batch_size=batch_size)
        assert found == [(text, False) for text in expected]


def test_a_limit_is_the_sequences_own(extractor):
    limits = [10, 11] * 5
    found = answers(load(extractor), TEXTS, limits)
    assert [answer.text for answer in found] == generated(extractor, TEXTS, limits)
    assert {answer.cut_off for answer in found} == {True, False}
    assert all(answer.cut_off or answer.text.endswith("]") for answer in found)


def test_equal_requests_are_decoded_once_in_no_more_memory_than_their_limit(tmp_path, monkeypatch):
    write_untrained(tmp_path, initializer_factor=3.0)
    held, step = [], T5Decoder.step

    def watched(self, tokens, memory):
        logits = step(self, tokens, memory)
        held.append((len(tokens), memory.own.shape[4]))
        return logits

    monkeypatch.setattr(T5Decoder, "step", watched)
    found = answers(load(tmp_path), [TEXTS[0]] * 3, [66, 65, 66])
    assert found[0] == found[2] != found[1]
    assert [max(sizes) for sizes in zip(*held, strict=True)] == [2, 66]


@pytest.mark.parametrize("feed_forward", ["relu", "gated-gelu"])
def test_long_outputs_of_a_random_model(tmp_path, feed_forward):
    write_untrained(tmp_path, feed_forward_proj=feed_forward, initializer_factor=3.0)
    texts, limits = TEXTS[:3], [66, 70, 68]
    expected = generated(tmp_path, texts, limits)
    assert len(set(" ".join(expected).split())) > 10
    assert written(tmp_path, texts, limits) == expected


@pytest.mark.parametrize(
    "settings",
    [
        {"repetition_penalty": 5.0},
        {"no_repeat_ngram_size": 1},
        {"min_length": 12},
        {"min_new_tokens": 12, "min_length": 3},
        {"forced_bos_token_id": 30},
        {"suppress_tokens": [99]},
        {"bad_words_ids": [[99, 100]]},
        {"eos_token_id": [1, 99]},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_generation_settings_are_followed(extractor, settings):
    texts = [SENTENCES[place] for place in (11, 12, 39)]
    limits = [24] * len(texts)
    plain = written(extractor, texts, limits)
    set_generation(extractor, **settings)
    assert plain != written(extractor, texts, limits) == generated(extractor, texts, limits)


def test_settings_in_an_older_config_file_are_followed(extractor):
    texts, limits = [SENTENCES[11]], [24]
    plain = written(extractor, texts, limits)
    config = json.loads((extractor / "config.json").read_text())
    (extractor / "config.json").write_text(json.dumps(config | {"no_repeat_ngram_size": 1}))
    assert plain != written(extractor, texts, limits) == generated(extractor, texts, limits)


def test_settings_that_greedy_decoding_overrides_are_accepted(extractor):
    plain = written(extractor, TEXTS, [50] * len(TEXTS))
    set_generation(extractor, num_beams=4, length_penalty=2.0, max_length=5, do_sample=False)
    assert written(extractor, TEXTS, [50] * len(TEXTS)) == plain


@pytest.mark.parametrize("settings", [{"do_sample": True}, {"encoder_no_repeat_ngram_size": 3}], ids=str)
def test_other_settings_are_refused_by_name(extractor, settings):
    set_generation(extractor, **settings)
    with pytest.raises(WeightsError, match=next(iter(settings))):
        load(extractor)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_half_precision_writes_the_same_learnt_lists(extractor, dtype):
    limits = [50] * len(TEXTS)
    assert answers(load(extractor, dtype), TEXTS, limits) == answers(load(extractor), TEXTS, limits)


def test_values_that_are_not_finite_are_an_error(extractor):
    weights = {name: tensor.clone() for name, tensor in load_file(extractor / "model.safetensors").items()}
    weights["decoder.final_layer_norm.weight"][0] = torch.nan
    save_file(weights, extractor / "model.safetensors", metadata={"format": "pt"})
    with pytest.raises(ModelError, match="not finite"):
        written(extractor, TEXTS[:1], [5])


def test_another_kind_of_model_is_refused(standins):
    with pytest.raises(WeightsError, match="not a T5"):
        load(standins.snapshot(BERT))
