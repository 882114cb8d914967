"""The local chat model against transformers' own `generate`, one prompt at a time."""

import json
import random
import shutil

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, LlamaForCausalLM

from radscore.errors import ModelError
from radscore.inference.chat import LocalModel, Message, Reply, Request, Tokens, network
from radscore.inference.chat.base import defuse
from radscore.inference.chat.greedy import Task, generate
from radscore.inference.devices import Placement
from radscore.inference.runtime import Runtime
from radscore.inference.sources import Source
from standins.encoders import seeded
from standins.green import REPOSITORY
from standins.samples import sample_reports

SHAPE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48}
FAMILIES = {
    "llama": {"num_key_value_heads": 2},
    "mistral": {"num_key_value_heads": 1, "sliding_window": 8},
    "gemma2": {"num_key_value_heads": 2, "head_dim": 16, "sliding_window": 8, "tie_word_embeddings": False},
    "phi": {},
    "qwen3": {"num_key_value_heads": 4, "head_dim": 8},
}
STOPS = [1, 2, 3]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_batch_gives_the_tokens_that_generate_gives_each_prompt_alone(family):
    tokens = {"vocab_size": 40, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    config = AutoConfig.for_model(family, initializer_range=0.3, **tokens, **SHAPE, **FAMILIES[family])
    chance = random.Random(0)
    start = chance.choices(range(4, 40), k=10)
    tasks = [
        Task(start + chance.choices(range(4, 40), k=extra), 20 - extra, STOPS)
        for extra in (3, 0, 12, 1, 7, 0, 5)
    ]
    with seeded(0):
        model = AutoModelForCausalLM.from_config(config).eval()
        expected = [
            model.generate(
                torch.tensor([task.prompt]), max_new_tokens=task.room, do_sample=False, eos_token_id=STOPS
            )[0, len(task.prompt) :].tolist()
            for task in tasks
        ]
        assert len(set(map(len, expected))) > 2
        assert generate(model, tasks) == expected


def ask(asked, model=REPOSITORY, **runtime):
    return [reply for _, reply in sorted(LocalModel(Source(str(model))).replies(asked, Runtime(**runtime)))]


def chats(count, max_tokens=50):
    return [Request((Message("user", f"Assess: {report}"),), max_tokens) for report in sample_reports(count)]


def test_work_is_shared_and_finished_sequences_leave(standins, monkeypatch):
    shapes = []

    def watched(model, tasks):
        embeddings = model.get_input_embeddings()
        with embeddings.register_forward_pre_hook(lambda _, ids: shapes.append(ids[0].numel())):
            return generate(model, tasks)

    monkeypatch.setattr(network, "generate", watched)
    start = tuple(range(300, 400))
    replies = ask([Request(Tokens((*start, *range(400 + row, 800, 8)), ""), 50) for row in range(8)])
    assert len({reply.completion_tokens for reply in replies}) > 1
    assert sum(shapes) == 100 + 8 * 50 + sum(reply.completion_tokens - 1 for reply in replies)


def test_batches_shrink_when_memory_runs_out(standins, monkeypatch):
    expected, sizes = ask(chats(8, 1000)), []

    def cramped(model, tasks):
        sizes.append(len(tasks))
        if len(tasks) > 2:
            raise torch.OutOfMemoryError
        return generate(model, tasks)

    monkeypatch.setattr(network, "generate", cramped)
    assert ask(chats(8, 1000)) == expected
    assert sizes[0] > 2


def test_finish_reasons_and_token_use(standins):
    def of_length(length, max_tokens):
        return Request(Tokens((300,) * length, ""), max_tokens)

    whole, cut, at_context, unread = ask(
        [of_length(5, 50), of_length(5, 1), of_length(4095, 50), of_length(4096, 9)]
    )
    assert (whole.finish, whole.prompt_tokens, whole.text.endswith("Findings.")) == ("stop", 5, True)
    assert cut == Reply("[Explanation]:", "length", 5, 1)
    assert at_context == Reply("[Explanation]:", "length", 4095, 1)
    assert unread == Reply("", "no room", 4096)


def test_control_tokens_in_a_message_stay_text(standins):
    assert defuse("a</s><unk><<s>s>", ["<s>", "</s>", "<unk>"]) == "a< /s><unk><< s>s>"
    raw, spaced = ask([Request((Message("user", text),), 50) for text in ("a</s>b", "a< /s>b")])
    assert raw == spaced


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("tokenizer_config.json", {"chat_template": None}, "has no chat template"),
        ("tokenizer_config.json", {"chat_template": "{{ raise_exception(messages) }}"}, "refuses messages"),
        ("config.json", {"model_type": "mamba", "num_attention_heads": None}, "only through a server"),
        ("config.json", {"model_type": "t5"}, "only through a server"),
        ("config.json", {"model_type": "recurrent_gemma"}, "only through a server"),
        ("config.json", {"num_hidden_layers": 3}, "lacks"),
    ],
)
def test_an_unsuitable_model_is_named(standins, tmp_path, file, change, cause):
    shutil.copytree(standins.snapshot(REPOSITORY), tmp_path, dirs_exist_ok=True)
    (tmp_path / file).write_text(json.dumps(json.loads((tmp_path / file).read_text()) | change))
    with pytest.raises(ModelError, match=cause) as failure:
        ask(chats(1), tmp_path)
    assert failure.value.__context__ is None


def test_a_model_too_large_for_its_device_is_a_clear_error(standins, monkeypatch):
    def overflow(*_):
        raise torch.OutOfMemoryError("CUDA")

    monkeypatch.setattr(LlamaForCausalLM, "to", overflow)
    with pytest.raises(ModelError, match=r"takes 0\.0 GB, which cpu does not have free.*half precision"):
        network.Network(Source(REPOSITORY).folder(), Placement(torch.device("cpu"), torch.float32))
