"""Assembly text to image and back, and memory files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..isa import Image, KummerTarget, Target
from .disassembly import Disassembly
from .kummer.disassembly import KummerDisassembly
from .microecc.disassembly import MicroeccDisassembly

if TYPE_CHECKING:
    from ..language import Curve
    from .assembly import Assembly


def assembly_for(target: Target, curve: Curve | None = None) -> Assembly:
    # Imported here, because `run` starts faster without the parser.
    from .kummer.assembly import KummerAssembly
    from .microecc.assembly import MicroeccAssembly

    if isinstance(target, KummerTarget):
        return KummerAssembly(target, curve)
    return MicroeccAssembly(target, curve)


def disassembly_of(image: Image) -> Disassembly:
    is_kummer = isinstance(image.target, KummerTarget)
    return KummerDisassembly(image) if is_kummer else MicroeccDisassembly(image)
