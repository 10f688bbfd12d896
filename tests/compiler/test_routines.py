"""Routines, pins, several entries and wiping, on every family."""

import json
import re
import subprocess
from random import Random

import pytest
from ucurve import api
from ucurve.hardware.host import Host, line
from ucurve.isa import Location

SOURCE = """
formula step(u: field, v: field, w: field) -> (u: field, t: field) {
    u, t = u*v + w*0x123457, (u + w)^2 * v
}
formula turn(u: field, v: field, w: field) -> (r: field, s: field, t: field) { r, s, t = v, w, u }
program first(secret u: field, v: field) -> (r: field) { r, _ = step(u^3, v, u*v) }
program second(secret u: field, v: field) -> (r: field) { r = first(v, u)^2 + 0x123457 * u }
"""
GUARDED = """
program guarded(secret u: field, v: field) -> (r: field) {
    r = (u^2 + v) * (u*v + 1) * (u + v)
    reject if v == 1
    check v != 0x2
}
"""
FAMILIES = {
    "microecc16": ("p256", ["A5", "A6", "B7"], "A0..A3,B0,B40..B45"),
    "dualfield": ("p256", ["A5", "A6", "A7"], "A0..A3,B0"),
    "kummer-a1-w68": ("gaudry_schost", ["data[20]", "data[22]", "data[8]"], "data[0]..data[4]"),
    "kummer-a4-w34": ("gaudry_schost", ["data_0[20]", "data_0[24]", "data_0[8]"], "data_1[0]"),
    "picoblaze-d1": ("k163", ["r9", "r2", "r31"], "r1,r3..r5,s0,s3,sF"),
}
families = pytest.mark.parametrize("target", FAMILIES)


@pytest.fixture
def build(write):
    def build(target, text=SOURCE, **options):
        return api.build(
            write("main.uc", text), target, curve=FAMILIES[target][0], level=1, **options
        )

    return build


def entries_of(rom, folder):
    rom.save(folder)
    return json.loads((folder / "manifest.json").read_text())["entries"]


def slots(ports):
    return {port["name"]: port["place"]["slot"] for port in ports}


@families
def test_a_routine_goes_where_it_is_told(build, tool, tmp_path, target):
    _, (a, b, c), reserved = FAMILIES[target]
    pins = {"u": a, "step.v": b, "w": c, "t": b}
    rom = build(target, routine="step", origin=100, pins=pins, reserve=reserved)
    (entry,) = entries_of(rom, tmp_path / "rom")
    assert (entry["address"], entry["returns"]) == (100, "kummer" not in target)
    assert (slots(entry["inputs"]), slots(entry["outputs"])) == (
        {"u": a, "v": b, "w": c},
        {"u": a, "t": b},
    )
    assert {a, b} <= set(entry["clobbers"])
    assert not {c, *reserved.replace("..", ",").split(",")} & set(entry["clobbers"])
    assert not any(f"{name}," in rom.assembly for name in ("s0", "s3", "sF") if name in reserved)
    (job,) = api.load(tmp_path / "rom").run_jobs(values={"u": 1, "v": 1, "w": 0, "u'": 1, "t": 1})
    assert job.passed and job.result.cycles == entry["cycles"]
    tool("iverilog")
    (checked,) = rom.cosim(values={"u": 3, "v": 5, "w": 7}, simulator="icarus")
    assert checked.passed and checked.result.cycles == entry["cycles"]


@families
def test_pins_that_go_round_in_a_circle(build, target):
    places = FAMILIES[target][1]
    rom = build(
        target, routine="turn", pins=dict(zip("uvwrst", places * 2, strict=True)), end="stop"
    )
    assert rom.run({"u": 1, "v": 2, "w": 3}).outputs == {"r": 2, "s": 3, "t": 1}


@families
def test_programs_and_routines_share_a_rom(build, target):
    rom = build(target, program=["first", "second"], routine="step")
    assert list(rom.entries) == ["first", "second", "step"]
    alone = sum(build(target, program=name).assembly.count(".data") for name in ("first", "second"))
    assert rom.assembly.count(".data") < alone
    job = {"u": 5, "v": 9}
    assert rom.run(job, entry="second").outputs == build(target, program="second").run(job).outputs


def test_assembly_calls_a_routine(build, write, tmp_path):
    build("microecc16", routine="step", reserve="A0..A3", reserve_levels=1).save(tmp_path / "step")
    text = """
        .input x, A0
        .output r, step.u
                MOV step.u, x
                MOV step.v, x
                MOV step.w, #0
                CALL twice
                END
        twice:  CALL step
                CALL step
                RET
        .include "step/program.inc"
    """
    rom = api.asm(write("caller.asm", text), "microecc16")
    assert list(rom.entries) == ["main"] and rom.run({"x": 3}).outputs == {"r": 27}


def test_psm_calls_a_routine(build, write, tmp_path):
    pins = {"u": "r1", "v": "r2", "w": "r3"}
    build("picoblaze-d1", routine="step", pins=pins, reserve="s7", origin=32).save(
        tmp_path / "step"
    )
    loop = ["LOAD s7, 02", "again: CALL step", "SUB s7, 01", "JUMP NZ, again"]
    text = [";@.input u, r1", ";@.input v, r2", ";@.input w, r3", ";@.output r, r1"]
    text += [*loop, *(f";@1 {each}" for each in loop), ";@1 idle: JUMP idle"]
    text += ["LOAD s0, 40", "OUTPUT s0, step_u", "done: JUMP done", 'INCLUDE "step/program.inc"']
    rom = api.asm(write("caller.psm", "\n".join(text)), "picoblaze-d1")
    assert rom.run({"u": 1, "v": 3, "w": 0}).outputs == {"r": 5}


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("microecc16", {"pins": {"u": "A1", "v": "a1"}}, "`u` and `v` of `step` are both pinned"),
        ("microecc16", {"pins": {"u": "A1"}, "reserve": "A0..A2"}, "which is reserved"),
        ("microecc16", {"pins": {"u": "A46"}}, "choose from A0 to A45, B0 to B45"),
        ("microecc16", {"pins": {"q": "A1"}}, "no input or output `q`"),
        ("microecc16", {"reserve": "A1..A45,B2..B45"}, "reserve fewer slots"),
        ("microecc16", {"reserve_levels": 3}, "--end stop, or reserve fewer levels"),
        ("microecc16", {"origin": 510}, "lower --origin"),
        ("microecc16", {"routine": "stpe"}, "did you mean `step`"),
        ("microecc16", {"routine": "first"}, "use --program"),
        ("kummer-a1-w68", {"end": "return"}, "use --end stop"),
        ("kummer-a1-w68", {"origin": 505}, "lower --origin"),
        ("kummer-a4-w34", {"pins": {"u": "data_1[0]"}}, "pin it in data_0"),
        ("kummer-a1-w68", {"any_curve": True}, "serves one curve"),
        ("picoblaze-d1", {"reserve": "s0..sD"}, "reserve 12 at most"),
    ],
)
def test_errors_say_what_to_change(build, target, options, message):
    with pytest.raises(api.UserError, match=message):
        build(target, **{"routine": "step"} | options)


@pytest.fixture
def memory_after(tool, tmp_path):
    """All of the Verilog core's data memory after a job, the ALU's scratch space too."""

    def memory_after(rom, job):
        rom.save_rtl(folder := tmp_path / "rtl")
        image = rom._image
        host, entry = Host(image), image.entries[0]
        ports = {p.location for p in entry.outputs} if rom.run(job).status == "ok" else ()
        shown = {(at.memory, at.address + n) for at in ports for n in range(at.words)}
        script = list(host.job(entry, job, 100_000))
        for name in image.memories.keys() - image.target.programs:
            for address in range(len(image.memories[name].words)):
                if (name, address) not in shown:
                    script += [
                        line("R", at, 0) for at, _, _ in host.lanes(Location(name, address, 1))
                    ]
        (folder / "jobs.txt").write_text("".join(script))
        compiling = [tool("iverilog"), "-o", "bench", "-f", "files.f", "ucurve_bench.v"]
        subprocess.run(compiling, cwd=folder, check=True)
        return subprocess.check_output([tool("vvp"), "bench"], cwd=folder, text=True)

    return memory_after


@pytest.mark.parametrize(
    ("target", "v"),
    [(t, v) for t in FAMILIES for v in (5, 1, 2) if v == 5 or t in ("microecc16", "picoblaze-d1")],
)
def test_after_wiping_memory_is_the_same_for_any_secret(build, memory_after, target, v):
    text, name = (SOURCE, "first") if "kummer" in target else (GUARDED, "guarded")
    jobs = [{"u": Random(seed).getrandbits(120), "v": v} for seed in (1, 2)]
    wiped = build(target, text, program=name)
    assert wiped.run(jobs[0]).status == {5: "ok", 1: "rejected", 2: "alarm"}[v]
    assert memory_after(wiped, jobs[0]) == memory_after(wiped, jobs[1])
    if v == 5:
        plain = build(target, text, program=name, wipe=False)
        assert memory_after(plain, jobs[0]) != memory_after(plain, jobs[1])


@pytest.mark.parametrize("wanted", [0, 1])
def test_a_parameter_decides_whether_to_wipe(build, memory_after, wanted):
    text = "param w = 0\nwiping(w == 1) program f(secret u: field) -> (r: bit) { r = u^3 == 1 }"
    rom = build("microecc16", text, parameters={"w": wanted}, wipe=False)
    assert (memory_after(rom, {"u": 5}) == memory_after(rom, {"u": 6})) == wanted


def test_kummer_assembly_jumps_into_a_routine(build, write, tmp_path):
    pins = {"u": "data[20]", "v": "data[22]", "w": "data[24]", "t": "data[26]"}
    build("kummer-a1-w68", routine="step", pins=pins, origin=8).save(tmp_path / "step")
    text = """
        .entry main
        .input u, 20, montgomery
        .input v, 22, montgomery
        .input w, 24, montgomery
        .output t, 26, montgomery
                WAIT 2
                JUMP 8
        .include "step/program.asm"
    """
    rom = api.asm(write("caller.asm", text), "kummer-a1-w68")
    assert rom.run({"u": 1, "v": 3, "w": 1}).outputs == {"t": 12}


@pytest.mark.parametrize("target", ["microecc16", "picoblaze-d1"])
@pytest.mark.parametrize("options", [{"routine": "product"}, {"program": ["three", "guarded"]}])
def test_wiping_of_an_entry_that_cannot_reject(build, memory_after, target, options):
    ports = "(secret u: field, secret v: field, secret w: field) -> (r: field) { r = u*v*w }"
    text = f"program three{ports}\nformula product{ports.replace('secret', '')}\n"
    text += "program guarded(secret w: field) -> (t: field) { reject if w == 0; t = w }"
    rom = build(target, text, wipe=True, **options)
    first, second = ({"u": n + 1, "v": n + 2, "w": n + 3} for n in (100, 2000))
    assert memory_after(rom, first) == memory_after(rom, second)


@pytest.mark.parametrize(
    ("target", "directive"), [("microecc16", ".include"), ("picoblaze-d1", "INCLUDE")]
)
def test_names_that_are_taken_stay_apart(build, write, tmp_path, target, directive):
    text = "formula A1(T: field[1], T_0: field, status: field) -> (r: field) {\n"
    text += "reject if T_0 == 0; r = T[0] * status }"
    build(target, text, routine="A1").save(tmp_path / "rom")
    names = set(re.findall(r"A1[._][\w.]*", (tmp_path / "rom/program.inc").read_text()))
    assert len({name for name in names if re.search("T.0|status", name)}) == 4
    assert api.asm(write("caller", f'CALL A1_\n{directive} "rom/program.inc"'), target).words > 5
