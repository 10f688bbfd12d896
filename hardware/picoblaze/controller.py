"""The macros that describe a controller and its program memory."""

from ...isa import PicoblazeTarget
from ..macros import Macros, flag, literal


def controller_settings(target: PicoblazeTarget) -> Macros:
    controller = target.controller
    return {
        "PROGRAM_DEPTH": target.program.depth,
        "KCPSM6": flag(target.is_kcpsm6),
        "SCRATCHPAD": controller.scratchpad,
        "INTERRUPT_VECTOR": literal(12, controller.interrupt_vector),
        "HWBUILD": literal(8, controller.hwbuild),
    }
