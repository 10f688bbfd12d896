"""The coprocessor's four modes: which entries of a ROM serve each, and on how many datapaths."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from ..build_folder.manifest import CurveRecord
from ..diagnostics import UserError, did_you_mean, listed
from ..isa import CoprocessorTarget, Entry, Image, Port
from ..jobs.job import Job
from ..simulator import Result, core_for
from ..simulator.picoblaze.system import CoprocessorSystem, Splitting

MODES = ("normal", "split", "verify", "both")
"""In the paper's order; its numbers will do as well."""
_MOST_DATAPATHS = 1024
_LEAST_ORDER = 5
"""Below this, a scalar may have no two different parts."""


class CoprocessorMode:
    """`entry` has the ports that a job may name, and `first` is what the datapaths start with."""

    def __init__(
        self,
        image: Image,
        entry: Entry,
        curve: CurveRecord | None,
        name: str | int | None,
        datapaths: int | None,
    ) -> None:
        if not isinstance(image.target, CoprocessorTarget):
            hint = "modes and datapaths are for picoblaze-d1 and picoblaze-d82"
            raise UserError(f"target {image.target.name} has no bus to simulate", hint=hint)
        self._image = image
        self.name = _mode_called(MODES[0] if name is None else name)
        splits, verifies = self.name in ("split", "both"), self.name in ("verify", "both")
        self._datapaths = 1 + splits if datapaths is None else datapaths
        if not splits < self._datapaths <= _MOST_DATAPATHS:
            hint = f"mode {self.name} takes {1 + splits} to {_MOST_DATAPATHS:,}"
            raise UserError(f"the number of datapaths cannot be {datapaths}", hint=hint)
        suffix = "_verified" if verifies else ""
        self.splitting = None
        if splits and all(each.name != entry.name + suffix for each in image.entries):
            self.entry = self.first = entry  # a ROM may verify only the sum, as the paper does
        else:
            self.entry = self.first = self._sibling(entry.name + suffix)
        if splits:
            self.splitting = how = self._split(self._sibling(f"{entry.name}_join{suffix}"), curve)
            part = Port(how.first_part, "scalar", how.order.bit_length(), None, random=True)
            inputs = (*self.first.inputs, part)
            self.entry = replace(self.first, inputs=inputs, outputs=how.join.outputs)

    def run(self, jobs: Iterable[Job], max_cycles: int) -> Iterator[tuple[Job, Result]]:
        system, waiting = (
            CoprocessorSystem(self._image, partial(core_for, self._image), max_cycles),
            iter(jobs),
        )
        while batch := list(islice(waiting, self._datapaths // (2 if self.splitting else 1))):
            inputs = [job.inputs for job in batch]
            if self.splitting:
                results = system.run_split(self.first, self.splitting, inputs)
            else:
                results = system.run(self.first, inputs)
            yield from zip(batch, results, strict=True)

    def _sibling(self, name: str) -> Entry:
        entries = {entry.name: entry for entry in self._image.entries}
        if name not in entries:
            hint = f"this ROM has {listed(entries)}; `ucurve show ld_ladder` has all four"
            raise UserError(f"mode {self.name} needs an entry `{name}`", hint=hint)
        return entries[name]

    def _split(self, join: Entry, curve: CurveRecord | None) -> Splitting:
        entry, order = self.first, curve.order if curve else 0
        scalars = [port for port in entry.inputs if port.secret and port.type == "scalar"]
        if order < _LEAST_ORDER:
            hint = f"build or assemble with -c, and a curve whose `n` is at least {_LEAST_ORDER}"
            raise UserError("a scalar cannot be split without the order of the group", hint=hint)
        if len(scalars) != 1:
            hint = "it must have exactly one secret scalar input"
            raise UserError(f"`{entry.name}` has no scalar to split", hint=hint)
        if scalars[0].bits < order.bit_length():
            hint = f"give it the {order.bit_length()} bits of n"
            raise UserError(
                f"`{scalars[0].name}` is too narrow for the parts of a split", hint=hint
            )
        given = [port.bits for port in entry.outputs] * 2
        if len(join.inputs) != len(given) or any(
            p.bits < b for p, b in zip(join.inputs, given, strict=True)
        ):
            hint = f"it must take the outputs of `{entry.name}` twice, in their order"
            raise UserError(f"`{join.name}` cannot join two results", hint=hint)
        taken, part = {port.name for port in (*entry.inputs, *join.outputs)}, scalars[0].name + "1"
        while part in taken:
            part += "1"
        return Splitting(scalars[0].name, part, order, join)


def _mode_called(name: str | int) -> str:
    known = {str(key): mode for number, mode in enumerate(MODES, 1) for key in (mode, number)}
    if str(name).lower() not in known:
        hint = did_you_mean(str(name), MODES, f"choose from {listed(MODES)}, or 1 to 4")
        raise UserError(f"unknown mode `{name}`", hint=hint)
    return known[str(name).lower()]
