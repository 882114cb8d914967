"""The encoders that are built from their tensors, against transformers' own."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch
import transformers

from radscore.errors import WeightsError
from radscore.inference.devices import Placement
from radscore.inference.encoder import Encoder
from radscore.inference.packed import PackedModel
from radscore.inference.tensors import Tensors

CPU = Placement(torch.device("cpu"), torch.float32)
FAMILIES = ["bert", "roberta", "xlm-roberta", "distilbert"]
# RoBERTa does not count its padding id, 1, among the positions.
BATCH = [list(range(2, 32)), [1, 7, 1, 1, 9, 4, 3, 1, 8], list(range(9)), [5, 1, 6, 1], [1], [9]]


def random_model(family, kind=transformers.AutoModel):
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "vocab_size": 50}
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        model = kind.from_config(transformers.AutoConfig.for_model(family, **sizes)).eval()
        for parameter in model.parameters():
            parameter.normal_(0, 0.3)
    return model.requires_grad_(False)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kind", [transformers.AutoModel, transformers.AutoModelForMaskedLM])
@pytest.mark.parametrize("old_names", [False, True])
def test_packed_sequences_equal_the_stock_forward_pass(family, kind, old_names):
    model = random_model(family, kind)
    expected = [model.base_model(torch.tensor([sequence]))[0][0] for sequence in BATCH]
    weights = model.state_dict()
    for new, old in [("weight", "gamma"), ("bias", "beta")] * old_names:
        weights = {
            name.replace(f"LayerNorm.{new}", f"LayerNorm.{old}"): each for name, each in weights.items()
        }
    packed = PackedModel(model.config, Tensors(weights, Path()), CPU)
    torch.testing.assert_close(packed(BATCH, first_only=False), expected)
    torch.testing.assert_close(packed(BATCH, first_only=True), [states[:1] for states in expected])


def test_distilbert_ignores_an_epsilon_that_its_config_inherited():
    model = random_model("distilbert")
    model.config.layer_norm_eps = 1e-2
    stock = type(model)(model.config).eval().requires_grad_(False)
    stock.load_state_dict(model.state_dict())
    packed = PackedModel(model.config, Tensors(model.state_dict(), Path()), CPU)
    torch.testing.assert_close(packed(BATCH[:1], first_only=False)[0], stock(torch.tensor(BATCH[:1]))[0][0])


@pytest.mark.parametrize("family", FAMILIES)
def test_the_longest_sequence_is_the_stock_models(family):
    model = random_model(family)
    positions = PackedModel(model.config, Tensors(model.state_dict(), Path()), CPU).positions
    assert model(torch.full((1, positions), 7))[0].shape[1] == positions
    with pytest.raises((IndexError, RuntimeError)):
        model(torch.full((1, positions + 1), 7))


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("num_hidden_layers", 4, "lacks the weight encoder.layer.3"),
        ("num_hidden_layers", 2, "no place for the weight encoder.layer.2"),
        ("vocab_size", 51, "wrong shape for the weight embeddings.word_embeddings"),
        ("num_attention_heads", 3, "not a multiple"),
    ],
)
def test_weights_that_do_not_fit_their_config_are_refused(standins, setting, value, cause):
    model = random_model("bert")
    setattr(model.config, setting, value)
    tokenizer = transformers.AutoTokenizer.from_pretrained(standins.snapshot("bert-base-uncased"))
    with pytest.raises(WeightsError, match=cause):
        Encoder(model.config, Tensors(model.state_dict(), Path()), tokenizer, CPU)


def test_the_usual_models_start_without_transformers_model_code(standins):
    script = (
        "import sys, radscore; radscore.score(['a'], ['b'], scorers='default,BERTScore,CT-CE,SRR-BERT');"
        "sys.exit('transformers.modeling_utils' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
