"""What the two benchmarks' commands share."""

import os
import platform
from importlib.metadata import version
from pathlib import Path

import click

import radscore
from peers.environment import CHECKOUT

device_option = click.option("--device", default="cpu")
home_option = click.option(
    "--hf-home",
    type=click.Path(file_okay=False, path_type=Path),
    default=CHECKOUT / "build/standins",
    help="Where stand-ins are kept.",
)
install_option = click.option(
    "--install/--no-install", default=True, help="Install or update the peers first."
)


def setting(device: str) -> str:
    versions = ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers"))
    cores = f"{os.cpu_count()} {platform.machine()} cores"
    return f"{device}; {cores}; radscore {radscore.__version__}, {versions}"
