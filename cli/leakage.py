"""The command that simulates power traces."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from click import command, option

from ..diagnostics import listed, plural, printable
from . import campaigns
from .options import examples, pairs
from .printing import print_table
from .progress import campaign_display

if TYPE_CHECKING:
    from ..workflows.leaking import LeakageReport

_MOST_LINES = 8


@command(
    epilog=examples(
        "leakage rom --model data-distance --traces 1000", "leakage rom --noise 4 -o traces"
    )
)
@option(
    "-o",
    "--output",
    type=Path,
    default="leakage",
    show_default=True,
    metavar="DIR",
    help="Where to.",
)
@option(
    "--model",
    default="data-weight",
    show_default=True,
    metavar="MODEL",
    help="data-weight, data-distance, address-weight or address-distance.",
)
@option("--traces", default=200, show_default=True, metavar="N", help="Fixed and random together.")
@option("--noise", default=1.0, show_default=True, metavar="BITS", help="Its standard deviation.")
@option(
    "--vary",
    multiple=True,
    metavar="NAME",
    help="An input to draw for the random traces.",
    show_default="the secrets",
)
@campaigns.experiment
def leakage(
    folder: Path,
    values: Sequence[str],
    output: Path,
    model: str,
    traces: int,
    noise: float,
    vary: Sequence[str],
    entry: str | None,
    mode: str | None,
    seed: int,
    max_cycles: int,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Simulate power traces, and test fixed against random inputs.

    This is a model, and no measurement. Each NAME=VALUE is a fixed input.
    """
    from ..analysis.campaigns import Workers
    from ..workflows.experiments import ExperimentOptions
    from ..workflows.leaking import LeakageOptions, trace_leakage

    job = ExperimentOptions(pairs(values, "k=0x1f"), entry, mode, seed, max_cycles)
    experiment = campaigns.set_up(folder, job)
    options = LeakageOptions(output, model, traces, noise, campaigns.names(vary))
    with campaign_display("tracing") as progress:
        report = trace_leakage(experiment, options, Workers(jobs, scheduler), progress)
    if as_json:
        print(json.dumps(report.record()))
    else:
        _print_report(report)


def _print_report(report: "LeakageReport") -> None:
    from ..analysis.leakage.welch import THRESHOLD

    census, total = report.census, report.total
    size = f"{census.rows:,} traces of {plural(total.samples, 'sample')}"
    print(printable(f"{report.name}: {size}, {report.model} -> {listed(map(str, report.files))}"))
    if census.shortest != census.longest:
        lengths = f"a run has {census.shortest:,} to {census.longest:,} instructions"
        cut = f"; {census.cut:,} were cut" if census.cut else ""
        print(f"{lengths}, which is a leak in itself{cut}")
    share = f"{plural(total.leaking, 'sample')} ({total.leaking / total.samples:.1%})"
    largest = f"over all traces, the largest is {total.max_t:.1f}"
    print(f"|t| is above {THRESHOLD} in both halves at {share}; {largest}")
    worst = sorted(report.lines.items(), key=lambda each: -each[1].max_t)
    rows = [
        [str(line), f"{leak.leaking:,} of {leak.samples:,}", f"{leak.max_t:.1f}", line.excerpt]
        for line, leak in worst
        if leak.leaking
    ]
    print_table(rows[:_MOST_LINES], "<>><", "  ")
    if rest := len(rows[_MOST_LINES:]):
        print(f"  and {plural(rest, 'more line')}; --json lists all")
