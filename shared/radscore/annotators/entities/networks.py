"""A stock token classifier, and a stock encoder read at its first token."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain, islice

import torch
from torch.nn import functional

from radscore.annotators.entities import ENTITY_TYPES, Entity, EntityVector, Tagged
from radscore.annotators.entities.tags import OUTSIDE, original_loses_last, spans
from radscore.errors import WeightsError
from radscore.inference.checkpoints import Checkpoint
from radscore.inference.devices import Placement, inference_on
from radscore.inference.encoder import Encoder
from radscore.inference.linear import FastLinear
from radscore.inference.pretrained import load_config
from radscore.inference.tensors import Tensors
from radscore.inference.windows import Windows, WindowTokenizer

_SENTENCE_TOKENS = 512
_ORIGINAL_ENTITY_TOKENS = 30
_TAGS = {OUTSIDE, *(f"{place}-{kind}" for place in "BI" for kind in ENTITY_TYPES)}


class Tagger:
    def __init__(self, checkpoint: Checkpoint, placement: Placement) -> None:
        config = load_config(checkpoint.path)
        self._tags: list[str] = [tag for _, tag in sorted(config.id2label.items())]
        if others := set(self._tags) - _TAGS:
            raise WeightsError(
                f"{checkpoint.label} is not a tagger of RaTEScore's entity types: it has the tag "
                f"{min(others)!r} (option model)."
            )
        tensors = Tensors.read_folder(checkpoint.path)
        weight, bias = tensors.linear("classifier", len(self._tags), config.hidden_size)
        # Beside the encoder, so that a GPU sends back a few numbers a token and not its whole state.
        self._head = FastLinear(weight.to(placement.device), bias.to(placement.device))
        self._encoder = Encoder.load(checkpoint.path, placement, max_length=_SENTENCE_TOKENS)

    def tag(self, texts: Sequence[str], *, truncate: bool, batch_size: int | None) -> list[Tagged]:
        sentences = self._encoder.tokenizer.windows(texts, truncate=truncate)
        sequences = [ids for sentence in sentences for ids in sentence.sequences]
        states = self._encoder.states(sequences, batch_size=batch_size)
        with inference_on(self._encoder.device):
            logits = self._head(torch.cat(states)).cpu()
        if not logits.isfinite().all():
            raise WeightsError("The entity tagger's head holds values that are not finite. Fetch it again.")
        tags = map(self._tags.__getitem__, logits.argmax(dim=1).tolist())
        spell = cache(self._spell)  # reports name the same few things again and again
        return [
            self._merge(sentence, [list(islice(tags, len(ids))) for ids in sentence.sequences], spell)
            for sentence in sentences
        ]

    def _merge(
        self, sentence: Windows, window_tags: list[list[str]], spell: Callable[[tuple[int, ...]], str]
    ) -> Tagged:
        windows = self._encoder.tokenizer
        inner = slice(len(windows.prefix), -len(windows.suffix) or None)
        pieces = tuple(chain.from_iterable(ids[inner] for ids in sentence.sequences))
        tags = list(chain.from_iterable(window[inner] for window in window_tags))
        found = spans(tags)
        entities = [Entity(spell(pieces[start:stop]), kind) for start, stop, kind in found]
        return Tagged(entities, original_loses_last(found, tags, window_tags[-1][-1]), sentence.long)

    def _spell(self, pieces: tuple[int, ...]) -> str:
        tokenizer = self._encoder.tokenizer.tokenizer
        return tokenizer.convert_tokens_to_string(tokenizer.convert_ids_to_tokens(list(pieces)))


class Embedder:
    def __init__(self, checkpoint: Checkpoint, placement: Placement) -> None:
        self._encoder = Encoder.load(checkpoint.path, placement)
        self._truncating = WindowTokenizer(self._encoder.tokenizer.tokenizer, _ORIGINAL_ENTITY_TOKENS)

    def embed(self, texts: Sequence[str], *, truncate: bool, batch_size: int | None) -> list[EntityVector]:
        tokenizer = self._truncating if truncate else self._encoder.tokenizer
        entities = tokenizer.windows(texts, truncate=truncate)
        states = self._encoder.window_states(entities, batch_size=batch_size, first_only=True)
        means = [rows if len(rows) == 1 else rows.mean(dim=0, keepdim=True) for rows in states]
        vectors = functional.normalize(torch.cat(means)).numpy()
        return [
            EntityVector(vector, tuple(chain.from_iterable(entity.sequences)), entity.long)
            for entity, vector in zip(entities, vectors, strict=True)
        ]
