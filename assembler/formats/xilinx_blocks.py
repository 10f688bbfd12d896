"""Xilinx's block RAMs. Port A reads and port B writes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .blocks import Signals, packed, sliced, write_blocks
from .modules import HdlModule

_INIT_BITS = 256
_SPARTAN_DATA = "DI{}", "DIP{}", "DO{}", "DOP{}"


def write(module: HdlModule, primitive: str = "ramb18e1", parity: str = "top") -> Iterator[bytes]:
    sizes = (1, 2, 4, 8) if primitive.startswith("ramb36") else (1, 2, 4)
    return write_blocks(module, [_Shape(primitive.upper(), size, parity) for size in sizes])


@dataclass(frozen=True)
class _Shape:
    """A primitive whose words have `size` bytes and as many parity bits.

    The parity bits are plain storage, on the top pins. `parity` says which bits of a word they
    take: the top ones, or every ninth.
    """

    family: str
    size: int
    parity: str

    @property
    def primitive(self) -> str:
        width = 9 * self.size
        return f"RAMB16_S{width}_S{width}" if self.family == "RAMB16" else self.family

    @property
    def pin_count(self) -> int:
        return 9 * self._pin_size

    @property
    def address_bits(self) -> int:
        return (self._capacity // self.size).bit_length() - 1

    @property
    def wiring(self) -> Sequence[int]:
        parity_pins = [8 * self._pin_size + byte for byte in range(self.size)]
        if self.parity == "top":
            return [*range(8 * self.size), *parity_pins]
        pins: list[int] = []
        for byte, parity_pin in enumerate(parity_pins):  # every ninth bit is on a parity pin
            pins += [*range(8 * byte, 8 * byte + 8), parity_pin]
        return pins

    def parameters(self, words: Sequence[int]) -> dict[str, object]:
        size, wiring = self.size, list(enumerate(self.wiring))
        on_pins = [sum((word >> bit & 1) << pin for bit, pin in wiring) for word in words]
        data = packed([word % (1 << (8 * size)) for word in on_pins], 8 * size)
        parity = packed([word >> (8 * self._pin_size) for word in on_pins], size)
        found = self._settings() | {f"WRITE_MODE_{port}": '"READ_FIRST"' for port in "AB"}
        for name, value, bits in (("INIT", data, 8), ("INITP", parity, 1)):
            rows = sliced(value, _INIT_BITS, self._capacity * bits // _INIT_BITS)
            found |= {f"{name}_{index:02X}": f"256'h{row}" for index, row in enumerate(rows)}
        return found

    def pins(self, signals: Signals) -> dict[str, str]:
        if self.family == "RAMB16":
            return self._spartan3_pins(signals)
        return self._spartan6_pins(signals) if self._is_spartan6 else self._later_pins(signals)

    @property
    def _capacity(self) -> int:
        """The bytes of data that a block holds, without parity."""
        return 4096 if self.family.startswith("RAMB36") else 2048

    @property
    def _is_spartan6(self) -> bool:
        return self.family == "RAMB16BWER"

    @property
    def _port_size(self) -> int:
        """The bytes that one port has pins for."""
        if self.family == "RAMB16":
            return self.size
        return 2 if self.family.startswith("RAMB18") else 4

    @property
    def _is_joined(self) -> bool:
        """Whether the mode is simple dual-port, where A's pins and B's each carry half a word."""
        return self.size > self._port_size

    @property
    def _pin_size(self) -> int:
        """The bytes that the data wires have pins for."""
        return max(self.size, self._port_size)

    def _settings(self) -> dict[str, object]:
        width = 9 * self.size
        if self.family == "RAMB16":
            return {}
        found: dict[str, object] = {"DOA_REG": 0, "DOB_REG": 0}
        if self._is_spartan6:
            found |= {"DATA_WIDTH_A": width, "DATA_WIDTH_B": width}
            return found | {"SIM_DEVICE": '"SPARTAN6"'}
        found |= {"READ_WIDTH_A": width, "WRITE_WIDTH_B": width}
        if self.family.endswith("E2"):
            return found | {"CLOCK_DOMAINS": '"COMMON"'}
        mode = '"SDP"' if self._is_joined else '"TDP"'
        return found | {"RAM_MODE": mode, "SIM_DEVICE": '"7SERIES"'}

    def _spartan3_pins(self, signals: Signals) -> dict[str, str]:
        pins = {"CLKA": "clk", "CLKB": "clk", "ENA": "1'b1", "ENB": "1'b1"}
        pins |= {"ADDRA": signals.read_address, "ADDRB": signals.write_address}
        pins |= {"WEA": "1'b0", "WEB": signals.write, "SSRA": "1'b0", "SSRB": "1'b0"}
        return pins | self._data_pins(signals, _SPARTAN_DATA)

    def _spartan6_pins(self, signals: Signals) -> dict[str, str]:
        pins = {"CLKA": "clk", "CLKB": "clk", "ENA": "1'b1", "ENB": "1'b1"}
        pins["ADDRA"] = self._address(signals.read_address)
        pins["ADDRB"] = self._address(signals.write_address)
        pins |= {"WEA": "4'b0", "WEB": _repeated(4, signals.write)}
        pins |= dict.fromkeys(("REGCEA", "REGCEB", "RSTA", "RSTB"), "1'b0")
        return pins | self._data_pins(signals, _SPARTAN_DATA)

    def _later_pins(self, signals: Signals) -> dict[str, str]:
        size = self._port_size
        pins = {"CLKARDCLK": "clk", "CLKBWRCLK": "clk", "ENARDEN": "1'b1", "ENBWREN": "1'b1"}
        pins["ADDRARDADDR"] = self._address(signals.read_address)
        pins["ADDRBWRADDR"] = self._address(signals.write_address)
        pins["WEA"] = f"{size}'b0"
        pins["WEBWE"] = _repeated(self._pin_size, signals.write)
        if not self._is_joined:
            pins["WEBWE"] = f"{{{size}'b0, {pins['WEBWE']}}}"
        pins |= dict.fromkeys(("REGCEAREGCE", "RSTRAMARSTRAM", "RSTREGARSTREG"), "1'b0")
        pins |= dict.fromkeys(("REGCEB", "RSTRAMB", "RSTREGB"), "1'b0")
        names = "DI{}DI", "DIP{}DIP", "DO{}DO", "DOP{}DOP"
        if self.family.endswith("E2"):
            pins |= {"ADDRENA": "1'b1", "ADDRENB": "1'b1", "SLEEP": "1'b0"}
            names = "DIN{}DIN", "DINP{}DINP", "DOUT{}DOUT", "DOUTP{}DOUTP"
        return pins | self._data_pins(signals, names)

    def _address(self, address: str) -> str:
        """The Verilog for the address pins.

        The pins address single bits, so a word's address goes on the upper pins, and the lower ones
        are tied to 1.
        """
        unused = (8 * self.size).bit_length() - 1
        cascade = "1'b1, " if self.family == "RAMB36E1" else ""
        return f"{{{cascade}{address}, {unused}'b{'1' * unused}}}"

    def _data_pins(self, signals: Signals, names: Sequence[str]) -> dict[str, str]:
        """The data pins. `names` are those for data in, parity in, data out and parity out.

        Each name has {} where the port's letter goes.
        """
        pins: dict[str, str] = {}
        data_in, parity_in, data_out, parity_out = names
        for into, out_of, low, count in (
            (data_in, data_out, 0, 8 * self._port_size),
            (parity_in, parity_out, 8 * self._pin_size, self._port_size),
        ):
            lower, upper = (f"[{start + count - 1}:{start}]" for start in (low, low + count))
            pins[out_of.format("A")] = signals.data_out + lower
            if self._is_joined:
                pins[out_of.format("B")] = signals.data_out + upper
                pins[into.format("A")] = signals.data_in + lower
                pins[into.format("B")] = signals.data_in + upper
            else:
                pins[into.format("A")] = f"{count}'b0"
                pins[into.format("B")] = signals.data_in + lower
        return pins


def _repeated(count: int, signal: str) -> str:
    return f"{{{count}{{{signal}}}}}"
