"""Assembly text to image and back, and memory files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..isa import CoprocessorTarget, Image, KummerTarget, PicoblazeTarget, Target
from .disassembly import Disassembly

if TYPE_CHECKING:
    from ..language import Curve
    from .assembly import Assembly
    from .picoblaze.assembly import PicoblazeAssembly
    from .picoblaze.coprocessor import CoprocessorAssembly

# Each family is imported when it is needed, so that a command starts without the others.


def assembly_for(
    target: Target, curve: Curve | None = None
) -> Assembly | PicoblazeAssembly | CoprocessorAssembly:
    if isinstance(target, CoprocessorTarget):
        from .picoblaze.coprocessor import CoprocessorAssembly

        return CoprocessorAssembly(target, curve)
    if isinstance(target, PicoblazeTarget):
        from .picoblaze.assembly import PicoblazeAssembly

        if curve:
            target.require_field(curve.field, None)
        return PicoblazeAssembly(target)
    if isinstance(target, KummerTarget):
        from .kummer.assembly import KummerAssembly

        return KummerAssembly(target, curve)
    from .microecc.assembly import MicroeccAssembly

    return MicroeccAssembly(target, curve)


def disassembly_of(image: Image) -> Disassembly:
    if isinstance(image.target, CoprocessorTarget):
        from .picoblaze.disassembly import CoprocessorDisassembly

        return CoprocessorDisassembly(image)
    if isinstance(image.target, PicoblazeTarget):
        from .picoblaze.disassembly import PicoblazeDisassembly

        return PicoblazeDisassembly(image)
    if isinstance(image.target, KummerTarget):
        from .kummer.disassembly import KummerDisassembly

        return KummerDisassembly(image)
    from .microecc.disassembly import MicroeccDisassembly

    return MicroeccDisassembly(image)
