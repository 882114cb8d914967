"""`radscore march index` and `retrieve`, and the options that `draft` shares with them."""

from pathlib import Path
from typing import Any

import click

from radscore.cli.base import Command
from radscore.cli.file_options import column_options
from radscore.cli.march.paths import FILE, FOLDER, PATH
from radscore.cli.options import Function, flag_group
from radscore.inference.runtime import DTYPES, Runtime

_SPLIT = click.Choice(["train", "valid"])

embeddings_option = click.option("--embeddings", type=FILE, help="Your own vectors, in an .npz file.")
_runtime_options = flag_group(
    "runtime",
    Runtime,
    {
        "device": ("--device", {"default": "auto", "help": "auto, cpu, cuda, cuda:N or mps."}),
        "dtype": ("--dtype", {"type": click.Choice(DTYPES), "default": "float32"}),
        "batch_size": ("--batch-size", {"type": int, "help": "The most scans in one batch. Default: 16."}),
        "cache": ("--cache", {"type": FOLDER, "help": "Keep the frozen ViT's features here."}),
    },
)


def reading_options(command: Function) -> Function:
    moved = click.option("--language-model", metavar="NAME", help="The Resident's, if it has moved.")
    return moved(_runtime_options(command))


def studies_options(command: Function) -> Function:
    output = click.option("--output", type=FILE, required=True, help="A .jsonl file of studies.")
    split = click.option("--split", type=_SPLIT, default="valid", show_default=True)
    top = click.option("--top", type=int, default=3, show_default=True, help="Cases from each retriever.")
    return output(split(top(command)))


def saved(path: Path) -> None:
    click.echo(f"Saved {click.format_filename(path)}")


@click.command(cls=Command)
@click.argument("data", type=PATH)
@click.option("--output", type=FILE, required=True, help="The index. It holds the cases' reports.")
@click.option("--model", type=PATH, help="The Resident.")
@click.option("--split", type=_SPLIT, default="train", show_default=True)
@embeddings_option
@reading_options
@column_options
def index(**settings: Any) -> None:
    """Index the training cases of a data folder, or a file of reports."""
    from radscore.march import retrieval

    saved(retrieval.build_index(**settings))


@click.command(cls=Command)
@click.argument("drafts", type=FILE)
@click.option("--index", type=FILE, required=True)
@click.option("--model", type=PATH, help="The Resident that built the index.")
@click.option("--data", type=FOLDER, help="The folder with the drafts' scans.")
@click.option("--references", type=FILE, help="A file of the drafts' references.")
@studies_options
@embeddings_option
@reading_options
@column_options
def retrieve(**settings: Any) -> None:
    """Add retrieved cases to the drafts of any other model."""
    from radscore.march import retrieval

    saved(retrieval.retrieve(**settings))


RETRIEVAL_COMMANDS = (index, retrieve)
