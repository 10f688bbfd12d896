"""What is attached to a PicoBlaze's ports."""

from collections.abc import Iterable


class Peripheral:
    """The hardware on a PicoBlaze's ports. Override the methods for what yours has.

    `cycle` is the clock in which the strobe is high.
    """

    interrupt_at: int | None = None
    """The clock from which the interrupt line is high, until you set something else here."""

    def read(self, port: int, cycle: int) -> int:
        """The byte that an INPUT gets."""
        return 0

    def write(self, port: int, value: int, cycle: int) -> None:
        """Takes the byte of an OUTPUT."""

    def write_constant(self, port: int, value: int, cycle: int) -> None:
        """Takes the byte of an OUTPUTK, whose ports 0 to 15 have a strobe of their own."""

    def acknowledge(self, cycle: int) -> None:
        """Notes that the controller has taken the interrupt, and by default lowers the line."""
        self.interrupt_at = None


class ScheduledInterrupts(Peripheral):
    """A peripheral that raises the interrupt line in each of the given cycles."""

    def __init__(self, cycles: Iterable[int]) -> None:
        self._cycles = sorted(cycles)
        self.rewind()

    def rewind(self) -> None:
        """Starts again from the first request, for a new job."""
        self.acknowledge(-1)

    def acknowledge(self, cycle: int) -> None:
        """Answers all the requests up to `cycle` at once."""
        self.interrupt_at = next((time for time in self._cycles if time > cycle), None)
