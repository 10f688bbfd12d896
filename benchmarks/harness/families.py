"""The ROM and the job that stand for each family in the timed benchmarks."""

from pathlib import Path

from .builds import Build

FAMILIES = {
    "MicroECC": Build("hamburg_ladder", "microecc16", "p256"),
    "dual-field": Build("hamburg_ladder", "dualfield", "p256"),
    "Kummer": Build("kummer_ladder", "kummer-a3-w68", "gaudry_schost"),
    "coprocessor": Build("ld_ladder", "picoblaze-d82", "b163"),
}
KEY = 3**100
PICOBLAZE = "kcpsm6"

_ROUTINES = 181
_MAIN = """
             NAMEREG s2, total
             LOAD s4, 200'd
again:       {calls}
             SUB s4, 01
             JUMP NZ, again
             OUTPUT total, 01
             OUTPUT s3, 02
stop:        JUMP stop
"""
_ROUTINE = """
routine_{n}: LOAD s0, size_{n}
loop_{n}:    FETCH s1, (s0)
             ADD total, s1
             ADDCY s3, 00
             SL0 s1
             XOR s1, s4
             STORE s1, (s0)
             SUB s0, 1'd
             JUMP NZ, loop_{n}
             RETURN
             CONSTANT size_{n}, {size}'d
"""


def write_psm(folder: Path) -> Path:
    """Sums and shifts blocks of the scratchpad in short loops, and sends the sum to two ports."""
    calls = "\n".join(f"CALL routine_{n}" for n in range(_ROUTINES))
    routines = "".join(_ROUTINE.format(n=n, size=n % 7 + 1) for n in range(_ROUTINES))
    path = folder / "sums.psm"
    path.write_text(_MAIN.format(calls=calls) + routines)
    return path
