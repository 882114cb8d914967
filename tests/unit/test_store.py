"""The annotation store: what it saves, what it survives, and its format."""

import random
import re
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import radscore
from radscore.annotators.chexbert import Chexbert
from radscore.annotators.radgraph import Radgraph
from radscore.inference.store import FILE_NAME, Store
from standins.chexbert import write_chexbert
from standins.samples import sample_reports
from support.commands import calls
from support.damage import bound_by_permissions, files_limited_to, flipped

PREDICTIONS, REFERENCES = sample_reports(12, seed=1), sample_reports(12, seed=2)
TEXTS = len({*PREDICTIONS, *REFERENCES})


def scored(cache, **settings):
    """CheXbert's scores as a new process would get them, and how many texts the model read."""
    with calls(Chexbert, "annotate") as batches:
        scores = radscore.score(PREDICTIONS, REFERENCES, scorers="CheXbert", cache=cache, **settings).scores
    return scores, sum(map(len, batches))


def execute(folder, script):
    with closing(sqlite3.connect(folder / FILE_NAME)) as connection:
        connection.executescript(script)


@pytest.fixture(scope="module")
def right(standins):
    return scored(None)[0]


def test_a_second_run_needs_no_model(tmp_path, right):
    assert scored(tmp_path / "new") == (right, TEXTS)
    assert scored(tmp_path / "new") == (right, 0)
    assert (tmp_path / "new" / FILE_NAME).stat().st_mode & 0o077 == 0


def test_other_weights_or_settings_are_never_given_these_annotations(tmp_path, standins, right):
    options = {"CheXbert": {"model": write_chexbert(tmp_path / "chexbert.pth", standins)}}
    assert scored(tmp_path, options=options) == (right, TEXTS)
    write_chexbert(tmp_path / "chexbert.pth", standins, seed=1)
    changed, work = scored(tmp_path, options=options)
    assert changed != right and work == TEXTS
    assert scored(tmp_path, options=options, truncate=True) == (changed, TEXTS)
    assert scored(tmp_path, options=options) == (changed, 0)


def test_no_word_of_a_report_is_stored(tmp_path, standins):
    reports = [f"Zebrafish {report}" for report in PREDICTIONS]
    graphs = radscore.radgraph_annotations(reports, cache=tmp_path)
    radscore.chexbert_labels(reports, cache=tmp_path)
    assert any(graph["entities"] for graph in graphs)
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir()).lower()
    words = set(re.findall(r"[a-z]{6,}", " ".join(reports).lower())) - {"suggestive", "located"}
    assert [word for word in words if word.encode() in stored] == []
    with calls(Radgraph, "annotate") as parsed:
        assert radscore.radgraph_annotations(reports, cache=tmp_path) == graphs
    assert parsed == []


@pytest.mark.parametrize(
    "change",
    [
        "payload = zeroblob(length(payload))",
        "payload = 'text'",
        "(payload, checksum) = (SELECT payload, checksum FROM annotations WHERE rowid = 2)",
    ],
)
def test_a_damaged_entry_is_made_again(tmp_path, right, change):
    scored(tmp_path)
    execute(tmp_path, f"UPDATE annotations SET {change} WHERE rowid = 1")
    assert scored(tmp_path) == (right, 1)
    assert scored(tmp_path) == (right, 0)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:6000])


def overwritten(path):
    path.write_bytes(b"x" * 5000)


def scrambled_after_its_first_page(path):
    path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"\xff"))


def newer(path):
    execute(path.parent, "PRAGMA user_version = 2")


def foreign_with_our_number(path):
    foreign(path)
    execute(path.parent, "PRAGMA user_version = 1")


def foreign(path):
    path.unlink()
    execute(path.parent, "CREATE TABLE annotations (image, box)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (cut_short, "Move it away"),
        (overwritten, "Move it away"),
        (scrambled_after_its_first_page, "Move it away"),
        (newer, "has format 2. Upgrade radscore"),
        (foreign, "another program's database"),
        (foreign_with_our_number, "another program's database"),
    ],
)
def test_an_unusable_file_is_left_alone_and_costs_no_score(tmp_path, right, spoil, message, caplog):
    scored(tmp_path)
    spoil(tmp_path / FILE_NAME)
    before = (tmp_path / FILE_NAME).read_bytes()
    assert scored(tmp_path) == (right, TEXTS)
    assert len(caplog.messages) == 1 and message in caplog.text
    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_no_flipped_byte_gives_a_wrong_entry_an_error_or_a_quotation(tmp_path, caplog):
    entries = {bytes([number]) * 32: b"Zebrafish %d" % number * 20 for number in range(20)}
    Store(tmp_path).put("model", entries)
    whole = (tmp_path / FILE_NAME).read_bytes()
    used = [place for place, byte in enumerate(whole) if byte and place >= 110]
    schema = [place for place in used if place < 4096]
    outcomes = set()
    for place in [*range(110), *schema[::4], *random.Random(0).sample(used, 150)]:
        (tmp_path / FILE_NAME).write_bytes(flipped(whole, place))
        found = Store(tmp_path).get("model", entries)
        assert found.items() <= entries.items(), place
        outcomes.add(len(found))
    assert {0, 19, 20} <= outcomes and "Zebrafish" not in caplog.text


def test_a_checksum_that_turned_into_text_is_not_quoted(tmp_path, caplog):
    Store(tmp_path).put("model", {b"a": b"Zebrafish\xff", b"b": b"1"})
    execute(tmp_path, "UPDATE annotations SET checksum = CAST(payload AS TEXT) WHERE rowid = 1")
    assert (Store(tmp_path).get("model", [b"a", b"b"]), caplog.text) == ({b"b": b"1"}, "")


def test_ten_times_the_entries_cost_no_more_steps_each(tmp_path, monkeypatch):
    steps, connect = [], sqlite3.connect

    def counting(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_progress_handler(lambda: steps.append(1), 10)
        return connection

    def work(entries):
        steps.clear()
        store, keys = Store(tmp_path / str(entries)), [b"%d" % number for number in range(entries)]
        for start in range(0, entries, 100):
            store.put_if_possible("model", dict.fromkeys(keys[start : start + 100], b"1"))
            assert len(store.get("model", keys[start : start + 200])) == 100
        return len(steps)

    monkeypatch.setattr(sqlite3, "connect", counting)
    assert 0 < work(2000) <= 12 * work(200)


@pytest.mark.parametrize(
    ("total", "free", "saved"), [(1e12, 2e8, 0), (1e12, 3e8, 1), (1e6, 2e5, 1), (0, 0, 1)]
)
def test_room_is_left_for_the_results(tmp_path, monkeypatch, caplog, total, free, saved):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: (total, total - free, free))
    Store(tmp_path).put_if_possible("model", {b"new": b"1"})
    assert len(Store(tmp_path).get("model", [b"new"])) == saved
    assert ("its disk is nearly full" in caplog.text) == (not saved)


@pytest.mark.parametrize("filled", [True, False])
def test_a_read_only_folder_is_read_and_not_written(filled, caplog):
    with tempfile.TemporaryDirectory() as folder:
        if filled:
            Store(folder).put("model", {b"old": b"1"})
            Path(folder, FILE_NAME).chmod(0o444)
        Path(folder).chmod(0o555)
        with bound_by_permissions():
            store = Store(folder)
            for _ in range(2):
                assert store.get("model", [b"old", b"new"]) == ({b"old": b"1"} if filled else {})
                store.put_if_possible("model", {b"new": b"2"})
    assert len(caplog.messages) == 1 and "The run goes on" in caplog.text


@pytest.mark.parametrize("filled", [True, False])
def test_a_full_disk_costs_no_score_and_no_earlier_entry(tmp_path, right, filled, caplog):
    known = PREDICTIONS[:2] * filled
    radscore.chexbert_labels(known, cache=tmp_path)
    room = (tmp_path / FILE_NAME).stat().st_size if filled else 1000
    with files_limited_to(room):
        found = scored(tmp_path)
    assert found == scored(tmp_path) == (right, TEXTS - len(known))
    assert len(caplog.messages) == 1 and "The run goes on" in caplog.text


def test_a_folder_removed_during_a_run_is_made_again(tmp_path):
    store = Store(tmp_path / "cache")
    store.put("model", {b"old": b"1"})
    shutil.rmtree(tmp_path / "cache")
    store.put("model", {b"new": b"2"})
    assert store.get("model", [b"old", b"new"]) == {b"new": b"2"}
