"""What the encoders ask of devices that the tests cannot run on. "meta" stands for MPS."""

from pathlib import Path

import pytest
import torch
import transformers

from radscore.inference import encoder
from radscore.inference.devices import Placement
from radscore.inference.packed import PackedModel
from radscore.inference.pretrained import load_config
from radscore.inference.tensors import Tensors

SIZES = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 8}


@pytest.mark.parametrize(("device", "copied"), [("cpu", False), ("meta", True)])
def test_attention_gets_views_only_where_torch_reads_them_rightly(monkeypatch, device, copied):
    attention, contiguous = torch.nn.functional.scaled_dot_product_attention, []

    def watched(*arguments, **options):
        contiguous.extend(part.is_contiguous() for part in arguments[:3])
        return attention(*arguments, **options)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", watched)
    model = transformers.BertModel(transformers.BertConfig(vocab_size=9, **SIZES))
    tensors, placement = Tensors(model.state_dict(), Path()), Placement(torch.device(device), torch.float32)
    with torch.inference_mode():
        PackedModel(model.config, tensors, placement)([[1, 2, 3, 4] * 2] * 2, first_only=True)
    assert contiguous == [copied] * 6


@pytest.mark.parametrize(("device", "expected"), [("cpu", "sdpa"), ("meta", "eager")])
def test_modernbert_takes_neither_flash_attention_nor_a_compiler(monkeypatch, tmp_path, device, expected):
    ids = dict.fromkeys([f"{name}_token_id" for name in ("pad", "bos", "eos", "cls", "sep")], 0)
    config = transformers.ModernBertConfig(vocab_size=9, **ids, **SIZES)
    transformers.ModernBertModel(config).save_pretrained(tmp_path)
    monkeypatch.setattr(
        transformers.ModernBertModel, "_flash_attn_2_can_dispatch", lambda *_, **__: True, raising=False
    )
    placement = Placement(torch.device(device), torch.float32)
    loaded = encoder._PaddedModel(load_config(tmp_path), tmp_path, placement, 0)._model.config
    assert loaded._attn_implementation == expected
    assert getattr(loaded, "reference_compile", False) is False
