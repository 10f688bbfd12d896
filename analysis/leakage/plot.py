"""The picture: the start of one trace, and the two t-tests over the whole run."""

from io import BytesIO

import numpy
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .welch import THRESHOLD, Samples

_CLOSE_UP = 800
"""How many samples of the trace are drawn: few enough to tell the operations apart."""


def plotted(trace: NDArray[numpy.float32], halves: Samples, title: str) -> bytes:
    """Draws a trace above the t values of the two `halves`, and returns the PNG file's content."""
    figure = Figure(figsize=(11, 6), layout="constrained")
    above, below = figure.subplots(2)
    figure.suptitle(title, parse_math=False)
    above.plot(trace[:_CLOSE_UP], linewidth=0.6)
    above.set(title="The start of one trace with the fixed inputs", ylabel="bits")
    tallest = 1.1 * numpy.abs(halves[numpy.isfinite(halves)]).max(initial=2 * THRESHOLD)
    for t, label in zip(halves, ("first half", "second half"), strict=True):
        below.plot(t.clip(-tallest, tallest), linewidth=0.4, alpha=0.7, label=label)
    below.legend(loc="upper right", ncols=2)
    for level in (THRESHOLD, -THRESHOLD):
        below.axhline(level, color="tab:red", linestyle="--", linewidth=0.8)
    rule = f"both halves beyond {THRESHOLD}, or beyond -{THRESHOLD}, are a leak"
    below.set(title=f"Fixed against random; {rule}", ylabel="Welch's t")
    for axes in (above, below):
        axes.set(xlabel="instruction", xmargin=0)
    file = BytesIO()
    figure.savefig(file, format="png", dpi=110, metadata={"Software": None})
    return file.getvalue()
