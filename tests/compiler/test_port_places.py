"""A program's ports lie where its signature and the target say, whatever its body is."""

import pytest
from support import sampled
from ucurve import api
from ucurve.api.rom import contents_of

pytestmark = pytest.mark.usefixtures("brief_self_check")

PORTS = "(x: field, y: field, z: field) -> (r: field, s: field)"
BODIES = [
    "r, s = x*y + z, y*y",
    "r, s = z, x",
    "r = z*z*z; s = r",
    "r, s = y, x\nfor i in 0..20 { r, s = r*s + z, r - s }",
]
PLACES = {
    "microecc16": ["B0", "A1", "B1", "A2", "B2"],
    "ecc256": ["B0", "A1", "B1", "A2", "B2"],
    "engine25519": ["R1", "R2", "R3", "R4", "R5"],
    "picoblaze-d82": ["r2", "r3", "r4", "r5", "r6"],
    "kummer-a1-w136": [f"data[{address}]" for address in range(5)],
}
CURVES = {"engine25519": "curve25519", "picoblaze-d82": "b163", "kummer-a1-w136": "gaudry_schost"}


def places(rom, number=0):
    image = contents_of(rom).image
    entry = image.entries[number]
    return [image.target.name_of(port.location) for port in (*entry.inputs, *entry.outputs)]


@pytest.mark.parametrize("target", sampled(PLACES, ["microecc16", "kummer-a1-w136"]))
def test_the_places_do_not_depend_on_the_body(write, target):
    for body, level in zip(BODIES, "10s1", strict=True):
        source = write("f.uc", f"program f{PORTS} {{\n{body}\n}}")
        rom = api.build(source, target, curve=CURVES.get(target), level=level)
        assert places(rom) == PLACES[target]


@pytest.mark.parametrize("target", sampled(["ecc256", "picoblaze-d82"], ["ecc256"]))
def test_nor_on_the_other_entries(write, target):
    text = f"""
    formula cube(u: field) -> (v: field) {{ v = u*u*u + u*u + u }}
    program g(u: field, v: field) -> (w: field) {{ reject if u == v; w = cube(v) * cube(u) }}
    program f{PORTS} {{ r, s = cube(z), cube(x) + y }}"""
    rom = api.build(write("f.uc", text), target, curve=CURVES.get(target), level="s")
    assert (places(rom, 0), places(rom, 1)) == (PLACES[target][:3], PLACES[target])
    assert len({entry.status for entry in contents_of(rom).image.entries}) == 1
    assert rom.run({"u": 1, "v": 1}, entry="g").status == "rejected"
    assert rom.run({"x": 0, "y": 5, "z": 0}, entry="f").outputs == {"r": 0, "s": 5}


def test_reserved_and_pinned_places_are_passed_over(write):
    source = write("f.uc", f"program f{PORTS} {{ {BODIES[0]} }}")
    rom = api.build(source, "microecc16", level=1, reserve=["B0"], pins={"y": "B1"})
    assert places(rom) == ["A1", "B1", "A2", "B2", "A3"]


def test_in_a_small_memory_the_outputs_reuse_the_inputs_places(write):
    source = write("f.uc", f"program f{PORTS} {{ r, s = y, x*z }}")
    rom = api.build(source, "ecc256", level=1, reserve=["A5..A120", "B5..B120"])
    assert places(rom) == ["B0", "A1", "B1", "B0", "A1"]
    assert rom.run({"x": 2, "y": 3, "z": 5}).outputs == {"r": 3, "s": 10}
