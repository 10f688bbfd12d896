"""The time at which a job is rejected tells no secret, unless the source says `leaky`."""

from itertools import product

import pytest
from support import BINARY_TOY, TOY, TOY_FIELD
from ucurve import api

pytestmark = pytest.mark.usefixtures("brief_self_check")
FAMILIES = {
    "dualfield": {"curve": TOY},
    "microecc16": {"curve": "p192"},
    "picoblaze-d82": {"curve": BINARY_TOY, "overrides": TOY_FIELD | {"datapath.digit": 4}},
}
IN_A_LOOP = "{0} for bit in k {{ r = r^2; {1} if bit {{ r = r * x; {2} reject if r == 0 }} }}"


@pytest.fixture
def build(write):
    def build(body, target="dualfield", level=1, before=""):
        text = f"{before}\nprogram p(secret k: scalar[4], x: field) -> (r: field) {{\n"
        source = write("p.uc", f"{text}r = 1\n{body}\n}}")
        return api.build(source, target, level=level, **FAMILIES[target])

    return build


@pytest.mark.parametrize(
    ("body", "what"),
    [
        (IN_A_LOOP.format("", "", ""), "in which round"),
        ("for i in 0..4 { reject if k[i] }", "in which round"),
        ("for bit in k { if bit { r = r^2; reject if x == 0 } }", "in which round"),
        ("reject if k[0]\nr = x^9\nreject if k[1]", r"the one at .*p.uc:6"),
        ("reject if field(k) == x\nreject if x == 5", r"the one at .*p.uc:5"),
        ("if k[0] { reject if x == 0 } else { r = x^3; reject if r == 0 }", "the one at"),
        ("reject if k > 3 and x == 1\nreject if x^3 == 1", "the one at"),
        ("reject if k[0]\nleaky reject if k[1]", "the one at"),
        ("leaky for i in 0..4 { stop_if(k[i]) }", "in which round"),
    ],
)
def test_a_reject_that_tells_the_key_is_refused(build, body, what):
    with pytest.raises(api.UserError, match=f"the secret `k` steers this `reject`.*{what}"):
        build(body, before="formula stop_if(c: bit) { reject if c }")


@pytest.mark.parametrize("marks", [("leaky", "", ""), ("", "leaky", ""), ("", "", "leaky")])
def test_leaky_accepts_the_leak(build, marks):
    rom = build(IN_A_LOOP.format(*marks))
    assert rom.run({"k": 5, "x": 2}).outputs == {"r": 32}
    assert rom.run({"k": 8, "x": 0}).cycles < rom.run({"k": 1, "x": 0}).cycles


@pytest.mark.parametrize("target", FAMILIES)
@pytest.mark.parametrize(
    ("body", "level"),
    [
        ("reject if x == 3\nreject if k[0] or k[2] or field(k) == x", 0),
        ("reject if x == 3\nreject if k[0] or k[2] or field(k) == x", 2),
        ("if k[1] { r = x^2; reject if r == 0 or k[3] }", 1),
        ("if x == 0 { reject if k[0] or k[1] } else { r = x^3; reject if k[2] }", 1),
    ],
)
def test_rejected_jobs_take_the_same_time(build, target, body, level):
    rom, times = build(body, target, level), {}
    for x, k in product((0, 2, 3), range(16)):
        result = rom.run({"k": k, "x": x})
        times.setdefault((x, result.status), set()).add(result.cycles)
    assert {status for _, status in times} == {"ok", "rejected"}
    assert all(len(cycles) == 1 for cycles in times.values()), times


def test_a_range_check_of_the_key_may_come_anywhere(build):
    rom = build("reject if k == 0 or k >= 11\nreject if x == 0\nreject if k[1]\nreject if k == 9")
    statuses = [rom.run({"k": k, "x": 1}).status for k in (0, 1, 2, 9, 12)]
    assert statuses == ["rejected", "ok", "rejected", "rejected", "rejected"]


@pytest.mark.parametrize("target", FAMILIES)
def test_a_program_without_a_reject_checks_its_inputs(build, target):
    rom = build("r = field(k) * x", target)
    assert rom.run({"k": 15, "x": 1}).outputs == {"r": 15}
    assert rom.run({"k": 16, "x": 1}).status == "rejected"
