"""The files of a model in transformers' layout. Code is never among them."""

import json
from pathlib import Path

from radscore.errors import WeightsError

CONFIG = "config.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
FAST_TOKENIZER = "tokenizer.json"
ADDED_TOKENS = "added_tokens.json"
_GENERATION_CONFIG = "generation_config.json"
SETTINGS = (
    CONFIG,
    TOKENIZER_CONFIG,
    "special_tokens_map.json",
    ADDED_TOKENS,
    _GENERATION_CONFIG,
    "chat_template.jinja",
    "merges.txt",
)
VOCABULARIES = (
    FAST_TOKENIZER,
    "vocab.txt",
    "vocab.json",
    "spiece.model",
    "spm.model",
    "sentencepiece.bpe.model",
    "tokenizer.model",
)
# A fast tokenizer's file holds all that these do. RadLlama's tokenizer.model is read in any case.
_SLOW_TOKENIZERS = ("merges.txt", *VOCABULARIES[1:-1])
# In transformers' order of preference.
WEIGHTS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)


def small_files(*, tokenizer: bool) -> tuple[str, ...]:
    return (*SETTINGS, *VOCABULARIES) if tokenizer else (CONFIG,)


def model_files(folder: Path, *, weights: bool, tokenizer: bool = True) -> list[Path]:
    """The files that a fingerprint covers."""
    small = [folder / name for name in small_files(tokenizer=tokenizer) if (folder / name).is_file()]
    return small + (weight_files(folder) if weights else [])


def unread_files(files: list[Path], *, weights: bool) -> list[Path]:
    """Those of a model's files that cannot change what it does."""
    is_fast = any(file.name == FAST_TOKENIZER for file in files)
    names = [*_SLOW_TOKENIZERS * is_fast, *[_GENERATION_CONFIG] * (not weights)]
    return [file for file in files if file.name in names]


def weights_entry(folder: Path) -> Path | None:
    """The file of weights, or the index of their shards."""
    return next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)


def weight_files(folder: Path) -> list[Path]:
    """One file, or the shards that the index lists."""
    found = weights_entry(folder)
    if found is None or found.suffix != ".json":
        return [found] if found else []
    try:
        shards = {Path(shard).name for shard in json.loads(found.read_bytes())["weight_map"].values()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise WeightsError(f"{found} is damaged. Delete {found.resolve()} and fetch it again.") from error
    return [folder / shard for shard in sorted(shards)]


def lacking(folder: Path, *, weights: bool, tokenizer: bool = True) -> list[str]:
    """What keeps the folder from loading."""
    needed = [folder / CONFIG, *((weight_files(folder) or [folder / WEIGHTS[0]]) if weights else [])]
    vocabularies = [name for name in VOCABULARIES if (folder / name).is_file()]
    if tokenizer and vocabularies == ["vocab.json"]:
        needed.append(folder / "merges.txt")
    absent = [file.name for file in needed if not file.is_file()]
    return absent + ["tokenizer files"] * (tokenizer and not vocabularies)
