"""Each published model, as other versions of libraries save it and as accidents leave it."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

import radscore
from radscore.errors import ModelError
from radscore.scorers.registry import SCORERS
from standins.samples import SENTENCES
from support.metrics import WITH_MODELS, as_references, sample_pairs, score, spec

# The model of a metric that lends only its tokenizer.
TOKENIZERS = {"microsoft/BiomedVLP-CXR-BERT-general"}
MODELS = [(name, model) for name in WITH_MODELS for model in spec(name).models if model not in TOKENIZERS]
# T5 and Llama have no table of positions.
WITHOUT_POSITIONS = {"pamessina/T5FactExtractor", "StanfordAIMI/GREEN-radllama2-7b"}


@pytest.fixture
def copied_cache(standins, tmp_path, monkeypatch):
    """Gives a function that moves radscore to a cache whose files may be replaced."""

    def switch():
        cache = shutil.copytree(standins.cache, tmp_path / "hub", symlinks=True, copy_function=link)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(cache))
        monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))
        radscore.clear_cache()
        return cache

    def link(source, target):
        Path(target).hardlink_to(source)

    return switch


def own_copy(path):
    """Writing through the link would change the stand-ins of every other test."""
    content = path.read_bytes()
    path.unlink()
    path.write_bytes(content)
    return path


def weights_file(cache, model):
    parts = model.split("/")
    (path,) = cache.glob(
        f"*--{'--'.join(parts[:2])}/snapshots/*/{'/'.join(parts[2:]) or 'model.safetensors'}"
    )
    return own_copy(path)


def rewrite(path, change):
    if path.suffix == ".safetensors":
        weights = {name: tensor.clone() for name, tensor in load_file(path).items()}
        change(weights)
        save_file(weights, path, {"format": "pt"})
    elif path.suffix == ".gz":
        with tarfile.open(path) as archive:
            archive.extractall(folder := path.with_name("unpacked"), filter="data")
        rewrite(folder / "weights.th", change)
        with tarfile.open(path, "w:gz", compresslevel=1) as archive:
            for member in folder.iterdir():
                archive.add(member, member.name)
        shutil.rmtree(folder)
    else:
        saved = torch.load(path, map_location="cpu")
        change(saved.get("model_state_dict", saved))
        torch.save(saved, path)


def rows(name, pairs, **options):
    return score(name, *pairs, options=options).measurements[name]


@pytest.mark.parametrize(("name", "model"), [each for each in MODELS if each[1] not in WITHOUT_POSITIONS])
def test_a_position_ids_buffer_may_come_or_go(name, model, copied_cache):
    def toggle(weights):
        (words,) = [key for key in weights if key.endswith("embeddings.word_embeddings.weight")]
        buffer = words.replace("word_embeddings.weight", "position_ids")
        if weights.pop(buffer, None) is None:
            weights[buffer] = torch.arange(512)[None]

    pairs = sample_pairs(name, 3)
    before = rows(name, pairs)
    rewrite(weights_file(copied_cache(), model), toggle)
    after = rows(name, pairs)
    assert after.signature != before.signature
    assert after.rows.values == pytest.approx(before.rows.values, abs=1e-6)


@pytest.mark.parametrize(("name", "model"), MODELS)
def test_a_missing_weight_is_named(name, model, copied_cache):
    dropped = []

    def drop(weights):
        dropped.append(
            min(key for key in weights if ".0." in key and weights[key].ndim == 2 and "att" in key.lower())
        )
        del weights[dropped[0]]

    rewrite(weights_file(copied_cache(), model), drop)
    with pytest.raises(ModelError) as failure:
        rows(name, sample_pairs(name, 1))
    assert "lacks the weight" in str(failure.value)
    assert dropped[0].partition(".0.")[2] in str(failure.value)


@pytest.mark.parametrize(("name", "model"), MODELS)
def test_a_file_that_is_cut_short_is_named(name, model, copied_cache):
    path = weights_file(copied_cache(), model)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
    with pytest.raises(ModelError, match="cut short") as failure:
        rows(name, sample_pairs(name, 1))
    assert path.name in str(failure.value)


@pytest.mark.parametrize(
    ("name", "options"),
    [(name, {}) for name in WITH_MODELS]
    + [(name, {"idf": True}) for name in WITH_MODELS if "idf" in SCORERS[name].option_names()],
    ids=str,
)
def test_no_tokenizer_need_declare_a_maximum_length(name, options, copied_cache):
    one_long_sentence = "small left effusion and " * 140
    pairs = [SENTENCES[14], one_long_sentence], as_references(name, SENTENCES[14:16])
    before = rows(name, pairs, **options).rows
    declared = []
    for path in map(own_copy, list(copied_cache().glob("*/snapshots/*/tokenizer_config.json"))):
        settings = json.loads(path.read_text())
        declared.append(settings.pop("model_max_length", None))
        path.write_text(json.dumps(settings))
    assert any(declared)
    after = rows(name, pairs, **options).rows
    assert after.values == pytest.approx(before.values, abs=1e-6)
    assert after.flags["long"].tolist() == before.flags["long"].tolist()
