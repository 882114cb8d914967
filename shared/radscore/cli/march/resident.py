"""`radscore march synthesize`, `train`, `convert-reg2rg` and `draft`."""

from pathlib import Path
from typing import Any

import click

from radscore.cli.base import Command
from radscore.cli.march.paths import FOLDER, PATH
from radscore.cli.march.retrieval import embeddings_option, reading_options, saved, studies_options


@click.command(cls=Command)
@click.argument("folder", type=FOLDER)
@click.option("--train", type=int, default=240, show_default=True, help="Studies to train on.")
@click.option("--valid", type=int, default=48, show_default=True, help="Studies to hold out.")
@click.option("--seed", type=int, default=0)
def synthesize(**settings: Any) -> None:
    """Make toy volumes with planted lesions, masks and reports."""
    from radscore.march import synthetic

    saved(synthetic.synthesize(**settings))


@click.command(cls=Command)
@click.argument("data", type=FOLDER)
@click.option("--output", type=FOLDER, required=True, help="The model's folder.")
@click.option("--size", type=click.Choice(["small", "paper"]), default="small", show_default=True)
@click.option("--language-model", metavar="NAME", help="Any causal language model, by Hub name or path.")
@click.option("--vision", metavar="NAME", help="RadFM's weights, by Hub name or path.")
@click.option("--prompt", type=PATH, help="A file with a prompt template.")
@click.option("--start-from", type=PATH, help="A Resident to train further.")
@click.option("--labels", type=PATH, help="A table of the 18 abnormalities.")
@click.option("--epochs", type=int)
@click.option("--batch-size", type=int)
@click.option("--learning-rate", type=float)
@click.option("--seed", type=int)
@click.option("--scorers", metavar="NAMES", help="Scored at each evaluation, separated by commas.")
@click.option("--evaluation-studies", type=int, help="How many held-out studies are scored. Default: 64.")
@click.option("--save-seconds", type=float, help="The most work that a kill can cost. Default: 600.")
@click.option("--device", help="auto, cpu, cuda or mps.")
@click.option("--dtype", type=click.Choice(["float32", "bfloat16"]))
@click.option("--cache", type=FOLDER, help="Keep the frozen ViT's features here, not in the model's folder.")
def train(scorers: str | None, **settings: Any) -> None:
    """Train the Resident. The same command resumes it."""
    from radscore.march import resident

    settings["scorers"] = [name.strip() for name in scorers.split(",")] if scorers else None
    saved(resident.train(**{name: value for name, value in settings.items() if value is not None}))


@click.command("convert-reg2rg", cls=Command)
@click.argument("weights")
@click.option("--output", type=FOLDER, required=True, help="The model's folder.")
@click.option("--prompt", type=PATH, required=True, help="The wording that the weights were trained on.")
@click.option("--language-model", metavar="NAME", help="What they were tuned from. Default: Llama-2-7b-chat.")
def convert_reg2rg(**settings: Any) -> None:
    """Store Reg2RG's released checkpoint as a Resident."""
    from radscore.march import resident

    saved(resident.convert_reg2rg(**settings))


@click.command(cls=Command)
@click.argument("data", type=FOLDER)
@click.option("--model", type=PATH, required=True, help="The Resident.")
@click.option("--index", type=PATH, help="Add the cases retrieved from this index.")
@studies_options
@embeddings_option
@reading_options
def draft(data: Path, **settings: Any) -> None:
    """Let the Resident draft a report for each scan."""
    from radscore.march import resident

    saved(resident.draft(data, **settings))


RESIDENT_COMMANDS = (synthesize, train, convert_reg2rg, draft)
