"""Targets, encodings, the meaning of instructions, and the image that holds a program."""

from .catalogue import Target, builtin_target, builtin_targets, load_target, restore_target
from .fixed_control.target import FixedControlTarget
from .image import Entry, Image, Port, Status
from .kummer.target import KummerTarget
from .memory import KEY, PROGRAM, Location, Memory
from .names import DebugName
from .origin import Origin
from .picoblaze.coprocessor import CoprocessorTarget
from .picoblaze.target import PicoblazeTarget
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
    "restore_target",
]
