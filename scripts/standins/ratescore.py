"""RaTEScore's tagger, a DeBERTa-v3 with SentencePiece-style pieces, and its entity encoder, an MPNet."""

import json
import string
from pathlib import Path
from typing import Any

from safetensors.torch import save_file
from sentencepiece import SentencePieceNormalizer
from sentencepiece.sentencepiece_model_pb2 import NormalizerSpec
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import AutoTokenizer

from standins.encoders import BERT, TINY, centred_layer, encoder_weights, random_encoder, seeded
from standins.hub import Hub
from standins.samples import SENTENCES
from standins.training_traces import save_tokenizer_after_use
from standins.vocabularies import SPECIAL_TOKENS

TAGGER = "Angelakeke/RaTE-NER-Deberta"
ENCODER = "FremyCompany/BioLORD-2023-C"
TYPES = ["ABNORMALITY", "NON-ABNORMALITY", "DISEASE", "NON-DISEASE", "ANATOMY"]
TAGS = [*(f"{place}-{kind}" for kind in TYPES for place in "BI"), "O"]
BASE = {"hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12, "intermediate_size": 3072}
DEBERTA_V3 = {
    "model_type": "deberta-v2",
    "architectures": ["DebertaV2ForTokenClassification"],
    "id2label": dict(enumerate(TAGS)),
    "label2id": {tag: output for output, tag in enumerate(TAGS)},
    "relative_attention": True,
    "position_biased_input": False,
    "position_buckets": 256,
    "pos_att_type": ["p2c", "c2p"],
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "type_vocab_size": 0,
}
MPNET = {"model_type": "mpnet", "max_position_embeddings": 514, "layer_norm_eps": 1e-5}


def publish(hub: Hub, size: str) -> None:
    """At full size, only `publish_for_benchmark` writes anything."""
    if size == "tiny":
        _publish_both(hub, TINY | {"position_buckets": 16})


def publish_for_benchmark(hub: Hub) -> None:
    if not hub.snapshot(ENCODER).exists():
        _publish_both(hub, BASE)


def _publish_both(hub: Hub, shape: dict[str, Any]) -> None:
    """Both vocabularies are made of BERT's pieces, so that a word takes about as many as in a real one."""
    listed = (hub.snapshot(BERT) / "vocab.txt").read_text(encoding="utf-8").split()
    pieces = [piece for piece in listed if len(piece) == 1 or not piece.startswith("[")]
    with hub.publishing(TAGGER) as folder, seeded(0):
        _write_tagger(folder, pieces, shape)
    with hub.publishing(ENCODER) as folder, seeded(1):
        _write_encoder(folder, pieces, shape)


def _write_tagger(folder: Path, wordpieces: list[str], shape: dict[str, Any]) -> None:
    config = DEBERTA_V3 | shape | {"vocab_size": _write_unigram(folder, wordpieces)}
    (folder / "config.json").write_text(json.dumps(config))
    deberta = random_encoder(folder).eval()
    for layer in deberta.encoder.layer:  # Otherwise all tokens of a sentence tend to get one tag.
        layer.attention.output.dense.weight *= 0.3
    encoded = AutoTokenizer.from_pretrained(folder)(SENTENCES, padding=True, return_tensors="pt")
    head = centred_layer(deberta(**encoded).last_hidden_state[encoded["attention_mask"].bool()], len(TAGS))
    head.bias[-1] += 1.2  # Nearly half of the tokens belong to no entity.
    weights = deberta.state_dict(prefix="deberta.") | head.state_dict(prefix="classifier.")
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})


def _write_unigram(folder: Path, wordpieces: list[str]) -> int:
    """A cased tokenizer in which ▁ marks a word's start. Returns its size."""
    words = [piece for piece in wordpieces if piece.isalnum()]
    pieces = {"▁", *string.ascii_letters, *string.digits, *string.punctuation}
    pieces |= {f"▁{form}" for word in words for form in (word, word.capitalize())}
    pieces |= {piece[2:] for piece in wordpieces if piece.startswith("##")}
    # Unequal scores leave no tie between two ways to split a word.
    scored = [(piece, -5 - place / len(pieces)) for place, piece in enumerate(sorted(pieces))]
    special = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]"]
    tokenizer = Tokenizer(models.Unigram([*((token, 0.0) for token in special), *scored], unk_id=3))
    tokenizer.normalizer = _sentencepiece_normalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer.add_special_tokens(special)
    save_tokenizer_after_use(tokenizer, folder, "[PAD]")
    settings = {"tokenizer_class": "DebertaV2Tokenizer", "do_lower_case": False, "vocab_type": "spm"}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings | SPECIAL_TOKENS))
    return tokenizer.get_vocab_size()


def _sentencepiece_normalizer() -> Any:
    """As a converted SentencePiece model has it. transformers 5 swaps any other kind for its own."""
    rules = SentencePieceNormalizer(rule_name="nmt_nfkc").serialized_normalizer_spec()
    characters = normalizers.Precompiled(NormalizerSpec.FromString(rules).precompiled_charsmap)
    return normalizers.Sequence([normalizers.Strip(), characters, normalizers.Replace(Regex(" {2,}"), " ")])


def _write_encoder(folder: Path, wordpieces: list[str], shape: dict[str, Any]) -> None:
    vocabulary = ["<s>", "<pad>", "</s>", "<unk>", "[UNK]", *wordpieces, "<mask>"]
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n", encoding="utf-8")
    settings = {"tokenizer_class": "MPNetTokenizer", "do_lower_case": True, "model_max_length": 512}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    (folder / "config.json").write_text(json.dumps(MPNET | shape | {"vocab_size": len(vocabulary)}))
    save_tokenizer_after_use(AutoTokenizer.from_pretrained(folder).backend_tokenizer, folder, "<pad>")
    weights = encoder_weights(random_encoder(folder), "", position_ids=True)
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
