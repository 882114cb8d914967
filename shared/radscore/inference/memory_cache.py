"""Encoded annotations kept in memory between runs, within fixed limits."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from itertools import count

from radscore.inference.models import release_in_forks

# For each kind of annotation, so that bulky kinds cannot push out small ones. References have their own room
# because they come back at every evaluation, while predictions seldom do.
REFERENCE_BYTES = 1 << 30
OTHER_BYTES = 1 << 27
_BYTES_AN_ENTRY = 500  # the key and the pool's own records
_SHARE_FOR_ABSENT = 1 / 32

_Key = tuple[str, bytes]


class _Pool:
    """Least recently used first out, except that an entry which returns may not push out a later one.

    Without the exception, each pass over a set that does not fit would drop every entry just before its turn.
    With it, the part that fits stays and the rest passes by.
    """

    def __init__(self, capacity: int) -> None:
        self._max_absent = int(capacity * _SHARE_FOR_ABSENT) // _BYTES_AN_ENTRY
        self._capacity = self._free = capacity - self._max_absent * _BYTES_AN_ENTRY
        self._clock = count()
        # Each with the time of its last use, oldest first.
        self._held: OrderedDict[_Key, tuple[bytes, int]] = OrderedDict()
        self._absent: OrderedDict[_Key, int] = OrderedDict()

    def get(self, key: _Key) -> bytes | None:
        if key not in self._held:
            return None
        payload, _ = self._held[key]
        self._held[key] = payload, next(self._clock)
        self._held.move_to_end(key)
        return payload

    def put(self, key: _Key, payload: bytes) -> None:
        if self.get(key) is not None or _size(payload) > self._capacity:
            return
        now = next(self._clock)
        last_use = self._absent.pop(key, now)
        while _size(payload) > self._free:
            oldest, (its_payload, its_last_use) = next(iter(self._held.items()))
            if its_last_use > last_use:
                self._note_absent(key, now)
                return
            del self._held[oldest]
            self._free += _size(its_payload)
            self._note_absent(oldest, its_last_use)
        self._held[key] = payload, now
        self._free -= _size(payload)

    def _note_absent(self, key: _Key, last_use: int) -> None:
        self._absent[key] = last_use
        if len(self._absent) > self._max_absent:
            self._absent.popitem(last=False)


_lock = threading.Lock()
release_in_forks(_lock)
_pools: dict[str, tuple[_Pool, _Pool]] = {}


class MemoryCache:
    """The entries of one annotator, keyed by text hash."""

    def __init__(self, kind: str, identity: str) -> None:
        self._identity = sys.intern(identity)  # or the entries of each run would hold a copy of their own
        with _lock:
            if kind not in _pools:
                _pools[kind] = (_Pool(REFERENCE_BYTES), _Pool(OTHER_BYTES))
            self._references, self._others = _pools[kind]

    def get(self, hashes: Iterable[bytes]) -> dict[bytes, bytes]:
        with _lock:
            return {
                text_hash: payload
                for text_hash in hashes
                for pool in (self._others, self._references)
                if (payload := pool.get((self._identity, text_hash))) is not None
            }

    def put(self, payloads: Mapping[bytes, bytes], *, references: bool) -> None:
        pool = self._references if references else self._others
        with _lock:
            for text_hash, payload in payloads.items():
                pool.put((self._identity, text_hash), payload)


def clear_cache() -> None:
    """Forget every annotation held in memory. Models stay loaded."""
    with _lock:
        _pools.clear()


def _size(payload: bytes) -> int:
    return len(payload) + _BYTES_AN_ENTRY
