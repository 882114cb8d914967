"""Where a command keeps the models' answers, and for how long."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from radscore.errors import OptionError
from radscore.inference.runtime import Runtime
from radscore.inference.store import FILE_NAME
from radscore.march import resuming

if TYPE_CHECKING:
    from radscore.march.agents.session import Session

no_journal_option = click.option(
    "--no-journal", is_flag=True, help="Keep no answers on disk. An interrupted run then starts anew."
)


@contextmanager
def journaling(runtime: Runtime, default: Path, no_journal: bool) -> Iterator[Runtime]:
    """The runtime whose cache is the journal. However the block ends, the user learns what stays on disk."""
    runtime = replace(runtime, distributed=False)
    if no_journal:
        if runtime.cache is not None:
            raise OptionError("--cache names the journal's folder, so it cannot go with --no-journal.")
        yield runtime
        return
    folder = Path(runtime.cache).expanduser() if runtime.cache else default
    if runtime.cache:
        resuming.keep(folder)
    try:
        with nullcontext() if runtime.cache else resuming.temporary(folder):
            yield replace(runtime, cache=folder)
    finally:
        if (folder / FILE_NAME).exists():
            shown = click.format_filename(folder)
            click.echo(
                f"The journal {shown} is kept. The same command asks only for what it lacks.", err=True
            )


def close_journal(runtime: Runtime, sessions: Iterable["Session"]) -> None:
    """For when all outputs are written. The journal stays if another run could add to it."""
    if runtime.cache and not any(session.has_failed_requests for session in sessions):
        resuming.discard(Path(runtime.cache))
