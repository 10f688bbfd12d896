"""File tests of the passes whose input or output is not plain IR: a source in, `--dump` out.

A case's title begins `PASS on TARGET:`. Each build's self-check compares the ROM with the source.
"""

import re
from pathlib import Path

from support import cases
from ucurve import api

CASES = Path(__file__).with_name("dumps.cases")


def test_the_dumps(write, golden):
    text = ""
    for title, source in cases(CASES):
        name, target = re.match(r"(\w+) on (\S+):", title).groups()
        dumps = []
        api.build(
            write("main.uc", source),
            target,
            routine="main",
            level=2 if name == "formulas" else 1,
            dump={name: dumps.append},
        )
        text += f"=== {title}\n{dumps[-1]}\n"
    golden(CASES.with_suffix(".expected"), text)
