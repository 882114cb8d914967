"""`radscore march demo`: every stage in one command, on a CPU."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from radscore.cli.base import Command
from radscore.cli.march.ablate import finish
from radscore.cli.march.panel_options import panel_options
from radscore.cli.march.paths import FOLDER
from radscore.cli.options import runtime_options
from radscore.cli.tables import console, new_table, number
from radscore.inference.runtime import Runtime
from radscore.march.agents.panel import Panel


@click.command("demo", cls=Command, no_args_is_help=True)
@click.argument("folder", type=FOLDER)
@click.option("--train", default=240, show_default=True, help="Studies to train on.")
@click.option("--valid", default=48, show_default=True, help="Studies to hold out and draft.")
@click.option("--discussed", default=4, show_default=True, help="How many of those go to the Fellows.")
@click.option("--epochs", type=int, help="Default: as for `train`.")
@click.option("--json", "print_json", is_flag=True, help="Print one JSON object instead of the tables.")
@panel_options("HuggingFaceTB/SmolLM2-135M-Instruct", max_tokens=128)
@runtime_options
def demo(folder: Path, print_json: bool, panel: Panel, runtime: Runtime, **sizes: int) -> None:
    """Train, index, draft, revise, agree and score, on synthetic volumes made in FOLDER.

    The default chat model is small enough for a CPU and too small for the task, so expect most of its answers
    to be counted as unusable.
    """
    from radscore.march.demo import run_demo

    # This journal stays, since its reports are synthetic.
    runtime = replace(runtime, cache=runtime.cache or folder / "journal", distributed=False)
    shown = run_demo(folder, panel, runtime=runtime, announce=partial(click.echo, err=True), **sizes)
    if not print_json:
        table = new_table()
        table.add_column(f"All {shown.held_out:,} held-out studies")
        table.add_column("F1 of the planted lesions", justify="right")
        for name, value in shown.controls.items():
            table.add_row(name, number(value))
        console().print("", table, "", sep="\n")
    finish(shown.ablation, folder, print_json, controls=shown.controls)
