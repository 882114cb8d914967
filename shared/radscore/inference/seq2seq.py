"""Greedy decoding with a T5 model. Each sequence has a limit of its own and leaves the batch when it ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
import transformers

from radscore.errors import ModelError, WeightsError
from radscore.inference.batching import map_batches
from radscore.inference.checkpoints import Checkpoint
from radscore.inference.devices import Placement, inference_on
from radscore.inference.greedy import GreedyRules
from radscore.inference.linear import use_fast_linears
from radscore.inference.pretrained import load_config, load_model, load_tokenizer
from radscore.inference.t5_decoder import T5Decoder
from radscore.inference.windows import WindowTokenizer

_MAX_INPUT_TOKENS = 512  # what T5 was trained on


class _Budget(NamedTuple):
    """Tokens a batch. Each decoding step reads all the weights, so it pays to take many sequences at once."""

    encoding: int
    decoding: int  # the sum of the sequences' limits


_CPU_BUDGET = _Budget(1024, 1 << 16)
_GPU_BUDGET = _Budget(16384, 1 << 18)


@dataclass(frozen=True)
class Request:
    ids: list[int]
    max_new_tokens: int

    def __len__(self) -> int:
        """Batches are sorted and sized by the output that they may have to hold."""
        return self.max_new_tokens


class Answer(NamedTuple):
    text: str
    cut_off: bool


class Seq2Seq:
    def __init__(self, checkpoint: Checkpoint, placement: Placement) -> None:
        folder = checkpoint.path
        config = load_config(folder)
        if config.model_type != "t5":
            raise WeightsError(f"{folder} holds a model of the type {config.model_type}, not a T5.")
        model = load_model(transformers.T5ForConditionalGeneration, config, folder, placement)
        tokenizer = load_tokenizer(folder)
        if max(tokenizer.get_vocab().values()) >= config.vocab_size:
            raise WeightsError(f"The tokenizer in {folder} has more tokens than its model.")
        self.tokenizer = WindowTokenizer(tokenizer, _MAX_INPUT_TOKENS)
        self._device = placement.device
        self._budget = _CPU_BUDGET if placement.device.type == "cpu" else _GPU_BUDGET
        self._rules = GreedyRules(model.generation_config, folder, placement.device)
        self._decoder = T5Decoder(model)
        self._encoder = model.encoder
        use_fast_linears(self._encoder)

    def generate(self, requests: Sequence[Request], *, batch_size: int | None = None) -> list[Answer]:
        # A text that repeats one phrase fills many windows alike.
        keys = [(tuple(request.ids), request.max_new_tokens) for request in requests]
        distinct = dict(zip(keys, requests, strict=True))
        with inference_on(self._device):
            answers = map_batches(
                self._answer,
                list(distinct.values()),
                token_budget=self._budget.decoding,
                batch_size=batch_size,
            )
        answer_to = dict(zip(distinct, answers, strict=True))
        return [answer_to[key] for key in keys]

    def _answer(self, batch: list[Request]) -> list[Answer]:
        inputs = [request.ids for request in batch]
        states = map_batches(self._encode, inputs, token_budget=self._budget.encoding)
        outputs = self._decode(states, [request.max_new_tokens for request in batch])
        texts = self.tokenizer.tokenizer.batch_decode(outputs, skip_special_tokens=True)
        return [
            Answer(text, ids[-1] not in self._rules.end_ids) for text, ids in zip(texts, outputs, strict=True)
        ]

    def _encode(self, batch: list[list[int]]) -> list[torch.Tensor]:
        ids = torch.tensor([sequence + [0] * (len(batch[0]) - len(sequence)) for sequence in batch])
        mask = torch.arange(ids.shape[1]) < torch.tensor([len(sequence) for sequence in batch])[:, None]
        states = self._encoder(input_ids=ids.to(self._device), attention_mask=mask.to(self._device).long())[0]
        return [rows[: len(sequence)] for rows, sequence in zip(states, batch, strict=True)]

    def _decode(self, states: list[torch.Tensor], limits: list[int]) -> list[list[int]]:
        """Each sequence's ids, from the start token on."""
        memory = self._decoder.start(states, max(limits))
        outputs = [[self._rules.start_id] for _ in states]
        live = list(range(len(states)))  # the sequence in each row of the memory
        tokens = torch.full((len(live),), self._rules.start_id, device=self._device)
        while live:
            logits = self._rules.adjust(self._decoder.step(tokens, memory), [outputs[n] for n in live])
            best, tokens = logits.max(dim=1)
            chosen = tokens.where(best.isfinite(), -1).tolist()  # a step's only wait for a GPU
            if -1 in chosen:
                raise ModelError(
                    "The model gave values that are not finite. If you chose float16, use float32."
                )
            ended = []
            for row, (sequence, token) in enumerate(zip(live, chosen, strict=True)):
                outputs[sequence].append(token)
                if token in self._rules.end_ids or len(outputs[sequence]) > limits[sequence]:
                    ended.append(row)
            if ended:
                rows = memory.drop(ended)
                live, tokens = [live[row] for row in rows], tokens[rows]
        return outputs
