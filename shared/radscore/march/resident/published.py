"""RadFM's and Reg2RG's published weights, read strictly by their layout."""

from pathlib import Path

import torch

from radscore.errors import OptionError, WeightsError
from radscore.files.reading.formats import FilePath
from radscore.files.writing import check_writable
from radscore.inference.devices import Placement
from radscore.inference.sources import Source
from radscore.inference.tensors import Tensors
from radscore.march.resident.checkpoint import FILE, fill, plain_name, save_resident
from radscore.march.resident.language import load_pretrained
from radscore.march.resident.model import Eyes, Resident
from radscore.march.resident.prompts import Prompt
from radscore.march.resident.sizes import SIZES

_WHOLE, _VIT, _PERCEIVER = "pytorch_model.bin", "RadFM_vit3d.pth", "RadFM_perceiver_fc.pth"
_VISION, _LANGUAGE = "embedding_layer.", "lang_model.base_model.model."
# The checkpoint's copy of the language model has been through float16 and bfloat16.
_ROUNDING = {"rtol": 2**-6, "atol": 1e-6}


def load_radfm(eyes: Eyes, name: str) -> None:
    """The ViT and Perceiver, from RadFM's whole checkpoint or from the two files that Reg2RG cut from it."""
    source = Source(name, option="vision")
    local = source.local
    if local and (local.is_file() or ((local / _WHOLE).exists() and not (local / _VIT).exists())):
        whole = Tensors.read(local if local.is_file() else local / _WHOLE).under(_VISION)
        if not whole.by_name:
            raise WeightsError(
                f"{local} is not RadFM's {_WHOLE}. Give the folder that holds {_VIT} and {_PERCEIVER}."
            )
        vit, perceiver = whole.under("vision_encoder."), whole.under("perceiver.")
    else:
        vit = Tensors.read(source.file(_VIT).path)
        perceiver = Tensors.read(source.file(_PERCEIVER).path, entry="perceiver")
    fill(eyes.vision_encoder.state_dict(), vit)
    fill(eyes.perceiver.state_dict(), perceiver)


def convert_reg2rg(
    weights: FilePath, output: FilePath, *, prompt: FilePath, language_model: str | None = None
) -> Path:
    """Store Reg2RG's whole checkpoint as a Resident in the folder `output`.

    Args:
        weights: Its pytorch_model.bin, or the folder or Hub repository that holds it.
        prompt: A file with the wording on which those weights were trained.
        language_model: The model that they were tuned from, by default Llama-2-7b-chat.
    """
    target, size, wording = Path(output) / FILE, SIZES["paper"], Prompt.read(prompt)
    if target.exists():
        raise OptionError(f"{target} exists. Choose another folder.")
    check_writable(target)
    found = Source(str(weights), option="weights").file(_WHOLE)
    tensors = Tensors.read(found.path)
    if surplus := [name for name in tensors.by_name if not name.startswith((_VISION, _LANGUAGE))]:
        raise tensors.mismatch("is not Reg2RG's checkpoint, which has no place for", surplus)
    placement = Placement(torch.device("cpu"), torch.float16)
    language = load_pretrained(str(language_model or size.language_model), placement)
    with torch.random.fork_rng(devices=[]):
        resident = Resident(size.architecture, language, wording)
    embeddings = language.model.get_input_embeddings().weight
    _load(resident.eyes.state_dict(), {"weight": embeddings}, tensors.under(_VISION))
    named = {plain_name(name): each for name, each in language.model.state_dict(keep_vars=True).items()}
    lora = {name: weight for name, weight in named.items() if weight.requires_grad}
    _load(lora, {name: named[name] for name in named.keys() - lora.keys()}, tensors.under(_LANGUAGE))
    save_resident(resident, target, training={"converted_from": found.fingerprint})
    return Path(output)


def _load(targets: dict[str, torch.Tensor], frozen: dict[str, torch.Tensor], source: Tensors) -> None:
    """Fills `targets`, and checks that the source's copies of the `frozen` weights are the same."""
    # Old versions of transformers saved the rotary frequencies, which follow from the config.
    source.by_name = {
        plain_name(n): each for n, each in source.by_name.items() if not n.endswith(".inv_freq")
    }
    for name, weight in sorted(frozen.items()):
        if not torch.allclose(source.get(name, *weight.shape), weight.float(), **_ROUNDING):  # type: ignore[arg-type]
            raise source.mismatch("was tuned from another language model: it differs in", [name])
    source.by_name = {name: each for name, each in source.by_name.items() if name not in frozen}
    fill(targets, source)
