"""The command that injects faults."""

import json
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import IntRange, command, option

from ..diagnostics import UserError, limits, plural, printable
from . import campaigns
from .options import examples, pairs
from .printing import print_table
from .progress import campaign_display

if TYPE_CHECKING:
    from ..workflows.experiments import SourceLine
    from ..workflows.faulting import FaultReport, ModelReport, Replay

_HEADINGS = {
    "silent": "silently wrong",
    "safe": "safe errors (harmless for some keys only)",
    "undefined": "undefined (a rule of the machine broke; hardware would go on)",
}
_MOST_LINES = 3
"""Under each heading, unless there is one model."""
_DEFAULTS = {"seed": 0, "max_cycles": limits.MAX_CYCLES}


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
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Inject a fault into each of many runs, and sort the outcomes.

    Each NAME=VALUE is an input. Secrets that are left out are drawn.
    """
    from ..analysis.campaigns import Workers
    from ..workflows.faulting import inject_faults, replay_fault

    inputs = pairs(values, "k=0x1f")
    experiment = campaigns.set_up(folder, inputs, settings)
    if replay is not None:
        if models or sample:
            hint = "leave out --model and --sample"
            raise UserError("--replay names its own model and position", hint=hint)
        replays = replay_fault(experiment, replay, bit)
        for each in replays:
            _report_replay(each, as_json)
        sys.exit(int(any(each.is_finding for each in replays)))
    with campaign_display("injecting faults") as progress:
        workers = Workers(jobs, scheduler)
        report = inject_faults(experiment, campaigns.names(models), sample, bit, workers, progress)
    replaying = _replay_command(folder, inputs, settings | {"bit": bit})
    if as_json:
        for each in report.models.values():
            print(json.dumps(each.record() | {"replay": replaying}))
    else:
        _report(report, replaying)
    sys.exit(int(not report.passed))


def _replay_command(folder: Path, inputs: Mapping[str, str], settings: Mapping[str, Any]) -> str:
    """A position completes it."""
    from subprocess import list2cmdline

    words = ["ucurve", "faults", str(folder), *map("=".join, inputs.items())]
    for name, value in sorted(settings.items()):
        if value != _DEFAULTS.get(name):
            words += [f"--{name.replace('_', '-')}", str(value)]
    return (list2cmdline if os.name == "nt" else shlex.join)([*words, "--replay"])


def _report(report: "FaultReport", replaying: str) -> None:
    from ..workflows.faulting import KINDS

    fault_free = f"{report.status} after {plural(report.cycles, 'cycle')} without a fault"
    print(printable(f"{report.name}: {fault_free}"))
    rows = [["model", "positions", "runs", *(f"({k})" if k in KINDS[4:] else k for k in KINDS)]]
    for each in report.models.values():
        record = each.record()
        rows.append([each.model, *(f"{record[key]:,}" for key in ("positions", "runs", *KINDS))])
    print_table(rows, "<" + ">" * (len(rows[0]) - 1))
    most = _MOST_LINES if len(report.models) > 1 else None
    shown = [_list(each, kind, most) for each in report.models.values() for kind in _HEADINGS]
    if example := next(filter(None, shown), None):
        print(printable(f"replay any of them like this: {replaying} {example}"))


def _list(report: "ModelReport", kind: str, most: int | None) -> str | None:
    """The lines with findings of that kind, the worst first. Gives the first one's position."""
    found = [(line, count) for line, count in report.lines.items() if kind in count.kinds]
    found.sort(key=lambda each: -each[1].kinds[kind])
    if not found:
        return None
    print(f"{report.model}, {_HEADINGS[kind]}:")
    rows = [
        [
            str(line),
            f"{n.kinds[kind]:,} of {n.runs:,}",
            report.position(n.first[kind]),
            line.excerpt,
        ]
        for line, n in found[:most]
    ]
    print_table(rows, "<><<", "  ")
    if rest := len(found) - len(rows):
        print(f"  and {plural(rest, 'more line')}; `--model {report.model}` lists all")
    return rows[0][2]


def _report_replay(replay: "Replay", as_json: bool) -> None:
    trial, line, expected = replay.trial, replay.line, replay.expected
    result, (keys, harm) = trial.result, trial.witness or ({}, None)
    second, second_line = trial.second, replay.second_line
    if as_json:
        record = line.record() | {"address": trial.address, "fault": trial.strike.description}
        record |= {"outcome": trial.outcome, "safe": bool(harm), "error": trial.broken_rule}
        record |= {"status": result and result.status, "outputs": result and _hex(result.outputs)}
        record["expected"] = _hex(expected.outputs)
        if second and second_line:
            record["second"] = second_line.record() | {
                "address": second.address,
                "cycle": second.position.cycle,
                "fault": second.strike.description,
            }
        print(json.dumps(record))
        return
    print(_place(trial.position.cycle, trial.address, line))
    print(trial.strike.description)
    if second and second_line:
        print("and in " + _place(second.position.cycle, second.address, second_line))
        print(second.strike.description)
    if not result:
        rule = trial.broken_rule
        print(f"hung (undefined): {rule}" if rule else "hung: it does not stop")
        return
    print(f"{trial.outcome}: the status is {result.status}")
    for name, value in result.outputs.items():
        right = expected.outputs.get(name)
        instead = "" if right == value else ", for " + ("nothing" if right is None else hex(right))
        print(printable(f"{name} = {value:#x}{instead}"))
    if harm:
        others = " ".join(map("=".join, _hex(keys).items()))
        print(printable(f"a safe error: with {others}, the same fault in this cycle is {harm}"))


def _place(cycle: int, address: int, line: "SourceLine") -> str:
    place = f"cycle {cycle:,}, address {address}"
    return printable(f"{place}, {line}: {line.excerpt}" if line.file else place)


def _hex(values: Mapping[str, int]) -> dict[str, str]:
    return {name: hex(value) for name, value in values.items()}
