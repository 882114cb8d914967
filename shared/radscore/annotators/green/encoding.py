"""The tokens that the published judges get from their authors' package, which pins transformers 4.40."""

import json
from pathlib import Path
from typing import Any

from radscore.inference.chat import Tokens
from radscore.inference.chat.base import defuse
from radscore.inference.checkpoints import Checkpoint
from radscore.inference.radllama import PieceEncoder, is_radllama, tokenizer_settings

_USER, _ASSISTANT, _SYSTEM = "<|user|>", "<|assistant|>", "<|system|>"
_SAVED = "tokenizer.json"
# The authors pass add_eos_token=True, which only these families act on.
_APPENDING_FAMILIES = ("Llama", "Gemma")


def corrections(folder: Path, *, is_local: bool) -> dict[str, str]:
    """Settings for the judges that earlier releases ran otherwise, so that their caches are not served."""
    file = folder / "generation_config.json"
    stops = json.loads(file.read_bytes()).get("eos_token_id") if is_local and file.is_file() else None
    found = {"spaces": "legacy"} if _lost_legacy_spaces(folder) else {}
    return found | ({"stop": "eos"} if isinstance(stops, list) and len(stops) > 1 else {})


class PublishedEncoder:
    def __init__(self, checkpoint: Checkpoint) -> None:
        from radscore.inference.chat.network import context_length
        from radscore.inference.pretrained import load_config

        folder = checkpoint.path
        self.context = context_length(load_config(folder))
        self._tokenizer = _authors_tokenizer(folder)
        settings, added = tokenizer_settings(folder), self._tokenizer.added_tokens_decoder
        self._pieces = PieceEncoder(folder, added) if is_radllama(folder) else None
        family = "Llama" if self._pieces else settings.get("tokenizer_class", "Llama")
        self._appends_end = family.startswith(_APPENDING_FAMILIES)
        self._start = [self._tokenizer.bos_token_id] if settings.get("add_bos_token", True) else []
        self._control = [_USER, _ASSISTANT, _SYSTEM, *(t.content for t in added.values() if t.special)]

    def encode(self, prompt: str) -> Tokens:
        end = self._tokenizer.eos_token
        # An empty turn of the assistant comes before the real one.
        text = f"{_USER}\n{defuse(prompt, self._control)}{end}\n{_ASSISTANT}\n{end}\n{_ASSISTANT}\n"
        if self._pieces:
            ids = self._pieces(text)
        else:
            ids = self._tokenizer(text, add_special_tokens=not self._appends_end, verbose=False)["input_ids"]
        if self._appends_end:
            return Tokens((*self._start, *ids, self._tokenizer.eos_token_id), text + end)
        return Tokens(tuple(ids), text)


def _authors_tokenizer(folder: Path) -> Any:
    from tokenizers import AddedToken, normalizers
    from transformers import PreTrainedTokenizerFast

    from radscore.inference.pretrained import load_tokenizer

    # As saved: the Llama class of transformers 5 builds its own rules for spaces around special tokens.
    is_saved = (folder / _SAVED).is_file()
    tokenizer = load_tokenizer(folder, PreTrainedTokenizerFast if is_saved else None)
    if _lost_legacy_spaces(folder):
        rules = tokenizer.backend_tokenizer
        rules.pre_tokenizer = None
        rules.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
        for token in tokenizer.added_tokens_decoder.values():
            if token.special:  # or it would now be found only after a space
                spaces = {"lstrip": token.lstrip, "rstrip": token.rstrip}
                rules.add_special_tokens([AddedToken(token.content, normalized=False, **spaces)])
    return tokenizer


def _lost_legacy_spaces(folder: Path) -> bool:
    """Converting a SentencePiece Llama, 4.40 puts a space after each added token, whatever `legacy` says."""
    settings = tokenizer_settings(folder)
    return (
        settings.get("tokenizer_class", "").startswith("Llama")
        and not (folder / _SAVED).is_file()
        and not settings.get("legacy")
        and settings.get("add_prefix_space") is not False
    )
