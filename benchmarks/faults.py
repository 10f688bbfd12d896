"""What faults do to the verified programs."""

from collections.abc import Iterable, Mapping
from typing import Any

from ucurve import api
from ucurve.analysis.faults.campaign import KINDS, SAFE, UNDEFINED

from .harness import Build, exact, folders, options, table

MODELS = ("flip", "zero", "random", "skip", "key", "swap", "constant")
HEADINGS = ["runs", *(f"({kind})" if kind in (SAFE, UNDEFINED) else kind for kind in KINDS)]
VERIFIED = {
    "x25519_verified": ("dualfield", None),
    "uniform_jacobian": ("dualfield", None),
    "ld_ladder": ("picoblaze-d82", "verify"),
}
"""Each with its target and mode."""
BARE_SAMPLE, DOUBLE_SAMPLE = 100, 1000


def cells(counts: Mapping[str, Any]) -> list[int]:
    return [counts[key] for key in ("runs", *KINDS)]


def campaign(
    name: str, models: Iterable[str], sample: int | None = None, **more: object
) -> dict[str, dict[str, Any]]:
    target, mode = VERIFIED[name]
    (folder,) = folders([Build(name, target, more=more)])
    return api.load(folder).faults(models=models, sample=sample, mode=mode, jobs=options.jobs)


@exact
def x25519_verified() -> str:
    found = campaign("x25519_verified", MODELS)
    rows = ([f"`{model}`", *cells(counts)] for model, counts in found.items())
    return table(["model", *HEADINGS], rows)


@exact
def bare() -> str:
    def row(name: str) -> list[object]:
        found = campaign(name, MODELS, BARE_SAMPLE, parameters={"bare": 1})
        return [f"`{name}`", *(found[model]["silent"] for model in MODELS)]

    head = f"silent, of {BARE_SAMPLE}", *(f"`{model}`" for model in MODELS)
    return table(head, map(row, VERIFIED))


@exact
def permanent_and_double() -> str:
    rows: list[list[object]] = []
    for name in VERIFIED:
        # No program has as many cells as that, so `permanent` takes them all.
        for model, counts in campaign(name, ["permanent", "double"], DOUBLE_SAMPLE).items():
            rows.append([f"`{name}`", f"`{model}`", *cells(counts)])
    return table(["program", "model", *HEADINGS], rows)
