"""Targets, encodings, the meaning of instructions, and the image that holds a program."""

from .catalogue import Target, builtin_target, builtin_targets, load_target, restore_target
from .image import PROGRAM, Entry, Image, Location, Memory, Origin, Port, Status

__all__ = [
    "PROGRAM",
    "Entry",
    "Image",
    "Location",
    "Memory",
    "Origin",
    "Port",
    "Status",
    "Target",
    "builtin_target",
    "builtin_targets",
    "load_target",
    "restore_target",
]
