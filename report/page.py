"""Fills the page's Jinja templates, which escape every value for HTML."""

from base64 import b64encode
from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import sha256
from itertools import starmap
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
"""The number of colours, for the formulas that take longest. The others share one more."""


class _Section(NamedTuple):
    """What the page shows of one entry."""

    run: SampleRun
    profile: Profile
    gantt: Chart
    lifetimes: Chart
    bounds: dict[str, int]
    """The lower bounds on the cycles of the close-up, by what sets each."""
    lines: Counter[Origin | None]
    """The cycles of each source line."""
    charted: set[str]
    """The formulas that have bars."""


def page(
    image: Image,
    provenance: Provenance,
    code: AnnotatedCode,
    profiled: Sequence[tuple[SampleRun, Profile]],
    verdicts: Mapping[str, Saved],
) -> str:
    """The HTML text of the page."""
    slots, profiles = Slots(image), [profile for _, profile in profiled]
    edited = changed_since_built(provenance.folder) if provenance.folder else []

    def section(run: SampleRun, profile: Profile) -> _Section:
        gantt = gantt_chart(profile.close_up, slots)
        return _Section(
            run,
            profile,
            gantt,
            lifetime_chart(profile.close_up, run.entry, slots),
            _bounds(profile, provenance, run.entry is image.entries[0] and not edited),
            code.by_line(profile.shares),
            {code.formula_at(bar.address) for bar in gantt.bars if bar.address is not None},
        )

    totals = sum((code.by_formula(profile.shares) for profile in profiles), Counter[str]())
    ranks = {name: rank for rank, (name, _) in enumerate(totals.most_common(_COLOURS))}
    script = (_TEMPLATES / "report.js").read_text("utf-8")
    template = _environment().get_template("report.html.j2")
    return template.render(
        image=image,
        recipe=provenance.recipe,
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


def _bounds(profile: Profile, provenance: Provenance, is_as_scheduled: bool) -> dict[str, int]:
    """The lower bounds on the cycles of a close-up, by what sets each.

    The scheduler's own bound holds only for the code that it scheduled. `is_as_scheduled` says that
    this is the first entry, and that nothing in the build folder was edited.
    """
    view, schedule = profile.close_up, provenance.recipe.schedule
    bounds = {"the critical path": view.path_cycles, view.bottleneck: view.bottleneck_cycles}
    if schedule and is_as_scheduled:
        scheduled_cycles = schedule.cycles_per_iteration or profile.result.cycles
        if view.cycles == scheduled_cycles:
            bounds["paths, units and bus together"] = schedule.lower_bound
    return bounds


def _stretches(image: Image, code: AnnotatedCode) -> dict[str, list[tuple[str, list[int]]]]:
    """The runs of consecutive words that belong to one formula, by program memory."""
    depth, memories = len(image.program.words), image.target.programs
    found: dict[str, list[tuple[str, list[int]]]] = {name: [] for name in memories}
    for address in code.rows:
        runs, formula = found[memories[address // depth]], code.formula_at(address)
        if runs:
            last_formula, addresses = runs[-1]
            if last_formula == formula and addresses[-1] == address - 1:
                addresses.append(address)
                continue
        runs.append((formula, [address]))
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
