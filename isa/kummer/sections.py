"""The tables of a Kummer target file."""

from typing import Annotated

from msgspec import Meta

from ..description import Natural, Section
from ..encoding import Bits
from .arithmetic import SwapVersion

Count = Annotated[int, Meta(ge=1, le=16)]
Duration = Annotated[int, Meta(ge=1, le=1000)]


class KummerProgramSection(Section, frozen=True):
    word_bits: Annotated[int, Meta(ge=1, le=256)]
    depth: Annotated[int, Meta(ge=1, le=1 << 13)]


class KummerDataSection(Section, frozen=True):
    element_bits: Annotated[int, Meta(ge=8, le=2080)]
    word_bits: Annotated[int, Meta(ge=1, le=2080)]
    depth: Annotated[int, Meta(ge=1, le=1 << 16)]


class KummerKeySection(Section, frozen=True):
    bits: Annotated[int, Meta(ge=1, le=4096)]


class Units(Section, frozen=True):
    """The units of each cluster. CSWAP V3 joins two clusters; the other versions serve one."""

    addsub: Count
    mult: Count
    threads: Count
    """How many products each Mult works on at once. The threads take turns on its datapath."""
    cswap: SwapVersion


class KummerFields(Section, frozen=True):
    opcode: Bits
    unit: Bits
    mode: Bits
    a: Bits
    b: Bits
    immediate: Bits


class KummerOpcodes(Section, frozen=True):
    NOP: Natural
    READ: Natural
    WRITE: Natural
    WAIT: Natural
    JUMP: Natural
    END: Natural


class UnitCodes(Section, frozen=True):
    """The value of the `unit` field for each unit. A list may be longer than the machine needs."""

    addsub: list[Natural]
    mult: list[Natural]
    cswap: Natural


class Modes(Section, frozen=True):
    """The values of the `mode` field: for each `UnitMode`, and for its opposite."""

    add: Natural
    sub: Natural
    hold: Natural
    advance: Natural
    cs0: Natural
    cs1: Natural
    always: Natural
    unless_done: Natural


class Cycles(Section, frozen=True):
    """The units' timing. A latency runs from the start of a READ to the start of its WRITE.

    An interval is the least time from one READ of a unit to the next.
    """

    addsub: Duration
    addsub_interval: Duration
    cswap: Duration
    cswap_interval: Duration
    mult: Duration
    mult_slot: Annotated[int, Meta(ge=1, le=32)]
    """The cycles of one thread's turn in a Mult. A product can start only at a multiple of this."""
    mult_passes: Annotated[int, Meta(ge=1, le=64)]
    """The number of turns of its thread that a product needs."""
    jump: Duration
