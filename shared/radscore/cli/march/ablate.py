"""`radscore march ablate`: the paper's variants in one table."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from radscore.cli.base import Command
from radscore.cli.comparison_tables import print_comparison
from radscore.cli.march.counts import print_counts
from radscore.cli.march.journal import close_journal, journaling, no_journal_option
from radscore.cli.march.panel_options import panel_options
from radscore.cli.march.paths import FOLDER, PATH
from radscore.cli.options import plan_options, runtime_options
from radscore.errors import OptionError
from radscore.files.writing import check_writable
from radscore.inference.chat import ChatModel, ServedModel
from radscore.inference.runtime import Runtime
from radscore.march.agents.panel import Panel, chat_model
from radscore.march.studies import read_studies
from radscore.pipeline.plan import Plan

if TYPE_CHECKING:
    from radscore.march.ablation import Ablation


@click.command("ablate", cls=Command, no_args_is_help=True)
@click.argument("studies", type=PATH)
@click.option("--output", required=True, type=FOLDER, help="A folder for the reports, table and plot.")
@click.option("--fellow-counts", default="", metavar="1,5,10", help="Other numbers of Fellows to try.")
@click.option(
    "--fellow-model",
    "fellow_models",
    multiple=True,
    metavar="NAME",
    help="Another model to try for the Fellows, on their server if they have one. Repeatable.",
)
@no_journal_option
@click.option("--json", "print_json", is_flag=True, help="Print one JSON object instead of the tables.")
@panel_options()
@plan_options
@runtime_options
def ablate(
    studies: Path,
    output: Path,
    fellow_counts: str,
    fellow_models: Sequence[str],
    no_journal: bool,
    print_json: bool,
    panel: Panel,
    plan: Plan,
    runtime: Runtime,
) -> None:
    """Compare the Resident alone, a single round with one or all Fellows, and the full system.

    It scores under the protocol march unless you name another. Variants share the models' answers, which
    stay in OUTPUT/journal until the run has succeeded, or in --cache for good.
    """
    from radscore.march.ablation import compare_variants, run_variants, variants, write_sessions

    models = {name: _in_place_of(panel.fellow, name) for name in fellow_models}
    panels = variants(panel, _counts(fellow_counts), models)
    loaded = read_studies(studies)
    check_writable(output, folder=True)
    with journaling(runtime, output / "journal", no_journal) as asking:
        sessions = run_variants(loaded, panels, asking)
        write_sessions(sessions, output)  # Scoring takes a while, and may be interrupted.
        finish(compare_variants(sessions, plan, replace(runtime, distributed=False)), output, print_json)
        close_journal(asking, sessions.values())


for parameter in ablate.params:
    if parameter.name == "plan_protocol":
        parameter.default = "march"


def finish(ablation: "Ablation", folder: Path, print_json: bool, **extra: object) -> None:
    """Files come first, so that a closed pipe cannot lose them, and a missing scorer fails the run last."""
    paths = ablation.write(folder)
    if print_json:
        counts = {name: session.to_dict() for name, session in ablation.sessions.items()}
        click.echo(json.dumps({**ablation.comparison.to_dict(), "variants": counts, **extra}))
    else:
        print_counts(ablation.sessions)
        if ablation.comparison.metrics:
            print_comparison(ablation.comparison)
    click.echo("\n".join(f"Wrote {click.format_filename(path)}" for path in paths), err=True)
    ablation.comparison.require_complete()


def _counts(text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",") if part.strip()]
    except ValueError:
        raise OptionError(f"--fellow-counts takes numbers such as 1,5,10, not {text!r}.") from None


def _in_place_of(model: ChatModel, name: str) -> ChatModel:
    return replace(model, model=name) if isinstance(model, ServedModel) else chat_model(name)
