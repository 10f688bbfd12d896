"""What is attached to a PicoBlaze's ports."""

from collections.abc import Iterable


class Peripheral:
    """Override what your hardware has. `cycle` is the clock in which the strobe is high."""

    interrupt_at: int | None = None
    """The interrupt line is high from this clock on, until you set something else here."""

    def read(self, port: int, cycle: int) -> int:
        """The byte that an INPUT gets."""
        return 0

    def write(self, port: int, value: int, cycle: int) -> None:
        """An OUTPUT."""

    def write_constant(self, port: int, value: int, cycle: int) -> None:
        """An OUTPUTK, whose ports 0 to 15 have a strobe of their own."""

    def acknowledge(self, cycle: int) -> None:
        """The controller has taken the interrupt."""
        self.interrupt_at = None


class ScheduledInterrupts(Peripheral):
    """Raises the line in each of the given cycles."""

    def __init__(self, cycles: Iterable[int]) -> None:
        self._cycles = sorted(cycles)
        self.rewind()

    def rewind(self) -> None:
        self.acknowledge(-1)

    def acknowledge(self, cycle: int) -> None:
        """One acknowledgement answers all the requests that came before it."""
        self.interrupt_at = next((time for time in self._cycles if time > cycle), None)
