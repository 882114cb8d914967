"""Stock transformers models and tokenizers, loaded strictly, quietly and with no remote code."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils import logging as transformers_logging

from radscore.errors import ModelError, WeightsError
from radscore.inference.devices import Placement, is_out_of_memory
from radscore.inference.isolation import unsharded
from radscore.inference.radllama import stock_tokenizer_class
from radscore.inference.tensors import Tensors


def load_config(folder: Path, config_class: Any = None) -> Any:
    with _loading(folder):
        if config_class:
            return config_class.from_pretrained(folder)
        return transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)


def load_tokenizer(folder: Path, tokenizer_class: Any = None) -> Any:
    with _loading(folder):
        tokenizer_class = tokenizer_class or stock_tokenizer_class(folder) or transformers.AutoTokenizer
        return tokenizer_class.from_pretrained(folder, trust_remote_code=False)


def load_model(
    model_class: Any,
    config: Any,
    weights: Path | Tensors,
    placement: Placement,
    *,
    attention: str | None = None,
) -> Any:
    """Every weight that the model uses must be there.

    A folder may hold more, such as a pre-training head. Tensors picked out for this model may not.
    """
    if isinstance(weights, Path):
        folder, state, tensors = weights, None, Tensors({}, weights)
    else:
        folder, state, tensors = None, dict(weights.by_name), weights
    with _loading(tensors.origin), unsharded():
        model, report = model_class.from_pretrained(
            folder,
            config=config,
            state_dict=state,
            dtype=placement.dtype,
            attn_implementation=attention or config._attn_implementation,
            output_loading_info=True,
            ignore_mismatched_sizes=True,  # reported below, by name
        )
    refuse_faults(
        tensors,
        missing=report["missing_keys"],
        misshapen=[key if isinstance(key, str) else key[0] for key in report["mismatched_keys"]],
        unexpected=report["unexpected_keys"] if state else [],
    )
    with moving_to(placement, tensors.origin, model.parameters()):
        return model.to(placement.device).eval().requires_grad_(False)


def refuse_faults(
    tensors: Tensors,
    *,
    missing: Iterable[str] = (),
    misshapen: Iterable[str] = (),
    unexpected: Iterable[str] = (),
) -> None:
    faults = {
        "lacks": missing,
        "has the wrong shape for": misshapen,
        "does not match its config, which has no place for": unexpected,
    }
    for verb, names in faults.items():
        if used := [name for name in names if not _is_unused(name)]:
            raise tensors.mismatch(verb, used)


@contextmanager
def moving_to(placement: Placement, origin: Path, weights: Iterable[torch.Tensor]) -> Iterator[None]:
    """Explains a lack of memory."""
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        size = sum(weight.numel() for weight in weights) * placement.dtype.itemsize
        raise ModelError(
            f"{origin} takes {size / 1e9:.1f} GB, which {placement.device} does not have free. "
            "Free some memory, or choose another device or half precision."
        ) from None


def _is_unused(name: str) -> bool:
    # Old versions of transformers saved position_ids, and no caller reads the stock pooler.
    return name.endswith("position_ids") or name.startswith("pooler.")


@contextmanager
def _loading(origin: Path) -> Iterator[None]:
    """Hides transformers' load report, which `load_model` replaces, and shields the caller's random state."""
    verbosity, bars = transformers_logging.get_verbosity(), transformers_logging.is_progress_bar_enabled()
    transformers_logging.set_verbosity_error()
    if bars:
        transformers_logging.disable_progress_bar()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    except Exception as error:  # a damaged file can raise nearly anything
        cause = str(error).strip().partition("\n")[0]
        raise WeightsError(f"Cannot load {origin}: {type(error).__name__}: {cause}") from error
    finally:
        transformers_logging.set_verbosity(verbosity)
        if bars:
            transformers_logging.enable_progress_bar()
