"""What training leaves in published files, and a loader must look past."""

from pathlib import Path
from typing import Any
from unittest import mock

import torch
from tokenizers import Tokenizer


def save_tokenizer_after_use(tokenizer: Tokenizer, folder: Path, pad_token: str) -> None:
    """tokenizer.json keeps the last call's truncation and padding, as all-mpnet-base-v2's does."""
    tokenizer.enable_truncation(128)
    tokenizer.enable_padding(length=128, pad_token=pad_token, pad_id=tokenizer.token_to_id(pad_token))
    tokenizer.save(str(folder / "tokenizer.json"))


def save_checkpoint(content: Any, path: Path, *, zip_format: bool, on_gpu: bool) -> None:
    """A file saved from a GPU names that device, and fails to load without one unless it is mapped."""
    with mock.patch("torch.serialization.location_tag", return_value="cuda:0" if on_gpu else "cpu"):
        torch.save(content, path, _use_new_zipfile_serialization=zip_format)
