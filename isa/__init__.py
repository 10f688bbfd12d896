"""The machines that ucurve builds for: their descriptions, their instructions, and their ROMs.

This folder takes a target file, which describes a core in TOML, and gives a checked `Target`: the
core's memories, the encoding of its instructions, and what each instruction does. The compiler, the
assembler, the simulator and the validator all work from that one description. What they hand to one
another is an `Image`, the contents of every memory.

Read `description.py` first, for what all targets share, then `catalogue.py`, which loads one, and
`image.py`. Each engine has a folder of its own, and `engines.py` finds an engine's code in the
other layers.
"""

from .catalogue import Target, builtin_target, builtin_targets, load_target, restore_target
from .fixed_control.target import FixedControlTarget
from .image import Entry, Image, Port, Status
from .kummer.target import KummerTarget
from .memory import KEY, PROGRAM, Location, Memory
from .names import DebugName
from .origin import Origin
from .picoblaze.coprocessor import CoprocessorTarget
from .picoblaze.target import PicoblazeTarget
from .remedies import require_field
from .sequential.target import SequentialTarget

__all__ = [
    "KEY",
    "PROGRAM",
    "CoprocessorTarget",
    "DebugName",
    "Entry",
    "FixedControlTarget",
    "Image",
    "KummerTarget",
    "Location",
    "Memory",
    "Origin",
    "PicoblazeTarget",
    "Port",
    "SequentialTarget",
    "Status",
    "Target",
    "builtin_target",
    "builtin_targets",
    "load_target",
    "require_field",
    "restore_target",
]
