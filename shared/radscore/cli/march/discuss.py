"""`radscore march discuss`: from drafts and their retrieved cases to final reports."""

import json
from pathlib import Path

import click

from radscore.cli.base import Command
from radscore.cli.march.counts import print_counts
from radscore.cli.march.journal import close_journal, journaling, no_journal_option
from radscore.cli.march.panel_options import panel_options
from radscore.cli.march.paths import FILE, FOLDER, PATH
from radscore.cli.options import runtime_options
from radscore.errors import ModelError, OptionError
from radscore.files.writing import check_writable
from radscore.inference.runtime import Runtime
from radscore.march import resuming
from radscore.march.agents.panel import Panel
from radscore.march.studies import read_studies


@click.command("discuss", cls=Command, no_args_is_help=True)
@click.argument("studies", type=PATH)
@click.option("--output", required=True, type=FILE, help="A .jsonl file of reports.")
@click.option("--transcripts", type=FOLDER, help="Write each study's discussion into this folder.")
@no_journal_option
@click.option("--json", "print_json", is_flag=True, help="Print the counts as one JSON object.")
@panel_options()
@runtime_options
def discuss(
    studies: Path,
    output: Path,
    transcripts: Path | None,
    no_journal: bool,
    print_json: bool,
    panel: Panel,
    runtime: Runtime,
) -> None:
    """Let Fellows revise each draft and agree with the Attending on a report.

    STUDIES is the file that `retrieve` wrote. The same command resumes an interrupted run: the models'
    answers stay in OUTPUT.journal until the run has succeeded, or in --cache for good.
    """
    from radscore.march.agents.calls import Journal
    from radscore.march.agents.session import convene

    loaded = read_studies(studies)
    if output.suffix.lower() != ".jsonl":
        raise OptionError("The reports are written as JSON Lines, so --output must end in .jsonl.")
    check_writable(output, [studies])
    if transcripts:
        check_writable(transcripts, folder=True)
    with journaling(runtime, resuming.beside(output), no_journal) as asking:
        session = convene(loaded, panel, Journal(asking))
        session.write(output)
        if transcripts:
            session.write_transcripts(transcripts)
        if print_json:
            click.echo(json.dumps(session.to_dict()))
        else:
            print_counts({"MARCH": session})
        for path in filter(None, (output, transcripts)):
            click.echo(f"Wrote {click.format_filename(path)}", err=True)
        if session.outcomes["failed"] == len(loaded):
            raise ModelError("Every study failed, so the output holds only the Resident's drafts.")
        close_journal(asking, [session])
