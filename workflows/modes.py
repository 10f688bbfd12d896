"""The coprocessor's four modes: which entries of a ROM serve each, and on how many datapaths."""

from collections.abc import Iterable, Iterator, Sequence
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
"""The modes, in the order of the coprocessor's paper. The user may also name them 1 to 4."""
_MOST_DATAPATHS = 1024
_LEAST_ORDER = 5
"""The least group order at which every scalar is the sum of two different nonzero parts."""


class CoprocessorMode:
    """The way in which a system of coprocessors runs an entry NAME in one mode.

    - `normal` runs NAME.
    - `verify` runs the entry `NAME_verified` instead.
    - `split` runs NAME on two parts of the scalar, and then `NAME_join` on both results.
    - `both` combines `split` and `verify`.

    `first` is the entry that the datapaths run first. `entry` has the ports that a job may name: in
    a split, those include the scalar's first part, and the outputs are those of the join.
    """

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
        datapaths_per_job = 2 if splits else 1
        if datapaths is None:
            datapaths = datapaths_per_job
        if not datapaths_per_job <= datapaths <= _MOST_DATAPATHS:
            hint = f"mode {self.name} takes {datapaths_per_job} to {_MOST_DATAPATHS:,}"
            raise UserError(f"the number of datapaths cannot be {datapaths}", hint=hint)
        self._jobs_at_once = datapaths // datapaths_per_job
        suffix = "_verified" if verifies else ""
        self.splitting = None
        if splits and all(each.name != entry.name + suffix for each in image.entries):
            # A ROM without `NAME_verified` may verify only the sum, in `NAME_join_verified`.
            self.entry = self.first = entry
        else:
            self.entry = self.first = self._sibling(entry.name + suffix)
        if splits:
            join = self._sibling(f"{entry.name}_join{suffix}")
            self.splitting = self._split(join, curve)
            bits = self.splitting.order.bit_length()
            part = Port(self.splitting.first_part, "scalar", bits, None, random=True)
            inputs = (*self.first.inputs, part)
            self.entry = replace(self.first, inputs=inputs, outputs=join.outputs)

    def run(self, jobs: Iterable[Job], max_cycles: int) -> Iterator[tuple[Job, Result]]:
        """Run the jobs on a new system, in batches of as many as its datapaths take at once."""
        system = CoprocessorSystem(self._image, partial(core_for, self._image), max_cycles)
        waiting = iter(jobs)
        while batch := list(islice(waiting, self._jobs_at_once)):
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
        """How the entry's secret scalar is split. Entries that do not suit that are refused."""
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
        if not _takes(join, [*entry.outputs, *entry.outputs]):
            hint = f"it must take the outputs of `{entry.name}` twice, in their order"
            raise UserError(f"`{join.name}` cannot join two results", hint=hint)
        taken = {port.name for port in (*entry.inputs, *join.outputs)}
        part = scalars[0].name + "1"
        while part in taken:
            part += "1"
        return Splitting(scalars[0].name, part, order, join)


def _takes(entry: Entry, values: Sequence[Port]) -> bool:
    """Whether an entry has exactly one input for each of these values, and wide enough."""
    if len(entry.inputs) != len(values):
        return False
    return all(port.bits >= value.bits for port, value in zip(entry.inputs, values, strict=True))


def _mode_called(name: str | int) -> str:
    known = {str(key): mode for number, mode in enumerate(MODES, 1) for key in (mode, number)}
    if str(name).lower() not in known:
        hint = did_you_mean(str(name), MODES, f"choose from {listed(MODES)}, or 1 to 4")
        raise UserError(f"unknown mode `{name}`", hint=hint)
    return known[str(name).lower()]
