"""Fills the page's templates. All that they print is escaped."""

from base64 import b64encode
from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import sha256
from itertools import groupby, starmap
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ..analysis.leakage.welch import THRESHOLD
from ..analysis.profiling.profile import Profile
from ..build_folder.earlier_build import changed_since_built
from ..build_folder.provenance import Provenance
from ..diagnostics import plural, printable
from ..isa import Image, Origin
from ..workflows.sample_runs import SampleRun
from .charts import Chart, gantt_chart, lifetime_chart
from .code import AnnotatedCode
from .memory import Slots
from .verdicts import Saved

_TEMPLATES = Path(__file__).with_name("templates")
_COLOURS = 9
"""For the formulas that take longest. The others share one more."""


class _Section(NamedTuple):
    run: SampleRun
    profile: Profile
    gantt: Chart
    lifetimes: Chart
    bounds: dict[str, int]
    """On the cycles of the close-up, by what sets them."""
    lines: Counter[Origin | None]
    charted: set[str]
    """The formulas that have bars."""


def page(
    image: Image,
    made: Provenance,
    code: AnnotatedCode,
    profiled: Sequence[tuple[SampleRun, Profile]],
    verdicts: Mapping[str, Saved],
) -> str:
    slots, profiles = Slots(image), [profile for _, profile in profiled]
    edited = changed_since_built(made.folder) if made.folder else []

    def section(run: SampleRun, profile: Profile) -> _Section:
        gantt = gantt_chart(profile.close_up, slots)
        return _Section(
            run,
            profile,
            gantt,
            lifetime_chart(profile.close_up, run.entry, slots),
            _bounds(profile, made, run.entry is image.entries[0] and not edited),
            code.by_line(profile.shares),
            {code.formula_at(bar.address) for bar in gantt.bars if bar.address is not None},
        )

    totals = sum((code.by_formula(profile.shares) for profile in profiles), Counter[str]())
    ranks = {name: rank for rank, (name, _) in enumerate(totals.most_common(_COLOURS))}
    script = (_TEMPLATES / "report.js").read_text("utf-8")
    return (
        _environment()
        .get_template("report.html.j2")
        .render(
            image=image,
            recipe=made.recipe,
            edited=edited,
            code=code,
            sections=list(starmap(section, profiled)),
            commands={at: texts for each in profiles for at, texts in each.commands.items()},
            verdicts=verdicts,
            threshold=THRESHOLD,
            banks=slots.memory_map(profiles),
            stretches=_stretches(image, code),
            colour=lambda formula: f"c{ranks.get(formula, _COLOURS)}",
            style=Markup((_TEMPLATES / "report.css").read_text("utf-8")),
            script=Markup(script),
            script_digest=b64encode(sha256(script.encode()).digest()).decode(),
        )
    )


def _bounds(profile: Profile, made: Provenance, is_as_scheduled: bool) -> dict[str, int]:
    view, schedule = profile.close_up, made.recipe.schedule
    bounds = {"the critical path": view.path_cycles, view.bottleneck: view.bottleneck_cycles}
    scheduled = schedule and (schedule.cycles_per_iteration or profile.result.cycles)
    if schedule and is_as_scheduled and view.cycles == scheduled:
        bounds["paths, units and bus together"] = schedule.lower_bound
    return bounds


def _stretches(image: Image, code: AnnotatedCode) -> dict[str, list[tuple[str, list[int]]]]:
    """For each program memory, the runs of words that belong to one formula."""
    depth = len(image.program.words)
    found = {name: list[tuple[str, list[int]]]() for name in image.target.programs}
    runs = groupby(
        enumerate(code.rows),
        lambda pair: (pair[1] // depth, code.formula_at(pair[1]), pair[1] - pair[0]),
    )
    for (number, formula, _), run in runs:
        found[image.target.programs[number]].append((formula, [address for _, address in run]))
    return found


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        undefined=StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "number": lambda value: f"{round(value):,}",
        "share": lambda part, whole: f"{100 * part / (whole or 1):.1f}%",
        "plural": plural,
        "printable": lambda text: printable(str(text).expandtabs(4)),
    }
    return environment
