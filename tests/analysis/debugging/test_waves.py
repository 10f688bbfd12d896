"""The simulator's waves against the Verilog's, both as Surfer's own library reads them."""

import re
from bisect import bisect_right

import pytest
from pywellen import Waveform
from support import BINARY_TOY, ROOT, TOY, TOY_FIELD, sampled
from ucurve import api
from ucurve.workflows.cosimulating import CosimOptions, cosimulate_with_waves
from ucurve.workflows.watching import Watched

pytestmark = pytest.mark.usefixtures("brief_self_check")
SMALL = """program small(secret k: scalar[2], x: field) -> (r: field) {
    r = x + 1
    for bit in k { cswap(bit, r, x); r = r * x }
}"""
MACHINES = {
    "dualfield": (TOY, {}),
    "kummer-a4-w34": ("gaudry_schost", {}),
    "picoblaze-d82": (BINARY_TOY, TOY_FIELD),
    "kcpsm6": None,
}


class Dump:
    def __init__(self, path):
        self._waves = Waveform(str(path))
        found = self._waves.all_vars()
        self._vars = {var.full_name.partition("ucurve_bench.")[2]: var for var in found}
        self.timescale = str(self._waves.timescale)

    def names(self, pattern):
        return [name for name in self._vars if re.fullmatch(pattern, name)]

    def changes(self, name):
        return list(dict(self._vars[name].signal).items())

    def sampler(self, name):
        times, values = zip(*self.changes(name), strict=True)
        return lambda time: values[bisect_right(times, time) - 1]


def memory_at(verilog, instance, edges):
    """What the write port of one of the Verilog's memories has left there by each clock edge."""
    ports = "write", "write_address|address_a", "write_word|word_in"
    found = (verilog.names(rf"{re.escape(instance)}\.({port})")[0] for port in ports)
    (write, address, word), words, states = map(verilog.sampler, found), {}, {}
    for edge in edges:
        if edge and write(edge - 1) == 1:
            words = words | {address(edge - 1): word(edge - 1)}
        states[edge] = words
    return states


INSTANCES = {
    "data_a": "core.banks.bank_a",
    "data_b": "core.banks.bank_b",
    "data_0": "core.clusters[0].data",
    "data_1": "core.clusters[1].data",
    "data": "core.datapath.array",
}
CASES = [(target, "icarus") for target in MACHINES]


@pytest.mark.parametrize(
    ("target", "simulator"),
    [*sampled(CASES, CASES[:1]), pytest.param("dualfield", "verilator", marks=pytest.mark.long)],
)
def test_both_show_the_same_at_the_same_times(write, tmp_path, tool, target, simulator):
    tool("iverilog" if simulator == "icarus" else simulator)
    if MACHINES[target]:
        (curve, overrides), values = MACHINES[target], {"k": 2, "x": 5}
        rom = api.build(write("small.uc", SMALL), target, curve=curve, level=1, overrides=overrides)
    else:
        rom, values = api.asm(ROOT / "examples" / "hello.psm", target), {}
    watched, paths = (
        Watched(rom._contents, None, 10**6, ()),
        (tmp_path / "a.vcd", tmp_path / "b.vcd"),
    )
    (job,) = watched.run_jobs(None, values, None, None, paths[0])
    options = CosimOptions(max_cycles=10**6, simulator=simulator)
    assert job.passed
    assert cosimulate_with_waves(rom._contents, None, values, options, paths[1]).passed
    ours, verilog = map(Dump, paths)
    assert ours.timescale == verilog.timescale

    edges = [time for time, value in ours.changes("clk") if value]
    assert edges[1] == pytest.approx(1e6 / rom._image.target.clock_mhz, abs=1)
    assert ours.changes("busy") == [(0, 1), (edges[job.result.cycles], 0)]
    assert verilog.changes("busy") == ours.changes("busy")
    for name in ours.names("clk|cycle|pc|pc_1"):
        mine, theirs = ours.sampler(name), verilog.sampler(name)
        first = 1 if name == "pc_1" else 0  # the second controller starts a cycle later
        running = edges[first : job.result.cycles - 1]  # `stop` cuts an instruction off
        assert list(map(mine, running)) == list(map(theirs, running)), name

    image, compared = rom._image, 0
    for location in image.target.usable_slots():
        name = "places." + image.target.name_of(location).replace("[", "(").replace("]", ")")
        if name in ours.names(".*") and (changes := ours.changes(name)[1:]):
            states = memory_at(verilog, INSTANCES[location.memory], edges)
            width = image.memories[location.memory].width
            for time, value in (change for change in changes if isinstance(change[1], int)):
                words = [states[time][location.address + n] for n in range(location.words)]
                assert sum(word << width * n for n, word in enumerate(words)) == value
                compared += 1
    if rom._contents.has_ports:
        for time, value in ours.changes("places.Z")[1:]:
            assert verilog.sampler("core.controller.zero")(time) == value
            compared += 1
    assert compared > 1
