"""CT-RATE's report classifier: its base encoder, RadBertClassifier.pth, and the transformers conversion."""

import json
import shutil
import tempfile
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import AutoTokenizer

from standins.encoders import (
    TINY,
    centred_layer,
    download,
    encoder_weights,
    load_encoder,
    seeded,
    write_tiny_encoder,
)
from standins.hub import Hub
from standins.samples import sample_reports
from standins.training_traces import save_tokenizer_after_use
from standins.vocabularies import SPECIAL_TOKENS, write_byte_pairs

DATA_SET = "ibrahimhamamci/CT-RATE"
RADBERT = "zzxslp/RadBERT-RoBERTa-4m"
CONVERSION = "IAMJB/RadBERT-CT"
OUTPUTS = 18
TINY_ROBERTA = TINY | {
    "model_type": "roberta",
    "max_position_embeddings": 514,
    "type_vocab_size": 1,
    "layer_norm_eps": 1e-5,
}
# The first prefix that fits a tensor's name gives its name in RobertaForSequenceClassification.
RENAMED = {"model.pooler.": "classifier.", "model.": "roberta.", "classifier.": "classifier.out_proj."}


def publish(hub: Hub, size: str) -> None:
    with hub.publishing(RADBERT) as folder:
        if size == "tiny":
            write_tiny_roberta(folder)
        else:
            shutil.copytree(download("roberta-base"), folder, dirs_exist_ok=True)
    short = sample_reports(24)
    long = ["\n".join(short[start : start + 4]) for start in range(0, len(short), 3)]
    weights = classifier_weights(hub, short + long)
    original = original_file(hub)
    original.parent.mkdir(parents=True, exist_ok=True)
    torch.save(weights, original)
    main = original.parents[3] / "refs" / "main"
    main.parent.mkdir(exist_ok=True)
    main.write_text(original.parents[1].name)
    with hub.publishing(CONVERSION) as folder:
        write_conversion(folder, hub, weights)


def original_file(hub: Hub) -> Path:
    """Where a download from the data set's repository would leave the file."""
    root = hub.cache / f"datasets--{DATA_SET.replace('/', '--')}"
    return root / "snapshots" / hub.snapshot(DATA_SET).name / "models" / "RadBertClassifier.pth"


def classifier_weights(hub: Hub, reports: list[str]) -> dict[str, torch.Tensor]:
    """A state dict like the original's, whose labels vary over these reports."""
    with seeded(0):
        tokenizer, encoder = load_encoder(hub, RADBERT)
        # As after fine-tuning, the encoder differs from its repository's.
        for parameter in encoder.parameters():
            parameter *= 1 + 0.05 * torch.randn_like(parameter)
        encoded = [tokenizer(text, truncation=True, max_length=512, return_tensors="pt") for text in reports]
        pooled = torch.cat([encoder(**report).pooler_output for report in encoded])
        head = centred_layer(pooled, OUTPUTS)
        head.bias.sub_(0.5)  # Most abnormalities are absent from most reports.
    return encoder_weights(encoder, "model.", position_ids=True) | head.state_dict(prefix="classifier.")


def write_conversion(
    folder: Path, hub: Hub, weights: dict[str, torch.Tensor], *, labels: list[str] | None = None
) -> Path:
    """Write the original's weights as RobertaForSequenceClassification, with these names for its outputs."""
    others = shutil.ignore_patterns("model.safetensors")
    shutil.copytree(hub.snapshot(RADBERT), folder, ignore=others, dirs_exist_ok=True)
    config = json.loads((folder / "config.json").read_text()) | {
        "architectures": ["RobertaForSequenceClassification"],
        "problem_type": "multi_label_classification",
        "id2label": dict(enumerate(labels or [f"LABEL_{output}" for output in range(OUTPUTS)])),
    }
    (folder / "config.json").write_text(json.dumps(config))
    save_tokenizer_after_use(AutoTokenizer.from_pretrained(folder).backend_tokenizer, folder, "<pad>")
    renamed = {_renamed(name): tensor for name, tensor in weights.items() if "position_ids" not in name}
    save_file(renamed, folder / "model.safetensors", metadata={"format": "pt"})
    return folder


def _renamed(name: str) -> str:
    prefix = next(filter(name.startswith, RENAMED))
    return RENAMED[prefix] + name.removeprefix(prefix)


def write_tiny_roberta(folder: Path, **sizes: int) -> None:
    """With the tokenizer in the older form of vocab.json and merges.txt, and RoBERTa's special tokens."""
    with tempfile.TemporaryDirectory() as scratch:
        write_byte_pairs(Path(scratch))
        pairs = json.loads(Path(scratch, "tokenizer.json").read_bytes())["model"]
        ordinary = [piece for piece in pairs["vocab"] if piece not in SPECIAL_TOKENS.values()]
        pieces = ["<s>", "<pad>", "</s>", "<unk>", *ordinary, "<mask>"]
        write_tiny_encoder(Path(scratch), TINY_ROBERTA | sizes | {"vocab_size": len(pieces)})
        for name in ("config.json", "model.safetensors"):
            shutil.move(Path(scratch, name), folder)
    (folder / "vocab.json").write_text(json.dumps({piece: index for index, piece in enumerate(pieces)}))
    merges = "".join(f"{left} {right}\n" for left, right in pairs["merges"])
    (folder / "merges.txt").write_text(f"#version: 0.2\n{merges}", encoding="utf-8")
