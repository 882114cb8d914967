"""How every command ends when something is wrong."""

import errno
import io
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from radscore.errors import OptionError, RadscoreError

_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


class _Terminated(KeyboardInterrupt):
    """SIGTERM, as a scheduler sends before it kills a job, ends a command as Ctrl-C does."""


class Command(click.Command):
    """Prints failures as messages. docs/command-line.md lists the exit statuses."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.context_settings = {"help_option_names": ["-h", "--help"], "max_content_width": 110}

    def invoke(self, context: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A name that the locale cannot spell must not cost the scores beside it.
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with _interruptible_by_sigterm():
                return super().invoke(context)
        except RadscoreError as error:
            message, status = str(error), 2 if isinstance(error, OptionError) else 1
        except KeyboardInterrupt as error:
            message = f"Interrupted.\n{error}".strip()
            status = 128 + (signal.SIGTERM if isinstance(error, _Terminated) else signal.SIGINT)
        except MemoryError:
            message, status = "Out of memory.", 1
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            message, status = f"Cannot write {error.filename or 'the output'}: {error.strerror}.", 1
        _flush_or_drop_output()
        failure = click.ClickException(message)
        failure.exit_code = status  # type: ignore[misc]
        raise failure


class Group(Command, click.Group):
    pass


@contextmanager
def _interruptible_by_sigterm() -> Iterator[None]:
    def interrupt(*_: Any) -> None:
        raise _Terminated

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _flush_or_drop_output() -> None:
    """Python would try again as it exits, and print that failure its own way."""
    try:
        print(end="", flush=True)
    except OSError:
        with suppress(OSError):
            sys.stdout.close()
