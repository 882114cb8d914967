"""Delivering one result to several files and the terminal, where any of them may fail."""

from collections.abc import Callable, Sequence
from pathlib import Path

import click

from radscore.errors import RadscoreError, StorageError


def write_and_print(paths: Sequence[Path], write: Callable[[Path], None], show: Callable[[], None]) -> None:
    """Files come first, so that a closed pipe cannot lose them. No failure hides or prevents another step."""
    written, failures = [], []
    try:
        for path in paths:
            try:
                write(path)
            except RadscoreError as error:
                failures.append(str(error))
            else:
                written.append(path)
    finally:
        try:
            show()
            for path in written:
                click.echo(f"Wrote {click.format_filename(path)}", err=True)
        finally:
            if failures:
                raise StorageError("\n".join(failures))
