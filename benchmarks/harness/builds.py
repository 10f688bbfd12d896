"""ROMs that benchmarks share. build/bench keeps them for each state of the product."""

import gc
import hashlib
import sys
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from ucurve import api

from .pieces import ROOT, options

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Build:
    """Arguments of `api.build`."""

    source: str
    target: str
    curve: str | None = None
    level: str = "2"
    more: Mapping[str, object] = field(default_factory=dict[str, object])

    def folder(self) -> Path:
        """The build folder, which is made now if it is missing."""
        path = place_of(self)
        if not path.exists():
            _make((self, path))
        return path

    def rom(self) -> api.Rom:
        return api.load(self.folder())


def folders(builds: Iterable[Build]) -> list[Path]:
    """The build folders. Missing ones are made on all cores."""
    wanted = [(build, place_of(build)) for build in builds]
    in_parallel(_make, list({p: (build, p) for build, p in wanted if not p.exists()}.values()))
    return [path for _, path in wanted]


def roms(builds: Iterable[Build]) -> list[api.Rom]:
    return [api.load(folder) for folder in folders(builds)]


def in_parallel(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Map a function over items in other processes. It must be defined at a module's top level."""
    if (workers := min(options.jobs, len(items))) < 2:
        return list(map(function, items))
    with ProcessPoolExecutor(workers, get_context("spawn"), gc.set_threshold, (50_000,)) as pool:
        return list(pool.map(function, items))


def _make(order: tuple[Build, Path]) -> None:
    build, path = order
    arguments = {"curve": build.curve, "level": build.level, **build.more}
    rom = api.build(build.source, build.target, **arguments)
    with TemporaryDirectory(dir=path.parent) as staging:
        rom.save(Path(staging, "rom"))
        if not path.exists():  # another run may have been quicker
            Path(staging, "rom").rename(path)
    print(f"  built {Path(build.source).name}, {build.target}, -O {build.level}", file=sys.stderr)


def place_of(work: object) -> Path:
    return _store() / hashlib.sha256(repr(work).encode()).hexdigest()[:16]


@cache
def _store() -> Path:
    """The folder of shared builds, named by a digest of everything that a ROM can depend on."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    packages = project["tool"]["importlinter"]["root_packages"]
    digest = hashlib.sha256(version("ortools").encode())
    for name in (
        "examples",
        "benchmarks/formulas",
        *(package.removeprefix("ucurve.") for package in packages),
    ):
        for path in sorted((ROOT / name).rglob("*")):
            if path.is_file() and path.suffix != ".md" and "__pycache__" not in path.parts:
                digest.update(path.name.encode() + path.read_bytes())
    store = ROOT / "build" / "bench" / f"roms-{digest.hexdigest()[:16]}"
    store.mkdir(parents=True, exist_ok=True)
    return store
