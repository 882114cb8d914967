"""Caches as other tools leave them, and a Hub whose `main` moves."""

import json
from pathlib import Path

import pytest
from huggingface_hub import constants
from safetensors.numpy import save

from radscore.errors import WeightsError
from radscore.inference import digests
from radscore.inference.hub import Published, Repository
from radscore.inference.sources import Source
from radscore.inference.store import Store
from radscore.offline.download import download
from radscore.pipeline.plan import make_plan

OLD, NEW = "a" * 40, "b" * 40
MODEL = ("config.json", "tokenizer_config.json", "vocab.txt", "model.safetensors")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path / "hub"


@pytest.fixture
def remote(monkeypatch):
    """Files by commit, where `main` is NEW. It fills a cache as the Hub client does, and lists requests."""
    commits = {OLD: set(), NEW: set(), "asked": []}

    def fetch(repository, cache, filename, revision):
        commits["asked"].append(filename)
        commit = NEW if revision == "main" else revision
        if filename not in commits[commit]:
            return None
        return put(cache, repository.name, [filename], commit, main=revision == "main") / filename

    def look_up(repository, filename, revision):
        commits["asked"].append(filename)
        return Published("", 0) if filename in commits[revision] else None

    monkeypatch.setattr(Repository, "download", fetch)
    monkeypatch.setattr(Repository, "look_up", look_up)
    return commits


def content(file, commit):
    return save({}, {"at": commit}) if file.endswith(".safetensors") else json.dumps({file: commit}).encode()


def put(cache, name, files, commit=OLD, *, main=True):
    root = cache / f"models--{name.replace('/', '--')}"
    for folder in (root / "refs", root / "snapshots" / commit):
        folder.mkdir(parents=True, exist_ok=True)
    if main:
        (root / "refs/main").write_text(commit)
    for file in files:
        (root / "snapshots" / commit / file).write_bytes(content(file, commit))
    return root / "snapshots" / commit


@pytest.mark.parametrize(
    ("cached", "asked"),
    [
        ("Org/GREEN-RadLlama2", "Org/GREEN-radllama2"),
        ("google-bert/bert-base-uncased", "bert-base-uncased"),
        ("bert-base-uncased", "google-bert/bert-base-uncased"),
    ],
)
def test_another_spelling_of_the_same_repository_is_found(cache, cached, asked):
    folder = put(cache, cached, MODEL)
    assert Source(asked).folder().path == folder
    assert Source(asked).folder().label == asked.rpartition("/")[2]


def test_another_owners_model_of_the_same_name_is_not(cache):
    put(cache, "bert-base-uncased", MODEL)
    with pytest.raises(WeightsError, match="HF_HUB_OFFLINE is set"):
        Source("somebody/bert-base-uncased").folder()


@pytest.mark.parametrize(
    "files", [("config.json", "vocab.txt"), ("config.json", "tokenizer_config.json", "vocab.json")]
)
def test_part_of_a_tokenizer_is_never_used(cache, files):
    put(cache, "org/model", files)
    with pytest.raises(WeightsError, match="Cannot get the config and tokenizer from org/model"):
        Source("org/model").folder(weights=False)


def test_a_partial_model_is_completed_from_its_own_commit(cache, remote):
    remote[OLD] = remote[NEW] = set(MODEL)
    folder = put(cache, "org/model", ["config.json", "vocab.txt"])
    assert Source("org/model").folder().path == folder
    assert sorted(file.name for file in folder.iterdir()) == sorted(MODEL)


def test_a_model_that_has_no_tokenizer_settings_is_asked_for_once(cache, remote):
    remote[NEW] = set(MODEL) - {"tokenizer_config.json"}
    first = Source("org/model").folder()
    remote["asked"].clear()
    assert (Source("org/model").folder(), remote["asked"]) == (first, [])


def test_a_second_file_does_not_hide_the_first_after_main_has_moved(cache, remote):
    remote[OLD] = remote[NEW] = {"first.pth", "second.pth"}
    folder = put(cache, "org/files", ["first.pth"])
    assert Source("org/files").file("second.pth").path.parent == folder
    assert Source("org/files").file("first.pth").path.parent == folder
    assert remote["asked"] == ["second.pth"]


def test_a_file_newer_than_the_cache_comes_from_main(cache, remote):
    remote[NEW] = {"late.pth"}
    put(cache, "org/files", ["first.pth"])
    assert Source("org/files").file("late.pth").path.read_bytes() == content("late.pth", NEW)


def test_files_that_are_never_read_may_arrive_without_emptying_the_cache(cache, tmp_path):
    def key():
        return f"kind|encoder:{Source('org/model').folder(weights=False)}|dtype:float32"

    store, saved = Store(tmp_path), {}
    put(cache, "org/model", ["config.json", "tokenizer_config.json"])
    for file in ("tokenizer.json", "vocab.txt", "generation_config.json"):
        put(cache, "org/model", [file])
        store.put(key(), {file.encode(): b"1"})
        saved[file.encode()] = b"1"
        assert store.get(key(), saved) == saved
    put(cache, "org/model", ["added_tokens.json"])
    assert store.get(key(), saved) == {}


def test_a_blob_in_the_store_that_repositories_share_is_known_by_its_first_name(cache):
    file = put(cache, "org/files", ["model.pth"]) / "model.pth"
    digest, shared = digests.sha256(file), cache / "blobs/ee" / ("e" * 64)
    for folder in (shared.parent, file.parents[2] / "blobs"):
        folder.mkdir(parents=True)
    file.rename(shared)
    (file.parents[2] / "blobs" / digest).symlink_to(f"../../blobs/ee/{shared.name}")
    file.symlink_to(f"../../blobs/{digest}")
    assert Source("org/files").file("model.pth").fingerprint == digest
    shared.write_bytes(b"other")
    with pytest.raises(WeightsError, match=f"Delete {shared} and fetch"):
        Source("org/files").file("model.pth")


@pytest.mark.parametrize("reference", [b"\0" * 40, b"\xff\xfe", b"../.."])
def test_a_damaged_name_of_the_commit_is_named(cache, reference):
    (put(cache, "org/model", MODEL).parents[1] / "refs/main").write_bytes(reference)
    with pytest.raises(WeightsError, match="refs/main is damaged"):
        Source("org/model").folder()


def test_download_takes_a_partial_models_files_from_the_users_cache(cache, remote, tmp_path):
    remote[OLD] = remote[NEW] = set(MODEL)
    put(cache, "distilbert-base-uncased", ["config.json", "model.safetensors"])
    done = download(make_plan("BERTScore"), tmp_path / "out")
    folder = done.needs["BERTScore"].checkpoints["model"].path
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == {n: content(n, OLD) for n in MODEL}
    assert not {"config.json", "model.safetensors"} & set(remote["asked"])


def test_download_keeps_shards_with_their_index_and_each_revision_apart(cache, tmp_path):
    pinned = put(cache, "distilbert-base-uncased", [*MODEL[:3], "1.safetensors", "2.safetensors"], main=False)
    (pinned / "model.safetensors.index.json").write_text(
        '{"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}'
    )
    latest = put(cache, "distilbert-base-uncased", MODEL, NEW)
    for revision, original in ((OLD, pinned), (None, latest)):
        plan = make_plan("BERTScore", options={"BERTScore": {"revision": revision}})
        copy = download(plan, tmp_path / "out").needs["BERTScore"].checkpoints["model"]
        assert copy.path.is_relative_to(tmp_path / "out")
        assert str(copy) == str(Source("distilbert-base-uncased", revision).folder())
        assert {f.name for f in copy.path.iterdir()} == {f.name for f in Path(original).iterdir()}
