import csv
import json
import pickle
import signal
import sys
from dataclasses import replace
from itertools import combinations
from random import Random
from xml.etree import ElementTree

import pytest
from support import TOY
from ucurve import api
from ucurve.hardware.synthesis import Synthesis, SynthesisInput, synthesise
from ucurve.isa import Image, load_target
from ucurve.sweeps import DesignPoint, SweepOptions, area_files, builds
from ucurve.sweeps.choices import choices_of
from ucurve.sweeps.grid import grid_of
from ucurve.sweeps.points import with_fronts
from ucurve.sweeps.spreadsheet import spreadsheet

CUBE = "program cube(x: field) -> (r: field) { r = x^2 * x + x }\n"
PARITY = """program parity(k: scalar[2], x: field = 3) -> (r: field) {
    r = x
    for bit in k { if bit { r = r^2 * x } }
}"""
A1, A2 = "kummer-a1-w34", "kummer-a2-w34"

pytestmark = pytest.mark.usefixtures("brief_self_check")


@pytest.fixture
def sweep(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("cube.uc", CUBE)

    def sweep(target, source="cube.uc", **more):
        return api.explore(source, target, **{"curve": TOY, "level": 1} | more)

    return sweep


@pytest.fixture
def no_builds(monkeypatch):
    monkeypatch.setattr(builds, "build_contents", lambda *_, **__: pytest.fail("it was built"))


def point(area, time, unit="LUTs", **more):
    names = {"source": "s", "entry": "e", "target": "t", "curve": "c", "status": "ok"}
    rest = {"overrides": {}, "parameters": {}, "datapaths": None, "clock_mhz": 1.0}
    figures = {"area": area, "microseconds": time, "area_unit": unit, "device": "d"}
    return DesignPoint(**names | rest | figures | more)


def circuit_of(name, overrides):
    target = load_target(name, overrides)
    return SynthesisInput.of(Image(target, None, target.blank_memories(), [], {}, {}))


@pytest.mark.parametrize(
    ("given", "values"),
    [
        ("1, 2,4", [1, 2, 4]),
        ("1..3,2,8", [1, 2, 3, 8]),
        ("8..30:8", [8, 16, 24]),
        ("-1..0x1", [-1, 0, 1]),
        ("[11,2,0],[9,1,0]", ["[11,2,0]", "[9,1,0]"]),
        ('"a,b..c",v1,1.5', ['"a,b..c"', "v1", "1.5"]),
        (range(2), [0, 1]),
        (7, [7]),
    ],
)
def test_values(given, values):
    assert choices_of("key", given) == values


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"overrides": {"a": "8..1"}}, "range `a=8..1` is empty"),
        ({"overrides": {"a": "1..8:0"}}, "is empty"),
        ({"overrides": {"a": "1..x"}}, "not a range"),
        ({"overrides": {"a": "1,,2"}}, "values of `a` is empty"),
        ({"overrides": {"a": []}}, "has no values"),
        ({"overrides": {"a": f"1..{10**30}"}}, "limit of 2,000"),
        ({"overrides": {"a": "1..50"}, "parameters": {"b": "1..50"}}, "2,500 points"),
        ({"datapaths": "0..2"}, "datapaths cannot be `0`"),
        ({"target": "kumer-*"}, "no target or .toml file matches"),
        ({"target": f"{A1}@"}, "lacks a name"),
        ({"source": "cube.uc@micro*"}, "no target of this sweep matches"),
        ({"source": ["cube.uc", "absent.uc"]}, "cannot read absent.uc"),
        ({"csv": "cube.uc"}, "has another use"),
        ({"csv": "x.png", "plot": "x.png"}, "has another use"),
        ({"csv": "absent/x.csv"}, "cannot write"),
        ({"device": "Virtex-55"}, "did you mean `Virtex-5`"),
        ({"plot": "x.doc"}, "what kind of picture"),
        ({"synthesise": __file__}, "file of areas is damaged"),
        ({"synthesise": "areas.json"}, "needs `yosys`"),
        ({"plot": "x.png"}, r"ucurve\[plot\]"),
    ],
)
def test_mistakes_are_found_before_any_build(sweep, no_builds, monkeypatch, arguments, message):
    monkeypatch.setitem(sys.modules, "ucurve.sweeps.plot", None)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(api.UserError, match=message):
        sweep(**{"target": A1} | arguments)


def test_the_grid_keeps_the_order_asked(sweep, write):
    own = write("me@home/core.toml", f'extends = "{A1}"')
    targets = ["kummer-a[21]-w34", f"{own}@{TOY}", own]
    sources = ["cube.uc@*-a2-*", "cube.uc@CORE"]
    grid = grid_of(SweepOptions(sources, targets, "p256", overrides={"a": "2,1"}))
    assert [(v.target.name, v.curve, v.overrides["a"]) for v in grid.variants] == [
        (*machine, value)
        for machine in [(A2, "p256"), ("core", TOY.as_posix()), ("core", "p256")]
        for value in (2, 1)
    ]


def test_a_published_area_belongs_to_exactly_its_machine(sweep):
    one, twin, none = sweep(A1, overrides={"units.cswap": "v1,v2,v9"}, published=True)
    assert one.cycles == api.build("cube.uc", A1, curve=TOY, level=1).cycles
    assert (one.area, one.area_unit, one.area_kind, one.dsps) == (757, "LUTs", "published", 11)
    assert (one.device, one.clock_kind, one.microseconds) == (
        "Virtex-5",
        "published",
        one.cycles / 360,
    )
    assert one.published_cycles is None  # the paper's are for another curve
    assert (twin.area, twin.on_front, one.on_front) == (722, True, False)  # that is A2
    assert (none.status, none.cycles) == ("refused", None) and "units.cswap" in none.error

    (changed,) = sweep(A1, overrides={"cycles.mult": 70})
    assert (changed.area, changed.on_front, changed.clock_kind) == (None, None, "assumed")
    assert "exactly this machine" in changed.area_source


def test_another_device_has_its_own_area_and_clock(sweep):
    (row,) = sweep(A1, curve="gaudry_schost", device="spartan6", published=True)
    assert (row.area, row.clock_mhz, row.published_cycles) == (1064, 278, 194_614)


def test_a_given_area_ends_where_the_hardware_changes(sweep, write):
    area = 'area = { size = 2.5, unit = "mm2", device = "ASIC" }'
    write("own.toml", f'extends = "{A1}"\nclock_mhz = 50\n{area}\n[cycles]\njump = 4')
    write("child.toml", 'extends = "own.toml"\n[cycles]\nmult = 70')
    same, other = sweep("own.toml", overrides={"cycles.jump": "4,5"})
    assert (same.area, same.area_kind, same.clock_mhz, same.clock_kind) == (
        2.5,
        "given",
        50,
        "given",
    )
    assert other.area is None and not load_target("child.toml").area


def test_if_nothing_builds_it_is_an_error(sweep, tmp_path):
    with pytest.raises(api.UserError, match=r"did you mean `units\.mult`"):
        sweep([A1, A2], overrides={"units.mul": "1,2"}, csv="x.csv")
    with pytest.raises(api.UserError, match="has no bus"):
        sweep(A1, datapaths=2, csv="x.csv")
    assert not (tmp_path / "x.csv").exists()


def test_a_failed_self_check_gives_no_figures(sweep, monkeypatch):
    def wrong(*_):
        raise api.InternalError("the self-check failed")

    monkeypatch.setattr("ucurve.workflows.building.selfcheck._require", wrong)
    (row,) = sweep(A1)
    assert (row.status, row.cycles) == ("error", None) and "self-check failed" in row.error


def test_ctrl_c_ends_the_sweep_although_a_search_takes_it(sweep, monkeypatch):
    def interrupted_search(*_, **__):
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(builds, "build_contents", interrupted_search)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            sweep([A1, A2])
    finally:
        signal.signal(signal.SIGINT, before)


def test_cycles_that_vary_are_never_shown_as_a_constant(sweep, write):
    arguments = {"source": write("parity.uc", PARITY), "curve": "b163"}
    (unknown,) = sweep("picoblaze-d1", **arguments)
    assert (unknown.cycles_vary, unknown.cycles, unknown.microseconds) == (True, None, None)
    (timed,) = sweep("picoblaze-d1", values={"k": 3}, **arguments)
    rom = api.build(target="picoblaze-d1", level=1, **arguments)
    assert timed.cycles_vary and timed.cycles == rom.run({"k": 3}).cycles > rom.run({"k": 0}).cycles
    with pytest.raises(api.UserError, match="`k` has no value"):
        sweep("picoblaze-d1", datapaths=2, **arguments)


def test_datapaths_share_the_bus_and_multiply_the_area(sweep):
    (alone,) = sweep("picoblaze-d1@b163")
    one, two = sweep("picoblaze-d1@b163", datapaths="1,2")
    # An operand takes 180 cycles. The job takes fewer, so two datapaths saturate the bus.
    assert (one.cycles, two.cycles) == (alone.cycles + 2 * 180, 2 * 180) and alone.cycles < 180
    assert (two.area, two.area_kind) == (2 * alone.area, "synthesised")
    assert "without the bus" in two.area_source and two.clock_kind == "assumed"
    one, two = sweep("picoblaze-d1@b163", datapaths="1,2", device="Virtex-5")
    assert (one.area, two.area, two.area_unit) == (None, 2179, "slices")


def test_fronts_agree_with_their_definition():
    random = Random(1)
    points = with_fronts(
        [point(*(random.randint(1, 9) for _ in "at"), random.choice("uv")) for _ in range(60)]
    )
    for one in points:
        rivals = {(p.area, p.microseconds) for p in points if p.area_unit == one.area_unit}
        rivals.remove((one.area, one.microseconds))
        assert one.on_front != any(a <= one.area and t <= one.microseconds for a, t in rivals)


def test_text_stays_text_in_a_spreadsheet():
    row = point(
        1, 2.5, target="=cmd|' /C calc'!A0", curve="a;=1\n", overrides={"k": -1, "j": " @x"}
    )
    text = spreadsheet([row]).decode()
    (read,) = csv.DictReader(text.splitlines())
    assert (read["target"], read["overrides.j"]) == ("'=cmd|' /C calc'!A0", "' @x")
    assert (read["overrides.k"], read["microseconds"], read["words"]) == ("-1", "2.5", "")
    assert '"a;=1 "' in text


@pytest.mark.thorough
def test_text_stays_text_in_a_plot_and_scales_stay_apart():
    from ucurve.sweeps.plot import plotted

    odd = point(5, 5, r"$\nonsense$", target="$x^{$", clock_kind="given")
    points = with_fronts([odd, point(7, 3), point(None, 4, target="bare"), point(1, None)])
    picture = plotted(points, "svg")
    assert picture == plotted(points, "svg") and ElementTree.fromstring(picture) is not None
    for text in ("$x^{$", r"area in $\nonsense$", "area in LUTs", "Without an area", "1 point"):
        assert text in picture.decode()


@pytest.mark.thorough
def test_labels_do_not_overlap():
    from matplotlib.figure import Figure
    from ucurve.sweeps.labels import place_labels

    axes, random = Figure().subplots(), Random(1)
    places = [(random.random(), random.random()) for _ in range(60)]
    axes.plot(*zip(*places, strict=True), "o")
    axes.figure.draw_without_rendering()
    place_labels(axes, [("a long label", at) for at in places])
    boxes = [text.get_window_extent() for text in axes.texts]
    assert len(boxes) > 40 and not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_a_worker_needs_none_of_the_users_files(sweep, write, tmp_path):
    files = {
        "src/main": 'use "../lib/f.uc"\nprogram main(x: field) -> (r: field) { r = f(x) }',
        "lib/f.uc": "formula f(x: field) -> (r: field) { r = x^2 }",
        "curve.uc": TOY.read_text(),
        "own.toml": f'extends = "{A1}"',
    }
    paths = [write(name, text) for name, text in files.items()]
    grid = grid_of(SweepOptions(["src/main"], ["own.toml@curve.uc"]))
    expected = api.build("src/main", "own.toml", curve="curve.uc", level=1).cycles
    for path in paths:
        path.unlink()
    work = pickle.loads(pickle.dumps(builds.Builds(grid, [], [], "1", {}, [None])))
    assert work.run(0).timings[0].cycles == expected


@pytest.mark.long
def test_a_cluster_gives_the_same_rows(sweep, tmp_path):
    from distributed import LocalCluster

    arguments = {"target": [A2, A1], "overrides": {"units.mult": "2,9,1"}}
    with LocalCluster(
        host="127.0.0.1",
        n_workers=1,
        threads_per_worker=2,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path,
    ) as cluster:
        assert sweep(scheduler=cluster.scheduler_address, **arguments) == sweep(**arguments)


@pytest.mark.thorough
def test_the_command_on_two_processes(sweep, ucurve, tmp_path):
    arguments = "-t", A1, "-t", "microecc16", "-c", TOY, "-O1", "-p", "units.mult=1,2"
    done = ucurve("explore", "cube.uc", *arguments, "-j2", "--json", "--csv", "x.csv")
    rows = sweep([A1, "microecc16"], overrides={"units.mult": [1, 2]})
    assert done.records == [json.loads(json.dumps(vars(row))) for row in rows]
    assert [row.status for row in rows] == ["ok", "ok", "refused", "refused"]
    assert (tmp_path / "x.csv").read_bytes() == spreadsheet(rows)


def test_each_circuit_is_synthesised_once(sweep, monkeypatch):
    asked = []

    def yosys(circuit):
        asked.append(circuit.digest)
        if b"UCURVE_DIGIT 3\n" in circuit.files["ucurve_config.vh"]:
            raise api.UserError("Yosys failed")
        counts = {"LUTs": 100 * len(asked), "flip-flops": 1, "DSPs": 0, "BRAMs": 0}
        return Synthesis("Yosys 9", counts)

    monkeypatch.setattr(area_files, "synthesise", yosys)
    monkeypatch.setattr("ucurve.sweeps.sweep.find_yosys", lambda: "yosys")
    arguments = {"target": "picoblaze-d1@b163", "synthesise": "areas.json"}
    rows = sweep(overrides={"bus.transfers": "20,10"}, **arguments)
    assert [(row.area, row.tool) for row in rows] == [(100, "Yosys 9")] * 2
    rows = sweep(overrides={"datapath.digit": "3,2,1"}, **arguments)
    assert [row.area for row in rows] == [None, 300, 100] and len(asked) == 3
    assert rows[0].area_source == "Yosys failed"


def shipped():
    for area in area_files.read_areas(area_files.SHIPPED).values():
        name, *options = area.machine.split(" -p ")
        yield area, circuit_of(name, dict(option.split("=") for option in options))


def test_the_shipped_areas_are_those_of_this_verilog():
    stale = [area.machine for area, circuit in shipped() if area.circuit != circuit.digest]
    assert list(shipped()) and not stale, "run `python -m benchmarks exploring`"


def test_a_digest_follows_the_logic_and_not_the_comments():
    circuit = circuit_of("picoblaze-d1", {})
    assert circuit.digest == circuit_of("picoblaze-d82", {"datapath.digit": 1}).digest
    assert circuit.digest != circuit_of("picoblaze-d1", {"datapath.registers": 16}).digest

    def edited(old, new):
        files = {name: text.replace(old, new) for name, text in circuit.files.items()}
        assert files != circuit.files
        return replace(circuit, files=files).digest

    assert edited(b"// ", b"// so ") == circuit.digest != edited(b" ^ ", b" | ")
    assert edited(b"2'd2", b"2'b10") == circuit.digest != edited(b"2'd2", b"2'b11")


@pytest.mark.long
def test_yosys_gives_a_shipped_area_again(tool):
    tool("yosys")
    area, circuit = next(shipped())
    done = synthesise(circuit)
    if done.tool != area.tool:
        pytest.skip(f"needs {area.tool}")
    assert list(done.counts.values()) == [area.luts, area.flip_flops, area.dsps, area.brams]


@pytest.mark.thorough
def test_yosys_counts_a_circuit_whose_size_is_plain(tool):
    tool("yosys")
    verilog = b"""module ucurve_core(input clk, input [7:0] a, b, output reg [7:0] q);
        always @(posedge clk) q <= a ^ b;
    endmodule"""
    counts = synthesise(SynthesisInput({"files.f": b"core.v", "core.v": verilog}, {})).counts
    assert counts == {"LUTs": 8, "flip-flops": 8, "DSPs": 0, "BRAMs": 0}
    with pytest.raises(api.UserError, match=r"Yosys failed: .*syntax"):
        synthesise(SynthesisInput({"files.f": b"core.v", "core.v": b"module ("}, {}))
