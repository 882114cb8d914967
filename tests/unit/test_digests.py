"""A large file is hashed once on a machine, and a note never outlives the bytes that it describes."""

import hashlib
import os

import pytest

from radscore.inference import digests
from support.damage import flipped, spoilt


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", tmp_path / "assets")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "user")
    monkeypatch.setattr(digests, "NOTED_FROM_BYTES", 1)
    (tmp_path / "weights").write_bytes(b"abc")
    return tmp_path / "weights"


@pytest.fixture
def reads(monkeypatch):
    """How often a new process reads the file, `age` seconds after its last change."""
    hash_file = digests.hash_file

    def count(path, age=60):
        seen = []
        monkeypatch.setattr(digests, "hash_file", lambda path: seen.append(path) or hash_file(path))
        monkeypatch.setattr(digests, "time_ns", lambda: path.stat().st_ctime_ns + age * 10**9)
        digests._digest.cache_clear()
        assert digests.sha256(path) == hashlib.sha256(path.read_bytes()).hexdigest()
        return len(seen)

    return count


def test_only_the_first_process_reads_the_file(file, reads):
    assert [reads(file), reads(file)] == [1, 0]


def test_a_file_that_has_only_just_changed_is_not_noted(file, reads):
    assert [reads(file, age=0), reads(file), reads(file)] == [1, 1, 0]


def test_a_change_that_keeps_the_size_and_date_is_seen(file, reads):
    reads(file)
    before = file.stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_bytes(b"abd")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [reads(file), reads(file)] == [1, 0]


def test_a_half_written_or_damaged_note_is_replaced(file, reads, tmp_path):
    reads(file)
    (note,) = tmp_path.glob("assets/radscore/digests/*")
    for change in (lambda c: b"", lambda c: c[:64], lambda c: flipped(c, 3), lambda c: b"0" + c[1:]):
        with spoilt(note, change):
            assert [reads(file), reads(file)] == [1, 0]


@pytest.mark.parametrize(("blocked", "second"), [(["assets"], 0), (["assets", "user"], 1)])
def test_folders_that_cannot_be_written_cost_only_time(file, reads, tmp_path, blocked, second):
    for name in blocked:
        (tmp_path / name).touch()  # a file in a folder's place stops even root
    assert [reads(file), reads(file)] == [1, second]


def test_each_kind_of_checksum_that_servers_give_is_known(file):
    # From `git hash-object`, sha1sum and sha256sum.
    for checksum in (
        "f2ba8f84ab5c1bce84a7b441cb1959cfc7093b7f",
        "a9993e364706816aba3e25717850c26c9cd0d89d",
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    ):
        assert digests.has_checksum(file, checksum)
        assert not digests.has_checksum(file, checksum[::-1])
