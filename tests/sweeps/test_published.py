"""The table of published figures fits the targets, and sweeps show it."""

import pytest
from ucurve import api
from ucurve.isa import load_target
from ucurve.sweeps.published import published

TABLE = published()


def test_every_figure_names_its_paper():
    assert {machine.paper for machine in TABLE.machines.values()} == TABLE.papers.keys()


def test_a_target_has_the_clock_of_its_machine():
    clocks = {name: next(iter(each.devices.values())).mhz for name, each in TABLE.machines.items()}
    del clocks["kcpsm3"]  # only an area is published
    assert clocks == {name: load_target(name).clock_mhz for name in clocks}
    assert sum(name.startswith("kummer") for name in clocks) == 12


@pytest.mark.parametrize(
    ("target", "slices", "multipliers"), [("microecc16", 773, 1), ("microecc32", 1158, 4)]
)
def test_a_sweep_shows_the_areas_of_microecc(target, slices, multipliers):
    (point,) = api.explore("coz", target, curve="p256", routine="ZADDU", level=1)
    assert (point.area, point.area_unit, point.area_kind) == (slices, "slices", "published")
    assert (point.device, point.dsps, point.brams) == ("Virtex-II Pro", multipliers, 3)
