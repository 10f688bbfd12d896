"""Simulators, which run an assembled image bit for bit and cycle for cycle.

A simulator takes an image and a job's inputs, and gives the outputs and the cycles, or the rule of
the machine that the program broke. The self-check compares these results with the interpreter's,
and co-simulation compares them with the Verilog's.

Each engine has a folder, with three ways to run its images:

- A `Core` (`core.py`) runs whole jobs at full speed.
- A `Follower` (`following.py`) shows each instruction to a trace, a waveform or a debugger.
- A `Probe` (`probing.py`) can be stopped, saved and tampered with, for fault and leakage analysis.

Read `core.py` first, and then the `core.py` of an engine. The exception `Fault` means that the
program broke a rule of the machine; it is not an injected fault. A fast path, such as generated
code, never reports one. It gives up, and the simulator that takes one instruction at a time finds
the cause.
"""

from ..isa import Image
from ..isa.engines import part_for
from .core import Core
from .following import Follower
from .picoblaze.peripheral import Peripheral
from .probing import Probe
from .result import Result

__all__ = ["Core", "Peripheral", "Result", "core_for", "follower_for", "probe_for"]


def core_for(image: Image) -> Core:
    return part_for(image.target, "core")(image)


def follower_for(image: Image, peripheral: Peripheral | None = None) -> Follower:
    """A follower with a new core. Only a PicoBlaze without a datapath uses the peripheral."""
    follower = part_for(image.target, "follower")(image)
    follower.attach(peripheral)
    return follower


def probe_for(image: Image) -> Probe:
    return part_for(image.target, "probe")(image)
