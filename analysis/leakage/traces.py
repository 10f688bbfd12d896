"""A `.npy` file of traces, which is written and read a few rows at a time."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import numpy
from numpy.lib.format import write_array_header_1_0
from numpy.typing import NDArray

from .campaign import SAMPLE


class TraceFile:
    """A matrix with a row for each trace, which may be too large for memory."""

    def __init__(self, path: Path, rows: int, samples: int) -> None:
        self.path = path
        self._rows, self._samples = rows, samples
        header = BytesIO()
        shape = {"descr": SAMPLE.str, "fortran_order": False, "shape": (rows, samples)}
        write_array_header_1_0(header, shape)
        self._header = header.getvalue()

    def offset(self, row: int) -> int:
        """The position in the file at which a row begins."""
        return len(self._header) + row * self._samples * SAMPLE.itemsize

    def holds(self, rows: int) -> bool:
        """Whether the file has at least so many rows, as a resumed campaign needs."""
        return self.path.is_file() and self.path.stat().st_size >= self.offset(rows)

    def write(self, row: int, traces: NDArray[numpy.float32]) -> None:
        """Writes traces from this row on. Row 0 begins a new file."""
        with self.path.open("r+b" if row else "wb") as file:
            file.write(self._header)
            file.seek(self.offset(row))
            file.write(traces.tobytes())

    def __iter__(self) -> Iterator[NDArray[numpy.float32]]:
        with self.path.open("rb") as file:
            file.seek(self.offset(0))
            for _ in range(self._rows):
                yield numpy.frombuffer(file.read(self._samples * SAMPLE.itemsize), SAMPLE)
