"""The command that injects faults."""

import json
import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import IntRange, command, option

from ..diagnostics import UserError, limits, plural, printable
from . import campaigns
from .options import examples, pairs
from .printing import print_table
from .progress import campaign_display
from .status import exit_with_verdict

if TYPE_CHECKING:
    from ..workflows.experiments import ExperimentOptions, SourceLine
    from ..workflows.faulting import FaultReport, ModelReport, Replay

_HEADINGS = {
    "silent": "silently wrong",
    "safe": "safe errors (harmless for some keys only)",
    "undefined": "undefined (a rule of the machine broke; hardware would go on)",
}
_MOST_LINES = 3
"""The most source lines under each heading, when there are several models."""


@command(
    epilog=examples("faults rom --model random --sample 1000", "faults rom k=5 --model key,swap")
)
@option(
    "--model",
    "models",
    multiple=True,
    metavar="MODEL",
    help="flip, stuck, zero, random, skip, key, swap, constant; or permanent or double.",
    show_default="all but those two",
)
@option(
    "--sample",
    type=IntRange(min=1),
    metavar="N",
    help="So many positions for each model.",
    show_default="all",
)
@option("--bit", type=int, metavar="N", help="The bit that flips or sticks.", show_default="drawn")
@option("--replay", metavar="MODEL@CYCLE", help="Show what one fault does.")
@campaigns.experiment
def faults(
    folder: Path,
    values: Sequence[str],
    models: Sequence[str],
    sample: int | None,
    bit: int | None,
    replay: str | None,
    entry: str | None,
    mode: str | None,
    seed: int,
    max_cycles: int,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Inject a fault into each of many runs, and sort the outcomes.

    Each NAME=VALUE is an input. Secrets that are left out are drawn.
    """
    from ..analysis.campaigns import Workers
    from ..workflows.experiments import ExperimentOptions
    from ..workflows.faulting import FaultOptions, inject_faults, replay_fault

    job = ExperimentOptions(pairs(values, "k=0x1f"), entry, mode, seed, max_cycles)
    experiment = campaigns.set_up(folder, job)
    if replay is not None:
        if models or sample:
            hint = "leave out --model and --sample"
            raise UserError("--replay names its own model and position", hint=hint)
        replays = replay_fault(experiment, replay, bit)
        for each in replays:
            if as_json:
                print(json.dumps(_replay_record(each)))
            else:
                _print_replay(each)
        exit_with_verdict(not any(each.is_finding for each in replays))
    options = FaultOptions(campaigns.names(models), sample, bit)
    with campaign_display("injecting faults") as progress:
        report = inject_faults(experiment, options, Workers(jobs, scheduler), progress)
    replaying = _replay_command(folder, job, bit)
    if as_json:
        for each in report.models.values():
            print(json.dumps(each.record() | {"replay": replaying}))
    else:
        _print_report(report, replaying)
    exit_with_verdict(report.passed)


def _replay_command(folder: Path, job: "ExperimentOptions", bit: int | None) -> str:
    """The command that replays a fault of this campaign, once a position is added to its end."""
    from subprocess import list2cmdline

    words = ["ucurve", "faults", str(folder)]
    words += [f"{name}={value}" for name, value in job.values.items()]
    for flag, value, default in (
        ("--bit", bit, None),
        ("--entry", job.entry, None),
        ("--max-cycles", job.max_cycles, limits.MAX_CYCLES),
        ("--mode", job.mode, None),
        ("--seed", job.seed, 0),
    ):
        if value != default:
            words += [flag, str(value)]
    words.append("--replay")
    return list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _print_report(report: "FaultReport", replaying: str) -> None:
    from ..analysis.faults.campaign import KINDS, OUTCOMES

    fault_free = f"{report.status} after {plural(report.cycles, 'cycle')} without a fault"
    print(printable(f"{report.name}: {fault_free}"))
    # Each run has one of the `OUTCOMES`, so those columns add up to the runs. The other kinds count
    # some of the same runs again, so their headings are in brackets.
    headings = [kind if kind in OUTCOMES else f"({kind})" for kind in KINDS]
    rows = [["model", "positions", "runs", *headings]]
    for each in report.models.values():
        record = each.record()
        rows.append([each.model, *(f"{record[key]:,}" for key in ("positions", "runs", *KINDS))])
    print_table(rows, "<" + ">" * (len(rows[0]) - 1))
    most = _MOST_LINES if len(report.models) > 1 else None
    positions: list[str] = []
    for each in report.models.values():
        for kind in _HEADINGS:
            positions += _print_findings(each, kind, most)
    if positions:
        print(printable(f"replay any of them like this: {replaying} {positions[0]}"))


def _print_findings(report: "ModelReport", kind: str, most: int | None) -> list[str]:
    """Print the lines with findings of one kind, the worst first. Returns the positions shown."""
    found = [(line, count) for line, count in report.lines.items() if kind in count.kinds]
    if not found:
        return []
    found.sort(key=lambda each: -each[1].kinds[kind])
    print(f"{report.model}, {_HEADINGS[kind]}:")
    rows: list[list[str]] = []
    positions: list[str] = []
    for line, count in found[:most]:
        position = report.position(count.first[kind])
        positions.append(position)
        rows.append([str(line), f"{count.kinds[kind]:,} of {count.runs:,}", position, line.excerpt])
    print_table(rows, "<><<", "  ")
    if rest := len(found) - len(rows):
        print(f"  and {plural(rest, 'more line')}; `--model {report.model}` lists all")
    return positions


def _replay_record(replay: "Replay") -> dict[str, Any]:
    trial, result = replay.trial, replay.trial.result
    _, harm = trial.witness or ({}, None)
    record = replay.line.record() | {
        "address": trial.address,
        "fault": trial.strike.description,
        "outcome": trial.outcome,
        "safe": bool(harm),
        "error": trial.broken_rule,
        "status": result.status if result else None,
        "outputs": _hex(result.outputs) if result else None,
        "expected": _hex(replay.expected.outputs),
    }
    if trial.second and replay.second_line:
        record["second"] = replay.second_line.record() | {
            "address": trial.second.address,
            "cycle": trial.second.position.cycle,
            "fault": trial.second.strike.description,
        }
    return record


def _print_replay(replay: "Replay") -> None:
    trial, result, second = replay.trial, replay.trial.result, replay.trial.second
    print(_place(trial.position.cycle, trial.address, replay.line))
    print(trial.strike.description)
    if second and replay.second_line:
        print("and in " + _place(second.position.cycle, second.address, replay.second_line))
        print(second.strike.description)
    if not result:
        rule = trial.broken_rule
        print(f"hung (undefined): {rule}" if rule else "hung: it does not stop")
        return
    print(f"{trial.outcome}: the status is {result.status}")
    for name, value in result.outputs.items():
        line = f"{name} = {value:#x}"
        expected = replay.expected.outputs.get(name)
        if expected is None:
            line += ", for nothing"
        elif expected != value:
            line += f", for {expected:#x}"
        print(printable(line))
    keys, harm = trial.witness or ({}, None)
    if harm:
        others = " ".join(f"{name}={value:#x}" for name, value in keys.items())
        print(printable(f"a safe error: with {others}, the same fault in this cycle is {harm}"))


def _place(cycle: int, address: int, line: "SourceLine") -> str:
    place = f"cycle {cycle:,}, address {address}"
    return printable(f"{place}, {line}: {line.excerpt}" if line.file else place)


def _hex(values: Mapping[str, int]) -> dict[str, str]:
    return {name: hex(value) for name, value in values.items()}
