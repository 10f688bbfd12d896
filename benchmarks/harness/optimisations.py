"""Runs of `ucurve optimise` that benchmarks share. They are kept beside the ROMs."""

import pickle
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ucurve import api
from ucurve.files.writing import write_atomically

from .builds import in_parallel, place_of


@dataclass(frozen=True)
class Optimisation:
    """Arguments of `api.optimise`."""

    source: str
    target: str
    more: Mapping[str, object] = field(default_factory=dict[str, object])


def optimised(wanted: Iterable[Optimisation]) -> list[api.Optimised]:
    """What is missing is run on all cores."""
    files = [(each, place_of(each).with_suffix(".pickle")) for each in wanted]
    in_parallel(_run, [(each, file) for each, file in files if not file.exists()])
    return [pickle.loads(file.read_bytes()) for _, file in files]


def _run(order: tuple[Optimisation, Path]) -> None:
    each, file = order
    result = api.optimise(each.source, each.target, file.with_suffix(".uc"), **each.more)
    write_atomically(file, pickle.dumps(result))
