"""What the commands that run campaigns share: their options."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from click import IntRange, argument, option

from . import options
from .printing import note

if TYPE_CHECKING:
    from ..workflows.experiments import Experiment, ExperimentOptions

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
    """Add the options that choose the job of a campaign, and the workers that run it."""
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


def set_up(folder: Path, job: "ExperimentOptions") -> "Experiment":
    """The experiment on a build folder, whose remarks are printed as they come."""
    from ..build_folder.loading import load_contents
    from ..workflows.experiments import Experiment

    return Experiment(load_contents(folder), job, warn=note)


def names(given: Iterable[str]) -> list[str]:
    """The names that an option gives, by being repeated or with commas."""
    return [name.strip() for each in given for name in each.split(",")]
