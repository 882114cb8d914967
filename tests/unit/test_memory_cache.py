"""What stays in memory when not everything fits."""

import hashlib
import tracemalloc

import pytest

from radscore.inference import memory_cache
from radscore.inference.memory_cache import MemoryCache, clear_cache

ROOM = 1 << 23
PAYLOAD = bytes(80_000)
FITS = 100


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(memory_cache, "REFERENCE_BYTES", ROOM)
    clear_cache()
    yield
    clear_cache()


def key(number):
    return hashlib.sha256(b"%d" % number).digest()


def evaluation(numbers, chunk=16):
    """Asks and saves as a run does. Gives the number of hits."""
    cache, hits = MemoryCache("kind", "model"), 0
    for start in range(0, len(numbers), chunk):
        keys = list(map(key, numbers[start : start + chunk]))
        found = cache.get(keys)
        cache.put(found, references=True)
        cache.put({each: PAYLOAD for each in keys if each not in found}, references=True)
        hits += len(found)
    return hits


@pytest.mark.parametrize("chunk", [1, 16, 1000])
@pytest.mark.parametrize("references", [60, 101, 130, 500])
def test_a_set_that_does_not_fit_keeps_the_part_that_does(references, chunk):
    hits = [evaluation(range(references), chunk) for _ in range(5)]
    assert hits == [0, *[min(references, FITS)] * 4]


def test_a_new_set_takes_the_room_at_once_and_an_old_one_wins_it_back():
    old, new = range(100), range(1000, 1100)
    assert [evaluation(each) for each in (old, old, new, new, old, old, old)] == [0, 100, 0, 100, 0, 0, 100]


@pytest.mark.parametrize("size", [0, 3000])
def test_a_long_run_of_small_calls_stays_within_the_limit_in_real_bytes(size, monkeypatch):
    monkeypatch.setattr(memory_cache, "REFERENCE_BYTES", 1 << 20)
    tracemalloc.start()
    try:
        for number in range(12_000):
            identity = "|".join(["kind", "model:" + "x" * 300])
            MemoryCache("kind", identity).put({key(number): bytes(size)}, references=True)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert 1 << 19 < peak < 1 << 20
