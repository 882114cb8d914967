"""Progress bars that appear only for long work, and only for someone who is watching."""

import sys
from contextlib import nullcontext
from typing import Any

_SECONDS_BEFORE_SHOWING = 1.5


class _Unseen:
    """Even a disabled tqdm takes as long to make as a pair takes to score."""

    def update(self, done: int = 1) -> None:
        pass

    def clear(self) -> None:
        pass


def progress_bar(description: str, total: int | None, *, unit: str, enabled: bool) -> Any:
    """A context manager that gives an object with tqdm's `update` and `clear`."""
    if not enabled or not ("ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())):
        return nullcontext(_Unseen())
    from tqdm import tqdm

    return tqdm(desc=description, total=total, unit=f" {unit}", leave=False, delay=_SECONDS_BEFORE_SHOWING)
