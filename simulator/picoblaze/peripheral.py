"""What is attached to a PicoBlaze's ports."""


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
