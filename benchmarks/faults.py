"""What every single fault does to `x25519_verified`."""

from ucurve import api
from ucurve.analysis.faults.campaign import KINDS, SAFE, UNDEFINED

from .harness import Build, exact, options, table

MODELS = ("flip", "zero", "random", "skip", "key", "swap", "constant")


@exact
def x25519_verified() -> str:
    folder = Build("x25519_verified", "dualfield").folder()
    report = api.faults(folder, models=MODELS, jobs=options.jobs)
    totals = {model: each.total for model, each in report.models.items()}
    rows = ([f"`{m}`", t.runs, *(t.kinds.get(k, 0) for k in KINDS)] for m, t in totals.items())
    head = (f"({kind})" if kind in (SAFE, UNDEFINED) else kind for kind in KINDS)
    return table(["model", "runs", *head], rows)
