"""The tokenizers of RadLlama and RadPhi, which GREEN's judges share, without the code that they ask to run.

For text, that code is the slow tokenizer of Llama or of CodeGen, as transformers 4 has them.
"""

import json
import re
from pathlib import Path
from typing import Any

from radscore.inference.model_folders import TOKENIZER_CONFIG

_PIECES = "tokenizer.model"


def tokenizer_settings(folder: Path) -> dict[str, Any]:
    file = folder / TOKENIZER_CONFIG
    return json.loads(file.read_bytes()) if file.is_file() else {}


def is_radllama(folder: Path) -> bool:
    return _names_own_code(folder) and (folder / _PIECES).is_file()


def stock_tokenizer_class(folder: Path) -> Any:
    """The class of transformers that stands in for the repository's own, or None if it has none."""
    import transformers

    if not _names_own_code(folder):
        return None
    return getattr(transformers, "LlamaTokenizerFast" if is_radllama(folder) else "CodeGenTokenizerFast")


def _names_own_code(folder: Path) -> bool:
    return "tokenization_chexagent" in str(tokenizer_settings(folder).get("auto_map"))


class PieceEncoder:
    """SentencePiece itself: a conversion to merges need not split a run of spaces as it does."""

    def __init__(self, folder: Path, added: dict[int, Any]) -> None:
        from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2

        # Under `legacy`, a space is put after each added token, and otherwise only at the start.
        self._legacy = tokenizer_settings(folder).get("legacy") is not False
        model = sentencepiece_model_pb2.ModelProto.FromString((folder / _PIECES).read_bytes())  # type: ignore[attr-defined]
        model.normalizer_spec.add_dummy_prefix &= self._legacy
        self._pieces = SentencePieceProcessor(model_proto=model.SerializeToString())
        self._ids = {token.content: id_ for id_, token in added.items()}
        tokens = sorted(added.values(), key=lambda token: -len(token.content))
        patterns = [r"\s*" * t.lstrip + re.escape(t.content) + r"\s*" * t.rstrip for t in tokens]
        self._added = re.compile(f"({'|'.join(patterns)})")

    def __call__(self, text: str) -> list[int]:
        """For a text that does not start with an added token. No special tokens are put around it."""
        ids: list[int] = []
        for place, part in enumerate(self._added.split(text if self._legacy else f" {text}")):
            ids += [self._ids[part.strip()]] if place % 2 else self._pieces.encode(part)
        return ids
