"""Every value that a run shows under a name is one that the interpreter gives it on that line."""

from collections import defaultdict
from itertools import groupby
from random import Random

import pytest
import random_kummer
from random_programs import Generator, random_inputs
from support import BINARY_TOY, ROOT, TOY, TOY_FIELD, built, sampled
from ucurve import api
from ucurve.analysis.debugging.values import VariableWatcher
from ucurve.compiler.kummer.shaping import Shaper
from ucurve.language import load_program, load_programs
from ucurve.language import tree as t
from ucurve.language.interpreter import Interpreter
from ucurve.language.types import flatten, leaves
from ucurve.simulator import follower_for
from ucurve.simulator.following import Observer

pytestmark = pytest.mark.usefixtures("brief_self_check")
ROOMY = {"program.depth": 4096, "fields.target": "11:0"}


class Recorder(Interpreter):
    """Notes what each assignment gives; and what calls, loops and `if`s see."""

    def __init__(self, program, inputs):
        super().__init__(program.curve.field)
        self.given, self.assigned = defaultdict(list), set()
        self._scopes, self._calls = [], []
        self.status = self.run(program.routine, inputs, program.curve.field.size).status

    def note(self, variable, value, span):
        for (name, _), part in zip(
            leaves(variable.type, variable.name), flatten(value), strict=True
        ):
            self.given[key := (self._scopes[-1], name, span.line)].append(part)
            yield key

    def note_all(self, wanted, variables, span):
        for variable in (v for v in wanted if v.name in variables):
            if len(flatten(variables[variable.name])) == len([*leaves(variable.type)]):
                list(self.note(variable, variables[variable.name], span))

    def evaluate(self, expression, variables):
        if not isinstance(expression, t.Call | t.Lanes):
            return super().evaluate(expression, variables)
        self._calls.append(expression.span)
        value = super().evaluate(expression, variables)
        self._calls.pop()
        return value

    def call(self, routine, arguments):
        self._scopes.append(routine.name)
        for parameter, value in zip(routine.inputs, arguments, strict=True):
            list(self.note(parameter, value, self._calls[-1] if self._calls else parameter.span))
        results = super().call(routine, arguments)
        self._scopes.pop()
        return results

    def _store(self, place, path, value, variables):
        super()._store(place, path, value, variables)
        keys = list(self.note(place.variable, variables[place.variable.name], place.span))
        self.assigned.update(key for key in keys if not path and " " not in key[1])

    def _iterate(self, loop, variables):
        index = [loop.variable] if isinstance(loop, t.For) else []
        self.note_all([*index, *loop.changed], variables, loop.span)
        super()._iterate(loop, variables)

    def _execute(self, block, variables):
        for statement in block:
            super()._execute([statement], variables)
            self.note_all(getattr(statement, "changed", ()), variables, statement.span)


class Shown(Observer):
    def __init__(self, rom, entry, inputs):
        self.given, follower = defaultdict(list), follower_for(rom._image)
        self._values = VariableWatcher(follower)
        follower.run(rom._contents.entry(entry), inputs, 10**8, [self._values, self])

    def before(self, step):
        for known in self._values.fresh:
            self.given[(*known.key, known.origin.line)].append(known.value)

    after = before


def compared(rom, program, inputs, in_order):
    """Gives the assignments that the run never showed."""
    name = program.routine.name
    inputs = {port.name: port.default for port in rom._contents.entry(name).inputs} | inputs
    source = Recorder(program, inputs)
    if source.status == "rejected":  # the machine may have begun what comes after
        return set()
    machine = Shown(rom, name, inputs)
    assert machine.given
    for key, values in machine.given.items():
        assert set(values) <= set(source.given[key]), key
        remaining = iter(source.given[key])
        assert not in_order or all(value in remaining for value, _ in groupby(values)), key
    return source.assigned - machine.given.keys()


@pytest.mark.parametrize("seed", sampled(range(60), [2], pytest.mark.long))
@pytest.mark.parametrize("family", ["microecc", "coprocessor"])
def test_random_programs(write, family, seed):
    random, path = Random(seed), write("main.uc", Generator(f"names {seed}").program())
    if family == "microecc":
        target, curve = random.choice([("microecc32", "p192"), *[("dualfield", TOY)] * 3])
        overrides = ROOMY | {"program.return_levels": random.randrange(4)}
    else:
        target, curve = "picoblaze-d82", BINARY_TOY
        overrides = TOY_FIELD | {"controller.count": random.choice((1, 2)), "program.depth": 1024}
        overrides |= {"datapath.digit": random.choice((1, 82))}
    level = "01012s"[seed % 6]
    rom = api.build(path, target, curve=curve, level=level, overrides=overrides)
    program = load_program(path, curve)
    for _ in range(6):
        compared(rom, program, random_inputs(random, program), in_order=level == "0")


@pytest.mark.parametrize("target", sampled(["ecc256", "microecc16"], ["ecc256"]))
def test_a_residue_is_shown_without_montgomerys_factor(write, target):
    text = "program f(k: scalar[16]) -> (r: mod[1009]) {\nu = mod(k, 1009)\nv = u*u\nr = v + u\n}"
    rom = api.build(path := write("f.uc", text), target, level=0)
    assert not compared(rom, load_program(path), {"k": 54321}, in_order=True)


@pytest.mark.parametrize("seed", sampled(range(50), range(2), pytest.mark.long))
def test_random_kummer_programs(write, monkeypatch, seed):
    loops = Shaper.loops  # these are so short that they would be unrolled
    monkeypatch.setattr(Shaper, "loops", lambda self, main: loops(self, main)[:1])
    random, level = Random(seed), "101s2"[seed % 5]
    prime = random.choice(random_kummer.PRIMES)
    overrides = random_kummer.machine(random, prime)
    path = write("f.uc", random_kummer.Generator(seed, prime).program())
    effort = 0.02 if level == "2" else 1
    rom = api.build(path, "kummer-a1-w34", overrides=overrides, level=level, effort=effort)
    limits = {"k": 1 << 12, "j": 8, "c": 2, "x": prime, "y": prime}
    for _ in range(6):
        inputs = {name: random.randrange(limit) for name, limit in limits.items()}
        compared(rom, load_program(path), inputs, in_order=False)


LIBRARY = [
    (source, target, curve, level)
    for source, target, curve in [
        ("x25519", "dualfield", None),
        ("hamburg_ladder", "microecc16", "p256"),
        ("signed_window", "microecc16", "p256"),
        ("protected_naf", "microecc32", "p256"),
        ("ld_ladder", "picoblaze-d82", "b163"),
        ("kummer_ladder", "kummer-a3-w136", None),
        ("kummer_ladder_renes", "kummer-a2-w34", None),
        ("kummer_ladder_clustered", "kummer-a4-w34", None),
    ]
    for level in "012s"
]


def compared_in_library(source, target, curve, level):
    rom, program = built(source, target, curve, level), load_programs(source, curve, [source])[0]
    ports, random = rom._contents.entry(source).inputs, Random(1)
    inputs = {port.name: random.getrandbits(port.bits - 2) for port in ports if port.secret}
    is_in_order = "kummer" not in source and (level == "0" or source != "signed_window")
    compared(rom, program, inputs, is_in_order)
    return [name for names in rom._image.names.values() for name in names]


@pytest.mark.long
@pytest.mark.parametrize(("source", "target", "curve", "level"), LIBRARY)
def test_library_programs(source, target, curve, level):
    assert compared_in_library(source, target, curve, level)


@pytest.mark.thorough
def test_a_round_that_is_begun_but_never_comes_has_no_names():
    names = compared_in_library("kummer_ladder", "kummer-a1-w68", None, "2")
    assert any(name.when == "ahead" for name in names)


STEPS = """
formula twice(P: xz) -> (R: xz) {
    sum = P.X + P.Z
    R = (sum^2, sum * P.Z)
}
program steps(secret k: scalar[8], x: field, y: field) -> (r: field) {
    A: xz = (x, y)
    B: xz = (y * y, x)
    for bit in k {
        cswap(bit, A, B)
        C = twice(A)
        B = twice(B)
        older = A.X
        A = (C.X + older, C.Z)
        cswap(bit, A, B)
    }
    r = A.X * B.Z + A.Z * B.X
}
"""
MACHINES = {
    "dualfield": (ROOT / "examples" / "toy.uc", {}),
    "picoblaze-d82": (BINARY_TOY, TOY_FIELD),
}


@pytest.mark.parametrize("target", MACHINES)
def test_level_0_shows_every_assignment(write, target):
    path, (curve, overrides) = write("steps.uc", STEPS), MACHINES[target]
    rom = api.build(path, target, curve=curve, level=0, overrides=overrides)
    assert not compared(rom, load_program(path, curve), {"k": 0xB2, "x": 5, "y": 9}, in_order=True)


OVERWRITTEN = """
program overwritten(x: field, y: field) -> (r: field) {
    r = x * y
    for i in 0..2 {
        r = x * x
        x = x + y
    }
}
"""


@pytest.mark.parametrize("target", MACHINES)
def test_a_value_that_a_loop_overwrites_is_not_shown_as_zero(write, target):
    curve, overrides = MACHINES[target]
    path = write("overwritten.uc", OVERWRITTEN)
    rom = api.build(path, target, curve=curve, level=1, overrides=overrides)
    compared(rom, load_program(path, curve), {"x": 5, "y": 9}, in_order=False)


@pytest.mark.parametrize("target", MACHINES)
def test_names_survive_the_folder_and_its_disassembly(write, tmp_path, target):
    curve, overrides = MACHINES[target]
    path = write("steps.uc", 'use "a; b.uc"\nprogram' + STEPS.partition("program")[2])
    write("a; b.uc", STEPS.partition("program")[0])
    rom = api.build(path, target, curve=curve, level=1, overrides=overrides)
    rom.save(tmp_path / "rom")
    again = write(f"again{rom._image.target.ASSEMBLY[-4:]}", api.disasm(tmp_path / "rom"))
    files = {name.origin.file for names in rom._image.names.values() for name in names}
    assert len(files) == 2
    assert api.load(tmp_path / "rom")._image.names == rom._image.names
    assert api.asm(again, tmp_path / "rom")._image.names == rom._image.names
