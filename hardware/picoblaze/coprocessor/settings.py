"""The macros of `ucurve_config.vh` for a coprocessor. The logic meets any target's latencies."""

from msgspec import structs

from ....isa import CoprocessorTarget, Image
from ...macros import Macros, literal
from ..controller import controller_settings


def settings(image: Image[CoprocessorTarget]) -> Macros:
    target = image.target
    degree, datapath = target.field.bits, target.datapath
    macros = controller_settings(target) | {
        "DEGREE": degree,
        "LOW_TERMS": literal(degree, target.field.modulus ^ 1 << degree),
        "DIGIT": min(datapath.digit, degree),
        "REGISTERS": datapath.registers,
        "SUBTRACT_CYCLES": datapath.subtract_cycles,
    }
    if target.controller.count == 2:
        macros["SECOND_CONTROLLER"] = 1
    for name, field in target.layout.items():
        macros |= {f"{name.upper()}_LOW": field.low, f"{name.upper()}_BITS": field.width}
    opcode_bits = target.layout["opcode"].width
    for name, number in structs.asdict(target.opcodes).items():
        macros[f"OP_{name}"] = literal(opcode_bits, number)
    return macros
