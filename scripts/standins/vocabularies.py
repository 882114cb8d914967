"""Tiny tokenizers, built without training so that every build gives the same ids."""

import json
import re
import string
from pathlib import Path

from tokenizers import BertWordPieceTokenizer, Tokenizer, decoders, models, normalizers, processors
from tokenizers.pre_tokenizers import ByteLevel

from standins.samples import SENTENCES

SPECIAL_TOKENS = {f"{role}_token": f"[{role.upper()}]" for role in ("pad", "unk", "cls", "sep", "mask")}
WORDS = sorted(set(re.findall("[A-Za-z]{2,}", " ".join(SENTENCES))))
ADDED_WORDS: set[str] = set()
# Longer words take several pieces, as rare words do in a real vocabulary.
LONGEST_PIECE = 8


def add_words(texts: list[str]) -> None:
    """Has the tokenizers written from now on know these texts' words, as a real vocabulary would."""
    ADDED_WORDS.update(re.findall("[A-Za-z]{2,}", " ".join(texts)))
    WORDS[:] = sorted({*WORDS, *ADDED_WORDS})


def write_wordpiece(folder: Path, *, with_tokenizer_json: bool = True) -> int:
    """Write an uncased BERT tokenizer and return its size. Older repositories hold only vocab.txt."""
    alphabet = string.ascii_lowercase + string.digits
    words = [word.lower() for word in WORDS]
    pieces = {*string.punctuation, *alphabet, *"°×μ肺", *(word[:LONGEST_PIECE] for word in words)}
    pieces |= {f"##{tail}" for tail in [*alphabet, *(word[LONGEST_PIECE:] for word in words)] if tail}
    vocabulary = [*SPECIAL_TOKENS.values(), *sorted(pieces)]
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n", encoding="utf-8")
    settings: dict[str, object] = {"do_lower_case": True}
    if with_tokenizer_json:
        settings["model_max_length"] = 512
        BertWordPieceTokenizer(str(folder / "vocab.txt")).save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return len(vocabulary)


def write_byte_pairs(folder: Path) -> int:
    """Write a cased byte-level tokenizer like ModernBERT's and return its size."""
    # A word has other pieces after a space (Ġ) than alone, so splitting words the wrong way shows.
    stems = [space + word[:LONGEST_PIECE] for space in ("Ġ", "") for word in WORDS]
    merges = list(dict.fromkeys((stem[:end], stem[end]) for stem in stems for end in range(1, len(stem))))
    pieces = [*SPECIAL_TOKENS.values(), *sorted(ByteLevel.alphabet()), *map("".join, merges)]
    ids = {piece: index for index, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.BPE(ids, merges))
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]",
        pair="[CLS] $A [SEP] $B [SEP]",
        special_tokens=[(token, ids[token]) for token in ("[CLS]", "[SEP]")],
    )
    tokenizer.add_special_tokens(list(SPECIAL_TOKENS.values()))
    tokenizer.save(str(folder / "tokenizer.json"))
    settings = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_input_names": ["input_ids", "attention_mask"],
        "model_max_length": 8192,
    }
    (folder / "tokenizer_config.json").write_text(json.dumps(settings | SPECIAL_TOKENS))
    return len(ids)
