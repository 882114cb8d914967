"""`radscore`: score one system."""

from dataclasses import replace
from typing import Any

import click
from click.core import ParameterSource

from radscore.cli.base import Group
from radscore.cli.job_options import GREEN_FLAG, job_options, request_and_settings
from radscore.cli.outcomes import finish
from radscore.version import __version__
from radscore.workflows.outcome import Outcome
from radscore.workflows.scoring import score_file


@click.command("radscore", cls=Group, invoke_without_command=True, no_args_is_help=True)
@job_options()
@GREEN_FLAG
@click.option("--save-breakdowns", is_flag=True, help="Also save CheXbert's scores for each condition.")
@click.option("--per-report", is_flag=True, help="With --json, add each report's values.")
@click.option("--wandb-project", metavar="NAME", help="Log the numbers to this Weights & Biases project.")
@click.option("--wandb-name", metavar="NAME", help="The name of that run.")
@click.version_option(__version__)
def main(
    as_json: bool,
    compute_green: bool,
    save_breakdowns: bool,
    per_report: bool,
    wandb_project: str | None,
    wandb_name: str | None,
    **flags: Any,
) -> None:
    """Score generated radiology reports against radiologists' reports."""
    context = click.get_current_context()
    if context.invoked_subcommand:
        _refuse_flags_before_subcommand(context)
        return
    request, settings = request_and_settings(saves=save_breakdowns, **flags)
    if per_report and (not as_json or request.skip_existing):
        raise click.UsageError("--per-report needs --json, and its values are not saved for --skip-existing.")
    outcome = score_file(
        replace(request, wandb_project=wandb_project, wandb_name=wandb_name),
        settings.pop("scorers") or None,
        save_breakdowns=save_breakdowns,
        compute_green=compute_green,
        **settings,
    )
    finish(outcome, as_json=as_json, output=_with_reports(outcome) if per_report else None)


def _refuse_flags_before_subcommand(context: click.Context) -> None:
    given = [
        flag.opts[0]
        for flag in context.command.params
        if context.get_parameter_source(flag.name or "") is ParameterSource.COMMANDLINE
    ]
    if given:
        command = context.invoked_subcommand
        raise click.UsageError(f"{', '.join(given)} cannot come before `{command}`. Put its flags after it.")


def _with_reports(outcome: Outcome) -> dict[str, Any]:
    output, ids = outcome.to_dict(), outcome.job.table.ids
    per_report = outcome.result.to_dict(per_report=True)["scores"]
    for name, entry in output["scores"].items():
        entry["per_report"] = per_report[name]["per_report"]
    extras = {"details": outcome.result.details(), "ids": ids}
    return output | {part: content for part, content in extras.items() if content}
