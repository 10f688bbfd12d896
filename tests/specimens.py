"""Small ROMs of every family for campaigns, and work that other processes can import."""

import os
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest.mock import patch

from support import BINARY_TOY, ROOT, TOY, TOY_FIELD
from ucurve import api
from ucurve.analysis.campaigns import Workers
from ucurve.workflows.experiments import Experiment, ExperimentOptions
from ucurve.workflows.faulting import FaultOptions, inject_faults

_FOLDER = tempfile.TemporaryDirectory()

STREAMS = """
.curve p256
.input k, stream, scalar[8], secret
.input x, stream
.output r, stream
        IN   A1
        IN   A2
        BIT  A1, #3
        JF   clear
        MUL  B1, A2, A2
        JMP  done
clear:  MUL  B1, A2, #5
        JMP  done
done:   BIT  A2, #1
        JT   send
        ADD  B1, B1, A2
send:   OUT  B1
        END
"""
POWER = (ROOT / "examples" / "power.asm").read_text().replace("scalar[256]", "scalar[8]")
INPUTS = {
    "streams": {"x": 12},
    "power": {"x": 3},
    "hello": {"in_02": "0x3c"},
    "controlled": {"x": 5},
}


@cache
def saved(source, target, curve=None, level="1", overrides=(), **parameters):
    """The folder of a build."""
    with patch("ucurve.workflows.building.selfcheck._MOST_JOBS", 1):
        options = {"overrides": dict(overrides), "parameters": parameters}
        rom = api.build(source, target, curve=curve, level=level, **options)
    rom.save(folder := Path(tempfile.mkdtemp(dir=_FOLDER.name)))
    return folder


def assembled(text, target, suffix=".asm", **overrides):
    folder = Path(tempfile.mkdtemp(dir=_FOLDER.name))
    (source := folder / f"source{suffix}").write_text(text)
    api.asm(source, target, overrides=overrides).save(folder / "rom")
    return folder / "rom"


@cache
def specimen(name):
    hello = (ROOT / "examples" / "hello.psm").read_text()
    field = tuple((key, str(value)) for key, value in TOY_FIELD.items())
    return {
        "hamburg": lambda: saved("hamburg_ladder", "dualfield", TOY),
        "streams": lambda: assembled(STREAMS, "microecc16"),
        "power": lambda: assembled(POWER, "kummer-a2-w136", **{"key.bits": 8}),
        "clusters": lambda: saved("kummer_ladder_clustered", "kummer-a4-w34", level="2"),
        "ld": lambda: saved("ld_ladder", "picoblaze-d82", BINARY_TOY, overrides=field),
        "ld_alone": lambda: saved(
            "ld_ladder", "picoblaze-d1", BINARY_TOY, overrides=(*field, ("controller.count", 1))
        ),
        "controlled": lambda: saved(
            ROOT / "examples" / "controlled.uc",
            ROOT / "examples" / "cores" / "fixed_controller.toml",
            TOY,
        ),
        "hello": lambda: assembled(hello, "kcpsm6", ".psm"),
    }[name]()


def subject(name, mode=None, **values):
    rom, values = api.load(specimen(name)), INPUTS.get(name, {}) | values
    return Experiment(rom._contents, ExperimentOptions(values, mode=mode, max_cycles=10**7)).subject


def faults(folder, values=None, models=(), sample=None, bit=None, progress=None, **settings):
    """Runs a campaign as `Rom.faults` does, and gives the whole report."""
    workers = Workers(settings.pop("jobs", 1), settings.pop("scheduler", None))
    experiment = Experiment(api.load(folder)._contents, ExperimentOptions(values or {}, **settings))
    return inject_faults(experiment, FaultOptions(models, sample, bit), workers, progress)


@dataclass
class Numbers:
    """Each chunk is its own number. The first process to come to `fatal` dies there."""

    chunks: int
    fatal: int | None = None
    grave: Path | None = None

    def run(self, number):
        if number == self.fatal and not self.grave.exists():
            self.grave.write_text(str(os.getpid()))
            os._exit(1)
        return [(number, os.getpid())]
