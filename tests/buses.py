"""A wrapped core in a Verilog simulator, and the register map as docs/host.md gives it."""

import subprocess
from pathlib import Path

SIGNATURE, STATE, ENTRY, INPUT, OUTPUT, CLEAR, IRQ_ENABLE, IRQ_PENDING = range(0, 32, 4)
CLEARING, IDLE, LOADING, RUNNING, OK, REJECTED, ALARM = range(1, 8)
BUSES = ["axi4-lite", "wishbone"]
BENCH = Path(__file__).parent / "hardware" / "bus_bench.v"


def start_bench(tool, folder, bus, simulator, prefix):
    """Compiles the folder that `rtl --bus` wrote."""
    sources = [f"-DTOP={prefix}ucurve_{bus.replace('-', '_')}", "-f", f"{prefix}files.f", BENCH]
    if bus == "axi4-lite":
        sources.insert(0, "-DAXI")
    if simulator == "icarus":
        compiling = [tool("iverilog"), "-g2005", "-s", "bus_bench", "-o", "bench", *sources]
        running = [tool("vvp"), "-n", "bench"]
    else:
        compiling = [tool("verilator"), "--binary", "-Wno-lint", "--top-module", "bus_bench"]
        compiling += ["-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL=-O0", *sources]
        running = ["obj_dir/Vbus_bench"]
    subprocess.run(compiling, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen(running, cwd=folder, **pipes)


class Master:
    """Commands bus_bench.v. A refused write gives False, and a refused read None."""

    def __init__(self, process):
        self._process = process
        self.irq = False

    def _command(self, *lines):
        self._process.stdin.write("".join(f"{line}\n" for line in lines))
        self._process.stdin.flush()
        answers = []
        while not (line := self._process.stdout.readline()).startswith("irq"):
            assert line.startswith(("w ", "r ")), line
            kind, *numbers = line.split()
            answers.append((kind, *(int(number, 16) for number in numbers)))
        self.irq = bool(int(line.split()[1]))
        return answers

    def accesses(self, writes=(), reads=(), strobes=0xF):
        """Makes all accesses at once. The writes keep their order, and so do the reads."""
        lines = [f"w {address:x} {value:x} {strobes:x}" for address, value in writes]
        answers = self._command(*lines, *(f"r {address:x} 0 0" for address in reads), "g 0 0 0")
        results = [answer[1:] for answer in answers if answer[0] == "r"]
        assert not any(data for failed, data in results if failed), "a refused read shows data"
        accepted = [not answer[1] for answer in answers if answer[0] == "w"]
        return accepted, [None if failed else data for failed, data in results]

    def write(self, address, value, strobes=0xF):
        return self.accesses(writes=[(address, value)], strobes=strobes)[0][0]

    def read(self, address):
        return self.accesses(reads=[address])[1][0]

    def sleep(self, cycles):
        """Waits so many cycles, or until the interrupt, and gives the interrupt's level."""
        self._command(f"i {cycles:x} 0 0")
        return self.irq

    def reset(self):
        self._command("x 0 0 0")

    def state_after(self, passing):
        for _ in range(1000):
            if (state := self.read(STATE)) != passing:
                return state
            self.sleep(50)
        raise AssertionError(f"the state stays {passing}")
