"""Archives that are damaged or unsafe, and unpacked folders that go bad."""

import gzip
import io
import random
import tarfile
import tempfile

import pytest

from radscore.errors import WeightsError
from radscore.inference import archives
from radscore.inference.archives import unpacked
from radscore.inference.checkpoints import Checkpoint
from support.damage import files_limited_to, flipped

WEIGHTS = random.Random(0).randbytes(50_000)


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", tmp_path / "assets")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def member(name, **fields):
    info = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return info


def packed(*others, mode="w:gz"):
    with io.BytesIO() as buffer:
        with tarfile.open(fileobj=buffer, mode=mode) as tar:
            tar.addfile(member("./model/weights.th", size=len(WEIGHTS)), io.BytesIO(WEIGHTS))
            for other in others:
                tar.addfile(other, io.BytesIO(bytes(other.size)))
        return buffer.getvalue()


def saved(folder, content):
    (folder / "model.tar.gz").write_bytes(content)
    return Checkpoint.of_file(folder / "model.tar.gz")


def written(folder):
    return [path for path in folder.rglob("*") if path.name == "weights.th" or path.is_symlink()]


REFUSED = {
    "a flipped byte": (lambda: flipped(packed()), "damaged"),
    "a flipped byte in xz": (lambda: flipped(packed(mode="w:xz")), "damaged"),
    "no end": (lambda: packed()[:-4], "cut short"),
    "an absolute link": (lambda: packed(member("a", type=tarfile.SYMTYPE, linkname="/a")), "link outside"),
    "a link upwards": (
        lambda: packed(member("a/b", type=tarfile.SYMTYPE, linkname="../../c")),
        "link outside",
    ),
    "a hard link": (lambda: packed(member("a/b", type=tarfile.LNKTYPE, linkname="../c")), "link outside"),
    "zeros": (lambda: packed(member("zeros", size=17 << 20)), "larger than any model"),
    "many files": (lambda: packed(*[member("a")] * 1000), "larger than any model"),
    "deep folders": (lambda: packed(member("a/" * 1500 + "b")), "larger than any model"),
    "an endless name": (lambda: packed(member("a" * 100_000)), "damaged"),
    "an endless tail": (lambda: gzip.compress(packed(mode="w") + bytes(17 << 20), 1), "damaged"),
    "a header for each header": (
        lambda: member("x", type=tarfile.GNUTYPE_LONGNAME).tobuf(tarfile.GNU_FORMAT) * 2000,
        "damaged",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_archive_is_refused_by_name_and_leaves_nothing(tmp_path, case):
    content, message = REFUSED[case]
    archive = saved(tmp_path, content())
    with files_limited_to(1 << 20), pytest.raises(WeightsError, match=rf"model\.tar\.gz .*{message}"):
        unpacked(archive)
    assert written(tmp_path) == []


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:bz2", "w:xz"])
def test_any_compression_opens_and_a_link_within_is_left_out(tmp_path, mode):
    link = member("a/best.th", type=tarfile.SYMTYPE, linkname="../model/weights.th")
    folder = unpacked(saved(tmp_path, packed(link, mode=mode)))
    assert [path.read_bytes() for path in written(folder)] == [WEIGHTS]


@pytest.mark.parametrize(
    "spoil", [lambda file: file.write_bytes(flipped(WEIGHTS)), lambda file: file.unlink()]
)
def test_a_damaged_folder_is_unpacked_again(tmp_path, spoil):
    archive = saved(tmp_path, packed())
    file = unpacked(archive) / "model/weights.th"
    spoil(file)
    assert unpacked(archive) == file.parents[1]
    assert file.read_bytes() == WEIGHTS


def test_a_folder_is_not_unpacked_again_even_if_it_has_no_listing(tmp_path, monkeypatch):
    archive = saved(tmp_path, packed())
    folder = unpacked(archive)
    monkeypatch.setattr(archives, "_extract", None)
    (folder / ".DS_Store").touch()
    assert unpacked(archive) == folder
    folder.with_suffix(".json").unlink()
    assert unpacked(archive) == folder


def test_a_full_disk_gives_a_message_and_keeps_no_part(tmp_path):
    archive = saved(tmp_path, packed())
    with files_limited_to(10_000), pytest.raises(WeightsError, match=r"unpack .*model\.tar\.gz.*has room"):
        unpacked(archive)
    assert written(tmp_path) == []
    assert (unpacked(archive) / "model/weights.th").read_bytes() == WEIGHTS
