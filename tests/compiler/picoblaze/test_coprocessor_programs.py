from random import Random

import pytest
from random_programs import Generator, random_inputs
from support import BINARY_TOY, TOY_FIELD, built, sampled
from ucurve import api
from ucurve.compiler.machine import liveness
from ucurve.compiler.picoblaze import timeline
from ucurve.language import load_program

pytestmark = pytest.mark.usefixtures("brief_self_check")
MOVED = {
    "fields.opcode": "10:8",
    "fields.source": "15:11",
    "fields.destination": "7:3",
    "fields.test": "0",
    "fields.stop": "2",
    "opcodes.LOAD": 7,
    "opcodes.BYTE": 0,
}


@pytest.fixture
def build(write):
    def build(text, level=1, **overrides):
        path = write("main.uc", text)
        rom = api.build(path, "picoblaze-d82", curve="k163", level=level, overrides=overrides)
        return rom, path

    return build


def agrees(rom, program, inputs):
    expected, result = program.run(inputs), rom.run(inputs)
    assert (result.status, result.outputs) == (expected.status, expected.outputs)
    assert result.status == "rejected" or rom.cycles in (None, result.cycles)


@pytest.mark.parametrize("seed", sampled(range(100), range(24)))
def test_random_programs_agree_with_the_interpreter(write, seed):
    random, path = Random(seed), write("main.uc", Generator(seed).program())
    curve, overrides = random.choice([("k163", {}), (BINARY_TOY, TOY_FIELD)])
    overrides = overrides | random.choice([{}, MOVED])
    overrides |= {
        "controller.count": random.choice((1, 2)),
        "controller.kind": random.choice(("kcpsm3", "kcpsm6")),
        "datapath.digit": random.choice((1, 3, 82) if curve is BINARY_TOY else (20, 55, 82)),
        "datapath.subtract_cycles": random.choice((1, 4, 9)),
    }
    level = random.choice("01112s")
    rom = api.build(path, "picoblaze-d82", curve=curve, level=level, overrides=overrides)
    program = load_program(path, curve)
    for _ in range(10):
        agrees(rom, program, random_inputs(random, program))


@pytest.mark.parametrize("level", ["0", pytest.param("2", marks=pytest.mark.thorough)])
@pytest.mark.parametrize(
    "span", ["0..256", "reverse(0..256)", "1..256", "reverse(1..255)", "250..262", "0..300"]
)
def test_counters_at_the_ends_of_a_byte(build, level, span):
    loops = f"for i in {span} {{ r = r*x + field(i + 1) }}\nfor i in {span} {{ r = r*x }}"
    rom, path = build(f"program f(x: field) -> (r: field) {{\nr = x\n{loops}\n}}", level)
    agrees(rom, load_program(path, "k163"), {"x": 0x1234567})
    assert rom.cycles


def test_values_that_go_round_in_a_circle(build):
    body = "for i in 0..50 { u, v, w = v, w, u }\nr, s, t = u, v, w"
    text = (
        f"program f(u: field, v: field, w: field) -> (r: field, s: field, t: field) {{\n{body}\n}}"
    )
    assert build(text)[0].run({"u": 1, "v": 2, "w": 3}).outputs == {"r": 3, "s": 1, "t": 2}


@pytest.mark.parametrize(("step", "selections"), [("u^2, u*v + v", 2), ("u^2, u*v", 1)])
def test_a_swap_before_and_after_the_step_becomes_one(build, step, selections):
    """A product does not feel the swap of its factors."""
    body = f"for bit in k {{\ncswap(bit, u, v)\nu, v = {step}\ncswap(bit, u, v)\n}}\nr = u"
    text = f"program f(secret k: scalar[100], u: field, v: field) -> (r: field) {{\n{body}\n}}"
    plain, merged = (build(text, level)[0] for level in (0, 1))
    assert plain.assembly.count("SELECT") == 4
    assert merged.assembly.partition("JUMP NC")[0].count("SELECT") == selections


def test_the_programs_of_a_source_share_a_rom(build):
    text = "".join(
        f"program {name}(x: field) -> (r: field) {{ r = 0x123456 {sign} 1/x }}\n"
        for name, sign in (("first", "+"), ("second", "*"))
    )
    rom, path = build(text)
    assert rom.run({"x": 1}).outputs == {"r": 0x123457}
    assert rom.run({"x": 1}, entry="second").outputs == {"r": 0x123456}
    assert rom.assembly.count("0x123456") == 1 and rom.assembly.count("RETURN") == 2
    assert api.build(path, "picoblaze-d82", curve="k163", program="second").name == "second"


def test_data_memory_holds_the_default_of_an_input_that_stays(build):
    rom, _ = build("program f(g: field = 0x155) -> (r: field) { r = g }", 2)
    assert ".data r31, 341" in rom.assembly and '"g", r31' in rom.assembly


def test_both_programs_are_plain_psm_and_assemble_again(tmp_path):
    folder = tmp_path / "rom"
    built("ld_ladder", "picoblaze-d82", "k163", "1").save(folder)
    for name in ("program", "program_1"):
        api.asm(folder / f"{name}.psm", "kcpsm3").save(tmp_path / name)
        assert (tmp_path / name / "program.mem").read_text() == (folder / f"{name}.mem").read_text()
    (tmp_path / "read.psm").write_text(api.disasm(folder))
    for source in (folder / "program.psm", tmp_path / "read.psm"):
        api.asm(source, "picoblaze-d82").save(again := tmp_path / source.stem / "again")
        for name in ("program.mem", "program_1.mem", "data.mem"):
            assert (again / name).read_text() == (folder / name).read_text()
        job = {"x": 1, "y": 1, "k": 1}
        assert api.load(again).run(job, entry="ld_ladder_verified").status == "rejected"


ALL_AT_ONCE = "for i in 0..40 { T[i] = x^2 + r; r = r*T[i] }\nfor i in 0..40 { r = r*T[i] + x }"


@pytest.mark.parametrize(
    ("body", "overrides", "message"),
    [
        (f"T: field[40]\n{ALL_AT_ONCE}", {}, r"needs \d+ registers here"),
        ("r = r*x + r^2\n" * 150, {"program.depth": 128}, r"more than the 128"),
        ("".join(f"for i{n} in 0..300 {{\n" for n in range(7)) + "r = r*x" + "}" * 7, {}, "count"),
        ("", {"datapath.polynomial": [233, 74, 0]}, r"polynomial=\[163,7,6,3,0\]"),
    ],
)
def test_what_does_not_fit_is_refused(build, body, overrides, message):
    with pytest.raises(api.UserError, match=message):
        build(f"program f(x: field) -> (r: field) {{\nr = x\n{body}\n}}", 0, **overrides)


def test_the_audits_catch_a_wrong_allocation(build, monkeypatch):
    text = "program f(x: field, y: field) -> (r: field) { r = (x*y + x) * (y^2 + x*y) }"
    with monkeypatch.context() as patch, pytest.raises(api.InternalError, match="wrong byte"):
        patch.setattr(timeline.Cache, "holder", lambda *_: 0)
        build(text)
    record = liveness.Liveness._record_writes
    monkeypatch.setattr(
        liveness.Liveness, "_record_writes", lambda self, _, *a, **k: record(self, [], *a, **k)
    )
    with pytest.raises(api.InternalError, match="allocator lost"):
        build(text)


def test_the_cycles_are_found_although_each_of_many_rounds_may_reject(build):
    rom, _ = build("""program walk(x: field) -> (r: field) {
        r = x
        for i in 0..1100 { r = r * r + 1; reject if r == 0 }
    }""")
    assert rom.cycles == rom.run({"x": 5}).cycles


@pytest.mark.parametrize("products", sampled([12, 13, 30], [30]))
def test_a_controller_may_wait_for_longer_than_a_byte_counts(build, products):
    """With an even latency, all the commands fall to the other."""
    text = f"program p(x: field, y: field) -> (r: field) {{ r = x{' * y' * products} }}"
    rom, path = build(text, **{"datapath.digit": 2})
    agrees(rom, load_program(path, "k163"), {"x": 3, "y": 0x1234})
