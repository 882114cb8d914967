"""Ctrl-C and a scheduler's SIGTERM, held back until training can save: half a step cannot be saved."""

import signal
import threading
from collections.abc import Callable
from functools import partial
from typing import Any


class HeldInterrupts:
    """Holds a signal that Python would handle until `deliver` or the block's end. A second is not held."""

    def __init__(self) -> None:
        self._handlers: dict[int, Any] = {}
        self._held: Callable[[], object] | None = None

    @property
    def is_waiting(self) -> bool:
        return self._held is not None

    def deliver(self) -> None:
        held, self._held = self._held, None
        if held:
            held()

    def __enter__(self) -> "HeldInterrupts":
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if callable(handler := signal.getsignal(number)):
                    self._handlers[number] = handler
                    signal.signal(number, self._hold)
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._restore()
        if kind is None:
            self.deliver()

    def _hold(self, number: int, frame: object) -> None:
        self._held = partial(self._handlers[number], number, frame)
        self._restore()

    def _restore(self) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
