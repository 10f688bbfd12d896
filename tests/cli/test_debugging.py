"""`run --trace`, `run --vcd` and `debug`, as their users meet them."""

import json
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner
from pywellen import Waveform
from support import BINARY_TOY, TOY, TOY_FIELD, sampled
from ucurve import api
from ucurve.cli.commands import app

POWER = """formula step(a: field, b: field) -> (square: field, product: field) {
    square, product = a^2, a * b
}
program power(secret k: scalar[11], x: field) -> (r: field) {
    r = 1
    unused = x * x * x
    for bit in k {
        cswap(bit, r, x)

        r, x = step(r, x)
        cswap(bit, r, x)
    }
}
"""
BY_HAND = """.prime 1019
.input x, A, montgomery
.output y, A, montgomery
.var B, t, spare[2]
        CALL cube
        CALL cube
        END
cube:   MUL  t, x, x
        CALL last
        RET
last:   MUL  y, t, x
        RET
"""
COUNTING = """NAMEREG s1, count
        ENABLE INTERRUPT
loop:   ADD count, 01
        STORE count, 05
        OUTPUT count, (count)
        JUMP loop
ADDRESS 3FF
        RETURNI ENABLE
"""
TARGETS = {
    "dualfield": (TOY, {}, 1019),
    "microecc32": ("p192", {}, 2**192 - 2**64 - 1),
    "kummer-a4-w68": ("gaudry_schost", {"key.bits": 11}, 2**127 - 1),
    "picoblaze-d1": (BINARY_TOY, TOY_FIELD, None),
}
EVERY_TARGET = pytest.mark.parametrize("target", sampled(TARGETS, ["dualfield", "picoblaze-d1"]))


@pytest.fixture(scope="module")
def rom(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roms")

    def rom(target, text=POWER, suffix=".uc"):
        path = folder / f"{target}-{len(text)}" / f"main{suffix}"
        if not path.exists():
            path.parent.mkdir()
            path.write_text(text)
            if suffix == ".uc":
                curve, overrides, _ = TARGETS[target]
                made = api.build(path, target, curve=curve, overrides=overrides, level=1)
            else:
                made = api.asm(path, target)
            made.save(path.parent / "rom")
        return path.parent / "rom"

    return rom


def ran(*arguments, script="", status=0):
    done = CliRunner().invoke(app, list(map(str, arguments)), script, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def debugged(folder, script, *values, status=0):
    """What each command printed."""
    output = ran("debug", folder, *values, script=script.replace("; ", "\n"), status=status)
    return [part.partition("\n")[2] for part in output.split("(ucurve) ")[1:]]


@EVERY_TARGET
@pytest.mark.parametrize("limit", [10**6, 101])
def test_a_traced_run_ends_as_a_plain_one(rom, target, limit):
    job, status = (rom(target), "k=1717", "x=3", "--max-cycles", limit), int(limit < 1000)
    plain = CliRunner().invoke(app, ["run", *map(str, job), "--json"])
    traced = CliRunner().invoke(app, ["run", *map(str, job), "--json", "--trace"])
    *steps, result = map(json.loads, traced.stdout.splitlines())
    assert (result, traced.exit_code) == (json.loads(plain.stdout), status)
    assert [step["cycle"] for step in steps] == sorted({step["cycle"] for step in steps})
    given = [name["value"] for step in steps for name in step["names"]]
    assert status or result["outputs"]["r"] in given


@EVERY_TARGET
def test_the_nth_hit_is_the_nth_round(rom, target):
    _, _, prime = TARGETS[target]
    script = "break 2; continue 3; info breakpoints; continue 99; info b; print r"
    *_, third, end, total, r = debugged(rom(target), script, "k=1717", "x=3")
    assert "3 hits" in third and "11 hits" in total
    assert r.startswith(re.search(r"r = \w+", end)[0])
    assert not prime or r.startswith(f"r = {pow(3, 1717, prime):#x}")


def test_print_takes_values_out_of_the_montgomery_domain(rom):
    script = "break 10 hit 11; c; p/d r x bit; p/raw r; p unused; p prodcut; p A1000"
    _, _, plain, raw, *mistakes = debugged(rom("dualfield"), script, "k=1717", "x=3", status=2)
    low, high = (pow(3, 1717 // 2 + n, 1019) for n in (0, 1))
    assert re.findall(r"^\w+ = \d+", plain, re.M) == [f"r = {high}", f"x = {low}", "bit = 1"]
    assert raw.startswith(f"r = {high * 2**256 % 1019:#x}  (main.uc:8, cycle")
    assert [each.count("\n") for each in mistakes] == [1, 1, 1]
    assert "optimised away" in mistakes[0] and "-O 0" in mistakes[0]
    assert "did you mean `product`" in mistakes[1]


def test_breakpoints_move_restart_and_go(rom):
    script = "b MAIN.UC:9; b cycle 1,000; c; c; d 1; c; restart; i b; d; c; step; b 99; brek 3"
    moved, _, _, _, _, timed, _, listed, _, end, *wrong = debugged(
        rom("dualfield"), script, "k=5", "x=3", status=2
    )
    assert moved == "breakpoint 1 at main.uc:10 (line 9 has no code of its own)\n"
    assert 900 < int(re.search(r"cycle ([\d,]+)", timed)[1].replace(",", "")) <= 1000
    assert listed == "breakpoint 2 at cycle 1,000: 0 hits\n" and "r = 0xf3" in end
    for text, hint in zip(wrong, ("`restart`", "the last is on line", "`break`"), strict=True):
        assert text.startswith("error: ") and hint in text


def test_assembly_has_its_own_names_and_calls(rom):
    folder = rom("dualfield", BY_HAND, ".asm")
    script = "next; step; step; step; where; p t x; finish; watch spare; p spare[1]; c; p/d y"
    over, _, _, _, where, values, out, _, spare, _, y = debugged(folder, script, "x=3")
    assert over.startswith("main.asm:6:") and out.startswith("main.asm:10:")
    assert re.findall(r"called from address (\d)", where) == ["4", "1"]
    assert "t / R = 9\nx = 3  (from the start, in A" in values
    assert spare == "spare[1] has no value yet\n" and y.startswith("y = 27  (main.asm:11, cycle")


def test_after_a_broken_rule_the_machine_can_be_seen(rom):
    folder = rom("dualfield", BY_HAND.replace("y, t, x", "y, spare, x"), ".asm")
    end, where, t = debugged(folder, "c; where; p t", "x=3", status=1)
    assert sorted(end.splitlines()) == sorted(ran("run", folder, "x=3", status=1).splitlines())
    assert where.startswith("main.asm:11:") and "address 4" in where and "t / R = 9" in t


def test_a_picoblaze_alone(rom):
    folder = rom("kcpsm6", COUNTING, ".psm")
    script = "watch scratchpad[05] hit 3; c; p count; b *3FF; d 1; c; bt; p out_03"
    _, watched, count, _, _, vector, _, port = debugged(folder, script, "--interrupt", 41)
    assert "scratchpad[05] = 3" in watched and count.startswith("count = 3  (main.psm:3, cycle 18")
    assert "cycle 46, address 3FF" in vector and port.startswith("out_03 = 3")
    job = ["run", str(folder), "--interrupt", "41", "--max-cycles", "90", "--json"]
    plain, traced = (CliRunner().invoke(app, job + more).stdout for more in ([], ["--trace"]))
    assert traced.endswith(plain) and json.loads(plain)["writes"]
    assert json.loads(traced.splitlines()[2])["writes"] == {"scratchpad[05]": "0x1"}


def test_several_jobs_are_traced_in_turn(rom, write):
    jobs = write("jobs.csv", "x\n2\n3\n")
    output = ran("run", rom("dualfield", BY_HAND, ".asm"), "--inputs", jobs, "--trace")
    assert re.findall(r"^ +0 +0 |^line \d", output, re.M)[1::2] == ["line 2", "line 3"]


def test_waves_hold_names_as_text_and_come_whole_or_not_at_all(rom, write, tmp_path):
    source = write("a $end #1.uc", POWER.replace("r, x = step", "V = [r, x]; r, x = step"))
    api.build(source, "dualfield", curve=TOY, level=0).save(tmp_path / "rom")
    ran("run", tmp_path / "rom", "k=5", "x=3", "--vcd", vcd := tmp_path / "waves.vcd")
    waves = {var.full_name: var for var in Waveform(str(vcd)).all_vars()}
    assert list(waves["ucurve_bench.names.power.r"].signal)[-1][1] == 3**5
    assert "ucurve_bench.names.power.V(0)" in waves
    before, files = vcd.read_bytes(), set(tmp_path.iterdir())
    refusals = {
        "one job": ["--inputs", write("two.csv", "k,x\n1,2\n3,4\n"), "--vcd", vcd],
        "without the bus": ["k=5", "x=3", "--mode", "split", "--vcd", vcd],
        "cannot write": ["k=5", "x=3", "--vcd", tmp_path],
    }
    for message, arguments in refusals.items():
        with pytest.raises(api.UserError, match=message):
            ran("run", tmp_path / "rom", *arguments)
    assert vcd.read_bytes() == before and set(tmp_path.iterdir()) == files | {tmp_path / "two.csv"}


def started(*arguments):
    command = [sys.executable, "-u", "-m", "ucurve.cli", *map(str, arguments)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, text=True, **pipes)


@pytest.mark.thorough
def test_a_closed_pipe_ends_a_trace_quietly(rom):
    with started("run", rom("kcpsm6", COUNTING, ".psm"), "--trace") as process:
        assert "ENABLE INTERRUPT" in process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == ""


@pytest.mark.thorough
@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_returns_to_the_prompt(rom):
    with started("debug", rom("kcpsm6", COUNTING, ".psm")) as process:
        process.stdin.write("continue\n")
        process.stdin.flush()
        assert "(ucurve) continue\n" in process.stdout
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate("print count\n")
    assert output.startswith("interrupted\n") and "count = " in output and not errors


def test_a_folder_without_names_still_steps_and_damaged_names_are_reported(rom, write, tmp_path):
    folder = shutil.copytree(rom("dualfield"), tmp_path / "rom")
    manifest = json.loads((folder / "manifest.json").read_text())
    del manifest["names"], manifest["variables"]
    write("rom/manifest.json", json.dumps(manifest))
    *_, x, _, r = debugged(folder, "b 2; c; d; p x; c; p r", "k=5", "x=3")
    assert x.startswith("power.x = 3  (from the start") and r.startswith("r = 0xf3")
    with pytest.raises(api.UserError, match=r"bad.asm:1:13: error: these source names"):
        api.asm(write("bad.asm", "END ;@names Q9 = f.x:1"), "dualfield")


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_a_piped_script_reads_alike_however_it_was_saved(rom, encoding, line_end):
    job, script = ("debug", rom("dualfield"), "k=5", "x=2"), "break 10\ncontinue\nprint r x\n"
    saved = script.replace("\n", line_end).encode(encoding)
    command = [sys.executable, "-m", "ucurve.cli", *job]
    done = subprocess.run(command, input=saved, capture_output=True, check=True)
    assert done.stdout.decode().splitlines() == ran(*job, script=script).splitlines()
