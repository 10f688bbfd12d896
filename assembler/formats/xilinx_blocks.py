"""Xilinx's block RAMs. Port A reads and port B writes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import add

from .blocks import Signals, packed, sliced, write_blocks
from .modules import HdlModule

_INIT_BITS = 256
_SPARTAN_DATA = "DI{}", "DIP{}", "DO{}", "DOP{}"


def write(module: HdlModule, primitive: str = "ramb18e1", parity: str = "top") -> Iterator[bytes]:
    sizes = (1, 2, 4, 8) if primitive.startswith("ramb36") else (1, 2, 4)
    return write_blocks(module, [_Shape(primitive.upper(), size, parity) for size in sizes])


@dataclass(frozen=True)
class _Shape:
    """A word has `size` bytes and as many parity bits, which are plain storage on the top pins."""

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
        data = [[8 * byte + bit for bit in range(8)] for byte in range(self.size)]
        parity = [[8 * self._pin_size + byte] for byte in range(self.size)]
        groups = data + parity if self.parity == "top" else map(add, data, parity)
        return list(chain.from_iterable(groups))

    def parameters(self, words: Sequence[int]) -> dict[str, object]:
        size, wiring = self.size, list(enumerate(self.wiring))
        on_pins = [sum((word >> bit & 1) << pin for bit, pin in wiring) for word in words]
        data = packed([word & (1 << 8 * size) - 1 for word in on_pins], 8 * size)
        parity = packed([word >> 8 * self._pin_size for word in on_pins], size)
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
        """In bytes."""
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
        """Simple dual-port mode: A's pins carry the low half of a word, and B's the high half."""
        return self.size > self._port_size

    @property
    def _pin_size(self) -> int:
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
        """The pins count single bits, so the word's address goes on the top ones."""
        unused = (8 * self.size).bit_length() - 1
        cascade = "1'b1, " * (self.family == "RAMB36E1")
        return f"{{{cascade}{address}, {unused}'b{'1' * unused}}}"

    def _data_pins(self, signals: Signals, names: Sequence[str]) -> dict[str, str]:
        """`names` are those of the data and parity inputs, then outputs, with {} for the port."""
        pins: dict[str, str] = {}
        for index, (low, bits) in enumerate(((0, 8), (8 * self._pin_size, 1))):
            count, into, out_of = bits * self._port_size, names[index], names[index + 2]
            lower, upper = (f"[{start + count - 1}:{start}]" for start in (low, low + count))
            pins[out_of.format("A")] = signals.data_out + lower
            if self._is_joined:
                pins[out_of.format("B")] = signals.data_out + upper
            pins[into.format("A")] = signals.data_in + lower if self._is_joined else f"{count}'b0"
            pins[into.format("B")] = signals.data_in + (upper if self._is_joined else lower)
        return pins


def _repeated(count: int, signal: str) -> str:
    return f"{{{count}{{{signal}}}}}"
