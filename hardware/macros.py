"""The values of the macros in `ucurve_config.vh`."""

Macros = dict[str, int | str]

HOST_WORD_BITS = 256
"""The widest word that `ucurve_host.v` can reach."""


def literal(bits: int, value: int) -> str:
    """A sized hexadecimal literal of Verilog."""
    return f"{bits}'h{value:x}"


def flag(condition: bool) -> str:
    """A one-bit literal of Verilog."""
    return f"1'b{condition:d}"


def index_bits(count: int) -> int:
    """The width of an index into `count` things, which is at least 1."""
    return max((count - 1).bit_length(), 1)
