"""The self-check notices a compiler that does not wipe, or that overwrites a routine's inputs."""

import pytest
from support import BINARY_TOY, TOY, TOY_FIELD
from ucurve import api

pytestmark = pytest.mark.usefixtures("brief_self_check")
SOURCE = """
formula step(u: field, v: field) -> (r: field) {
    s, t = u*v, u + v
    r = (s^2 + t) * (t^2 + s) * (s*t + 1) + s*t^2
}
program main(secret u: field, v: field) -> (r: field) { r = step(u^3, v) }
"""
NEVER = property(lambda _: (), lambda *_: None)
FAMILIES = {
    "dualfield": {"curve": TOY},
    "kummer-a4-w68": {"curve": "gaudry_schost"},
    "picoblaze-d82": {"curve": BINARY_TOY, "overrides": TOY_FIELD | {"datapath.digit": 4}},
}


@pytest.fixture(params=FAMILIES)
def build(request, write):
    path, target = write("main.uc", SOURCE), request.param
    return lambda **options: api.build(path, target, level=1, **FAMILIES[target], **options)


@pytest.mark.parametrize("entry", [{"program": "main"}, {"routine": "step"}])
def test_a_rom_that_does_not_wipe(build, monkeypatch, entry):
    build(wipe=True, **entry)
    monkeypatch.setattr("ucurve.compiler.request.Request.wiping", NEVER, raising=False)
    with pytest.raises(api.InternalError, match="is not wiped"):
        build(wipe=True, **entry)


def test_a_routine_that_overwrites_its_inputs(build, monkeypatch):
    build(routine="step")
    monkeypatch.setattr("ucurve.compiler.backend.Interface.keeps_inputs", False)
    with pytest.raises(api.InternalError, match=r"the input `[uv]` in .* is not kept"):
        build(routine="step")


def test_a_manifest_that_would_leave_out_a_clobbered_input(write, monkeypatch):
    monkeypatch.setattr("ucurve.simulator.sequential.core.SequentialCore.clobbered", lambda *_: [])
    with pytest.raises(api.InternalError, match="is not kept"):
        api.build(write("main.uc", SOURCE), "dualfield", curve=TOY, level=1)
