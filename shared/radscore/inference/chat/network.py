"""A loaded causal language model: from requests to tokens, to batches that fit in memory, and back."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM

from radscore.errors import ModelError
from radscore.inference.batching import map_batches
from radscore.inference.chat.base import Reply, Request, Tokens, defuse
from radscore.inference.chat.greedy import Task, generate, has_plain_cache
from radscore.inference.checkpoints import Checkpoint
from radscore.inference.devices import Placement, inference_on
from radscore.inference.linear import use_fast_linears
from radscore.inference.models import MODEL_LOCK
from radscore.inference.pretrained import load_config, load_model, load_tokenizer

# Requests that are answered, and so can be saved, together.
_CPU_PORTION, _GPU_PORTION = 32, 128
# Keys and values of a batch in which every answer reaches its limit. Most answers touch far less.
_CACHE_BYTES = 16 << 30
_SHARE_OF_FREE_GPU_MEMORY = 0.8
# Some chat templates print the date, which would make an answer depend on the day.
_TODAY = date(2025, 1, 1)


def context_length(config: Any) -> int:
    """Past its original length Phi-3 rescales the positions of a whole batch, so that is its limit."""
    config = config.get_text_config()
    names = ("original_max_position_embeddings", "max_position_embeddings")
    return next((length for name in names if (length := getattr(config, name, None))), 2048)


class Network:
    def __init__(self, checkpoint: Checkpoint, placement: Placement) -> None:
        self.label, self.placement = checkpoint.label, placement
        config = load_config(checkpoint.path)
        if config.is_encoder_decoder or not has_plain_cache(config):
            raise ModelError(
                f"{self.label} is not a decoder with plain attention, so it works only through a server."
            )
        self.context = context_length(config)
        self.tokenizer = load_tokenizer(checkpoint.path)
        self.model = load_model(AutoModelForCausalLM, config, checkpoint.path, placement)
        use_fast_linears(self.model)
        added = self.tokenizer.added_tokens_decoder.values()
        self.control_tokens = [token.content for token in added if token.special]
        listed = self.model.generation_config.eos_token_id
        self.stops = {self.tokenizer.eos_token_id, *(listed if isinstance(listed, list) else [listed])}

    def replies(self, requests: Sequence[Request], *, batch_size: int | None) -> Iterator[tuple[int, Reply]]:
        with MODEL_LOCK:
            prompts = [self._encode(request) for request in requests]
        tasks = {}
        for place, (request, prompt) in enumerate(zip(requests, prompts, strict=True)):
            if (room := min(request.max_tokens, self.context - len(prompt))) > 0:
                tasks[place] = Task(prompt, room, self._stops_for(request))
            else:
                yield place, Reply("", "no room", len(prompt))

        order = sorted(tasks, key=lambda place: -len(tasks[place].prompt))
        size = _CPU_PORTION if self.placement.device.type == "cpu" else _GPU_PORTION
        for start in range(0, len(order), size):
            portion = order[start : start + size]
            yield from zip(
                portion, self._answer([tasks[place] for place in portion], batch_size), strict=True
            )

    def _stops_for(self, request: Request) -> set[int]:
        # The other stop tokens end the turns of the model's chat template, which an exact prompt bypasses.
        return {self.tokenizer.eos_token_id} if isinstance(request.prompt, Tokens) else self.stops

    def _encode(self, request: Request) -> Sequence[int]:
        if isinstance(request.prompt, Tokens):
            return request.prompt.ids
        if not self.tokenizer.chat_template:
            raise ModelError(f"{self.label} has no chat template. Choose a model that was tuned for chat.")
        messages = [
            {"role": message.role, "content": defuse(message.content, self.control_tokens)}
            for message in request.prompt
        ]
        try:
            text = self.tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, strftime_now=_TODAY.strftime
            )
        except TemplateError:
            pass  # It may quote a message, so it must not become the context of the error below.
        else:
            return self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
        roles = ", ".join(message["role"] for message in messages)
        raise ModelError(f"The chat template of {self.label} refuses messages with the roles {roles}.")

    def _answer(self, tasks: list[Task], batch_size: int | None) -> list[Reply]:
        with MODEL_LOCK, inference_on(self.placement.device):
            answers = map_batches(
                partial(generate, self.model),
                tasks,
                token_budget=self._token_budget(),
                batch_size=batch_size,
            )
            return [self._reply(task, answer) for task, answer in zip(tasks, answers, strict=True)]

    def _reply(self, task: Task, answer: list[int]) -> Reply:
        stopped = answer[-1] in task.stops
        text = self.tokenizer.decode(
            answer[:-1] if stopped else answer, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return Reply(text, "stop" if stopped else "length", len(task.prompt), len(answer))

    def _token_budget(self) -> int:
        config, (device, dtype) = self.model.config.get_text_config(), self.placement
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        room = _CACHE_BYTES
        if device.type == "cuda":
            idle = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
            room = int((torch.cuda.mem_get_info(device)[0] + idle) * _SHARE_OF_FREE_GPU_MEMORY)
        return room // (2 * config.num_hidden_layers * heads * width * dtype.itemsize)
