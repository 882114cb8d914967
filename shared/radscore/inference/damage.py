"""Refusing a damaged model file by name. Loaders take some without complaint, such as half a vocabulary."""

import json
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

from radscore.errors import WeightsError
from radscore.inference.digests import has_checksum, sha256
from radscore.inference.model_folders import ADDED_TOKENS, CONFIG, FAST_TOKENIZER, TOKENIZER_CONFIG
from radscore.inference.snapshots import known_checksum

ZIP_START = b"PK\x03\x04"
_PICKLE_START = b"\x80"
_LFS_START = b"version https://git-lfs"
# A config may declare some more tokens than its vocabulary has.
_LEAST_SHARE_OF_TOKENS = 0.9


def check_checksum(file: Path) -> bool:
    """False if none is known."""
    checksum = known_checksum(file)
    if checksum and not has_checksum(file, checksum):
        # Without its link alone, the Hub client would link the same blob again.
        culprit = file.resolve() if file.is_symlink() else "it"
        raise WeightsError(
            f"{file} is cut short or changed: it does not have the checksum that it was downloaded with. "
            f"Delete {culprit} and fetch it again."
        )
    return checksum is not None


def check_model_files(files: list[Path], *, unread: list[Path]) -> None:
    """A file with no known checksum must at least look whole, if it is read."""
    # JSON first, since the other checks rely on it.
    for file in sorted(files, key=lambda file: file.suffix != ".json"):
        if not check_checksum(file) and file not in unread:
            _check_form(file, sha256(file))


@cache
def _check_form(file: Path, digest: str) -> None:
    """`digest` is here so that a rewritten file is checked again."""
    with file.open("rb") as stream:
        start = stream.read(len(_LFS_START))
    if start == _LFS_START:
        raise WeightsError(f"{file} is only a Git LFS pointer. Run `git lfs pull` in its folder.")
    try:
        whole = bool(start) and _looks_whole(file, start)
    except Exception:  # a damaged file can raise nearly anything
        whole = False
    if not whole:
        raise WeightsError(f"{file} is cut short or damaged. Delete it and fetch it again.")


def _looks_whole(file: Path, start: bytes) -> bool:
    if file.suffix == ".json":
        return isinstance(json.loads(file.read_bytes()), dict)
    if file.suffix == ".safetensors":
        from safetensors import safe_open

        with safe_open(file, "np"):
            return True
    if file.suffix == ".bin":
        return zipfile.is_zipfile(file) if start.startswith(ZIP_START) else start.startswith(_PICKLE_START)
    if file.suffix == ".model":
        from sentencepiece import SentencePieceProcessor

        # Beside a fast tokenizer, a file of this name may be in another library's format.
        other = file.with_name(FAST_TOKENIZER).is_file() and not start.startswith(b"\n")
        return other or _has_enough(len(SentencePieceProcessor(model_proto=file.read_bytes())), file)
    lines = file.read_bytes().decode().count("\n") + 1
    if file.name == "merges.txt":
        tokens = json.loads(file.with_name("vocab.json").read_bytes())
        is_byte_level = "Ġ" in tokens  # then each longer token comes from a merge
        return not is_byte_level or lines >= _LEAST_SHARE_OF_TOKENS * sum(len(token) > 1 for token in tokens)
    return file.name != "vocab.txt" or _has_enough(lines, file)


def _has_enough(tokens: int, vocabulary: Path) -> bool:
    def settings(name: str) -> dict[str, Any]:
        file = vocabulary.with_name(name)
        return json.loads(file.read_bytes()) if file.is_file() else {}

    # Tokens that a fine-tune added count in the config, but are kept outside the vocabulary's file.
    added = settings(ADDED_TOKENS) or settings(TOKENIZER_CONFIG).get("added_tokens_decoder") or {}
    return tokens + len(added) >= _LEAST_SHARE_OF_TOKENS * (settings(CONFIG).get("vocab_size") or 0)
