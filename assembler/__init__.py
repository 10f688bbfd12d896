"""Assembly text to image and back, and memory files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..isa import Image, Target
from ..isa.engines import part_for
from .disassembly import Disassembly

if TYPE_CHECKING:
    from ..language import Curve
    from .assembly import Assembly
    from .picoblaze.assembly import PicoblazeAssembly
    from .picoblaze.coprocessor import CoprocessorAssembly


def assembly_for(
    target: Target, curve: Curve | None = None
) -> Assembly | PicoblazeAssembly | CoprocessorAssembly:
    return part_for(target, "assembly")(target, curve)


def disassembly_of(image: Image) -> Disassembly:
    return part_for(image.target, "disassembly")(image)
