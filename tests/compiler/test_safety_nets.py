"""A compiler that goes wrong must be caught before a ROM is written."""

import pytest
from support import ROOT, TOY
from ucurve import api
from ucurve.compiler import passes, simplify
from ucurve.compiler.machine import liveness
from ucurve.compiler.sequential import backend, machine

LADDER = ROOT / "examples/ladder.uc"


def test_the_self_check_catches_a_wrong_instruction(monkeypatch):
    rule = machine.InstructionSet.rule
    monkeypatch.setattr(
        machine.InstructionSet,
        "rule",
        lambda m, name, *a: rule(m, name.replace("d.sub", "d.add"), *a),
    )
    with pytest.raises(api.InternalError, match="self-check failed"):
        api.build(LADDER, "dualfield", level=1)


def test_the_self_check_catches_a_dropped_reject(monkeypatch):
    monkeypatch.setattr(simplify._Simplifier, "_merges_into_earlier", lambda *_: True)
    with pytest.raises(api.InternalError, match="source gives rejected"):
        api.build("hamburg_ladder", "dualfield", curve=TOY, level=1)


def test_the_self_check_catches_an_unbalanced_branch(monkeypatch):
    monkeypatch.setattr(backend, "balance", lambda *_: None)
    with pytest.raises(api.InternalError, match="not constant"):
        api.build("hamburg_ladder", "dualfield", curve=TOY, level=1)


def test_the_self_check_catches_a_rom_that_works_only_once(monkeypatch):
    finish = backend.SequentialEmitter.assembly

    def clobbering(self, *arguments):
        text = finish(self, *arguments)
        constant = next(slot for slot, value in self._data.items() if value > 1)
        return text.replace("        END", f"        MOV {constant}, #0\n        END")

    monkeypatch.setattr(backend.SequentialEmitter, "assembly", clobbering)
    with pytest.raises(api.InternalError, match="self-check failed"):
        api.build(TOY, "dualfield")


def test_the_self_check_waits_for_a_long_open_loop(write):
    text = """program f(x: field) -> (r: field) {
        r = x
        i: scalar = 0
        while i < 1500 { r = r^2 + x; i = i + 1 }
    }"""
    slow = {"cycles.mul.p256": 2000}
    assert not api.build(write("f.uc", text), "microecc16", level=1, overrides=slow).warnings


def test_the_audit_catches_a_wrong_allocation(monkeypatch):
    record = liveness.Liveness._record_writes
    monkeypatch.setattr(
        liveness.Liveness, "_record_writes", lambda self, _, *a, **k: record(self, [], *a, **k)
    )
    with pytest.raises(api.InternalError, match="allocator lost"):
        api.build(LADDER, "dualfield", level=1)


def test_the_verifier_catches_a_pass_that_breaks_the_order(monkeypatch):
    def reversing(main, _):
        main.body.ops.reverse()
        return main

    monkeypatch.setattr(passes, "hoist_invariants", reversing)
    with pytest.raises(api.InternalError, match="after the pass `simplify`"):
        api.build(LADDER, "dualfield", level=1)
