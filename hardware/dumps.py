"""Gives the bench's value change dump the times that `run --vcd` uses."""

import re
from pathlib import Path
from typing import IO

from ..diagnostics import UserError

_DUMP = "waves.vcd"


def copy_in_real_time(folder: Path, output: IO[bytes], half_period_ps: int) -> None:
    """Copies the bench's dump from `folder` to `output`, with its times in picoseconds.

    The bench's unit of time is half a clock period, and its dump starts one unit before cycle 0.
    """
    if not (folder / _DUMP).is_file():
        hint = "its bench must know `+vcd`; write the folder again with `ucurve rtl`"
        raise UserError("the Verilog wrote no waves", hint=hint)
    with (folder / _DUMP).open("rb") as dump:
        header: list[bytes] = []
        while (line := dump.readline()) and not line.startswith(b"#"):
            header.append(line)
        text = re.sub(rb"\$date\b.*?\$end\s*", b"", b"".join(header), count=1, flags=re.S)
        text = re.sub(rb"\$timescale\b.*?\$end", b"$timescale 1 ps $end", text, count=1, flags=re.S)
        output.write(text + b"#0\n")
        start = int(line[1:] or 0) + 1
        for line in dump:
            if not line.startswith(b"#"):
                output.write(line)
                continue
            half_periods = int(line[1:]) - start
            if half_periods > 0:
                output.write(b"#%d\n" % (half_periods * half_period_ps))
