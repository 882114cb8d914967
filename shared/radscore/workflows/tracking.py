"""Logging numbers to Weights & Biases.

wandb records the console, the arguments, the code and the machine of the process that starts it, and changes
its environment. So it runs in a process of its own, which is given only the numbers.
"""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from radscore.errors import OptionError, StorageError, how_to_install

SECONDS_TO_WAIT = 300  # wandb itself would retry a server that has gone away for days
_CAPTURE_OFF: dict[str, Any] = {
    "console": "off",
    "save_code": False,
    "disable_code": True,
    "disable_git": True,
    "disable_job_creation": True,
    "host": "radscore",
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_disable_machine_info": True,
    "x_save_requirements": False,
}


def check_installed() -> None:
    if find_spec("wandb") is None:
        raise OptionError(f"Logging to Weights & Biases needs wandb. {how_to_install('wandb')}")


def log_numbers(summary: Mapping[str, Any], *, project: str, name: str | None) -> None:
    numbers = {"n": summary["n"]} | {f"counts/{kind}": count for kind, count in summary["counts"].items()}
    for metric, entry in summary["scores"].items():
        for part in ("score", "median", "ci_l", "ci_h"):
            if entry.get(part) is not None:
                numbers[metric if part == "score" else f"{metric}_{part}"] = entry[part]
    # WANDB_SERVICE would tie the run to one that the caller has open.
    environment = {key: value for key, value in os.environ.items() if key != "WANDB_SERVICE"}
    try:
        child = subprocess.run(
            [sys.executable, "-m", __name__],
            input=json.dumps({"project": project, "name": name, "numbers": numbers}),
            env=environment | {"WANDB_ERROR_REPORTING": "false", "PYTHONSAFEPATH": "1"},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=SECONDS_TO_WAIT,
        )
    except subprocess.TimeoutExpired:
        raise StorageError(
            f"Cannot log to Weights & Biases: no answer in {SECONDS_TO_WAIT} seconds."
        ) from None
    if child.returncode:
        cause = child.stderr.strip().rpartition("\n")[2]
        raise StorageError(f"Cannot log to Weights & Biases: {cause}")


def _log(project: str, name: str | None, numbers: dict[str, float]) -> None:
    import wandb

    folder = Path(os.environ.get("WANDB_DIR", ".")).absolute()
    wandb.setup(wandb.Settings(**_CAPTURE_OFF))
    # The working folder's settings are read by now. A run begun there would upload its config-defaults.yaml.
    os.chdir(Path(__file__).parent)
    with wandb.init(project=project, name=name, dir=folder) as run:
        run.log(numbers)


if __name__ == "__main__":
    try:
        _log(**json.load(sys.stdin))
    except Exception as error:
        sys.exit(" ".join(f"{type(error).__name__}: {error}".split()))  # the parent shows the last line
