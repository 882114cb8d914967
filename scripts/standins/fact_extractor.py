"""A T5 that writes JSON lists of facts, briefly trained on lists that a rule derives from invented text."""

import json
import random
import re
import shutil
import string
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
from transformers import T5Config, T5ForConditionalGeneration, T5TokenizerFast

from standins.encoders import seeded
from standins.samples import SENTENCES
from standins.training_traces import save_tokenizer_after_use
from standins.vocabularies import WORDS

TINY_T5 = {
    "model_type": "t5",
    "d_model": 48,
    "d_kv": 8,
    "d_ff": 64,
    "num_heads": 4,
    "num_layers": 2,
    "decoder_start_token_id": 0,
    "pad_token_id": 0,
    "eos_token_id": 1,
}
_FILLERS = re.compile(r"\b(there (is|are)|the|an?|is|are|seen|noted|present)\b|\.$")
_JOINTS = re.compile(r"[,;] | (?:and|or|with) ")


def rule_facts(sentence: str) -> list[str]:
    """A sentence's phrases without their filler words. A leading "no" spreads to all of them."""
    phrases = [" ".join(_FILLERS.sub("", part).split()) for part in _JOINTS.split(sentence.lower())]
    first, *others = [phrase for phrase in phrases if phrase] or ["normal"]
    return [first, *(f"no {phrase}" if first.startswith("no ") else phrase for phrase in others)]


def write_untrained(folder: Path, *, seed: int = 0, **config: Any) -> Any:
    """Write a tiny random T5 with its tokenizer, and return the model."""
    config = TINY_T5 | {"vocab_size": _write_unigrams(folder)} | config
    (folder / "config.json").write_text(json.dumps(config))
    with seeded(seed):
        model = T5ForConditionalGeneration(T5Config.from_pretrained(folder))
    _save(model, folder)
    return model


def write_tiny(folder: Path) -> None:
    """It learns the sample sentences' lists by heart. Noisy inputs teach it to give any sentence a list."""
    chance = random.Random(0)
    by_length = sorted(SENTENCES, key=len)
    halves = [by_length[: len(SENTENCES) // 2], by_length[len(SENTENCES) // 2 :]]
    batches = [
        [(_with_noise(chance, sentence), sentence) for sentence in halves[step % 2]] for step in range(200)
    ]
    _train(write_untrained(folder), folder, batches, rate=2e-2)


def write_full(folder: Path, t5_small: Path) -> None:
    """It learns to copy, so that on real sentences its lists are as long as real ones. Takes minutes."""
    shutil.copytree(t5_small, folder, dirs_exist_ok=True)
    model = T5ForConditionalGeneration.from_pretrained(t5_small)
    model.shared.requires_grad_(False)
    chance = random.Random(0)
    pieces = sorted(T5TokenizerFast.from_pretrained(folder).get_vocab())
    words = [piece[1:] for piece in pieces if re.fullmatch("▁[a-z]{4,}", piece)]
    sentences = sorted((_varied_sentence(chance, words) for _ in range(960)), key=len)
    batches = [
        [(text, text) for text in sentences[start : start + 8]] for start in range(0, len(sentences), 8)
    ]
    chance.shuffle(batches)
    _train(model, folder, batches, rate=6e-4)


def _with_noise(chance: random.Random, sentence: str) -> str:
    words = sentence.split()
    for _ in range(chance.randint(0, 2)):
        letters = "".join(chance.choices(string.ascii_lowercase + "X", k=3))
        words.insert(chance.randrange(len(words)), chance.choice([letters, chance.choice(WORDS)]))
    return " ".join(words)


def _varied_sentence(chance: random.Random, words: list[str]) -> str:
    first, second = chance.sample(SENTENCES, 2)
    if chance.random() < 0.25:
        first = first[:-1] + chance.choice([", ", " and ", " with "]) + second.lower()
    swapped = [
        chance.choice([*chance.sample(words, 5), "XXXX"])
        if word.isalpha() and chance.random() < 0.2
        else word
        for word in first.split()
    ]
    return " ".join(swapped)


def _train(model: Any, folder: Path, batches: list[list[tuple[str, str]]], *, rate: float) -> None:
    """An example is the model's input, and the sentence whose facts it should write."""
    tokenizer = T5TokenizerFast.from_pretrained(folder)
    optimiser = torch.optim.Adam([p for p in model.parameters() if p.requires_grad], rate, fused=True)
    model.eval()  # without dropout, training draws no random numbers
    for step, batch in enumerate(batches):
        optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 8, 1, 2 * (1 - step / len(batches)))
        lists = [json.dumps(rule_facts(sentence)) for _, sentence in batch]
        labels = tokenizer(lists, padding=True, return_tensors="pt").input_ids
        inputs = tokenizer([text for text, _ in batch], padding=True, return_tensors="pt")
        with torch.enable_grad():
            model(**inputs, labels=labels.masked_fill(labels == 0, -100), use_cache=False).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    _save(model, folder)


def _save(model: Any, folder: Path) -> None:
    tied = ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "lm_head.weight")
    weights = {name: tensor for name, tensor in model.state_dict().items() if name not in tied}
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})


def _write_unigrams(folder: Path) -> int:
    """Write a cased tokenizer like T5's and return its size."""
    words = {*WORDS, *map(str.lower, WORDS)}
    characters = string.ascii_letters + string.digits + string.punctuation
    pieces = ["<pad>", "</s>", "<unk>", "▁", *characters, '▁["', '",', '▁"', '"]']
    # A list's first word follows the quote with no space.
    pieces += [space + word for word in sorted(words) for space in ("▁", "")]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=2))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
    tokenizer.add_special_tokens(pieces[:3])
    save_tokenizer_after_use(tokenizer, folder, "<pad>")
    settings = {"tokenizer_class": "T5Tokenizer", "extra_ids": 0, "model_max_length": 512}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return len(pieces)
