"""Every file of every model metric, damaged in turn: each is refused by name."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from huggingface_hub import constants

import radscore
from radscore.errors import RadscoreError, WeightsError
from radscore.inference.digests import sha256
from radscore.inference.legacy_checkpoints import read_entry
from radscore.inference.model_folders import model_files, unread_files
from radscore.inference.pretrained import load_tokenizer
from radscore.inference.snapshots import expect
from radscore.inference.sources import Source
from radscore.inference.tensors import Tensors
from radscore.offline.verify import installed
from radscore.scorers.registry import SCORERS
from standins.encoders import BERT
from support import metrics
from support.commands import command
from support.damage import flipped, spoilt

# These need no checksum to be seen.
PLAIN = {
    "cut": lambda content: content[: len(content) // 2],
    "empty": lambda content: b"",
    "garbage": lambda content: bytes(range(128, 256))[::-1] * 9,
    "a proxy's page": lambda content: b"<html>\n<title>Sign in</title>\n</html>\n",
    "a pointer": lambda content: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
}
ANY = PLAIN | {"flipped": flipped, "a byte short": lambda content: content[:-1]}


@pytest.fixture(scope="module", params=["links", "plain files"])
def cache(request, standins, tmp_path_factory):
    """A copy of the stand-ins, and the damage that shows in it. Plain files have lost their checksums."""
    home, links = tmp_path_factory.mktemp("home"), request.param == "links"
    shutil.copytree(standins.cache, home / "hub", symlinks=links)
    for file in home.glob("hub/datasets--*/snapshots/*/models/*") if links else ():  # built as a plain file
        expect(file.parents[1], f"models/{file.name}", sha256(file))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(constants, "HF_HUB_CACHE", str(home / "hub"))
        patch.setattr(constants, "HF_ASSETS_CACHE", str(home / "assets"))
        yield ANY if links else PLAIN


def files_read_by(scorer):
    files = set()
    for checkpoint in installed(scorer).checkpoints.values():
        if checkpoint.path.is_file():
            files.add(checkpoint.path)
            continue
        for weights in (True, False):
            for tokenizer in (True, False):
                some = model_files(checkpoint.path, weights=weights, tokenizer=tokenizer)
                if checkpoint == checkpoint.of_folder(checkpoint.path, checkpoint.label, some):
                    files |= {*some} - {*unread_files(some, weights=weights)}
    return sorted(files)


@pytest.mark.parametrize("name", metrics.WITH_MODELS)
def test_a_damaged_file_is_named_and_gives_no_score(name, cache):
    predictions, references = ["Zebrafish sign."], metrics.as_references(name, ["Zebrafish heart."])
    scorer = SCORERS[name](**metrics.TEST_OPTIONS.get(name, {}))
    files = files_read_by(scorer)
    assert len(files) >= 3
    for file in files:
        for how, change in cache.items():
            with spoilt(file, change), pytest.raises(RadscoreError) as refusal:
                radscore.score(predictions, references, scorers=[scorer])
            assert str(file) in str(refusal.value) and "Zebrafish" not in str(refusal.value), (file, how)


def test_a_downloaded_folder_keeps_its_checksums_and_is_mended(standins, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    line = "radscore download out --scorers CheXbert"
    command(line)
    Path("out").rename("moved")
    files = list(Path("moved").absolute().glob("hub/*/snapshots/*/*"))
    assert len(files) == 5
    with monkeypatch.context() as offline:
        offline.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "moved/hub"))
        for file in files:
            with spoilt(file, flipped):
                assert f"{file} is cut short or changed" in command("radscore verify", status=1).stdout
        (vocabulary,) = Path("moved").rglob("vocab.txt")
        vocabulary.unlink()
        with pytest.raises(WeightsError, match="Cannot get the config and tokenizer"):
            Source(BERT).folder(weights=False)
    Path("moved").rename("out")
    assert str(Source(BERT).folder(weights=False)) in command(line).stdout


@pytest.mark.parametrize("links", [True, False])
def test_a_damaged_file_is_not_copied_into_a_download(standins, tmp_path, monkeypatch, links):
    shutil.copytree(standins.snapshot(BERT).parents[1], tmp_path / f"hub/models--{BERT}", symlinks=links)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    (file,) = tmp_path.glob("hub/*/snapshots/*/tokenizer.json")
    file.write_text("{")
    printed = command(f"radscore download {tmp_path}/out --scorers CheXbert", status=1).stderr
    assert f"{file} is cut short" in printed and f"Delete {file.resolve() if links else 'it'} and" in printed
    assert not list(tmp_path.glob("out/**/tokenizer.json"))


@pytest.mark.parametrize("index", ["[]", '{"weight_map": [1]}', '{"weight_map": {"a": 1}}', '{"weight_m'])
def test_a_damaged_index_of_shards_is_named(tmp_path, index):
    (tmp_path / "model.safetensors.index.json").write_text(index)
    with pytest.raises(WeightsError, match=r"index\.json is damaged"):
        Source(str(tmp_path)).folder()


@pytest.mark.parametrize("listing", ["added_tokens.json", "tokenizer_config.json"])
def test_a_vocabulary_that_a_fine_tune_extended_is_not_taken_for_a_cut_one(tmp_path, listing):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefghijklmno"]
    added = {f"term{number}": number for number in range(len(words), 30)}
    decoder = {"added_tokens_decoder": {number: {"content": term} for term, number in added.items()}}
    (tmp_path / "config.json").write_text('{"model_type": "bert", "vocab_size": 30}')
    (tmp_path / listing).write_text(json.dumps(added if listing == "added_tokens.json" else decoder))
    (tmp_path / "vocab.txt").write_text("\n".join(words))
    tokenizer = load_tokenizer(Source(str(tmp_path)).folder(weights=False).path)
    assert tokenizer("a term29", add_special_tokens=False)["input_ids"] == [5, 29]
    (tmp_path / "vocab.txt").write_text("\n".join(words[:10]))
    with pytest.raises(WeightsError, match=r"vocab\.txt is cut short"):
        Source(str(tmp_path)).folder(weights=False)


def save_as_before_torch_1_6(content, path):
    torch.save(content, path, _use_new_zipfile_serialization=False)
    return path


def test_an_old_training_checkpoint_is_read_as_torch_reads_it_but_without_its_optimiser(
    tmp_path, monkeypatch
):
    model = torch.nn.Sequential(torch.nn.Linear(7, 5), torch.nn.BatchNorm1d(5), torch.nn.Linear(5, 3).half())
    shared = torch.rand(6, 4)
    state = model.state_dict() | {"part": shared[2:, 1], "turned": shared.T, "none": torch.zeros(0)}
    content = {"epoch": 3, "optimiser": {"state": [torch.rand(9), torch.rand(2, 2)]}, "model": state}
    path = save_as_before_torch_1_6(content, tmp_path / "old.pth")
    expected = torch.load(path, weights_only=True)["model"]
    monkeypatch.setattr(torch, "load", None)
    torch.testing.assert_close(Tensors.read(path, entry="model").by_name, dict(expected), rtol=0, atol=0)
    with spoilt(path, lambda content: content[:-1]), pytest.raises(EOFError):
        read_entry(path, "model")


def test_other_old_checkpoints_are_left_to_torch(tmp_path):
    state = {"weight": torch.nn.Parameter(torch.rand(3, dtype=torch.float64))}
    for content in (state, {"model": state}):
        path = save_as_before_torch_1_6(content, tmp_path / "old.pth")
        assert torch.equal(Tensors.read(path, entry="model").by_name["weight"], state["weight"])


def test_an_old_checkpoint_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    path = save_as_before_torch_1_6({"model_state_dict": {"weight": Trap()}}, tmp_path / "trap.pth")
    with pytest.raises(WeightsError, match="more than tensors"):
        Tensors.read(path, entry="model_state_dict")
    assert not (tmp_path / "ran").exists()


def test_an_old_checkpoint_that_ends_like_a_zip_file_is_read(tmp_path):
    ending = torch.tensor([*b"PK\x05\x06", *bytes(18)], dtype=torch.uint8)
    path = save_as_before_torch_1_6({"weight": ending}, tmp_path / "old.pth")
    assert torch.equal(Tensors.read(path).by_name["weight"], ending)


@pytest.mark.parametrize("model", ["~nobody-at-all/chexbert.pth", "x" * 300])
def test_a_path_that_cannot_be_looked_at_gives_a_message(model):
    with pytest.raises(WeightsError, match=model):
        radscore.chexbert_labels(["Clear."], model=model)
