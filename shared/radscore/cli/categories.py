"""`radscore-weighted`, `radscore-chexbert-class` and `radscore-label-f1`."""

from typing import Any

import click

from radscore.cli.base import Command
from radscore.cli.job_options import GREEN_FLAG, job_options, request_and_settings
from radscore.cli.outcomes import finish
from radscore.pipeline.scoring import configure_with_intervals
from radscore.scorers import registry
from radscore.scorers.chexbert import ChexbertF1
from radscore.scorers.label_f1 import LabelF1
from radscore.version import __version__
from radscore.workflows import jobs
from radscore.workflows.running import carry_out
from radscore.workflows.scoring import configure_job


@click.command("radscore-weighted", cls=Command, no_args_is_help=True)
@job_options()
@GREEN_FLAG
@click.version_option(__version__)
def weighted(as_json: bool, compute_green: bool, **flags: Any) -> None:
    """Score each target_category on its own, and average the categories by their sizes."""
    request, settings = request_and_settings(saves=True, **flags)
    plan, runtime = configure_job(settings.pop("scorers") or None, compute_green=compute_green, **settings)
    finish(carry_out(jobs.by_category(request, plan), runtime), as_json=as_json)


@click.command("radscore-chexbert-class", cls=Command, no_args_is_help=True)
@job_options(without=["scorers"])
@click.version_option(__version__)
def chexbert_class(as_json: bool, **flags: Any) -> None:
    """Give each condition's CheXbert F1 over the rows whose target_category names it."""
    request, settings = request_and_settings(saves=True, **flags)
    plan, runtime = configure_with_intervals(ChexbertF1.spec.module, settings)
    finish(carry_out(jobs.by_target(request, plan), runtime), as_json=as_json)


@click.command("radscore-label-f1", cls=Command, no_args_is_help=True)
@job_options(without=["scorers", "protocol"])
@click.option(
    "--uncertain-mode",
    type=click.Choice(list(jobs.UNCERTAIN_MODES)),
    default="rrg",
    help="Count an uncertain finding as negative (rrg, the default) or as positive (rrg+).",
)
@click.version_option(__version__)
def label_f1(as_json: bool, uncertain_mode: str, **flags: Any) -> None:
    """Score the findings that CheXbert reads in each prediction against the row's label vector."""
    request, settings = request_and_settings(saves=True, **flags)
    # CheXbert's options are this metric's.
    options: dict[str, dict[str, str]] = {}
    for name, given in settings["options"].items():
        owner = LabelF1.spec.module if issubclass(registry.lookup(name)[0], ChexbertF1) else name
        options.setdefault(owner, {}).update(given)
    plan, runtime = configure_with_intervals(LabelF1.spec.module, settings | {"options": options})
    job = jobs.against_labels(request, plan, uncertain_mode=uncertain_mode)
    finish(carry_out(job, runtime), as_json=as_json)
