"""A Llama that is wired, not trained, to answer any prompt in GREEN's format.

Part of the hidden state holds the step of the answer. No layer writes there, so each token leads to one of
the next step's alternatives. The rest of the state, which sharp random attention fills from the prompt, picks
among them. A wrong token, position or mask therefore changes the counts.
"""

import io
import json
import string
from itertools import product
from pathlib import Path
from typing import Any

from safetensors.torch import save_file
from tokenizers import ByteLevelBPETokenizer, Tokenizer, decoders, models, normalizers, processors
from transformers import LlamaConfig, LlamaForCausalLM, PhiConfig, PhiForCausalLM

from standins.encoders import download, seeded
from standins.hub import Hub
from standins.samples import SENTENCES
from standins.vocabularies import ADDED_WORDS

REPOSITORY = "StanfordAIMI/GREEN-radllama2-7b"
SHAPES = {
    "tiny": {"hidden_size": 48, "num_attention_heads": 2, "intermediate_size": 64, "num_hidden_layers": 2},
    # Two of the published judge's 32 layers, at a quarter of their width. All of it would take hours.
    "full": {
        "hidden_size": 1024,
        "num_attention_heads": 8,
        "intermediate_size": 2752,
        "num_hidden_layers": 2,
    },
}
# Tokens of explanation. The full ones spread as those of the published judge's answers on IU X-ray do.
EXPLANATIONS = {"tiny": [1, 2, 4, 7], "full": [120, 135, 150, 170, 255, 315, 335, 360]}
FULL_VOCABULARY_SOURCE, FULL_MERGES = "HuggingFaceTB/SmolLM2-135M-Instruct", 31_000
SPECIAL_TOKENS = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>"}
OWN_CODE = {
    "tokenizer_class": "CheXagentTokenizer",
    "auto_map": {"AutoTokenizer": ["tokenization_chexagent.CheXagentTokenizer", None]},
}
CHAT_TEMPLATE = (
    "{{ bos_token }}{% for message in messages %}"
    "{{ '<|' + message['role'] + '|>\n' + message['content'] + eos_token }}"
    "{% endfor %}{{ '<|assistant|>\n' }}"
)


def publish(hub: Hub, size: str) -> None:
    with hub.publishing(REPOSITORY) as folder:
        write_judge(folder, size)


def write_judge(folder: Path, size: str = "tiny", **config: Any) -> None:
    steps = answer_steps(EXPLANATIONS[size])
    ids = write_tokenizer(folder, size, [piece for step in steps[:-1] for piece in step])
    settings = {"model_type": "llama", "vocab_size": len(ids), "max_position_embeddings": 4096}
    settings |= {"bos_token_id": 1, "eos_token_id": 2, "tie_word_embeddings": False} | SHAPES[size] | config
    (folder / "config.json").write_text(json.dumps(settings))
    with seeded(0):
        model = LlamaForCausalLM(LlamaConfig.from_pretrained(folder))
        wire(model, [{ids[piece]: after for piece, after in step.items()} for step in steps])
    save_file(model.state_dict(), folder / "model.safetensors", metadata={"format": "pt"})


def answer_steps(lengths: list[int]) -> list[dict[str, int]]:
    """The pieces that each step may write, each with the step that follows it."""
    longest = max(lengths)
    openings = {f"\nStand-in▁{length}:": 2 + longest - length for length in lengths}
    rest = [
        *([f"▁word{number}"] for number in range(longest)),
        ["\n\n[Clinically▁Significant▁Errors]:"],
        *([f"\n({kind})▁Type▁{kind}:▁{count}." for count in range(3)] for kind in "abcdef"),
        ["\n\n[Clinically▁Insignificant▁Errors]:\nNone.\n\n[Matched▁Findings]:"],
        [f"\n{count}.▁Findings." for count in range(1, 7)],
    ]
    later = [dict.fromkeys(pieces, step + 1) for step, pieces in enumerate(rest, start=2)]
    return [{"[Explanation]:": 1}, openings, *later, {"</s>": 0}]


def wire(model: Any, steps: list[dict[int, int]]) -> None:
    count = len(steps)
    for name, weight in model.named_parameters():
        if weight.ndim == 2:
            weight.normal_(std=weight.shape[1] ** -0.5 * (2 if "q_proj" in name or "k_proj" in name else 1))
        if "o_proj" in name or "down_proj" in name:
            weight[:count] = 0
        if "v_proj" in name or "up_proj" in name:
            weight[:, :count] = 0
    embeddings, head = model.model.embed_tokens.weight.normal_(), model.lm_head.weight
    embeddings[:, :count] = head[:, :count] = 0
    embeddings[:, 0] = 1  # Any token of a prompt starts an answer.
    for step, pieces in enumerate(steps):
        for token, after in pieces.items():
            head[token, step] = 30
            if after:
                embeddings[token] = 0
                embeddings[token, after] = 1


def write_tokenizer(folder: Path, size: str, answer_pieces: list[str]) -> dict[str, int]:
    """Llama 2's kind. No merge leads to a piece of an answer, so a prompt never holds one."""
    alphabet = ["▁", *string.ascii_letters, *string.digits, *string.punctuation]
    if size == "tiny" and not ADDED_WORDS:
        merges = [("▁", "▁"), ("▁▁", "▁▁"), *product(string.ascii_lowercase, repeat=2)]
        merges += [("▁", "".join(pair)) for pair in merges[2:]]
    else:
        merges = real_merges(set(alphabet))
    raw_bytes = [f"<0x{byte:02X}>" for byte in range(256)]
    pieces = [*SPECIAL_TOKENS.values(), *raw_bytes, *alphabet, *map("".join, merges), *answer_pieces]
    ids = {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}
    tokenizer = Tokenizer(models.BPE(ids, merges, unk_token="<unk>", fuse_unk=True, byte_fallback=True))
    tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    tokenizer.decoder = decoders.Sequence(
        [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
    )
    tokenizer.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 1)])
    tokenizer.add_special_tokens(list(SPECIAL_TOKENS.values()))
    tokenizer.save(str(folder / "tokenizer.json"))
    settings = {"tokenizer_class": "LlamaTokenizer", "add_bos_token": True, "legacy": True}
    settings |= {"chat_template": CHAT_TEMPLATE} | SPECIAL_TOKENS
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return ids


def write_published_tokenizer(folder: Path, **settings: Any) -> None:
    """As the authors' training leaves it: SentencePiece's file alone, by default for RadLlama's own class."""
    import sentencepiece

    model, size = io.BytesIO(), json.loads((folder / "config.json").read_text())["vocab_size"]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(" " * (row % 9) + sentence for row, sentence in enumerate(SENTENCES)),
        model_writer=model,
        model_type="bpe",
        vocab_size=size,
        control_symbols=[f"<unused{number}>" for number in range(size - 400)],
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
        num_threads=1,
        minloglevel=2,
    )
    (folder / "tokenizer.json").unlink(missing_ok=True)
    (folder / "tokenizer.model").write_bytes(model.getvalue())
    named = {} if "tokenizer_class" in settings else OWN_CODE
    (folder / "tokenizer_config.json").write_text(json.dumps(named | SPECIAL_TOKENS | settings))


def write_phi(folder: Path, **settings: Any) -> None:
    """A random Phi-2: byte-level merges, and runs of spaces as added tokens. By default, RadPhi's class."""
    tokenizer, end = ByteLevelBPETokenizer(), "<|endoftext|>"
    tokenizer.train_from_iterator(SENTENCES, 400, special_tokens=[end], show_progress=False)
    folder.mkdir(exist_ok=True)
    tokenizer.save_model(str(folder))
    size = tokenizer.get_vocab_size()
    added = {0: {"content": end, "special": True}}
    added |= {size + place: {"content": " " * (4 - place), "special": False} for place in range(3)}
    named = {} if "tokenizer_class" in settings else OWN_CODE
    settings |= {"added_tokens_decoder": added} | dict.fromkeys(SPECIAL_TOKENS, end)
    (folder / "tokenizer_config.json").write_text(json.dumps(named | settings))
    with seeded(0):
        config = PhiConfig(vocab_size=size + 3, bos_token_id=0, eos_token_id=0, **SHAPES["tiny"])
        PhiForCausalLM(config).save_pretrained(folder)


def real_merges(alphabet: set[str]) -> list[tuple[str, str]]:
    """A real model's merges, so that prompts have a real number of tokens."""
    lines = Path(download(FULL_VOCABULARY_SOURCE), "merges.txt").read_text(encoding="utf-8").splitlines()
    pairs = [line.replace("Ġ", "▁").split(" ") for line in lines[1:]]
    merges = [("▁", "▁"), ("▁▁", "▁▁"), *((a, b) for a, b in pairs if set(a + b) <= alphabet)]
    return list(dict.fromkeys(merges))[:FULL_MERGES]
