"""The flags that several commands share."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click

from radscore.errors import OptionError
from radscore.inference.ranks import is_launched_process
from radscore.inference.runtime import DTYPES, Runtime
from radscore.pipeline.plan import Plan
from radscore.pipeline.scoring import configure_with_intervals
from radscore.scorers import registry
from radscore.scorers.cleaning import CLEANERS
from radscore.scorers.protocols import PROTOCOLS
from radscore.stats.model import METHODS

Function = Callable[..., Any]
# By name, each flag and click's settings for it.
Flags = dict[str, tuple[str, dict[str, Any]]]


def flag_group(argument: str, build: Function, flags: Flags) -> Function:
    """A decorator that adds `flags` to a command, which gets `build(**their values)` as one argument."""

    def decorate(command: Function) -> Function:
        @wraps(command)
        def with_group(*arguments: Any, **values: Any) -> Any:
            built = build(**{name: values.pop(f"{argument}_{name}") for name in flags})
            return command(*arguments, **{argument: built}, **values)

        decorated: Function = with_group
        for name, (flag, settings) in reversed(flags.items()):
            decorated = click.option(flag, f"{argument}_{name}", **settings)(decorated)
        return decorated

    return decorate


def scorer_options(assignments: Sequence[str]) -> dict[str, dict[str, str]]:
    """From the values of `--option`."""
    options: dict[str, dict[str, str]] = {}
    for assignment in assignments:
        target, equals, value = assignment.partition("=")
        scorer, dot, option = target.partition(".")
        if not (equals and dot):
            raise OptionError(
                f"--option takes SCORER.NAME=VALUE, as in BERTScore.idf=true, not {assignment!r}."
            )
        options.setdefault(scorer, {})[option] = value
    return options


def scorer_settings(flags: dict[str, Any]) -> dict[str, Any]:
    """From the values of SCORER_FLAGS to the keywords that Python callers give."""
    return flags | {"options": scorer_options(flags["options"]), "truncate": flags["truncate"] or None}


def _plan(scorers: Sequence[str], **flags: Any) -> Plan:
    return configure_with_intervals(scorers or None, scorer_settings(flags))[0]


_SCORERS_HELP = (
    f"Comma-separated, from {', '.join(registry.NAMES)}; or lite, for {', '.join(registry.GROUPS['lite'])}, "
    f"which need no weights. Default: {', '.join(registry.GROUPS['default'])}."
)
SCORER_FLAGS: Flags = {
    "scorers": ("--scorers", {"multiple": True, "metavar": "A,B", "help": _SCORERS_HELP}),
    "protocol": (
        "--protocol",
        {"type": click.Choice(list(PROTOCOLS)), "help": "Score as a line of papers does."},
    ),
    "clean": ("--clean", {"type": click.Choice(list(CLEANERS)), "help": "Clean both sides' text first."}),
    "options": (
        "--option",
        {
            "multiple": True,
            "metavar": "SCORER.NAME=VALUE",
            "help": "As in F1-RadGraph.model=radgraph-xl. Repeatable.",
        },
    ),
    "truncate": ("--truncate", {"is_flag": True, "help": "Cut long reports where the original metrics do."}),
}
RESAMPLING_FLAGS: Flags = {
    "resamples": ("--resamples", {"type": int, "help": "Bootstrap resamples. Default: 1000."}),
    "seed": ("--seed", {"type": int, "help": "Seed of the resamples. Default: 3."}),
    "ci_level": ("--ci-level", {"type": float, "help": "Level of the intervals. Default: 0.95."}),
    "ci_method": ("--ci-method", {"type": click.Choice(METHODS), "help": "auto allows for rare findings."}),
}

# Gives a command `plan`, whose `resampling` follows the flags.
plan_options = flag_group("plan", _plan, SCORER_FLAGS | RESAMPLING_FLAGS)
# Gives a command `runtime`.
runtime_options = flag_group(
    "runtime",
    lambda **flags: Runtime(**flags, distributed=is_launched_process()),
    {
        "device": ("--device", {"default": "auto", "help": "auto, cpu, cuda, cuda:N or mps."}),
        "dtype": (
            "--dtype",
            {"type": click.Choice(DTYPES), "default": "float32", "help": "Precision of the models."},
        ),
        "batch_size": ("--batch-size", {"type": int, "help": "The most texts in one batch."}),
        "cache": (
            "--cache",
            {
                "type": click.Path(file_okay=False, path_type=Path),
                "help": "Keep annotations here, to reuse or resume.",
            },
        ),
    },
)
