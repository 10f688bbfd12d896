"""Measures the PicoBlaze assembler and simulator."""

import tempfile
import time
from pathlib import Path

from speed import command
from ucurve import api

ROUTINE = """
routine_{n}: LOAD s0, size_{n}       ; sums and shifts a block of the scratchpad
loop_{n}:    FETCH s1, (s0)
             ADD total, s1
             ADDCY s3, 00
             SL0 s1
             XOR s1, "U"
             STORE s1, (s0)
             SUB s0, 1'd
             JUMP NZ, loop_{n}
             RETURN
             CONSTANT size_{n}, {size}'d
"""
ROUTINES = 181
CYCLES = 20_000_000


def source() -> str:
    """2,000 words, which call every routine for ever."""
    head = "NAMEREG s2, total\nagain:\n" + "".join(f"CALL routine_{n}\n" for n in range(ROUTINES))
    ports = "INPUT s4, 00\nOUTPUT total, 01\n" * 4
    routines = "".join(ROUTINE.format(n=n, size=n % 7 + 1) for n in range(ROUTINES))
    return f"{head}{ports}JUMP again\n{routines}"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        (path := Path(name, "long.psm")).write_text(source())
        rom = api.asm(path, "kcpsm6")
        print("| command | time | peak memory |\n| --- | --- | --- |")
        arguments = "asm", path, "-t", "kcpsm6", "-o", Path(name, "rom")
        command(f"`asm`, {rom.words:,} words of PSM", *arguments, repeats=9)
    start = time.perf_counter()
    cycles = rom.run(max_cycles=CYCLES).cycles
    rate = cycles / 2 / (time.perf_counter() - start)
    print(f"\n{cycles // 2:,} instructions of that program: {rate / 1e6:.1f} million a second.")


if __name__ == "__main__":
    main()
