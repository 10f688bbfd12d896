"""What the commands that run campaigns share: their options."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import IntRange, argument, option

from . import options
from .printing import note

if TYPE_CHECKING:
    from ..workflows.experiments import Experiment

jobs = option(
    "-j",
    "--jobs",
    type=IntRange(min=1),
    metavar="N",
    help="So many processes.",
    show_default="one for each core",
)
scheduler = option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")


def experiment(command: options.Command) -> options.Command:
    """What says which job to experiment on, and who does the work."""
    for decorate in (
        options.as_json,
        scheduler,
        jobs,
        options.max_cycles,
        option(
            "--seed", type=options.integer, default=0, metavar="N", help="Of all that is drawn."
        ),
        option("--mode", metavar="MODE", help="The coprocessor's: normal, split, verify or both."),
        options.entry,
        argument("values", nargs=-1, metavar="[NAME=VALUE]..."),
        argument("folder", type=Path, metavar="DIR"),
    ):
        command = decorate(command)
    return command


def set_up(folder: Path, inputs: Mapping[str, str], settings: Mapping[str, Any]) -> "Experiment":
    """`settings` are the options that say which job it is."""
    from ..build_folder.loading import load_contents
    from ..workflows.experiments import Experiment

    return Experiment(load_contents(folder), inputs, warn=note, **settings)


def names(given: Iterable[str]) -> list[str]:
    """Of an option that may be repeated, or have commas."""
    return [name.strip() for each in given for name in each.split(",")]
