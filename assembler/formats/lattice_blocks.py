"""Lattice's block RAMs: SB_RAM40_4K of the iCE40, and DP16KD of the ECP5."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .blocks import Signals, packed, sliced, write_blocks
from .modules import HdlModule


def write_ice40(module: HdlModule) -> Iterator[bytes]:
    return write_blocks(module, [_Ice40(mode) for mode in (3, 2, 1, 0)])


def write_ecp5(module: HdlModule, tool: str = "yosys") -> Iterator[bytes]:
    return write_blocks(module, [_Ecp5(width, tool) for width in (9, 18)])


@dataclass(frozen=True)
class _Ice40:
    """An SB_RAM40_4K: 256 rows of 16 bits, in which narrower words are interleaved.

    A word has `16 >> mode` bits.
    """

    mode: int
    primitive = "SB_RAM40_4K"
    pin_count = 16

    @property
    def address_bits(self) -> int:
        return 8 + self.mode

    @property
    def wiring(self) -> Sequence[int]:
        first_pin = {0: 0, 1: 0, 2: 1, 3: 3}[self.mode]
        return range(first_pin, 16, 1 << self.mode)

    def parameters(self, words: Sequence[int]) -> dict[str, object]:
        rows = [0] * 256
        for address, word in enumerate(words):
            bits = [word >> bit & 1 for bit in range(16 >> self.mode)]
            # A word's bits lie 2^mode columns apart, and the address bits above 8 pick the first.
            rows[address % 256] |= packed(bits, 1 << self.mode) << (address // 256)
        inits = enumerate(sliced(packed(rows, 16), 256, 16))
        modes = {"READ_MODE": self.mode, "WRITE_MODE": self.mode}
        return {**modes, **{f"INIT_{index:X}": f"256'h{digits}" for index, digits in inits}}

    def pins(self, signals: Signals) -> dict[str, str]:
        def address(name: str) -> str:
            return f"{{{3 - self.mode}'b0, {name}}}" if self.mode < 3 else name

        pins = {"RCLK": "clk", "RCLKE": "1'b1", "RE": "1'b1"}
        pins |= {"RADDR": address(signals.read_address), "RDATA": signals.data_out}
        pins |= {"WCLK": "clk", "WCLKE": "1'b1", "WE": signals.write, "MASK": "16'b0"}
        return pins | {"WADDR": address(signals.write_address), "WDATA": signals.data_in}


@dataclass(frozen=True)
class _Ecp5:
    """A DP16KD: 1,024 rows of 18 bits. Port A reads, and port B writes.

    The INITVAL parameters pad each row to 20 bits. In the 9-bit mode, a row holds two words.
    """

    pin_count: int
    tool: str
    primitive = "DP16KD"

    @property
    def address_bits(self) -> int:
        return 10 if self.pin_count == 18 else 11

    @property
    def wiring(self) -> Sequence[int]:
        return range(self.pin_count)

    def parameters(self, words: Sequence[int]) -> dict[str, object]:
        if self.pin_count == 9:
            words = [packed(words[at : at + 2], 9) for at in range(0, len(words), 2)]
        found: dict[str, object] = {f"DATA_WIDTH_{port}": self.pin_count for port in "AB"}
        found |= {f"REGMODE_{port}": '"NOREG"' for port in "AB"}
        literal = '"0x{}"' if self.tool == "diamond" else "320'h{}"
        inits = enumerate(sliced(packed(words, 20), 320, 64))
        return found | {f"INITVAL_{index:02X}": literal.format(digits) for index, digits in inits}

    def pins(self, signals: Signals) -> dict[str, str]:
        # In the 18-bit mode, the two lowest address pins enable the writing of each half.
        unused = ["1'b1", "1'b1", "1'b0", "1'b0"] if self.pin_count == 18 else ["1'b0"] * 3
        buses = {
            "ADA": unused + _bits(signals.read_address, self.address_bits),
            "ADB": unused + _bits(signals.write_address, self.address_bits),
            "DIA": ["1'b0"] * 18,
            "DIB": _bits(signals.data_in, self.pin_count) + ["1'b0"] * (18 - self.pin_count),
            "DOA": _bits(signals.data_out, self.pin_count),
            "CSA": ["1'b0"] * 3,
            "CSB": ["1'b0"] * 3,
        }
        pins = {"CLKA": "clk", "CLKB": "clk", "WEA": "1'b0", "WEB": signals.write}
        pins |= dict.fromkeys(("CEA", "CEB", "OCEA", "OCEB"), "1'b1")
        pins |= dict.fromkeys(("RSTA", "RSTB"), "1'b0")
        for bus, bits in buses.items():
            pins |= {f"{bus}{number}": bit for number, bit in enumerate(bits)}
        return pins


def _bits(wire: str, count: int) -> list[str]:
    return [f"{wire}[{bit}]" for bit in range(count)]
