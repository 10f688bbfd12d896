"""What a sweep is asked to do. The fields are the options of `ucurve explore`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..diagnostics import UserError
from ..files import StrPath
from ..jobs.job import Given
from .choices import choices_of


@dataclass(frozen=True)
class FigureOptions:
    """Which areas, clocks and published cycles a sweep shows beside its own cycles."""

    device: str | None = None
    """The device to take the areas and clocks for."""
    area_file: StrPath | None = None
    """The file of `--synthesise`. With one, all areas come from Yosys, and are stored there."""
    published_cycles: bool = False


@dataclass(frozen=True)
class SweepOptions:
    sources: Sequence[StrPath]
    """Each is `SOURCE[@PATTERN]`."""
    targets: Sequence[StrPath]
    """Each is `TARGET[@CURVE]`."""
    curve: StrPath | None = None
    programs: Sequence[str] = ()
    routines: Sequence[str] = ()
    level: str = "2"
    parameters: Mapping[str, object] = field(default_factory=dict[str, object])
    """The values of each `param`, in any form that `choices_of` takes."""
    overrides: Mapping[str, object] = field(default_factory=dict[str, object])
    """The values of each key of the target, in the same forms."""
    datapaths: Sequence[int | None] = (None,)
    """The numbers of coprocessors on one bus. None is a core alone, without the bus."""
    values: Mapping[str, Given] = field(default_factory=dict[str, Given])
    """The inputs on which a program is timed if its cycles vary."""
    figures: FigureOptions = FigureOptions()
    csv: StrPath | None = None
    plot: StrPath | None = None

    @property
    def points_per_build(self) -> int:
        return len(self.datapaths) * max(1, len(self.programs) + len(self.routines))


def datapath_counts(given: object) -> list[int | None]:
    """The numbers that `--datapaths` stands for."""
    if given is None:
        return [None]
    counts: list[int | None] = []
    for count in choices_of("--datapaths", given):
        if not isinstance(count, int) or count < 1:
            hint = "give whole numbers from 1, as in 1,2,4 or 1..8"
            raise UserError(f"the number of datapaths cannot be `{count}`", hint=hint)
        counts.append(count)
    return counts
