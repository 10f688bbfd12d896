"""The macros that describe a controller and its program memory."""

from ...isa import PicoblazeTarget


def controller_settings(target: PicoblazeTarget) -> dict[str, int | str]:
    controller = target.controller
    return {
        "PROGRAM_DEPTH": target.program.depth,
        "KCPSM6": f"1'b{target.is_kcpsm6:d}",
        "SCRATCHPAD": controller.scratchpad,
        "INTERRUPT_VECTOR": f"12'h{controller.interrupt_vector:03x}",
        "HWBUILD": f"8'h{controller.hwbuild:02x}",
    }
